"""Why a copy remains: something kept its two sides out of one register.

A call or a fixed use of the register rules it out whatever the allocator does, so those are named before another value
that was merely given it. Among several, the one that runs most often is named. An allocator splits a live range around
what runs rarely, so that does not explain a frequent copy between two virtual registers.
"""

from bisect import bisect_left
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from mirviz.analysis.allocation import Allocation
from mirviz.analysis.causes.cause import Cause, CauseKind
from mirviz.analysis.causes.rows import call_clobbers, instruction_at, row_frequencies, rows_crossed
from mirviz.analysis.counts import Counted
from mirviz.analysis.live_ranges import Segment, ranges
from mirviz.analysis.reached_uses import ahead
from mirviz.analysis.reaching_defs import reaching
from mirviz.mir import At, Operand
from mirviz.semantics.copies import copy_operands
from mirviz.semantics.operands import ties
from mirviz.semantics.reserved import always_reserved

#: What runs less often than this, for each time that a copy does, is rare.
_RARE = 0.1


class _Obstacle(NamedTuple):
    """Something that keeps a value out of a register."""

    is_unavoidable: bool
    frequency: float
    cause: Cause


class CopyCauses:
    def __init__(self, allocation: Allocation) -> None:
        self._allocation = allocation
        self._function, self._target = allocation.function, allocation.function.target
        self._ranges = ranges(allocation.function)
        self._obstacles = cache(self._find_obstacles)
        self._calls_overwriting = cache(self._find_calls)
        self._occupants = cache(self._find_occupants)

    def of(self, item: Counted) -> Cause:
        pair = copy_operands(self._function[item.at], self._target)
        assert pair
        to, source = pair
        wanted = [(side, home or "") for side, home in ((to, item.source), (source, item.destination))]
        wanted = [(side, register) for side, register in wanted if side.is_virtual]
        possible = [(side, register) for side, register in wanted if self._fits(side, register)]
        obstacles = (each for side, register in possible for each in self._obstacles(side.name, register))
        rare = _RARE * item.cost if len(wanted) == 2 else 0
        worst = max(obstacles, key=lambda each: (each.frequency >= rare, *each[:2]), default=None)
        if len(wanted) == 1:
            value, fixed = wanted[0]
            reason = f"{fixed} is fixed by a calling convention or an instruction"
            if not possible:
                reason = f"{fixed} is not among the registers that {value.name} can be given"
            elif worst:
                return Cause(CauseKind.FIXED_REGISTER, f"{reason}, and {worst.cause.reason}", worst.cause.places)
            return Cause(CauseKind.FIXED_REGISTER, reason)
        if not possible:
            reason = f"the classes of {source.name} and {to.name} need different registers"
            return Cause(CauseKind.FIXED_REGISTER, reason)
        both_live = self._ranges[source.name].covers(2 * self._ranges.row(item.at) + 1)
        if both_live and (tie := self._tie(item.at)):
            reason = f"{tie} overwrites its tied operand {to.name}, and {source.name} is still needed"
            return Cause(CauseKind.TIED_OPERAND, reason, (tie,))
        if both_live:
            return Cause(CauseKind.INTERFERENCE, f"{source.name} is still live after the copy, beside {to.name}")
        if worst:
            return worst.cause
        return Cause(CauseKind.UNEXPLAINED, "nothing in the final code keeps the two sides apart")

    def _fits(self, operand: Operand, register: str) -> bool:
        found = self._target.classes.get(self._function.classes.get(operand.name, ""))
        order = found.order if found and found.allocatable else ()
        if register in always_reserved(self._function):
            return False
        return not order or any(self._target.subregister(each, operand.subregister) == register for each in order)

    def _tie(self, copy: At) -> At | None:
        """Return the instruction that reads a copy's result through an operand that is tied to a def."""
        for write in reaching(self._function).accesses[copy.block][copy.position].writes[:1]:
            for read in ahead(self._function).reads(At(copy.block, copy.position + 1), write):
                instruction, index = self._function[read.at], read.access.operand
                if any(use == index for _, use in ties(instruction, self._target)):
                    return read.at
        return None

    def _find_obstacles(self, value: str, register: str) -> list[_Obstacle]:
        runs, segments = row_frequencies(self._function), self._ranges[value].segments
        found = []
        if calls := list(rows_crossed(segments, self._calls_overwriting(register))):
            row = max(calls, key=runs.__getitem__)
            at = self._ranges.at(row)
            verb = "overwrites" if call_clobbers(self._function)[row].certain else "may overwrite"
            reason = f"{value} lives across the call at {at}, which {verb} {register}"
            found.append(_Obstacle(True, runs[row], Cause(CauseKind.ACROSS_CALL, reason, (at,))))
        if overlaps := list(self._overlaps(value, register)):
            row, name = max(overlaps, key=lambda overlap: (overlap[1] == register, runs[overlap[0]]))
            at, is_fixed = instruction_at(self._function, row), name == register
            held = "is needed for something else" if is_fixed else f"holds {name}"
            kind = CauseKind.FIXED_REGISTER if is_fixed else CauseKind.INTERFERENCE
            reason = f"{register} {held} at {at}, while {value} is live"
            found.append(_Obstacle(is_fixed, runs[row], Cause(kind, reason, (at,))))
        return found

    def _overlaps(self, value: str, register: str) -> Iterator[tuple[int, str]]:
        """Yield the first row and the name of each other occupant of the register while the value is live."""
        occupants = self._occupants(register)
        for start, end in self._ranges[value].segments:
            first = max(bisect_left(occupants, ((start,),)) - 1, 0)
            for other, name in occupants[first : bisect_left(occupants, ((end,),))]:
                row = max(start, other.start) // 2
                if other.end > start and name != value and not self._copies_between(row, value, name):
                    yield row, name

    def _copies_between(self, row: int, value: str, other: str) -> bool:
        """The two sides of a copy hold the same bits, so they may share a register."""
        at = self._ranges.at(row)
        pair = copy_operands(self._function[at], self._target) if at.position >= 0 else None
        return pair is not None and {side.name for side in pair} == {value, other} and other[0] == "$"

    def _find_calls(self, register: str) -> list[int]:
        units = self._target.units(register)
        return [row for row, write in call_clobbers(self._function).items() if write.parts & units]

    def _find_occupants(self, register: str) -> list[tuple[Segment, str]]:
        spill_state = self._allocation.registers
        found = [(segment, register) for segment in self._ranges.segments(register)]
        for name in (name for name in spill_state if self._target.overlap(spill_state[name], register)):
            found += ((segment, name) for segment in self._ranges[name].segments)
        return sorted(found)
