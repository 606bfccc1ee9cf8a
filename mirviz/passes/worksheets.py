"""Put worksheets on a pass's outcome, and write the sets in their sentences."""

import re
from collections.abc import Sequence
from dataclasses import replace

from mirviz.passes.edit import Outcome
from mirviz.timeline.decisions import Decisions
from mirviz.timeline.notes import Note, NoteKind
from mirviz.timeline.worksheet import MOST_DECISIONS, MOST_ROWS, Worksheet

_MOST_NAMED = 10


def is_too_large(sheets: Sequence[Worksheet]) -> bool:
    return any(len(sheet.rows) > MOST_ROWS for sheet in sheets) or (
        sum(len(sheet.decisions) for sheet in sheets) > MOST_DECISIONS
    )


def with_worksheets(outcome: Outcome, sheets: Sequence[Worksheet]) -> Outcome:
    """Return the outcome with these rounds as its decisions, or with a note if they are past the limits."""
    if not is_too_large(sheets):
        return replace(outcome, decisions=Decisions(sheets))
    limits = f"{MOST_ROWS} rows and {MOST_DECISIONS:,} decisions"
    note = Note(f"This function is too large to step through: a table has at most {limits}.", NoteKind.TABLE_TOO_LARGE)
    return replace(outcome, notes=(*outcome.notes, note))


def alphabetical(name: str) -> str:
    """A key that puts %ab before %c, and %t9 before %t10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(10), name)


def set_text(items: Sequence[str]) -> str:
    """Write a set as `{a, b}`, or as `{a, b, and 7 more}`."""
    more = len(items) - _MOST_NAMED
    return f"{{{', '.join(items if more < 2 else (*items[:_MOST_NAMED], f'and {more:,} more'))}}}"
