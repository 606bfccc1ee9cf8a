"""Find the first step whose code is wrong, whether or not LLVM noticed.

Most checks look at one function alone, and keep what they learn about a block for as long as it stays the same.
The check of an allocation compares a step with the one before.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from mirviz.analysis.values import about_parameters
from mirviz.mir import Function, Problem
from mirviz.timeline.checks.allocation import check_allocation, lost_dumps
from mirviz.timeline.checks.branches import check_branches
from mirviz.timeline.checks.physical import check_physical, physical_gaps
from mirviz.timeline.checks.ssa import check_phis, check_single_defs
from mirviz.timeline.checks.virtual import check_virtual
from mirviz.timeline.step import Step

#: A cause comes before its consequences: a wrong edge also makes PHIs and uses look wrong.
CHECKS: tuple[Callable[[Function], Iterable[Problem]], ...] = (
    check_branches,
    check_phis,
    check_single_defs,
    check_virtual,
    check_physical,
)
#: For each check of one step.
MOST_PROBLEMS = 50
_CUT_SHORT = ("This dump is cut short", "has no closing line")


@dataclass(frozen=True)
class Verdict:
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


def problems_in(function: Function) -> list[Problem]:
    if not function.blocks or function.header.says("failedISel"):
        return []
    return [problem for check in CHECKS for problem in islice(check(function), MOST_PROBLEMS)]


def first_broken(steps: Iterable[Step], excused: bool = False) -> Verdict:
    """The steps need no events or common ids, except that a built-in allocator's must keep the ids it was given.

    If the input is `excused`, what is found in it is only a warning.
    """
    gaps: list[str] = []
    previous: Step | None = None
    warnings: tuple[Problem, ...] = ()
    count = 0
    for count, step in enumerate(steps, 1):
        problems = tuple(problem for problem in step.problems if problem.from_llvm)
        if step.stopped and not problems and step.origin:
            problems = (Problem(step.stopped, from_llvm=True),)
        elif step.stopped and not problems:
            gaps.append(f"The built-in {step.name} cannot handle this code, so the steps end there: {step.stopped}")
        found = () if warnings else tuple(_own_problems(previous, step, gaps))
        if found and excused and previous is None:
            warnings, found = found, ()
            gaps.append("The input has warnings, which every later step would inherit, so mirviz does not check those.")
        if problems or found:
            return Verdict(count - 1, step.name, problems + found, tuple(dict.fromkeys(gaps)), warnings, count)
        previous = step
    return Verdict(None, None, (), tuple(dict.fromkeys(gaps)), warnings, count)


def _own_problems(previous: Step | None, step: Step, gaps: list[str]) -> Iterator[Problem]:
    function = step.function
    gaps += lost_dumps(step)
    if any(sign in note for note in step.notes for sign in _CUT_SHORT):
        gaps.append(f"The dump after {step.name} is cut short.")
        return
    if previous and previous.function is function:
        return
    gaps += physical_gaps(function)
    gaps += about_parameters(function) if previous is None else ()
    misread = list(islice(check_allocation(previous, step, gaps), MOST_PROBLEMS))
    if previous and len(function.parameters) > len(previous.function.parameters):  # the step lost a def
        misread += islice(check_virtual(function, previous.function.parameters), MOST_PROBLEMS)
    explained = {(problem.at, problem.operand) for problem in misread}
    yield from chain(misread, (each for each in problems_in(function) if (each.at, each.operand) not in explained))
