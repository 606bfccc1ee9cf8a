"""Settle all that does not depend on the sizes of the boxes: ranks, left-to-right order, columns and port order."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass

import numpy as np

from mirviz.layout.coordinates import TYPICAL_WIDTH, Columns, find_columns
from mirviz.layout.crossings import reduce_crossings
from mirviz.layout.graph import Graph, Ints
from mirviz.layout.hubs import insert_hubs
from mirviz.layout.initial_order import depth_first_order, inherited_order, vertex_names
from mirviz.layout.layers import Layers
from mirviz.layout.ports import Pins, find_pins
from mirviz.layout.ranking import assign_ranks, rooted_flow


@dataclass(frozen=True, eq=False)
class Ordering:
    """All that `place` needs besides the sizes of the boxes."""

    nodes: tuple[int, ...]
    #: The first and last rank of each vertex.
    top: Ints
    bottom: Ints
    columns: Columns
    pins: Pins
    #: A row for each edge that is laid out: its first pin, its last pin, and the pin beside its label.
    edge_pins: Ints
    #: For each edge of the graph, the rows of its first and last part. They differ if it passes through a hub.
    parts: Ints
    #: Where each vertex, by name, would be if all boxes had one width. The next graph starts from this.
    typical_x: Mapping[Hashable, float]


def order(graph: Graph, previous: Ordering | None = None, use_dot: bool = True) -> Ordering:
    """Rank and order a graph. Nodes that shared a rank in `previous`, and still do, keep their order.

    Without `use_dot` this takes linear time and needs no Graphviz, at the price of more crossings and longer edges.
    """
    edge_rows, parts = insert_hubs(len(graph.nodes), graph.numbered_edges())
    edges = [(source, target) for source, target in edge_rows.tolist()]
    flow = rooted_flow(max(len(graph.nodes), edge_rows.max(initial=-1) + 1), edges)
    layers = Layers(assign_ranks(flow, use_dot), edges)
    names, keys = vertex_names(layers, graph.nodes), depth_first_order(layers, flow)
    old_x, old_ranks = {}, {}
    if previous:
        old_x = {vertex: previous.typical_x[name] for vertex, name in enumerate(names) if name in previous.typical_x}
        rank = dict(zip(previous.nodes, previous.top.tolist(), strict=False))
        old_ranks = {vertex: rank[node] for vertex, node in enumerate(graph.nodes) if node in rank}
        keys = inherited_order(layers, old_x, keys)
    if use_dot:
        keys = reduce_crossings(layers, keys, old_ranks)
    position = np.argsort(keys, kind="stable").argsort().tolist()
    columns = find_columns(layers, position, old_x, use_dot)
    x = columns.centres(np.full(layers.nodes, TYPICAL_WIDTH)).tolist()
    top, bottom = np.array([layers.top, layers.bottom], dtype=np.int64)
    pins, edge_pins = find_pins(layers, position)
    return Ordering(graph.nodes, top, bottom, columns, pins, edge_pins, parts, dict(zip(names, x, strict=True)))
