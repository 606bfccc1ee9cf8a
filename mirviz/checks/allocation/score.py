"""Prove and score a timeline's final allocation against its input, trusting nothing but the code.

The steps may come from anyone's workspace, so their events, decisions and recorded assignment count for nothing. The
built-in passes that come before the allocation are run again, and the proof starts from the last that gives the code
which the timeline has. All that follows it is taken as the allocator's work.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from mirviz.analysis.allocation import Allocation
from mirviz.analysis.counts import CountKind, Totals, count
from mirviz.checks import problems_in
from mirviz.checks.allocation.chosen_registers import RegisterLimits
from mirviz.checks.allocation.extents import UnknownLayoutError
from mirviz.checks.allocation.own_steps import allocates, as_allocated
from mirviz.checks.allocation.same_code import ChangedCodeError
from mirviz.checks.allocation.strict import prove_code
from mirviz.mir import Function, Problem
from mirviz.passes import NAIVE_PHI_ELIMINATION, PASSES, Settings, run_pass
from mirviz.passes.edit import Refusal
from mirviz.timeline.allocators import BUILT_IN_ALLOCATORS
from mirviz.timeline.notes import NoteKind
from mirviz.timeline.step import Step
from mirviz.wording import cost_text, counted


@dataclass(frozen=True)
class AllocationScore:
    """Whether an allocation is right, and what it costs."""

    #: None where there is nothing to judge, or it cannot be judged; `reason` then says why.
    ok: bool | None
    #: The first problem with its place, or why `ok` is None.
    reason: str = ""
    #: The name of the step that holds the allocation.
    step: str = ""
    problems: tuple[Problem, ...] = ()
    #: K, where it is limited.
    limit: int | None = None
    #: The registers that it chose.
    registers: tuple[str, ...] = ()
    #: Of the code as it stands, so a copy that the allocator deleted is no identity copy here.
    totals: Totals | None = None

    @property
    def copies(self) -> int | None:
        return self.totals.numbers[CountKind.COPY] if self.totals else None

    @property
    def spills(self) -> int | None:
        return self.totals.numbers[CountKind.SPILL] if self.totals else None

    @property
    def reloads(self) -> int | None:
        return self.totals.numbers[CountKind.RELOAD] if self.totals else None

    @property
    def cost(self) -> float | None:
        return self.totals.cost if self.totals else None

    def __repr__(self) -> str:
        if not (self.ok and self.totals):
            return f"<{'not proved' if self.ok is None else 'wrong'}: {self.reason}>"
        parts = (
            counted(len(self.registers), "register"),
            counted(self.copies or 0, "copy", "copies"),
            counted(self.spills or 0, "spill"),
            counted(self.reloads or 0, "reload"),
        )
        return f"<right: {', '.join(parts)}, cost {cost_text(self.totals.cost)}>"


def score_allocation(steps: Sequence[Step], settings: Settings) -> AllocationScore:
    """Prove and score the last allocation in `steps` against the first step's code. `settings` give K."""
    if failed := next((step for step in steps if step.notes_of(NoteKind.ALLOCATOR_FAILED)), None):
        return _wrong(failed, [Problem(failed.stopped or "it gave no allocation")])
    done = [index for index in range(1, len(steps)) if allocates(steps[index - 1].function, steps[index])]
    if not done:
        if any(step.origin and step.allocation for step in steps):
            return AllocationScore(None, "LLVM made this allocation; 'mirviz check' and 'mirviz stats' judge that")
        stopped = next((f"{step.name} stopped: {step.stopped}" for step in steps if step.stopped), "")
        return AllocationScore(None, stopped or "no step assigns registers")
    step = steps[done[-1]]
    before, after = _last_reproduced(steps[: done[-1]], settings), step.function
    if left := next((site for site in after.sites() if any(op.is_virtual for op in site.instruction.operands)), None):
        name = next(operand.name for operand in left.instruction.operands if operand.is_virtual)
        return _wrong(step, [Problem(f"{name} has no register", left.at)])
    try:
        limits = RegisterLimits.of(before, settings)
        proof = prove_code(
            as_allocated(before, step), after, limits, [step.allocation.function] if step.allocation else []
        )
    except ChangedCodeError as error:
        if any(each.origin for each in steps[1 : done[-1]]):
            return AllocationScore(None, "passes of LLVM's changed the code before it was allocated", step.name)
        return _wrong(step, [error.problem])
    except (Refusal, UnknownLayoutError) as error:
        return AllocationScore(None, str(error), step.name)
    problems = proof.problems or tuple(problems_in(after))
    limit = len(limits.available or ()) if before.is_exercise else settings.registers
    slots = after.stack_objects - steps[0].function.stack_objects
    totals = count(Allocation(after, {name: name for name in proof.used}, slots)).totals
    return AllocationScore(not problems, _first(problems), step.name, problems, limit, proof.used, totals)


def _last_reproduced(steps: Sequence[Step], settings: Settings) -> Function:
    function = steps[0].function
    for step in steps[1:]:
        if step.name not in PASSES or step.name in (*BUILT_IN_ALLOCATORS, NAIVE_PHI_ELIMINATION):
            break
        again = run_pass(step.name, function, settings).function
        if _code(again) != _code(step.function):
            break
        function = again
    return function


def _code(function: Function) -> list[list[str]]:
    return [[line.text for line in block.instructions] for block in function.blocks]


def _wrong(step: Step, problems: Sequence[Problem]) -> AllocationScore:
    return AllocationScore(False, _first(problems), step.name, tuple(problems))


def _first(problems: Sequence[Problem]) -> str:
    return next((f"{each.at}: {each.message}" if each.at else each.message for each in problems), "")
