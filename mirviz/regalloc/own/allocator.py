"""Allocate with a user's function. It is called once a round for each bank of registers, until it spills nothing.

The function sees registers as the numbers from 0 to k - 1. Its answer is written into the code as it is, right or
wrong, and becomes the round's decisions, in the order in which it gave them.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from mirviz.mir import Function
from mirviz.passes import Settings
from mirviz.passes.edit import Outcome, Refusal
from mirviz.regalloc.common.allocatable import colours_in
from mirviz.regalloc.common.rounds import AllocationRound, RoundResult
from mirviz.regalloc.linear_scan.allocator import live_intervals
from mirviz.regalloc.linear_scan.state import ScanRound
from mirviz.regalloc.own.answer import read_answer
from mirviz.regalloc.own.function import AllocatorError, AllocatorFile, AllocatorFunction
from mirviz.timeline.decisions import DecisionKind, Decisions, Round
from mirviz.timeline.notes import Note, NoteKind
from mirviz.wording import cost_text, counted, listed


@dataclass(frozen=True)
class OwnAllocator:
    """A user's allocator as a pass."""

    code: AllocatorFunction | AllocatorFile

    def __call__(self, function: Function, settings: Settings) -> Outcome:
        code = self.code.load() if isinstance(self.code, AllocatorFile) else self.code
        if not function.has_virtual_registers:
            return Outcome(function)
        attempt: AllocationRound | Outcome = AllocationRound.first(function, settings)
        while isinstance(attempt, AllocationRound):
            current = _OwnRound(attempt, code)
            try:
                attempt = attempt.conclude(current.run(), current.record)
            except AllocatorError as error:
                reason = f"In round {current.attempt.number}, {code.name} {error}."
                decisions = Decisions((*current.attempt.rounds, current.record))
                note = Note("The allocator gave no allocation.", NoteKind.ALLOCATOR_FAILED)
                return Outcome(function, decisions=decisions, notes=(note,), stopped=reason)
        return attempt


class _OwnRound:
    def __init__(self, attempt: AllocationRound, code: AllocatorFunction) -> None:
        self.attempt, self.constraints, self._code = attempt, attempt.constraints, code
        self.result = RoundResult()
        self.record = (
            attempt.new_record(Round) if code.takes_graph else attempt.new_record(ScanRound, intervals=self._intervals)
        )

    @cached_property
    def _intervals(self) -> dict[str, tuple[int, int]]:
        return live_intervals(self.attempt.function)

    def run(self) -> RoundResult:
        given = f"a graph of {counted(len(self.constraints.costs), 'value')}"
        given = given if self._code.takes_graph else counted(len(self._intervals), "live interval")
        self.record.add(DecisionKind.START, f"Round {self.attempt.number}: {self._code.name} is given {given}")
        for colours, values in self.constraints.banks.items():
            self._ask(list(colours_in(colours)), values)
        if self._code.takes_graph:
            self._record_colouring()
        else:
            self._record_sweep()
        return self.result

    def _ask(self, colours: list[int], bank: set[str]) -> None:
        found, numbers = self.constraints, {colour: number for number, colour in enumerate(colours)}
        values = dict.fromkeys(value for value in found.costs if value in bank)
        if wide := next((value for value in values if found.choices[value].width > 1), None):
            raise Refusal(f"{wide} needs several registers in a row, which one number cannot say")
        if stuck := next((v for v in values if not (found.open_colours[v] or self.attempt.can_spill(v))), None):
            raise self.attempt.too_few_registers(stuck)
        arguments: dict[str, Callable[[], object]] = {
            "graph": lambda: {value: set(self.attempt.graph[value]) for value in values},
            "intervals": lambda: {value: ends for value, ends in self._intervals.items() if value in bank},
            "k": lambda: len(colours),
            "costs": lambda: {value: found.costs[value] for value in values},
            "allowed": lambda: {v: [numbers[colour] for colour in colours_in(found.open_colours[v])] for v in values},
            "copies": lambda: [tuple(copy) for copy in found.copies if copy.value in bank and copy.other in bank],
        }
        unspillable = self.attempt.spill_state.unspillable
        registers, spills = read_answer(self._code.call(arguments), values, len(colours), unspillable)
        for value, number in registers.items():
            if (register := found.choices[value].registers.get(colours[number])) is None:
                raise AllocatorError(
                    f"gave {value} the register {number}, which its class lacks; see allowed['{value}']"
                )
            self.result.registers[value] = register
        self.result.spilled.extend(value for value in spills if value not in unspillable)

    def _record_colouring(self) -> None:
        done: set[str] = set()
        for value, register in self.result.registers.items():
            text = self._given(value, self.attempt.graph[value] & done, "neighbour")
            self.record.add(DecisionKind.ASSIGN, text, [value], [(value, register)])
            done.add(value)
        for value in self.result.spilled:
            self.record.add(DecisionKind.SPILL, self._spilled(value), [value])

    def _record_sweep(self) -> None:
        registers, spilled, active = self.result.registers, set(self.result.spilled), list[str]()
        for value, (start, _) in self._intervals.items():
            for old in [old for old in active if self._intervals[old][1] < start]:
                active.remove(old)
                text = f"The interval of {old} has ended: {registers[old]} is free again"
                self.record.add(DecisionKind.EXPIRE, text, [old], register=registers[old])
            if value in registers:
                text = self._given(value, set(active), "overlapping interval")
                self.record.add(DecisionKind.TAKE, text, [value], [(value, registers[value])])
                active.append(value)
            elif value in spilled:
                self.record.add(DecisionKind.SPILL_NEW, self._spilled(value), [value])

    def _given(self, value: str, others: set[str], kind: str) -> str:
        return "".join(
            (f"{self._code.name} puts {value} in {self.result.registers[value]}", *self._conflicts(value, others, kind))
        )

    def _conflicts(self, value: str, others: set[str], kind: str) -> Iterator[str]:
        registers, colour_of = self.result.registers, self.attempt.allocatable.colour_of
        colour = colour_of(registers[value])
        if same := sorted(other for other in others if colour_of(registers[other]) == colour):
            yield (
                f", which its {kind} {same[0]} has too"
                if len(same) == 1
                else f", which its {kind}s {listed(same)} have too"
            )
        if not self.constraints.open_colours[value] >> colour & 1:
            yield f"; a call or a fixed register overwrites that while it is live; see allowed['{value}']"

    def _spilled(self, value: str) -> str:
        return f"{self._code.name} spills {value}, at a cost of {cost_text(self.constraints.costs[value])}"
