"""Look for a failure that one function's timeline does not show: in another function, or only with the verifier on."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from mirviz.errors import MirvizError
from mirviz.llvm.symptom import symptom_of
from mirviz.sources import Options, Source
from mirviz.sources.checking import Checker, verified
from mirviz.sources.log_file import LogFile
from mirviz.sources.pipeline import Pipeline

#: Up to this many blocks, checking a whole file takes about a second.
_SMALL_FILE = 300


@dataclass(frozen=True)
class Lead:
    """With these options, this function's timeline shows a failure."""

    function: str
    options: Options
    text: str


def quick_lead(source: Source, shown: str, search: bool) -> Lead | None:
    """What a log ends with, or what one run with the verifier says. `search` adds a check of all of a small file."""
    name, options = None, source.options
    if isinstance(source, LogFile) and source._log.failure:
        name = source._log.failure.function
    elif isinstance(source, Pipeline):
        strict = verified(source)
        if isinstance(strict, Pipeline) and (symptom := symptom_of(strict._compiler)):
            name, options = symptom.function, strict.options if symptom.by_verifier else options
    if name and name in source.names() and (name, options) != (shown, source.options):
        return Lead(name, options, f"{name} fails" + " with LLVM's verifier on" * (options != source.options))
    if search and source.entries[1:] and sum(entry.size or 0 for entry in source.entries) <= _SMALL_FILE:
        return next((each for each in searched(source) if isinstance(each, Lead)), None)
    return None


def searched(source: Source) -> Iterator[str | Lead]:
    """The name of each function as its turn comes, up to the first that is broken."""
    strict = verified(source) if isinstance(source, Pipeline) else source
    names = strict.names()
    strict.prepare(names)
    checker = Checker(strict, names)
    for name in names:
        yield name
        with suppress(MirvizError):  # the others go on
            if (verdict := checker.verdict(name)).problems:
                options = strict.options if verdict.problems[0].from_llvm else source.options
                yield Lead(name, options, f"{name} is broken at {verdict.name}")
                return
