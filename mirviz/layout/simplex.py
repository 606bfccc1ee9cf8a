"""Place points on a line so that weighted wishes for their distances are met as well as they can be.

An arc wishes its head to be a given length to the right of its tail. It pulls with one force when it is too long and
pushes with another when it is too short. This is the network simplex method: a spanning tree of arcs that have just
their length fixes all positions, and an arc that is ill served takes the place of the first one on its cycle to give
way. The forces do not depend on the lengths, so the tree found for one set of lengths is a good start for another.
Graphviz and networkx both have the method, but neither can start from a tree or stop at a budget.
"""

from dataclasses import dataclass

import numpy as np

from mirviz.layout.shape import Floats, Ints

RIGID = 2**60


@dataclass(frozen=True, eq=False)
class Tree:
    """A spanning tree rooted at point 0, with forces that balance at every point."""

    tails: Ints
    heads: Ints
    push: Ints
    pull: Ints
    """How much harder each arc could push, and how much harder pull."""
    parent: Ints
    parent_arc: Ints

    def positions(self, lengths: Floats) -> Floats:
        x = np.zeros(len(self.parent))
        arcs = self.parent_arc[1:]
        x[1:] = np.where(self.tails[arcs] == self.parent[1:], lengths[arcs], -lengths[arcs])
        # Each pass doubles the stretch of the path to the root that a point has summed.
        above = self.parent
        while above.any():
            x += x[above]
            above = above[above]
        return x


def relax(tree: Tree, lengths: Floats, budget: int) -> tuple[Tree, bool]:
    """A better tree for these lengths, and whether it is the best. `budget` limits the steps taken round cycles."""
    state = _Pivots(tree, lengths)
    while True:
        x = tree.positions(lengths)
        excess = x[tree.heads] - x[tree.tails] - lengths
        ill_served = np.flatnonzero(np.where(excess < 0, tree.push, tree.pull * (excess > 0)))
        if not len(ill_served) or budget <= 0:
            return tree, not len(ill_served)
        tree = Tree(tree.tails, tree.heads, *map(np.copy, (tree.push, tree.pull, tree.parent, tree.parent_arc)))
        budget -= len(lengths) // 16
        for arc in ill_served[np.argsort(-np.abs(excess[ill_served]), kind="stable")].tolist():
            budget -= state.pivot(arc)
            if budget <= 0:
                break
        state.store(tree)


class _Pivots:
    """A tree as lists, which are quicker than arrays to walk."""

    def __init__(self, tree: Tree, lengths: Floats) -> None:
        self.tails: list[int] = tree.tails.tolist()
        self.heads: list[int] = tree.heads.tolist()
        self.push: list[int] = tree.push.tolist()
        self.pull: list[int] = tree.pull.tolist()
        self.parent: list[int] = tree.parent.tolist()
        self.parent_arc: list[int] = tree.parent_arc.tolist()
        self.lengths: list[float] = lengths.tolist()
        self.changed: set[int] = set()
        self.moved: set[int] = set()

    def store(self, tree: Tree) -> None:
        arcs, points = list(self.changed), list(self.moved)
        tree.push[arcs], tree.pull[arcs] = [self.push[arc] for arc in arcs], [self.pull[arc] for arc in arcs]
        tree.parent[points] = [self.parent[point] for point in points]
        tree.parent_arc[points] = [self.parent_arc[point] for point in points]
        self.changed, self.moved = set(), set()

    def pivot(self, entering: int) -> int:
        """Let an arc into the tree if it is still ill served. Returns the length of its cycle."""
        tails, parent_arc, lengths = self.tails, self.parent_arc, self.lengths
        from_tail, from_head = self._paths_to_meeting(tails[entering], self.heads[entering])
        # The cycle runs along the entering arc, up from its head and down to its tail.
        along = [entering]
        against: list[int] = []
        for point in from_head:
            (along if tails[parent_arc[point]] == point else against).append(parent_arc[point])
        for point in from_tail:
            (against if tails[parent_arc[point]] == point else along).append(parent_arc[point])
        steps = len(along) + len(against)
        shortfall = sum([lengths[arc] for arc in along]) - sum([lengths[arc] for arc in against])
        gives, takes = (self.push, self.pull) if shortfall > 0 else (self.pull, self.push)
        if not shortfall or not gives[entering]:
            return steps

        force, leaving = min([(gives[arc], arc) for arc in along] + [(takes[arc], arc) for arc in against])
        for arc in along:
            gives[arc] -= force
            takes[arc] += force
        for arc in against:
            gives[arc] += force
            takes[arc] -= force
        self.changed.update(along, against)
        for path, anchor in ((from_tail, self.heads[entering]), (from_head, tails[entering])):
            if leaving in [parent_arc[point] for point in path]:
                self._rehang(path, anchor, entering, leaving)
                break
        return steps

    def _paths_to_meeting(self, one: int, other: int) -> tuple[list[int], list[int]]:
        """The points from each of the two up to their common ancestor, without it."""
        parent = self.parent
        ones, others = {one: 0}, {other: 0}
        while one not in others and other not in ones:
            one, other = parent[one], parent[other]
            ones.setdefault(one, len(ones))
            others.setdefault(other, len(others))
        meeting = one if one in others and (other not in ones or ones[one] <= ones[other]) else other
        return list(ones)[: ones[meeting]], list(others)[: others[meeting]]

    def _rehang(self, path: list[int], anchor: int, arc: int, leaving: int) -> None:
        for point in path:
            self.moved.add(point)
            self.parent[point], anchor = anchor, point
            self.parent_arc[point], arc = arc, self.parent_arc[point]
            if arc == leaving:
                return
