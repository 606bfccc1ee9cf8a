"""The shortest path that shows a problem."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence


def shortest_path(start: int, onward: Callable[[int], Iterable[int]], is_end: Callable[[int], bool]) -> list[int]:
    """Blocks from `start` to the nearest at which `is_end` holds; empty if there is none."""
    came_from, waiting = {start: start}, deque([start])
    while waiting:
        block = waiting.popleft()
        if is_end(block):
            path = [block]
            while path[-1] != start:
                path.append(came_from[path[-1]])
            return path[::-1]
        for other in onward(block):
            if other not in came_from:
                came_from[other] = block
                waiting.append(other)
    return []


def route_text(path: Sequence[int]) -> str:
    """`bb.0 → bb.2 → bb.3`, without the middle of a long one."""
    names = [f"bb.{number}" for number in path]
    return " → ".join(names if len(names) <= 6 else (*names[:3], "…", *names[-2:]))
