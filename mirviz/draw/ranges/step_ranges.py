"""The live ranges of one step with their lanes, marks and pressure, as the bars and the chart both show them."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from functools import cached_property

from mirviz.analysis.allocation import Allocation
from mirviz.analysis.live_ranges import RangeMark, Segment, ranges, split_copies
from mirviz.analysis.pressure import Pressure, pressure
from mirviz.draw.picture import LegendKey
from mirviz.draw.shapes import Box, Path, Shape
from mirviz.mir import Function
from mirviz.mir.analyses import Analyses, per_function
from mirviz.semantics.reserved import reserved
from mirviz.timeline.allocation_counts import assigning_step
from mirviz.timeline.allocation_rounds import with_earlier_rounds
from mirviz.timeline.allocators import LLVM_ALLOCATORS
from mirviz.timeline.step_names import current_name
from mirviz.view.chosen_value import chosen_names
from mirviz.view.viewpoint import Viewpoint

MARKS = {
    RangeMark.DEF: LegendKey("def", "live", "text", "●"),
    RangeMark.USE: LegendKey("use", "ink", "text", "•"),
    RangeMark.SPLIT: LegendKey("split", "copy", "text", "◆"),
    RangeMark.SPILL: LegendKey("spill", "spill", "text", "▼"),
    RangeMark.RELOAD: LegendKey("reload", "reload", "text", "▲"),
}
OVER = LegendKey("more live than there are registers", "spill", mark="!")


class StepRanges:
    def __init__(self, function: Function, allocation: Allocation | None, splits: frozenset[int]) -> None:
        self.function, self.allocation, self._splits = function, allocation, splits
        self.ranges = ranges(function)

    @property
    def analyses(self) -> Analyses:
        return self.function.analyses

    @cached_property
    def physical(self) -> Mapping[str, tuple[Segment, ...]]:
        """The segments of physical registers, without reserved ones and without dead writes to the flags."""
        found = {
            name: self.ranges.segments(name) for name in self.ranges.physical if name not in reserved(self.function)
        }
        if (flags := self.function.target.flags_register) in found:
            found[flags] = tuple(each for each in found[flags] if each.end - each.start > 1)
        # The members of a vector group stand together, whichever of them is used first.
        vectors = [row[0].register for bank in self.function.target.banks if bank.width for row in bank.rows]
        found |= {name: found.pop(name) for name in vectors if name in found}
        return {name: segments for name, segments in found.items() if segments}

    def segments(self, name: str) -> tuple[Segment, ...]:
        return self.physical.get(name, ()) if name[0] == "$" else self.ranges[name].segments

    def lanes(self, name: str) -> Mapping[str, tuple[Segment, ...]]:
        """Return the segments of each lane of a value, or nothing if all lanes live as long as the whole."""
        if name[0] == "$":
            return {}
        whole = self.ranges[name]
        return whole.lanes if any(lane != whole.segments for lane in whole.lanes.values()) else {}

    def marks(self, name: str, rows: range) -> list[tuple[int, RangeMark]]:
        """Return the defs, uses and other marks of a range within `rows`, each with its row."""
        return [(self.ranges.row(at), mark) for at, mark in self.ranges.marks(name, self._splits, rows)]

    def value_written(self, register: str, tick: int) -> str | None:
        """Return the virtual register that is written to a physical one at a tick, if the allocation says."""
        at, allocation = self.ranges.at(tick // 2), self.allocation
        if not allocation or at.position < 0:
            return None
        instruction_id, rounds = self.function.site(at).id, (*allocation.earlier, allocation)
        return next((name for each in rounds for name in each.virtual_operands(instruction_id, register, True)), None)

    @cached_property
    def keys(self) -> list[LegendKey]:
        """The legend keys of the marks that this code can have."""
        is_split = bool(self._splits) or any("lr-split" in line.flags for line in self.function.instructions())
        spills = [RangeMark.SPILL, RangeMark.RELOAD] * bool(self.function.header.spill_slots)
        return [MARKS[mark] for mark in (RangeMark.DEF, RangeMark.USE, *[RangeMark.SPLIT] * is_split, *spills)]

    @property
    def pressures(self) -> Mapping[str, Pressure]:
        return pressure(self.function, self.allocation.available if self.allocation else None)


def ranges_in_view(viewpoint: Viewpoint) -> StepRanges:
    steps = viewpoint.steps[: viewpoint.index + 1]
    runs = [index for index, step in enumerate(steps) if index and current_name(step.name) in LLVM_ALLOCATORS]
    around = (steps[runs[-1] - 1].function, steps[runs[-1]].function) if runs else None
    allocation = with_earlier_rounds(assigning_step(viewpoint.steps), viewpoint.steps)
    return _step_ranges(viewpoint.function, allocation, around)


@per_function
def _step_ranges(
    function: Function, allocation: Allocation | None, around: tuple[Function, Function] | None
) -> StepRanges:
    return StepRanges(function, allocation, split_copies(*around) if around else frozenset())


def chosen_ranges(viewpoint: Viewpoint) -> frozenset[str]:
    """Return the names of the chosen value's ranges. A physical register's range has its widest name."""
    widest = viewpoint.function.target.widest
    return frozenset(widest(name) if name[0] == "$" else name for name in chosen_names(viewpoint))


def segments_between(segments: Sequence[Segment], first: float, last: float) -> Sequence[Segment]:
    """Return the segments that overlap the ticks from `first` up to, but not including, `last`."""
    start = bisect_right(segments, first, key=lambda segment: segment.end)
    return segments[start : bisect_left(segments, last, key=lambda segment: segment.start)]


def exceeds_limit(bank: Pressure, level: int) -> bool:
    return bank.available is not None and level > bank.available


def pressure_text(bank: Pressure, level: int) -> str:
    return str(level) if bank.available is None else f"{level}/{bank.available}"


def mark_shape(mark: RangeMark, x: float, y: float, colour: str, size: float = 1) -> Shape:
    """Return the shape of a mark on a range. Defs take the range's `colour`."""
    if mark in (RangeMark.DEF, RangeMark.USE):
        radius, fill = (3.7 * size, colour) if mark is RangeMark.DEF else (2.3 * size, "ink")
        return Box(x - radius, y - radius, 2 * radius, 2 * radius, fill, radius=radius)
    half = 5 * size
    tip = half if mark is RangeMark.SPILL else -half
    corners = (
        ((x + half, y), (x, y + half), (x - half, y))
        if mark is RangeMark.SPLIT
        else ((x + half, y - tip * 0.8), (x - half, y - tip * 0.8))
    )
    return Path((x, y + tip), corners, "card", 0.9, fill=MARKS[mark].colour)
