"""The record of a round of graph colouring, and its state after each decision."""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import combinations

from mirviz.mir.given_graph import given_graph
from mirviz.timeline.decisions import AllocatorState, Decision, DecisionKind, Round, WeightedCopy


class CopyState(StrEnum):
    OPEN = "open"
    COALESCED = "coalesced"
    CONSTRAINED = "constrained"
    FROZEN = "frozen"


@dataclass(frozen=True, eq=False)
class GraphRound(Round):
    #: The edges of the interference graph. Values are numbered in the order of `costs`.
    neighbours: "Sequence[array[int]]" = ()
    #: In a textbook's working, the registers that are nodes. Each interferes with the values that it is not allowed.
    precoloured: tuple[str, ...] = ()

    def state(self, number: int, count: int) -> "GraphState":
        return GraphState(number, self, count)


class GraphState(AllocatorState):
    """The interference graph and the stack, part of the way through graph colouring."""

    def __init__(self, number: int, record: GraphRound, count: int) -> None:
        self._edges, self.precoloured = record.neighbours, record.precoloured
        #: Bottom first.
        self.stack: list[str] = []
        #: The nodes that were pushed as potential spills.
        self.optimistic: set[str] = set()
        self._members: dict[str, list[str]] = {}
        self._merged: dict[str, str] = {}
        self._left: set[str] = set()
        self._settled: set[str] = set()
        self._constrained: set[tuple[str, ...]] = set()
        super().__init__(number, record, count)

    def _apply(self, decision: Decision) -> None:
        super()._apply(decision)
        kind, values = decision.kind, decision.values
        if kind in (DecisionKind.SIMPLIFY, DecisionKind.POTENTIAL_SPILL):
            self.stack.append(values[0])
            self._left.add(values[0])
            self._settled.add(values[0])
            if kind is DecisionKind.POTENTIAL_SPILL:
                self.optimistic.add(values[0])
        elif kind is DecisionKind.FREEZE:
            self._settled.add(values[0])
        elif kind in (DecisionKind.BRIGGS, DecisionKind.GEORGE, DecisionKind.PRECOLOUR):
            gone, kept = values[:2]
            self._merged[gone] = kept
            self._members.setdefault(kept, [kept]).extend(self._members.pop(gone, [gone]))
        elif decision.copy:
            self._constrained.add(decision.copy)
        elif kind is DecisionKind.EVICT:
            self.spilled += decision.unassigned
        elif kind in (DecisionKind.SELECT, DecisionKind.SELECT_HINT, DecisionKind.SPILL):
            self.stack.pop()

    @cached_property
    def _values(self) -> list[str]:
        return list(self.costs)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {value: number for number, value in enumerate(self._values)}

    @cached_property
    def _nodes_of(self) -> dict[str, str]:
        return {value: node for node, members in self._members.items() for value in members}

    @property
    def nodes(self) -> list[str]:
        """The values that stand for a node, be it in the graph, on the stack or coloured."""
        return [value for value in self._values if value not in self._merged]

    def node_of(self, value: str) -> str:
        """Return the node or physical register that a value was merged into, or else the value."""
        return self._nodes_of.get(value, value)

    def members(self, node: str) -> list[str]:
        return self._members.get(node, [node])

    def neighbours(self, node: str) -> set[str]:
        members = self.members(node)
        numbers = (self._numbers[value] for value in members if value in self._numbers)
        found = {self._values[other] for number in numbers for other in self._edges[number]}
        found.update(*(self._precoloured_edges.get(member, ()) for member in members))
        return set(map(self.node_of, found))

    @cached_property
    def _precoloured_edges(self) -> dict[str, set[str]]:
        """The edges that end at a register. Registers interfere with each other, unless the graph was given."""
        if given := given_graph(self.function):
            pairs = [edge for edge in given.edges if min(edge)[0] == "$"]
        else:
            pairs = list(combinations(self.precoloured, 2))
            pairs += ((v, name) for name in self.precoloured for v in self.allowed if name not in self.allowed[v])
        edges = defaultdict(set)
        for one, other in pairs:
            edges[one].add(other)
            edges[other].add(one)
        return edges

    def degree(self, node: str) -> int:
        """Count a node's neighbours that are still in the graph, the precoloured ones included."""
        return sum(self.in_graph(other) or other in self.precoloured for other in self.neighbours(node))

    def in_graph(self, node: str) -> bool:
        return node in self._numbers and node not in self._left and node not in self._merged

    def copy_state(self, copy: WeightedCopy | tuple[str, str]) -> CopyState:
        value, other = sorted(copy[:2], reverse=True)
        sides = {self.node_of(value), self.node_of(other)}
        registers = {self.registers.get(side, side) for side in (value, other)}
        if len(sides) == 1 or (len(registers) == 1 and other[0] == "$"):
            return CopyState.COALESCED
        if (value, other) in self._constrained or sides.issubset(self.precoloured):
            return CopyState.CONSTRAINED
        return CopyState.OPEN if self._settled.isdisjoint(sides) else CopyState.FROZEN
