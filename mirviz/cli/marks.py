"""The mark sheet that `mirviz check` and `mirviz stats --summary` print for students' workspaces."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click

from mirviz.cli.options import output_named, write_output
from mirviz.errors import printable
from mirviz.sources import Options
from mirviz.sources.languages import WORKSPACE_SUFFIX

lesson_option = click.option("--lesson", metavar="FILE", help="Mark students' workspaces against this lesson.")
csv_option = click.option("--csv", metavar="OUT", help="Also write the mark sheet of students' workspaces as CSV.")


def exit_with_mark_sheet(
    files: Sequence[str],
    lesson: str | None,
    csv: str | None,
    options: Options,
    as_json: bool,
    *,
    is_check: bool,
    others: bool,
) -> None:
    """Print the mark sheet and exit, if one is asked for or the files are answers. Otherwise do nothing.

    `others` says whether the command was given an option that has no meaning for a mark sheet.
    """
    is_asked = bool(lesson or csv)
    others = others or replace(options, settings=replace(options.settings, registers=None)) != Options()
    if is_asked and (others or (lesson and options.settings.registers) or (as_json and csv == "-")):
        raise click.UsageError("a mark sheet takes only --lesson or --registers, and --csv or --json")
    if not is_asked and (others or not any(file.lower().endswith(WORKSPACE_SUFFIX) for file in files)):
        return
    # These are imported late, since most runs of the two commands need none of them.
    from mirviz.lessons.mark_sheet import mark_csv, mark_record, mark_table
    from mirviz.lessons.marking import mark_files
    from mirviz.lessons.reader import read_lesson

    given = read_lesson(Path(lesson)) if lesson else None
    output = output_named(csv, map(Path, (*files, *(given.stamps if given else ())))) if csv else None
    rows = mark_files(files, given, options.settings.registers)
    # One script's own allocation is checked step by step, as any other workspace is.
    has_allocations = any(row.allocations for row in rows) and (len(rows) > 1 or not is_check)
    if not (is_asked or has_allocations or any(row.answers for row in rows)):
        return
    if csv:
        write_output(output, mark_csv(rows))
    if csv != "-":
        lines = map(json.dumps, map(mark_record, rows)) if as_json else mark_table(rows, with_reasons=is_check)
        click.echo(printable("\n".join(lines)))
    if not lesson:
        note = "note: each file is marked against the exercise that it holds; --lesson holds it to yours"
        click.echo(note, err=as_json or csv == "-")
    found = is_check and any(row.ok is False for row in rows)
    click.get_current_context().exit(2 if any(row.error for row in rows) else int(found))
