"""The chosen decision of an allocator, the state just after it, and the colour that stands for each register."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from mirviz.mir import Function, Site
from mirviz.mir.analyses import per_function
from mirviz.targets import Target
from mirviz.timeline.decisions import AllocatorState, Decision
from mirviz.timeline.step import Step
from mirviz.view.viewpoint import Selection, Viewpoint

_SERIES = 8
#: For the registers that are left when the series has run out.
NO_SERIES = "faint"


@dataclass(frozen=True, eq=False)
class ChosenDecision:
    decision: Decision
    state: AllocatorState

    @cached_property
    def colours(self) -> Mapping[str, str]:
        return register_colours(self.state.registers.values(), self.state.function.target)


def chosen_decision(viewpoint: Viewpoint) -> ChosenDecision | None:
    return None if viewpoint.decision is None else _decision_at(viewpoint.step, viewpoint.decision)


@per_function
def _decision_at(step: Step, index: int) -> ChosenDecision:
    return ChosenDecision(step.decisions[index], step.decisions.state(index))


@per_function
def mentions(function: Function) -> Mapping[str, list[tuple[Site, int]]]:
    """Return each virtual register's operands, as sites with operand indexes, in layout order."""
    found = defaultdict(list)
    for site in function.sites():
        for index, operand in enumerate(() if site.instruction.is_debug else site.instruction.operands):
            if operand.is_virtual:
                found[operand.name].append((site, index))
    return dict(found)


def selection_of_value(value: str, viewpoint: Viewpoint) -> Selection:
    """Select a virtual register in the step where it still has that name, so that it can be followed."""
    earlier = viewpoint.index and (viewpoint.step.allocation or viewpoint.step.decisions)
    known = earlier and value in mentions(viewpoint.steps[viewpoint.index - 1].function)
    return Selection(value=value, step=viewpoint.index - bool(known))


def register_colours(registers: Iterable[str], target: Target) -> Mapping[str, str]:
    """Give each register a colour, in order of first use. Two values of one colour are in one register."""
    rows = {name: target.widest(name) for name in dict.fromkeys(registers)}
    numbered = {f"$r{number}": number for number in range(_SERIES)}
    if target.known or not numbered.keys() >= rows.keys():
        numbered = {row: number for number, row in enumerate(dict.fromkeys(rows.values()))}
    return {name: f"series-{numbered[row]}" if numbered[row] < _SERIES else NO_SERIES for name, row in rows.items()}
