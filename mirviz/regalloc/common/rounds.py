"""An allocator works in rounds: it tries to give every value a register, spills those that get none, and repeats."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

from mirviz.analysis.allocation import Allocation
from mirviz.analysis.defs_uses import parameters_note
from mirviz.mir import Function
from mirviz.passes import Settings
from mirviz.passes.compose_edits import compose_outcomes
from mirviz.passes.edit import Outcome, Refusal
from mirviz.passes.lowering.interference import build_interference_graph, virtual_operands
from mirviz.passes.lowering.preconditions import require_two_address_form
from mirviz.passes.lowering.returns_twice import save_for_second_return
from mirviz.regalloc.common.allocatable import AllocatableRegisters
from mirviz.regalloc.common.constraints import ValueConstraints, find_constraints
from mirviz.regalloc.common.exercise_registers import named_registers
from mirviz.regalloc.common.rewrite import rewrite
from mirviz.regalloc.common.spill import SpillState, spill
from mirviz.regalloc.common.textbook import textbook_constraints
from mirviz.regalloc.common.vector_configuration import configure_vector_copies
from mirviz.timeline.decisions import DecisionKind, Decisions, Round
from mirviz.timeline.notes import Note
from mirviz.wording import counted, listed

_Record = TypeVar("_Record", bound=Round)


@dataclass(frozen=True, eq=False)
class RoundResult:
    """The registers that one round gave out, and the values that it spilled or displaced."""

    registers: dict[str, str] = field(default_factory=dict)
    spilled: list[str] = field(default_factory=list)
    displaced: dict[str, int] = field(default_factory=dict)


def record_displacement(record: Round, value: str, holders: list[str], register: str) -> None:
    """Record that values which cannot be spilled must leave a register to `value` in the next round."""
    text = f"Neither {value} nor {holders[0]} can be spilled: next round, {holders[0]} must leave {register} to {value}"
    record.add(DecisionKind.DISPLACE, text, (value, *holders), register=register)


@dataclass(frozen=True, eq=False)
class AllocationRound:
    """The input of one round: the function with the spill code so far, and its constraints."""

    original: Function
    allocatable: AllocatableRegisters
    spill_state: SpillState = field(default_factory=SpillState)
    #: The edits so far: spills, and before them whatever readies the code, such as copies around a call of setjmp.
    spills: tuple[Outcome, ...] = ()
    rounds: tuple[Round, ...] = ()
    #: For values that cannot be spilled, the rows that they must leave to a neighbour with less choice.
    displaced: Mapping[str, int] = field(default_factory=dict)

    @classmethod
    def first(cls, function: Function, settings: Settings) -> "AllocationRound":
        require_two_address_form(function)
        allocatable, saved = AllocatableRegisters(function, settings), save_for_second_return(function)
        return cls(function, allocatable, spills=(saved,) if saved.events else ())

    @property
    def number(self) -> int:
        return len(self.rounds) + 1

    @property
    def function(self) -> Function:
        return self.spills[-1].function if self.spills else self.original

    @cached_property
    def _undisplaced(self) -> ValueConstraints:
        find = textbook_constraints if self.allocatable.is_textbook else find_constraints
        return find(self.function, self.allocatable, self.spill_state)

    @cached_property
    def constraints(self) -> ValueConstraints:
        found = self._undisplaced
        narrowed = {
            value: found.choices[value].clear_of(found.open_colours[value], rows)
            for value, rows in self.displaced.items()
        }
        return replace(found, open_colours={**found.open_colours, **narrowed})

    @cached_property
    def graph(self) -> dict[str, set[str]]:
        """Each value's neighbours among the values of its bank."""
        function = self.function
        edges = build_interference_graph(function, lambda copy: self.allocatable.is_coalescable(copy, function.classes))
        return {value: edges[value] & bank for bank in self.constraints.banks.values() for value in bank}

    def after(self, outcome: Outcome, spill_state: SpillState) -> "AllocationRound":
        """Return this round with one more edit of the code."""
        return replace(self, spills=(*self.spills, outcome), spill_state=spill_state)

    def new_record(self, kind: type[_Record], **more: Any) -> _Record:
        """Return an empty record of this round. `more` are the fields that its class adds to `Round`."""
        found = self.constraints
        return kind(self.function, found.costs, found.allowed_registers(), found.copies, **more)

    def can_spill(self, value: str) -> bool:
        return value not in self.spill_state.unspillable

    def can_displace(self, holder: str, value: str) -> bool:
        """Return whether `holder`, which cannot be spilled, could take another register and make room for `value`."""
        found = self.constraints
        return found.choices[value].width > 1 or bool(found.open_colours[holder] & ~found.open_colours[value])

    def conclude(self, result: RoundResult, record: Round) -> "AllocationRound | Outcome":
        """Return the next round, or the allocated function if every value got a register."""
        registers = result.registers
        if result.spilled or result.displaced:
            again = f"{listed(result.spilled)} got no register: add spill code and start again"
            record.add(DecisionKind.START_AGAIN, again if result.spilled else "Start again", result.spilled)
            outcome, spill_state = spill(self.function, result.spilled, self.allocatable, self.spill_state)
            displaced = dict(self.displaced)
            displaced |= {value: rows | displaced.get(value, 0) for value, rows in result.displaced.items()}
            spills, rounds = (*self.spills, outcome), (*self.rounds, record)
            return AllocationRound(self.original, self.allocatable, spill_state, spills, rounds, displaced)
        named = named_registers(self.function) if self.allocatable.is_exercise else ()
        colours = set(map(self.allocatable.colour_of, {*registers.values(), *named}))
        used = counted(len(colours), "register is", "registers are")
        record.add(DecisionKind.DONE, f"Every value has a register, and {used} used")
        slots = frozenset(self.spill_state.slots.values())
        available, preserved = self.allocatable.available, self.allocatable.preserved_in_exercise
        rewritten = rewrite(self.function, registers)
        return replace(
            compose_outcomes(self.original, [*self.spills, rewritten, configure_vector_copies(rewritten.function)]),
            allocation=Allocation(self.function, registers, slots, available, call_preserved=preserved),
            decisions=Decisions((*self.rounds, record)),
            notes=(self.allocatable.note, *map(Note, (*parameters_note(self.original), *self._width_note()))),
        )

    def _width_note(self) -> list[str]:
        target = self.function.target
        is_guessed = self.spill_state.slots and not self.function.triple and target.word_size_varies
        text = f"No triple is given, so the spill code is for {target.usual_triple}; --target chooses another."
        return [text] if is_guessed else []

    def too_few_registers(self, value: str) -> Refusal:
        """Return the refusal for a value that lives for only one instruction and still finds no register."""
        target = self.function.target
        sites = [site for site in self.function.sites() if value in virtual_operands(site.instruction, target).named]
        site = next(filter(None, (self.original.find(site.id) for site in sites)), None)
        offered = self.constraints.choices[value].registers
        left = [name for colour, name in offered.items() if self._undisplaced.open_colours[value] >> colour & 1]
        kind = f"class {self.function.classes[value]}" if value in self.function.classes else "the machine"
        has = f"{kind} hands out {len(offered)}" + (f" ({', '.join(offered.values())})" if 0 < len(offered) < 9 else "")
        if len(left) < len(offered):
            has += f", and fixed registers take {len(offered) - len(left)} of them here"
        advice = "; allow more registers" if self.allocatable.limit else ""
        return Refusal(
            f"it needs more registers at once than there are, even with all else spilled: {has}{advice}", site
        )


def allocate_in_rounds(
    attempt: AllocationRound | Outcome, run_round: Callable[[AllocationRound], AllocationRound | Outcome]
) -> Outcome:
    """Run this round and all that follow it, until every value has a register. `run_round` concludes each."""
    while isinstance(attempt, AllocationRound):
        attempt = run_round(attempt)
    return attempt
