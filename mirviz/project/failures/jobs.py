"""The jobs that check a timeline, search for failures and make reproducers."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from mirviz.errors import MirvizError
from mirviz.project.opening import Request, source_for
from mirviz.sources import Language
from mirviz.timeline.step import Step

if TYPE_CHECKING:
    from mirviz.checks import Verdict
    from mirviz.project.failures.failure_search import Coverage, FoundFailure
    from mirviz.project.failures.reproducer import Reproducer


def check_timeline(
    request: Request, language: Language | None, steps: Sequence[Step], unasked: bool
) -> Iterator["Verdict | FoundFailure"]:
    """The verdict on the open function, then perhaps a lead.

    `language` is None if the input must not be read again. `unasked` says that the user did not name the function.
    """
    from mirviz.project.failures.failure_search import quick_search

    name, verdict = request.function or "", verdict_on(request, language, steps)
    yield verdict
    if language and not verdict.problems and (unasked or language is not Language.LOG):
        with suppress(MirvizError):  # opening has told of whatever is wrong with the input
            yield from filter(None, [quick_search(source_for(request), name, search=unasked)])


def verdict_on(request: Request, language: Language | None, steps: Sequence[Step]) -> "Verdict":
    from mirviz.checks import first_broken
    from mirviz.project.failures.checking import Checker
    from mirviz.project.failures.hints import check_with_hints, needs_hints

    name = request.function or ""
    if language is Language.MIR:
        return Checker(source_for(request), [name]).verdict(name, steps)
    return check_with_hints(first_broken, steps) if needs_hints(language) else first_broken(steps)


def check_all(request: Request) -> Iterator["str | FoundFailure | Coverage"]:
    from mirviz.project.failures.failure_search import search_all_functions

    yield from search_all_functions(source_for(request))


def make_reproducer(request: Request, step: str) -> "Reproducer":
    from mirviz.project.failures.checking import verified
    from mirviz.project.failures.reproducer import reproducer

    return reproducer(verified(source_for(request)), request.function or "", step)
