"""The whole register file as a processor's manual draws it: bit 0 at the right, and each alias inside its register."""

from collections.abc import Iterator, Sequence
from math import inf
from typing import NamedTuple

from mirviz.draw.picture import Drawing, Hit
from mirviz.draw.registers.large_banks import add_grid, condensed, grid_summary
from mirviz.draw.registers.rows import SLOTS, RegisterFileContents, RegisterRole, RegisterRow, ValueStatus
from mirviz.draw.registers.shared_shapes import (
    OFFERED,
    ROLES,
    SIZE,
    RegisterFileDrawing,
    RegisterSelection,
    action_shapes,
    add_heading,
    add_remarks,
    add_unassigned,
    copy_key,
    field_fill,
    keys_of,
    row_tip,
    value_spans,
)
from mirviz.draw.shapes import SMALL, Box, Shape, Text, arrow, centred, columns, label, text_width
from mirviz.layout import Rect
from mirviz.targets import RegisterField
from mirviz.view.viewpoint import Viewpoint

_EDGE, _GAP = 16.0, 44.0
_ROW, _TIER = 20.0, 11.0
_NAME = SMALL  # the size of an alias's label
#: How many characters a row has for its values: at one moment, and at most for all that it is ever given.
_MOMENT_ROOM, _ASSIGNMENT_ROOM = 17, 56
_MOST_SLOTS = 24
_BITS = 128.0  # the least width of a register


class _End(NamedTuple):
    """Where an arrow can meet a row."""

    column: int
    y: float
    left: float
    right: float
    #: The middle of the gap before its column.
    before: float


class _Column:
    def __init__(self, banks: dict[str, Sequence[RegisterRow]], has_purposes: bool, is_assignment: bool) -> None:
        self.banks = banks
        rows = [row for rows in banks.values() for row in rows]
        self.purpose = max((text_width(row.purpose, _NAME) + 18 for row in rows if has_purposes), default=0)
        self.bits = max(map(_bits_width, rows), default=_BITS)
        self.is_assignment = is_assignment
        longest = max((columns(value_spans(row, _ASSIGNMENT_ROOM, True)) for row in rows if is_assignment), default=0)
        self.room = max(longest + 5, 8) if is_assignment else _MOMENT_ROOM
        self.room = max([self.room, *(len(value.number) for row in rows for value in row.row_values)])
        self.field = text_width("x" * self.room, SIZE) + (22 if is_assignment else 38)
        self.width = self.purpose + self.bits + 6 + self.field


def full_picture(contents: RegisterFileContents, viewpoint: Viewpoint, room: float = inf) -> Drawing:
    """Draw the whole register file, with the banks side by side, or stacked if that would be wider than `room`."""
    drawing, selection, places = RegisterFileDrawing(), RegisterSelection(viewpoint), {}
    contents = condensed(contents)
    stacks = _columns(contents, room)
    drawing.width = max(sum(column.width + _GAP for column in stacks) + _EDGE, 420)
    inner, x = drawing.width - 2 * _EDGE, _EDGE
    add_heading(drawing, contents, x, 12, inner, 12, 2)
    top = add_unassigned(drawing, contents, selection, x, add_remarks(drawing, contents.remarks, x, 50, inner), inner)
    drawing.height = top
    ends = {}
    for number, column in enumerate(stacks):
        y = top
        for title, rows in column.banks.items():
            drawing.parts.append(label(x + column.purpose, y, title, "ink", 11, True))
            if grid := contents.grids.get(title):
                area = Rect(x + column.purpose, y + 18, column.width - column.purpose, 11)
                left = area.x + text_width(f"{title} ", 11)
                drawing.parts.append(label(left, y + 2, grid_summary(grid), "muted", _NAME))
                y = add_grid(drawing, grid, selection, area, 16) - 14
            y, ruler = y + 18, None
            for row in rows:
                if (whole := row.cells[0]).size and whole.size != ruler:
                    drawing.parts += _ruler(row, x + column.purpose, y, column.bits)
                    y, ruler = y + 12, whole.size
                places[row.name] = rect = Rect(x + column.purpose, y, column.width - column.purpose, _height(row))
                drawing.parts += _row_shapes(row, rect, column, field_fill(row, contents), selection.includes(row))
                start, middle = rect.x, y + rect.height / 2
                if column.purpose and row.purpose:
                    start -= 17 + text_width(row.purpose, _NAME)
                    drawing.parts.append(label(start + 3, middle - 6.5, row.purpose, "muted", _NAME))
                ends[row.name] = _End(number, middle, start, x + column.width, x - _GAP / 2)
                drawing.targets += _targets(row, rect, column.bits, selection)
                y += rect.height + 2
            y += 14
        x, drawing.height = x + column.width + _GAP, max(drawing.height, y)
    if contents.copy and places.keys() >= set(contents.copy):
        drawing.parts += _arrow(ends[contents.copy[0]], ends[contents.copy[1]], top - 5, copy_key(contents.copy).colour)
    shown = [row for column in stacks for rows in column.banks.values() for row in rows]
    drawing.set_accessed_area(shown, places)
    drawing.keys = keys_of(contents, shown)
    return drawing


def _columns(contents: RegisterFileContents, room: float) -> list[_Column]:
    """Arrange the banks in columns. Spill slots go between the two large banks, so that arrows cross nothing."""
    left: dict[str, Sequence[RegisterRow]] = {}
    middle: dict[str, Sequence[RegisterRow]] = {}
    right: dict[str, Sequence[RegisterRow]] = {}
    for title, rows in contents.banks.items():
        if title == SLOTS and len(rows) > _MOST_SLOTS:
            busy = [row for row in rows if row.row_values or row.read or row.written]
            middle[f"{title}: the {len(busy)} in use here, of {len(rows):,}"] = busy or rows[:1]
        elif not left or title.startswith("General"):
            left[title] = rows
        elif title in contents.grids or (title.startswith(("SIMD", "Vector", "Floating")) and len(rows) > 1):
            right[title] = rows
        else:
            middle[title] = rows
    wide, narrow = (left, middle, right), (left | middle, right)
    for groups, has_purposes in ((wide, True), (wide, False), (narrow, False), ((left | middle | right,), True)):
        stacks = [_Column(group, has_purposes, contents.is_assignment) for group in groups if group]
        if sum(column.width + _GAP for column in stacks) <= room:
            break
    return stacks


def _label(cell: RegisterField, row: RegisterRow) -> str:
    """Return a register's label. AArch64's manual calls a whole SIMD register V as a vector and Q as a scalar."""
    is_vector = cell is row.cells[0] and cell.label[0] == "Q" and row.cells[-1].label[0] == "B"
    return f"V{cell.label[1:]} / {cell.label}" if is_vector else cell.label


def _inside(cell: RegisterField, other: RegisterField) -> bool:
    return cell.size < other.size and other.offset <= cell.offset < other.offset + other.size


def _exposed(cell: RegisterField, row: RegisterRow) -> int:
    """Return how many of a register's top bits no alias covers. With none, its label goes above its aliases."""
    ends = [other.offset + other.size for other in row.cells if _inside(other, cell)]
    return cell.offset + cell.size - max(ends, default=cell.offset)


def _bits_width(row: RegisterRow) -> float:
    whole = row.cells[0]
    if not whole.size:
        return text_width(whole.label, SIZE) + 30
    # A label of two names would reach the role's mark.
    widths = ((c, text_width(_label(c, row), _NAME) + (28 if " " in c.label else 6)) for c in row.cells)
    needed = (width * whole.size / (_exposed(c, row) or c.size) for c, width in widths)
    return max(_BITS, *needed)


def _tiers(cell: RegisterField, row: RegisterRow) -> int:
    return sum(_inside(cell, other) and not _exposed(other, row) for other in row.cells)


def _height(row: RegisterRow) -> float:
    return _ROW + _TIER * max(_tiers(cell, row) for cell in row.cells)


def _cell_rect(cell: RegisterField, row: RegisterRow, rect: Rect, bits: float) -> Rect:
    size = row.cells[0].size
    if cell is row.cells[0]:
        return rect._replace(width=bits)
    depth, tiers = sum(_inside(cell, other) for other in row.cells), _tiers(cell, row)
    left, right = (rect.x + bits * (1 - bit / size) for bit in (cell.offset + cell.size, cell.offset))
    top = 1.2 * depth + _TIER * tiers
    return Rect(left, rect.y + top, right - left, rect.height - top - 1.2 * depth)


def _ruler(row: RegisterRow, x: float, y: float, bits: float) -> Iterator[Shape]:
    size, width = row.cells[0].size, row.cells[0].width
    for top in {cell.offset + cell.size for cell in row.cells}:
        yield label(x + bits * (1 - top / size) + 1, y, f"{width}-1" if width else str(top - 1), "faint", SMALL)
    yield label(x + bits - 6, y, "0", "faint", SMALL)


def _row_shapes(row: RegisterRow, rect: Rect, column: _Column, fill: str, is_chosen: bool) -> Iterator[Shape]:
    bits = column.bits
    held = {value.holding.place for value in row.row_values if value.status is not ValueStatus.OVER}
    whole_is_held = not held <= {cell.register for cell in row.cells}  # by a tuple of registers
    withheld, middle = row.offered is False, rect.y + rect.height / 2
    if row.offered:
        yield centred(rect.x - 7, middle, OFFERED.mark, OFFERED.colour, 13, True)
    for cell, role in zip(row.cells, row.roles, strict=True):
        box, colour = _cell_rect(cell, row, rect, bits), ROLES[role].colour
        holders = [other for other in row.cells if other.register in held and (other is cell or _inside(cell, other))]
        is_held = whole_is_held or bool(holders)
        share = 42 if is_held else 5 if withheld else 9 + 3 * sum(_inside(cell, other) for other in row.cells)
        stroke = "border" if role is RegisterRole.NONE else f"{colour}/{35 if withheld else 75}"
        yield Box(*box, f"{colour}/{share}", stroke, 0.9, 2, withheld and cell is row.cells[0])
        exposed = _exposed(cell, row) if cell.size else 0
        width = bits * exposed / row.cells[0].size if exposed else box.width
        y = box.y + (box.height / 2 if exposed or not cell.size else _TIER / 2 + 0.8)
        ink = "faint" if withheld and not is_held else "ink"
        is_whole = cell is row.cells[0]
        size = SIZE if is_whole and (exposed or not cell.size) else _NAME
        yield centred(box.x + width / 2, y, _label(cell, row), ink, size, is_whole or cell.register in held)
    if mark := ROLES[row.role].mark:
        yield label(rect.x + 3, rect.y + 0.5, mark, ROLES[row.role].colour, SMALL, True)
    field = Rect(rect.x + bits + 6, middle - _ROW / 2 + 1, column.field, _ROW - 2)
    if row.row_values or row.read or row.written or row.overwritten:
        yield Box(*field, fill, "border/60", 0.8, 3)
        yield Text(field.x + 5, middle - 7.5, value_spans(row, column.room, column.is_assignment), SIZE)
        yield from action_shapes(row, field.x + field.width - 3, middle)
    if is_chosen:
        yield Box(rect.x - 1.5, rect.y - 1.5, rect.width + 3, rect.height + 3, None, "chosen", 1.8, 4)


def _targets(row: RegisterRow, rect: Rect, bits: float, selection: RegisterSelection) -> Iterator[tuple[Rect, Hit]]:
    tip = row_tip(row)
    yield rect, Hit(selection.selecting(row.name), tip)
    yield from (
        (_cell_rect(cell, row, rect, bits), Hit(selection.selecting(cell.register), tip)) for cell in row.cells[1:]
    )


def _arrow(source: _End, destination: _End, top: float, colour: str) -> Iterator[Shape]:
    """Draw a copy's arrow through the gaps between columns, and over the top of any column in its way."""
    first, second = sorted((source, destination))
    after = first.right + _GAP / 2
    if first.column == second.column:
        spread = 5 * (first == second)
        above, below = first.y - spread, second.y + spread
        points = [(first.right, above), (after, above), (after, below), (second.right, below)]
    else:
        over = [(after, top), (second.before, top)] if second.column > first.column + 1 else []
        points = [(first.right, first.y), (after, first.y), *over, (second.before, second.y), (second.left, second.y)]
    return arrow(points if first == source else points[::-1], colour, 2)
