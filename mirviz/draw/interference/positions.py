"""Position the nodes of an interference graph: all of a small graph, or one node with its neighbours around it."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mirviz.draw.interference.graph import InterferenceGraph
from mirviz.draw.shapes import text_width
from mirviz.layout import Graph, Rect, neato_boxes

NODE_HEIGHT, LONGEST_NAME = 34.0, 22
_NAME = 8
_MOST_NODES, _MOST_EDGES = 40, 130
#: In a denser graph edges would run under boxes, so its nodes go on a ring, in the order that `neato` gave them.
_MOST_EDGES_A_NODE = 2.2
#: Across and down: the least gap between two boxes, that on a ring, and the most that a usual edge is stretched to.
_APART, _APART_ON_RING, _LONGEST_EDGE = (20.0, 18.0), (7.0, 6.0), (125.0, 90.0)
#: Where any height will do, the first of these that is enough.
_HEIGHTS = (290.0, 380.0, 480.0, 600.0)
_TURNS = np.exp(1j * np.linspace(0, np.pi, 18, endpoint=False))
_SQUARE = 50.0

Size = tuple[float, float]
_Edges = tuple[tuple[int, int], ...]
_Points = NDArray[np.complex128]


class _Spread(NamedTuple):
    corners: _Points
    #: The ratio of its size to the room, or 1 if it fits.
    overflow: float
    #: The ratio of the least gap to the smallest that it has.
    crowding: float


def name_room(name: str) -> int:
    """Return how many characters a node holds: its name, and the count of the values merged into it."""
    return max(_NAME, min(len(name), LONGEST_NAME) + 2)


def node_width(name: str) -> float:
    return text_width("m" * name_room(name)) + 10


def whole_graph_boxes(graph: InterferenceGraph, room: Size) -> Mapping[str, Rect] | None:
    """Return a box for each node, spread over `room`, or None if the graph is too large to be drawn whole."""
    if len(graph.names) > _MOST_NODES:
        return None
    order = {name: index for index, name in enumerate(graph.names)}
    edges = {(order[a], order[b]) for a in order for b in graph.first_neighbours(a) if order[a] < order[b]}
    if len(edges) > _MOST_EDGES:
        return None
    return _placed(graph.names, tuple(sorted(edges | {(order[a], order[b]) for a, b in graph.copies})), room)


@lru_cache(maxsize=32)
def _placed(names: tuple[str, ...], edges: _Edges, room: Size) -> Mapping[str, Rect]:
    """Turn and stretch `neato`'s layout to suit the room. A dense graph, or one that fits no other way, is a ring."""
    points, widths = _neato_points(len(names), edges), np.array([node_width(name) for name in names])
    turns = () if len(edges) > _MOST_EDGES_A_NODE * len(names) else _TURNS
    for height in _HEIGHTS if room[1] == inf else room[1:]:
        size = room[0], height
        best = _spread(_ring(points, edges, size, widths.max()), widths, size, _APART_ON_RING)
        turned = (_spread(points * turn, widths, size, _APART) for turn in turns)
        free = min(turned, key=lambda each: each.overflow + each.crowding / 10, default=best)
        best = free if free.overflow <= best.overflow * 1.15 else best
        if best.overflow < 1.02:
            break
    corners = zip(names, best.corners.tolist(), strict=True)
    return {name: Rect(corner.real, corner.imag, node_width(name), NODE_HEIGHT) for name, corner in corners}


@lru_cache(maxsize=32)
def _neato_points(count: int, edges: _Edges) -> _Points:
    """Return the nodes' positions, in units of about one edge."""
    boxes = neato_boxes(Graph(tuple(range(count)), edges), dict.fromkeys(range(count), (_SQUARE, _SQUARE)))
    return np.array([complex(*boxes[node][:2]) / (2 * _SQUARE) for node in range(count)])


def _spread(points: _Points, widths: NDArray[np.float64], room: Size, apart: Size) -> _Spread:
    """Stretch each axis to fill the room, and then both until no two boxes are too close."""
    axes = (axis - axis.min() for axis in (points.real, points.imag))
    xs, ys = (
        axis * min(max(length - box, 1) / max(axis.max(), 1e-6), most)
        for axis, length, box, most in zip(axes, room, (widths.max(), NODE_HEIGHT), _LONGEST_EDGE, strict=True)
    )
    one, other = np.triu_indices(len(points), 1)
    across = abs(xs[one] - xs[other]) / ((widths[one] + widths[other]) / 2 + apart[0])
    down = abs(ys[one] - ys[other]) / (NODE_HEIGHT + apart[1])
    crowding = 1 / np.maximum(across, down).min(initial=2)
    xs, ys = xs * max(crowding, 1), ys * max(crowding, 1)
    overflow = max((xs.max() + widths.max()) / room[0], (ys.max() + NODE_HEIGHT) / room[1], 1)
    return _Spread(xs - widths / 2 + 1j * ys, round(overflow, 3), crowding)


def _ring(points: _Points, edges: _Edges, room: Size, widest: float) -> _Points:
    """Put the nodes on an ellipse, each connected component in the order in which it stands round its middle."""
    import networkx  # 75 ms, which every start of the window would pay

    graph = networkx.empty_graph(len(points))
    graph.add_edges_from(edges)
    order: list[int] = []
    for component in map(sorted, networkx.connected_components(graph)):
        order += np.array(component)[np.angle(points[component] - points[component].mean()).argsort()].tolist()
    angles = np.linspace(0, 2 * np.pi, 720)
    bulge = np.linalg.norm([np.cos(angles), np.sin(angles)], 2.6, axis=0)  # it then uses more of the corners
    # Distance is counted in boxes, so that they stand closer where one is above the other.
    xs = np.cos(angles) / bulge * max(room[0] - widest, 1) / (widest + _APART_ON_RING[0])
    ys = np.sin(angles) / bulge * max(room[1] - NODE_HEIGHT, 1) / (NODE_HEIGHT + _APART_ON_RING[1])
    way = np.cumsum([0, *np.maximum(abs(np.diff(xs)), abs(np.diff(ys)))])
    stops = np.searchsorted(way, np.argsort(order) * way[-1] / len(order))
    return np.array((xs + 1j * ys)[stops] * len(order) / way[-1], dtype=np.complex128)


def star_boxes(focus: str, around: Sequence[str], room: Size) -> dict[str, Rect]:
    """Place the neighbours in two rows and two columns round the focus, in the proportion that suits the room."""

    def overflow(boxes: Mapping[str, Rect]) -> float:
        across = 2 * max(box.x + box.width for box in boxes.values()) / room[0]
        return max(across, 2 * max(NODE_HEIGHT - box.y for box in boxes.values()) / room[1], 1)

    return min((_star(focus, around, in_row) for in_row in range((len(around) + 1) // 2, -1, -1)), key=overflow)


def _star(focus: str, around: Sequence[str], in_row: int) -> dict[str, Rect]:
    top, bottom, sides = around[:in_row], around[in_row:][::-1][:in_row][::-1], around[in_row : len(around) - in_row]
    half, pitch = (len(sides) + 1) // 2, NODE_HEIGHT + 6
    boxes = {focus: Rect(-node_width(focus) / 2, 0, node_width(focus), NODE_HEIGHT)}
    for row, side in ((top, -1), (bottom, 1)):
        *lefts, width = accumulate((node_width(name) + 6 for name in row), initial=0.0)
        y = side * max(112.0, (half + 1) / 2 * pitch + 8)
        boxes |= {n: Rect(x - width / 2, y, node_width(n), NODE_HEIGHT) for n, x in zip(row, lefts, strict=True)}
    widest = max(map(node_width, (focus, *sides)))
    inner = max(widest / 2 + 36, -min(box.x for box in boxes.values()) - widest)
    for column, is_left in ((sides[:half], True), (sides[half:], False)):
        for place, name in enumerate(column):
            x = -inner - node_width(name) if is_left else inner
            boxes[name] = Rect(x, (place - (len(column) - 1) / 2) * pitch, node_width(name), NODE_HEIGHT)
    return boxes
