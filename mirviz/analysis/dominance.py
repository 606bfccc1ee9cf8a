"""Dominance between points in the code. It differs from that between blocks where control leaves a block midway."""

from collections.abc import Callable
from functools import cache, partial

from mirviz.analysis.flow import flow
from mirviz.mir import At, Function
from mirviz.mir.analyses import per_function
from mirviz.semantics.control import side_exits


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
