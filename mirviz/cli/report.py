"""Print one record for each function, as JSON or as text. What cannot be read is reported, and the rest goes on."""

import json
from collections.abc import Callable, Iterable
from typing import Any

import click

from mirviz.cli.options import input_named
from mirviz.errors import MirvizError, printable
from mirviz.sources import Input, Options, Source, open_source
from mirviz.timeline.choose import LAST

Record = dict[str, Any]


def report(
    files: Iterable[str],
    options: Options,
    function: str | None,
    as_json: bool,
    describe: Callable[[Source, str], Record],
    lines: Callable[[Record], Iterable[str]],
    found_something: Callable[[Record], bool] = lambda _: False,
    wanted: str = LAST,
    opened: Callable[[Input, Options], Source] = open_source,
) -> None:
    """`wanted` is the one step that `describe` needs, if it does not need all.

    Exits with 2 if anything could not be read, else with 1 if `found_something` held for a record.
    """
    status = 0

    def fail(error: MirvizError, **where: str) -> int:
        error.file = error.file or where["file"]
        if as_json:
            click.echo(json.dumps({**where, "error": str(error)}))
        click.echo(error.report, err=True)
        return 2

    for file in files:
        try:
            source = opened(input_named(file), options)
            names = source.names(function)
            source.prepare(names, wanted)
        except MirvizError as error:
            status = fail(error, file=file)
            continue
        if not names:
            click.echo(MirvizError("holds no machine function", file), err=True)
        for name in names:
            try:
                record = {"file": file, "function": name, **describe(source, name)}
            except MirvizError as error:
                status = fail(error, file=file, function=name)
                continue
            status = max(status, int(found_something(record)))
            click.echo(json.dumps(record) if as_json else printable("\n".join(lines(record))))
    click.get_current_context().exit(status)
