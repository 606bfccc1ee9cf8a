"""The tracks of the chart of live ranges. A few values get one each. Many share as few as will do."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from heapq import heappop, heappush
from typing import NamedTuple

from mirviz.analysis.ranges import Segment
from mirviz.draw.ranges.lives import Lives
from mirviz.draw.shapes import text_width

NAME_SIZE = 9.5
_FEW_VALUES = 48


class Bar(NamedTuple):
    name: str
    segments: Sequence[Segment]
    lane: str = ""

    @property
    def title(self) -> str:
        return f"{self.name}.{self.lane}" if self.lane else self.name


class Track(NamedTuple):
    #: Empty where several values share it.
    title: str
    bars: list[Bar]


@lru_cache(maxsize=2)
def tracks_of(lives: Lives) -> list[Track]:
    live = lives.ranges
    values = []
    for name in live.values:
        values += [
            Bar(name, lives.segments(name)),
            *(Bar(name, s, lane) for lane, s in lives.lanes(name).items() if s),
        ]
    values = [bar for bar in values if bar.segments]
    places = [Bar(name, segments) for name in (*lives.physical, *live.slots) if (segments := lives.segments(name))]
    if len(live.values) <= _FEW_VALUES:
        return [Track(bar.title, [bar]) for bar in (*values, *places)]
    tracks: list[Track] = []
    busy: list[tuple[float, int]] = []
    free: list[int] = []
    for bar in sorted(values, key=lambda bar: bar.segments[0].start):
        while busy and busy[0][0] < bar.segments[0].start:
            heappush(free, heappop(busy)[1])
        index = heappop(free) if free else len(tracks)
        tracks += [Track("", [])] * (index == len(tracks))
        tracks[index].bars.append(bar)
        heappush(busy, (bar.segments[-1].end + (text_width(bar.title, NAME_SIZE) + 10) / tick_width(lives), index))
    return [*tracks, *(Track(bar.title, [bar]) for bar in places)]


def tick_width(lives: Lives) -> float:
    return max(5, min(17, 560 / lives.ranges.row_count))


def bars_in(track: Track, first: float, last: float) -> Sequence[Bar]:
    start = bisect_right(track.bars, first, key=lambda bar: bar.segments[-1].end)
    return track.bars[start : bisect_right(track.bars, last, key=lambda bar: bar.segments[0].start)]
