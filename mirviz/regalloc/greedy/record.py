"""Greedy's decisions on one function, and its state after any of them.

Greedy has one round. Only an `ASSIGN` gives a register, so an eviction or a recolouring is followed by one.
"""

import zlib
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from mirviz.mir.analyses import Analyses
from mirviz.regalloc.greedy.positions import CodePositions, Segments
from mirviz.regalloc.greedy.turns import Stage
from mirviz.timeline.decisions import AllocatorState, Decision, DecisionKind, Decisions, Round

_GIVING_UP = frozenset({DecisionKind.RECOLOUR, DecisionKind.REQUEUE, DecisionKind.DROP})


class LiveInterval(NamedTuple):
    """A live range as greedy knows it at one time."""

    value: str
    segments: Segments = ()
    weight: float = 0.0
    register_class: str = ""
    #: None where LLVM's output does not tell.
    stage: Stage | None = None
    #: The registers that its copies favour, as they are when it leaves the queue.
    hints: tuple[str, ...] = ()
    #: For a value that greedy made, the one in its input that it is a part of.
    original: str = ""


class QueueEntry(NamedTuple):
    interval: LiveInterval
    #: It is in the queue after the decisions from `first` up to, but not including, `last`.
    first: int
    last: int


class Parent(NamedTuple):
    value: str
    #: The index of the decision that made the new value.
    decision: int


@dataclass(frozen=True, eq=False, kw_only=True)
class GreedyRound(Round):
    """Its function is the code that greedy began with, and segments count the lines of that."""

    #: In the order in which they left the queue. Among those that are in it at once, that is the order of priority.
    queue: Sequence[QueueEntry]
    #: Each value's live range, with the index of the decision from which on it holds.
    intervals: Mapping[str, Sequence[tuple[int, LiveInterval]]]
    #: For each value that greedy made, the one that it was made from.
    parents: Mapping[str, Parent]
    #: The stack slot of each spilled value.
    slots: Mapping[str, str]
    #: For a slot and the number of a block, the decision that hoisted a store to there.
    hoists: Mapping[tuple[str, int], int]
    #: All that LLVM printed, compressed.
    packed_output: bytes
    #: The values of the code that greedy left, if that is known.
    remaining: frozenset[str] | None

    def state(self, number: int, count: int) -> "QueueState":
        return QueueState(number, self, count)

    @property
    def analyses(self) -> Analyses:
        return self.function.analyses

    @property
    def output(self) -> str:
        return zlib.decompress(self.packed_output).decode()

    @cached_property
    def positions(self) -> CodePositions:
        return CodePositions(self.function)

    @cached_property
    def by_value(self) -> Mapping[str, list[int]]:
        """The indexes of the decisions that concern each value. An eviction concerns its victims."""
        found = defaultdict(list)
        for index, decision in enumerate(self.decisions):
            for value in decision.unassigned or decision.values[:1]:
                found[value].append(index)
        return dict(found)

    def ancestry(self, value: str) -> list[str]:
        """Return the values that one was made from, the original first and itself last."""
        chain = [value]
        while (parent := self.parents.get(chain[-1])) and parent.value not in chain:
            chain.append(parent.value)
        return chain[::-1]

    def interval(self, value: str, index: int) -> LiveInterval | None:
        """Return a value's live range after a decision, or None if it does not exist yet."""
        versions = self.intervals.get(value, ())
        count = bisect_right(versions, index, key=lambda version: version[0])
        return versions[count - 1][1] if count else None


def greedy_round(decisions: Decisions) -> GreedyRound | None:
    return next((record for record in decisions.rounds if isinstance(record, GreedyRound)), None)


def released(decision: Decision) -> tuple[str, ...]:
    """Return the values that hold no register after a decision, if they did before."""
    return decision.values[:1] if decision.kind in _GIVING_UP else decision.unassigned


class QueueState(AllocatorState):
    def __init__(self, number: int, record: GreedyRound, count: int) -> None:
        super().__init__(number, record, count)
        self.record, self.index = record, count - 1

    def _apply(self, decision: Decision) -> None:
        if decision.kind in _GIVING_UP:
            self.registers.pop(decision.values[0], None)
        super()._apply(decision)

    @cached_property
    def queue(self) -> list[LiveInterval]:
        """The live ranges that wait, the one with the highest priority first."""
        return [entry.interval for entry in self.record.queue if entry.first <= self.index < entry.last]

    def interval(self, value: str) -> LiveInterval | None:
        return self.record.interval(value, self.index)

    @cached_property
    def tracks(self) -> Mapping[str, list[LiveInterval]]:
        """The live ranges in each physical register, which is named at its full width."""
        found, widest = defaultdict(list), self.function.target.widest
        for value, register in self.registers.items():
            found[widest(register)].append(self.interval(value) or LiveInterval(value))
        return dict(found)
