"""List a test's RUN: lines, or print the verdict on each, with each failed CHECK line beside the output."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from typing import NamedTuple

import click

from mirviz.cli.options import input_named
from mirviz.cli.report import Record
from mirviz.errors import MirvizError, printable
from mirviz.files import decode
from mirviz.llvm.lit.filecheck import FailedCheck
from mirviz.llvm.lit.script import run_directives
from mirviz.llvm.lit.verdicts import RunVerdict, run_verdicts
from mirviz.mir.demangling import short_name
from mirviz.processes import join_command
from mirviz.sources import Input, Options
from mirviz.sources.unused import given_settings
from mirviz.wording import counted

_SHOWN_CHECKS = 5
_CONTEXT_LINES = 2


class FunctionCheck(NamedTuple):
    """The result of checking one function's steps."""

    record: Record
    lines: list[str]
    is_broken: bool


def list_run_lines(files: Sequence[str], as_json: bool) -> None:
    for file in files:
        if not (directives := run_directives(decode(input_named(file).read()))):
            raise MirvizError("has no RUN: line", file)
        for each in directives:
            record = {"file": file, "run": each.number, "line": each.line, "command": each.text}
            click.echo(
                json.dumps(record) if as_json else printable(f"{file}:{each.line}: RUN {each.number}: {each.text}")
            )


def report_run_lines(
    files: Sequence[str], options: Options, as_json: bool, check_steps: Callable[[Input], list[FunctionCheck]]
) -> int:
    """Print every line's verdict, or that of line `options.run` with the checks of its functions' steps.

    Returns the exit status: 1 if a line fails or a step is broken, else 2 if a line or a file could not be run.
    """
    changes = [*["--passes"] * (options.passes is not None), *["--target"] * bool(options.target)]
    if changes := changes + given_settings(options.settings):
        raise click.UsageError(f"check --run runs a RUN: line as it is written, so it cannot take {changes[0]}")
    verdicts: set[bool | None] = set()
    for file in files:
        try:
            origin = input_named(file)
            for verdict in run_verdicts(file, origin.read(), options.llc, options.flags, options.run):
                record = {"file": file, **asdict(verdict), "check_line": verdict.check_line}
                del record["output"]
                lines = list(_lines(file, verdict))
                verdicts.add(verdict.ok)
                try:
                    if checks := check_steps(origin) if options.run else []:
                        record["functions"] = [check.record for check in checks]
                        lines += [line for check in checks for line in check.lines]
                        verdicts.update(not check.is_broken for check in checks)
                except MirvizError as error:
                    record["steps_not_checked"] = error.message
                    lines.append(f"  The steps were not checked: {error.message}")
                click.echo(json.dumps(record) if as_json else printable("\n".join(lines)))
        except MirvizError as error:
            verdicts.add(None)
            error.file = error.file or file
            if as_json:
                click.echo(json.dumps({"file": file, "error": str(error)}))
            click.echo(error.report, err=True)
    return 1 if False in verdicts else 2 if None in verdicts else 0


def _lines(file: str, verdict: RunVerdict) -> Iterator[str]:
    yield f"{file}:{verdict.line}: RUN {verdict.run} {verdict.outcome}: {verdict.command}"
    yield from (f"  {line}" for line in verdict.reason.splitlines())
    for failed in verdict.failed_checks[:_SHOWN_CHECKS]:
        yield from _failed_check_lines(file, failed, verdict.output.split("\n"))
    if len(verdict.failed_checks) > _SHOWN_CHECKS:
        yield f"  and {counted(len(verdict.failed_checks) - _SHOWN_CHECKS, 'more failed check')}: see --json"
    if function := next((each.function for each in verdict.failed_checks if each.function), None):
        command = join_command(["mirviz", file, "--run", str(verdict.run), "--function", function])
        yield f"  to see its passes: {command}"
    yield from (f"  note: {note}" for note in (verdict.notes if not verdict.ok else ()))


def _failed_check_lines(file: str, failed: FailedCheck, output: Sequence[str]) -> Iterator[str]:
    place = f"{file}:{failed.check_line}" if failed.check_line else "--implicit-check-not"
    yield f"  {place}: {f'in {short_name(failed.function)}: ' if failed.function else ''}{failed.message}"
    yield f"    check   {failed.check_line or '':>5}  {failed.check_text}"
    if at := failed.output_line:
        for number in range(max(1, at - _CONTEXT_LINES), min(len(output), at + _CONTEXT_LINES) + 1):
            yield f"    {'output >' if number == at else '':<8}{number:>5}  {output[number - 1].expandtabs(4)[:200]}"
