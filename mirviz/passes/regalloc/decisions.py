"""An allocator's decisions, and the whole state after any one of them.

`Step.decisions` of `color` and `linear-scan` is a `Decisions`: a sequence of `Decision`, through all rounds.

    decision = decisions[i]
    decision.text        "%7 has 2 neighbours, fewer than 3 registers: push it"
    decision.action      Action.SIMPLIFY
    decision.values      ("%7",): what to highlight, the subject first. A physical register may be among them.
    state = decisions.state(i)

Each round opens with an `Action.START`, whose state is the untouched graph or intervals; `decisions.starts` lists them.
A state is built anew from the start of its round in a millisecond or two, so any order of stepping is as cheap.

Every `State` has
    round                counted from 1
    function             in virtual registers, with the spill code of earlier rounds; ids are those of the step
    costs                each value's spill cost; `inf` where spilling would free no register
    open_registers(v)    what v may have at all, after its class, K, fixed registers and calls
    registers            each value's register so far
    spilled              the values that this round gave up on so far
    copies               `Copy(value, other, runs)`; `other` may be physical

A `GraphState`, from `color`, also has
    nodes                the values that stand for a node, be it in the graph, on the stack or coloured
    node_of(v)           the node that v was merged into, or v; a physical register if it was merged with one
    members(node)        the values of a node, itself first
    neighbours(node)     the nodes that it interferes with, wherever they are now
    stack                bottom first; `optimistic` holds those pushed as potential spills
    in_graph(node)       neither pushed, coloured nor spilled
    copy_state(copy)     a `CopyState`

A `ScanState`, from `linear-scan`, also has
    intervals            each value's first and last position, in the order of their starts
    position             the sweep line; `at(position)` is the instruction there, and `positions` is how many there are
    active               the values that hold a register now
"""

from array import array
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from itertools import accumulate
from typing import Any, overload

from mirviz.mir import At, Function
from mirviz.passes.regalloc.demands import Copy, Demands
from mirviz.passes.regalloc.palette import colours_in
from mirviz.passes.regalloc.sentences import Action, Decision


@dataclass(frozen=True, eq=False)
class Round:
    """What a round began with, and what it decided. It has either `neighbours` or `intervals`."""

    function: Function
    demands: Demands
    decisions: list[Decision] = field(default_factory=list)
    #: Values are numbered in the order of `demands.choices`.
    neighbours: "Sequence[array[int]] | None" = None
    intervals: Mapping[str, tuple[int, int]] | None = None

    def tell(self, action: Action, values: Iterable[str] = (), *facts: Any) -> None:
        self.decisions.append(Decision(action, tuple(values), facts))


class CopyState(StrEnum):
    OPEN = "open"
    COALESCED = "coalesced"
    CONSTRAINED = "constrained"
    FROZEN = "frozen"


class State:
    def __init__(self, number: int, record: Round, count: int) -> None:
        self.round, self.function, self._record = number, record.function, record
        self.costs, self.copies = record.demands.costs, record.demands.copies
        self.registers: dict[str, str] = {}
        self.spilled: list[str] = []
        for decision in record.decisions[:count]:
            for value in decision.deprived:
                self.registers.pop(value, None)
                if decision.action is not Action.DISPLACE:
                    self.spilled.append(value)
            self.registers.update(decision.assigned)
            self._apply(decision)

    def _apply(self, decision: Decision) -> None:
        raise NotImplementedError

    def open_registers(self, value: str) -> list[str]:
        demands = self._record.demands
        return [demands.choices[value].registers[colour] for colour in colours_in(demands.open_colours[value])]


class GraphState(State):
    def __init__(self, number: int, record: Round, count: int) -> None:
        self.stack: list[str] = []
        self.optimistic: set[str] = set()
        self._members: dict[str, list[str]] = {}
        self._merged: dict[str, str] = {}
        self._left: set[str] = set()
        self._settled: set[str] = set()
        self._constrained: set[tuple[str, ...]] = set()
        super().__init__(number, record, count)

    def _apply(self, decision: Decision) -> None:
        action, values, _ = decision
        if action in (Action.SIMPLIFY, Action.POTENTIAL_SPILL):
            self.stack.append(values[0])
            self._left.add(values[0])
            self._settled.add(values[0])
            if action is Action.POTENTIAL_SPILL:
                self.optimistic.add(values[0])
        elif action is Action.FREEZE:
            self._settled.add(values[0])
        elif action in (Action.BRIGGS, Action.GEORGE, Action.PRECOLOUR):
            gone, kept = values[:2]
            self._merged[gone] = kept
            self._members.setdefault(kept, [kept]).extend(self._members.pop(gone, [gone]))
        elif action in (Action.INTERFERE, Action.NO_COMMON_REGISTER):
            self._constrained.add(decision.facts[0])
        elif action in (Action.SELECT, Action.SELECT_HINT, Action.SPILL):
            self.stack.pop()

    @cached_property
    def _values(self) -> list[str]:
        return list(self._record.demands.choices)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {value: number for number, value in enumerate(self._values)}

    @cached_property
    def _nodes_of(self) -> dict[str, str]:
        return {value: node for node, members in self._members.items() for value in members}

    @property
    def nodes(self) -> list[str]:
        return [value for value in self._values if value not in self._merged]

    def node_of(self, value: str) -> str:
        return self._nodes_of.get(value, value)

    def members(self, node: str) -> list[str]:
        return self._members.get(node, [node])

    def neighbours(self, node: str) -> set[str]:
        edges = self._record.neighbours or ()
        numbers = (self._numbers[value] for value in self.members(node) if value in self._numbers)
        return {self.node_of(self._values[other]) for number in numbers for other in edges[number]}

    def in_graph(self, node: str) -> bool:
        return node in self._numbers and node not in self._left and node not in self._merged

    def copy_state(self, copy: Copy) -> CopyState:
        sides = {self.node_of(copy.value), self.node_of(copy.other)}
        registers = {self.registers.get(side, side) for side in copy[:2]}
        if len(sides) == 1 or (len(registers) == 1 and copy.other[0] == "$"):
            return CopyState.COALESCED
        if copy[:2] in self._constrained:
            return CopyState.CONSTRAINED
        return CopyState.OPEN if self._settled.isdisjoint(sides) else CopyState.FROZEN


class ScanState(State):
    def __init__(self, number: int, record: Round, count: int) -> None:
        self.intervals = record.intervals or {}
        self.position = 0
        self._expired: set[str] = set()
        super().__init__(number, record, count)

    def _apply(self, decision: Decision) -> None:
        if decision.action is Action.EXPIRE:
            self._expired.add(decision.values[0])
            self.position = max(self.position, self.intervals[decision.values[0]][1] + 1)
        elif decision.action not in (Action.START, Action.START_AGAIN, Action.DONE):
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


class Decisions(Sequence[Decision]):
    def __init__(self, rounds: Sequence[Round]) -> None:
        self._rounds = rounds
        *self.starts, self._length = accumulate((len(record.decisions) for record in rounds), initial=0)

    def __len__(self) -> int:
        return self._length

    @overload
    def __getitem__(self, index: int) -> Decision: ...
    @overload
    def __getitem__(self, index: slice) -> list[Decision]: ...
    def __getitem__(self, index: int | slice) -> Decision | list[Decision]:
        if isinstance(index, slice):
            return [self[position] for position in range(self._length)[index]]
        number, offset = self._locate(index)
        return self._rounds[number].decisions[offset]

    def _locate(self, index: int) -> tuple[int, int]:
        index = range(self._length)[index]
        number = bisect_right(self.starts, index) - 1
        return number, index - self.starts[number]

    def state(self, index: int) -> GraphState | ScanState:
        """Just after that decision."""
        number, offset = self._locate(index)
        record = self._rounds[number]
        return (ScanState if record.neighbours is None else GraphState)(number + 1, record, offset + 1)
