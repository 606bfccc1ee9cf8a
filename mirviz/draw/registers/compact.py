"""Draw the register file for a narrow column: the registers in use, in two columns with copies between them."""

from collections.abc import Iterator

from mirviz.draw.legend import legend_picture
from mirviz.draw.picture import Hit
from mirviz.draw.registers.large_banks import add_grid, condensed, grid_summary
from mirviz.draw.registers.rows import SLOTS, RegisterFileContents, RegisterRow, ValueStatus
from mirviz.draw.registers.shared_shapes import (
    OFFERED,
    ROLES,
    SIZE,
    RegisterFileDrawing,
    RegisterSelection,
    action_shapes,
    actions_of,
    add_heading,
    add_remarks,
    add_unassigned,
    alias_in_use,
    copy_key,
    field_fill,
    keys_of,
    row_tip,
    value_spans,
)
from mirviz.draw.shapes import SMALL, Box, Shape, Text, curved_arrow, label, shifted, text_width
from mirviz.layout import Rect
from mirviz.semantics.accesses import is_slot
from mirviz.view.viewpoint import Viewpoint

NARROWEST = 240
_EDGE, _BETWEEN = 6.0, 20.0
_ROW = 18.0
_NAME = 9.5
_FEW = 8
_LONGEST_NARROW_NUMBER = 12


def compact_picture(contents: RegisterFileContents, viewpoint: Viewpoint, width: float) -> RegisterFileDrawing:
    """Draw the compact register file, with its legend at the bottom."""
    drawing, selection, places, shown = RegisterFileDrawing(width), RegisterSelection(viewpoint), {}, []
    inner = width - 2 * _EDGE
    add_heading(drawing, contents, _EDGE, 3, inner, SIZE, 2)
    y = 34.0
    contents = condensed(contents)
    for title, every in contents.banks.items():
        few, grid = title == SLOTS and len(every) <= _FEW, contents.grids.get(title, ())
        rows = [row for row in every if few or row.name_in_use or row.is_busy]
        if not (rows or any(row.name_in_use for row in grid)):
            continue
        if title != "Special":
            share = f"  {len(rows)} of {len(every)}" if len(rows) < len(every) else ""
            share = f"  {grid_summary(grid)}" if grid else share
            drawing.parts += (
                label(_EDGE, y, title, "muted", _NAME, True),
                label(_EDGE + text_width(title, _NAME), y, share, "faint", _NAME),
            )
            y += 14
        if grid:
            y = add_grid(drawing, grid, selection, Rect(_EDGE, y, inner, 9), 32)
        is_wide = contents.is_assignment and len(rows) <= _FEW and any(row.row_values for row in rows)
        is_wide |= any(len(value.number) > _LONGEST_NARROW_NUMBER for row in rows for value in row.row_values)
        depth, half = (len(rows), inner) if is_wide else ((len(rows) + 1) // 2, (inner - _BETWEEN) / 2)
        for index, row in enumerate(rows):
            column, line = divmod(index, depth)
            places[row.name] = rect = Rect(_EDGE + column * (half + _BETWEEN), y + line * _ROW, half, _ROW - 2)
            drawing.parts += _row_shapes(row, rect, contents, selection.includes(row))
            drawing.targets.append((rect, Hit(selection.selecting(alias_in_use(row)), row_tip(row))))
        y += depth * _ROW + 3
        shown += rows
    if contents.copy and places.keys() >= set(contents.copy):
        drawing.parts += _arrow(
            places[contents.copy[0]], places[contents.copy[1]], width / 2, copy_key(contents.copy).colour
        )
    drawing.set_accessed_area(shown, places)

    y = add_unassigned(drawing, contents, selection, _EDGE, y + 2, inner)
    hints = ["No register is in use here."] * (not (shown or contents.unassigned or contents.remarks))
    if contents.is_assignment and viewpoint.decision is None and not viewpoint.is_figure:
        hints.append("Choose an instruction to see one moment.")
    y = add_remarks(drawing, (*hints, *contents.remarks), _EDGE, y, inner)
    if viewpoint.is_figure:  # the page has a legend of its own
        drawing.height, drawing.keys = y + 4, keys_of(contents, shown)
        return drawing
    legend = legend_picture(keys_of(contents, shown), inner)
    drawing.parts += (shifted(shape, _EDGE, y + 2) for shape in legend.parts)
    drawing.height = y + legend.height + 6
    return drawing


def _row_shapes(row: RegisterRow, rect: Rect, contents: RegisterFileContents, is_chosen: bool) -> Iterator[Shape]:
    key, alias, middle = ROLES[row.role], alias_in_use(row), rect.y + rect.height / 2
    name = next(cell.label for cell in row.cells if cell.register == alias)
    is_held = any(value.status is not ValueStatus.OVER for value in row.row_values)
    chip = max(52 if is_slot(row.name) else 42, text_width(name, _NAME) + (13 if key.mark else 6) + 4 * (" " in name))
    yield Box(*rect, field_fill(row, contents), "border/60", 0.8, 3, row.offered is False)
    yield Box(rect.x, rect.y, chip, rect.height, f"{key.colour}/{38 if is_held else 13}", radius=3)
    yield label(rect.x + 3, middle - 6.7, name, "ink" if is_held else "muted", _NAME, is_held)
    yield label(rect.x + chip - 8, middle - 6.7, key.mark, key.colour, SMALL, True)
    if row.offered:
        yield label(rect.x - 6.2, middle - 7.5, OFFERED.mark, OFFERED.colour, SIZE, True)
    room = (rect.width - chip - 5 - 13 * len(actions_of(row))) // text_width("x", SIZE)
    yield Text(rect.x + chip + 3, middle - 7.5, value_spans(row, max(int(room), 2), contents.is_assignment), SIZE)
    yield from action_shapes(row, rect.x + rect.width - 2, middle)
    if is_chosen:
        yield Box(*rect, None, "chosen", 1.8, 3)


def _arrow(source: Rect, destination: Rect, middle: float, colour: str) -> Iterator[Shape]:
    """Draw a copy's arrow. Each end is on the side of its row that faces the other column."""
    (start_x, start_y), (end_x, end_y) = (
        (rect.x + rect.width if rect.x + rect.width < middle else rect.x, rect.y + rect.height / 2)
        for rect in (source, destination)
    )
    spread = 4 * (source == destination)
    reach = _BETWEEN + 2 if start_x == end_x else _BETWEEN * 0.9
    first, second = (x + (reach if x < middle else -reach) for x in (start_x, end_x))
    start_y, end_y = start_y - spread, end_y + spread
    return curved_arrow((start_x, start_y), (first, start_y), (second, end_y), (end_x, end_y), colour, 1.8)
