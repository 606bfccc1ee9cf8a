"""Position the nodes of an interference graph: all of a small graph, or one node with its neighbours around it."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, combinations

import numpy as np

from mirviz.draw.interference.graph import InterferenceGraph
from mirviz.draw.shapes import text_width
from mirviz.layout import Graph, Rect, neato_boxes

NODE_HEIGHT, LONGEST_NAME = 34.0, 22
_NAME = 8
_MOST_NODES, _MOST_EDGES = 40, 130
#: In a denser graph edges would run under boxes, so its nodes go on a ring, in the order that `neato` gave them.
_MOST_EDGES_A_NODE = 2.2
#: Pictures are a little wider than high, like the panel beside the code, unless they are for a narrow page.
_STRETCH = (1.15, 0.85)
_ROOMS = {False: (440, 310), True: (380, 600)}
_RING_SPACING = 1.65
#: The width that a paper's column leaves for the nodes, the gap between two, and how much higher they may become.
_COLUMN, _APART, _MOST_STRETCH = 284.0, 8.0, 2.6


def name_room(name: str) -> int:
    """Return how many characters a node holds: its name, and the count of the values merged into it."""
    return max(_NAME, min(len(name), LONGEST_NAME) + 2)


def node_width(name: str) -> float:
    return text_width("m" * name_room(name)) + 10


def whole_graph_boxes(graph: InterferenceGraph, narrow: bool) -> Mapping[str, Rect] | None:
    if len(graph.names) > _MOST_NODES:
        return None
    order = {name: index for index, name in enumerate(graph.names)}
    edges = {(order[a], order[b]) for a in order for b in graph.first_neighbours(a) if order[a] < order[b]}
    if len(edges) > _MOST_EDGES:
        return None
    return _placed(
        graph.names,
        tuple(sorted(edges | {(order[a], order[b]) for a, b in graph.copies})),
        narrow,
    )


@lru_cache(maxsize=32)
def _placed(names: tuple[str, ...], edges: tuple[tuple[int, int], ...], narrow: bool) -> Mapping[str, Rect]:
    """Lay the graph out with `neato`, or on a ring if it is dense. For a narrow page it is transposed."""
    across, down = (0.7, 0.7) if narrow else _STRETCH
    sizes = [(node_width(name) / across, NODE_HEIGHT / down) for name in names]
    graph = Graph(tuple(range(len(names))), edges)
    boxes = neato_boxes(graph, {i: (h, w) if narrow else (w, h) for i, (w, h) in enumerate(sizes)})
    corners = ((box.y, box.x) if narrow else (box.x, box.y) for box in map(boxes.__getitem__, range(len(names))))
    places = {
        name: Rect(x * across, y * down, node_width(name), NODE_HEIGHT)
        for name, (x, y) in zip(names, corners, strict=True)
    }
    ring = _ring(places, edges, narrow)
    too_large = _overflow(places, narrow) > max(_overflow(ring, narrow) * 1.2, 1.15)
    best = ring if too_large or len(edges) > _MOST_EDGES_A_NODE * len(names) else places
    return (narrow and (_in_column(best) or _in_column(ring))) or best


def _in_column(places: Mapping[str, Rect]) -> Mapping[str, Rect] | None:
    """Narrow the layout to a column and stretch it down until no boxes overlap. Return None if it gets too tall."""
    left = min(box.x for box in places.values())
    squeeze = min([1.0, *((_COLUMN - box.width) / (box.x - left) for box in places.values() if box.x > left)])
    boxes = {name: box._replace(x=(box.x - left) * squeeze) for name, box in places.items()}
    needs = [
        (NODE_HEIGHT + _APART) / max(abs(a.y - b.y), 1)
        for a, b in combinations(boxes.values(), 2)
        if squeeze < 1 and a.x < b.x + b.width + _APART and b.x < a.x + a.width + _APART
    ]
    stretch = max([1.0, *needs])
    return {name: box._replace(y=box.y * stretch) for name, box in boxes.items()} if stretch <= _MOST_STRETCH else None


def _overflow(places: Mapping[str, Rect], narrow: bool) -> float:
    """Return the ratio of the layout's size to the space that it usually has."""
    width, height = _ROOMS[narrow]
    return max(max((box.x + box.width) / width, (box.y + box.height) / height) for box in places.values())


def _ring(places: Mapping[str, Rect], edges: tuple[tuple[int, int], ...], narrow: bool) -> dict[str, Rect]:
    """Put the nodes on an ellipse, each connected component in the order in which it stands round its middle."""
    import networkx  # 75 ms, which every start of the window would pay

    graph = networkx.empty_graph(len(places))
    graph.add_edges_from(edges)
    points, order = np.array([complex(box.x, box.y) for box in places.values()]), []
    for component in map(sorted, networkx.connected_components(graph)):
        order += np.array(component)[np.angle(points[component] - points[component].mean()).argsort()].tolist()
    names = [list(places)[index] for index in order]
    angles = np.linspace(0, 2 * np.pi, 720)
    xs, ys = (1 + np.cos(angles)) * _ROOMS[narrow][0], (1 + np.sin(angles)) * _ROOMS[narrow][1]
    # Distance is counted in boxes, so that they stand closer where one is above the other.
    widest = max(box.width for box in places.values())
    way = np.cumsum([0, *np.hypot(np.diff(xs) / widest, np.diff(ys) / NODE_HEIGHT)])
    scale = _RING_SPACING * len(names) / way[-1]
    stops = np.searchsorted(way, np.arange(len(names)) * way[-1] / len(names))
    found = {name: (float(xs[stop] * scale), float(ys[stop] * scale)) for name, stop in zip(names, stops, strict=True)}
    return {name: Rect(*found[name], box.width, box.height) for name, box in places.items()}


def star_boxes(focus: str, around: Sequence[str], narrow: bool) -> dict[str, Rect]:
    """Place the neighbours in two rows, or two columns, with the focus between them."""
    boxes = {focus: Rect(-node_width(focus) / 2, 0, node_width(focus), NODE_HEIGHT)}
    half = (len(around) + 1) // 2
    if narrow:
        for column, side in ((around[:half], -1), (around[half:], 1)):
            for place, name in enumerate(column):
                x = side * (72 + node_width(name) / 2) - node_width(name) / 2
                boxes[name] = Rect(
                    x, (place - (len(column) - 1) / 2) * (NODE_HEIGHT + 6), node_width(name), NODE_HEIGHT
                )
        return boxes
    for row, y in ((around[:half], -112.0), (around[half:], 112.0)):
        *lefts, width = accumulate((node_width(name) + 6 for name in row), initial=0.0)
        boxes |= {
            name: Rect(x - width / 2, y, node_width(name), NODE_HEIGHT) for name, x in zip(row, lefts, strict=True)
        }
    return boxes
