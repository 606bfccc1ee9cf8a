"""Describe the purpose and phase of each step's pass, built in or LLVM's."""

from collections.abc import Sequence

from mirviz.llvm.catalog import Description, describe
from mirviz.passes import PASSES
from mirviz.timeline.step import INPUT, Step

_READ = "The function as it was read"


def descriptions(steps: Sequence[Step]) -> list[Description]:
    """Return a description for each step. Built-in passes have no phase."""
    real = iter(describe(step for step in steps if step.origin))
    return [
        next(real)
        if step.origin
        else Description("", PASSES[step.name].purpose if step.name in PASSES else _READ * (step.name == INPUT))
        for step in steps
    ]
