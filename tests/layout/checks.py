"""What must hold of every picture, checked from its coordinates alone by comparing everything with everything."""

from itertools import pairwise

import numpy as np


def corners(rects):
    return np.array([(x, y, x + width, y + height) for x, y, width, height in rects]).reshape(-1, 4)


def segments(points):
    return [(min(a, c), min(b, d), max(a, c), max(b, d)) for (a, b), (c, d) in pairwise(points)]


def overlapping(some, others):
    """For each pair of rectangles, given by their corners, whether one reaches inside the other."""
    a, b = np.reshape(some, (-1, 1, 4)), np.reshape(others, (1, -1, 4))
    return (a[..., 0] < b[..., 2]) & (b[..., 0] < a[..., 2]) & (a[..., 1] < b[..., 3]) & (b[..., 1] < a[..., 3])


def assert_apart(rects):
    boxes = corners(rects)
    assert not np.triu(overlapping(boxes, boxes), 1).any(), "two boxes overlap"


def routes_of(shape, layout):
    return {edge: layout.route(number) for number, edge in enumerate(shape.edges)}


def owned_segments(shape, layout):
    owned = [
        (*edge, *segment) for edge, route in routes_of(shape, layout).items() for segment in segments(route.points)
    ]
    table = np.array(owned, dtype=float).reshape(-1, 6)
    return table[:, 0], table[:, 1], table[:, 2:]


def assert_sound(shape, sizes, layout):
    assert {node: box[2:] for node, box in layout.boxes.items()} == sizes
    assert_apart(layout.boxes.values())
    for ((source, target), route), bounds in zip(routes_of(shape, layout).items(), layout.route_bounds, strict=False):
        _assert_joins(route, layout.boxes[source], layout.boxes[target])
        assert all(bounds[0] <= x <= bounds[2] and bounds[1] <= y <= bounds[3] for x, y in route.points)

    boxes = corners(layout.boxes.values())
    sources, targets, lines = owned_segments(shape, layout)
    assert not overlapping(np.unique(lines, axis=0), boxes).any(), "an edge runs through a box"
    everything = np.vstack([boxes, lines])
    assert (everything >= 0).all()
    assert (everything[:, 2:] <= (layout.width, layout.height)).all()

    if not layout.bundled.any():
        upright = lines[:, 0] == lines[:, 2]
        thick = lines + np.where(upright[:, None], (-0.01, 0, 0.01, 0), (0, -1, 0, 1))
        unrelated = (sources[:, None] != sources) & (targets[:, None] != targets)
        assert not (overlapping(thick, thick) & (upright[:, None] == upright) & unrelated).any(), "edges coincide"


def _assert_joins(route, source, target):
    (x, y), second, *_ = route.points
    *_, last_but_one, (end_x, end_y) = route.points
    assert source.x <= x <= source.x + source.width
    assert y == source.y + source.height < second[1]
    assert target.x <= end_x <= target.x + target.width
    assert end_y == target.y > last_but_one[1]
    assert all((a == c) != (b == d) for (a, b), (c, d) in pairwise(route.points)), "a segment is slanted or empty"


def crossings(shape, layout):
    """The points at which two edges with no end in common cross."""
    sources, targets, lines = owned_segments(shape, layout)
    unrelated = (sources[:, None] != sources) & (targets[:, None] != targets)
    upright = lines[:, 0] == lines[:, 2]
    pairs = np.argwhere(overlapping(lines, lines) & unrelated & upright[:, None] & ~upright)
    return {(lines[one, 0], lines[other, 1]) for one, other in pairs}
