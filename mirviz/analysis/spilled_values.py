"""Where a spilled value is in memory only, and so would need one more register if it had not been spilled.

A slot's live range alone overstates that, because a value stays in its slot while a register holds it too:

    SPILL %a, %stack.0        in both
    USE %a                    in both
    CALL                      in memory only
    %b = RELOAD %stack.0      in both, until %b dies or is overwritten

A forward data flow finds the virtual registers that hold a slot's value on every path.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property

from mirviz.analysis.allocation import Allocation
from mirviz.analysis.flow import flow, solve_data_flow
from mirviz.analysis.live_ranges import Segment, merge_segments, ranges
from mirviz.analysis.liveness import liveness
from mirviz.mir import At, Instruction, Operand
from mirviz.semantics.spills import spill_or_reload


class SpilledValues:
    """The values of an allocation that are kept in stack slots, each named by its slot."""

    def __init__(self, allocation: Allocation) -> None:
        self._function, self._spill_slots = allocation.function, allocation.spill_slots
        self._target, self._ranges = allocation.function.target, ranges(allocation.function)
        self._flow, self._accesses = flow(self._function), liveness(self._function).accesses
        #: The first tick of each block, and the tick after the last block.
        self._starts = [*(2 * row for row in self._ranges.label_rows.values()), 2 * self._ranges.row_count]
        self.in_memory_only = cache(self._find_memory_only)
        self.regions = cache(self._find_regions)

    @cached_property
    def slots(self) -> Mapping[str, list[At]]:
        """Each slot with its accesses. A stack argument that a loop reads is spilled to the slot it arrived in."""
        found, changed = defaultdict(list), set()
        for at, _, instruction in self._function.sites():
            if "stack." in instruction.text:
                reads, writes, escapes = self._accesses[at.block][at.position]
                changed |= {*escapes, *(write.place for write in writes)}
                for slot in {access.place for access in reads + writes}:
                    is_argument = slot.startswith("%fixed-stack.") and at.block in self._flow.innermost_loop
                    if is_argument or slot in self._spill_slots:
                        found[slot].append(at)
        return {slot: places for slot, places in found.items() if slot in self._spill_slots or slot not in changed}

    def register_class(self, slot: str) -> str:
        """Return the largest class that the slot's value is held in."""
        lines = [self._function[at] for at in self.slots.get(slot, ())]
        operands = [plain[0] for line in lines if (plain := spill_or_reload(line, self._target))]
        if not operands:
            stores = [line for line in lines if self._target.opcode(line.opcode).stores]
            operands = [operand for line in stores or lines for operand in self._data_operands(line)]
        virtual = [self._function.classes.get(operand.name) for operand in operands if operand.is_virtual]
        names = list(filter(None, virtual or (self._target.class_of(operand.name) for operand in operands)))
        classes = self._target.classes
        largest = max(names, key=lambda name: len(classes[name].order) if name in classes else 0, default=None)
        return largest or self._target.general_class or "_"

    def whole_range(self, slot: str) -> tuple[Segment, ...]:
        """Return where the value is live, in its slot or in a register."""
        names = {slot, *self._also_in_register.get(slot, ())}
        return merge_segments(segment for name in names for segment in self._ranges[name].segments)

    def _data_operands(self, line: Instruction) -> list[Operand]:
        address = self._target.opcode(line.opcode).address
        explicit = (each for index, each in enumerate(line.operands) if index not in address and not each.is_implicit)
        return [operand for operand in explicit if operand.is_virtual or operand.is_physical][:1]

    def _find_memory_only(self, slot: str) -> tuple[Segment, ...]:
        live = self._ranges[slot].segments if slot in self._spill_slots else self._loops_around(self.slots[slot])
        held: list[Segment] = []
        for name, spans in self._also_in_register.get(slot, {}).items():
            holding = merge_segments(spans)
            held += _without(holding, _without(holding, self._ranges[name].segments))
        return _without(live, merge_segments(held))

    def _loops_around(self, places: Iterable[At]) -> tuple[Segment, ...]:
        loops = {self._flow.innermost_loop[at.block] for at in places}
        return merge_segments(self._ticks(block) for loop in loops for block in loop.blocks)

    def _ticks(self, block: int) -> Segment:
        start = 2 * self._ranges.label_rows[block]
        return Segment(start, start + 2 + 2 * len(self._accesses[block]))

    def _find_regions(self, slot: str) -> Mapping[int, list[tuple[Segment, tuple[Segment, ...]]]]:
        """For each block, its stretches of `in_memory_only`, each with all that control flow connects it to."""
        pieces: dict[int, list[Segment]] = defaultdict(list)
        for start, end in self.in_memory_only(slot):
            while start < end:
                index = bisect_right(self._starts, start)
                pieces[self._function.blocks[index - 1].number].append(Segment(start, min(end, self._starts[index])))
                start = self._starts[index]

        def neighbours(block: int, piece: Segment) -> Iterator[tuple[int, Segment]]:
            start, end = self._ticks(block)
            for other in self._flow.predecessors[block] if piece.start == start else ():
                if other in pieces and pieces[other][-1].end == self._ticks(other).end:
                    yield other, pieces[other][-1]
            for other in self._flow.successors[block] if piece.end == end else ():
                if other in pieces and pieces[other][0].start == self._ticks(other).start:
                    yield other, pieces[other][0]

        region_of: dict[Segment, tuple[Segment, ...]] = {}
        for block, piece in ((block, piece) for block, own in pieces.items() for piece in own):
            if piece not in region_of:
                seen, work = {piece}, [(block, piece)]
                while work:
                    reached = [each for each in neighbours(*work.pop()) if each[1] not in seen]
                    seen.update(each[1] for each in reached)
                    work += reached
                region_of |= dict.fromkeys(seen, merge_segments(seen))
        return {block: [(piece, region_of[piece]) for piece in own] for block, own in pieces.items()}

    @cached_property
    def _also_in_register(self) -> Mapping[str, Mapping[str, list[Segment]]]:
        """For each slot and virtual register, where the two are equal, whether or not they are live."""
        at_end: dict[int, dict[str, str]] = {}
        spans: dict[int, list[tuple[str, str, Segment]]] = {}

        def update(block: int) -> Iterable[int]:
            first, *others = [at_end[each] for each in self._flow.predecessors[block] if each in at_end] or [{}]
            equal = {name: slot for name, slot in first.items() if all(each.get(name) == slot for each in others)}
            spans[block] = list(self._follow_block(block, equal))
            last = self._ticks(block).end - 1
            old, at_end[block] = at_end.get(block), {n: s for n, s in equal.items() if self._ranges[n].covers(last)}
            return self._flow.successors[block] if at_end[block] != old else ()

        solve_data_flow(self._flow.order, update)
        found: dict[str, dict[str, list[Segment]]] = defaultdict(lambda: defaultdict(list))
        for slot, name, span in (each for own in spans.values() for each in own):
            found[slot][name].append(span)
        return found

    def _follow_block(self, block: int, equal: dict[str, str]) -> Iterator[tuple[str, str, Segment]]:
        """Update `equal`, the slot that each register equals, to the block's end, and yield where each pair holds."""
        start, end = self._ticks(block)
        since = dict.fromkeys(equal, start)
        for position, line in enumerate(self._function.by_number[block].instructions):
            tick, name, slot = start + 2 * position + 3, "", None
            if "stack." in line.text and (plain := spill_or_reload(line, self._target)) and plain[0].is_virtual:
                name, slot = plain[0].name, plain[1]
            elif line.is_copy and line.operands[0].is_virtual and not line.operands[0].subregister:
                name, slot = line.operands[0].name, equal.get(line.operands[1].name)
            overwritten = {name} if slot else set()
            for write in self._accesses[block][position].writes:
                overwritten.add(write.place)
                if write.place in self.slots:
                    overwritten.update(each for each, held in equal.items() if held == write.place)
            for each in overwritten & equal.keys():
                yield equal.pop(each), each, Segment(since[each], tick)
            if slot and slot in self.slots:
                equal[name], since[name] = slot, tick
        yield from ((slot, name, Segment(since[name], end)) for name, slot in equal.items())


def _without(segments: Sequence[Segment], removed: Sequence[Segment]) -> tuple[Segment, ...]:
    """Subtract one ordered list of segments from another."""
    found = []
    for start, end in segments:
        index = bisect_right(removed, start, key=lambda segment: segment.end)
        while index < len(removed) and removed[index].start < end:
            if start < removed[index].start:
                found.append(Segment(start, removed[index].start))
            start, index = removed[index].end, index + 1
        if start < end:
            found.append(Segment(start, end))
    return tuple(found)
