"""First guesses at the left-to-right order, in linear time: from the graph alone, or from the step before.

An order is a key for each item. Only the keys of items that share a row say anything about the picture.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass

from mirviz.layout.layers import NO_LANE, Layers


@dataclass(frozen=True)
class Places:
    """What an ordering hands on to the next."""

    x: Mapping[Hashable, float]
    """Where each item, by name, would be if all boxes had one size."""
    rank: Mapping[int, int]


def item_names(layers: Layers) -> list[Hashable]:
    """Names that outlast a change of shape: a box's node, and for a lane the node that its edges share."""
    names: list[Hashable] = list(layers.nodes)
    for bundle, lane in zip(layers.bundles, layers.lanes, strict=True):
        if lane != NO_LANE:
            forks = len(bundle.targets) > 1
            shared = bundle.sources[0] if forks else bundle.targets[0]
            down = layers.top[bundle.sources[0]] < layers.top[bundle.targets[0]]
            names.append((layers.nodes[shared], forks, down, bundle.is_hub))
    return names


def depth_first(layers: Layers) -> list[float]:
    """Successors go from left to right, but a loop's body comes before its exits, with its back edges on its left."""
    top, depth = layers.top, layers.loop_depth
    children: list[list[tuple[int, int]]] = [[] for _ in top]
    beside: list[list[int]] = [[] for _ in top]
    for bundle, lane in zip(layers.bundles, layers.lanes, strict=True):
        source, target = min(bundle.sources, key=top.__getitem__), min(bundle.targets, key=top.__getitem__)
        if top[target] <= top[source]:
            beside[target].append(lane)
            continue
        if lane != NO_LANE:
            children[source].append((min(depth[target], depth[source]), lane))
        for target in bundle.targets:
            children[source].append((min(depth[target], depth[source]), target))

    keys = [-1.0] * len(top)
    seen = 0
    stack = sorted(range(layers.boxes), key=lambda box: (box > 0, top[box]))[::-1]
    while stack:
        item = stack.pop()
        if keys[item] < 0:
            for placed in [*sorted(beside[item], key=lambda lane: -layers.bottom[lane]), item]:
                keys[placed] = seen
                seen += 1
            stack += [child for _, child in sorted(children[item], key=lambda child: -child[0])][::-1]
    return keys


def inherited(layers: Layers, places: Places) -> list[float]:
    """Survivors stay where they were, and a new item goes where the items that it is joined to are."""
    known = {item: places.x[name] for item, name in enumerate(item_names(layers)) if name in places.x}
    joined: list[list[int]] = [[] for _ in layers.top]
    for links in layers.links:
        for link in links:
            joined[link.first].append(link.second)
            joined[link.second].append(link.first)
    reached = list(known)
    for item in reached:
        for other in joined[item]:
            if other not in known:
                around = [known[neighbour] for neighbour in joined[other] if neighbour in known]
                known[other] = sum(around) / len(around)
                reached.append(other)
    far_right = max(known.values(), default=0) + 1
    ties = depth_first(layers)
    return ranked([(known.get(item, far_right), tie) for item, tie in enumerate(ties)])


def old_rows(layers: Layers, places: Places) -> list[list[int]]:
    """The boxes that shared a row and still do, from left to right as they were. Their order must not change."""
    rows: dict[tuple[int, int], list[int]] = {}
    for box, node in enumerate(layers.nodes):
        if node in places.rank:
            rows.setdefault((places.rank[node], layers.top[box]), []).append(box)
    return [sorted(row, key=lambda box: places.x[layers.nodes[box]]) for row in rows.values() if len(row) > 1]


def ranked(keys: list[float] | list[tuple[float, float]]) -> list[float]:
    """The same order, with the keys 0, 1, 2, …"""
    places = [0.0] * len(keys)
    for place, item in enumerate(sorted(range(len(keys)), key=keys.__getitem__)):
        places[item] = place
    return places
