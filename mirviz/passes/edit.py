"""How a built-in pass changes a function: each change is made together with its reason.

Instructions are named by their `Site` in the function that the edit began with, or by the one that `insert` returned.
`edit[site]` is the instruction as it stands now.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import count
from operator import itemgetter
from typing import NamedTuple

from mirviz.analysis.allocation import Allocation
from mirviz.mir import At, Block, Function, Instruction, Site
from mirviz.passes.header_fixups import with_call_sites_moved, with_classes, without_stale_arguments
from mirviz.timeline.decisions import NO_DECISIONS, Decisions
from mirviz.timeline.notes import Note
from mirviz.timeline.step import Event, EventKind


@dataclass(frozen=True, eq=False)
class Outcome:
    """What a pass returns. The fields mean what they mean in a `Step`."""

    function: Function
    events: tuple[Event, ...] = ()
    lineage: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    allocation: Allocation | None = None
    decisions: Decisions = NO_DECISIONS
    notes: tuple[Note, ...] = ()
    stopped: str | None = None


class Refusal(Exception):
    """Raised by a pass that cannot handle the code. It ends the timeline."""

    def __init__(self, reason: str, site: Site | None = None) -> None:
        super().__init__(f"{site.at} `{site.instruction.text}`: {reason}" if site else reason)
        self.at = site.at if site else None


class _PendingEvent(NamedTuple):
    kind: EventKind
    at: At
    subject: int
    text: str
    related: tuple[int, ...]


class Edit:
    """Collects the changes to a function, and makes the new function and its events in `finish`."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.header = function.header
        self.lineage: dict[str, tuple[str, ...]] = {}
        self._blocks = {block.number: block for block in function.blocks}
        self._placed_after: dict[int, list[int]] = defaultdict(list)
        self._next_id = function.next_id
        self._current: dict[int, Instruction | None] = {}
        self._inserted: dict[At, list[Site]] = defaultdict(list)  # before the instruction that began there
        self._moved: set[int] = set()
        self._pending: list[_PendingEvent] = []
        self._renames: dict[int, _PendingEvent] = {}
        self._mentions: dict[str, dict[int, Site]] | None = None
        self._classes: dict[str, str] = {}
        self._names: set[str] = set()
        self._counters: dict[str, Iterator[int]] = defaultdict(lambda: count(1))

    def __getitem__(self, site: Site) -> Instruction:
        return self._current.get(site.id) or site.instruction

    def is_removed(self, site: Site) -> bool:
        return self._current.get(site.id, site) is None

    def leave(self, site: Site, because: str, related: Iterable[Site] = ()) -> None:
        """Record why the pass left an instruction alone."""
        self._record(EventKind.LEFT_ALONE, site, because, related)

    def remove(
        self, site: Site, because: str, kind: EventKind = EventKind.REMOVED, related: Iterable[Site] = ()
    ) -> None:
        self._current[site.id] = None
        self._record(kind, site, because, related)

    def replace(
        self,
        site: Site,
        new: Instruction,
        because: str | None,
        kind: EventKind = EventKind.CHANGED,
        related: Iterable[Site] = (),
    ) -> None:
        """Replace an instruction. With no reason there is no event, which suits a change of flags or class names."""
        self._set(site, new)
        if because:
            self._record(kind, site, because, related)

    def insert(
        self, at: At, new: Instruction, because: str, kind: EventKind = EventKind.ADDED, related: Iterable[Site] = ()
    ) -> Site:
        """Insert before the instruction that began at `at`, after whatever was inserted there earlier."""
        site = Site(at, self._new_id(), new)
        self._inserted[at].append(site)
        self._set(site, new)
        self._record(kind, site, because, related)
        return site

    def move(
        self, site: Site, to: At, because: str, kind: EventKind = EventKind.MOVED, related: Iterable[Site] = ()
    ) -> None:
        """Move one of the function's own instructions, once."""
        self._moved.add(site.id)
        self._inserted[to].append(site)
        self._record(kind, site, because, related)

    def mentions(self, register: str) -> list[Site]:
        """Return the instructions that now name a register, debug lines included."""
        if self._mentions is None:
            self._mentions = defaultdict(dict)
            for site in (*self.function.sites(), *(site for sites in self._inserted.values() for site in sites)):
                self._index(site)
        return [
            site
            for site in self._mentions[register].values()
            if not self.is_removed(site) and any(operand.name == register for operand in self[site].operands)
        ]

    def rename(self, old: str, new: str) -> None:
        """Make every instruction name the virtual register `new` for `old`. Kill flags on `new` no longer hold."""
        new_class = self.register_class(new) or ""
        self.clear_kills(new)
        for site in self.mentions(old):
            texts = {
                index: operand.respell(new, register_class=operand.register_class and new_class, drop={"killed"})
                for index, operand in enumerate(self[site].operands)
                if operand.name == old
            }
            self._set(site, self[site].with_operands(texts))
            earlier = self._renames.get(site.id)
            text = f"{earlier.text}, and {new} for {old}" if earlier else f"now has {new} for {old}"
            self._renames[site.id] = _PendingEvent(EventKind.CHANGED, site.at, site.id, text, ())
        self.lineage[old] = (new,)

    def clear_kills(self, register: str) -> None:
        for site in self.mentions(register):
            if "killed" in self[site].text:
                operands = enumerate(self[site].operands)
                texts = {i: op.respell(drop={"killed"}) for i, op in operands if op.name == register}
                self._set(site, self[site].with_operands(texts))

    def register_class(self, register: str) -> str | None:
        return self._classes.get(register) or self.function.classes.get(register)

    def set_class(self, register: str, register_class: str) -> None:
        if register_class == self.register_class(register):
            return
        self._classes[register] = register_class
        for site in self.mentions(register):
            texts = {
                index: operand.respell(register_class=register_class)
                for index, operand in enumerate(self[site].operands)
                if operand.name == register and operand.register_class
            }
            self._set(site, self[site].with_operands(texts))

    def new_register(self, register_class: str | None, like: str = "%0") -> str:
        """Create a virtual register: `%sum_1` if it is `like` `%sum`. Spell its def as `%7:class`, as LLVM does."""
        if not self._names:
            lines = set(self.function.instructions())
            self._names = {*self.function.classes, *(op.name for line in lines for op in line.operands)}
            numbers = (int(name[1:]) for name in self._names if name[:1] == "%" and name[1:].isdecimal())
            self._counters["%"] = count(max(numbers, default=-1) + 1)
        stem = "%" if like[1:].isdecimal() else re.sub(r"(_\d+)?$", "_", like, count=1)
        name = next(name for number in self._counters[stem] if (name := f"{stem}{number}") not in self._names)
        if register_class:
            self._classes[name] = register_class
        return name

    def block(self, number: int) -> Block:
        """Return a block with its present successors and live-ins, and its original instructions."""
        return self._blocks[number]

    def set_block(self, block: Block) -> None:
        """Change anything about a block but its instructions."""
        self._blocks[block.number] = block

    def add_block(self, after: int, successors: tuple[int, ...], because: str) -> Block:
        """Add an empty block, laid out after one of the function's own."""
        last = next(reversed(self._blocks)) if self._placed_after else max(self._blocks)
        block = self._blocks[last + 1] = Block(last + 1, self._new_id(), successors=successors)
        self._placed_after[after].append(block.number)
        self._pending.append(_PendingEvent(EventKind.BLOCK_ADDED, At(block.number, 0), block.id, because, ()))
        return block

    def finish(self) -> Outcome:
        if not (self._current or self._moved or self._placed_after or self._classes) and self._nothing_else_changed():
            return Outcome(self.function, self._events({}), self.lineage)
        layout = [
            n for block in self.function.blocks for n in (block.number, *self._placed_after.get(block.number, ()))
        ]
        touched = self._current.keys() | self._moved
        receiving = {at.block for at in self._inserted}
        noted = {note.subject for note in self._pending}.union(self._renames)
        places: dict[int, At] = {}
        blocks = []
        for block in map(self._blocks.__getitem__, layout):
            if block.number in receiving or not touched.isdisjoint(block.ids):
                block = self._rebuilt(block, block.number in receiving)
                places |= {each: At(block.number, position) for position, each in enumerate(block.ids) if each in noted}
            blocks.append(block)
        lineage = {old: self._final_names(old) for old in self.lineage}
        header = with_classes(self.header, self._classes)
        header = with_call_sites_moved(without_stale_arguments(header, lineage), self.function, blocks)
        function = replace(self.function, blocks=tuple(blocks), header=header, next_id=self._next_id)
        return Outcome(function, self._events(places), lineage)

    def _nothing_else_changed(self) -> bool:
        return self.header is self.function.header and all(self._blocks[b.number] is b for b in self.function.blocks)

    def _rebuilt(self, block: Block, receives: bool) -> Block:
        # Each with the position at which it began, or before which it was put.
        rows = [
            (position, identity, self._current.get(identity, line))
            for position, (identity, line) in enumerate(zip(block.ids, block.instructions, strict=True))
            if identity not in self._moved
        ]
        if receives:
            inserted = [
                (position, site.id, self._current.get(site.id, site.instruction))
                for position in range(len(block.ids) + 1)
                for site in self._inserted.get(At(block.number, position), ())
            ]
            rows = sorted(inserted + rows, key=itemgetter(0))
        kept = [(position, identity, line) for position, identity, line in rows if line]
        return replace(
            block,
            instructions=tuple([line for _, _, line in kept]),
            ids=tuple([identity for _, identity, _ in kept]),
            bundled=block.bundled and frozenset(i for i, row in enumerate(kept) if i and row[0] in block.bundled),
            slot=None,
            slots=(),
        )

    def _events(self, places: Mapping[int, At]) -> tuple[Event, ...]:
        explained = {note.subject for note in self._pending if note.kind is not EventKind.LEFT_ALONE}
        notes = (*self._pending, *(note for identity, note in self._renames.items() if identity not in explained))
        return tuple(
            Event(note.kind, places.get(note.subject, note.at), note.text, note.subject, note.related)
            for note in notes
            # Say nothing of a near miss that the pass got in the end, or of what it both made and removed.
            if self._current.get(note.subject, note) is not None
            or (note.kind is not EventKind.LEFT_ALONE and note.subject < self.function.next_id)
        )

    def _final_names(self, old: str) -> tuple[str, ...]:
        names, seen = self.lineage[old], {old}
        while len(names) == 1 and names[0] in self.lineage and names[0] not in seen:
            seen.add(names[0])
            names = self.lineage[names[0]]
        self.lineage[old] = names
        return names

    def _set(self, site: Site, instruction: Instruction) -> None:
        if not isinstance(instruction, Instruction):  # a teacher's pass has no type checker behind it
            raise TypeError(f"expected an instruction, not {instruction!r}; make one with parse_instruction(text)")
        if instruction is not self[site] or site.id >= self.function.next_id:
            self._current[site.id] = instruction
            self._index(site)

    def _index(self, site: Site) -> None:
        if self._mentions is not None:
            instruction = self[site]
            for operand in (*instruction.defs, *instruction.uses):
                self._mentions[operand.name][site.id] = site

    def _record(self, kind: EventKind, site: Site, text: str, related: Iterable[Site]) -> None:
        self._pending.append(_PendingEvent(kind, site.at, site.id, text, tuple(other.id for other in related)))

    def _new_id(self) -> int:
        self._next_id += 1
        return self._next_id - 1
