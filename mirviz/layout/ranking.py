"""Give each node a rank, which is its row, with the first phase of `dot`.

`dot` gets the forward edges, and constraints that make the picture read like the source: what follows a loop goes below
the loop's body, and the cases of a very wide switch wrap into several ranks. In a graph too large for `dot`, each node
goes as high as the same constraints allow.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from mirviz.analysis.flow import Flow, Loop
from mirviz.layout.graph import Edge
from mirviz.layout.graphviz import node_attribute

_ROOT = -1
_MOST_DOT_CONSTRAINTS = 15_000
_EDGE_WEIGHT = 3
_WIDEST_RANK = 40
_TALLEST_CASE = 12
_DEEPEST_EXIT = 64


class _Constraint(NamedTuple):
    """`lower` is at least `length` ranks below `upper`, and `weight` is the cost of each rank between them."""

    upper: int
    lower: int
    length: int
    weight: int = 0


def rooted_flow(count: int, edges: Sequence[Edge]) -> Flow:
    """Return the flow graph of nodes 0 to `count` - 1, below an extra root from which all can be reached."""
    successors: dict[int, list[int]] = {node: [] for node in range(count)}
    for source, target in edges:
        successors[source].append(target)
    graph = {node: tuple(targets) for node, targets in successors.items()}
    roots = (0, *sorted(graph.keys() - {target for _, target in edges}))
    flow = Flow({_ROOT: roots, **graph})
    unreached = sorted(graph.keys() - flow.reachable)
    return Flow({_ROOT: (*roots, *unreached), **graph}) if unreached else flow


def assign_ranks(flow: Flow, use_dot: bool) -> list[int]:
    """Return each node's rank. No rank is empty."""
    count = len(flow.successors) - 1
    constraints = [*_edge_constraints(flow), *_loop_constraints(flow, count)]
    rank = (_dot_ranks if use_dot and len(constraints) <= _MOST_DOT_CONSTRAINTS else _longest_paths)(constraints)
    row = {used: row for row, used in enumerate(sorted({rank[node] for node in range(count)}))}
    return [row[rank[node]] for node in range(count)]


def _dot_ranks(constraints: list[_Constraint]) -> Mapping[int, int]:
    edges = (f"{upper} -> {lower} [minlen={length}, weight={weight}]" for upper, lower, length, weight in constraints)
    return {int(node): int(rank) for node, rank in node_attribute("dot", ["phase=1", *edges], "rank").items()}


def _longest_paths(constraints: list[_Constraint]) -> Mapping[int, int]:
    import networkx

    graph: networkx.DiGraph[int] = networkx.DiGraph()
    graph.add_weighted_edges_from(sorted(constraint[:3] for constraint in constraints), "length")
    rank: dict[int, int] = {}
    for node in networkx.topological_sort(graph):
        rank[node] = max((rank[upper] + edge["length"] for upper, edge in graph.pred[node].items()), default=0)
    return rank


def _edge_constraints(flow: Flow) -> Iterator[_Constraint]:
    height: dict[int, int] = {}
    for node in reversed(flow.order):
        height[node] = min(1 + max((height[child] for child in flow.dominated[node]), default=0), _TALLEST_CASE)
        forward = [target for target in flow.successors[node] if flow.rank[target] > flow.rank[node]]
        for target, length in zip(forward, _case_ranks([height[target] for target in forward]), strict=True):
            yield _Constraint(node, target, length, _EDGE_WEIGHT if node != _ROOT or target == 0 else 0)
        if node != _ROOT:
            # A slight pull to the top settles ties the same way at each step, and keeps an arm close to its branch.
            yield _Constraint(_ROOT, node, 0, 1)


def _case_ranks(heights: list[int]) -> Iterator[int]:
    """Yield how far below a switch each case starts, given the heights of their bodies."""
    columns = _WIDEST_RANK if len(heights) <= _WIDEST_RANK else max(_WIDEST_RANK // 3, int(sum(heights) ** 0.5))
    rank = 1
    for first in range(0, len(heights), columns):
        band = heights[first : first + columns]
        yield from [rank] * len(band)
        rank += max(band)


def _loop_constraints(flow: Flow, count: int) -> Iterator[_Constraint]:
    """Node `count + h` stands for the bottom of the loop whose header is h."""
    for loop in flow.loops:
        bottom = count + loop.header
        yield from (_Constraint(count + inner.header, bottom, 0) for inner in loop.children)
        for node in loop.own_blocks:
            yield _Constraint(node, bottom, 0)
            targets = flow.successors[node]
            # The block of a `break` or `return` stays beside its branch, as it does in the source.
            tests_loop = node == loop.header or any((node, target) in flow.back_edges for target in targets)
            for target in targets:
                follows = flow.rank[target] > flow.rank[node] and (tests_loop or len(flow.predecessors[target]) > 1)
                if follows and (left := _outermost_left(loop, flow.innermost_loop.get(target))):
                    yield _Constraint(count + left.header, target, 1)


def _outermost_left(source: Loop | None, target: Loop | None) -> Loop | None:
    """Return the outermost loop that an edge leaves, given the innermost loops of its ends."""
    left = None
    for _ in range(_DEEPEST_EXIT):
        if source is None or source is target:
            break
        if target and target.depth > source.depth:
            target = target.parent
        else:
            left, source = source, source.parent
    return left
