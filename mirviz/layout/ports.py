"""Pins, where nets meet vertices: ports on the top and bottom of boxes, and points on segments.

The ports of one side are ordered like the vertices that they lead to, so that their edges do not cross. Each may slide
along the middle part of its side, and does so to make its edge straight.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mirviz.layout.graph import Flags, Floats, Ints
from mirviz.layout.layers import NO_SEGMENT, Layers, Net

LABEL_PITCH = 42.0
PITCH = 16.0
LABEL_ROOM = 34.0
SHORTEST_JOG = 20.0
#: How much of a side, at each end, ports keep out of.
CORNER_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Pins:
    """Arrays with one entry a pin. The pins of one side of one box are consecutive, from left to right."""

    vertex: Ints
    net: Ints
    #: Whether it comes down to its net's track, or goes down from it. A segment that passes the channel does neither.
    comes_down: Flags
    goes_down: Flags
    slot: Ints
    slots: Ints
    #: Whether its side needs room for labels.
    labelled: Flags
    #: The pin that it should be in line with.
    partner: Ints
    #: The segment's pin in the same net, or -1.
    segment: Ints
    #: All pins, net after net.
    by_net: Ints
    #: These two have one entry a net: where its pins start in `by_net`, and its channel.
    net_starts: Ints
    channel: Ints

    def per_net(self, reduction: np.ufunc, values: Floats | Flags) -> Floats:
        reduced: Floats = reduction.reduceat(values[self.by_net], self.net_starts)
        return reduced


def find_pins(layers: Layers, position: list[int]) -> tuple[Pins, Ints]:
    """Return the pins, and for each edge its first pin, its last pin and the pin beside its label."""
    listed = [pin for number, net in enumerate(layers.nets) for pin in _pins_of(layers, number, net, position)]
    table = np.array(listed, dtype=np.int64).reshape(-1, 7)
    by_side = np.lexsort(table.T[3::-1])
    vertices, sides, _, _, net, passes, to_partner = np.ascontiguousarray(table[by_side].T)
    by_net = np.argsort(by_side)
    leaves, on_segment = sides == 1, vertices >= layers.nodes
    channel, bundle = np.array([(net.channel, net.bundle) for net in layers.nets], dtype=np.int64).reshape(-1, 2).T
    edges = _edge_pins(layers, list(zip(bundle[net].tolist(), vertices.tolist(), sides.tolist(), strict=True)))

    side = np.where(on_segment, 2 * layers.nodes + np.arange(len(vertices)), 2 * vertices + sides)
    _, first_pin, side_of, counts = np.unique(side, return_index=True, return_inverse=True, return_counts=True)
    segment_pins = np.full(len(layers.nets), NO_SEGMENT)
    segment_pins[net[on_segment]] = np.flatnonzero(on_segment)
    pins = Pins(
        vertex=vertices,
        net=net,
        comes_down=leaves & (passes == 0),
        goes_down=~leaves & (passes == 0),
        slot=np.arange(len(vertices)) - first_pin[side_of],
        slots=counts[side_of],
        labelled=np.isin(side_of, side_of[edges[:, 2]]) | leaves,
        partner=by_net[by_side + to_partner],
        segment=segment_pins[net],
        by_net=by_net,
        net_starts=net[by_net].searchsorted(np.arange(len(layers.nets))),
        channel=channel,
    )
    return pins, edges


def _pins_of(layers: Layers, number: int, net: Net, position: list[int]) -> Iterator[tuple[int, ...]]:
    """For each pin: its vertex and side, two keys for its place on that side, its net, whether it is on a segment that
    passes the channel, and how many pins further on its partner is.
    """
    above, below = layers.segment_sides(net)
    ends = [(source, True) for source in net.sources] + [(target, False) for target in net.targets]
    on_bus = len(ends) > 3
    if net.segment != NO_SEGMENT:
        ends.append((net.segment, not below))
    # All the other pins lead to one: the segment if it passes or turns, or else the pin that is alone on its side.
    sides = [side for _, side in ends]
    turns = len(set(sides)) == 1 and above != below
    anchor = len(ends) - 1 if turns or (above and below) else sides.index(sides.count(False) > 1)
    for at, (vertex, side) in enumerate(ends):
        other = anchor if at != anchor else (at + max(len(ends) // 2, 1)) % len(ends)
        towards = position[ends[other][0]]
        # A turn takes the port nearest to its segment, and nested turns nest.
        along = (1 if towards > position[vertex] else -1, -towards) if turns else (0, towards)
        free = on_bus or (at == anchor and len(ends) > 2)
        yield vertex, side, *along, number, vertex == net.segment and above and below, 0 if free else other - at


def _edge_pins(layers: Layers, pins: list[tuple[int, int, int]]) -> Ints:
    pin_at = {key: pin for pin, key in enumerate(pins)}
    rows = []
    for source, target in layers.edges:
        bundle = layers.bundle_of[source, target]
        start, end = pin_at[bundle, source, 1], pin_at[bundle, target, 0]
        # The label goes where the edge parts from the others of its source.
        rows.append((start, end, end if len(layers.bundles[bundle].targets) > 1 else start))
    return np.array(rows, dtype=np.int64).reshape(-1, 3)


def slide_pins(pins: Pins, centres: Floats, widths: Floats) -> Floats:
    """Return the x of each pin, given each vertex's centre and width."""
    width = widths[pins.vertex]
    room = np.where(pins.labelled, LABEL_PITCH, PITCH)
    # Sixteenths are exact in floating point, so that a straight edge's two ends come out equal.
    pitch = np.minimum(room, np.floor(16 * width / (pins.slots + 1)) / 16)
    spread = (pins.slots - 1) * pitch
    # Top ports stay further in than bottom ones, or two edges that cross would each end right under the other's start.
    corner = np.maximum(room, CORNER_SHARE * width) + np.where(pins.comes_down, 0, PITCH / 2)
    slack = np.floor(np.maximum((width - spread) / 2 - corner, 0))
    default = centres[pins.vertex] - spread / 2 + pins.slot * pitch
    low, high = default - slack, default + slack
    # A jog of a few pixels is distracting, so a port may go beyond its usual range if that saves one.
    most = np.floor(np.maximum((width - spread) / 2 - np.where(pins.labelled, LABEL_ROOM, PITCH), 0))
    stretch = np.clip(most - slack, 0, SHORTEST_JOG)
    gap = np.maximum(low - high[pins.partner], low[pins.partner] - high)
    both = stretch + stretch[pins.partner]
    extra = np.where((gap > 0) & (gap <= both), np.ceil(gap * stretch / np.maximum(both, 1)), 0)
    low, high = low - extra, high + extra
    # Lifting each side above the one before lets one running maximum keep the ports of every side apart.
    lift = np.cumsum(pins.slot == 0) * (2 * (slack + extra).max(initial=0) + 1)

    def towards(goal: Floats) -> Floats:
        shift: Floats = np.maximum.accumulate(np.clip(goal, low, high) - default + lift) - lift
        return default + shift

    x = towards(np.floor((np.maximum(low, low[pins.partner]) + np.minimum(high, high[pins.partner])) / 2))
    x = towards(np.where(pins.comes_down, x, x[pins.partner]))
    return towards(np.where(pins.comes_down, x[pins.partner], x))
