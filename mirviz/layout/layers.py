"""The layered graph: vertices in ranks, joined across the channels between the ranks.

A vertex is a node, which stands in one rank, or a segment: the straight vertical run of a bundle of edges past one or
more ranks. A segment is one vertex however long it is, so one left-to-right order of all vertices fixes every rank.
Channel c lies above rank c. What one bundle joins in one channel is a net, and is drawn on one horizontal track.

    rank 0    [ A ]
    channel 1   │ └──┐     two nets: A to B, and A to the segment
    rank 1    [ B ]  │     a node and a segment
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from mirviz.layout.graph import Edge

NO_SEGMENT = -1
#: A node with more edges than this on one side gathers them in one bundle.
_MOST_PORTS = 10


class Bundle(NamedTuple):
    """Edges that are drawn together. They have one source or one target."""

    sources: list[int]
    targets: list[int]
    segment: int


class Net(NamedTuple):
    bundle: int
    channel: int
    sources: list[int]
    targets: list[int]
    segment: int


class Link(NamedTuple):
    """Two vertices that a net joins. Where a back edge turns round, both are on the same side of the channel."""

    first: int
    first_above: bool
    second: int
    second_above: bool
    bundle: int

    @property
    def turns(self) -> bool:
        return self.first_above == self.second_above


class Layers:
    """Vertices are numbered with the nodes first. `top` and `bottom` hold the first and last rank of each."""

    def __init__(self, rank: list[int], edges: Sequence[Edge]) -> None:
        self.nodes, self.ranks, self.edges = len(rank), max(rank, default=-1) + 1, edges
        self.top, self.bottom = list(rank), list(rank)
        self.bundles: list[Bundle] = []
        self.nets: list[Net] = []
        self.bundle_of: dict[Edge, int] = {}
        for members in _bundled(rank, edges):
            self.bundle_of |= dict.fromkeys(members, len(self.bundles))
            self._add_bundle(*(list(dict.fromkeys(ends)) for ends in zip(*members, strict=True)))
        #: For each channel, the vertices that start just below it, those that end just above it, and its links.
        self.starting: list[list[int]] = [[] for _ in range(self.ranks + 1)]
        self.ending: list[list[int]] = [[] for _ in range(self.ranks + 1)]
        for vertex, (top, bottom) in enumerate(zip(self.top, self.bottom, strict=True)):
            self.starting[top].append(vertex)
            self.ending[bottom + 1].append(vertex)
        self.links: list[list[Link]] = [[] for _ in range(self.ranks + 1)]
        for net in self.nets:
            self.links[net.channel] += self._links_of(net)

    def segment_sides(self, net: Net) -> tuple[bool, bool]:
        """Tell whether the net's segment continues above its channel, and whether below."""
        if net.segment == NO_SEGMENT:
            return False, False
        return self.top[net.segment] < net.channel, self.bottom[net.segment] >= net.channel

    def _add_bundle(self, sources: list[int], targets: list[int]) -> None:
        ends: dict[int, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for source in sources:
            ends[self.top[source] + 1][0].append(source)
        for target in targets:
            ends[self.top[target]][1].append(target)
        segment = len(self.top) if len(ends) > 1 else NO_SEGMENT
        if segment != NO_SEGMENT:
            self.top.append(min(ends))
            self.bottom.append(max(ends) - 1)
        self.nets += (Net(len(self.bundles), channel, *nodes, segment) for channel, nodes in ends.items())
        self.bundles.append(Bundle(sources, targets, segment))

    def _links_of(self, net: Net) -> list[Link]:
        above, below = self.segment_sides(net)
        uppers, lowers = net.sources + [net.segment] * above, net.targets + [net.segment] * below
        if uppers and lowers and not (above and below):
            return [Link(upper, True, lower, False, net.bundle) for upper in uppers for lower in lowers]
        return [Link(source, True, net.segment, not below, net.bundle) for source in net.sources] + [
            Link(net.segment, above, target, False, net.bundle) for target in net.targets
        ]


def _bundled(rank: list[int], edges: Sequence[Edge]) -> list[list[Edge]]:
    """Group the edges of a wide switch, the long edges to one target, and the back edges of one loop."""
    fan_out = Counter((source, rank[target] > rank[source]) for source, target in edges)
    fan_in = Counter(target for source, target in edges if rank[target] == rank[source] + 1)
    groups: dict[tuple[int | None, int | None, bool], list[Edge]] = defaultdict(list)
    for source, target in edges:
        down = rank[target] > rank[source]
        forks = fan_out[source, down] > _MOST_PORTS
        joins = not forks and (rank[target] != rank[source] + 1 or fan_in[target] > _MOST_PORTS)
        groups[None if joins else source, None if forks else target, down].append((source, target))
    return list(groups.values())
