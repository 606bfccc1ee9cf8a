"""The jobs that check a timeline, search for failures and make reproducers. The window runs them in a worker.

The checks are imported on first use, since the window imports this module at its start only to name the jobs.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from mirviz.errors import MirvizError
from mirviz.project.project import Project
from mirviz.sources import Language, Options
from mirviz.timeline.step import Step

if TYPE_CHECKING:
    from mirviz.checks import Verdict
    from mirviz.checks.user_test.result import Findings
    from mirviz.project.failures.failure_search import Coverage, FoundFailure
    from mirviz.project.failures.reproducer import Reproducer


def check_timeline(
    project: Project, options: Options, language: Language | None, steps: Sequence[Step], unasked: bool, runs_code: bool
) -> Iterator["Verdict | FoundFailure"]:
    """Yield ever fuller verdicts on a function's steps and then, if they are sound, a failure that lies elsewhere.

    `language` is None if the input must not be read again. `unasked` says that the user did not name the function.
    """
    from mirviz.project.failures.failure_search import FoundFailure, quick_search, search_small_file
    from mirviz.project.failures.verdicts import ModuleCheck

    name, verdict = steps[0].function.name, verdict_on(project, options, language, steps)
    yield verdict
    if not language or verdict.problems or (language is Language.LOG and not unasked):
        return
    with suppress(MirvizError):  # opening has reported whatever is wrong with the input
        source = project.source(options)
        failure = quick_search(source, name)
        if runs_code and not failure and language is not Language.LOG:
            verdict = ModuleCheck(source, [name]).with_runs(verdict, name, steps)
            yield verdict
            if verdict.problems:
                return
            for callee in verdict.behaviour.miscompiled_callees[:1] if verdict.behaviour else ():
                failure = FoundFailure(callee, options, f"{callee}, which this function calls, is miscompiled")
        yield from filter(None, [failure or (unasked and search_small_file(source, runs_code))])


def verdict_on(project: Project, options: Options, language: Language | None, steps: Sequence[Step]) -> "Verdict":
    """Check a function's steps without running them. `language` is None if the input must not be read again."""
    from mirviz.checks import check_steps
    from mirviz.project.failures.checking import Checker, unless_flags_refused
    from mirviz.project.failures.verdicts import as_recorded

    name = steps[0].function.name
    if language is Language.MIR:
        return Checker(project.source(options), [name]).verdict(name, steps)
    verdict = check_steps(steps)
    if language in (None, Language.LOG):
        return as_recorded(verdict, steps)
    return unless_flags_refused(verdict, project.source(options), name) if verdict.problems else verdict


def check_all(project: Project, options: Options) -> Iterator["str | FoundFailure | Coverage"]:
    from mirviz.project.failures.failure_search import search_all_functions

    yield from search_all_functions(project.source(options))


def make_reproducer(project: Project, options: Options, function: str, step: str, command: str | None) -> "Reproducer":
    from mirviz.checks.user_test.command import UserTest
    from mirviz.project.failures.checking import open_with_verifier
    from mirviz.project.failures.reproducer import reproducer

    if command:
        return reproducer(project.source(options), function, step, UserTest(command))
    return reproducer(open_with_verifier(project.source(options)), function, step)


def run_user_test(project: Project, options: Options, command: str, function: str | None = None) -> "Findings":
    from mirviz.checks.user_test.command import UserTest
    from mirviz.project.failures.user_test import search_with_test

    return search_with_test(project.source(options), UserTest(command), function)
