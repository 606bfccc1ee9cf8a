"""Draw a worksheet's table: a column for what is given, and a group of columns for each round so far.

Columns are as wide as they will be when the table is full, so it holds still as it is filled. Where the rounds do not
all fit, the earliest are left out. In a figure that is narrower still, the cells wrap.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from itertools import accumulate
from operator import or_
from typing import NamedTuple

from mirviz.draw.picture import Drawing, Hit, LegendKey
from mirviz.draw.shapes import CHAR, LINE, Box, Span, Spans, Text, centred, label, text_width
from mirviz.draw.syntax import instruction_spans, value_colour
from mirviz.layout import Rect, bounds
from mirviz.mir import Function
from mirviz.mir.analyses import per_function
from mirviz.mir.three_address.printer import as_written
from mirviz.timeline.decisions import Cell
from mirviz.timeline.worksheet import PROBLEM, Worksheet, WorksheetRow
from mirviz.view.chosen_decision import FilledTable
from mirviz.view.viewpoint import Selection, Viewpoint
from mirviz.wording import shortened

THIS_DECISION = LegendKey("this decision", "ink", "box")
_CHANGED = LegendKey("changed; gains are bold", "changed")
_EARLIER = LegendKey("from the iteration before", "faint", "text", "a")
_ROW, _PAD, _MARGIN, _HEAD = 20.0, 7.0, 10.0, 11.0
#: A figure's table may shrink to this scale, at which its headings are 7 pt, before its cells wrap.
_LEAST_SCALE = 0.86
_MOST_ITEMS, _MOST_ROUNDS, _LONGEST_CODE = 8, 10, 32


@dataclass(eq=False)
class WorksheetDrawing(Drawing):
    #: The part that the chosen decision is about, for a panel to scroll to.
    focus: Rect | None = None


class _ShownColumn(NamedTuple):
    sheet: Worksheet
    cells: Mapping[tuple[int, int], Cell]
    number: int
    width: float


def item_spans(cell: Cell, function: Function) -> Spans:
    """Return a cell's items, with those that changed in bold. Of many, the changed ones are kept first."""
    items = cell.items
    if len(items) > _MOST_ITEMS + 1:
        kept = set(sorted(items, key=lambda item: item not in cell.changed)[:_MOST_ITEMS])
        items = tuple(item for item in items if item in kept)
    spans = [
        Span(" " * bool(index) + as_written(item, function), _colour(item), item in cell.changed)
        for index, item in enumerate(items)
    ]
    more = [Span(f" +{len(cell.items) - len(items)}", "muted")] * (items != cell.items)
    return (*spans, *more) or (Span("∅", "faint"),)


def _wrapped(spans: Spans, width: float) -> list[Spans]:
    """Break a cell's items into the lines of a column of this width."""
    lines = [spans[:1]]
    for span in spans[1:]:
        if text_width((*lines[-1], span)) + 2 * _PAD <= width + 0.01:
            lines[-1] += (span,)
        else:
            lines.append((span._replace(text=span.text.lstrip()),))
    return lines


def _cell_spans(column: _ShownColumn) -> Iterator[tuple[int, Spans]]:
    """Yield the row and the items of every cell that the column ever has."""
    cells = (cell for decision in column.sheet.decisions for cell in decision.cells if cell.column == column.number)
    return ((cell.row, item_spans(cell, column.sheet.function)) for cell in cells)


def _narrowed(columns: Sequence[_ShownColumn], room: float) -> list[_ShownColumn]:
    """Narrow the columns that add the fewest lines until all fit, but none to less than its title or longest item."""
    least, cells = [], [set(_cell_spans(column)) for column in columns]

    @cache
    def lines(at: int, width: float) -> Counter[int]:
        counts = sorted((len(_wrapped(spans, width)), row) for row, spans in cells[at])
        return Counter({row: count for count, row in counts})

    def cost(at: int) -> tuple[int, float]:
        tried = (lines(other, width - CHAR * (other == at)) for other, width in enumerate(widths))
        return reduce(or_, tried).total(), -widths[at]

    for column, own_cells in zip(columns, cells, strict=True):
        own = [each for each in column.sheet.columns if each.is_of_round]
        heading = column.sheet.columns[column.number]
        items = (text_width(span.text.strip()) for _, spans in own_cells for span in spans)
        shared = text_width(column.sheet.title, _HEAD) / len(own) if heading.is_of_round else 0
        least.append(min(column.width, max(shared, text_width(heading.title, _HEAD), *items) + 2 * _PAD))
    widths = [column.width for column in columns]
    while sum(widths) > room and (wide := [at for at, width in enumerate(widths) if width > least[at]]):
        best = min(wide, key=cost)
        widths[best] = max(widths[best] - CHAR, least[best])
    return [column._replace(width=width) for column, width in zip(columns, widths, strict=True)]


def _colour(item: str) -> str:
    return value_colour(item) if item.startswith(("%", "$")) else "ink"


@per_function
def _widths(sheet: Worksheet) -> list[float]:
    widths = [text_width(column.title, _HEAD) for column in sheet.columns]
    for decision in sheet.decisions:
        for cell in decision.cells:
            widths[cell.column] = max(widths[cell.column], text_width(item_spans(cell, sheet.function)))
    own = [number for number, column in enumerate(sheet.columns) if column.is_of_round]
    lacking = text_width(sheet.title, _HEAD) - sum(widths[number] + 2 * _PAD for number in own) + 2 * _PAD
    return [width + 2 * _PAD + (max(lacking, 0) / len(own) if n in own else 0) for n, width in enumerate(widths)]


def table_drawing(table: FilledTable, viewpoint: Viewpoint, room: float, may_wrap: bool) -> WorksheetDrawing:
    """Draw the table, within the width `room` if its given columns and its last round allow that."""
    return _TableDrawer(table, viewpoint, room, may_wrap).drawing


class _TableDrawer:
    def __init__(self, table: FilledTable, viewpoint: Viewpoint, room: float, may_wrap: bool) -> None:
        self._table, self._viewpoint, sheet = table, viewpoint, table.sheet
        labels = [self._row_label(row) for row in sheet.rows]
        first = max([text_width(sheet.heading, _HEAD), *map(text_width, labels)]) + 2 * _PAD
        given, groups = self._columns(room - 2 * _MARGIN - first)
        self._is_alone = len(groups) == 1
        heights, most = [_ROW] * len(labels), room / _LEAST_SCALE - 2 * _MARGIN - first
        if may_wrap and self._is_alone and sum(column.width for column in (*given, *groups[0])) > most:
            narrow = _narrowed([*given, *groups[0]], most)
            given, groups = narrow[: len(given)], [narrow[len(given) :]]
            for column in narrow:
                for row, spans in _cell_spans(column):
                    heights[row] = max(heights[row], _ROW + LINE * (len(_wrapped(spans, column.width)) - 1))
        width = first + sum(column.width for group in (given, *groups) for column in group)
        self._top = _MARGIN + 2 * _ROW
        *tops, self._bottom = accumulate(heights, initial=self._top)
        self._rows = [Rect(_MARGIN, top, width, height) for top, height in zip(tops, heights, strict=True)]
        self.drawing = WorksheetDrawing(width + 2 * _MARGIN, self._bottom + _MARGIN)
        parts = self.drawing.parts
        parts.append(Box(_MARGIN, _MARGIN, width, self._bottom - _MARGIN, "card"))
        parts.append(label(_MARGIN + _PAD, self._top - _ROW + 2, sheet.heading, "muted", _HEAD))
        for number, spans in enumerate(labels):
            self._draw_row(sheet.rows[number], spans, self._rows[number])
        x = _MARGIN + first
        for group in filter(None, (given, *groups)):
            x = self._draw_group(group, x, "" if group is given else group[0].sheet.title)
        for y, thickness in ((_MARGIN, 1.2), (self._top, 0.8), (self._bottom, 1.2)):
            parts.append(Box(_MARGIN, y - thickness / 2, width, thickness, "ink"))
        if focus := self.drawing.focus:
            parts.append(Box(*focus, stroke="ink", thickness=1.8, radius=2))
            self.drawing.keys.append(THIS_DECISION)
        if len(groups) < len(table.rounds) and sheet.columns[-1] in table.rounds[0][0].columns:
            text = f"The columns before {groups[0][0].sheet.title} are left out."
            parts.append(label(_MARGIN, self._bottom + 4, text, "muted", _HEAD))
            self.drawing.width = max(self.drawing.width, text_width(text, _HEAD) + 2 * _MARGIN)
            self.drawing.height += LINE

    def _columns(self, room: float) -> tuple[list[_ShownColumn], list[list[_ShownColumn]]]:
        """Return the given columns, and those of each of the latest rounds that fit."""
        given: list[_ShownColumn] = []
        groups: list[list[_ShownColumn]] = []
        rounds = self._table.rounds
        for index, (sheet, cells) in enumerate(rounds):
            is_recent = index >= len(rounds) - _MOST_ROUNDS
            if is_recent or not all(column.is_of_round for column in sheet.columns):
                columns = [_ShownColumn(sheet, cells, *each) for each in enumerate(_widths(sheet))]
                given += (each for each in columns if not sheet.columns[each.number].is_of_round)
                groups += [[each for each in columns if sheet.columns[each.number].is_of_round]] * is_recent
        while groups[1:] and sum(column.width for group in (given, *groups) for column in group) > room:
            del groups[0]
        return given, groups

    def _row_label(self, row: WorksheetRow) -> Spans:
        function = self._table.sheet.function
        name = Span(as_written(row.label, function), _colour(row.label))
        if row.subject is None or not (site := function.find(row.subject)):
            return (name,)
        code = instruction_spans(site.instruction, function)
        if len(text := "".join(span.text for span in code)) > _LONGEST_CODE:
            code = (Span(shortened(text, _LONGEST_CODE)),)
        return Span(f"{row.label:>{len(self._table.sheet.rows[-1].label)}}  ", "muted"), *code

    def _draw_row(self, row: WorksheetRow, spans: Spans, rect: Rect) -> None:
        viewpoint, parts = self._viewpoint, self.drawing.parts
        selection = None
        if row.subject is not None:
            is_block = row.subject in self._table.sheet.function.by_id
            selection = Selection(block=row.subject) if is_block else Selection(instruction=row.subject)
            self.drawing.targets.append((rect, Hit(selection)))
        if selection and selection.id == viewpoint.selection.id:
            parts.append(Box(*rect, "chosen/12"))
        parts.append(Box(rect.x, rect.y + rect.height - 0.25, rect.width, 0.5, "border/50"))
        parts.append(Text(rect.x + _PAD, rect.y + 1.5, spans))

    def _draw_group(self, group: Sequence[_ShownColumn], x: float, title: str) -> float:
        """Draw some columns from `x` under one title, and return where they end."""
        parts = self.drawing.parts
        parts.append(Box(x - 0.4, _MARGIN, 0.8, self._bottom - _MARGIN, "border"))
        if title:
            is_now = group[0].sheet is self._table.sheet and self._table.decision is not None
            middle = x + sum(column.width for column in group) / 2
            parts.append(centred(middle, _MARGIN + _ROW / 2 + 1, title, "ink" if is_now else "muted", _HEAD, is_now))
        for column in group:
            title = column.sheet.columns[column.number].title
            parts.append(label(x + _PAD, self._top - _ROW + 2, title, "ink", _HEAD, bold=True))
            earlier = self._earlier_cells(title) if self._is_alone else {}
            for row in range(len(column.sheet.rows)):
                rect = self._rows[row]._replace(x=x, width=column.width)
                if cell := column.cells.get((row, column.number)):
                    self._draw_cell(cell, column.sheet, rect)
                elif cell := earlier.get(row):
                    spans = item_spans(cell, column.sheet.function)
                    self._draw_items(tuple(Span(span.text, "faint") for span in spans), rect)
                    self._explain(_EARLIER)
            x += column.width
        return x

    def _earlier_cells(self, title: str) -> dict[int, Cell]:
        """Return, by row, the cells of the column with this title in the round before."""
        return {
            cell.row: cell
            for sheet, cells in self._table.rounds[-2:-1]
            for cell in cells.values()
            if sheet.columns[cell.column].title == title
        }

    def _explain(self, key: LegendKey) -> None:
        if key not in self.drawing.keys:
            self.drawing.keys.append(key)

    def _draw_items(self, spans: Spans, rect: Rect) -> None:
        lines = _wrapped(spans, rect.width) if rect.height > _ROW else [spans]
        self.drawing.parts += (Text(rect.x + _PAD, rect.y + 1.5 + LINE * row, line) for row, line in enumerate(lines))

    def _draw_cell(self, cell: Cell, sheet: Worksheet, rect: Rect) -> None:
        drawing, decision = self.drawing, self._table.decision
        if cell.changed:
            drawing.parts.append(Box(rect.x + 1, rect.y + 1, rect.width - 2, rect.height - 2, "changed/18"))
            self._explain(_CHANGED)
        spans = item_spans(cell, sheet.function)
        if sheet.columns[cell.column].role == PROBLEM and cell.items:
            spans = tuple(span._replace(colour="problem", bold=True) for span in spans)
        self._draw_items(spans, rect)
        if len(cell.items) > _MOST_ITEMS:
            drawing.targets.append((rect, Hit(None, as_written(" ".join(cell.items), sheet.function))))
        if decision and decision.subjects and sheet is self._table.sheet and cell in decision.cells:
            drawing.focus = bounds((drawing.focus or rect, rect))
