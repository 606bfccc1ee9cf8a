"""Why a value is spilled: somewhere in its life there were too few registers for it.

Each instruction has a shortage: the registers that the live values of a bank need, spilled ones included, less those
that there are. At a call only the preserved registers count. A shortage of n forces n values into memory each time the
instruction runs, so it weighs n times the frequency. The cause of a spill or reload is the heaviest shortage in the
region where that instruction leaves the value in memory only.

    loop, frequency 20     20 values for 15 registers            weighs 100
    call, frequency 0.01   18 values for 6 preserved registers   weighs 0.12
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import NamedTuple

from mirviz.analysis.allocation import Allocation
from mirviz.analysis.causes.cause import Cause, CauseKind
from mirviz.analysis.causes.rows import call_clobbers, instruction_at, row_frequencies, rows_crossed
from mirviz.analysis.counts import Counted, CountKind
from mirviz.analysis.live_ranges import Segment, ranges
from mirviz.analysis.pressure import bank_of, class_group, demands, levels, pressure
from mirviz.analysis.spilled_values import SpilledValues
from mirviz.semantics.conventions import callee_saved
from mirviz.wording import counted, listed, name_order

_Region = tuple[Segment, ...]
#: Where a value is live, and where it needs how many registers.
_Life = tuple[_Region, list[tuple[Iterable[Segment], float]]]


class _Demand(NamedTuple):
    """What competes for some of a bank's registers."""

    bank: str
    #: Register classes and physical registers.
    members: frozenset[str]
    registers: frozenset[str]
    #: Whether only the values that are live both before and after a row count there.
    across: bool = False


class _Shortage(NamedTuple):
    weight: float
    row: int
    demand: _Demand


class SpillCauses:
    def __init__(self, allocation: Allocation) -> None:
        self._allocation = allocation
        self._function, self._target = allocation.function, allocation.function.target
        self._ranges, self._spilled = ranges(allocation.function), SpilledValues(allocation)
        self._call_rows = list(call_clobbers(self._function))
        self._label_rows = list(self._ranges.label_rows.values())
        self._class_of = cache(self._spilled.register_class)
        self._levels = cache(self._count_levels)
        self._weights = cache(self._weigh_rows)
        self._registers = cache(self._find_registers)
        self._competitors = cache(self._find_competitors)
        self._demand_at_call = cache(self._find_demand_at_call)
        self._explained: dict[int, Cause | None] = {}
        self._of_slot = cache(self._explain_slot)

    def of(self, item: Counted) -> Cause:
        stores = item.kind in (CountKind.SPILL, CountKind.FOLDED_SPILL)
        slot = (item.destination if stores else item.source) or ""
        bank = self._banks.get(class_group(self._target, self._class_of(slot))[0])
        if not bank or slot not in self._spilled.slots:
            return Cause(CauseKind.UNEXPLAINED, "it is not known how many registers there are for this value")
        tick, pieces = 2 * self._ranges.row(item.at), self._spilled.regions(slot).get(item.at.block, ())
        regions = (region for (start, end), region in pieces if (end > tick + 1 if stores else start <= tick < end))
        if region := next(regions, None):
            if id(region) not in self._explained:  # a region can be too long to hash for each reload
                self._explained[id(region)] = self._explain(slot, region)
            if cause := self._explained[id(region)]:
                return cause
        return self._of_slot(slot)

    def _explain_slot(self, slot: str) -> Cause:
        whole = self._spilled.whole_range(slot)
        if cause := self._explain(slot, self._spilled.in_memory_only(slot)) or self._explain(slot, whole):
            return cause
        # No single instruction is short of registers, so name the one that uses the largest share of them.
        name, clobbers = self._class_of(slot), call_clobbers(self._function)
        demand = self._constraints(name)[0]
        places = [(max(_rows(whole), key=self._levels(demand).__getitem__, default=0), demand)]
        places += (
            (row, self._demand_at_call(name, clobbers[row].parts)) for row in rows_crossed(whole, self._call_rows)
        )
        row, demand = max(places, key=lambda each: self._levels(each[1])[each[0]] / max(len(each[1].registers), 1))
        if demand.across:
            cause = self._call_cause(_Shortage(0, row, demand), None)
            return replace(cause, reason=f"{cause.reason}, but none was free all along")
        reason = f"at most {self._pressure_text(demand, row)}, but none was free all along"
        return Cause(CauseKind.INTERFERENCE, reason, (instruction_at(self._function, row),))

    def _explain(self, slot: str, region: _Region) -> Cause | None:
        name = self._class_of(slot)
        crowded = max(self._pressure_shortages(name, region), key=lambda each: each.weight, default=None)
        call = max(self._call_shortages(name, region), key=lambda each: each.weight, default=None)
        if call and (not crowded or call.weight >= crowded.weight):
            is_local = not any(rows_crossed(region, self._label_rows))
            return self._call_cause(call, None if is_local else crowded)
        return self._pressure_cause(crowded) if crowded else None

    def _pressure_shortages(self, register_class: str, region: _Region) -> Iterator[_Shortage]:
        for demand in self._constraints(register_class):
            weights = self._weights(demand)
            row = max(_rows(region), key=weights.__getitem__, default=None)
            if row is not None and weights[row] > 0:
                yield _Shortage(weights[row], row, demand)

    def _call_shortages(self, register_class: str, region: _Region) -> Iterator[_Shortage]:
        clobbers = call_clobbers(self._function)
        for row in rows_crossed(region, self._call_rows):
            demand = self._demand_at_call(register_class, clobbers[row].parts)
            if (weight := self._weights(demand)[row]) > 0:
                yield _Shortage(weight, row, demand)

    def _call_cause(self, call: _Shortage, crowded: _Shortage | None) -> Cause:
        at, kept = self._ranges.at(call.row), len(call.demand.registers)
        live = counted(self._levels(call.demand, False)[call.row], "value lives", "values live")
        preserved = counted(kept, self._noun(call.demand)) if kept else "no register of their class"
        verb = "preserves" if call_clobbers(self._function)[call.row].certain else "is known to preserve"
        reason = f"{live} across the call at {at}, which {verb} {preserved}"
        if crowded and self._levels(call.demand)[call.row] > len(crowded.demand.registers):
            reason += f"; they would not all fit in {len(crowded.demand.registers)} without the call either"
        return Cause(CauseKind.ACROSS_CALL, reason, (at,))

    def _pressure_cause(self, shortage: _Shortage) -> Cause:
        _, row, demand = shortage
        at = instruction_at(self._function, row)
        fixed = frozenset(name for name in demand.members if name[0] == "$")
        values = demand._replace(members=demand.members - fixed)
        named = self._target.units_of(each.name for each in self._function[at].operands if each.is_physical)
        taken = [
            name
            for name in sorted(fixed, key=name_order)
            if any(map(self._ranges[name].covers, (2 * row, 2 * row + 1)))
        ]
        if not self._target.units_of(taken) & named or self._levels(values)[row] > len(demand.registers):
            return Cause(CauseKind.PRESSURE, self._pressure_text(demand, row), (at,))
        left = counted(len(demand.registers) - len(taken), self._noun(demand))
        live = counted(self._levels(values, False)[row], "value")
        return Cause(CauseKind.FIXED_REGISTER, f"fixed uses of {listed(taken)} at {at} leave {left} for {live}", (at,))

    def _pressure_text(self, demand: _Demand, row: int) -> str:
        values, needed = self._levels(demand, False)[row], self._levels(demand)[row]
        live = f"{counted(values, 'value is', 'values are')} live at {instruction_at(self._function, row)}"
        registers = counted(len(demand.registers), self._noun(demand))
        if demand.registers != self._banks[demand.bank]:
            registers += " of their class"
        return f"{live}, for {registers}" if values == needed else f"{live} and need {needed} of {registers}"

    def _noun(self, demand: _Demand) -> str:
        """Name the bank, unless it is the general-purpose one."""
        if not self._target.banks or demand.bank == self._target.banks[0].title:
            return "register"
        title = demand.bank.partition(" (")[0].removesuffix("s")
        return f"{title.lower() if title[1:].islower() else title} register"

    def _constraints(self, register_class: str) -> list[_Demand]:
        """A value competes for its bank, and for its class's registers with the values that have no others."""
        bank = class_group(self._target, register_class)[0]
        choices = dict.fromkeys((self._banks[bank], self._registers(bank, register_class)))
        return [_Demand(bank, self._competitors(bank, registers), registers) for registers in choices if registers]

    def _find_competitors(self, bank: str, registers: frozenset[str]) -> frozenset[str]:
        return frozenset(name for name in self._lives[bank] if self._registers(bank, name) <= registers)

    def _find_demand_at_call(self, register_class: str, clobbered: int) -> _Demand:
        """A call may preserve a part of a register, as AArch64's do, which is of use only to the smaller classes."""
        bank = class_group(self._target, register_class)[0]
        kept = self._registers(bank, register_class, clobbered)
        left = {name: self._registers(bank, name, clobbered) for name in self._lives[bank] if name[0] != "$"}
        members = frozenset(name for name, own in left.items() if own <= kept and bool(own) == bool(kept))
        return _Demand(bank, members, kept, across=True)

    def _find_registers(self, bank: str, member: str, clobbered: int = 0) -> frozenset[str]:
        """Return the bank's registers that a class or a physical register occupies, of those that a call leaves."""
        found = self._target.classes.get(member)
        order = found.order if found else [member] if member[0] == "$" else self._banks[bank]
        units = self._target.units_of(name for name in order if not self._target.units(name) & clobbered)
        return frozenset(name for name in self._banks[bank] if self._target.units(name) & units)

    def _count_levels(self, demand: _Demand, in_registers: bool = True) -> list[int]:
        """For each row, count the registers that the members need, or else the values."""
        lives = [life for member in demand.members for life in self._lives[demand.bank][member]]
        return levels(
            (
                (_across(segments) if demand.across else segments, weight)
                for region, parts in lives
                for segments, weight in (parts if in_registers else [(region, 1)])
            ),
            self._ranges.row_count,
        )

    def _weigh_rows(self, demand: _Demand) -> Sequence[float]:
        supply, runs = len(demand.registers), row_frequencies(self._function)
        weights = [(level - supply) * frequency for level, frequency in zip(self._levels(demand), runs, strict=True)]
        for row in self._label_rows:
            weights[row] = 0
        return weights

    @cached_property
    def _banks(self) -> Mapping[str, frozenset[str]]:
        """The registers that the allocator could hand out, for each bank where that is known."""
        banks = pressure(self._function, self._allocation.available)
        # Where the tables give no limit, an allocator that spills has used all that it had.
        fixed = {name: [value for value in bank.weights if value[0] == "$"] for name, bank in banks.items()}
        known = (name for name, bank in banks.items() if bank.registers or self._target.banks)
        return {name: self._as_assigned(name, banks[name].registers or fixed[name]) for name in known}

    def _as_assigned(self, bank: str, registers: Iterable[str]) -> frozenset[str]:
        """Correct a bank by the assignment, which shows an extension's registers and a free frame pointer."""
        target = self._target
        handed_out = target.units_of(self._allocation.registers.values())
        rows = (row[0].register for each in target.banks for row in each.rows)
        used = {name for name in rows if target.units(name) & handed_out and bank_of(target, name) == bank}
        found, pointer = frozenset(registers).union(used), target.frame_pointer(self._function.triple)
        if pointer not in found or pointer in used:
            return found
        # An allocator does not spill while a callee-saved register is idle, so an idle frame pointer is reserved.
        others = found.intersection(callee_saved(self._function)) - {pointer}
        return found - {pointer} if all(target.units(name) & handed_out for name in others) else found

    @cached_property
    def _lives(self) -> Mapping[str, Mapping[str, list[_Life]]]:
        """The values of each bank, by class or physical register."""
        found: dict[str, dict[str, list[_Life]]] = {}
        for name, bank in pressure(self._function, self._allocation.available).items():
            for value, weight in bank.weights.items():
                member = value if value[0] == "$" else self._function.classes.get(value, "_")
                life = self._ranges.segments(value), demands(self._ranges, value, weight)
                found.setdefault(name, {}).setdefault(member, []).append(life)
        for slot in self._spilled.slots:
            name, weight = class_group(self._target, member := self._class_of(slot))
            region = self._spilled.in_memory_only(slot)
            found.setdefault(name, {}).setdefault(member, []).append((region, [(region, weight)]))
        return found


def _rows(region: _Region) -> Iterator[int]:
    for start, end in region:
        yield from range(start // 2, (end + 1) // 2)


def _across(segments: Iterable[Segment]) -> list[Segment]:
    """Shrink segments to the rows that they cover wholly."""
    return [Segment(start + start % 2, end - end % 2) for start, end in segments if end - start > 1]
