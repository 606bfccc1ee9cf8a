"""Both allocators work in rounds: try to give every value a register; if some get none, spill them and start again."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from mirviz.analysis.allocation import Allocation
from mirviz.analysis.values import about_parameters
from mirviz.analysis.wording import counted, listed
from mirviz.mir import Function
from mirviz.passes import Settings
from mirviz.passes.regalloc.demands import Demands, demands
from mirviz.passes.regalloc.interference import touched
from mirviz.passes.regalloc.palette import Palette
from mirviz.passes.regalloc.returns_twice import save_for_second_return
from mirviz.passes.regalloc.rewrite import rewrite
from mirviz.passes.regalloc.shape import require_two_address_form
from mirviz.passes.regalloc.spill import Homes, spill
from mirviz.timeline.decisions import DecisionKind, Decisions, Round
from mirviz.timeline.edit import Outcome, Refusal
from mirviz.timeline.log_notes import Note
from mirviz.timeline.sequel import chained


@dataclass(frozen=True, eq=False)
class Result:
    """What one round makes of the values."""

    registers: dict[str, str] = field(default_factory=dict)
    spilled: list[str] = field(default_factory=list)
    displaced: dict[str, int] = field(default_factory=dict)


def record_displacement(record: Round, value: str, holders: list[str], register: str) -> None:
    """Record that values which cannot be spilled must leave a register to `value` in the next round."""
    text = f"Neither {value} nor {holders[0]} can be spilled: next round, {holders[0]} must leave {register} to {value}"
    record.add(DecisionKind.DISPLACE, text, (value, *holders), register=register)


@dataclass(frozen=True, eq=False)
class Attempt:
    """The function as one round finds it, and how it came to be so."""

    original: Function
    palette: Palette
    homes: Homes = field(default_factory=Homes)
    #: The edits so far: spills, and before them any copies around a call that returns twice.
    spills: tuple[Outcome, ...] = ()
    rounds: tuple[Round, ...] = ()
    #: For values that cannot be spilled, the rows that they must leave to a neighbour with less choice.
    displaced: Mapping[str, int] = field(default_factory=dict)

    @classmethod
    def first(cls, function: Function, settings: Settings) -> "Attempt":
        require_two_address_form(function)
        palette, saved = Palette(function, settings), save_for_second_return(function)
        return cls(function, palette, spills=(saved,) if saved.events else ())

    @property
    def function(self) -> Function:
        return self.spills[-1].function if self.spills else self.original

    @cached_property
    def _undisplaced(self) -> Demands:
        return demands(self.function, self.palette, self.homes)

    @cached_property
    def demands(self) -> Demands:
        found = self._undisplaced
        narrowed = {
            value: found.choices[value].clear_of(found.open_colours[value], rows)
            for value, rows in self.displaced.items()
        }
        return replace(found, open_colours={**found.open_colours, **narrowed})

    def can_spill(self, value: str) -> bool:
        return value not in self.homes.brief

    def can_displace(self, holder: str, value: str) -> bool:
        """Whether a value that cannot be spilled could sit elsewhere, and so make room for this one."""
        found = self.demands
        return found.choices[value].width > 1 or bool(found.open_colours[holder] & ~found.open_colours[value])

    def conclude(self, result: Result, record: Round) -> "Attempt | Outcome":
        """The next round, or the allocated function if every value got a register."""
        registers = result.registers
        if result.spilled or result.displaced:
            again = f"{listed(result.spilled)} got no register: add spill code and start again"
            record.add(DecisionKind.START_AGAIN, again if result.spilled else "Start again", result.spilled)
            outcome, homes = spill(self.function, result.spilled, self.palette, self.homes)
            displaced = {value: rows | self.displaced.get(value, 0) for value, rows in result.displaced.items()}
            spills, rounds = (*self.spills, outcome), (*self.rounds, record)
            return Attempt(self.original, self.palette, homes, spills, rounds, {**self.displaced, **displaced})
        used = counted(len(set(map(self.palette.colour_of, set(registers.values())))), "register is", "registers are")
        record.add(DecisionKind.DONE, f"Every value has a register, and {used} used")
        slots = frozenset(self.homes.slots.values())
        return replace(
            chained(self.original, [*self.spills, rewrite(self.function, registers)]),
            allocation=Allocation(self.function, registers, slots, self.palette.available),
            decisions=Decisions((*self.rounds, record)),
            notes=(self.palette.note, *map(Note, about_parameters(self.original))),
        )

    def too_few_registers(self, value: str) -> Refusal:
        """For a value that lives only for one instruction, and finds no register even so."""
        target = self.function.target
        sites = [site for site in self.function.sites() if value in touched(site.instruction, target).named]
        site = next(filter(None, (self.original.find(site.id) for site in sites)), None)
        offered = self.demands.choices[value].registers
        left = [name for colour, name in offered.items() if self._undisplaced.open_colours[value] >> colour & 1]
        kind = f"class {self.function.classes[value]}" if value in self.function.classes else "the machine"
        has = f"{kind} hands out {len(offered)}" + (f" ({', '.join(offered.values())})" if 0 < len(offered) < 9 else "")
        if len(left) < len(offered):
            has += f", and fixed registers take {len(offered) - len(left)} of them here"
        advice = "; allow more registers" if self.palette.limit else ""
        return Refusal(
            f"it needs more registers at once than there are, even with all else spilled: {has}{advice}", site
        )
