"""Dominance frontiers, and dominance between points in the code.

The latter differs from dominance between blocks where control leaves a block midway.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial

from mirviz.analysis.flow import Flow, flow
from mirviz.mir import At, Function
from mirviz.mir.analyses import per_function
from mirviz.semantics.control import side_exits


def frontier_climbs(shape: Flow) -> Iterator[tuple[int, int, list[int]]]:
    """Yield each edge into a join: the join, the predecessor, and the blocks whose frontiers the edge adds it to.

    Those lie on the way up the tree from the predecessor to the join's parent. The climb ends sooner where an earlier
    edge's has passed. An entry that a branch leads back to is a join too.
    """
    parents = shape.immediate_dominators
    for join, predecessors in shape.predecessors.items():
        sources = [source for source in predecessors if source in shape.reachable]
        passed = {parents.get(join)}
        for source in sources if len(sources) > 1 or join == shape.entry else ():
            climbed: list[int] = []
            block: int | None = source
            while block is not None and block not in passed:
                climbed.append(block)
                block = parents.get(block)
            passed.update(climbed)
            yield join, source, climbed


@per_function
def dominance_frontiers(function: Function) -> Mapping[int, list[int]]:
    """Return each reachable block's frontier, in layout order."""
    shape = flow(function)
    found: dict[int, list[int]] = {block: [] for block in shape.order}
    for join, _, climbed in frontier_climbs(shape):
        for block in climbed:
            found[block].append(join)
    return found


def dominates(function: Function, above: At, below: At) -> bool:
    """Return whether every path from the entry to just before `below` has passed the point just before `above`."""
    if above.block == below.block:
        return above.position <= below.position
    if not flow(function).dominates(above.block, below.block):
        return False
    exits = (side for side in side_exits(function).get(above.block, ()) if side.position < above.position)
    return not any(below.block in _reached_by_edge(function)(above.block, side.successor) for side in exits)


def runs_before(function: Function, earlier: At, later: At) -> bool:
    """Return whether the instruction at `earlier` has run on every path to the one at `later`."""
    return earlier != later and dominates(function, earlier, later)


@per_function
def _reached_by_edge(function: Function) -> Callable[[int, int], frozenset[int]]:
    return cache(partial(_reached, function))


def _reached(function: Function, source: int, successor: int) -> frozenset[int]:
    """Return the blocks that `source` dominates and that an edge from it leads to, without passing it again."""
    shape, work, found = flow(function), [successor], set()
    for block in work:
        if block != source and block not in found and shape.dominates(source, block):
            found.add(block)
            work += shape.successors[block]
    return frozenset(found)
