"""Linear scan (Poletto and Sarkar): one sweep over the live intervals, in the order of their starts.

A value's interval runs from the first position where it is live to the last, whatever lies between. The *active*
intervals are those that hold a register at the sweep line. When a new one finds none free, whichever ends last is
spilled. Reloaded values need registers too, so the sweep is repeated until it spills nothing.

In a textbook's working there is one sweep, as in the paper: spill code uses scratch registers that are not among the K.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import count
from math import inf

from mirviz.analysis.liveness import liveness
from mirviz.mir import Function
from mirviz.passes import Settings
from mirviz.passes.edit import Outcome
from mirviz.passes.lowering.interference import virtual_operands
from mirviz.regalloc.common.allocatable import colours_in
from mirviz.regalloc.common.exercise_registers import named_registers
from mirviz.regalloc.common.rounds import AllocationRound, RoundResult, allocate_in_rounds, record_displacement
from mirviz.regalloc.common.spill import spill
from mirviz.regalloc.linear_scan.state import ScanRound, block_starts
from mirviz.timeline.decisions import DecisionKind
from mirviz.timeline.notes import Note, NoteKind
from mirviz.wording import counted, listed, name_order


def linear_scan(function: Function, settings: Settings) -> Outcome:
    if not function.has_virtual_registers:
        return Outcome(function)
    first = AllocationRound.first(function, settings)
    if settings.is_textbook(function):
        return _conclude_one_sweep(first, *_scan(first))
    return allocate_in_rounds(first, lambda attempt: attempt.conclude(*_scan(attempt)))


def _conclude_one_sweep(attempt: AllocationRound, result: RoundResult, record: ScanRound) -> Outcome:
    scratch: dict[str, str] = {}
    if result.spilled:
        edit, spill_state = spill(attempt.function, result.spilled, attempt.allocatable, attempt.spill_state)
        attempt = replace(attempt, spill_state=spill_state, spills=(*attempt.spills, edit))
        scratch = _scratch_registers(attempt.function, spill_state.pieces)
    outcome = attempt.conclude(RoundResult(result.registers | scratch), record)
    assert isinstance(outcome, Outcome) and outcome.allocation and outcome.allocation.available
    if not result.spilled:
        return outcome
    names = sorted(set(scratch.values()), key=name_order)
    text = f"The sweep is over, with {listed(result.spilled)} in memory"
    text += f". Spill code uses {listed(names)}, set aside beyond the K registers" * bool(names)
    record.decisions.pop()
    record.add(DecisionKind.DONE, text)
    allocation = replace(outcome.allocation, available=outcome.allocation.available.union(names))
    return replace(outcome, allocation=allocation, notes=(*outcome.notes, Note(f"{text}.", NoteKind.OUTCOME)))


def _scratch_registers(function: Function, pieces: Collection[str]) -> dict[str, str]:
    """Give each piece of a spilled value the first scratch register that is free while it lives."""
    busy_until = dict.fromkeys(named_registers(function), inf)
    registers = {}
    for piece, (start, end) in live_intervals(function).items():
        if piece in pieces:
            names = (f"$scratch{number}" for number in count(1))
            registers[piece] = next(name for name in names if busy_until.get(name, -1) < start)
            busy_until[registers[piece]] = end
    return registers


def _scan(attempt: AllocationRound) -> tuple[RoundResult, ScanRound]:
    sweep = _Sweep(attempt)
    for value, (start, _) in sweep.intervals.items():
        sweep.expire(start)
        if free := sweep.free(value):
            sweep.take(value, free)
        else:
            sweep.spill_at(value)
    return sweep.result, sweep.record


class _Sweep:
    def __init__(self, attempt: AllocationRound) -> None:
        self.attempt, self.constraints = attempt, attempt.constraints
        self.intervals = live_intervals(attempt.function)
        self.record = attempt.new_record(ScanRound, intervals=self.intervals)
        #: Each active value with the rows of the register file that it covers.
        self.active: dict[str, int] = {}
        self.result = RoundResult()
        self._partners = {} if attempt.allocatable.is_textbook else self.constraints.partners()
        size = counted(len(self.intervals), "live interval")
        self.record.add(DecisionKind.START, f"Round {attempt.number}: {size}, in the order of their starts")

    def expire(self, position: int) -> None:
        for value in sorted((value for value in self.active if self._end(value) < position), key=self._end):
            del self.active[value]
            register = self.result.registers[value]
            text = f"{value} ended at {self._end(value)}: {register} is free again"
            self.record.add(DecisionKind.EXPIRE, text, [value], register=register)

    def free(self, value: str) -> list[int]:
        held, covers = sum(self.active.values()), self.constraints.choices[value].covers
        return [colour for colour in colours_in(self.constraints.open_colours[value]) if not covers[colour] & held]

    def take(self, value: str, free: list[int]) -> None:
        for partner, _ in self._partners.get(value, ()):
            register = self.result.registers.get(partner, partner)
            if register[0] == "$" and (colour := self.attempt.allocatable.colour_of(register)) in free:
                taken = self._assign(value, colour)
                text = f"{self._lifetime(value)}: it takes {taken}, which is free, for its copy with {partner}"
                self.record.add(DecisionKind.TAKE_HINT, text, (value, partner), [(value, taken)])
                return
        self._record_take(value, self._assign(value, free[0]), len(free))

    def _record_take(self, value: str, register: str, free: int) -> None:
        text = f"{self._lifetime(value)}, and {counted(free, 'register is', 'registers are')} free: it takes {register}"
        self.record.add(DecisionKind.TAKE, text, [value], [(value, register)])

    def _lifetime(self, value: str) -> str:
        return f"{value} lives from {self.intervals[value][0]} to {self._end(value)}"

    def spill_at(self, value: str) -> None:
        """Spill whichever ends last: the new interval, or the one that holds a register which it could use."""
        attempt, covers = self.attempt, self.constraints.choices[value].covers
        candidates = []
        for colour in colours_in(self.constraints.open_colours[value]):
            holders = sorted((other for other, rows in self.active.items() if rows & covers[colour]), key=self._end)
            unspillable = [other for other in holders if not attempt.can_spill(other)]
            if not unspillable or (
                not attempt.can_spill(value) and all(attempt.can_displace(v, value) for v in unspillable)
            ):
                candidates.append((-len(unspillable), self._end(holders[0]), colour, holders))
        _, last_end, colour, holders = max(candidates, default=(0, None, 0, []))
        if last_end is not None and (last_end > self._end(value) or not attempt.can_spill(value)):
            self._take_over(value, colour, holders)
        elif attempt.can_spill(value):
            self.result.spilled.append(value)
            why = f"is free for {value}, which ends at {self._end(value)}, when the others end by {last_end}"
            if last_end is None:
                why = f"that {value} may use is free or can be freed"
            self.record.add(DecisionKind.SPILL_NEW, f"No register {why}: spill it", [value])
        else:
            raise attempt.too_few_registers(value)

    def _take_over(self, value: str, colour: int, holders: list[str]) -> None:
        register, victims = self._assign(value, colour), list(filter(self.attempt.can_spill, holders))
        for other in holders:
            del self.active[other], self.result.registers[other]
            if other not in victims:
                self.result.displaced[other] = self.active[value]
                record_displacement(self.record, value, [other], register)
        self.result.spilled.extend(victims)
        if victims:
            end, other_end = self._end(value), self._end(victims[0])
            why = f"{victims[0]} ends at {other_end}, later than {end}" if other_end > end else "it cannot be spilled"
            text = f"No register is free for {value}, and {why}: spill {listed(victims)} and take {register}"
            self.record.add(DecisionKind.TAKE_OVER, text, (value, *victims), [(value, register)])
        else:
            self._record_take(value, register, 1)

    def _assign(self, value: str, colour: int) -> str:
        choices = self.constraints.choices[value]
        self.active[value], self.result.registers[value] = choices.covers[colour], choices.registers[colour]
        return self.result.registers[value]

    def _end(self, value: str) -> int:
        return self.intervals[value][1]


def live_intervals(function: Function) -> dict[str, tuple[int, int]]:
    """Return each value's first and last position, in the order of their starts."""
    live_sets = liveness(function)
    first: dict[str, int] = {}
    last: dict[str, int] = {}

    def live_at(position: int, values: Iterable[str]) -> None:
        for value in values:
            first.setdefault(value, position)
            last[value] = position

    for block, start in zip(function.blocks, block_starts(function), strict=False):
        live_at(start, live_sets.live_in(block.number).values)
        for index, line in enumerate(block.instructions):
            named, reads, writes, early, _ = virtual_operands(line, function.target)
            live_at(start + 2 * index + 1, (v for v in named if v in reads or v in early or v not in writes))
            live_at(start + 2 * index + 2, writes)
        live_at(start + 2 * len(block.instructions) + 1, live_sets.live_out(block.number).values)
    return {value: (start, last[value]) for value, start in first.items()}
