"""Keep a bank of hundreds of registers legible: a grid with a cell for each, and rows only for those that hold a value.

Neighbours that hold the same value, as the members of a tuple do, share one row: SGPR[4:7].
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from mirviz.draw.picture import Drawing, Hit
from mirviz.draw.registers.rows import SLOTS, RegisterFileContents, RegisterRow, ValueStatus
from mirviz.draw.registers.shared_shapes import READ, ROLES, WRITTEN, RegisterSelection, row_tip
from mirviz.draw.shapes import Box, label, text_width
from mirviz.layout import Rect
from mirviz.wording import numbered_range

_MOST_ROWS = 64
_NUMBER = 8.0  # the size of the number that starts a line of the grid
_NUMBERS_WIDTH = text_width("0000", _NUMBER)


def condensed(contents: RegisterFileContents) -> RegisterFileContents:
    """Return the contents with each large bank moved to `grids`, and only its busy rows left in `banks`."""
    grids = {title: rows for title, rows in contents.banks.items() if len(rows) > _MOST_ROWS and title != SLOTS}
    banks = {title: tuple(_busy_rows(rows)) if title in grids else rows for title, rows in contents.banks.items()}
    first = {member: row.name for title in grids for row in banks[title] for member in row.members}
    ends = [first.get(name, name) for name in contents.copy or ()]
    return replace(contents, banks=banks, grids=grids, copy=(ends[0], ends[1]) if ends else None)


def _busy_rows(rows: Sequence[RegisterRow]) -> Iterator[RegisterRow]:
    for _, alike in groupby(rows, _state):
        first, *others = run = list(alike)
        if not first.is_busy:
            continue
        whole = first.cells[0]
        if any(value.holding.place == cell.register for value in first.row_values for cell in first.cells[1:]):
            yield from run
            continue
        name = numbered_range([row.cells[0].label for row in run]) if others else whole.label
        yield replace(
            first,
            cells=(replace(whole, label=name, size=0),),
            roles=first.roles[:1],
            overwritten=first.overwritten[:1],
            members=tuple(row.name for row in run),
        )


def _state(row: RegisterRow) -> object:
    """Return what a row shows besides its name."""
    values = [(held.values or held.defs, held.from_entry, status, number) for held, status, number in row.row_values]
    return values or row.read or row.written, bool(row.read), bool(row.written), bool(row.overwritten), row.role


def grid_summary(rows: Sequence[RegisterRow]) -> str:
    return f"{sum(map(_is_held, rows))} live, {sum(bool(row.name_in_use) for row in rows)} used, of {len(rows)}"


def _is_held(row: RegisterRow) -> bool:
    return row.is_busy and any(value.status is not ValueStatus.OVER for value in row.row_values)


def add_grid(
    drawing: Drawing, rows: Sequence[RegisterRow], selection: RegisterSelection, area: Rect, across: int
) -> float:
    """Draw a cell for each register, `across` to a line, and return the y below. The area's height is a line's.

    A line with no register in use is left out.
    """
    x, y, width, height = area
    step = (width - _NUMBERS_WIDTH) / across
    for start in range(0, len(rows), across):
        line = rows[start : start + across]
        if not any(row.name_in_use or row.is_busy for row in line):
            continue
        drawing.parts.append(label(x, y + height / 2 - 6.3, f"{start:>3}", "muted", _NUMBER))
        for column, row in enumerate(line):
            cell = Rect(x + _NUMBERS_WIDTH + column * step, y, step - 1, height - 1)
            role = f"{ROLES[row.role].colour}/{75 if _is_held(row) else 28 if row.name_in_use else 12}"
            fill = WRITTEN.colour if row.written else READ.colour if row.read else role
            drawing.parts.append(Box(*cell, fill, "chosen" if selection.includes(row) else None, 1.4, 1.5))
            drawing.targets.append((cell, Hit(selection.selecting(row.name), row_tip(row))))
        y += height
    return y + 4
