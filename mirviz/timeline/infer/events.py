"""Turn a match of two dumps into events: what was added, removed, changed and moved."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import repeat

from mirviz.analysis.flow import Flow, flow
from mirviz.mir import At, Block, Function, Instruction, OperandKind
from mirviz.timeline.infer.event_text import EventText
from mirviz.timeline.infer.instruction_keys import differing_operands, keys_of
from mirviz.timeline.infer.match_instructions import Match
from mirviz.timeline.infer.pairing import UNPAIRED
from mirviz.timeline.step import Event, EventKind

#: An event's kind, text and related instructions.
_Description = tuple[EventKind, str, tuple[int, ...]]


class EventBuilder:
    """Makes a match's events. `function` is its new side with final ids, and `ids` are those of its instructions."""

    def __init__(self, match: Match, function: Function, ids: list[int], event_text: EventText) -> None:
        self.match, self.function, self.ids, self.event_text = match, function, ids, event_text
        self.old, self.new = match.old, match.new
        self._bypassed_code: dict[int, dict[str, tuple[str, int]]] = {}
        self._below: dict[int, set[int]] = {}

    def events(self) -> tuple[Event, ...]:
        match, old, new = self.match, self.old, self.new
        lowered = [(i, j) for i, j in match.pairs() if old.lines[i].is_phi and not new.lines[j].is_phi]
        described = self._lowered_phis(lowered)
        stayed: set[int] = set()
        for a, b in match.blocks:
            # The copies that PHIs become may come in any order.
            stayed |= match.stayed(a, b, ignoring=described)
        events = [*self._blocks(), *self._retargeted()]
        # With -g most events are about debug lines. They go last, so as not to bury what happened to the code.
        debug: list[Event] = []
        for i in old.free():
            kind, text, related = self._removed(i)
            (debug if old.lines[i].is_debug else events).append(Event(kind, old.at(i), text, old.id(i), related, True))
        renumbered = match.renumbered
        for j, i in enumerate(new.partners):
            if j in described:
                found: _Description | None = described[j]
            elif i == UNPAIRED:
                found = self._added(j)
            else:
                was, now = old.line_keys[i], new.line_keys[j]
                same = was.keys == now.keys and was.opcode == now.opcode and not renumbered
                found = None if same else self._changed(old.lines[i], new.lines[j])
                if i not in stayed:
                    found = self._moved(i, j, found)
            if found:
                event = Event(found[0], new.at(j), found[1], self.ids[j], found[2], True)
                (debug if new.lines[j].is_debug else events).append(event)
        return (*events, *debug)

    def _changed(self, was: Instruction, now: Instruction) -> _Description | None:
        gone, come = differing_operands(was, now, self.match.renumbered)
        differs = gone or come or was.opcode != now.opcode
        return (*self.event_text.changed(was, now, gone, come), ()) if differs else None

    def _retargeted(self) -> Iterator[Event]:
        """Yield the branches that read as before but go elsewhere, because blocks were renumbered."""
        for number in self.match.same if self.match.renumbered_blocks else ():
            block = self.function.by_number[number]
            for position, line in enumerate(block.instructions):
                if "%bb." in line.text and (found := self._changed(line, line)):
                    yield Event(found[0], At(number, position), found[1], block.ids[position], (), True)

    def _blocks(self) -> Iterator[Event]:
        match = self.match
        for number, span in self.old.spans.items():
            if number not in match.numbers:
                block = match.before.by_number[number]
                partners = self.old.partners[span.start : span.stop]
                text = self._why_gone(block, [self.new.blocks[j].name for j in partners if j != UNPAIRED])
                yield Event(EventKind.BLOCK_REMOVED, At(number, 0), text, block.id, (), True)
        for number, span in self.new.spans.items():
            if number not in match.old_numbers:
                block = self.function.by_number[number]
                sources = [self.old.blocks[i].name for i in self.new.partners[span.start : span.stop] if i != UNPAIRED]
                yield Event(EventKind.BLOCK_ADDED, At(number, 0), self._why_new(block, sources), block.id, (), True)

    def _why_gone(self, block: Block, destinations: list[str]) -> str:
        before = self.match.before
        if destinations:
            return f"{block.name} is gone; its code is now in {destinations[0]}"
        if block.number not in self.match.old_flow.reachable:
            return f"{block.name} is gone; nothing led to it"
        if all(line.is_debug or before.target.opcode(line.opcode).barrier for line in block.instructions):
            return f"{block.name} is gone; it did nothing but pass control on"
        return f"{block.name} is gone, with its code"

    def _why_new(self, block: Block, sources: list[str]) -> str:
        before = self._flow.predecessors[block.number]
        if len(before) == len(block.successors) == 1:
            return f"new block on the edge from bb.{before[0]} to bb.{block.successors[0]}"
        return f"new block, with code from {sources[0]}" if sources else "new block"

    def _lowered_phis(self, lowered: list[tuple[int, int]]) -> dict[int, _Description]:
        """Describe each PHI that became a copy from a new register, and the copies that set that register."""
        new = self.new
        feeds: dict[str, list[int]] = defaultdict(list)
        for j in new.free() if lowered else ():
            feeds[new.line_keys[j].result].append(j)
        described: dict[int, _Description] = {}
        for _, j in lowered:
            result, *sources = new.line_keys[j].names
            copies = feeds.get(sources[0], []) if sources else []
            if not copies and not feeds and sources:
                text = f"the PHI for {result} had one value, and is now a copy of {sources[0]}"
                described[j] = EventKind.PHI_REMOVED, text, ()
                continue
            blocks = ", ".join(new.blocks[k].name for k in copies[:6]) + (", …" if len(copies) > 6 else "")
            text = f"the PHI for {result} is now " + (
                f"a copy of {sources[0]}, which is set in {blocks}" if copies else new.lines[j].opcode
            )
            described[j] = EventKind.PHI_LOWERED, text, tuple(self.ids[k] for k in copies)
            feeding = EventKind.ADDED, f"carries this block's value to the PHI for {result}", (self.ids[j],)
            described.update(zip(copies, repeat(feeding)))
        return described

    def _removed(self, i: int) -> _Description:
        line, block = self.old.lines[i], self.old.blocks[i]
        if not line.is_phi and (twin := self._moved_in.get(keys_of(line).exact)) and not keys_of(line).result:
            here = self.match.numbers.get(block.number)
            for j in twin:
                there = self.new.blocks[j]
                if here is not None and there.number in self.function.by_number[here].successors:
                    return EventKind.REMOVED, f"merged with the same instruction, now in {there.name}", (self.ids[j],)
        return *self.event_text.removed(line), ()

    @cached_property
    def _moved_in(self) -> Mapping[str, list[int]]:
        """The instructions that came from another block, a few of each kind."""
        found: dict[str, list[int]] = defaultdict(list)
        for i, j in self.match.pairs():
            if not self.match.same_block(i, j) and len(twins := found[self.new.line_keys[j].exact]) < 8:
                twins.append(j)
        return found

    def _added(self, j: int) -> _Description:
        new = self.new
        line, each = new.lines[j], new.line_keys[j]
        if source := self._bypassed(new.blocks[j].number).get(each.shape if each.result else each.exact):
            return EventKind.ADDED, f"duplicated from {source[0]}", (source[1],)
        following = new.lines[j + 1] if j + 1 in new.spans[new.blocks[j].number] else None
        return *self.event_text.added(line, following), ()

    def _bypassed(self, number: int) -> Mapping[str, tuple[str, int]]:
        """Return the code of the block that this one used to lead to and no longer does: tail duplication copies it."""
        if number not in self._bypassed_code:
            match = self.match
            code = self._bypassed_code[number] = {}
            was = match.before.by_number.get(match.old_numbers.get(number, UNPAIRED))
            now = self.function.by_number[number].successors
            tail = match.before.by_number.get(was.successors[0]) if was and len(was.successors) == 1 else None
            if tail and match.numbers.get(tail.number) not in now:
                for line, identity in zip(tail.instructions, tail.ids, strict=True):
                    if not match.before.target.opcode(line.opcode).barrier or not line.of_kind(OperandKind.BLOCK):
                        each = keys_of(line)
                        code.setdefault(each.shape if each.result else each.exact, (tail.name, identity))
        return self._bypassed_code[number]

    def _moved(self, i: int, j: int, change: _Description | None) -> _Description:
        match, source, destination = self.match, self.old.blocks[i], self.new.blocks[j]
        also = f"; {change[1]}" if change else ""
        if change and change[0] not in (EventKind.CHANGED, EventKind.ASSIGNED):
            return change
        if match.same_block(i, j):
            return EventKind.MOVED, f"moved within the block, from position {self.old.at(i).position}{also}", ()
        here = match.numbers.get(source.number)
        if here is None:
            return EventKind.MOVED, f"moved here from {source.name}, which is gone{also}", ()
        if self._dominates(destination.number, here):
            return EventKind.HOISTED, f"hoisted from {source.name}{also}", ()
        return EventKind.MOVED, f"moved here from {source.name}{also}", ()

    def _dominates(self, upper: int, lower: int) -> bool:
        """Return whether `upper` dominates `lower`. Importing networkx for this takes longer than all the matching."""
        rank, predecessors = self._flow.rank, self._flow.predecessors
        if upper not in rank or lower not in rank:
            return False
        known = self._below.setdefault(upper, {upper})
        seen, pending = set(), [lower]
        while pending:
            block = pending.pop()
            if block in rank and block not in known and block not in seen:
                if rank[block] < rank[upper]:
                    return False
                seen.add(block)
                pending += predecessors[block]
        known |= seen
        return True

    @cached_property
    def _flow(self) -> Flow:
        return flow(self.function)
