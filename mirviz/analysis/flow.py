"""The shape of the CFG: predecessors, dominators and loops, all by block number.

Most passes leave the shape alone, so the work is done once for each shape and shared between steps.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, reduce
from heapq import heappop, heappush

from mirviz.analysis.union_find import root_of
from mirviz.mir import Function
from mirviz.mir.analyses import per_function


@dataclass(eq=False)
class Loop:
    """A natural loop, as LLVM finds them: a cycle with several entries is not one."""

    header: int
    latches: tuple[int, ...]
    parent: "Loop | None" = None
    children: list["Loop"] = field(default_factory=list)
    #: The blocks that are in no inner loop, header first.
    own_blocks: list[int] = field(default_factory=list)
    depth: int = 1

    @cached_property
    def blocks(self) -> frozenset[int]:
        loops = [self]
        for loop in loops:
            loops += loop.children
        return frozenset(block for loop in loops for block in loop.own_blocks)


class Flow:
    def __init__(self, successors: Mapping[int, tuple[int, ...]]) -> None:
        """`successors` is in layout order, the entry first."""
        self.successors = {
            block: tuple(target for target in dict.fromkeys(targets) if target in successors)
            for block, targets in successors.items()
        }
        self.entry = next(iter(successors), 0)

    @cached_property
    def predecessors(self) -> Mapping[int, list[int]]:
        found: dict[int, list[int]] = {block: [] for block in self.successors}
        for block, targets in self.successors.items():
            for target in targets:
                found[target].append(block)
        return found

    @cached_property
    def order(self) -> list[int]:
        """The reachable blocks in reverse postorder: but for back edges, each comes after its predecessors."""
        return _postorder(self.successors, self.entry)[::-1] if self.successors else []

    @cached_property
    def rank(self) -> Mapping[int, int]:
        """Each reachable block's place in `order`."""
        return {block: index for index, block in enumerate(self.order)}

    @cached_property
    def reachable(self) -> frozenset[int]:
        return frozenset(self.order)

    def reachable_from(self, block: int) -> set[int]:
        """The blocks that can run after this one, which is among them only if it is in a cycle."""
        return {later for successor in self.successors[block] for later in _postorder(self.successors, successor)}

    @cached_property
    def immediate_dominators(self) -> Mapping[int, int]:
        """For each reachable block but the entry.

        An edge back to a block that dominates its source changes nothing, yet would cost a climb through the whole
        loop. So the edges that lead backwards are taken in only if one of them turns out not to be such an edge.
        """
        rank = self.rank
        # With the deepest predecessors first, a join of thousands of them takes one climb up the tree, not one each.
        edges = [(block, to) for block in reversed(self.order) for to in self.successors[block]]
        found = self._dominators([(block, to) for block, to in edges if rank[block] < rank[to]])
        spans = _spans(self._children(found), self.entry)
        if all(_encloses(spans[to], spans[block]) for block, to in edges if rank[block] >= rank[to]):
            return found
        return self._dominators(edges)

    def _dominators(self, edges: list[tuple[int, int]]) -> Mapping[int, int]:
        """Cooper, Harvey and Kennedy's iteration. networkx has it too, but its import would slow every command."""
        rank, found, has_changed = self.rank, {self.entry: self.entry}, True
        sources: dict[int, list[int]] = {block: [] for block in self.order}
        for block, to in edges:
            sources[to].append(block)

        def common(one: int, other: int) -> int:
            while one != other:
                one, other = (found[one], other) if rank[one] > rank[other] else (one, found[other])
            return one

        while has_changed:
            has_changed = False
            for block in self.order[1:]:
                dominator = reduce(common, filter(found.__contains__, sources[block]))
                has_changed |= found.get(block) != dominator
                found[block] = dominator
        return {block: found[block] for block in self.order[1:]}

    @cached_property
    def dominated(self) -> Mapping[int, list[int]]:
        """Each reachable block's children in the dominator tree."""
        return self._children(self.immediate_dominators)

    def _children(self, parents: Mapping[int, int]) -> Mapping[int, list[int]]:
        children: dict[int, list[int]] = {block: [] for block in self.order}
        for block, parent in parents.items():
            children[parent].append(block)
        return children

    @cached_property
    def _subtrees(self) -> Mapping[int, tuple[int, int]]:
        return _spans(self.dominated, self.entry)

    def dominates(self, above: int, below: int) -> bool:
        """Whether every path from the entry to `below` passes `above`. False if either is unreachable."""
        outer, inner = self._subtrees.get(above), self._subtrees.get(below)
        return outer is not None and inner is not None and _encloses(outer, inner)

    @cached_property
    def loops(self) -> list[Loop]:
        """Outer loops come before the loops inside them."""
        rank = self.rank
        outermost: dict[int, int] = {}  # block -> the header of a loop around it, as a union-find forest
        by_header: dict[int, Loop] = {}
        for header in reversed(self.order):
            behind = (block for block in self.predecessors[header] if rank.get(block, -1) >= rank[header])
            latches = tuple(block for block in behind if self.dominates(header, block))
            if not latches:
                continue
            loop = by_header[header] = Loop(header, latches, own_blocks=[header])
            work = list(latches)
            while work:
                block = root_of(outermost, work.pop())
                if block == header or block not in rank:
                    continue
                outermost[block] = header
                if inner := by_header.get(block):
                    inner.parent = loop
                    loop.children.append(inner)
                else:
                    loop.own_blocks.append(block)
                work += self.predecessors[block]
        loops = list(reversed(by_header.values()))
        for loop in loops:
            loop.depth = loop.parent.depth + 1 if loop.parent else 1
        return loops

    @cached_property
    def innermost_loop(self) -> Mapping[int, Loop]:
        """For each block that is in a loop."""
        return {block: loop for loop in self.loops for block in loop.own_blocks}

    @cached_property
    def back_edges(self) -> frozenset[tuple[int, int]]:
        return frozenset((latch, loop.header) for loop in self.loops for latch in loop.latches)

    def depth(self, block: int) -> int:
        loop = self.innermost_loop.get(block)
        return loop.depth if loop else 0


@per_function
def flow(function: Function) -> Flow:
    return _flow_of_shape(tuple((block.number, block.successors) for block in function.blocks))


@lru_cache(maxsize=32)
def _flow_of_shape(shape: tuple[tuple[int, tuple[int, ...]], ...]) -> Flow:
    return Flow(dict(shape))


def solve_data_flow(order: Sequence[int], update: Callable[[int], Iterable[int]]) -> None:
    """Solve a data-flow problem. `update` recomputes a block and returns those that must be recomputed in turn.

    The sweeps go along `order` and back by turns, so that a long chain of back edges takes one sweep, not one each.
    """
    rank = {block: index for index, block in enumerate(order)}
    stale, direction = set(rank.values()), 1
    while stale:
        ahead = sorted(direction * index for index in stale)
        while ahead:
            index = direction * heappop(ahead)
            stale.remove(index)
            for other in map(rank.get, update(order[index])):
                if other is not None and other not in stale:
                    stale.add(other)
                    if direction * other > direction * index:
                        heappush(ahead, direction * other)
        direction = -direction


def _spans(tree: Mapping[int, list[int]], root: int) -> Mapping[int, tuple[int, int]]:
    """The first and last postorder number in each block's subtree."""
    spans: dict[int, tuple[int, int]] = {}
    for last, block in enumerate(_postorder(tree, root) if tree else ()):
        spans[block] = (spans[tree[block][0]][0] if tree[block] else last, last)
    return spans


def _encloses(outer: tuple[int, int], inner: tuple[int, int]) -> bool:
    return outer[0] <= inner[1] <= outer[1]


def _postorder(successors: Mapping[int, tuple[int, ...]] | Mapping[int, list[int]], entry: int) -> list[int]:
    order, seen, stack = [], {entry}, [(entry, iter(successors[entry]))]
    while stack:
        for block in stack[-1][1]:
            if block not in seen:
                seen.add(block)
                stack.append((block, iter(successors[block])))
                break
        else:
            order.append(stack.pop()[0])
    return order
