"""The calls and the block frequency at each row of a function's live ranges, which both kinds of cause need."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from operator import or_

from mirviz.analysis.frequency import frequencies
from mirviz.analysis.live_ranges import Segment, ranges
from mirviz.analysis.liveness import liveness
from mirviz.mir import At, Function
from mirviz.mir.analyses import per_function
from mirviz.semantics.accesses import UNITS, Access


@per_function
def call_clobbers(function: Function) -> Mapping[int, Access]:
    """Return what each call overwrites, by row and in order: its mask's units, and its defs such as AArch64's $lr."""
    return {
        ranges(function).row(At(number, position)): write._replace(
            parts=reduce(or_, (each.parts for each in line.writes if each.place == UNITS))
        )
        for number, block in liveness(function).accesses.items()
        for position, line in enumerate(block)
        for write in line.writes
        if not write.name and write.parts
    }


@per_function
def row_frequencies(function: Function) -> Sequence[float]:
    runs = frequencies(function)
    return [runs[block.number] for block in function.blocks for _ in range(1 + len(block.instructions))]


def rows_crossed(segments: Iterable[Segment], rows: Sequence[int]) -> Iterator[int]:
    """Yield those of the rows that a value is live both before and after."""
    for start, end in segments:
        yield from rows[bisect_left(rows, (start + 1) // 2) : bisect_left(rows, end // 2)]


def instruction_at(function: Function, row: int) -> At:
    """Return the row's instruction, or the next one if the row is a label's."""
    live = ranges(function)
    places = map(live.at, range(row, live.row_count))
    return next((at for at in places if at.position >= 0), At(function.blocks[0].number, 0))
