"""Horizontal positions: edges as short as can be, with the items of each row kept apart and in order.

Each link wishes its two ends to be in line, except that the arms of a branch wish to stand on either side of it, and
likewise those of a join. The best compromise is found once for boxes of a typical width, and from there in a few steps
for the real widths. Where several are equally good, two opposite ones are averaged, which centres a box between its
neighbours. The best compromise moves little when the widths change little.
"""

from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, replace
from random import Random

import numpy as np

from mirviz.layout.layers import Layers, Link
from mirviz.layout.shape import Edge, Floats, Ints
from mirviz.layout.simplex import RIGID, Tree, relax

BOX_MARGIN = 16.0
LANE_MARGIN = 6.0
TYPICAL_WIDTH = 300.0
FORCE = 2**30
MOST_ITEMS_REFITTED = 2_500
"""With more, the trees for the typical width are used as they are, and boxes that then collide are pushed apart."""
REFITTING_BUDGET = 400_000


@dataclass(frozen=True, eq=False)
class Arms:
    """The links that leave a branch, or those that enter a join. Those of one box are consecutive, in order."""

    links: Ints
    arms: Ints
    first: Ints
    last: Ints
    """Where the run of each entry starts and ends."""

    def offsets(self, reach: Floats) -> Floats:
        """How far each arm is from the middle of its run, if they stand side by side."""
        x = np.cumsum(2 * reach[self.arms]) - reach[self.arms]
        offsets: Floats = x - (x[self.first] + x[self.last]) / 2
        return offsets


@dataclass(frozen=True, eq=False)
class Columns:
    """The arcs of the trees are first the pairs of items that stand side by side, from left to right, then links."""

    trees: tuple[Tree, ...]
    pairs: int
    chain: Ints
    """For each item, the first of the straight run without branches that it is in."""
    branches: Arms
    joins: Arms
    refits: bool


def find_columns(layers: Layers, position: list[int], budget: int) -> Columns:
    """`position` is each item's place in the left-to-right order, and `budget` limits the search."""
    pairs = sorted(_side_by_side(layers, position), key=lambda pair: position[pair[0]])
    links = [link for links in layers.links for link in links]
    chain = _chains(layers, links)
    # A lane counts as an arm of a join only if it carries on a chain of boxes.
    solid = [
        (number, link.first, link.second)
        for number, link in enumerate(links, len(pairs))
        if not link.turns and chain[link.first] < layers.boxes and link.second < layers.boxes
    ]
    branches = _arms([(upper, position[lower], lower, number) for number, upper, lower in solid])
    joins = _arms([(lower, position[upper], upper, number) for number, upper, lower in solid])
    weights = [5 if chain[link.first] == chain[link.second] < layers.boxes else 1 for link in links]
    for number, _, _ in solid:
        weights[number - len(pairs)] += 3
    # What follows a loop stands under it, not under the lane that leads round it, or a run of loops would drift aside.
    sequels = [
        (bundle.sources[0], bundle.targets[0])
        for bundle, lane in zip(layers.bundles, layers.lanes, strict=True)
        if len(bundle.sources) == len(bundle.targets) == 1 and chain[bundle.targets[0]] == lane
    ]
    wishes = [(link.first, link.second) for link in links] + sequels
    trees = _first_trees(len(position), pairs, wishes, weights + [3] * len(sequels))
    columns = Columns(trees, len(pairs), np.array(chain, dtype=np.int64), branches, joins, refits=False)
    lengths = _lengths(columns, np.full(layers.boxes, TYPICAL_WIDTH))
    trees, best = zip(*(relax(tree, lengths, budget) for tree in trees), strict=True)
    return replace(columns, trees=trees, refits=all(best) and len(position) <= MOST_ITEMS_REFITTED)


def centres(columns: Columns, widths: Floats) -> Floats:
    """The middle of each item, in whole pixels from an arbitrary origin, given the width of each box."""
    lengths = _lengths(columns, widths)
    trees = [relax(tree, lengths, REFITTING_BUDGET)[0] if columns.refits else tree for tree in columns.trees]
    x = np.mean([tree.positions(lengths) for tree in trees], axis=0)
    lefts, rights, gaps = trees[0].tails[: columns.pairs], trees[0].heads[: columns.pairs], lengths[: columns.pairs]
    if (x[rights] - x[lefts] < gaps).any():
        x = (_pushed(x, lefts, rights, gaps) - _pushed(-x, rights[::-1], lefts[::-1], gaps[::-1])) / 2
    middles: Floats = np.floor(x)
    return middles


def _lengths(columns: Columns, widths: Floats) -> Floats:
    reach = np.full(len(columns.chain), LANE_MARGIN)
    reach[: len(widths)] = np.ceil(widths / 2) + BOX_MARGIN
    widest = np.zeros_like(reach)
    np.maximum.at(widest, columns.chain, reach)
    tree, pairs = columns.trees[0], columns.pairs
    lengths = np.zeros(len(tree.tails))
    lengths[:pairs] = reach[tree.tails[:pairs]] + reach[tree.heads[:pairs]]
    lengths[columns.branches.links] += columns.branches.offsets(widest[columns.chain])
    lengths[columns.joins.links] -= columns.joins.offsets(widest[columns.chain])
    return lengths


def _pushed(start: Floats, nears: Ints, fars: Ints, gaps: Floats) -> Floats:
    x = start.tolist()
    for near, far, gap in zip(nears.tolist(), fars.tolist(), gaps.tolist(), strict=True):
        if x[near] + gap > x[far]:
            x[far] = x[near] + gap
    return np.array(x)


def _side_by_side(layers: Layers, position: list[int]) -> list[Edge]:
    """The pairs of items that are next to each other in some row."""
    starting: list[list[int]] = [[] for _ in range(layers.rows + 1)]
    ending: list[list[int]] = [[] for _ in range(layers.rows + 1)]
    for item, place in enumerate(position):
        starting[layers.top[item]].append(place)
        ending[layers.bottom[item] + 1].append(place)
    item_at = np.argsort(position).tolist()
    row: list[int] = []
    pairs: dict[Edge, None] = {}
    for started, ended in zip(starting, ending, strict=True):
        for place in ended:
            del row[bisect_left(row, place)]
        for place in started:
            row.insert(bisect_left(row, place), place)
        for place in started + ended:
            at = bisect_left(row, place)
            for left in range(max(at - 1, 0), min(at + 1, len(row) - 1)):
                pairs[item_at[row[left]], item_at[row[left + 1]]] = None
    return list(pairs)


def _chains(layers: Layers, links: list[Link]) -> list[int]:
    downward = [(link.first, link.second) for link in links if not link.turns]
    below, above = Counter(upper for upper, _ in downward), Counter(lower for _, lower in downward)
    chain = list(range(len(layers.top)))
    for upper, lower in downward:
        if below[upper] == above[lower] == 1 and layers.bottom[upper] < layers.top[lower]:
            chain[lower] = chain[upper]
    return chain


def _arms(entries: list[tuple[int, int, int, int]]) -> Arms:
    boxes, _, arms, links = np.array(sorted(entries), dtype=np.int64).reshape(-1, 4).T
    return Arms(links, arms, boxes.searchsorted(boxes), boxes.searchsorted(boxes, side="right") - 1)


def _first_trees(count: int, pairs: list[Edge], links: list[Edge], weights: list[int]) -> tuple[Tree, ...]:
    """Two trees of links with no force in them, whose links lean a little in opposite ways."""
    around: list[list[tuple[int, int]]] = [[] for _ in range(count)]
    for arc, (one, other) in enumerate(links, len(pairs)):
        around[one].append((other, arc))
        around[other].append((one, arc))
    arcs = pairs + links
    parent, parent_arc = [-1] * count, [0] * count
    for root in range(count):
        if parent[root] >= 0:
            continue
        # A part that nothing joins to the rest is held near the entry by a faint link.
        parent[root], parent_arc[root] = 0, len(arcs)
        arcs.append((0, root))
        reached = [root]
        for item in reached:
            for other, arc in around[item]:
                if parent[other] < 0:
                    parent[other], parent_arc[other] = item, arc
                    reached.append(other)

    tails, heads = np.array(arcs, dtype=np.int64).reshape(-1, 2).T
    forces = np.full(len(arcs), FORCE // 8)
    forces[len(pairs) : len(pairs) + len(links)] = np.array(weights) * FORCE
    random = Random(0)
    lean = np.array([random.randrange(-FORCE // 1024, FORCE // 1024) for _ in arcs], dtype=np.int64)
    keeps_apart = np.arange(len(arcs)) < len(pairs)
    links_up = np.array([parent, parent_arc], dtype=np.int64)
    return tuple(
        Tree(
            tails, heads, np.where(keeps_apart, RIGID, forces + way), np.where(keeps_apart, 0, forces - way), *links_up
        )
        for way in (lean, -lean)
    )
