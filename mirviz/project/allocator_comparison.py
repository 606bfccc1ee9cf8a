"""Compare the built-in allocators, a user's own, and LLVM's `greedy` and `basic` on one function.

All start from the same MIR, as it stands just before PHIs are eliminated. Where registers are limited and LLVM
takes part, all hand out the set that `-stress-regalloc` leaves, since LLVM can be given no other.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from mirviz.analysis.counts import Totals
from mirviz.checks.allocation.score import AllocationScore, score_allocation
from mirviz.errors import MirvizError
from mirviz.llvm.run import flags
from mirviz.llvm.run.tools import newest
from mirviz.mir import Function
from mirviz.passes import OUT_OF_SSA, PASSES, default_passes, with_allocator
from mirviz.project.opening import Request
from mirviz.project.project import Project
from mirviz.sources import Input, Options, Source, language_of, open_source
from mirviz.sources.mir_file import MirFile
from mirviz.timeline.allocation_counts import assigning_step, counts_at
from mirviz.timeline.allocators import ALLOCATORS, BUILT_IN_ALLOCATORS
from mirviz.timeline.notes import NoteKind
from mirviz.timeline.step import INPUT, Step
from mirviz.timeline.step_names import current_name, step_label

#: As `-regalloc=` names them.
COMPARED_FROM_LLVM = tuple(row.llc_option for row in ALLOCATORS if row.llc_option and row.is_compared)
_LEAVING_SSA = (
    *OUT_OF_SSA,
    *BUILT_IN_ALLOCATORS,
    "phi-node-elimination",
    "twoaddressinstruction",
    "register-coalescer",
)
#: The last pass before PHI elimination in LLVM's pipeline.
_LAST_IN_SSA = "livevars"


@dataclass(frozen=True)
class AllocatorResult:
    allocator: str
    #: None where the allocator gave no result; `note` then says why.
    totals: Totals | None
    note: str = ""
    #: Whether it had only the registers that LLVM's `-stress-regalloc` leaves.
    is_stressed: bool = False

    @property
    def cost(self) -> float | None:
        return self.totals.cost if self.totals else None


def compare_with_own(project: Project, request: Request, steps: Sequence[Step]) -> Iterator[AllocatorResult]:
    """Yield the rows for a timeline. A user's pass, or an allocator from a workspace, is scored as `steps` hold it."""
    options = request.options
    if own := {step.name for step in steps[1:] if is_users(step)} - {options.allocator}:
        if (score := score_allocation(steps, options.settings)).step in own:
            yield _own_row(score)
        rest = [BUILT_IN_ALLOCATORS[0] if name == score.step else name for name in options.passes or ()]
        options = replace(options, passes=tuple(name for name in rest if name not in own))
    of_input = Project(request.input).or_earlier(project)  # a workspace holds its input
    yield from compare_allocators(of_input.source(options), steps[0].function.name)


def is_users(step: Step) -> bool:
    """Return whether a step after the input was made by a user's own function."""
    return step.origin is None and step.name not in PASSES


def compare_allocators(source: Source, name: str) -> Iterator[AllocatorResult]:
    """Yield each row as soon as it is known. Raises `MirvizError` for an input that yields no MIR, such as a log."""
    source = source.for_functions(name)
    start = Input("allocation.mir", source.mir_of(name, _starting_step(source, name)).encode())
    for_clang = language_of(source.input.name, source.input.read()).needs_clang
    own = () if for_clang else tuple(flag for flag in source.options.flags if not flags.chooses_passes(flag))
    options = replace(source.options, passes=OUT_OF_SSA, flags=own)
    function = open_source(start, options).first(name)
    absent = _why_llvm_is_absent(function, options)
    options = replace(options, settings=replace(options.settings, stress=not absent))
    # Where the timeline leaves the copies to a built-in allocator, so does the table.
    shown = source.options.passes or default_passes(function)
    runnable = (*filter(None, [options.allocator]), *BUILT_IN_ALLOCATORS)
    keeps_copies = "coalesce" not in shown and any(each in runnable for each in shown)
    before = [each for each in OUT_OF_SSA if each != "coalesce" or not keeps_copies]
    for allocator in runnable:
        yield _row(
            allocator, start, replace(options, passes=with_allocator((*before, runnable[0]), allocator, runnable)), name
        )
    options = replace(options, allocator=None)
    resume = f"-start-before={'phi-node-elimination' if function.in_ssa else 'register-coalescer'}"
    for allocator in COMPARED_FROM_LLVM:
        real = replace(options, passes=None, flags=(*flags.overridden(own, [f"-regalloc={allocator}"]), resume))
        yield AllocatorResult(allocator, None, absent) if absent else _row(allocator, start, real, name)


def _starting_step(source: Source, name: str) -> str:
    if not isinstance(source, MirFile):
        return _LAST_IN_SSA
    steps = []
    for step in source.steps(name):
        if step.stopped or current_name(step.name) in (*_LEAVING_SSA, source.options.allocator) or step.allocation:
            break
        steps.append(step)
    return step_label(steps, len(steps) - 1) if len(steps) > 1 else INPUT


def _why_llvm_is_absent(function: Function, options: Options) -> str:
    if not function.target.known and not function.triple:
        return "LLVM allocates only real machine code"
    return "" if options.llc or newest("llc") else "llc is not installed"


def _own_row(score: AllocationScore) -> AllocatorResult:
    note = f"wrong: {score.reason}" if score.ok is False else score.reason
    return AllocatorResult(score.step, score.totals if score.ok else None, note)


def _row(allocator: str, start: Input, options: Options, name: str) -> AllocatorResult:
    try:
        steps = open_source(start, options).allocation_steps(name)
    except MirvizError as error:
        return AllocatorResult(allocator, None, error.message)
    if allocator == options.allocator and not (score := score_allocation(steps, options.settings)).ok:
        return _own_row(score)
    if (step := assigning_step(steps)).allocation is None:
        return AllocatorResult(allocator, None, step.stopped or "there is no virtual register to allocate")
    return AllocatorResult(
        allocator,
        counts_at(step, steps).totals,
        " ".join(note.text for note in step.notes),
        bool(step.notes_of(NoteKind.STRESS_REGALLOC)),
    )
