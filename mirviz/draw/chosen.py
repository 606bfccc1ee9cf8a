"""The chosen value at the step in view, followed there through its renamings, splits, slots and registers."""

from functools import lru_cache

from mirviz.draw.viewpoint import Viewpoint
from mirviz.mir import Site
from mirviz.timeline.step import Step
from mirviz.timeline.value_history import Holding, ValueHistory, value_history

history_of = lru_cache(maxsize=8)(value_history)


def chosen_history(viewpoint: Viewpoint) -> ValueHistory | None:
    selection = viewpoint.selection
    if selection.value is None:
        return None
    return history_of(viewpoint.steps, selection.step, selection.value, selection.instruction)


def chosen_names(viewpoint: Viewpoint) -> frozenset[str]:
    history = chosen_history(viewpoint)
    return history[viewpoint.index].names if history else frozenset()


def chosen_operands(viewpoint: Viewpoint) -> list[tuple[Site, int]]:
    """Each operand that is the chosen value, with its index, in layout order."""
    history = chosen_history(viewpoint)
    return operands_of(viewpoint.step, history[viewpoint.index]) if history else []


def operands_of(step: Step, holding: Holding) -> list[tuple[Site, int]]:
    function = step.function
    rank = {block.number: position for position, block in enumerate(function.blocks)}
    found = [(site, index) for identity, index in holding.operands if (site := function.find(identity))]
    return sorted(found, key=lambda pair: (rank[pair[0].at.block], pair[0].at.position, pair[1]))
