"""The chosen decision with the state just after it, and the colour that stands for each register."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from mirviz.mir import Function, Site
from mirviz.mir.analyses import per_function
from mirviz.targets import Target
from mirviz.timeline.decisions import AllocatorState, Cell, Decision
from mirviz.timeline.step import Step
from mirviz.timeline.worksheet import Worksheet, worksheets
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
    """Return the chosen decision if it is an allocator's."""
    if viewpoint.decision is None or worksheets(viewpoint.step.decisions):
        return None
    return _decision_at(viewpoint.step, viewpoint.decision)


@dataclass(frozen=True, eq=False)
class FilledTable:
    """A step's table, as far as it has been filled."""

    #: The rounds that make it, up to the present one, each with its cells by row and column.
    rounds: tuple[tuple[Worksheet, Mapping[tuple[int, int], Cell]], ...]
    #: None for the finished step.
    decision: Decision | None

    @property
    def sheet(self) -> Worksheet:
        return self.rounds[-1][0]


def filled_table(viewpoint: Viewpoint) -> FilledTable | None:
    """Return the table at the chosen decision or else at the last, if the step has one."""
    return _table_at(viewpoint.step, viewpoint.decision) if worksheets(viewpoint.step.decisions) else None


@per_function
def _table_at(step: Step, index: int | None) -> FilledTable:
    sheets = worksheets(step.decisions)
    number, offset = step.decisions.locate(-1 if index is None else index)
    sheet = sheets[number]
    earlier = [(each, each.cells_after(len(each.decisions))) for each in sheets[:number] if each.rows == sheet.rows]
    decision = None if index is None else sheet.decisions[offset]
    return FilledTable((*earlier, (sheet, sheet.cells_after(offset + 1))), decision)


@per_function
def _decision_at(step: Step, index: int) -> ChosenDecision:
    return ChosenDecision(step.decisions[index], step.decisions.state(index))


def next_with_decisions(viewpoint: Viewpoint) -> int | None:
    """Return the index of the first step from this one on that has decisions, or else of the first that has any."""
    found = [index for index, step in enumerate(viewpoint.steps) if step.decisions]
    return next((index for index in found if index >= viewpoint.index), found[0] if found else None)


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
