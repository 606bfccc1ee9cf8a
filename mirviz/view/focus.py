"""Compute parts of a function to show alone or to fold, as block ids."""

from collections.abc import Iterable

from mirviz.analysis.flow import Loop, flow
from mirviz.mir import Block, Function
from mirviz.view.chosen_value import chosen_operands
from mirviz.view.viewpoint import Viewpoint

_MOST_NEIGHBOURS = 40


def neighbourhood(function: Function, block: Block, distance: int = 2) -> frozenset[int]:
    """Return the blocks within `distance` edges of one, in either direction; only the nearest if there are many."""
    shape, found = flow(function), {block.number: 0}
    queue = [block.number]
    for number in queue:
        for other in (*shape.successors[number], *shape.predecessors[number]) if found[number] < distance else ():
            if other not in found and len(found) < _MOST_NEIGHBOURS * distance:
                found[other] = found[number] + 1
                queue.append(other)
    return frozenset(_ids(function, found))


def innermost_loop_blocks(function: Function, block: Block) -> tuple[int, ...]:
    """Return the innermost loop that holds a block, header first. It is empty if there is none."""
    loop = flow(function).innermost_loop.get(block.number)
    return loop_blocks(function, loop) if loop else ()


def loop_blocks(function: Function, loop: Loop) -> tuple[int, ...]:
    return _ids(function, (loop.header, *sorted(loop.blocks - {loop.header})))


def dominated_blocks(function: Function, block: Block) -> tuple[int, ...]:
    """Return a block and all the blocks that it dominates."""
    children, numbers = flow(function).dominated, [block.number]
    for number in numbers:
        numbers += children.get(number, ())
    return _ids(function, numbers)


def blocks_naming_value(viewpoint: Viewpoint) -> frozenset[int]:
    """Return the blocks that define or use the chosen value."""
    return frozenset(_ids(viewpoint.function, (site.at.block for site, _ in chosen_operands(viewpoint))))


def _ids(function: Function, numbers: Iterable[int]) -> tuple[int, ...]:
    return tuple(function.by_number[number].id for number in numbers)
