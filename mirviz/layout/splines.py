"""Graphviz's own drawing of a directed graph: the coordinates and splines of `dot`, for boxes of given sizes."""

import math
from collections.abc import Sequence

import numpy as np

from mirviz.layout.geometry import BORDER, LABEL_HEIGHT, LABEL_WIDTH, Layout, Point, Rect, Route, Sizes
from mirviz.layout.graph import Floats, Graph
from mirviz.layout.graphviz import box_statements, points_of, run_graphviz
from mirviz.layout.ranking import assign_ranks, rooted_flow

#: `dot` puts a virtual node wherever an edge passes a rank. With this many it takes seconds; with twice that, minutes.
_MOST_SPAN = 6_000
_MOST_NODES, _MOST_EDGES = 1_000, 1_500
#: And its passes over one rank take time in the square of the edges that pass it.
_MOST_PAIRS = 400_000
#: A label with no text, so that the layout does not depend on the fonts that are installed.
_BLANK_LABEL = '<<table border="0" fixedsize="true" width="{}" height="{}"><tr><td></td></tr></table>>'


def fits_dot(graph: Graph) -> bool:
    """Tell, from the graph's size alone, whether `dot_layout` will finish in seconds."""
    if len(graph.nodes) > _MOST_NODES or len(graph.edges) > _MOST_EDGES:
        return False
    edges = graph.numbered_edges()
    ranks = np.array(assign_ranks(rooted_flow(len(graph.nodes), [(a, b) for a, b in edges.tolist()]), use_dot=False))
    tops, bottoms = (np.bincount(ends, minlength=len(ranks)) for ends in np.sort(ranks[edges]).astype(int).T)
    passing = np.cumsum(tops - bottoms)
    return bool(passing.sum() <= _MOST_SPAN and (passing**2).sum() <= _MOST_PAIRS)


def dot_layout(graph: Graph, sizes: Sizes, label_widths: Sequence[float] = (), sideways: bool = False) -> Layout:
    """Lay out a graph with `dot`, from top to bottom or `sideways`.

    With `label_widths`, `dot` makes room for each edge's label and places it. Otherwise it goes by the start.
    """
    statements = ["rankdir=LR" if sideways else "rankdir=TB"]
    statements += ["ranksep=0.4"] if label_widths else ["ranksep=0.6", "nodesep=0.45"]
    statements += box_statements(graph.nodes, sizes)
    widths = label_widths or [0] * len(graph.edges)
    for (source, target), width in zip(graph.edges, widths, strict=True):
        label = f", label={_BLANK_LABEL.format(math.ceil(width), int(LABEL_HEIGHT))}" if width else ""
        statements.append(f"{source} -> {target} [arrowhead=none{label}]")
    with run_graphviz("dot", statements) as drawn:
        centres = [points_of(drawn.get_node(node).attr["pos"])[0] for node in graph.nodes]
        edges = [drawn.get_edge(*edge).attr for edge in graph.edges]
        # An edge that dot cannot route has no spline.
        straight = [[centres[source]] * 2 + [centres[target]] * 2 for source, target in graph.numbered_edges()]
        splines = [points_of(edge["pos"] or "") or line for edge, line in zip(edges, straight, strict=True)]
        labels = [
            np.subtract(points_of(edge["lp"])[0], (width / 2, LABEL_HEIGHT / 2)) if width else _by_start(spline)
            for edge, spline, width in zip(edges, splines, widths, strict=True)
        ]

    if not label_widths:
        _separate_labels(graph, splines, labels)
    half = np.reshape([sizes[node] for node in graph.nodes], (-1, 2)) / 2
    hulls = [
        np.vstack([spline, label, label + np.array([width or LABEL_WIDTH, LABEL_HEIGHT])])
        for spline, label, width in zip(splines, labels, widths, strict=True)
    ]
    bounds = np.reshape([(*hull.min(axis=0), *hull.max(axis=0)) for hull in hulls], (-1, 4))
    corners = np.vstack([centres - half, centres + half, bounds.reshape(-1, 2)])
    origin = corners.min(axis=0) - BORDER
    routes = [
        Route(tuple(map(tuple, (spline - origin).tolist())), tuple((label - origin).tolist()), curved=True)
        for spline, label in zip(splines, labels, strict=True)
    ]
    boxes = {
        node: Rect(x, y, *sizes[node])
        for node, (x, y) in zip(graph.nodes, (centres - half - origin).tolist(), strict=True)
    }
    width, height = (corners.max(axis=0) - origin + BORDER).tolist()
    return Layout(width, height, boxes, routes.__getitem__, bounds - np.tile(origin, 2), np.zeros(len(routes), bool))


def _separate_labels(graph: Graph, splines: Sequence[list[Point]], labels: list[Floats]) -> None:
    """Where the labels of two edges from one node meet between them, move both to the outer sides.

    The label of an edge from a node to itself, which leaves at the right side, goes above its start.
    """
    leaving: dict[int, list[int]] = {}
    for number, (source, target) in enumerate(graph.edges):
        if source == target:
            labels[number] = np.add(splines[number][0], (4, -LABEL_HEIGHT - 2))
        else:
            leaving.setdefault(source, []).append(number)
    for pair in (numbers for numbers in leaving.values() if len(numbers) == 2):
        left, right = sorted(pair, key=lambda number: splines[number][0][0])
        if (abs(labels[left] - labels[right]) < (LABEL_WIDTH, LABEL_HEIGHT)).all():
            # Both lean outwards, so the labels stand off a little.
            labels[left][0] = splines[left][0][0] - LABEL_WIDTH - LABEL_HEIGHT / 2
            labels[right][0] = splines[right][0][0] + 1.3 * LABEL_HEIGHT


def _by_start(spline: list[Point]) -> Floats:
    """Return a place for a label just outside the source's box, on the side away from which the edge leans."""
    (x, y), (next_x, next_y) = spline[:2]
    return np.array([x + 6 if next_x <= x else x - LABEL_WIDTH + 8, y + 2 if next_y >= y else y - LABEL_HEIGHT - 2])
