"""What `--registers K` leaves LLVM's allocator, which no dump says."""

from contextlib import suppress
from dataclasses import replace

from mirviz.passes import Settings
from mirviz.timeline.edit import Refusal
from mirviz.timeline.step import Step


def with_available(step: Step, limit: int) -> Step:
    """Where the target's order of registers is not modelled, those that were handed out stand for all."""
    if not (allocation := step.allocation) or not limit or not allocation.registers:
        return step
    from mirviz.passes.regalloc.palette import Palette

    available = frozenset(allocation.registers.values())
    with suppress(Refusal):
        available |= Palette(allocation.function, Settings(limit, stress=True)).available or frozenset()
    return replace(step, allocation=replace(allocation, available=available))
