"""What LLVM's machine scheduler did in one region: the dependence graph, and why it picked each instruction.

A region is a run of instructions in one block between two boundaries, such as calls and terminators.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

#: Stands in an edge for the end of the region, which LLVM calls ExitSU.
EXIT = -1


class Dependence(NamedTuple):
    """An edge between two nodes, by their numbers."""

    source: int
    target: int
    #: `data`, `anti`, `output`, `memory`, `barrier`, `artificial`, `weak`, `cluster` or `order`.
    kind: str
    latency: int
    register: str = ""

    @property
    def is_preference(self) -> bool:
        """Whether the scheduler is free to break it."""
        return self.kind in ("weak", "cluster")


class ScheduleNode(NamedTuple):
    """One instruction of a region. Its index among the region's nodes is N of LLVM's `SU(N)`, its original position."""

    #: The instruction's id.
    instruction: int
    #: In cycles: until its result is ready, the longest path to it, and the longest path from it.
    latency: int
    depth: int
    height: int
    #: Why it was picked, as a sentence without its full stop; empty if LLVM did not say.
    reason: str = ""


@dataclass(frozen=True)
class Region:
    #: The block's id.
    block: int
    nodes: tuple[ScheduleNode, ...]
    edges: tuple[Dependence, ...]
    #: The nodes in their new order.
    order: tuple[int, ...]
    #: The id of the instruction that ends the region; None at the end of a block.
    boundary: int | None = None

    @property
    def is_reordered(self) -> bool:
        return self.order != tuple(range(len(self.nodes)))

    @cached_property
    def critical_path(self) -> tuple[Dependence, ...]:
        """The edges of a path with the greatest sum of latencies, first to last. It follows LLVM's own depths."""
        into: dict[int, list[Dependence]] = {}
        for edge in self.edges:
            into.setdefault(edge.target, []).append(edge)

        def arrival(edge: Dependence) -> int:
            return self.nodes[edge.source].depth + edge.latency

        if not self.edges:
            return ()
        # Of two equally long paths, the one that ends later is taken.
        path = [max(self.edges, key=lambda edge: (arrival(edge), edge.target == EXIT, edge.target))]
        while self.nodes[first := path[-1].source].depth and first in into and len(path) < len(self.nodes):
            path.append(max(into[first], key=arrival))
        return tuple(reversed(path))

    @property
    def critical_length(self) -> int:
        """The length of the critical path, in cycles."""
        return sum(edge.latency for edge in self.critical_path)
