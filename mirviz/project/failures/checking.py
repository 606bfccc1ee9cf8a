"""Check the functions of any input: with LLVM's verifier where llc can be run, and with mirviz's own checks always."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import cached_property

from mirviz.checks import VERIFIER, Verdict, check_steps
from mirviz.errors import MirvizError
from mirviz.llvm.logs.steps import as_step
from mirviz.llvm.run.flags import VERIFY, only_reports
from mirviz.llvm.run.tools import EMBEDDED, EMBEDDED_NAME
from mirviz.llvm.run.verifier import Verifier
from mirviz.mir import Problem
from mirviz.mir.fragments import FRAGMENT
from mirviz.sources import Language, Options, Source, open_source
from mirviz.sources.dump_source import DumpSource
from mirviz.sources.mir_file import MirFile
from mirviz.timeline.step import PassOrigin, Step
from mirviz.timeline.step_names import LAST

_CHECK_LINES_NOT_RUN = "The test itself may still fail: 'mirviz check --run all' runs its RUN: lines and FileCheck."


def with_verifier(options: Options, language: Language) -> Options:
    """Return options that run LLVM's verifier after every real pass, unless the user's flags decide that."""
    if language is Language.LOG or any(VERIFY in flag for flag in options.flags):
        return options
    return replace(options, flags=(*options.flags, *("-mllvm",) * language.needs_clang, VERIFY))


def open_with_verifier(source: Source) -> Source:
    """Open the same input with LLVM's verifier on. A log or a workspace stays as it was recorded."""
    options = source.given_options if source.is_workspace else with_verifier(source.given_options, source.language)
    return source if options == source.given_options else open_source(source.input, options)


def is_passing_test(source: Source) -> bool:
    """Return whether the RUN: lines check llc's output, rather than expect or show a failure."""
    text = "\n".join(source.run_lines)
    return "FileCheck" in text and not re.search(r"\bnot\s+(?:--crash\s+)?llc", text)


def unless_flags_refused(verdict: Verdict, source: Source, name: str) -> Verdict:
    """Withdraw a failure that only LLVM reports, if llc lacked a flag of the RUN: line. The lack may be the cause."""
    if not (verdict.problems or verdict.failed_elsewhere) or not all(each.from_llvm for each in verdict.problems):
        return verdict
    refused = (flag for each in source.unused(name, verifying=True) if each.refused for flag in each.options)
    if not (missing := " ".join(flag for flag in refused if not only_reports(flag))):
        return verdict
    said = [
        f"Without the RUN: line's {missing}, llc fails at {verdict.name}: {p.message}" for p in verdict.problems[:1]
    ]
    gaps = (*said, *verdict.not_covered)
    return replace(
        verdict, index=None, name=None, problems=(), failed_elsewhere=False, not_covered=gaps, has_unread_code=True
    )


def steps_without_events(source: Source, name: str) -> Iterator[Step]:
    """Yield a function's steps without inferring events, which costs more than all the checks."""
    if not isinstance(source, DumpSource):
        yield from source.steps(name)
        return
    reader, text, function = source.reader(name), "", None
    origin = PassOrigin(source.command(name))
    with closing(source.snapshots(name, LAST)) as snapshots:
        for snapshot in snapshots:
            if function is None or snapshot.text != text:
                function, text = reader.read(snapshot.text), snapshot.text
            yield as_step(snapshot, function, origin)


class Checker:
    """Checks some functions of one source."""

    def __init__(self, source: Source, names: Sequence[str]) -> None:
        self.source, self._names = source, names

    def verdict(self, name: str, steps: Iterable[Step] | None = None) -> Verdict:
        """Check one function. `steps` are its steps, if the caller has them already."""
        return unless_flags_refused(self._verdict_as_compiled(name, steps), self.source, name)

    def _verdict_as_compiled(self, name: str, steps: Iterable[Step] | None) -> Verdict:
        said = self._verifier_results.get(name)
        arriving = iter(steps_without_events(self.source, name) if steps is None else steps)
        if isinstance(said, tuple) and said:
            return check_steps([replace(next(arriving), problems=said)], verified_input=True)
        # LLVM's regression tests cut corners on purpose, and go only by the verifier.
        excused = isinstance(self.source, MirFile) and not said and is_passing_test(self.source)
        return self.with_input_gaps(check_steps(arriving, excused, verified_input=said == ()), name)

    def with_input_gaps(self, verdict: Verdict, name: str) -> Verdict:
        """Add to the verdict on a function's steps what this input, as it was opened, leaves unchecked."""
        gaps = [said] if isinstance(said := self._verifier_results.get(name), str) else []
        if self.source.is_workspace and VERIFIER not in verdict.checks:
            gaps.append(f"LLVM's verifier did not run on this saved work; add -- {VERIFY} to compile it again.")
        options = self.source.options
        suggested = self.source.suggested_passes if isinstance(self.source, MirFile) else ()
        if options.passes is None and not options.run and suggested not in ((), ("llc:none",)):
            gaps.append(f"The passes of the RUN: line were not run; add --passes {','.join(suggested)}.")
        is_test = options.run is None and self._has_check_lines
        return replace(verdict, not_covered=(*gaps, *verdict.not_covered, *[_CHECK_LINES_NOT_RUN] * is_test))

    @cached_property
    def _has_check_lines(self) -> bool:
        return any("FileCheck" in line for line in self.source.run_lines)

    @cached_property
    def _verifier_results(self) -> dict[str, tuple[Problem, ...] | str]:
        """For each function of a .mir input, the problems that LLVM's verifier finds, or why it did not run."""
        source = self.source.for_functions(*self._names)
        if not isinstance(source, MirFile) or not (source.module.target.known or source.module.triple):
            return {}
        try:
            llc = source.replay.llc
        except MirvizError:
            if source.options.llc not in (None, EMBEDDED):
                raise
            reason = f"{EMBEDDED_NAME} cannot read MIR" if source.options.llc else "llc is not installed"
            return dict.fromkeys(self._names, f"LLVM's verifier did not run, since {reason}.")
        functions = []
        for name in self._names:
            with suppress(MirvizError):  # it is raised again when that function is checked
                functions.append(source.module.function(name))
        functions = [each for each in functions if each.blocks and not each.header.says(FRAGMENT)]
        return {each.name: () for each in functions} | dict(Verifier(source.module, llc).complaints(functions))
