"""Why a copy or a spill is there. No allocator says, so this is inferred from the code and the assignment it left.

A copy remains because something kept its two sides out of one register. A value is spilled because somewhere in its
life too many others were live, above all across a call.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, cached_property, lru_cache

from mirviz.analysis.allocation import Allocation
from mirviz.analysis.counts import COSTLY, Counted, Kind
from mirviz.analysis.liveness import liveness
from mirviz.analysis.pressure import class_group, levels, pressure
from mirviz.analysis.ranges import Segment, joined, ranges
from mirviz.analysis.reaching import reaching
from mirviz.analysis.uses import ahead
from mirviz.analysis.wording import counted
from mirviz.mir import At, Operand
from mirviz.semantics.accesses import UNITS
from mirviz.semantics.copies import copy_operands
from mirviz.semantics.operands import ties
from mirviz.semantics.spills import spill_or_reload


class Why(StrEnum):
    FIXED_REGISTER = "fixed-register"
    TIED_OPERAND = "tied-operand"
    INTERFERENCE = "interference"
    PRESSURE = "pressure"
    ACROSS_CALL = "across-call"
    UNEXPLAINED = "unexplained"


@dataclass(frozen=True, slots=True)
class Cause:
    """Always inferred, and to be shown as such."""

    why: Why
    reason: str
    places: tuple[At, ...] = ()


class Causes:
    def __init__(self, allocation: Allocation) -> None:
        self._allocation = allocation
        self._function, self._target = allocation.function, allocation.function.target
        self._ranges = ranges(allocation.function)
        self._obstacle = cache(self._find_obstacle)
        self._of_spill = cache(self._explain_spill)
        self._demand = cache(self._count_demand)
        self._calls_overwriting = cache(self._find_calls)
        self._living_in = cache(self._find_tenants)

    def of(self, item: Counted) -> Cause | None:
        """None for what has no cost."""
        if item.kind not in COSTLY:
            return None
        if item.kind is Kind.COPY and (pair := copy_operands(self._function[item.at], self._target)):
            return self._of_copy(item, *pair)
        return self._of_spill((item.destination if item.kind in (Kind.SPILL, Kind.FOLDED_SPILL) else item.source) or "")

    def _of_copy(self, item: Counted, to: Operand, source: Operand) -> Cause:
        read, written = item.source or "", item.destination or ""
        wishes = [(side, other) for side, other in ((to, read), (source, written)) if side.is_virtual]
        possible = [(side, register) for side, register in wishes if self._fits(side, register)]
        obstacles = (self._obstacle(side.name, register) for side, register in possible)
        obstacle = next(filter(None, obstacles), None)
        if len(wishes) == 1:
            value, fixed = wishes[0]
            lead = f"{fixed} is fixed by a calling convention or an instruction"
            if not possible:
                return Cause(Why.FIXED_REGISTER, f"{fixed} is not among the registers that {value.name} can be given")
            return Cause(Why.FIXED_REGISTER, f"{lead}, and {obstacle.reason}" if obstacle else lead, _places(obstacle))
        if not possible:
            return Cause(Why.FIXED_REGISTER, f"the classes of {source.name} and {to.name} need different registers")
        both_live = self._ranges[source.name].covers(2 * self._ranges.row(item.at) + 1)
        if both_live and (tie := self._tie(item.at)):
            reason = f"{tie} overwrites its tied operand {to.name}, and {source.name} is still needed"
            return Cause(Why.TIED_OPERAND, reason, (tie,))
        if both_live:
            return Cause(Why.INTERFERENCE, f"{source.name} is still live after the copy, beside {to.name}")
        return obstacle or Cause(Why.UNEXPLAINED, "nothing in the final code keeps the two sides apart")

    def _fits(self, operand: Operand, register: str) -> bool:
        name = self._function.classes.get(operand.name, "")
        order = self._target.allocation_order(name, self._function.triple)
        return not order or any(self._target.subregister(each, operand.subregister) == register for each in order)

    def _tie(self, copy: At) -> At | None:
        """The instruction that reads a copy's result through an operand that is tied to a def."""
        for write in reaching(self._function).accesses[copy.block][copy.position].writes[:1]:
            for read in ahead(self._function).reads(At(copy.block, copy.position + 1), write):
                instruction, index = self._function[read.at], read.access.operand
                if any(use == index for _, use in ties(instruction, self._target)):
                    return read.at
        return None

    def _find_obstacle(self, value: str, register: str) -> Cause | None:
        """What keeps a value out of a register."""
        segments = self._ranges[value].segments
        for row in _rows_crossed(segments, self._calls_overwriting(register)):
            at = self._ranges.at(row)
            return Cause(Why.ACROSS_CALL, f"{value} lives across the call at {at}, which overwrites {register}", (at,))
        tenants = self._living_in(register)
        for start, end in segments:
            first = max(bisect_left(tenants, ((start,),)) - 1, 0)
            for index in range(first, bisect_left(tenants, ((end,),))):
                other, name = tenants[index]
                if other.end > start and name != value:
                    at = self._instruction_at(max(start, other.start) // 2)
                    holder = f"holds {name}" if name != UNITS else "is needed for something else"
                    return Cause(Why.INTERFERENCE, f"{register} {holder} at {at}, while {value} is live", (at,))
        return None

    def _find_calls(self, register: str) -> list[int]:
        units = self._target.units(register)
        return [row for row, clobbered in self._calls.items() if clobbered & units]

    def _find_tenants(self, register: str) -> list[tuple[Segment, str]]:
        homes = self._allocation.registers
        found = [(segment, UNITS) for segment in self._ranges.segments(register)]
        for name in (name for name in homes if self._target.overlap(homes[name], register)):
            found += ((segment, name) for segment in self._ranges[name].segments)
        return sorted(found)

    def _explain_spill(self, slot: str) -> Cause:
        register_class = self._class_of(slot)
        group, _ = class_group(self._target, register_class)
        bank = pressure(self._function, self._allocation.available).get(group)
        segments = self._spilled.get(slot, ())
        if not bank or not bank.available or not segments:
            return Cause(Why.UNEXPLAINED, "it is not known how many registers there are for this value")
        at_each, through = self._demand(group)
        order = self._target.allocation_order(register_class, self._function.triple) or bank.registers
        allowed = self._target.units_of(bank.registers)
        usable = [units for units in map(self._target.units, order) if units & allowed]
        kept = {mask: sum(not units & mask for units in usable) for mask in set(self._calls.values())}
        calls = _rows_crossed(segments, list(self._calls))
        excess, row = max(((through[row] - kept[self._calls[row]], -row) for row in calls), default=(0, 0))
        if excess > 0:
            at, live = self._ranges.at(-row), counted(through[-row], "value lives", "values live")
            reason = f"{live} across the call at {at}, which preserves {counted(kept[self._calls[-row]], 'register')}"
            return Cause(Why.ACROSS_CALL, reason, (at,))
        row = max(
            (row for start, end in segments for row in range(start // 2, (end + 1) // 2)), key=at_each.__getitem__
        )
        at, live = self._instruction_at(row), counted(at_each[row], "value is", "values are")
        if at_each[row] > len(usable):
            return Cause(Why.PRESSURE, f"{live} live at {at}, for {counted(len(usable), 'register')}", (at,))
        reason = f"at most {live} live ({at}) for {counted(len(usable), 'register')}, but none was free all along"
        return Cause(Why.INTERFERENCE, reason, (at,))

    def _count_demand(self, group: str) -> tuple[list[int], list[int]]:
        """For each row, how many values are live at it and how many through it, whether spilled or not."""
        in_slots = {name for names in self._carriers.values() for name in names}
        weights = pressure(self._function, self._allocation.available)[group].weights
        lives = [(self._ranges[name].segments, weight) for name, weight in weights.items() if name not in in_slots]
        for slot, segments in self._spilled.items():
            own, weight = class_group(self._target, self._class_of(slot))
            lives += [(segments, weight)] * (own == group)
        inner = [([Segment(s + s % 2, e - e % 2) for s, e in segments if e - s > 1], w) for segments, w in lives]
        return levels(lives, self._ranges.row_count), levels(inner, self._ranges.row_count)

    @cached_property
    def _carriers(self) -> Mapping[str, list[str]]:
        """The virtual registers that take each spill slot's value to it or from it."""
        found = defaultdict(list)
        for instruction in self._function.instructions():
            plain = "%stack." in instruction.text and spill_or_reload(instruction, self._target)
            if plain and plain[0].is_virtual and plain[1] in self._allocation.spill_slots:
                found[plain[1]].append(plain[0].name)
        return dict(found)

    @cached_property
    def _spilled(self) -> Mapping[str, tuple[Segment, ...]]:
        """Where each slot's value is live, be it in the slot or in a register."""
        return {
            slot: joined(s for name in {slot, *self._carriers.get(slot, ())} for s in self._ranges[name].segments)
            for slot in self._allocation.spill_slots
        }

    def _class_of(self, slot: str) -> str:
        classes = (self._function.classes.get(name, "_") for name in self._carriers.get(slot, ()))
        return next(classes, self._target.general_class or "_")

    @cached_property
    def _calls(self) -> Mapping[int, int]:
        """By row, the units that each call overwrites."""
        return {
            self._ranges.row(At(number, position)): write.parts
            for number, block in liveness(self._function).accesses.items()
            for position, line in enumerate(block)
            for write in line.writes
            if not write.name and write.parts
        }

    def _instruction_at(self, row: int) -> At:
        """For a label's row, the next instruction."""
        places = map(self._ranges.at, range(row, self._ranges.row_count))
        return next((at for at in places if at.position >= 0), At(self._function.blocks[0].number, 0))


@lru_cache(maxsize=4)
def causes(allocation: Allocation) -> Causes:
    return Causes(allocation)


def _places(cause: Cause | None) -> tuple[At, ...]:
    return cause.places if cause else ()


def _rows_crossed(segments: tuple[Segment, ...], rows: list[int]) -> Iterator[int]:
    """Those of the rows that a value is live both before and after."""
    for start, end in segments:
        yield from rows[bisect_left(rows, (start + 1) // 2) : bisect_left(rows, end // 2)]
