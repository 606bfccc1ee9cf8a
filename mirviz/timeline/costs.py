"""What a timeline can tell of its register allocation: the counts, or why there are none."""

from collections.abc import Sequence

from mirviz.analysis.allocation import Allocation
from mirviz.analysis.counts import Counts, count, count_without_assignment
from mirviz.semantics.copies import copy_instructions
from mirviz.timeline.choose import current_name
from mirviz.timeline.rewriter import ALLOCATORS, FAST_ALLOCATOR, FAST_NOT_COUNTED, NO_SLOT_INDEXES, REWRITER
from mirviz.timeline.spill_slots import spill_slots
from mirviz.timeline.step import Step

_NOT_YET = "Registers have not been assigned at this step, so nothing can be counted yet."
_NOT_REWRITTEN = (
    "The allocator's assignment shows only once it is applied, so copies cannot be counted. Run virtregrewriter too, "
    "and for a log add -print-before=virtregrewriter -print-after=virtregrewriter."
)
_ALREADY_ALLOCATED = (
    "This code is already allocated. It no longer shows which copies involved a virtual register, and its identity "
    "copies are gone, so copies cannot be counted. Give the code from before allocation; for a log, add "
    "-print-before=virtregrewriter -print-after=virtregrewriter."
)


def assigns_registers(step: Step) -> bool:
    return step.allocation is not None or _name(step) in (REWRITER, FAST_ALLOCATOR)


def assigning_step(steps: Sequence[Step]) -> Step:
    """The step that assigns registers, or the last one if none does."""
    return next(filter(assigns_registers, reversed(steps)), steps[-1])


def counts_at(step: Step) -> Counts:
    if step.allocation:
        return count(step.allocation)
    function, name = step.function, _name(step)
    if step.stopped:
        return count_without_assignment(function, None, f"{step.name} stopped, so nothing is counted: {step.stopped}")
    if (
        step.origin is None
        and name in ("color", "linear-scan")
        and not (copy_instructions(function) or function.header.frame)
    ):
        return count(Allocation(function, {}))  # earlier passes left it nothing to do
    if name in (*ALLOCATORS, REWRITER):
        why = {FAST_ALLOCATOR: FAST_NOT_COUNTED, REWRITER: NO_SLOT_INDEXES}.get(name, _NOT_REWRITTEN)
        return count_without_assignment(function, spill_slots(function), why)
    if function.has_virtual_registers:
        return count_without_assignment(function, None, _NOT_YET)
    if any(slot.is_spill_slot is None for slot in function.header.frame.values() if slot.name.startswith("%stack.")):
        return count_without_assignment(function, None, f"{_ALREADY_ALLOCATED} A lone dump does not mark spill slots.")
    return count_without_assignment(function, spill_slots(function), _ALREADY_ALLOCATED)


def _name(step: Step) -> str:
    return current_name(step.name)
