"""Give each net that bends a horizontal track in its channel.

Nets are taken in the order that avoids needless crossings, and each goes on the highest track that is below all those
it overlaps. One rule comes before that order: a net that comes down at some x must be above a net that goes down from
the same x, or the two would lie on each other. Where that rule runs in a circle, a net takes two tracks, with a jog
between them.
"""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from heapq import heappop, heappush

import numpy as np

from mirviz.layout.pins import Pins
from mirviz.layout.shape import Floats, Ints

CLEARANCE = 5.0


@dataclass(frozen=True)
class Tracks:
    of_pin: Ints
    """The track that each pin reaches, or -1 if its net runs straight."""
    jogs: dict[int, float]
    """For a net with two tracks, the x at which it changes."""


def assign_tracks(pins: Pins, x: Floats, lanes_in: Callable[[int], Floats]) -> Tracks:
    """`lanes_in` gives the x of the lanes that run through a channel."""
    left, right = pins.per_net(np.minimum, x), pins.per_net(np.maximum, x)
    nets = _in_turn(pins, x, left, right)
    turn_of = np.full(len(left), -1)
    turn_of[nets] = np.arange(len(nets))
    channels, lefts, rights = pins.channel[nets].tolist(), left[nets].tolist(), right[nets].tolist()

    skylines = {channel: _Skyline() for channel in channels}
    taken: dict[int, list[float]] = {}
    upper: dict[int, int] = {}
    lower = [0] * len(nets)
    jogs = {}
    for turn in _scheduled(len(nets), _must_be_above(pins, x, turn_of[pins.net])):
        channel = channels[turn]
        if turn in upper:
            if channel not in taken:
                taken[channel] = sorted([*lanes_in(channel).tolist(), *x[pins.channel[pins.net] == channel].tolist()])
            jogs[int(nets[turn])] = _free_spot(taken[channel], lefts[turn], rights[turn])
        lower[turn] = skylines[channel].drop(lefts[turn], rights[turn])
        upper.setdefault(turn, lower[turn])

    tracks = np.full((2, len(left)), -1)
    tracks[:, nets] = [upper[turn] for turn in range(len(nets))], lower
    return Tracks(np.where(pins.goes_down, tracks[1, pins.net], tracks[0, pins.net]), jogs)


def _in_turn(pins: Pins, x: Floats, left: Floats, right: Floats) -> Ints:
    """The nets that bend, from the top of each channel to the bottom.

    First come the turns under the row above, inner before outer, and last those over the row below. Of two nets that
    run the same way, the one that starts further along goes on top.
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


def _must_be_above(pins: Pins, x: Floats, turn: Ints) -> Iterator[tuple[int, int]]:
    """The pairs of turns where the first comes down just where the second goes down."""
    spot = pins.channel[pins.net] * (x.max(initial=0) + 2 * CLEARANCE) + x
    coming, going = np.flatnonzero(pins.comes_down & (turn >= 0)), np.flatnonzero(pins.goes_down & (turn >= 0))
    coming = coming[np.argsort(spot[coming], kind="stable")]
    first = spot[coming].searchsorted(spot[going] - CLEARANCE, side="right")
    last = spot[coming].searchsorted(spot[going] + CLEARANCE)
    uppers, clashes = turn[coming].tolist(), np.stack([turn[going], first, last], axis=1)[first < last]
    return ((upper, lower) for lower, start, end in clashes.tolist() for upper in uppers[start:end] if upper != lower)


def _scheduled(count: int, above: Iterator[tuple[int, int]]) -> Iterator[int]:
    """Turns 0, 1, …, each after those that must be above it. One that breaks a circle comes twice."""
    waiting = [0] * count
    held: dict[int, list[int]] = {}
    for upper, lower in above:
        held.setdefault(upper, []).append(lower)
        waiting[lower] += 1
    ready = [turn for turn in range(count) if not waiting[turn]]
    stuck = (turn for turn in sorted(held) if turn in held)
    while ready or held:
        turn = heappop(ready) if ready else next(stuck)
        yield turn
        for lower in held.pop(turn, ()):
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
