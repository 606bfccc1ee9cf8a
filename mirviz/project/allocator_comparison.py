"""Compare the built-in allocators with LLVM's `greedy` and `basic` on one function.

All start from the same MIR, as it stands just before PHIs are eliminated. Where registers are limited and LLVM
takes part, all hand out the set that `-stress-regalloc` leaves, since LLVM can be given no other.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from mirviz.analysis.counts import Totals
from mirviz.errors import MirvizError
from mirviz.llvm.run import flags
from mirviz.llvm.run.tools import newest
from mirviz.mir import Function
from mirviz.passes import OUT_OF_SSA, default_passes
from mirviz.sources import Input, Options, Source, language_of, open_source
from mirviz.sources.mir_file import MirFile
from mirviz.timeline.allocation_counts import assigning_step, counts_at
from mirviz.timeline.allocators import ALLOCATORS, BUILT_IN_ALLOCATORS
from mirviz.timeline.notes import NoteKind
from mirviz.timeline.step import INPUT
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


def compare_allocators(source: Source, name: str) -> Iterator[AllocatorResult]:
    """Yield each row as soon as it is known. Raises `MirvizError` for an input that yields no MIR, such as a log."""
    source = source.holding(name)
    start = Input("allocation.mir", source.mir_of(name, _starting_step(source, name)).encode())
    for_clang = language_of(source.input.name, source.input.read()).needs_clang
    own = () if for_clang else tuple(flag for flag in source.options.flags if not flags.chooses_passes(flag))
    options = replace(source.options, passes=OUT_OF_SSA, flags=own)
    function = open_source(start, options).first(name)
    absent = _why_llvm_is_absent(function, options)
    options = replace(options, settings=replace(options.settings, stress=not absent))
    # Where the timeline leaves the copies to a built-in allocator, so does the table.
    shown = source.options.passes or default_passes(function)
    keeps_copies = "coalesce" not in shown and any(each in BUILT_IN_ALLOCATORS for each in shown)
    before = [each for each in OUT_OF_SSA if each != "coalesce" or not keeps_copies]
    for allocator in BUILT_IN_ALLOCATORS:
        yield _row(allocator, start, replace(options, passes=(*before, allocator)), name)
    resume = f"-start-before={'phi-node-elimination' if function.in_ssa else 'register-coalescer'}"
    for allocator in COMPARED_FROM_LLVM:
        real = replace(options, passes=None, flags=(*flags.overridden(own, [f"-regalloc={allocator}"]), resume))
        yield AllocatorResult(allocator, None, absent) if absent else _row(allocator, start, real, name)


def _starting_step(source: Source, name: str) -> str:
    if not isinstance(source, MirFile):
        return _LAST_IN_SSA
    steps = []
    for step in source.steps(name):
        if step.stopped or current_name(step.name) in _LEAVING_SSA or step.allocation:
            break
        steps.append(step)
    return step_label(steps, len(steps) - 1) if len(steps) > 1 else INPUT


def _why_llvm_is_absent(function: Function, options: Options) -> str:
    if not function.target.known and not function.triple:
        return "LLVM cannot allocate made-up opcodes"
    return "" if options.llc or newest("llc") else "llc is not installed"


def _row(allocator: str, start: Input, options: Options, name: str) -> AllocatorResult:
    try:
        steps = open_source(start, options).allocation_steps(name)
    except MirvizError as error:
        return AllocatorResult(allocator, None, error.message)
    if (step := assigning_step(steps)).allocation is None:
        return AllocatorResult(allocator, None, step.stopped or "there is no virtual register to allocate")
    return AllocatorResult(
        allocator,
        counts_at(step, steps).totals,
        " ".join(note.text for note in step.notes),
        bool(step.notes_of(NoteKind.STRESS_REGALLOC)),
    )
