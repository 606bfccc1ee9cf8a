"""The interference graph as `color` simplifies it. Nodes are numbers; a merged node keeps the number of one member."""

from array import array
from collections.abc import Iterable, Iterator
from functools import reduce
from math import inf
from operator import or_

from mirviz.mir.given_graph import given_graph
from mirviz.passes.lowering.interference import build_interference_graph
from mirviz.regalloc.color.decision_text import degree_text
from mirviz.regalloc.common.rounds import AllocationRound


class ColoringGraph:
    def __init__(self, attempt: AllocationRound) -> None:
        function, constraints = attempt.function, attempt.constraints
        self.names = list(constraints.choices)
        self.numbers = {name: number for number, name in enumerate(self.names)}
        self.choices = list(constraints.choices.values())
        self.open = [constraints.open_colours[name] for name in self.names]
        self.costs = [constraints.costs[name] for name in self.names]
        self.members = [[number] for number in range(len(self.names))]
        self.node_of = list(range(len(self.names)))

        # Values that can never want the same register, such as an integer and a float, need no edge.
        reach = {choice: _union(choice.covers.values()) for choice in set(self.choices)}
        interfering = {
            rows: {name for name, choice in constraints.choices.items() if reach[choice] & rows}
            for rows in reach.values()
        }
        if given := given_graph(function):
            edges = given.neighbours()
        else:
            edges = build_interference_graph(
                function, lambda copy: attempt.allocatable.is_coalescable(copy, function.classes)
            )
        #: As built. The sets below lose nodes as they are pushed or merged.
        self.edges = [
            array("I", sorted(map(self.numbers.__getitem__, edges[name] & interfering[reach[choice]])))
            for name, choice in constraints.choices.items()
        ]
        self.neighbours = [set(others) for others in self.edges]
        self._widths = [choice.width for choice in self.choices]
        self._has_tuples = any(width > 1 for width in self._widths)
        #: Each node's K: how many registers are open to it.
        self.limit = [colours.bit_count() for colours in self.open]
        #: In a textbook's working, the one K of all nodes; otherwise 0.
        self.k = (attempt.allocatable.limit or 0) * attempt.allocatable.is_textbook

    def full_degree(self, node: int) -> int:
        """Return a textbook's degree, which counts each register that a node cannot take as a neighbour."""
        return len(self.neighbours[node]) + self.k - self.limit[node]

    def degree(self, node: int) -> int:
        """Return how many of a node's registers its neighbours can block: one each, unless there are tuples."""
        if self._has_tuples:
            return sum(self._widths[node] + self._widths[other] - 1 for other in self.neighbours[node])
        return len(self.neighbours[node])

    def is_low(self, node: int) -> bool:
        """Return whether a node is sure of a register, whatever its neighbours get."""
        return self.degree(node) < self.limit[node]

    def describe_degree(self, node: int) -> str:
        if self.k:
            return degree_text(self.names[node], self.full_degree(node), self.full_degree(node), self.k, self.k)
        offered = len(self.choices[node].registers)
        return degree_text(self.names[node], len(self.neighbours[node]), self.degree(node), self.limit[node], offered)

    def remove(self, node: int) -> set[int]:
        """Remove a node's edges, and return the neighbours that it had."""
        others, self.neighbours[node] = self.neighbours[node], set()
        for other in others:
            self.neighbours[other].remove(node)
        return others

    def merge(self, gone: int, kept: int) -> set[int]:
        """Merge `gone` into `kept`, and return the neighbours that `gone` had."""
        others = self.remove(gone)
        self.neighbours[kept] |= others
        for other in others:
            self.neighbours[other].add(kept)
        self.restrict(kept, self.open[gone])
        costs = [cost for cost in (self.costs[gone], self.costs[kept]) if cost != inf]
        self.costs[kept] = sum(costs) if costs else inf
        self.members[kept] += self.members[gone]
        for member in self.members[gone]:
            self.node_of[member] = kept
        return others

    def restrict(self, node: int, colours: int) -> None:
        self.open[node] &= colours
        self.limit[node] = self.open[node].bit_count()

    def interfering(self, node: int) -> set[int]:
        """Return the nodes that it interferes with, be they in the graph, on the stack or coloured."""
        return {self.node_of[other] for member in self.members[node] for other in self.edges[member]}

    def colours_clear_of(self, node: int, rows: int) -> int:
        return self.choices[node].clear_of(self.open[node], rows)

    def registers(self, node: int, colour: int) -> Iterator[tuple[str, str]]:
        """Yield each member with its own name for the colour."""
        return ((self.names[member], self.choices[member].registers[colour]) for member in self.members[node])


def _union(sets: Iterable[int]) -> int:
    return reduce(or_, sets, 0)
