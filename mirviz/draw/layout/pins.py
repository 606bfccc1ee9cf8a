"""Where nets meet items: ports on the top and bottom of boxes, and points on lanes.

The ports of one side are ordered like the items that they lead to, so that their edges do not cross. Each may slide
along the middle part of its side, and does so to make its edge straight.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mirviz.draw.layout.layers import NO_LANE, Layers, Link
from mirviz.draw.layout.shape import Flags, Floats, Ints

LABEL_PITCH = 42.0
PITCH = 16.0
LABEL_ROOM = 34.0
SHORTEST_JOG = 20.0
CORNER_SHARE = 0.2
"""How much of a side, at each end, ports keep out of."""


class NetPins(NamedTuple):
    channel: int
    above: list[int]
    """The pins that come down to the net's track."""
    below: list[int]
    """The pins that go down from it."""
    every: list[int]
    """Those, and the pin of a lane that runs right through the channel."""


@dataclass(frozen=True, eq=False)
class Pins:
    """Arrays with one entry a pin. The pins of one side of one box are consecutive, from left to right."""

    item: Ints
    net: Ints
    leaves: Flags
    """Whether it is above its channel."""
    slot: Ints
    slots: Ints
    labelled: Flags
    """Whether its side needs room for labels."""
    partner: Ints
    """The pin that it would like to be in line with."""
    lane: Ints
    """The lane's pin in the same net, or -1."""
    nets: tuple[NetPins, ...]


@dataclass(frozen=True, eq=False)
class Edges:
    """Arrays with one entry an edge of the shape."""

    start: Ints
    end: Ints
    label: Ints
    """The pin beside which the label goes: where the edge parts from the others of its source."""
    in_hub: Flags
    code: Ints
    """`source * boxes + target`, sorted; `by_code` has the edge of each."""
    by_code: Ints


def find_pins(layers: Layers, position: list[int]) -> tuple[Pins, Edges]:
    # A pin is named by its item, its net and whether it is above the channel.
    others: dict[tuple[int, int, bool], list[tuple[int, bool]]] = {}
    for number, net in enumerate(layers.nets):
        _, continues = layers.lane_sides(net)
        for link in layers.links_of(net):
            first, second = _ends(link, net.lane, continues)
            others.setdefault((first[0], number, first[1]), []).append(second)
            others.setdefault((second[0], number, second[1]), []).append(first)

    def along_side(pin: tuple[int, int, bool]) -> tuple[int, bool, int, int]:
        item, net, above = pin
        other, other_above = others[pin][len(others[pin]) // 2]
        if other_above == above and not all(layers.lane_sides(layers.nets[net])):
            # A turn takes the port nearest to its lane, and nested turns nest.
            return item, above, 1 if position[other] > position[item] else -1, -position[other]
        return item, above, 0, position[other]

    names = sorted(others, key=along_side)
    numbers = {name: number for number, name in enumerate(names)}
    nets = tuple(NetPins(net.channel, [], [], []) for net in layers.nets)
    lane_pins = np.full(len(nets), NO_LANE, dtype=np.int64)
    partners = []
    for name, pin in numbers.items():
        item, number, above = name
        net = layers.nets[number]
        nets[number].every.append(pin)
        if item == net.lane:
            lane_pins[number] = pin
        if item != net.lane or not all(layers.lane_sides(net)):
            (nets[number].above if above else nets[number].below).append(pin)
        other, other_above = others[name][0]
        on_bus = len(net.sources) + len(net.targets) > 3 or layers.bundles[net.bundle].is_hub
        partners.append(pin if on_bus or len(others[name]) > 1 else numbers[other, number, other_above])

    items, net_of, sides = np.array(names, dtype=np.int64).reshape(-1, 3).T
    leaves = sides == 1
    side = np.where(items < layers.boxes, 2 * items + sides, 2 * layers.boxes + np.arange(len(names)))
    _, first_pin, side_of, counts = np.unique(side, return_index=True, return_inverse=True, return_counts=True)
    bundle_of = np.array([net.bundle for net in layers.nets], dtype=np.int64)[net_of]
    edges = _edges(layers, 2 * (bundle_of * len(layers.top) + items) + sides)
    labelled = np.isin(side_of, side_of[edges.label]) | leaves
    slot = np.arange(len(names)) - first_pin[side_of]
    partner = np.array(partners, dtype=np.int64)
    return Pins(items, net_of, leaves, slot, counts[side_of], labelled, partner, lane_pins[net_of], nets), edges


def _ends(link: Link, lane: int, continues: bool) -> list[tuple[int, bool]]:
    """A lane has one pin in a net, even if it is on both sides of the channel."""
    ends = (link.first, link.first_above), (link.second, link.second_above)
    return [(item, not continues if item == lane else above) for item, above in ends]


def _edges(layers: Layers, pin_codes: Ints) -> Edges:
    by_code = np.argsort(pin_codes)
    sorted_codes = pin_codes[by_code]
    bundles = layers.edge_bundles * len(layers.top)
    start = by_code[np.searchsorted(sorted_codes, 2 * (bundles + layers.edge_sources) + 1)]
    end = by_code[np.searchsorted(sorted_codes, 2 * (bundles + layers.edge_targets))]
    in_hub = np.array([bundle.is_hub for bundle in layers.bundles], dtype=bool)[layers.edge_bundles]
    forks = np.array([len(bundle.targets) > 1 for bundle in layers.bundles], dtype=bool)[layers.edge_bundles]
    codes = layers.edge_sources * layers.boxes + layers.edge_targets
    ordered = np.argsort(codes, kind="stable")
    return Edges(start, end, np.where(forks & ~in_hub, end, start), in_hub, codes[ordered], ordered)


def slide_pins(pins: Pins, centres: Floats, widths: Floats) -> Floats:
    """The x of each pin, given each item's middle and width."""
    width = widths[pins.item]
    room = np.where(pins.labelled, LABEL_PITCH, PITCH)
    # Sixteenths are exact in floating point, so that a straight edge's two ends come out equal.
    pitch = np.minimum(room, np.floor(16 * width / (pins.slots + 1)) / 16)
    spread = (pins.slots - 1) * pitch
    # Top ports stay further in than bottom ones, or two edges that cross would each end right under the other's start.
    corner = np.maximum(room, CORNER_SHARE * width) + np.where(pins.leaves, 0, PITCH / 2)
    play = np.floor(np.maximum((width - spread) / 2 - corner, 0))
    home = centres[pins.item] - spread / 2 + pins.slot * pitch
    low, high = home - play, home + play
    # A jog of a few pixels looks like a slip of the pen, so a port goes further than it likes if that saves one.
    most = np.floor(np.maximum((width - spread) / 2 - np.where(pins.labelled, LABEL_ROOM, PITCH), 0))
    stretch = np.clip(most - play, 0, SHORTEST_JOG)
    gap = np.maximum(low - high[pins.partner], low[pins.partner] - high)
    both = stretch + stretch[pins.partner]
    extra = np.where((gap > 0) & (gap <= both), np.ceil(gap * stretch / np.maximum(both, 1)), 0)
    low, high = low - extra, high + extra
    # Lifting each side above the one before lets one running maximum keep the ports of every side apart.
    lift = np.cumsum(pins.slot == 0) * (2 * (play + extra).max(initial=0) + 1)

    def towards(wish: Floats) -> Floats:
        shift: Floats = np.maximum.accumulate(np.clip(wish, low, high) - home + lift) - lift
        return home + shift

    x = towards(np.floor((np.maximum(low, low[pins.partner]) + np.minimum(high, high[pins.partner])) / 2))
    x = towards(np.where(pins.leaves, x, x[pins.partner]))
    return towards(np.where(pins.leaves, x[pins.partner], x))
