"""Give each node a row.

A depth-first search finds the edges that close loops. Without them the graph is acyclic, and a node goes one row below
its lowest predecessor. Two rules make the picture read like the source: what follows a loop goes below the loop's
body, and the cases of a very wide switch wrap into several rows.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import isqrt

from mirviz.analysis.forest import root_of

WIDEST_ROW = 40
TALLEST_BAND = 12


@dataclass(frozen=True)
class Ranks:
    rank: list[int]
    loop_depth: list[int]


@dataclass(frozen=True)
class _Search:
    preorder: list[int]
    start: list[int]
    end: list[int]

    def descends(self, node: int, ancestor: int) -> bool:
        return self.start[ancestor] <= self.start[node] < self.end[ancestor]


def assign_ranks(successors: Sequence[Sequence[int]], boxes: int) -> Ranks:
    """Rank nodes 0, 1, …; those from `boxes` on are junctions, which take no row of their own."""
    count = len(successors)
    predecessors: list[list[int]] = [[] for _ in successors]
    for node, targets in enumerate(successors):
        for target in targets:
            predecessors[target].append(node)
    roots = [node for node in range(1, count) if not predecessors[node]]
    search = _search(successors, [0, *roots, *range(count)] if count else [])
    header = _loop_headers(predecessors, search)
    latches = [[source for source in predecessors[node] if search.descends(source, node)] for node in range(count)]
    depth = [0] * count
    for node in search.preorder:
        depth[node] = (depth[header[node]] if header[node] >= 0 else 0) + bool(latches[node])

    onward = [[to for to in targets if not search.descends(node, to)] for node, targets in enumerate(successors)]
    waiting = [len(sources) - len(closing) for sources, closing in zip(predecessors, latches, strict=True)]

    # Node `count + h` stands for the bottom of the loop that h heads.
    below: list[list[tuple[int, int]]] = [[] for _ in range(2 * count)]
    for node, (targets, forward) in enumerate(zip(successors, onward, strict=True)):
        below[node] += [(target, row + (target < boxes)) for target, row in _wrapped(forward, onward, waiting)]
        loop = node if latches[node] else header[node]
        if loop < 0:
            continue
        below[node].append((count + loop, 0))
        if loop == node and header[node] >= 0:
            below[count + node].append((count + header[node], 0))
        # A side exit's own block stays beside its branch, as a `break` or `return` does in the source.
        tests_loop = loop == node or len(forward) < len(targets)
        for target in forward:
            outer = header[target]
            if outer != loop and (tests_loop or len(predecessors[target]) > 1):
                left = _outermost_left(loop, outer, header, depth)
                if left >= 0:
                    below[count + left].append((target, 1))

    rank = [0] * (2 * count)
    for root, row in _wrapped(roots, onward, waiting):
        rank[root] = row
    _push_down(rank, below)
    for root in roots:
        rank[root] = min((rank[target] - rows for target, rows in below[root]), default=rank[root])
    row_of = {used: row for row, used in enumerate(sorted(set(rank[:boxes])))}
    return Ranks([row_of[used] for used in rank[:boxes]], depth[:boxes])


def _wrapped(cases: list[int], onward: list[list[int]], waiting: list[int]) -> Iterator[tuple[int, int]]:
    """Each case with its row, from 0. Too many for one row go in bands, each below the bodies of the band before."""
    if len(cases) <= WIDEST_ROW:
        yield from ((case, 0) for case in cases)
        return
    heights = [_body_height(case, onward, waiting) for case in cases]
    columns = max(WIDEST_ROW // 3, isqrt(sum(heights)))
    row = 0
    for first in range(0, len(cases), columns):
        yield from ((case, row) for case in cases[first : first + columns])
        row += max(heights[first : first + columns])


def _body_height(case: int, onward: list[list[int]], waiting: list[int]) -> int:
    """The rows of the nodes that can only be reached through this case; `waiting` counts forward predecessors."""
    arrived: Counter[int] = Counter()
    row = [case]
    for height in range(1, TALLEST_BAND):
        targets = [target for node in row for target in onward[node]]
        arrived.update(targets)
        row = [target for target in set(targets) if arrived[target] == waiting[target]]
        if not row:
            return height
    return TALLEST_BAND


def _search(successors: Sequence[Sequence[int]], roots: list[int]) -> _Search:
    search = _Search([], [-1] * len(successors), [0] * len(successors))
    stack = roots[::-1]
    while stack:
        node = stack.pop()
        if node < 0:
            search.end[~node] = len(search.preorder)
        elif search.start[node] < 0:
            search.start[node] = len(search.preorder)
            search.preorder.append(node)
            stack.append(~node)
            stack.extend(reversed(successors[node]))
    return search


def _loop_headers(predecessors: list[list[int]], search: _Search) -> list[int]:
    """The header of the innermost loop around each node, its own aside, or -1. Havlak's way, so irreducible too."""
    header = [-1] * len(predecessors)
    outermost: dict[int, int] = {}
    entering = [
        {source for source in sources if not search.descends(source, node)} for node, sources in enumerate(predecessors)
    ]
    for node in reversed(search.preorder):
        work = [source for source in predecessors[node] if search.descends(source, node)]
        while work:
            source = work.pop()
            if not search.descends(source, node):
                entering[node].add(source)
            elif (member := root_of(outermost, source)) != node:
                header[member] = outermost[member] = node
                work.extend(entering[member])
                entering[member].clear()
    return header


def _outermost_left(loop: int, outer: int, header: list[int], depth: list[int]) -> int:
    """The outermost loop that an edge from inside `loop` to inside `outer` leaves, or -1."""
    left = -1
    # Nests deeper than any real one keep the cost linear, at the price of an exit drawn a little early.
    for _ in range(64):
        if loop == outer or loop < 0:
            break
        if outer >= 0 and depth[outer] > depth[loop]:
            outer = header[outer]
        else:
            left, loop = loop, header[loop]
    return left


def _push_down(rank: list[int], below: list[list[tuple[int, int]]]) -> None:
    for node in topological([[target for target, _ in targets] for targets in below]):
        for target, rows in below[node]:
            rank[target] = max(rank[target], rank[node] + rows)


def topological(successors: Sequence[Sequence[int]]) -> list[int]:
    """Nodes 0, 1, … with each before its successors. Several times faster than building a networkx graph to ask."""
    waiting = [0] * len(successors)
    for targets in successors:
        for target in targets:
            waiting[target] += 1
    ready = [node for node, count in enumerate(waiting) if not count]
    for node in ready:
        for target in successors[node]:
            waiting[target] -= 1
            if not waiting[target]:
                ready.append(target)
    return ready
