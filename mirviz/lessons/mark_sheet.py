"""A mark sheet as records, as CSV and as a table of text."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from mirviz.analysis.counts import CountKind, totals_record
from mirviz.errors import printable
from mirviz.lessons.marking import MarkedAllocation, MarkedFile
from mirviz.wording import cost_text, right_aligned, shortened

_COUNTS = {"copies": CountKind.COPY, "spills": CountKind.SPILL, "reloads": CountKind.RELOAD}
_FIGURES = (*_COUNTS, "cost")
#: A spreadsheet takes a cell that begins so for a formula. Some first split it at a semicolon or a tab.
_FORMULA = re.compile(r"(?:^|(?<=[;\t\n]))(?=[\s\"]*[-=+@＝＋－＠])")
_LONGEST_REMARK = 300


def mark_record(row: MarkedFile) -> dict[str, Any]:
    """Return a row as `--json` prints it. The figures are the sums of its allocations, or None if one is not right."""
    if row.error:
        return {"file": row.file, "error": row.error}
    wrong = [f"{each.by}: {each.reason}" for each in row.allocations if each.ok is False]
    return {
        "file": row.file,
        "function": row.function,
        "ok": row.ok,
        "problems": [{"message": message} for message in (*row.changes, *wrong)],
        "changes": row.changes,
        "earned": row.earned,
        "marks": row.marks,
        "answers": list(map(asdict, row.answers)),
        "allocations": list(map(_allocation_record, row.allocations)),
        **_figures(row),
        "notes": row.notes,
    }


def mark_csv(rows: Sequence[MarkedFile]) -> bytes:
    """Return the sheet as UTF-8 with a byte order mark, by which spreadsheets know it."""
    questions, text = _questions(rows), io.StringIO()
    lines: list[list[object]] = [
        ["file", "earned", "marks", *questions, "allocation", "K", *_FIGURES, "changed", "remarks"]
    ]
    for row in rows:
        totals = (row.earned, row.marks) if row.answers else (None, None)
        figures = (_verdict(row), _limit(row), *_figures(row).values())
        changed = None if row.error else "yes" if row.changes else "no"
        lines.append([row.file, *totals, *_earned(row, questions), *figures, changed, " | ".join(_remarks(row, True))])
    csv.writer(text).writerows(map(_csv_cell, line) for line in lines)
    return text.getvalue().encode("utf-8-sig")


def mark_table(rows: Sequence[MarkedFile], with_reasons: bool) -> Iterator[str]:
    """Yield the sheet's lines. `with_reasons` also says why each answer lost marks."""
    questions = _questions(rows)
    numbered = [f"Q{number}" for number in range(1, len(questions) + 1)]
    table = [[*["Marks"] * bool(questions), *numbered, "Allocation", "K", *map(str.capitalize, _FIGURES)]]
    for row in rows:
        total = [f"{row.earned:g}/{row.marks}" if row.answers else None] * bool(questions)
        cells = (*total, *_earned(row, questions), _verdict(row), _limit(row), *_figures(row).values())
        table.append(["-" if cell is None else cell if isinstance(cell, str) else cost_text(cell) for cell in cells])
    for line, named in zip(right_aligned(table), (None, *rows), strict=True):
        name = " ".join(named.file.split()) if named else "File"
        yield f"{line}  {name}"
        for remark in _remarks(named, with_reasons) if named else ():
            yield f"    {shortened(' '.join(remark.split()), _LONGEST_REMARK)}"
    if questions:
        yield ", ".join(f"{number}: {key}" for number, key in zip(numbered, questions, strict=True))


def _allocation_record(allocation: MarkedAllocation) -> dict[str, Any]:
    record, totals = dict(vars(allocation)), allocation.totals
    del record["totals"]
    return record | ({**totals_record(totals), "cost": totals.cost} if totals else {"cost": None})


def _questions(rows: Sequence[MarkedFile]) -> list[str]:
    return list(dict.fromkeys(answer.question for row in rows for answer in row.answers))


def _earned(row: MarkedFile, questions: Sequence[str]) -> list[float | None]:
    return list(map({answer.question: answer.earned for answer in row.answers}.get, questions))


def _verdict(row: MarkedFile) -> str | None:
    verdicts = {each.ok for each in row.allocations}
    return None if not verdicts else "wrong" if False in verdicts else "not proved" if None in verdicts else "right"


def _limit(row: MarkedFile) -> str | None:
    return "/".join(dict.fromkeys(str(each.registers) for each in row.allocations if each.registers)) or None


def _figures(row: MarkedFile) -> dict[str, float | None]:
    totals = [each.totals for each in row.allocations if each.totals]
    if not totals or len(totals) < len(row.allocations):
        return dict.fromkeys(_FIGURES)
    counts: dict[str, float | None] = {
        name: sum(each.numbers[kind] for each in totals) for name, kind in _COUNTS.items()
    }
    return counts | {"cost": sum(each.cost for each in totals)}


def _remarks(row: MarkedFile, with_reasons: bool) -> Iterator[str]:
    yield from [f"not marked: {row.error}"] if row.error else ()
    yield from (f"changed: {change}" for change in row.changes)
    lost = [each for each in row.answers if with_reasons and each.earned < each.marks]
    told = {each.reason.rstrip(".") for each in lost}
    yield from (f"{each.question}: {each.reason}" for each in lost)
    for each in row.allocations:
        if not each.ok and each.reason.rstrip(".") not in (*told, *row.changes):
            yield f"{each.by}: {each.reason}"
    yield from row.notes


def _csv_cell(cell: object) -> object:
    if isinstance(cell, str):
        return _FORMULA.sub("'", printable(cell))
    return f"{cell:.10g}" if isinstance(cell, float) else cell
