"""Find a step's round of register allocation. RISC-V and AMDGPU allocate some register classes before the others."""

from collections.abc import Sequence
from dataclasses import replace

from mirviz.analysis.allocation import Allocation
from mirviz.mir.analyses import per_function
from mirviz.timeline.allocation_counts import assigning_step, assigns_registers
from mirviz.timeline.step import Step


def round_at(steps: Sequence[Step], index: int) -> Step:
    """Return the step that ends the round which is under way or next at `index`, or else the last round."""
    return next(filter(assigns_registers, steps[index:]), None) or assigning_step(steps)


def with_earlier_rounds(step: Step, steps: Sequence[Step]) -> Allocation | None:
    """Return a step's allocation, together with those of the steps before it."""
    earlier = tuple(each.allocation for each in steps[: steps.index(step)] if each.allocation)
    return _with_earlier(step.allocation, earlier) if step.allocation and earlier else step.allocation


@per_function
def _with_earlier(allocation: Allocation, earlier: tuple[Allocation, ...]) -> Allocation:
    return replace(allocation, earlier=earlier)
