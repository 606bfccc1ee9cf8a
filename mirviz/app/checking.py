"""The jobs behind the Problems panel. They run in a worker process, and only there import what they need."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from mirviz.app.opening import Request, source_for
from mirviz.errors import MirvizError
from mirviz.sources import Language
from mirviz.timeline.step import Step

if TYPE_CHECKING:
    from mirviz.sources.leads import Coverage, Lead
    from mirviz.sources.reproducer import Reproducer
    from mirviz.timeline.checks import Verdict


def check_timeline(
    request: Request, language: Language | None, steps: Sequence[Step], unasked: bool
) -> Iterator["Verdict | Lead"]:
    """The verdict on the open function, then perhaps a lead.

    `language` is None if the input must not be read again. `unasked` says that the user did not name the function.
    """
    from mirviz.sources.leads import quick_lead

    name, verdict = request.function or "", verdict_on(request, language, steps)
    yield verdict
    if language and not verdict.problems and (unasked or language is not Language.LOG):
        with suppress(MirvizError):  # opening has told of whatever is wrong with the input
            yield from filter(None, [quick_lead(source_for(request), name, search=unasked)])


def verdict_on(request: Request, language: Language | None, steps: Sequence[Step]) -> "Verdict":
    from mirviz.sources.checking import Checker
    from mirviz.sources.hints import check_with_hints, needs_hints
    from mirviz.timeline.checks import first_broken

    name = request.function or ""
    if language is Language.MIR:
        return Checker(source_for(request), [name]).verdict(name, steps)
    return check_with_hints(first_broken, steps) if needs_hints(language) else first_broken(steps)


def check_all(request: Request) -> Iterator["str | Lead | Coverage"]:
    from mirviz.sources.leads import searched

    yield from searched(source_for(request))


def make_reproducer(request: Request, step: str) -> "Reproducer":
    from mirviz.sources.checking import verified
    from mirviz.sources.reproducer import reproducer

    return reproducer(verified(source_for(request)), request.function or "", step)
