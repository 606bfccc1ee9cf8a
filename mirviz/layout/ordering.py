"""Settle all that depends only on a graph's shape: rows, left-to-right order, columns and the order of ports."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mirviz.layout.columns import TYPICAL_WIDTH, Columns, centres, find_columns
from mirviz.layout.layers import Layers, build_layers
from mirviz.layout.pins import Edges, Pins, find_pins
from mirviz.layout.seeds import Places, depth_first, inherited, item_names, ranked
from mirviz.layout.shape import Edge, Ints, Shape
from mirviz.layout.untangling import untangle

COLUMN_BUDGET = 2_000_000
ROUGH_COLUMN_BUDGET = 200_000


@dataclass(frozen=True, eq=False)
class Ordering:
    """All that `place` needs besides the sizes of the boxes."""

    nodes: tuple[int, ...]
    top: Ints
    bottom: Ints
    """The first and last row of each item."""
    columns: Columns
    pins: Pins
    edges: Edges
    hubs: tuple[list[int], ...]
    """The nets of each hub."""
    places: Places

    @cached_property
    def _numbers(self) -> dict[int, int]:
        return {node: number for number, node in enumerate(self.nodes)}

    def edge_number(self, edge: Edge) -> int:
        """The index of an edge in the shape. Raises KeyError if there is no such edge."""
        code = self._numbers[edge[0]] * len(self.nodes) + self._numbers[edge[1]]
        at = self.edges.code.searchsorted(code)
        if at == len(self.edges.code) or self.edges.code[at] != code:
            raise KeyError(edge)
        return int(self.edges.by_code[at])


def order(shape: Shape, previous: Ordering | None = None) -> Ordering:
    """An ordering with few crossings. Nodes that shared a row in `previous`, and still do, keep their order."""
    layers = build_layers(shape)
    keys = untangle(layers, _seed(layers, previous), previous.places if previous else None)
    return _finish(layers, keys, COLUMN_BUDGET)


def rough_order(shape: Shape, previous: Ordering | None = None) -> Ordering:
    """Like `order`, but in linear time and without Graphviz, at the price of more crossings."""
    layers = build_layers(shape)
    return _finish(layers, _seed(layers, previous), ROUGH_COLUMN_BUDGET)


def _seed(layers: Layers, previous: Ordering | None) -> list[float]:
    return inherited(layers, previous.places) if previous else depth_first(layers)


def _finish(layers: Layers, keys: list[float], budget: int) -> Ordering:
    position = [int(key) for key in ranked(keys)]
    columns = find_columns(layers, position, budget)
    pins, edges = find_pins(layers, position)
    typical = centres(columns, np.full(layers.boxes, TYPICAL_WIDTH)).tolist()
    hubs: dict[int, list[int]] = {}
    for number, net in enumerate(layers.nets):
        if layers.bundles[net.bundle].is_hub:
            hubs.setdefault(net.bundle, []).append(number)
    return Ordering(
        nodes=layers.nodes,
        top=np.array(layers.top, dtype=np.int64),
        bottom=np.array(layers.bottom, dtype=np.int64),
        columns=columns,
        pins=pins,
        edges=edges,
        hubs=tuple(hubs.values()),
        places=Places(
            x=dict(zip(item_names(layers), typical, strict=True)),
            rank=dict(zip(layers.nodes, layers.top, strict=False)),
        ),
    )
