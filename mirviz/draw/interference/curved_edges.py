"""Curve the edges of an undirected graph round the boxes that are in their way."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mirviz.draw.picture import contains
from mirviz.draw.shapes import Point
from mirviz.layout import Rect

_BENDS = np.array([0, 26, -26, 52, -52, 80, -80, 112, -112, 150, -150])
_SHARES = np.linspace(0, 1, 26)
_CLEARANCE = 5
_OVERHANG = 6


class Curve(NamedTuple):
    """A quadratic curve from one box's border to another's."""

    start: Point
    control: Point
    end: Point


@lru_cache(maxsize=32)
def curved_edges(boxes: tuple[Rect, ...], edges: tuple[tuple[int, int], ...]) -> Sequence[Curve]:
    """Return a curve for each edge. Parallel edges get different bends, and none goes far outside the boxes."""
    if not edges:
        return []
    rects = np.array(boxes, dtype=np.float64)
    middles = rects[:, 0] + rects[:, 2] / 2 + 1j * (rects[:, 1] + rects[:, 3] / 2)
    reach_x, reach_y = rects[:, 2] / 2 + _CLEARANCE, rects[:, 3] / 2 + _CLEARANCE
    low_x, high_x = (middles.real - reach_x).min() - _OVERHANG, (middles.real + reach_x).max() + _OVERHANG
    low_y, high_y = (middles.imag - reach_y).min() - _OVERHANG, (middles.imag + reach_y).max() + _OVERHANG
    found = []
    taken: dict[tuple[int, int], int] = {}
    for one, other in map(sorted, edges):
        start, end = middles[one], middles[other]
        controls = (start + end) / 2 + _BENDS * 1j * (end - start) / abs(end - start)
        for tried in (controls[:1], controls):
            points = (1 - _SHARES) ** 2 * start + 2 * _SHARES * (1 - _SHARES) * tried[:, None] + _SHARES**2 * end
            apart = points[..., None] - middles
            under = ((np.abs(apart.real) < reach_x) & (np.abs(apart.imag) < reach_y)).any(axis=1)
            crossed = under.sum(axis=1)  # its own two boxes are always among them
            outside = (points.real < low_x) | (points.real > high_x) | (points.imag < low_y) | (points.imag > high_y)
            crossed += outside.any(axis=1) * len(boxes)
            if (one, other) not in taken and crossed.min() == 2:
                break
        if (one, other) in taken:
            crossed[taken[one, other]] = 3 * len(boxes)
        taken[one, other] = best = int(crossed.argmin())
        found.append(_between(boxes[one], boxes[other], complex(start), complex(controls[best]), complex(end)))
    return found


def _between(one: Rect, other: Rect, start: complex, control: complex, end: complex) -> Curve:
    """Return the part that is outside two boxes of a curve from the middle of one to that of the other."""

    def blossom(s: float, t: float) -> Point:
        point = (1 - s) * (1 - t) * start + (s + t - 2 * s * t) * control + s * t * end
        return point.real, point.imag

    def border(box: Rect, inside: float) -> float:
        outside = 1 - inside
        for _ in range(12):
            half = (inside + outside) / 2
            inside, outside = (half, outside) if contains(box, *blossom(half, half)) else (inside, half)
        return inside

    first, last = border(one, 0), border(other, 1)
    return Curve(blossom(first, first), blossom(first, last), blossom(last, last))
