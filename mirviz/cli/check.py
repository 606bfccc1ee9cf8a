"""`mirviz check`: find the first step whose code is broken."""

import json
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path

import click

from mirviz.checks import Verdict
from mirviz.checks.user_test.command import UserTest, named_files
from mirviz.cli.behaviour import behaviour_lines, behaviour_record
from mirviz.cli.marks import csv_option, exit_with_mark_sheet, lesson_option
from mirviz.cli.options import (
    function_option,
    input_named,
    ir_option,
    json_option,
    pipeline_options,
    step_option,
    test_option,
)
from mirviz.cli.report import Record, report
from mirviz.errors import MirvizError, printable
from mirviz.mir import Problem
from mirviz.output_file import OutputFile
from mirviz.project.failures.checking import open_with_verifier
from mirviz.project.failures.failure_search import run_line_failure
from mirviz.project.failures.reproducer import reproducer
from mirviz.project.failures.verdicts import ModuleCheck
from mirviz.project.input_files import input_files
from mirviz.project.runs import open_run
from mirviz.sources import Input, Options, Source, Unused
from mirviz.sources.source import NotReachedError
from mirviz.timeline.step import INPUT
from mirviz.wording import counted

_SHOWN_PROBLEMS = 10
_SHOWN_HINTS = 3


@click.command("check")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@function_option
@test_option
@click.option("--reproducer", "output", metavar="OUT", help="Save a .mir test of the guilty pass, or of --step's.")
@step_option
@lesson_option
@csv_option
@pipeline_options
@ir_option
@json_option
def command(
    files: tuple[str, ...],
    function: str | None,
    test_command: str | None,
    output: str | None,
    step: str | None,
    lesson: str | None,
    csv: str | None,
    options: Options,
    as_json: bool,
) -> None:
    """Find the first step whose code is broken, and exit with 1 if there is one.

    Where llc is installed and FILE is not a log, LLVM's verifier runs too, and code for x86-64 and AArch64 is run in an
    emulator and compared with a reference. For one of LLVM's tests, --run all runs its RUN: lines through FileCheck
    instead, and --run N runs one and checks its steps. With --test, your own command judges the code in place of
    these checks, on any target. Of students' workspaces it makes a mark sheet, with the reason for each lost mark.
    """
    context = click.get_current_context()
    others = any((function, test_command, output, step, context.params["run"]))
    exit_with_mark_sheet(files, lesson, csv, options, as_json, is_check=True, others=others)
    saved: list[str] = []
    alone = Unused(("--step",), "it chooses the pass for --reproducer, and every step is checked")
    unused_step = [alone] * bool(step and not output)

    @lru_cache(maxsize=1)
    def checker(source: Source) -> ModuleCheck:
        return ModuleCheck(source, source.names(function))

    def describe(source: Source, name: str) -> Record:
        try:
            verdict = checker(source).verdict(name)
        except NotReachedError as error:
            verdict = Verdict(not_covered=(error.reason,))
        return record_of(source, None, name, verdict)

    def record_of(source: Source, test: UserTest | None, name: str, verdict: Verdict) -> Record:
        extra: Record = {}
        if output and not saved and (verdict.problems or (step and (verdict.checked or (test and function)))):
            saved.append(name)
            extra = {"reproducer": _save(source, name, step, output, files, test)}
        return {
            "ok": verdict.ok,
            "pass": verdict.name,
            "problems": [_describe(problem) for problem in verdict.problems],
            "warnings": [_describe(problem) for problem in verdict.warnings],
            "hints": [
                {"pass": hint.step, "at": str(hint.at), "kind": hint.kind.value, "text": hint.text}
                for hint in verdict.hints
            ],
            "not_covered": verdict.not_covered,
            "steps_checked": verdict.checked,
            "checked": verdict.checks,
            "has_unread_code": verdict.has_unread_code,
            "failed_elsewhere": verdict.failed_elsewhere,
            **behaviour_record(verdict.behaviour),
            **extra,
        }

    def status(record: Record) -> int:
        if record["ok"] is False or (record["failed_elsewhere"] and not function):
            return 1
        return 2 if record["has_unread_code"] else 0

    def unused(source: Source) -> list[Unused]:
        return source.unused(function, verifying=True) + unused_step

    if test_command is not None:
        from mirviz.cli.user_test import report_test
        from mirviz.project.failures.user_test import NotCompiledError

        if files[1:] or (context.params["run"] and options.run is None):
            raise click.UsageError("--test judges one object file, so it needs one FILE and at most one RUN: line")
        try:
            source, test = open_run(input_named(files[0]), options), UserTest(test_command)
            described, notes = partial(record_of, source, test), [*source.unused(function), *unused_step]
            context.exit(report_test(source, files[0], function, test, as_json, described, _lines, notes))
        except NotCompiledError as error:
            click.echo(printable(f"{files[0]}: note: {error.message}"), err=True)
            # The other checks may say where the compiler fails. Since the test did not run, nothing has passed.
            report(files, options, function, as_json, describe, _lines, lambda _: 1, opened=_opened, unused=unused)
        except MirvizError as error:
            if as_json:
                click.echo(json.dumps({"file": files[0], "error": str(error)}))
            raise
    if context.params["run"]:
        from mirviz.cli.run_lines import FunctionCheck, report_run_lines

        def check_steps(origin: Input) -> list[FunctionCheck]:
            source = _opened(origin, options)
            source.prepare(names := source.names(function))
            records = [{"file": origin.name, "function": name, **describe(source, name)} for name in names]
            return [FunctionCheck(record, list(_lines(record)), status(record) == 1) for record in records]

        if options.run is None and (function or output or step):
            raise click.UsageError("--function, --step and --reproducer need one RUN: line: give --run its number")
        context.exit(report_run_lines(files, options, as_json, check_steps))
    report(files, options, function, as_json, describe, _lines, status, opened=_opened, unused=unused)


def _opened(origin: Input, options: Options) -> Source:
    plain = open_run(origin, options)
    lead = None if options.run else run_line_failure(plain)
    return open_run(origin, lead.options) if lead else open_with_verifier(plain)


def _save(
    source: Source, name: str, step: str | None, output: str, files: tuple[str, ...], test: UserTest | None
) -> Record:
    try:
        inputs = chain(map(Path, files), named_files(test.command if test else None), input_files(source))
        destination = OutputFile(Path(output), inputs)
        made = reproducer(source, name, step, test)
        destination.write(made.text.encode())
    except MirvizError as error:
        raise MirvizError(f"no reproducer for {name}: {error.message}", error.file) from error
    return {"file": output, "faithful": made.faithful, "outcome": made.outcome}


def _describe(problem: Problem) -> Record:
    return {
        "at": problem.at and str(problem.at),
        "message": problem.message,
        "operand": problem.operand,
        "path": [f"bb.{number}" for number in problem.path],
        "culprit": problem.culprit and str(problem.culprit),
        "from_llvm": problem.from_llvm,
    }


def _lines(record: Record) -> Iterator[str]:
    title, problems = f"{record['file']}: {record['function']}", record["problems"]
    if problems:
        doubt = " or an earlier pass" * bool(record.get("suspects"))
        yield f"{title}: " + (
            "the input is broken" if record["pass"] == INPUT else f"broken by {record['pass']}{doubt}"
        )
    else:
        yield f"{title}: " + (f"ok, {counted(record['steps_checked'], 'step')}" if record["ok"] else "not checked")
    if record["ok"]:
        yield f"  checked: {', '.join(record['checked'])}"
    for problem in problems[:_SHOWN_PROBLEMS]:
        yield f"  {problem['at'] or '':<10} {'LLVM: ' * problem['from_llvm']}{problem['message']}"
    if len(problems) > _SHOWN_PROBLEMS:
        yield f"  and {len(problems) - _SHOWN_PROBLEMS:,} more: see --json"
    if "test" in record:
        yield from (f"  {'':<10} | {line}" for line in record["test"].get("output", "").splitlines())
    else:
        yield from behaviour_lines(record)
    for warning in record["warnings"][:_SHOWN_PROBLEMS]:
        yield f"  {warning['at'] or '':<10} warning: {warning['message']}"
    for hint in record["hints"][:_SHOWN_HINTS]:
        yield f"  {hint['at']:<10} hint: in {hint['pass']}, {hint['text']}"
    if len(record["hints"]) > _SHOWN_HINTS:
        yield f"  and {counted(len(record['hints']) - _SHOWN_HINTS, 'weaker hint')}: see --json"
    yield from (f"  not covered: {gap}" for gap in record["not_covered"])
    if test := record.get("reproducer"):
        yield f"  wrote {test['file']}. {test['outcome']}"
