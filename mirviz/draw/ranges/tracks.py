"""Assign live ranges to the tracks of the chart. A few values get one each, and many share as few as possible."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from typing import NamedTuple

from mirviz.analysis.live_ranges import Segment
from mirviz.draw.ranges.step_ranges import StepRanges, segments_between
from mirviz.draw.shapes import text_width
from mirviz.mir.analyses import per_function

NAME_SIZE = 9.5
_FEW_VALUES = 48


class Bar(NamedTuple):
    name: str
    segments: Sequence[Segment]
    lane: str = ""
    abi_name: str = ""

    @property
    def title(self) -> str:
        return f"{self.name}.{self.lane}" if self.lane else f"{self.name} {self.abi_name}".rstrip()


class Track(NamedTuple):
    #: Empty where several values share it.
    title: str
    bars: list[Bar]


@per_function
def tracks_of(step_ranges: StepRanges, rows: range, tick_width: float, is_low: bool) -> list[Track]:
    """Return the tracks. Many values share theirs. In a chart that must be low, so do registers and slots."""
    first, last = 2 * rows.start, 2 * rows.stop

    def bars(name: str) -> Iterator[Bar]:
        for lane, segments in {"": step_ranges.segments(name), **step_ranges.lanes(name)}.items():
            if inside := list(segments_between(segments, first, last)):
                inside[0] = inside[0]._replace(start=max(inside[0].start, first))
                inside[-1] = inside[-1]._replace(end=min(inside[-1].end, last))
                yield Bar(name, inside, lane, step_ranges.function.target.abi_name(name))

    values = [bar for name in step_ranges.ranges.values for bar in bars(name)]
    registers = [bar for name in step_ranges.physical for bar in bars(name)]
    slots = [bar for name in step_ranges.ranges.slots for bar in bars(name)]
    if is_low:
        shared = (track for kind in (values, registers, slots) for track in _shared(kind, tick_width))
        return [track if track.bars[1:] else Track(track.bars[0].title, track.bars) for track in shared]
    is_few = sum(not bar.lane for bar in values) <= _FEW_VALUES
    return [*(_apart(values) if is_few else _shared(values, tick_width)), *_apart([*registers, *slots])]


def _apart(bars: Sequence[Bar]) -> list[Track]:
    return [Track(bar.title, [bar]) for bar in bars]


def _shared(bars: Sequence[Bar], tick_width: float) -> list[Track]:
    tracks: list[Track] = []
    busy: list[tuple[float, int]] = []
    free: list[int] = []
    for bar in sorted(bars, key=lambda bar: bar.segments[0].start):
        while busy and busy[0][0] < bar.segments[0].start:
            heappush(free, heappop(busy)[1])
        index = heappop(free) if free else len(tracks)
        tracks += [Track("", [])] * (index == len(tracks))
        tracks[index].bars.append(bar)
        heappush(busy, (bar.segments[-1].end + (text_width(bar.title, NAME_SIZE) + 10) / tick_width, index))
    return tracks


def bars_in(track: Track, first: float, last: float) -> Sequence[Bar]:
    start = bisect_right(track.bars, first, key=lambda bar: bar.segments[-1].end)
    return track.bars[start : bisect_right(track.bars, last, key=lambda bar: bar.segments[0].start)]
