"""Horizontal coordinates: edges as short as can be, with the vertices of each rank kept apart and in order.

`dot` solves this once for each graph, with boxes of a typical width, by its network simplex method. The constraints
that are tight in its solution form a spanning tree. At each step the same tree gives coordinates for the real widths,
and boxes that then collide are pushed apart. So a step takes linear time, and boxes move little when widths change.
"""

from bisect import bisect_left, insort
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate, pairwise
from math import inf

import numpy as np

from mirviz.layout.graph import Edge, Floats
from mirviz.layout.graphviz import node_attribute
from mirviz.layout.layers import Layers

TYPICAL_WIDTH = 300.0
_NODE_MARGIN, _SEGMENT_MARGIN = 16, 6
#: `dot` takes time in the square of the number of constraints. This is the limit for all parts of a graph together.
_BUDGET = 20_000**2
#: In a part with more constraints, holding each vertex near its old place would take too long.
_MOST_HELD = 5_000
_LINK_WEIGHT, _STAY_WEIGHT = 16, 10


@dataclass(frozen=True, eq=False)
class Constraints:
    """Each asks for its head to be some distance right of its tail.

    The first `pairs` keep two neighbours in a rank apart, and must be met. The others straighten a link.
    """

    ends: list[Edge]
    weights: list[int]
    pairs: int
    #: For each vertex, the first of the straight run without branches that it is in.
    chain: list[int]
    #: For each branch (sign 1) and join (sign -1), its arms from left to right, each as a constraint and a vertex.
    fans: list[tuple[int, list[tuple[int, int]]]]

    def distances(self, widths: Floats) -> list[int]:
        """Return each constraint's distance. The arms of a branch or a join stand side by side, centred on it."""
        reach = (np.ceil(widths / 2).astype(int) + _NODE_MARGIN).tolist()
        reach += [_SEGMENT_MARGIN] * (len(self.chain) - len(reach))
        widest = np.zeros(len(reach), dtype=int)
        np.maximum.at(widest, self.chain, reach)
        room = widest[self.chain].tolist()
        distances = [reach[left] + reach[right] for left, right in self.ends[: self.pairs]]
        distances += [0] * (len(self.ends) - self.pairs)
        for sign, arms in self.fans:
            middles = list(accumulate((room[a] + room[b] for (_, a), (_, b) in pairwise(arms)), initial=0))
            for (number, _), middle in zip(arms, middles, strict=True):
                distances[number] += sign * (middle - middles[-1] // 2)
        return distances


@dataclass(frozen=True, eq=False)
class Columns:
    constraints: Constraints
    #: The spanning tree from the root down: a parent, a child, their constraint, its direction, and its slack.
    tree: list[tuple[int, int, int, int, int]]

    def centres(self, widths: Floats) -> Floats:
        """Return the centre of each vertex, in whole pixels from an arbitrary origin, given each node's width."""
        constraints, distances = self.constraints, self.constraints.distances(widths)
        x = [0.0] * len(constraints.chain)
        for parent, child, number, sign, slack in self.tree:
            x[child] = x[parent] + sign * (distances[number] + slack)
        pairs = list(zip(constraints.ends[: constraints.pairs], distances, strict=False))
        # Segments give way first, so that boxes stay in line where they can.
        for first_movable in (len(widths), 0):
            x = _separated(x, pairs, first_movable)
        centres: Floats = np.floor(x)
        return centres


def _separated(x: list[float], pairs: list[tuple[Edge, int]], first_movable: int) -> list[float]:
    """Push colliding vertices to the right, and separately to the left, and combine the two."""
    right_x, left_x = list(x), list(x)
    for (left, right), gap in pairs:
        if right >= first_movable:
            right_x[right] = max(right_x[right], right_x[left] + gap)
    for (left, right), gap in reversed(pairs):
        if left >= first_movable:
            left_x[left] = min(left_x[left], left_x[right] - gap)
    moves = zip(x, left_x, right_x, strict=True)
    return [low + high - old if first_movable else (low + high) / 2 for old, low, high in moves]


def find_columns(layers: Layers, position: list[int], old_x: Mapping[int, float], use_dot: bool) -> Columns:
    """`position` is each vertex's place in the left-to-right order, and `old_x` where it was in the graph before."""
    import networkx

    constraints = _constraints(layers, position)
    ends, weights = constraints.ends, constraints.weights
    slack = _slack(constraints, constraints.distances(np.full(layers.nodes, TYPICAL_WIDTH)), old_x) if use_dot else {}

    def looseness(number: int) -> tuple[float, int]:
        """Where `dot` was not asked, the links count as tight."""
        return abs(slack.get(number, inf if number < constraints.pairs else 0)), -weights[number]

    joined: networkx.utils.UnionFind[int] = networkx.utils.UnionFind()
    forest: networkx.Graph[int] = networkx.Graph()
    for number in sorted(range(len(ends)), key=looseness):
        tail, head = ends[number]
        if joined[tail] != joined[head]:
            joined.union(tail, head)
            forest.add_edge(tail, head, number=number)
    arcs = ((parent, child, forest[parent][child]["number"]) for parent, child in networkx.dfs_edges(forest))
    return Columns(constraints, [(a, b, n, 1 if ends[n][0] == a else -1, slack.get(n, 0)) for a, b, n in arcs])


def _slack(constraints: Constraints, distances: list[int], old_x: Mapping[int, float]) -> dict[int, int]:
    """Return by how much each constraint exceeds its distance. Parts that meet in one vertex are solved separately."""
    import networkx

    between = defaultdict(list)
    for number, ends in enumerate(constraints.ends):
        between[frozenset(ends)].append(number)
    slack, budget = {}, _BUDGET
    for part in sorted(networkx.biconnected_component_edges(networkx.Graph(constraints.ends)), key=len):
        numbers = sorted(number for ends in part for number in between[frozenset(ends)])
        if len(numbers) == 1 or (budget := budget - len(numbers) ** 2) < 0:
            continue
        # This is the auxiliary graph of Gansner et al., in which a rank is an x coordinate.
        statements = ["phase=1"]
        for number in numbers:
            (tail, head), distance = constraints.ends[number], distances[number]
            if number < constraints.pairs:
                statements.append(f"{tail} -> {head} [minlen={distance}]")
            else:
                statements += _spring(tail, head, distance, constraints.weights[number], f"link{number}")
        old = sorted({vertex for ends in part for vertex in ends if vertex in old_x})
        for vertex in old if len(numbers) <= _MOST_HELD else ():
            statements += _spring(-1, vertex, int(old_x[vertex] - old_x[old[0]]), _STAY_WEIGHT, f"old{vertex}")
        x = node_attribute("dot", statements, "rank")
        for number in numbers:
            tail, head = constraints.ends[number]
            slack[number] = int(x[str(head)]) - int(x[str(tail)]) - distances[number]
    return slack


def _spring(tail: int, head: int, distance: int, weight: int, name: str) -> list[str]:
    """Return two DOT edges whose total length is least when `head` is `distance` right of `tail`."""
    return [
        f"{name} -> {end} [minlen={max(gap, 0)}, weight={weight}]" for end, gap in ((tail, -distance), (head, distance))
    ]


def _constraints(layers: Layers, position: list[int]) -> Constraints:
    ends = sorted(set(_side_by_side(layers, position)), key=lambda pair: (position[pair[0]], position[pair[1]]))
    pairs, weights = len(ends), [0] * len(ends)
    links = [link for links in layers.links for link in links]
    downward = [(link.first, link.second) for link in links if not link.turns]
    below, above = Counter(upper for upper, _ in downward), Counter(lower for _, lower in downward)
    chain = list(range(len(position)))
    for upper, lower in downward:
        if below[upper] == above[lower] == 1 and layers.bottom[upper] < layers.top[lower]:
            chain[lower] = chain[upper]

    fans = defaultdict(list)
    for link in sorted(links, key=lambda link: (position[link.first], position[link.second])):
        upper, lower = link.first, link.second
        # A segment counts as an arm of a join only if it continues a chain of nodes.
        if is_arm := not link.turns and max(chain[upper], lower) < layers.nodes:
            fans[upper, 1].append((len(ends), lower))
            fans[lower, -1].append((len(ends), upper))
        ends.append((upper, lower))
        weights.append(_LINK_WEIGHT * (1 + 3 * is_arm + 4 * (chain[upper] == chain[lower] < layers.nodes)))
    # What follows a loop stands under it, not under the segment that leads round it, or a run of loops would drift.
    for sources, targets, segment in layers.bundles:
        if len(sources) == len(targets) == 1 and chain[targets[0]] == segment:
            ends.append((sources[0], targets[0]))
            weights.append(3 * _LINK_WEIGHT)
    return Constraints(ends, weights, pairs, chain, [(sign, fan) for (_, sign), fan in fans.items() if fan[1:]])


def _side_by_side(layers: Layers, position: list[int]) -> Iterator[Edge]:
    """Yield the vertices that are neighbours in some rank. Only the places where a rank changes are looked at."""
    row: list[int] = []
    for started, ended in zip(layers.starting, layers.ending, strict=True):
        for vertex in ended:
            del row[bisect_left(row, position[vertex], key=position.__getitem__)]
        for vertex in started:
            insort(row, vertex, key=position.__getitem__)
        for vertex in started + ended:
            at = bisect_left(row, position[vertex], key=position.__getitem__)
            yield from pairwise(row[max(at - 1, 0) : at + 2])
