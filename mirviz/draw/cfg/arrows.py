"""Route the overlays' arrows from one line to another round the right of the cards, so that they cover no code."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from mirviz.draw.shapes import Point

Corners = NDArray[np.float64]
_CLEARANCE = 13.0
_LANE = 6.0
_LANES = 8
#: How far right of the cards an arrow may run.
ROOM = _CLEARANCE + _LANES * _LANE + 6


def route_arrows(ends: Iterable[tuple[Point, Point]], cards: Corners) -> list[list[Point]]:
    """Return a route for each arrow that avoids the cards. Short arrows get the inner lanes."""
    pairs = list(ends)
    lanes: list[list[tuple[Point, Point]]] = [[] for _ in range(_LANES)]
    routes = {}
    for pair in sorted(set(pairs), key=lambda pair: (abs(pair[0][1] - pair[1][1]), pair)):
        lane = min(range(_LANES), key=lambda lane: sum(_clash(pair, other) for other in lanes[lane]))
        lanes[lane].append(pair)
        routes[pair] = _route(*pair, cards, lane)
    return [routes[pair] for pair in pairs]


def _clash(one: tuple[Point, Point], other: tuple[Point, Point]) -> bool:
    """Return whether two arrows need separate lanes. Those with a common start or end may share one."""
    (top, bottom), (other_top, other_bottom) = sorted(y for _, y in one), sorted(y for _, y in other)
    return one[0] != other[0] and one[1] != other[1] and top <= other_bottom and other_top <= bottom


def _route(start: Point, end: Point, cards: Corners, lane: int) -> list[Point]:
    if start == end:
        start, end = (start[0], start[1] + 4), (end[0], end[1] - 4)
    reach = _CLEARANCE + lane * _LANE
    side = _free_x(max(start[0], end[0]) + reach, start[1], end[1], cards, reach)
    downwards = end[1] >= start[1]
    out, back = _way_out(start, side, downwards, cards, lane), _way_out(end, side, not downwards, cards, lane)
    side = _free_x(max(start[0], end[0]) + reach, out[-1][1], back[-1][1], cards, reach)
    points = [*out, (side, out[-1][1]), (side, back[-1][1]), *reversed(back)]
    return [point for point, after in zip(points, [*points[1:], None], strict=True) if point != after]


def _free_x(x: float, one: float, other: float, cards: Corners, reach: float) -> float:
    """Return the first x from `x` on at which a vertical line between two heights crosses no card."""
    between = cards[(cards[:, 1] <= max(one, other)) & (cards[:, 3] >= min(one, other))]
    for left, _, right, _ in between[np.argsort(between[:, 0])].tolist():
        if left - 5 < x < right + reach:
            x = right + reach
    return x


def _way_out(point: Point, side: float, downwards: bool, cards: Corners, lane: int) -> list[Point]:
    """Return the path from a point towards the side lane: straight, or through a gap between rows of cards."""
    x, y = point
    ahead = cards[cards[:, 0] >= x]
    if not ((ahead[:, 0] < side) & (ahead[:, 1] <= y) & (ahead[:, 3] >= y)).any():
        return [point]
    step = 5 + lane % 4 * 3
    level = y
    while len(blocking := ahead[(ahead[:, 1] <= level) & (ahead[:, 3] >= level)]):
        level = blocking[:, 3].max() + step if downwards else blocking[:, 1].min() - step
    return [point, (x + _CLEARANCE + lane % 3 * 3, y), (x + _CLEARANCE + lane % 3 * 3, float(level))]
