"""Run a test's RUN: lines, and give a verdict on each. Unlike lit, it goes on after a line that fails."""

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from mirviz import files
from mirviz.errors import MirvizError
from mirviz.llvm.lit.conditions import Features
from mirviz.llvm.lit.filecheck import FailedCheck, failed_checks
from mirviz.llvm.lit.pipelines import CommandFailure, MissingInputError, PipelineRunner
from mirviz.llvm.lit.scratch import ScratchFolder
from mirviz.llvm.lit.script import RunDirective, expectation_notes, numbered_directive, run_directives
from mirviz.llvm.lit.tool_arguments import RefusedError
from mirviz.llvm.run import flags
from mirviz.llvm.run.tools import find
from mirviz.mir.pasted_text import as_typed
from mirviz.processes import is_crash

_NOT_PLAIN = (
    "The test has a byte order mark, colour codes, no-break spaces or a Markdown fence. LLVM's tools get it as it is; "
    "save it as plain UTF-8."
)
_SHOWN_LINES = 6


@dataclass(frozen=True)
class RunVerdict:
    """The result of one RUN: line."""

    #: Its number, from 1.
    run: int
    #: Where it starts in the test.
    line: int
    command: str
    #: None if it was not run to its end.
    ok: bool | None
    #: Why it was not run, or how a command other than FileCheck failed.
    reason: str = ""
    refused: tuple[str, ...] = ()
    failed_checks: tuple[FailedCheck, ...] = ()
    #: Why lit would skip the test, or expect it to fail.
    notes: tuple[str, ...] = ()
    #: The text that a failing FileCheck was given.
    output: str = field(default="", repr=False)

    @property
    def check_line(self) -> int | None:
        """The line of the test that holds the first failed CHECK."""
        return next((each.check_line for each in self.failed_checks if each.check_line), None)

    @property
    def outcome(self) -> str:
        return {True: "passes", False: "fails", None: "was not run"}[self.ok]


def run_verdicts(
    name: str, test: bytes, llc: str | None = None, own_flags: Sequence[str] = (), only: int | None = None
) -> Iterator[RunVerdict]:
    """Yield a verdict for each RUN: line, or for line `only`.

    One of the user's `own_flags` that stands on a RUN: line is allowed there. The others are added to every llc.
    """
    text, features = files.decode(test), Features(llc)
    directives = run_directives(text)
    if only is not None:
        wanted = numbered_directive(text, only)
        # Earlier lines matter only for the files that they leave.
        directives = [*(each for each in directives[: only - 1] if re.search("%/?[tT]", each.text)), wanted]
    if not directives:
        raise MirvizError("has no RUN: line", name)
    trusted = flags.overridden((), own_flags)
    refused = flags.filter_flags(trusted).refused
    added = [_with_absolute_path(flag) for flag in trusted if flag not in refused or not _is_on_a_line(flag, text)]
    notes = tuple(expectation_notes(text, features))
    if test.startswith((BOM_UTF8, BOM_UTF16_LE, BOM_UTF16_BE)) or as_typed(text) != text:
        notes += (_NOT_PLAIN,)
    with TemporaryDirectory(prefix="mirviz-") as folder:
        scratch = ScratchFolder(Path(folder), name, test)
        runner = PipelineRunner(scratch, find("llc", llc), trusted, added)
        skipped: RunDirective | None = None
        for directive in directives:
            verdict = RunVerdict(directive.number, directive.line, " ".join(directive.text.split()), None, notes=notes)
            try:
                verdict = _judged(verdict, runner.run_line(directive.pipelines(features)), text)
            except MissingInputError as error:
                reason = f"it needs a file from RUN: line {skipped.number}, which was not run" if skipped else ""
                verdict = replace(verdict, ok=None if skipped else False, reason=reason or error.message)
            except (MirvizError, OSError, ValueError) as error:
                refused = error.refused_flags if isinstance(error, RefusedError) else ()
                verdict = replace(verdict, reason=str(error), refused=refused)
            if verdict.ok is None:
                skipped = directive
                _remove_outputs(directive, scratch)
            if only in (None, directive.number):
                yield replace(verdict, reason=verdict.reason.replace(str(scratch.test), name))


def _judged(verdict: RunVerdict, failures: Sequence[CommandFailure], test: str) -> RunVerdict:
    if not failures:
        return replace(verdict, ok=True)
    first = failures[0]
    is_mismatch = first.command.program == "FileCheck" and not first.command.negations
    checks = tuple(failed_checks(first.errors, first.checked, test)) if is_mismatch else ()
    output = next((each.checked for each in failures if each.checked), "")
    return replace(
        verdict, ok=False, reason="" if checks else _ending(first, output), failed_checks=checks, output=output
    )


def _ending(failure: CommandFailure, output: str) -> str:
    """Say how a command failed. If its errors went into the pipe, they are in `output`."""
    command, status = failure.command, failure.status
    how = "crashed" if is_crash(status) else f"failed with status {status}" if status else "succeeded"
    expected = {(): "", ("not", "--crash"): ", but should have crashed"}.get(
        tuple(command.negations), ", but should have failed without a crash"
    )
    said = failure.errors or (output if ("2>&1", "") in command.redirects else "")
    lines = [line[:300] for line in said.partition("PLEASE submit")[0].splitlines() if line.strip()]
    lines = [line for line in lines if re.search(r"(?i)\berror\b|Unknown command|Bad machine code", line)] or lines
    return "\n".join((f"{command.program} {how}{expected}{':' * bool(lines)}", *lines[:_SHOWN_LINES]))


def _remove_outputs(directive: RunDirective, scratch: ScratchFolder) -> None:
    """Remove the files that a skipped line names, so that no later line checks an older version of one."""
    for word in re.findall(r"%t[\w.-]*+(?:/[\w./-]+)?", directive.text):
        with suppress(MirvizError, OSError):
            if not scratch.path(word).is_dir():
                scratch.remove(word)


def _is_on_a_line(flag: str, test: str) -> bool:
    return any(flag in directive.text for directive in run_directives(test))


def _with_absolute_path(flag: str) -> str:
    """The user's flag may name a file relative to their own folder, and llc runs in another."""
    option, equals, value = flag.rpartition("=")
    with suppress(OSError, ValueError):
        if flags.filter_flags([flag]).refused and Path(value).is_file():
            return f"{option}{equals}{Path(value).absolute()}".replace("%", "%%")
    return flag
