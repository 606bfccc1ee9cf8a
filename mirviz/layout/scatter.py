"""Lay out a small undirected graph, such as an interference graph, for straight edges between the boxes' middles.

Stress majorization puts nodes as far apart as they are in the graph. In a dense graph that leaves edges running under
boxes that they have nothing to do with, so the same nodes are also tried on a ring, and the clearer picture is kept.
"""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from mirviz.layout.geometry import Rect
from mirviz.layout.shape import Edge, Floats, Ints, Shape

GAP = 18.0
ITERATIONS = 120
STEPS = 24
STEPPING_BUDGET = 60_000
"""Pairs of a box and an edge, over all steps."""
GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


def scatter(
    nodes: Sequence[int], edges: Iterable[Edge], sizes: Mapping[int, tuple[float, float]]
) -> Mapping[int, Rect]:
    """Boxes that do not overlap, the same for the same input, with the top left corner of the picture at 0, 0."""
    if not nodes:
        return {}
    ones, others = Shape(tuple(nodes), tuple(edges)).numbered_edges()
    size = np.array([sizes[node] for node in nodes], dtype=np.float64)
    spread = _least_stress(_distances(len(nodes), ones, others)) * (size.mean() + 4 * GAP)
    candidates = [
        _off_edges(_without_overlaps(points, size), size, ones, others) for points in (spread, _ring(spread, size))
    ]
    corners = min(candidates, key=lambda candidate: candidate[0])[1] - size / 2
    corners = np.round(corners - corners.min(axis=0))
    return dict(zip(nodes, map(Rect._make, np.hstack([corners, size]).tolist()), strict=True))


def _distances(count: int, ones: Ints, others: Ints) -> Floats:
    distance = np.full((count, count), np.inf)
    distance[ones, others] = distance[others, ones] = 1
    np.fill_diagonal(distance, 0)
    for through in range(count):
        distance = np.minimum(distance, distance[:, through, None] + distance[through])
    joined = np.isfinite(distance)
    return np.where(joined, distance, distance[joined].max() / 2 + 1.5)


def _least_stress(distance: Floats) -> Floats:
    count = len(distance)
    weight = np.divide(1, distance**2, out=np.zeros_like(distance), where=distance > 0)
    # Adding a constant makes the Laplacian invertible and keeps the picture centred.
    solve = np.linalg.inv(np.diag(weight.sum(axis=1)) - weight + 1 / count)
    # A sunflower has no symmetry for the search to get stuck in.
    points = np.sqrt(np.arange(count) + 0.5) * np.exp(1j * GOLDEN_ANGLE * np.arange(count))
    for _ in range(ITERATIONS):
        apart = points[:, None] - points
        forces = (weight * distance * apart / np.maximum(np.abs(apart), 1e-9)).sum(axis=1)
        points = (solve * forces).sum(axis=1)
    # Lay the longest way across the page.
    points *= np.exp(-0.5j * np.angle((points**2).sum()))
    return np.stack([points.real, points.imag], axis=1)


def _ring(points: Floats, size: Floats) -> Floats:
    """The nodes evenly round a circle, in the order in which they stand round the middle now."""
    turn = np.argsort(np.argsort(np.arctan2(points[:, 1], points[:, 0]), kind="stable"))
    angle = 2 * np.pi * turn / len(points) - np.pi
    radius = (size.mean() + GAP) * max(1.2, len(points) / (2 * np.pi))
    ring: Floats = radius * np.stack([np.cos(angle), np.sin(angle)], axis=1)
    return ring


def _without_overlaps(points: Floats, size: Floats) -> Floats:
    """Nudge the boxes that collide, then enlarge the whole picture by as much as it still takes."""
    needed = (size[:, None] + size) / 2 + GAP
    # Of two nodes in one spot, the later goes right.
    points = points + np.arange(len(points))[:, None] * 1e-3

    def clearances() -> tuple[Floats, Floats]:
        apart = points[:, None] - points
        share = np.maximum(np.abs(apart[..., 0]) / needed[..., 0], np.abs(apart[..., 1]) / needed[..., 1])
        np.fill_diagonal(share, 1)
        return apart, share

    for _ in range(20):
        apart, share = clearances()
        if share.min() > 0.95:
            break
        points = points + (apart * (np.maximum(1 / share - 1, 0) / 3)[..., None]).sum(axis=1)
    enlarged: Floats = points / clearances()[1].min()
    return enlarged


def _off_edges(points: Floats, size: Floats, ones: Ints, others: Ints) -> tuple[int, Floats]:
    """Step boxes off the edges that run under them. Returns how many such cases are left, and the points."""
    best = _edges_under_boxes(points, size, ones, others)[0], points
    for _ in range(min(STEPS, STEPPING_BUDGET // (len(points) * len(ones) + 1))):
        count, escapes = _edges_under_boxes(points, size, ones, others)
        if count < best[0]:
            best = count, points
        if not count:
            break
        points = _without_overlaps(points + escapes, size)
    return best


def _edges_under_boxes(points: Floats, size: Floats, ones: Ints, others: Ints) -> tuple[int, Floats]:
    """How often an edge runs under a box, and for each box a step away from such edges.

    By the separating axis test, the box must reach the edge's bounds in x and in y, and reach its line.
    """
    half_x, half_y = (points[others] - points[ones]).T[..., None] / 2
    middle = (points[others] + points[ones]) / 2
    to_x, to_y = points[:, 0] - middle[:, :1], points[:, 1] - middle[:, 1:]
    reach_x, reach_y = size.T / 2 + 2
    aside = to_x * half_y - to_y * half_x
    under = (np.abs(to_x) < np.abs(half_x) + reach_x) & (np.abs(to_y) < np.abs(half_y) + reach_y)
    under &= np.abs(aside) < reach_x * np.abs(half_y) + reach_y * np.abs(half_x)
    edges = np.arange(len(ones))
    under[edges, ones] = under[edges, others] = False
    away = under * np.copysign(GAP / 3, aside) / np.maximum(np.hypot(half_x, half_y), 1)
    return int(under.sum()), np.stack([(away * half_y).sum(axis=0), -(away * half_x).sum(axis=0)], axis=1)
