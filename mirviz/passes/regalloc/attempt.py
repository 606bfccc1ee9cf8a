"""Both allocators work in rounds: try to give every value a register; if some get none, spill them and start again."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from mirviz.analysis.allocation import Allocation
from mirviz.mir import Function
from mirviz.passes import Settings
from mirviz.passes.regalloc.decisions import Decisions, Round
from mirviz.passes.regalloc.demands import Demands, demands
from mirviz.passes.regalloc.interference import touched
from mirviz.passes.regalloc.palette import Palette
from mirviz.passes.regalloc.rewrite import rewrite
from mirviz.passes.regalloc.sentences import Action
from mirviz.passes.regalloc.shape import require_two_address_form
from mirviz.passes.regalloc.spill import Homes, spill
from mirviz.timeline.edit import Outcome, Refusal
from mirviz.timeline.sequel import chained


@dataclass(frozen=True, eq=False)
class Attempt:
    """The function as one round finds it, and how it came to be so."""

    original: Function
    palette: Palette
    homes: Homes = field(default_factory=Homes)
    spills: tuple[Outcome, ...] = ()
    rounds: tuple[Round, ...] = ()

    @classmethod
    def first(cls, function: Function, settings: Settings) -> "Attempt":
        require_two_address_form(function)
        return cls(function, Palette(function, settings))

    @property
    def function(self) -> Function:
        return self.spills[-1].function if self.spills else self.original

    @cached_property
    def demands(self) -> Demands:
        return demands(self.function, self.palette, self.homes)

    def can_spill(self, value: str) -> bool:
        return value not in self.homes.brief

    def conclude(self, registers: Mapping[str, str], spilled: Collection[str], record: Round) -> "Attempt | Outcome":
        """The next round, or the allocated function if this one spilled nothing."""
        if spilled:
            record.tell(Action.START_AGAIN, spilled)
            outcome, homes = spill(self.function, spilled, self.palette, self.homes)
            return replace(self, homes=homes, spills=(*self.spills, outcome), rounds=(*self.rounds, record))
        record.tell(Action.DONE, (), len(set(map(self.palette.colour_of, set(registers.values())))))
        slots = frozenset(self.homes.slots.values())
        return replace(
            chained(self.original, [*self.spills, rewrite(self.function, registers)]),
            allocation=Allocation(self.function, registers, slots, self.palette.available),
            decisions=Decisions((*self.rounds, record)),
            notes=(self.palette.note,),
        )

    def too_few_registers(self, value: str) -> Refusal:
        """For a value that lives only for one instruction, and finds no register even so."""
        target = self.function.target
        sites = [site for site in self.function.sites() if value in touched(site.instruction, target).named]
        site = next(filter(None, (self.original.find(site.id) for site in sites)), None)
        offered = self.demands.choices[value].registers
        left = [name for colour, name in offered.items() if self.demands.open_colours[value] >> colour & 1]
        kind = f"class {self.function.classes[value]}" if value in self.function.classes else "the machine"
        has = f"{kind} hands out {len(offered)}" + (f" ({', '.join(offered.values())})" if 0 < len(offered) < 9 else "")
        if len(left) < len(offered):
            has += f", and fixed registers take {len(offered) - len(left)} of them here"
        advice = "; raise --registers" if self.palette.limit else ""
        return Refusal(
            f"it needs more registers at once than there are, even with all else spilled: {has}{advice}", site
        )
