"""Find the first step whose code is wrong, whether or not LLVM noticed.

Most checks look at one function alone, and keep what they learn about a block for as long as it stays the same.
The check of an allocation compares a step with the one before.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice

from mirviz.analysis.allocation import never_assigns
from mirviz.analysis.defs_uses import parameters_note
from mirviz.checks.allocation.check import check_allocation, code_before_coalescing
from mirviz.checks.allocation.own_steps import allocates, check_own_step
from mirviz.checks.allocation.undefined_members import UncoalescedCode
from mirviz.checks.behaviour.result import Behaviour
from mirviz.checks.hints.hint import Hint
from mirviz.checks.structure.branches import check_branches
from mirviz.checks.structure.physical_registers import check_physical, physical_gaps
from mirviz.checks.structure.ssa import check_phis, check_single_defs
from mirviz.checks.structure.virtual_registers import check_virtual
from mirviz.mir import Function, Problem
from mirviz.mir.fragments import FRAGMENT
from mirviz.passes import PASSES
from mirviz.semantics.table_gaps import DependentAnswer, caveats
from mirviz.timeline.allocators import LLVM_ALLOCATORS, REWRITER
from mirviz.timeline.notes import NoteKind
from mirviz.timeline.step import Step
from mirviz.timeline.step_names import current_name

#: Each check with the name that reports give it.
#: A cause comes before its consequences: a wrong edge also makes PHIs and uses look wrong.
CHECKS: dict[Callable[[Function], Iterable[Problem]], str] = {
    check_branches: "branches",
    check_phis: "SSA form",
    check_single_defs: "SSA form",
    check_virtual: "virtual registers",
    check_physical: "physical registers",
}
VERIFIER = "LLVM's verifier"
VERIFIER_ON_INPUT = "LLVM's verifier on the input"
ALLOCATION = "register allocation"
#: For each check of one step.
MOST_PROBLEMS = 50
_IR_NOT_CHECKED = "These checks are for machine code. An IR pass is judged only by running what it leaves."
_VERIFYING = re.compile(r"--?verify-machineinstrs(?:=(?:1|true))?")


@dataclass(frozen=True)
class Verdict:
    """The result of checking a timeline: its first broken step, and what could not be checked."""

    #: The first broken step, by its place in the timeline and its name; None if there is none.
    index: int | None = None
    name: str | None = None
    problems: tuple[Problem, ...] = ()
    #: What could not be checked, as sentences.
    not_covered: tuple[str, ...] = ()
    #: What would be problems, were the input not excused.
    warnings: tuple[Problem, ...] = ()
    #: How many steps were looked at.
    checked: int = 0
    #: The names of the checks that ran.
    checks: tuple[str, ...] = ()
    #: Some of the code was read neither by mirviz nor by LLVM's verifier, or could not be compiled as its test asks.
    has_unread_code: bool = False
    #: The compiler failed, though not in any of these steps.
    failed_elsewhere: bool = False
    #: Suspicious changes, the strongest first, where the code was not run. They have no bearing on `ok`.
    hints: tuple[Hint, ...] = ()
    #: What running the code showed. None if that was not tried.
    behaviour: Behaviour | None = None

    def marked(self, steps: Sequence[Step]) -> tuple[Step, ...]:
        """Return the checked steps with the problems, or else the warnings, on the step that has them."""
        index, problems = (0, self.warnings) if self.index is None else (self.index, self.problems)
        if not problems or index >= len(steps) or steps[index].problems == problems:
            return tuple(steps)
        return (*steps[:index], replace(steps[index], problems=problems), *steps[index + 1 :])

    @property
    def ok(self) -> bool | None:
        """False if a step is broken. None if none is known to be, but there was no code, or some was not read."""
        if self.index is not None:
            return False
        return True if self.checks and not self.has_unread_code else None


@dataclass
class _Coverage:
    """What has been checked so far, and what could not be."""

    checks: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    has_unread_code: bool = False
    has_live_ins: bool = True
    lacks_tables: bool = False
    uncoalesced: UncoalescedCode | None = None


def not_run(verdict: Verdict, reason: str) -> Verdict:
    """Return the verdict with the reason why the code was not run."""
    return replace(verdict, behaviour=Behaviour(not_run=reason))


def problems_in(function: Function) -> list[Problem]:
    if not function.blocks or function.header.says("failedISel"):
        return []
    return [problem for check in CHECKS for problem in islice(check(function), MOST_PROBLEMS)]


def check_steps(steps: Iterable[Step], excused: bool = False, verified_input: bool = False) -> Verdict:
    """Check each step in turn, and stop at the first that has a problem.

    The steps need no events or common ids.
    If the input is `excused`, what is found in it is only a warning. `verified_input` says that llc has read it.
    """
    coverage = _Coverage([VERIFIER_ON_INPUT] * verified_input)
    gaps = coverage.gaps
    previous: Step | None = None
    verdict = Verdict()
    for index, step in enumerate(steps):
        if step.function.is_ir:
            gaps.append(_IR_NOT_CHECKED)
            continue
        if step.function.header.says(FRAGMENT):
            gap = "This is part of a function, and what seems wrong or right in it may depend on the rest."
            return Verdict(not_covered=(gap,), has_unread_code=True)
        problems = tuple(problem for problem in step.problems if problem.from_llvm)
        if step.stopped and not problems and step.origin:
            problems = (Problem(step.stopped, from_llvm=True),)
        elif step.notes_of(NoteKind.ALLOCATOR_FAILED):
            problems = (Problem(step.stopped or ""),)
        elif step.stopped and not problems:
            name = "The built-in " * (step.name in PASSES) + step.name
            gaps.append(f"{name} cannot handle this code, so the steps end there: {step.stopped}")
        if step.origin and VERIFIER not in coverage.checks and any(map(_VERIFYING.fullmatch, step.origin.command)):
            coverage.checks.append(VERIFIER)
        if failures := step.notes_of(NoteKind.FAILED_ELSEWHERE):
            gaps += failures
            verdict = replace(verdict, failed_elsewhere=True)
        found = () if verdict.warnings else tuple(_check_step(previous, step, coverage))
        if found and excused and previous is None:
            verdict, found = replace(verdict, warnings=found), ()
            gaps.append("The input has warnings, which every later step would inherit, so mirviz does not check those.")
        previous, count = step, index + 1
        if problems or found:
            verdict = replace(verdict, index=index, name=step.name, problems=problems + found)
            break
    if not (coverage.checks or coverage.has_unread_code or verdict.problems):
        # A .mir file may leave a body empty, but a compiler's dump always has code.
        coverage.has_unread_code = bool(previous and previous.origin and not previous.origin.replay)
        gaps.append("No instruction was found in this function.")
    return replace(
        verdict,
        checked=count if previous else 0,
        not_covered=tuple(dict.fromkeys(gaps)),
        checks=tuple(dict.fromkeys(coverage.checks)),
        has_unread_code=coverage.has_unread_code and {VERIFIER, VERIFIER_ON_INPUT}.isdisjoint(coverage.checks),
    )


def _check_step(previous: Step | None, step: Step, coverage: _Coverage) -> Iterator[Problem]:
    function, gaps = step.function, coverage.gaps
    if lost := step.notes_of(NoteKind.LOST_DUMP):
        gaps += lost
        coverage.has_unread_code = True
    if step.notes_of(NoteKind.CUT_SHORT):
        gaps.append(f"The dump after {step.name} is cut short.")
        coverage.has_unread_code = True
        return
    coverage.uncoalesced = code_before_coalescing(previous, step) or coverage.uncoalesced
    if not function.blocks or (previous and previous.function is function):
        return
    if unread := next((line for block in function.blocks for line in block.instructions if line.fault), None):
        gaps.append(f"mirviz cannot read a line with {unread.opcode or 'no opcode'}, and skips the steps that hold it.")
        coverage.has_unread_code = True
        return
    gaps += physical_gaps(function)
    gaps += filter(None, [never_assigns(function.target)])
    if function.target.quirks.code.forward_references:
        gaps.append(f"{function.target.name} code may name a value before its def, so uses are not checked.")
    # Each step may lack other names, and one sentence is enough.
    if not coverage.lacks_tables and (doubts := caveats(function, DependentAnswer.CHECKS)):
        gaps += doubts
        coverage.lacks_tables = True
    gaps += parameters_note(function) if previous is None else ()
    coverage.checks += _checks_that_apply(function)
    wrong_reads = _check_assignment(previous, step, coverage)
    if previous and len(function.parameters) > len(previous.function.parameters):  # the step lost a def
        wrong_reads += islice(check_virtual(function, previous.function.parameters), MOST_PROBLEMS)
    explained = {(problem.at, problem.operand) for problem in wrong_reads}
    found = [each for each in problems_in(function) if (each.at, each.operand) not in explained]
    if found and step.origin and step.name in function.target.quirks.passes.leave_out_live_ins:
        coverage.has_live_ins = False
        gaps.append(f"{step.name} leaves out the live-ins of its loops, so live-ins are not checked from there on.")
    if not coverage.has_live_ins:
        missing = {problem for problem in check_physical(function) if problem.culprit is None or problem.path}
        found = [problem for problem in found if problem not in missing]
    yield from chain(wrong_reads, found)


def _check_assignment(previous: Step | None, step: Step, coverage: _Coverage) -> list[Problem]:
    known_gaps = len(coverage.gaps)
    if previous and allocates(previous.function, step):
        found = check_own_step(previous.function, step, coverage.gaps)
    elif current_name(step.name) in (*LLVM_ALLOCATORS, REWRITER):
        found = list(islice(check_allocation(previous, step, coverage.gaps, coverage.uncoalesced), MOST_PROBLEMS))
    else:
        return []
    if len(coverage.gaps) == known_gaps:
        coverage.checks.append(ALLOCATION)
    return found[:MOST_PROBLEMS]


def _checks_that_apply(function: Function) -> list[str]:
    if function.header.says("failedISel") or not any(block.instructions for block in function.blocks):
        return []
    applies: dict[object, bool] = {
        check_phis: function.in_ssa,
        check_single_defs: function.in_ssa,
        check_virtual: function.has_virtual_registers and not function.target.quirks.code.forward_references,
        check_physical: function.target.known,
    }
    return [name for check, name in CHECKS.items() if applies.get(check, True)]
