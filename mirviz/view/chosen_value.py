"""Follow the chosen value to the step in view, through its renamings, splits, slots and registers."""

from mirviz.mir import Function, Site
from mirviz.mir.analyses import per_function, per_timeline
from mirviz.timeline.history.values import ValueHistory, ValueLocation, value_history
from mirviz.timeline.step import Step
from mirviz.view.viewpoint import Viewpoint

history_of = per_timeline(value_history)


def chosen_history(viewpoint: Viewpoint) -> ValueHistory | None:
    selection = viewpoint.selection
    if selection.value is None:
        return None
    return history_of(viewpoint.steps, selection.step, selection.value, selection.instruction)


def chosen_names(viewpoint: Viewpoint) -> frozenset[str]:
    selection = viewpoint.selection
    if selection.value is None:
        return frozenset()
    if viewpoint.decision is not None and selection.step == viewpoint.index and selection.value[0] == "%":
        return frozenset({selection.value})
    return _holding(viewpoint).names


def chosen_operands(viewpoint: Viewpoint) -> list[tuple[Site, int]]:
    """Return each operand that names the chosen value, as a site and an index, in layout order."""
    if viewpoint.selection.value is None:
        return []
    if viewpoint.decision is None:
        return operands_of(viewpoint.step, _holding(viewpoint))
    return _operands_named(viewpoint.function, chosen_names(viewpoint))


@per_function
def _operands_named(function: Function, names: frozenset[str]) -> list[tuple[Site, int]]:
    sites = function.sites()
    return [(site, i) for site in sites for i, operand in enumerate(site.instruction.operands) if operand.name in names]


@per_function
def operands_of(step: Step, holding: ValueLocation) -> list[tuple[Site, int]]:
    function = step.function
    rank = {block.number: position for position, block in enumerate(function.blocks)}
    found = [(site, index) for identity, index in holding.operands if (site := function.find(identity))]
    return sorted(found, key=lambda pair: (rank[pair[0].at.block], pair[0].at.position, pair[1]))


def _holding(viewpoint: Viewpoint) -> ValueLocation:
    """Return where the chosen value is. Inside an allocator, it has its names of the step before."""
    history = chosen_history(viewpoint)
    return history[viewpoint.index - (viewpoint.decision is not None)] if history else ValueLocation()
