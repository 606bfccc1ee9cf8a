"""`--summary` for `mirviz stats` and `mirviz compare`: one row for each function."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import NoReturn

import click

from mirviz.errors import MirvizError, printable
from mirviz.project.summary.figures import COLUMNS, UNKNOWN, Figures, costliest_first, total_figures
from mirviz.project.summary.module import summarize
from mirviz.project.summary.ranking import rank_changes, ranking_sentence, totals_of
from mirviz.sources import Source, Unused
from mirviz.wording import counted, right_aligned, shortened

_LONGEST_PROBLEM = 200
_MOST_NOTES = 5


def exit_after_each(
    print_table: Callable[[str], int], files: Sequence[str], step: str | None, as_json: bool
) -> NoReturn:
    """Print a table for each file, and exit with the highest status. An error is reported, and the rest goes on."""
    if step:
        raise click.UsageError("--summary is about the finished code, so it cannot be given with --step")
    status = 0
    for file in files:
        if files[1:] and not as_json:
            click.echo(printable(f"{file}:"))
        try:
            status = max(status, print_table(file))
        except MirvizError as error:
            error.file, status = error.file or file, 2
            if as_json:
                click.echo(json.dumps({"file": file, "error": str(error)}))
            click.echo(error.report, err=True)
    click.get_current_context().exit(status)


def print_module_summary(source: Source, file: str, function: str | None, check: bool, as_json: bool) -> int:
    """Print the table, and return the exit status: 2 if a function fails, or 1 if `check` was asked to find that."""
    rows = costliest_first(summarize(source, function, check))
    unused = source.unused(function, verifying=check)
    if as_json:
        _print_records(({"file": file, **asdict(row)} for row in rows), unused)
    else:
        table = [[*_cells(row.figures), shortened(row.problems_text, _LONGEST_PROBLEM), row.title] for row in rows]
        total = [*_cells(total_figures(row.figures for row in rows)), "", f"total of {counted(len(rows), 'function')}"]
        notes = [note for row in rows for note in row.notes]
        lines = [*_table("Problems", [*table, total]), *_notes(table, notes, unused)]
        click.echo(printable("\n".join(lines)))
    return (1 if check else 2) * any(row.problems for row in rows)


def print_ranking(a: Source, b: Source, files: tuple[str, str], function: str | None, as_json: bool) -> int:
    """Print the table, and return the exit status: 1 if any function differs, and else 2 if any fails."""
    changes = rank_changes(a, b, function)
    unused = list(dict.fromkeys((*a.unused(function), *b.unused(function))))
    if as_json:
        records = (
            {"file": files[0], "other": files[1], "function": each.function, "title": each.title}
            | {"delta": each.delta, **asdict(each)}
            for each in changes
        )
        _print_records(records, unused)
    else:
        # Without assembly, equal figures do not show that a function is the same, so it keeps its row.
        listed = [each for each in changes if not each.same_assembly or any(each.delta.values())]
        table = [[*_cells(each.delta, signed=True), each.assembly_text, each.title] for each in listed]
        before, after, change = totals_of(changes)
        totals = [[*_cells(before), "", "total in A"], [*_cells(after), "", "total in B"]]
        totals.append([*_cells(change, signed=True), "", "total change"])
        sides = [(letter, side) for each in changes for letter, side in (("A", each.a), ("B", each.b)) if side]
        notes = [f"{side.title} fails in {letter}: {side.problems_text}" for letter, side in sides if side.problems]
        notes += [note for _, side in sides for note in side.notes]
        lines = [*_table("Assembly", table + totals), ranking_sentence(changes), *_notes(table, notes, unused)]
        click.echo(printable("\n".join(lines)))
    return 1 if any(each.differs for each in changes) else 2 * any(each.fails_in for each in changes)


def _print_records(records: Iterable[dict[str, object]], unused: Sequence[Unused]) -> None:
    said = {"unused": [asdict(each) for each in unused]} if unused else {}
    for record in records:
        click.echo(json.dumps(record | said))


def _cells(figures: Figures, signed: bool = False) -> list[str]:
    return [column.text(figures, signed) for column in COLUMNS]


def _table(status_title: str, rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """Lay out rows of figures, a status and a name. The name is last, since it may be very long."""
    rows = [[*(column.title for column in COLUMNS), status_title, "Function"], *rows]
    status_width = len("not compared")
    for left, (*_, status, name) in zip(right_aligned([row[:-2] for row in rows]), rows, strict=True):
        if len(status) <= status_width:
            yield f"{left}  {status:<{status_width}}  {name}"
        else:
            yield f"{left}  {'see below':<{status_width}}  {name}\n    {status}"


def _notes(table: Sequence[Sequence[str]], notes: Iterable[str], unused: Sequence[Unused]) -> Iterator[str]:
    if any(UNKNOWN in row[: len(COLUMNS)] for row in table):
        yield f"note: {UNKNOWN} marks a figure that is not known."
    distinct = list(dict.fromkeys(notes))
    yield from (f"note: {note}" for note in (*distinct[:_MOST_NOTES], *unused))
    if len(distinct) > _MOST_NOTES:
        yield f"and {len(distinct) - _MOST_NOTES:,} more notes: --json has them all"
