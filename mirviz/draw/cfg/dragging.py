"""Move the blocks that the user dragged, and reroute their edges."""

from collections.abc import Mapping

from mirviz.draw.shapes import Point
from mirviz.layout import Rect, Route

_STUB = 16.0


def dragged(boxes: Mapping[int, Rect], offsets: Mapping[int, Point]) -> dict[int, Rect]:
    """Return the boxes moved by their offsets, but not past the picture's top or left edge."""
    moved = {
        block: box._replace(x=max(box.x + right, 2 * _STUB), y=max(box.y + down, _STUB + 4))
        for block, (right, down) in offsets.items()
        if (box := boxes.get(block))
    }
    return {**boxes, **moved}


def rerouted(route: Route, was: tuple[Rect, Rect], now: tuple[Rect, Rect]) -> Route:
    """Return the route of an edge whose source and target have moved."""

    def moved(part: tuple[Point, ...], end: int) -> tuple[Point, ...]:
        return tuple((x + now[end].x - was[end].x, y + now[end].y - was[end].y) for x, y in part)

    if route.curved:
        # Each half moves with its end. The halves part between two control points, so that the spline stays smooth.
        half = len(route.points) // 6 * 3 + 2
        points = moved(route.points[:half], 0) + moved(route.points[half:], 1)
    else:
        points = _orthogonal(route.points, moved(route.points, 0)[0], moved(route.points, 1)[-1], now)
    return Route(points, (points[0][0] + 5, points[0][1] + 2), route.curved)


def _orthogonal(points: tuple[Point, ...], start: Point, end: Point, now: tuple[Rect, Rect]) -> tuple[Point, ...]:
    """Return an orthogonal route between new ends, keeping as much of the old one as fits."""
    if len(points) > 3 and points[1][1] > start[1] + 6 and points[-2][1] < end[1] - 10:
        return start, (start[0], points[1][1]), *points[2:-2], (end[0], points[-2][1]), end
    if end[1] - start[1] >= _STUB:
        middle = (start[1] + end[1]) / 2
        return (start, end) if start[0] == end[0] else (start, (start[0], middle), (end[0], middle), end)
    left, right = sorted(now)
    side = (left.x + left.width + right.x) / 2 if left.x + left.width < right.x else left.x - _STUB
    below, above = start[1] + _STUB, end[1] - _STUB
    return start, (start[0], below), (side, below), (side, above), (end[0], above), end
