"""Search for a failure that one function's timeline does not show: in another function, or with the verifier on."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from mirviz.errors import MirvizError
from mirviz.llvm.run.flags import chooses_passes, overridden
from mirviz.llvm.run.symptom import symptom_of
from mirviz.project.failures.checking import Checker, is_passing_test, open_with_verifier, with_verifier
from mirviz.project.failures.llc_test import llc_of
from mirviz.project.failures.verdicts import ModuleCheck
from mirviz.sources import Language, Options, Source, open_source
from mirviz.sources.log_file import LogFile
from mirviz.sources.mir_file import MirFile
from mirviz.sources.pipeline import Pipeline
from mirviz.timeline.step import INPUT
from mirviz.wording import counted, listed

#: Up to this many blocks, checking a whole file takes about a second.
_SMALL_FILE = 300


@dataclass(frozen=True)
class FoundFailure:
    """A function, and the options with which its timeline shows a failure."""

    function: str
    options: Options
    text: str


@dataclass(frozen=True)
class Coverage:
    """What a check of all functions looked at, when it found no problem."""

    passed: int
    checks: tuple[str, ...]
    unchecked: tuple[str, ...]

    def __str__(self) -> str:
        found = f"No problem was found in {counted(self.passed, 'function')}. Checked: {', '.join(self.checks)}. "
        return found * bool(self.passed) + f"Not checked: {listed(self.unchecked)}." * bool(self.unchecked)


def quick_search(source: Source, shown: str) -> FoundFailure | None:
    """Find the failure that ends a log or one run with the verifier."""
    name, options = None, source.given_options
    if isinstance(source, LogFile) and source.log.failure:
        name = source.log.failure.function
    elif isinstance(source, Pipeline):
        strict = open_with_verifier(source)
        if isinstance(strict, Pipeline) and (symptom := symptom_of(strict.compiler)):
            name, options = symptom.function, strict.given_options if symptom.by_verifier else options
    if name and name in source.names() and (name, options) != (shown, source.given_options):
        return FoundFailure(
            name, options, f"{name} fails" + " with LLVM's verifier on" * (options != source.given_options)
        )
    return None


def search_small_file(source: Source, runs_code: bool) -> FoundFailure | None:
    """Check all functions, if there are several and that is quick."""
    if source.entries[1:] and sum(entry.size or 0 for entry in source.entries) <= _SMALL_FILE:
        return next((each for each in search_all_functions(source, runs_code) if isinstance(each, FoundFailure)), None)
    return None


def run_line_failure(source: Source) -> FoundFailure | None:
    """Find the RUN: line that fails, in a .mir test that expects a failure and was opened without passes."""
    if not isinstance(source, MirFile) or source.options.passes is not None or is_passing_test(source):
        return None
    for suggested in source.suggested_options:
        if suggested.passes == ("llc:none",) or not (suggested.passes or any(map(chooses_passes, suggested.flags))):
            continue
        options = with_verifier(
            replace(suggested, flags=overridden(suggested.flags, source.options.flags)), Language.MIR
        )
        with suppress(MirvizError):
            symptom = symptom_of(llc_of(open_source(source.input, options)))
            if symptom and symptom.name not in ("", INPUT) and symptom.function in source.names():
                return FoundFailure(
                    symptom.function or "", options, f"{symptom.function} fails as the RUN: line runs it"
                )
    return None


def search_all_functions(source: Source, runs_code: bool = True) -> Iterator[str | FoundFailure | Coverage]:
    """Yield each function's name as it is checked, and then the first failure or else what was covered."""
    strict = open_with_verifier(source) if isinstance(source, Pipeline) else source
    names = strict.names()
    strict.prepare(names)
    checker = (ModuleCheck if runs_code else Checker)(strict, names)
    passed: dict[str, tuple[str, ...]] = {}
    for name in names:
        yield name
        with suppress(MirvizError):  # the others go on
            if (verdict := checker.verdict(name)).problems:
                options = strict.given_options if verdict.problems[0].from_llvm else source.given_options
                yield FoundFailure(name, options, f"{name} is broken at {verdict.name}")
                return
            if verdict.ok:
                passed[name] = verdict.checks
    checks = tuple(dict.fromkeys(check for each in passed.values() for check in each))
    yield Coverage(len(passed), checks, tuple(name for name in names if name not in passed))
