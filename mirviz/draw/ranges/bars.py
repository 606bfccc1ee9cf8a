"""Live ranges as upright bars left of a block's code. Ranges that follow one another share a column."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from mirviz.analysis.live_ranges import Segment
from mirviz.analysis.liveness import liveness
from mirviz.draw.bare_names import bare_shapes
from mirviz.draw.marks import RowPlace
from mirviz.draw.picture import LegendKey
from mirviz.draw.ranges.step_ranges import StepRanges, mark_shape, segments_between
from mirviz.draw.shapes import LINE, SMALL, Box, Shape, centred, polyline, text_width
from mirviz.draw.syntax import value_colour
from mirviz.mir import Block
from mirviz.mir.analyses import per_function
from mirviz.semantics.accesses import UNITS, is_slot, whole

#: Ranges that only pass through a block get columns of their own up to this many in all; the rest share one.
_COLUMNS = 8
_MOST_COLUMNS = 32


class _Bar(NamedTuple):
    name: str
    segments: Sequence[Segment]


@dataclass
class _Columns:
    bars: list[list[_Bar]] = field(default_factory=list)
    widths: list[float] = field(default_factory=list)
    #: The names that share the last column.
    rest: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class RangeBars:
    """A gutter that draws live ranges. Equality ignores the selection, so that selecting keeps the layout."""

    step_ranges: StepRanges
    chosen: frozenset[str] = field(default=frozenset(), compare=False)

    def __call__(
        self, block: Block, left: float, top: float, bottom: float, rows: Sequence[RowPlace]
    ) -> Iterator[Shape]:
        columns, first = _columns(self.step_ranges)[block.number], self.step_ranges.ranges.label_rows[block.number] + 1
        middles = {first + row.position: row.top + LINE / 2 for row in rows}
        seen = range(min(middles, default=first), max(middles, default=first - 1) + 1)

        past = 2 * (first + len(block.ids))
        leaving = liveness(self.step_ranges.function).live_out(block.number)

        def y_of(tick: int) -> float:
            """Return the y of a tick. A hidden line's tick gets that of the next visible line."""
            if tick // 2 < seen.start:
                return top
            return next((middles[row] for row in range(tick // 2, seen.stop) if row in middles), bottom)

        def extent(name: str, segment: Segment) -> tuple[float, float]:
            place, parts, *_ = whole(name, self.step_ranges.function.target)
            leaves = segment.end >= past and leaving.parts.get(place, 0) & parts
            return y_of(segment.start), bottom if leaves else y_of(segment.end - 1)

        for bars, width in zip(columns.bars, columns.widths, strict=False):
            x, left = left + width / 2, left + width
            for name, segments in bars:
                own = range(max(segments[0].start // 2, seen.start), min((segments[-1].end + 1) // 2, seen.stop))
                if segments[0].start // 2 > seen.stop or segments[-1].end // 2 < seen.start - 1:
                    continue
                lanes = [
                    segments_between(lane, segments[0].start, min(segments[-1].end, past))
                    for lane in self.step_ranges.lanes(name).values()
                ]
                colour = "chosen" if name in self.chosen else "live"
                strands = [[extent(name, each) for each in strand] for strand in (segments, *lanes[:4])]
                yield from bare_shapes(_bar(name, strands, x, top, colour), self.step_ranges.function)
                marks = self.step_ranges.marks(name, own)
                yield from (mark_shape(mark, x, middles[row], colour) for row, mark in marks if row in middles)
        if columns.rest:
            colour, x = "live" if self.chosen.isdisjoint(columns.rest) else "chosen", left + columns.widths[-1] / 2
            yield Box(x - 4, top + 10, 8, bottom - top - 10, f"{colour}/28")
            yield from _name(x, top + 5.5, f"+{len(columns.rest)}", colour)


@dataclass(frozen=True)
class RangeBarsWidth:
    step_ranges: StepRanges

    def __call__(self, block: Block) -> float:
        return sum(_columns(self.step_ranges)[block.number].widths) + 6


def bar_keys(step_ranges: StepRanges) -> Iterator[LegendKey]:
    stripes = ", striped if only some lanes are" * (not step_ranges.function.is_exercise)
    yield LegendKey(f"live; dashed in a hole{stripes}", "live", "text", "│")
    if any(columns.rest for columns in _columns(step_ranges).values()):
        yield LegendKey("3 more values are live", "live", mark="+3")
    if step_ranges.ranges.slots:
        yield LegendKey("stack slot 2", "virtual", "text", "[2]")


def _bar(name: str, strands: list[list[tuple[float, float]]], x: float, top: float, colour: str) -> Iterator[Shape]:
    """Draw one live range. The first list of spans is the whole range, and any others are its lanes."""
    spans, *lanes = strands
    for (_, end), (start, _) in pairwise(spans):
        yield polyline(((x, end), (x, start)), f"{colour}/60", 0.9, dashed=True)
    half = 1.5 * len(lanes) + 1 if lanes else 1.5
    for start, end in spans:
        start = start + 10 if start == top else start
        yield Box(x - half, start, 2 * half, max(end - start, 0), f"{colour}/{22 if lanes else 75}")
    for index, lane in enumerate(lanes):
        for start, end in lane:
            start = max(start, spans[0][0], top + 10)
            yield Box(x - half + 1.6 + 3 * index, start, 1.8, max(end - start, 0), colour)
    ink = "chosen" if colour == "chosen" else value_colour(name)
    yield from _name(x, top + 5.5 if spans[0][0] == top else spans[0][0] - 9, _short(name), ink)


def _name(x: float, y: float, text: str, colour: str) -> Iterator[Shape]:
    """Draw a name on its own background, since it lies across the edge of a row, which may be outlined."""
    yield Box(x - text_width(text, SMALL) / 2 - 1, y - 4.5, text_width(text, SMALL) + 2, 9, "card", radius=2)
    yield centred(x, y, text, colour, SMALL, colour == "chosen")


def _short(name: str) -> str:
    return f"[{name.rpartition('.')[2]}]" if is_slot(name) else name.lstrip("$")[:7]


@per_function
def _columns(step_ranges: StepRanges) -> dict[int, _Columns]:
    facts, frame = liveness(step_ranges.function), step_ranges.function.header.frame
    found = {}
    for block in step_ranges.function.blocks:
        first = 2 * step_ranges.ranges.label_rows[block.number]
        last = first + 2 * len(block.ids) + 2
        named = (access.place for line in facts.accesses[block.number] for access in (*line.reads, *line.writes))
        touched = dict.fromkeys(place for place in named if place != UNITS)
        passing = [place for place in facts.live_in(block.number).parts if place != UNITS and place not in touched]
        bars = [
            _Bar(name, own) for name in touched if (own := segments_between(step_ranges.segments(name), first, last))
        ]
        for name, segments in step_ranges.physical.items():
            own = segments_between(segments, first, last)
            if len(own) == 1 and own[0].start <= first and own[0].end > last:
                passing.append(name)
            else:
                bars += (_Bar(name, (segment,)) for segment in own)
        passing = [name for name in passing if not is_slot(name) or (name in frame and frame[name].is_spill_slot)]
        found[block.number] = _packed(bars, passing, Segment(first, last))
    return found


def _packed(bars: list[_Bar], passing: list[str], block: Segment) -> _Columns:
    """Pack bars into columns. A bar starts a row below the end of the one before, to leave room for its name."""
    columns = _Columns(rest=passing)
    ends: list[int] = []
    for bar in sorted(bars, key=lambda bar: max(bar.segments[0].start, block.start)):
        row = bar.segments[0].start // 2
        index = next((index for index, end in enumerate(ends) if end < row), len(ends))
        if index == _MOST_COLUMNS:
            columns.rest.append(bar.name)
            continue
        if index == len(ends):
            ends.append(0)
            columns.bars.append([])
        ends[index] = (bar.segments[-1].end - 1) // 2
        columns.bars[index].append(bar)
    if len(ends) + len(columns.rest) <= _COLUMNS:
        columns.bars[:0], columns.rest = [[_Bar(name, (block,))] for name in columns.rest], []
    texts = [max((_short(bar.name) for bar in bars), key=len) for bars in columns.bars]
    texts += [f"+{len(columns.rest)}"] * bool(columns.rest)
    columns.widths = [max(text_width(text, SMALL) + 3, 13) for text in texts]
    return columns
