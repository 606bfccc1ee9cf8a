"""Work out which registers `-stress-regalloc=K` leaves to LLVM's allocator, since no dump says."""

from contextlib import suppress
from dataclasses import replace

from mirviz.passes import Settings
from mirviz.passes.edit import Refusal
from mirviz.timeline.step import Step


def with_available(step: Step, limit: int) -> Step:
    """Add the available registers to a step's allocation; those assigned, if the target's order is unknown."""
    if not (allocation := step.allocation) or not limit or not allocation.registers:
        return step
    from mirviz.regalloc.common.allocatable import AllocatableRegisters

    available = frozenset(allocation.registers.values())
    with suppress(Refusal):
        available |= AllocatableRegisters(allocation.function, Settings(limit, stress=True)).available or frozenset()
    return replace(step, allocation=replace(allocation, available=available))
