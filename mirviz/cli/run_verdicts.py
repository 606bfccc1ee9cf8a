"""`check --run`: print the verdict on a test's RUN: lines, with each failed CHECK line beside the output."""

import json
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import click

from mirviz.cli.options import input_named
from mirviz.errors import MirvizError, printable
from mirviz.llvm.lit.filecheck import FailedCheck
from mirviz.llvm.lit.verdicts import RunVerdict, run_verdicts
from mirviz.sources import Options
from mirviz.wording import counted

_SHOWN_CHECKS = 5
_CONTEXT_LINES = 2


def report_run_lines(files: Sequence[str], options: Options, as_json: bool) -> int:
    """Return the exit status: 1 if a line fails, else 2 if a line was not run or a file cannot be read."""
    verdicts: set[bool | None] = set()
    for file in files:
        try:
            test = input_named(file).read()
            for verdict in run_verdicts(file, test, options.llc, options.flags, options.run):
                verdicts.add(verdict.ok)
                text = json.dumps(_record(file, verdict)) if as_json else printable("\n".join(_lines(file, verdict)))
                click.echo(text)
        except MirvizError as error:
            verdicts.add(None)
            error.file = error.file or file
            if as_json:
                click.echo(json.dumps({"file": file, "error": str(error)}))
            click.echo(error.report, err=True)
    return 1 if False in verdicts else 2 if None in verdicts else 0


def _record(file: str, verdict: RunVerdict) -> dict[str, Any]:
    fields = asdict(verdict)
    del fields["output"]
    return {"file": file, **fields, "check_line": verdict.check_line}


def _lines(file: str, verdict: RunVerdict) -> Iterator[str]:
    word = {True: "passes", False: "FAILS", None: "was not run"}[verdict.ok]
    yield f"{file}:{verdict.line}: RUN {verdict.run} {word}: {verdict.command}"
    yield from (f"  {line}" for line in verdict.reason.splitlines())
    for failed in verdict.failed_checks[:_SHOWN_CHECKS]:
        yield from _failed_check_lines(file, failed, verdict.output.split("\n"))
    if len(verdict.failed_checks) > _SHOWN_CHECKS:
        yield f"  and {counted(len(verdict.failed_checks) - _SHOWN_CHECKS, 'more failed check')}: see --json"
    if function := next((each.function for each in verdict.failed_checks if each.function), None):
        yield f"  to see its passes: {shlex.join(['mirviz', file, '--run', str(verdict.run), '--function', function])}"
    yield from (f"  note: {note}" for note in (verdict.notes if not verdict.ok else ()))


def _failed_check_lines(file: str, failed: FailedCheck, output: Sequence[str]) -> Iterator[str]:
    place = f"{file}:{failed.check_line}" if failed.check_line else "--implicit-check-not"
    yield f"  {place}: {f'in {failed.function}: ' if failed.function else ''}{failed.message}"
    yield f"    check   {failed.check_line or '':>5}  {failed.check_text}"
    if at := failed.output_line:
        for number in range(max(1, at - _CONTEXT_LINES), min(len(output), at + _CONTEXT_LINES) + 1):
            yield f"    {'output >' if number == at else '':<8}{number:>5}  {output[number - 1].expandtabs(4)[:200]}"
