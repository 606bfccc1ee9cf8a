"""The counts of copies, spills and reloads at a step, or the reason why it has none."""

from collections.abc import Sequence
from dataclasses import replace

from mirviz.analysis.allocation import Allocation, never_assigns
from mirviz.analysis.counts import CountedRound, CountKind, Counts, count, count_rounds, count_without_assignment
from mirviz.mir.analyses import per_function
from mirviz.semantics.copies import copy_instructions
from mirviz.timeline.allocators import BUILT_IN_ALLOCATORS, FAST_ALLOCATOR, LLVM_ALLOCATORS, REWRITER
from mirviz.timeline.infer.assignment import FAST_NOT_COUNTED, NO_SLOT_INDEXES
from mirviz.timeline.infer.spill_slots import spill_slots
from mirviz.timeline.step import Step
from mirviz.timeline.step_names import current_name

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
_NO_COPY_LEFT = "No copy is left. The input does not show how many were deleted as identities."


def assigns_registers(step: Step) -> bool:
    return step.allocation is not None or _name(step) in (REWRITER, FAST_ALLOCATOR)


def assigning_step(steps: Sequence[Step]) -> Step:
    """Return the last step that assigns registers, or the last of all if none does."""
    return next(filter(assigns_registers, reversed(steps)), steps[-1])


def is_allocated(step: Step) -> bool:
    """Return whether an allocator has run by this step, or has nothing to do."""
    if step.function.is_ir:
        return False
    return assigns_registers(step) or _name(step) in LLVM_ALLOCATORS or not step.function.has_virtual_registers


def counted_step(step: Step, steps: Sequence[Step]) -> Step:
    """Return the step whose counts stand for `step`: from the allocator on, the last that assigns registers."""
    return next(filter(assigns_registers, reversed(steps)), step) if is_allocated(step) else step


def counts_at(step: Step, steps: Sequence[Step] = ()) -> Counts:
    """Count what a step leaves. `steps` is its timeline, which holds any earlier rounds of allocation."""
    earlier = steps[: steps.index(step)] if step in steps else ()
    return _counts(step, tuple(each for each in earlier if each.allocation))


@per_function
def _counts(step: Step, earlier: tuple[Step, ...]) -> Counts:
    if step.allocation:
        return count_rounds([_round(each, each.allocation) for each in (*earlier, step) if each.allocation])
    function, name = step.function, _name(step)
    if never := never_assigns(function.target):
        return count_without_assignment(replace(function, blocks=()), None, f"{never} So there is nothing to count.")
    if function.is_ir:
        return count_without_assignment(replace(function, blocks=()), None, _NOT_YET)
    if step.stopped:
        return count_without_assignment(function, None, f"{step.name} stopped, so nothing is counted: {step.stopped}")
    has_copies = bool(copy_instructions(function))
    is_idle = step.origin is None and name in BUILT_IN_ALLOCATORS and not (has_copies or function.header.frame)
    if is_idle or (function.blocks and all(line.is_debug for line in function.instructions())):
        return count(Allocation(function, {}))
    if name in (*LLVM_ALLOCATORS, REWRITER):
        if not has_copies:
            return count_without_assignment(function, spill_slots(function), _NO_COPY_LEFT, {CountKind.IDENTITY_COPY})
        why = {FAST_ALLOCATOR: FAST_NOT_COUNTED, REWRITER: NO_SLOT_INDEXES}.get(name, _NOT_REWRITTEN)
        return count_without_assignment(function, spill_slots(function), why)
    if function.has_virtual_registers:
        return count_without_assignment(function, None, _NOT_YET)
    if any(slot.is_spill_slot is None for slot in function.header.frame.values() if slot.name.startswith("%stack.")):
        return count_without_assignment(function, None, f"{_ALREADY_ALLOCATED} A lone dump does not mark spill slots.")
    return count_without_assignment(function, spill_slots(function), _ALREADY_ALLOCATED)


def _round(step: Step, allocation: Allocation) -> CountedRound:
    return CountedRound(allocation, step.function, step.origin.instance if step.origin else 1)


def _name(step: Step) -> str:
    return current_name(step.name)
