"""Give each net that bends a horizontal track in its channel.

Nets are taken in the order that avoids needless crossings, and each goes on the highest track that is below all those
it overlaps. One rule comes before that order: a net that comes down at some x must be above a net that goes down from
the same x, or the two would lie on each other. Where that rule forms a cycle, a net takes two tracks, with a jog
between them.
"""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable, Iterator
from heapq import heappop, heappush

import numpy as np

from mirviz.layout.graph import Floats, Ints
from mirviz.layout.ports import Pins

CLEARANCE = 5.0


def assign_tracks(pins: Pins, x: Floats, segments_in: Callable[[int], Floats]) -> tuple[Ints, dict[int, float]]:
    """Return each pin's track, or -1 if its net is straight, and the x of the jog of each net that has two tracks.

    `segments_in` gives the x of the segments that run through a channel.
    """
    left, right = pins.per_net(np.minimum, x), pins.per_net(np.maximum, x)
    nets = _bending_nets(pins, x, left, right)
    index_of = np.full(len(left), -1)
    index_of[nets] = np.arange(len(nets))
    channels, lefts, rights = pins.channel[nets].tolist(), left[nets].tolist(), right[nets].tolist()

    skylines = {channel: _Skyline() for channel in channels}
    taken: dict[int, list[float]] = {}
    upper: dict[int, int] = {}
    lower = [0] * len(nets)
    jogs = {}
    for index in _scheduled(len(nets), _must_be_above(pins, x, index_of[pins.net])):
        channel = channels[index]
        if index in upper:
            if channel not in taken:
                taken[channel] = sorted(
                    [*segments_in(channel).tolist(), *x[pins.channel[pins.net] == channel].tolist()]
                )
            jogs[int(nets[index])] = _free_spot(taken[channel], lefts[index], rights[index])
        lower[index] = skylines[channel].drop(lefts[index], rights[index])
        upper.setdefault(index, lower[index])

    tracks = np.full((2, len(left)), -1)
    tracks[:, nets] = [upper[index] for index in range(len(nets))], lower
    return np.where(pins.goes_down, tracks[1, pins.net], tracks[0, pins.net]), jogs


def _bending_nets(pins: Pins, x: Floats, left: Floats, right: Floats) -> Ints:
    """The nets that bend, from the top of each channel to the bottom.

    First come the U-turns under the rank above, inner before outer, and last those over the rank below. Of two nets
    that run the same way, the one that starts further along goes on top.
    """
    comes, goes = pins.comes_down, pins.goes_down
    start = pins.per_net(np.minimum, np.where(comes, x, np.inf))
    end = pins.per_net(np.maximum, np.where(goes, x, -np.inf))
    rightwards = np.where(np.isfinite(start), start < right, end > left)
    kinds = [pins.per_net(np.minimum, comes), pins.per_net(np.minimum, goes), rightwards]
    kind = np.select(kinds, [0, 3, 1], 2)
    within_kind = np.select(kinds, [right - left, left - right, -left], right)
    nets = np.lexsort((within_kind, kind, pins.channel))
    return nets[(left < right)[nets]]


def _must_be_above(pins: Pins, x: Floats, index: Ints) -> Iterator[tuple[int, int]]:
    """The pairs of nets where the first comes down just where the second goes down."""
    spot = pins.channel[pins.net] * (x.max(initial=0) + 2 * CLEARANCE) + x
    coming, going = np.flatnonzero(pins.comes_down & (index >= 0)), np.flatnonzero(pins.goes_down & (index >= 0))
    coming = coming[np.argsort(spot[coming], kind="stable")]
    first = spot[coming].searchsorted(spot[going] - CLEARANCE, side="right")
    last = spot[coming].searchsorted(spot[going] + CLEARANCE)
    uppers, clashes = index[coming].tolist(), np.stack([index[going], first, last], axis=1)[first < last]
    return ((upper, lower) for lower, start, end in clashes.tolist() for upper in uppers[start:end] if upper != lower)


def _scheduled(count: int, above: Iterator[tuple[int, int]]) -> Iterator[int]:
    """Yield nets 0, 1, …, each after those that must be above it. One that breaks a cycle comes twice."""
    waiting = [0] * count
    held: dict[int, list[int]] = {}
    for upper, lower in above:
        held.setdefault(upper, []).append(lower)
        waiting[lower] += 1
    ready = [index for index in range(count) if not waiting[index]]
    stuck = (index for index in sorted(held) if index in held)
    while ready or held:
        index = heappop(ready) if ready else next(stuck)
        yield index
        for lower in held.pop(index, ()):
            waiting[lower] -= 1
            if not waiting[lower]:
                heappush(ready, lower)


def _free_spot(taken: list[float], left: float, right: float) -> float:
    widest = max(range(bisect_left(taken, left), bisect_left(taken, right)), key=lambda at: taken[at + 1] - taken[at])
    spot = (taken[widest] + taken[widest + 1]) / 2
    insort(taken, spot)
    return spot


class _Skyline:
    """How many tracks are in use at each x: `depths[i]` up to `edges[i]`."""

    def __init__(self) -> None:
        self.edges: list[float] = []
        self.depths = [0]

    def drop(self, left: float, right: float) -> int:
        left, right = left - CLEARANCE, right + CLEARANCE
        first, last = bisect_right(self.edges, left), bisect_left(self.edges, right)
        track = max(self.depths[first : last + 1])
        self.depths[first : last + 1] = self.depths[first], track + 1, self.depths[last]
        self.edges[first:last] = left, right
        return track
