"""Curve the edges of an undirected graph round the boxes that are in their way."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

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
        control = complex(controls[best])
        ends = (_border(boxes[one], complex(start), control), _border(boxes[other], complex(end), control))
        found.append(Curve(ends[0], (control.real, control.imag), ends[1]))
    return found


def _border(box: Rect, middle: complex, towards: complex) -> Point:
    way = towards - middle
    point = middle + way / max(abs(way.real) / (box.width / 2), abs(way.imag) / (box.height / 2), 1)
    return point.real, point.imag
