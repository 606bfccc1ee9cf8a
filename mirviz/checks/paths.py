"""Find and print the shortest path of blocks that shows a problem."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

_Node = TypeVar("_Node")


def shortest_path(
    start: _Node, onward: Callable[[_Node], Iterable[_Node]], is_end: Callable[[_Node], bool]
) -> list[_Node]:
    """Return the blocks or edges from `start` to the nearest at which `is_end` holds; empty if there is none."""
    parents, waiting = {start: start}, deque([start])
    while waiting:
        block = waiting.popleft()
        if is_end(block):
            path = [block]
            while path[-1] != start:
                path.append(parents[path[-1]])
            return path[::-1]
        for other in onward(block):
            if other not in parents:
                parents[other] = block
                waiting.append(other)
    return []


def path_text(path: Sequence[int]) -> str:
    """Format a path as `bb.0 → bb.2 → bb.3`, leaving out the middle of a long one."""
    names = [f"bb.{number}" for number in path]
    return " → ".join(names if len(names) <= 6 else (*names[:3], "…", *names[-2:]))
