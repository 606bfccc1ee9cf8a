"""The graph as items in rows, joined across the channels between the rows.

An item is a box, which stands in one row, or a lane: the straight vertical run of a bundle past one or more rows. A
lane is one item however long it is, so sizes stay linear and one left-to-right order of all items fixes every row.
Channel c lies above row c. What one bundle joins in one channel is a net, and is drawn on one horizontal track.

    row 0     [ A ]
    channel 1   │ └──┐     two nets: A to B, and A to the lane
    row 1     [ B ]  │     a box and a lane
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from mirviz.layout.bundles import Bundle, bundle_edges
from mirviz.layout.shape import Ints, Shape

NO_LANE = -1


class Net(NamedTuple):
    bundle: int
    channel: int
    sources: list[int]
    targets: list[int]
    lane: int


class Link(NamedTuple):
    """Two items that a net joins. Where a back edge turns round, both ends are on the same side of the channel."""

    first: int
    first_above: bool
    second: int
    second_above: bool
    bundle: int

    @property
    def turns(self) -> bool:
        return self.first_above == self.second_above


@dataclass(frozen=True)
class Layers:
    """Items are numbered with the boxes first, in the order of `nodes`."""

    nodes: tuple[int, ...]
    top: list[int]
    bottom: list[int]
    loop_depth: list[int]
    bundles: list[Bundle]
    lanes: list[int]
    """The lane of each bundle."""
    nets: list[Net]
    edge_sources: Ints
    edge_targets: Ints
    edge_bundles: Ints

    @property
    def boxes(self) -> int:
        return len(self.nodes)

    @cached_property
    def rows(self) -> int:
        return max(self.bottom, default=-1) + 1

    @cached_property
    def links(self) -> list[list[Link]]:
        """The links of each channel."""
        links: list[list[Link]] = [[] for _ in range(self.rows + 1)]
        for net in self.nets:
            links[net.channel] += self.links_of(net)
        return links

    def lane_sides(self, net: Net) -> tuple[bool, bool]:
        """Whether the net's lane goes on above its channel, and whether below."""
        if net.lane == NO_LANE:
            return False, False
        return self.top[net.lane] < net.channel, self.bottom[net.lane] >= net.channel

    def links_of(self, net: Net) -> list[Link]:
        above, below = self.lane_sides(net)
        uppers, lowers = net.sources + [net.lane] * above, net.targets + [net.lane] * below
        if uppers and lowers and not (above and below):
            return [Link(upper, True, lower, False, net.bundle) for upper in uppers for lower in lowers]
        return [Link(source, True, net.lane, not below, net.bundle) for source in net.sources] + [
            Link(net.lane, above, target, False, net.bundle) for target in net.targets
        ]


def build_layers(shape: Shape) -> Layers:
    sources, targets = shape.numbered_edges()
    ranks, bundles, edge_bundles = bundle_edges(len(shape.nodes), sources, targets)
    top, bottom = list(ranks.rank), list(ranks.rank)
    lanes: list[int] = []
    nets: list[Net] = []
    for number, bundle in enumerate(bundles):
        channels = [top[source] + 1 for source in bundle.sources] + [top[target] for target in bundle.targets]
        first, last = min(channels), max(channels) - 1
        if bundle.is_hub:
            # Past all its boxes, so that the lane never ends in a channel where edges both join and leave it.
            ends = [top[box] for box in bundle.sources + bundle.targets]
            first, last = min(ends), max(ends)
        lanes.append(len(top) if first <= last else NO_LANE)
        if first <= last:
            top.append(first)
            bottom.append(last)
        nets += _nets(number, bundle, lanes[-1], top)
    return Layers(shape.nodes, top, bottom, ranks.loop_depth, bundles, lanes, nets, sources, targets, edge_bundles)


def _nets(number: int, bundle: Bundle, lane: int, rank: list[int]) -> Iterator[Net]:
    # A hub gathers on one track and hands out on another, or a box would seem to lead to the one below it.
    ends: dict[tuple[int, bool], tuple[list[int], list[int]]] = {}
    for source in bundle.sources:
        ends.setdefault((rank[source] + 1, False), ([], []))[0].append(source)
    for target in bundle.targets:
        ends.setdefault((rank[target], bundle.is_hub), ([], []))[1].append(target)
    return (Net(number, channel, sources, targets, lane) for (channel, _), (sources, targets) in ends.items())
