"""Live ranges: where each value is live, along the function as it is laid out.

Each block takes one row for its label and one for each instruction. Row `r` has two ticks: operands are read at `2r`
and results written at `2r + 1`. A segment is a half-open span of ticks, so a value that dies at an instruction and one
that is born there touch but do not overlap. The gaps between a value's segments are its holes.

    row 1   %0 = ...            %0  [3, 7)
    row 2   dead %1 = ...       %1  [5, 6)
    row 3   ... = USE %0
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from mirviz.analysis.frame import named_registers, register_file
from mirviz.analysis.liveness import Live, liveness
from mirviz.analysis.reaching_defs import reaching
from mirviz.mir import At, Function, Instruction
from mirviz.mir.analyses import per_function
from mirviz.semantics.accesses import UNITS, WHOLE, is_slot, whole
from mirviz.semantics.bundles import running_order
from mirviz.semantics.operands import is_early_clobber, ties
from mirviz.semantics.spills import spill_or_reload
from mirviz.targets import Target
from mirviz.wording import name_order


class Segment(NamedTuple):
    start: int
    end: int


class RangeMark(StrEnum):
    DEF = "def"
    USE = "use"
    SPLIT = "split"
    SPILL = "spill"
    RELOAD = "reload"


@dataclass(frozen=True)
class LiveRange:
    #: A virtual or physical register, or a stack slot.
    name: str
    segments: tuple[Segment, ...]
    #: For each sub-register index that the code applies to it, where any of those lanes is live.
    lanes: Mapping[str, tuple[Segment, ...]]

    def covers(self, tick: int) -> bool:
        index = bisect_right(self.segments, tick, key=lambda segment: segment.start)
        return index > 0 and tick < self.segments[index - 1].end


class LiveRanges:
    def __init__(self, function: Function) -> None:
        self.function = function
        #: The row of each block's label.
        self.label_rows: dict[int, int] = {}
        self.row_count = 0
        for block in function.blocks:
            self.label_rows[block.number] = self.row_count
            self.row_count += 1 + len(block.instructions)
        self._labels = list(self.label_rows.values())
        self._ranges: dict[str, LiveRange] = {}
        #: For each place, the spans over which its live parts stay the same.
        self._spans: dict[str, list[tuple[int, int, int]]] = defaultdict(list)
        self._sweep()

    def row(self, at: At) -> int:
        return self.label_rows[at.block] + 1 + at.position

    def at(self, row: int) -> At:
        """The position is -1 for a label's row."""
        index = bisect_right(self._labels, row) - 1
        return At(self.function.blocks[index].number, row - self._labels[index] - 1)

    @cached_property
    def values(self) -> list[str]:
        """The virtual registers, in the order in which they become live."""
        names = (place for place in self._spans if place != UNITS and not is_slot(place))
        return sorted(names, key=lambda name: min(self._spans[name])[0])

    @cached_property
    def physical(self) -> list[str]:
        """The physical registers that the code names, each at its full width, in the order of their first mention."""
        target, named = self.function.target, named_registers(self.function)
        rows = register_file(self.function)
        holders = ([row for row in rows if target.overlap(row, name)] or [name] for name in named)
        return list(dict.fromkeys(row for holder in holders for row in holder))

    @cached_property
    def slots(self) -> list[str]:
        return sorted(filter(is_slot, self._spans), key=name_order)

    def __getitem__(self, name: str) -> LiveRange:
        if name not in self._ranges:
            target = self.function.target
            lanes = {index: self.where(name, target.lanes(index)) for index in self._indexes.get(name, ())}
            self._ranges[name] = LiveRange(name, self.segments(name), lanes)
        return self._ranges[name]

    def segments(self, name: str) -> tuple[Segment, ...]:
        place, parts, *_ = whole(name, self.function.target)
        return self.where(place, parts)

    def marks(self, name: str, splits: Container[int] = (), rows: range | None = None) -> list[tuple[At, RangeMark]]:
        """What each instruction that names a value does to it. `splits` holds ids, as from `split_copies`."""
        wanted, found = whole(name, self.function.target), []
        mentions = self._mentions.get(wanted.place, [])
        if rows is not None:
            first, end = (bisect_left(mentions, row, key=self.row) for row in (rows.start, rows.stop))
            mentions = mentions[first:end]
        for at in mentions:
            reads, writes, _ = reaching(self.function).accesses[at.block][at.position]
            read, written = (
                any(a.name and a.place == wanted.place and a.parts & wanted.parts for a in side)
                for side in (reads, writes)
            )
            site = self.function.site(at)
            if site.instruction.is_copy and (site.id in splits or "lr-split" in site.instruction.flags):
                found += [(at, RangeMark.SPLIT)] * (read or written)
                continue
            spills, reloads = (
                any(a.place in self.function.header.spill_slots for a in side) for side in (writes, reads)
            )
            if is_slot(name):
                found += [(at, RangeMark.RELOAD if reloads else RangeMark.USE)] * read
                found += [(at, RangeMark.SPILL if spills else RangeMark.DEF)] * written
            else:
                plain = spill_or_reload(site.instruction, self.function.target)
                moved = plain is not None and whole(plain[0].name, self.function.target).parts & wanted.parts
                found += [(at, RangeMark.SPILL if spills and moved else RangeMark.USE)] * read
                found += [(at, RangeMark.RELOAD if reloads and moved else RangeMark.DEF)] * written
        return found

    @cached_property
    def _mentions(self) -> Mapping[str, list[At]]:
        found = defaultdict(list)
        for block, instructions in reaching(self.function).accesses.items():
            for position, (reads, writes, _) in enumerate(instructions):
                for place in {access.place for access in reads + writes}:
                    found[place].append(At(block, position))
        return found

    @cached_property
    def _indexes(self) -> Mapping[str, list[str]]:
        found = defaultdict(set)
        for line in set(self.function.instructions()):
            for operand in line.operands:
                if operand.subregister and operand.is_virtual and not line.is_debug:
                    found[operand.name].add(operand.subregister)
        return {name: sorted(indexes) for name, indexes in found.items()}

    def where(self, place: str, parts: int) -> tuple[Segment, ...]:
        """Return where any of some lanes, units or bytes of a place is live."""
        spans = [(start, end, live & parts) for start, end, live in self._spans.get(place, ()) if live & parts]
        if parts != WHOLE and place in self._partly_undefined:
            return merge_segments(piece for span in spans for piece in self._defined_pieces(place, *span))
        return merge_segments((start, end) for start, end, _ in spans)

    @cached_property
    def _partly_undefined(self) -> set[str]:
        """The virtual registers with a def such as `undef %0.sub0`, which leaves the other lanes without a value."""
        defs = (operand for line in set(self.function.instructions()) for operand in line.defs)
        return {operand.name for operand in defs if operand.subregister and "undef" in operand.flags}

    def _defined_pieces(self, name: str, start: int, end: int, lanes: int) -> Iterator[tuple[int, int]]:
        """Yield the pieces of a span in which one of the lanes may have a value. Only those are live."""
        facts, target = reaching(self.function), self.function.target
        labels = self._labels[bisect_left(self._labels, start // 2) : bisect_right(self._labels, end // 2)]
        writes = (2 * self.row(write.at) + 1 for block in facts.writes(name).values() for write in block)
        cuts = sorted({start, end, *(tick for tick in (*writes, *(2 * row for row in labels)) if start < tick < end)})
        for first, last in pairwise(cuts):
            block, position = self.at(first // 2)
            is_written_here = first % 2 or self._clobbers_early(At(block, position), name)
            reach = facts.defs_before(At(block, max(position + is_written_here, 0)), name, lanes)
            results = (result for at in reach.defs for result in self.function[at].defs if result.name == name)
            if any(not result.subregister or target.lanes(result.subregister) & lanes for result in results):
                yield first, last

    def _clobbers_early(self, at: At, name: str) -> bool:
        operands = enumerate(self.function[at].operands if at.position >= 0 else ())
        indexes = (index for index, operand in operands if operand.is_def and operand.name == name)
        return any(is_early_clobber(self.function[at], index, self.function.target) for index in indexes)

    def _sweep(self) -> None:
        """From the last tick to the first, noting only what changes."""
        facts, spans = liveness(self.function), self._spans
        live = Live()
        current: dict[str, tuple[int, int]] = {}  # place -> the tick at which its live parts end, and those parts

        def note(place: str, parts: int, tick: int) -> None:
            end, old = current.get(place, (0, 0))
            if parts != old:
                if old and tick < end:
                    spans[place].append((tick, end, old))
                current[place] = tick, parts

        later = None
        for block in reversed(self.function.blocks):
            tick = 2 * (self.label_rows[block.number] + 1 + len(block.instructions))
            changes = facts.live_out(block.number).parts if later is None else facts.changes(block.number, later)
            live.parts.update(changes)
            for place, parts in changes.items():
                note(place, parts, tick)
            order = running_order(block.instructions, block.bundled, self.function.target)
            for position, accesses in zip(reversed(order), reversed(facts.accesses[block.number]), strict=True):
                line = block.instructions[position]
                tick -= 2
                handed_over = []
                for write in accesses.writes:
                    if write.name and write.operand is not None:
                        operand = line.operands[write.operand]
                        start = tick if is_early_clobber(line, write.operand, self.function.target) else tick + 1
                        if start == tick:
                            handed_over += _tied_uses(line, write.operand, self.function.target)
                        lanes = self.function.target.lanes(operand.subregister) if operand.subregister else write.parts
                        spans[write.place].append((start, tick + 2, lanes))
                live.step_back(accesses)
                for access in accesses.writes + accesses.reads:
                    note(access.place, live.parts.get(access.place, 0), tick + (access.place not in handed_over))
            later = block.number
        for place in list(current):
            note(place, 0, 0)


@per_function
def ranges(function: Function) -> LiveRanges:
    return LiveRanges(function)


def split_copies(before: Function, after: Function) -> frozenset[int]:
    """The ids of the copies that an allocator added to cut live ranges, given the function before and after it."""
    return frozenset(site.id for site in after.sites() if site.instruction.is_copy and not before.find(site.id))


def _tied_uses(instruction: Instruction, result: int, target: Target) -> list[str]:
    """Such a use ends where its def begins, even if that is early."""
    return [instruction.operands[use].name for tied, use in ties(instruction, target) if tied == result]


def merge_segments(spans: Iterable[tuple[int, int]]) -> tuple[Segment, ...]:
    """In order, with those that touch or overlap made one."""
    starts: list[int] = []
    ends: list[int] = []
    for start, end in sorted(spans):
        if not ends or start > ends[-1]:
            starts.append(start)
            ends.append(end)
        elif end > ends[-1]:
            ends[-1] = end
    return tuple(map(Segment, starts, ends))
