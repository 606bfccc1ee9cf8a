"""The left-to-right order that `dot` starts from: the graph's depth-first order, or the order of the step before.

An order is a key for each vertex. Only the keys of vertices that share a rank say anything about the picture.
"""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np

from mirviz.analysis.flow import Flow
from mirviz.layout.layers import NO_SEGMENT, Layers


def depth_first_order(layers: Layers, flow: Flow) -> list[int]:
    """Put successors from left to right, but a loop's body before its exits, and its back edges on its left."""
    top = layers.top
    children: list[list[tuple[int, int]]] = [[] for _ in top]
    back_edges: list[list[int]] = [[] for _ in top]
    for sources, targets, segment in layers.bundles:
        source, target = min(sources, key=top.__getitem__), min(targets, key=top.__getitem__)
        if top[target] <= top[source]:
            back_edges[target].append(segment)
            continue
        for child, end in [(segment, target)] * (segment != NO_SEGMENT) + [(each, each) for each in targets]:
            children[source].append((min(flow.depth(end), flow.depth(source)), child))

    keys: dict[int, int] = {}
    stack = sorted(range(layers.nodes), key=lambda node: (node > 0, top[node]))[::-1]
    while stack:
        if (vertex := stack.pop()) not in keys:
            for placed in [*sorted(back_edges[vertex], key=lambda segment: -layers.bottom[segment]), vertex]:
                keys[placed] = len(keys)
            stack += [child for _, child in sorted(children[vertex], key=lambda child: -child[0])][::-1]
    return [keys[vertex] for vertex in range(len(top))]


def vertex_names(layers: Layers, nodes: Sequence[int]) -> list[Hashable]:
    """Name the vertices so that a later graph can find them: a node by its id, a segment by its edges' shared end."""
    names: list[Hashable] = [*nodes, *(("hub", hub) for hub in range(layers.nodes - len(nodes)))]
    for sources, targets, segment in layers.bundles:
        if segment != NO_SEGMENT:
            forks, down = len(targets) > 1, layers.top[sources[0]] < layers.top[targets[0]]
            names.append((names[sources[0] if forks else targets[0]], forks, down))
    return names


def inherited_order(layers: Layers, old_x: Mapping[int, float], ties: list[int]) -> list[int]:
    """Keep old vertices where they were, and put each new one at the mean of its neighbours."""
    x = dict(old_x)
    neighbours: list[list[int]] = [[] for _ in ties]
    for links in layers.links:
        for link in links:
            neighbours[link.first].append(link.second)
            neighbours[link.second].append(link.first)
    reached = list(x)
    for vertex in reached:
        for other in neighbours[vertex]:
            if other not in x:
                around = [x[neighbour] for neighbour in neighbours[other] if neighbour in x]
                x[other] = sum(around) / len(around)
                reached.append(other)
    return list(np.lexsort((ties, [x.get(vertex, np.inf) for vertex in range(len(ties))])).argsort().tolist())
