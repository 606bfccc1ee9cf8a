"""`check --test`: report the functions and passes that make the user's test fail."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict

import click

from mirviz.checks import Verdict
from mirviz.checks.user_test.command import UserTest
from mirviz.checks.user_test.result import Findings
from mirviz.cli.report import Record
from mirviz.errors import printable
from mirviz.project.failures.user_test import search_with_test
from mirviz.sources import Source, Unused


def report_test(
    source: Source,
    file: str,
    function: str | None,
    test: UserTest,
    as_json: bool,
    describe: Callable[[str, Verdict], Record],
    lines: Callable[[Record], Iterable[str]],
    unused: Sequence[Unused],
) -> int:
    """Print a record for each function, or as text only the culprits and a summary. Return the exit status."""
    findings = search_with_test(source, test, function)
    for name in source.names(function):
        record = {"file": file, "function": name, **describe(name, findings.verdict(name)), **_record(findings, name)}
        if as_json:
            click.echo(json.dumps(record | ({"unused": [asdict(each) for each in unused]} if unused else {})))
        elif record["problems"] or "reproducer" in record:
            click.echo(printable("\n".join(lines(record))))
    for line in () if as_json else (findings.summary, *(f"note: {each}" for each in unused)):
        click.echo(printable(f"{file}: {line}"))
    return int(bool(findings.culprits))


def _record(findings: Findings, name: str) -> Record:
    found = findings.culprit(name)
    test = {"reference": findings.reference or None, "runs": findings.runs}
    record: Record = {"not_run": "the test was run in its place", "test": test}
    if found:
        record |= {"suspects": found.suspects, "test": test | {"failure": found.failure, "output": found.output}}
    return record
