"""Rank the nodes and decide which edges travel together.

Most edges between neighbouring rows travel alone. Long edges to one target share a trunk, and so do the back edges of
one loop and the edges of a wide switch. Where many nodes each jump to many of the same targets, as the handlers of a
threaded interpreter do, all those edges go through one hub, so that the cost follows the nodes and not the edges.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from mirviz.analysis.forest import root_of
from mirviz.layout.ranks import Ranks, assign_ranks
from mirviz.layout.shape import Ints

MOST_PORTS = 10
"""A node with more edges than this on one side gathers them on a bus."""
HUB_DEGREE = 6
HUB_EDGES = 200


@dataclass(frozen=True)
class Bundle:
    """Only a hub has both several sources and several targets."""

    sources: list[int]
    targets: list[int]

    @property
    def is_hub(self) -> bool:
        return len(self.sources) > 1 and len(self.targets) > 1


def bundle_edges(count: int, sources: Ints, targets: Ints) -> tuple[Ranks, list[Bundle], Ints]:
    """The nodes' ranks, the bundles, and the bundle of each edge."""
    bundle_of = _hub_of_edges(count, sources, targets)
    hubs = [
        Bundle(np.unique(sources[edges]).tolist(), np.unique(targets[edges]).tolist())
        for edges in (bundle_of == hub for hub in range(bundle_of.max(initial=-1) + 1))
    ]
    plain = np.flatnonzero(bundle_of < 0)
    edges = list(zip(sources[plain].tolist(), targets[plain].tolist(), strict=True))

    successors: list[list[int]] = [[] for _ in range(count)]
    for source, target in edges:
        successors[source].append(target)
    for hub in hubs:
        for source in hub.sources:
            successors[source].append(len(successors))
        successors.append(hub.targets)
    ranks = assign_ranks(successors, count)

    rank = ranks.rank
    fan_out = Counter((source, rank[target] > rank[source]) for source, target in edges)
    fan_in = Counter(target for source, target in edges if rank[target] == rank[source] + 1)
    groups: dict[tuple[int | None, int | None, bool], list[int]] = {}
    for position, (source, target) in enumerate(edges):
        down = rank[target] > rank[source]
        if fan_out[source, down] > MOST_PORTS:
            groups.setdefault((source, None, down), []).append(position)
        elif rank[target] != rank[source] + 1 or fan_in[target] > MOST_PORTS:
            groups.setdefault((None, target, down), []).append(position)
        else:
            groups[source, target, down] = [position]

    bundles = hubs
    numbers = [0] * len(edges)
    for members in groups.values():
        for position in members:
            numbers[position] = len(bundles)
        starts, ends = zip(*[edges[position] for position in members], strict=True)
        bundles.append(Bundle(list(dict.fromkeys(starts)), list(dict.fromkeys(ends))))
    bundle_of[plain] = numbers
    return ranks, bundles, bundle_of


def _hub_of_edges(count: int, sources: Ints, targets: Ints) -> Ints:
    """Number the large connected sets of edges that run from a wide switch to a target of many such; -1 for others."""
    dense = np.bincount(sources, minlength=count)[sources] >= HUB_DEGREE
    dense &= np.bincount(targets[dense], minlength=count)[targets] >= HUB_DEGREE // 2
    hub_of = np.full(len(sources), -1, dtype=np.int64)
    if dense.sum() < HUB_EDGES:
        return hub_of
    starts, ends = sources[dense], targets[dense]
    # Sources that share a target belong together: join each to one source of that target.
    delegate = np.zeros(count, dtype=np.int64)
    delegate[ends] = starts
    together: dict[int, int] = {}
    for pair in np.unique(starts * count + delegate[ends]).tolist():
        low, high = sorted(root_of(together, node) for node in divmod(pair, count))
        if low != high:
            together[high] = low
    component = np.array([root_of(together, node) for node in range(count)])
    large = np.bincount(component[starts], minlength=count) >= HUB_EDGES
    hub_of[dense] = np.where(large, np.cumsum(large) - 1, -1)[component[starts]]
    return hub_of
