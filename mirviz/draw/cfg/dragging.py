"""Blocks that the user dragged, and the edges that must follow them."""

from collections.abc import Mapping

from mirviz.draw.shapes import Point
from mirviz.layout import Rect

_STUB = 16.0


def dragged(boxes: Mapping[int, Rect], offsets: Mapping[int, Point]) -> dict[int, Rect]:
    """No block leaves the picture at its top or left."""
    moved = {
        block: box._replace(x=max(box.x + right, 2 * _STUB), y=max(box.y + down, _STUB + 4))
        for block, (right, down) in offsets.items()
        if (box := boxes.get(block))
    }
    return {**boxes, **moved}


def rerouted(points: tuple[Point, ...], was: tuple[Rect, Rect], now: tuple[Rect, Rect]) -> tuple[Point, ...]:
    """Keep as much of the route as still lies between the ends."""
    start, end = (
        (x + new.x - old.x, y + new.y - old.y)
        for (x, y), old, new in zip((points[0], points[-1]), was, now, strict=True)
    )
    if len(points) > 3 and points[1][1] > start[1] + 6 and points[-2][1] < end[1] - 10:
        return start, (start[0], points[1][1]), *points[2:-2], (end[0], points[-2][1]), end
    if end[1] - start[1] >= _STUB:
        middle = (start[1] + end[1]) / 2
        return (start, end) if start[0] == end[0] else (start, (start[0], middle), (end[0], middle), end)
    left, right = sorted(now)
    side = (left.x + left.width + right.x) / 2 if left.x + left.width < right.x else left.x - _STUB
    below, above = start[1] + _STUB, end[1] - _STUB
    return start, (start[0], below), (side, below), (side, above), (end[0], above), end
