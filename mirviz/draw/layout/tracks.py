"""Give each net that bends a horizontal track in its channel.

Nets are taken in the order that avoids needless crossings, and each goes on the highest track that is below all those
it overlaps. One rule comes before that order: a net that comes down at some x must be above a net that goes down from
the same x, or the two would lie on each other. Where that rule runs in a circle, a net takes two tracks, with a jog
between them.
"""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import pairwise
from typing import NamedTuple

from mirviz.draw.layout.pins import NetPins

CLEARANCE = 5.0


class _Run(NamedTuple):
    priority: tuple[int, float]
    left: float
    right: float
    net: int


@dataclass(frozen=True)
class Tracks:
    counts: list[int]
    """How many tracks each channel has."""
    upper: list[int]
    """The track of each net."""
    jogs: dict[int, tuple[float, int]]
    """For a net with two tracks, the x of the jog and the track of the pins below."""


def assign_tracks(
    nets: tuple[NetPins, ...], x: list[float], channels: int, lanes_in: Callable[[int], list[float]]
) -> Tracks:
    tracks = Tracks([0] * channels, [0] * len(nets), {})
    bent: dict[int, list[_Run]] = {}
    for number, net in enumerate(nets):
        xs = [x[pin] for pin in net.every]
        left, right = min(xs), max(xs)
        if left < right:
            bent.setdefault(net.channel, []).append(_Run(_priority(net, x, left, right), left, right, number))
    for channel, runs in bent.items():
        if len(runs) == 1:
            tracks.counts[channel] = 1
        else:
            tracks.counts[channel] = _stack(sorted(runs), nets, x, tracks, lanes_in)
    return tracks


def _priority(net: NetPins, x: list[float], left: float, right: float) -> tuple[int, float]:
    if not net.below and len(net.above) == len(net.every):
        return 0, right - left
    if not net.above and len(net.below) == len(net.every):
        return 3, left - right
    rightwards = x[net.above[0]] < right if net.above else x[net.below[0]] > left
    return (1, -left) if rightwards else (2, right)


def _stack(
    runs: list[_Run], nets: tuple[NetPins, ...], x: list[float], tracks: Tracks, lanes_in: Callable[[int], list[float]]
) -> int:
    coming = sorted([(x[pin], turn) for turn, run in enumerate(runs) for pin in nets[run.net].above])
    waiting = [0] * len(runs)
    held: dict[int, list[int]] = {}
    for turn, run in enumerate(runs):
        for pin in nets[run.net].below:
            at = bisect_right(coming, (x[pin] - CLEARANCE, len(runs)))
            while at < len(coming) and coming[at][0] < x[pin] + CLEARANCE:
                if coming[at][1] != turn:
                    held.setdefault(coming[at][1], []).append(turn)
                    waiting[turn] += 1
                at += 1

    skyline = _Skyline()
    ready = [turn for turn, count in enumerate(waiting) if not count]
    jogs: dict[int, float] = {}
    taken: list[float] = []
    stuck = iter(range(len(runs)))
    while True:
        if ready:
            turn = heappop(ready)
        elif (turn := next((turn for turn in stuck if waiting[turn] and turn in held), -1)) < 0:
            return max(skyline.depths)
        _, left, right, net = runs[turn]
        if waiting[turn]:
            taken = taken or sorted(
                lanes_in(nets[net].channel)
                + [x[pin] for other in nets if other.channel == nets[net].channel for pin in other.every]
            )
            jogs[turn] = _free_spot(taken, left, right)
        if turn in jogs and not waiting[turn]:
            tracks.jogs[net] = jogs[turn], skyline.drop(left, right)
            continue
        tracks.upper[net] = skyline.drop(left, right)
        for other in held.pop(turn, ()):
            waiting[other] -= 1
            if not waiting[other]:
                heappush(ready, other)


def _free_spot(taken: list[float], left: float, right: float) -> float:
    between = taken[bisect_left(taken, left) : bisect_right(taken, right)]
    spot = sum(max(pairwise(between), key=lambda gap: gap[1] - gap[0])) / 2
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
