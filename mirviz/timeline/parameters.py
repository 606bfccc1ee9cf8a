"""The parameters of an exercise, and where each arrives after some passes."""

from collections.abc import Sequence
from itertools import pairwise

from mirviz.mir import Function
from mirviz.mir.function import PARAMETERS
from mirviz.timeline.step import Step
from mirviz.wording import name_order


def parameter_names(function: Function) -> tuple[str, ...]:
    """Return an exercise's parameters in order: those that it lists, then the registers and values that it reads."""
    stated = function.header.values.get(PARAMETERS)
    listed = [name for name in stated if name and isinstance(name, str)] if isinstance(stated, list) else []
    registers = sorted((name for name in function.read_before_set if name[0] == "$"), key=name_order)
    unlisted = () if function.names_its_inputs else registers
    return tuple(dict.fromkeys((*listed, *function.blocks[0].live_in_registers, *unlisted, *function.parameters)))


def parameter_homes(steps: Sequence[Step]) -> list[list[str]]:
    """Return where each parameter of the first step arrives in the last. A spilled one arrives in its slot."""
    homes = [[name] for name in parameter_names(steps[0].function)]
    for before, step in pairwise(steps):
        if step.lineage:
            # A value that is never read has no home: another parameter may arrive in its variable's register.
            needed = before.function.read_before_set
            homes = [[name for name in names if name in needed or not _is_variable(name)] for names in homes]
        homes = [[new for old in names for new in step.lineage.get(old, (old,))] for names in homes]
        homes = [[name for name in names if name.startswith("%stack.")] or names for names in homes]
    return homes


def _is_variable(name: str) -> bool:
    return name.startswith("%") and not name.startswith("%stack.")
