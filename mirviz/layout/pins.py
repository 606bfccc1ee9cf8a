"""Where nets meet items: ports on the top and bottom of boxes, and points on lanes.

The ports of one side are ordered like the items that they lead to, so that their edges do not cross. Each may slide
along the middle part of its side, and does so to make its edge straight.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mirviz.layout.layers import NO_LANE, Layers, Net
from mirviz.layout.shape import Flags, Floats, Ints

LABEL_PITCH = 42.0
PITCH = 16.0
LABEL_ROOM = 34.0
SHORTEST_JOG = 20.0
CORNER_SHARE = 0.2
"""How much of a side, at each end, ports keep out of."""


@dataclass(frozen=True, eq=False)
class Pins:
    """Arrays with one entry a pin. The pins of one side of one box are consecutive, from left to right."""

    item: Ints
    net: Ints
    comes_down: Flags
    goes_down: Flags
    """Whether it comes down to its net's track, or goes down from it. A lane that passes the channel does neither."""
    slot: Ints
    slots: Ints
    labelled: Flags
    """Whether its side needs room for labels."""
    partner: Ints
    """The pin that it would like to be in line with."""
    lane: Ints
    """The lane's pin in the same net, or -1."""
    by_net: Ints
    """All pins, net after net."""
    net_starts: Ints
    channel: Ints
    """These two have one entry a net: where its pins start in `by_net`, and its channel."""

    def per_net(self, reduction: np.ufunc, values: Floats | Flags) -> Floats:
        reduced: Floats = reduction.reduceat(values[self.by_net], self.net_starts)
        return reduced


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
    listed = [pin for number, net in enumerate(layers.nets) for pin in _pins_of(layers, number, net, position)]
    table = np.array(listed, dtype=np.int64).reshape(-1, 7)
    by_side = np.lexsort(table.T[3::-1])
    items, sides, _, _, net, passes, to_partner = np.ascontiguousarray(table[by_side].T)
    by_net = np.argsort(by_side)
    leaves, on_lane = sides == 1, items >= layers.boxes
    channel, bundle = np.array([(net.channel, net.bundle) for net in layers.nets], dtype=np.int64).reshape(-1, 2).T
    edges = _edges(layers, 2 * (bundle[net] * len(layers.top) + items) + sides)

    side = np.where(on_lane, 2 * layers.boxes + np.arange(len(items)), 2 * items + sides)
    _, first_pin, side_of, counts = np.unique(side, return_index=True, return_inverse=True, return_counts=True)
    lane_pins = np.full(len(layers.nets), NO_LANE)
    lane_pins[net[on_lane]] = np.flatnonzero(on_lane)
    pins = Pins(
        item=items,
        net=net,
        comes_down=leaves & (passes == 0),
        goes_down=~leaves & (passes == 0),
        slot=np.arange(len(items)) - first_pin[side_of],
        slots=counts[side_of],
        labelled=np.isin(side_of, side_of[edges.label]) | leaves,
        partner=by_net[by_side + to_partner],
        lane=lane_pins[net],
        by_net=by_net,
        net_starts=net[by_net].searchsorted(np.arange(len(layers.nets))),
        channel=channel,
    )
    return pins, edges


def _pins_of(layers: Layers, number: int, net: Net, position: list[int]) -> Iterator[tuple[int, ...]]:
    """For each pin: its item and side, two keys for its place on that side, its net, whether it is on a lane that
    passes the channel, and how many pins further on its partner is.
    """
    above, below = layers.lane_sides(net)
    ends = [(source, True) for source in net.sources] + [(target, False) for target in net.targets]
    on_bus = len(ends) > 3 or layers.bundles[net.bundle].is_hub
    if net.lane != NO_LANE:
        ends.append((net.lane, not below))
    # All the other pins lead to one: the lane if it passes or turns, or else the pin that is alone on its side.
    sides = [side for _, side in ends]
    turns = len(set(sides)) == 1 and above != below
    anchor = len(ends) - 1 if turns or (above and below) else sides.index(sides.count(False) > 1)
    for at, (item, side) in enumerate(ends):
        other = anchor if at != anchor else (at + max(len(ends) // 2, 1)) % len(ends)
        towards = position[ends[other][0]]
        # A turn takes the port nearest to its lane, and nested turns nest.
        along = (1 if towards > position[item] else -1, -towards) if turns else (0, towards)
        free = on_bus or (at == anchor and len(ends) > 2)
        yield item, side, *along, number, item == net.lane and above and below, 0 if free else other - at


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
    corner = np.maximum(room, CORNER_SHARE * width) + np.where(pins.comes_down, 0, PITCH / 2)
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
    x = towards(np.where(pins.comes_down, x, x[pins.partner]))
    return towards(np.where(pins.comes_down, x[pins.partner], x))
