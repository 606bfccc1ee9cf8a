"""The rounds and states of the built-in allocators: a graph with a stack, or intervals with a sweep line."""

from array import array
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from itertools import accumulate

from mirviz.mir import At, Function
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

    def state(self, number: int, count: int) -> "GraphState":
        return GraphState(number, self, count)


class GraphState(AllocatorState):
    """The interference graph and the stack, part of the way through graph colouring."""

    def __init__(self, number: int, record: GraphRound, count: int) -> None:
        self._edges = record.neighbours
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
        numbers = (self._numbers[value] for value in self.members(node) if value in self._numbers)
        return {self.node_of(self._values[other]) for number in numbers for other in self._edges[number]}

    def in_graph(self, node: str) -> bool:
        return node in self._numbers and node not in self._left and node not in self._merged

    def copy_state(self, copy: WeightedCopy) -> CopyState:
        sides = {self.node_of(copy.value), self.node_of(copy.other)}
        registers = {self.registers.get(side, side) for side in copy[:2]}
        if len(sides) == 1 or (len(registers) == 1 and copy.other[0] == "$"):
            return CopyState.COALESCED
        if copy[:2] in self._constrained:
            return CopyState.CONSTRAINED
        return CopyState.OPEN if self._settled.isdisjoint(sides) else CopyState.FROZEN


@dataclass(frozen=True, eq=False)
class ScanRound(Round):
    #: Each value's first and last position, in the order of their starts.
    intervals: Mapping[str, tuple[int, int]] = field(default_factory=dict)

    def state(self, number: int, count: int) -> "ScanState":
        return ScanState(number, self, count)


class ScanState(AllocatorState):
    """The live intervals and the sweep line, part of the way through a linear scan."""

    def __init__(self, number: int, record: ScanRound, count: int) -> None:
        self.intervals = record.intervals
        #: Of the sweep line.
        self.position = 0
        self._expired: set[str] = set()
        super().__init__(number, record, count)

    def _apply(self, decision: Decision) -> None:
        super()._apply(decision)
        if decision.kind is DecisionKind.EXPIRE:
            self._expired.add(decision.values[0])
            self.position = max(self.position, self.intervals[decision.values[0]][1] + 1)
        elif decision.kind not in (DecisionKind.START, DecisionKind.START_AGAIN, DecisionKind.DONE):
            self.position = self.intervals[decision.values[0]][0]

    @property
    def active(self) -> list[str]:
        return [value for value in self.registers if value not in self._expired]

    @cached_property
    def _starts(self) -> list[int]:
        return block_starts(self.function)

    @property
    def positions(self) -> int:
        return self._starts[-1]

    def at(self, position: int) -> At:
        """A block's first and last position give its first and last instruction."""
        index = min(bisect_right(self._starts, position), len(self.function.blocks)) - 1
        block = self.function.blocks[index]
        return At(block.number, max(0, min((position - self._starts[index] - 1) // 2, len(block.ids) - 1)))


def block_starts(function: Function) -> list[int]:
    """A block has a position at each end, and two for each instruction: one to read, then one to write."""
    return list(accumulate((2 * len(block.ids) + 2 for block in function.blocks), initial=0))
