"""The record of a round of linear scan, and its state after each decision."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate

from mirviz.mir import At, Function
from mirviz.timeline.decisions import AllocatorState, Decision, DecisionKind, Round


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
            self.position = max(self.position, self.intervals[decision.values[0]][1])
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
        """Return the instruction at a position.

        A block's first and last position give its first and last instruction.
        """
        index = min(bisect_right(self._starts, position), len(self.function.blocks)) - 1
        block = self.function.blocks[index]
        return At(block.number, max(0, min((position - self._starts[index] - 1) // 2, len(block.ids) - 1)))


def block_starts(function: Function) -> list[int]:
    """Return each block's first position. It has one at each end, and two for each instruction: read, then write."""
    return list(accumulate((2 * len(block.ids) + 2 for block in function.blocks), initial=0))
