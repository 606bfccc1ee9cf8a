"""Place a small undirected graph, such as an interference graph, with `neato`."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from mirviz.layout.geometry import Rect, Sizes
from mirviz.layout.graph import Graph, Ints
from mirviz.layout.graphviz import box_statements, node_attribute, points_of

_GAP = 22
_SEEDS = range(1, 6)
_Points = NDArray[np.complex128]


def neato_boxes(graph: Graph, sizes: Sizes) -> Mapping[int, Rect]:
    """Return boxes that do not overlap, with the graph's longest axis across and its top left corner at 0, 0."""

    def run(program: str, statements: list[str]) -> _Points:
        found = node_attribute(program, statements, "pos")
        return np.array([complex(*points_of(found[str(node)])[0]) for node in graph.nodes])

    size, edges = np.array([sizes[node] for node in graph.nodes]), graph.numbered_edges()
    statements = ["mode=sgd", *map(str, graph.nodes), *(f"{one} -> {other}" for one, other in graph.edges)]
    # neato finds a local minimum, so it gets several tries. Its edges are 72 points long.
    points = min(
        (run("neato", [f"start={seed}", *statements]) for seed in _SEEDS), key=lambda at: _crossings(at, edges)
    )
    points = (points - points.mean()) * (size.mean() + 3 * _GAP) / 72
    points *= np.exp(-0.5j * np.angle((points**2).sum()))
    # `nop` is neato with the positions given. It only removes the overlaps.
    starts = [f'{node} [pos="{at.real:f},{at.imag:f}"]' for node, at in zip(graph.nodes, points, strict=True)]
    points = run("nop", ["overlap=vpsc", f'sep="+{_GAP // 2}"', *box_statements(graph.nodes, sizes), *starts])
    corners = np.stack([points.real, points.imag], axis=1) - size / 2
    corners = np.round(corners - corners.min(axis=0))
    return dict(zip(graph.nodes, map(Rect._make, np.hstack([corners, size]).tolist()), strict=True))


def _crossings(points: _Points, edges: Ints) -> int:
    """Count the pairs of straight edges in which each has the other's ends on its two sides."""
    starts, ends = points[edges].T
    sides = [((tips - starts[:, None]) * (ends - starts).conj()[:, None]).imag for tips in (starts, ends)]
    parts = sides[0] * sides[1] < -1e-3
    return int((parts & parts.T).sum()) // 2
