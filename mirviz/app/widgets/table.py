"""A table with clickable rows, which are built only as they scroll into view."""

from collections.abc import Callable, Container, Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import (
    QAbstractTableModel,
    QEvent,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    QSignalBlocker,
    Qt,
    Signal,
)
from PySide6.QtGui import QFontMetrics, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QApplication, QHeaderView, QStyleOptionViewItem, QTableView

from mirviz.app.session import Session
from mirviz.app.widgets.column_widths import share_width
from mirviz.app.widgets.style import plain_tip, scaled
from mirviz.app.widgets.terms import explain_terms
from mirviz.draw.painter import code_font, colour_of
from mirviz.draw.shapes import FONT_SIZE

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_Role = Qt.ItemDataRole
_ROW_PADDING, _CELL_PADDING, _LEAST = 7, 12, 56
_MOST_LINES, _LONGEST_MEASURED = 5, 800
_NARROW, _INDENT, _WRAP = 240, 18, Qt.TextFlag.TextWordWrap


class TableCell(NamedTuple):
    text: str
    colour: str = "ink"
    code: bool = False


class Table(QTableView):
    #: The item of the row that the user clicked, or moved to with the keys.
    chosen = Signal(object)

    def __init__(self, session: Session, columns: dict[str, int], numeric: Container[int] = ()) -> None:
        """`columns` gives each title's width for when there is room to spare. `numeric` ones align right."""
        super().__init__()
        self.rows = _Rows(self, session, list(columns), numeric)
        self._empty = ""
        self._preferred = list(columns.values())
        #: The widest text that each column has shown of these rows.
        self._needed = [0] * len(columns)
        self._is_fitting = self._is_sized_by_user = False
        self._leader: Table | None = None
        self._follower: Table | None = None
        self.setModel(self.rows)
        self.setShowGrid(False)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.sectionResized.connect(self._column_resized)
        self.verticalScrollBar().valueChanged.connect(self._fit)
        self._follow_font()
        self.clicked.connect(self._choose)
        self.activated.connect(self._choose)

    def show_rows(self, items: Sequence[Any], cells: Callable[[Any], Sequence[TableCell]], empty: str = "") -> None:
        """Show a row for each item, or the text `empty` if there are none."""
        self._empty = empty
        self.rows.beginResetModel()
        self.rows.items, self.rows.cells, self.rows.made = items, cells, {}
        self.rows.endResetModel()
        self._needed = [0] * len(self._needed)
        (self._leader or self)._fit()

    def share_columns_with(self, other: "Table") -> None:
        """Keep the columns of another table, such as one of totals, as wide as these."""
        self._follower, other._leader = other, self

    def scrollTo(self, index: Index, hint: QTableView.ScrollHint = QTableView.ScrollHint.EnsureVisible) -> None:
        for _ in range(2):  # the rows that come into view may turn out to be taller
            super().scrollTo(index, hint)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def initViewItemOption(self, option: QStyleOptionViewItem) -> None:
        super().initViewItemOption(option)
        if self.rows.is_stacked:
            option.features &= ~QStyleOptionViewItem.ViewItemFeature.WrapText

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self._follow_font()

    def _follow_font(self) -> None:
        self.rows.code_font = code_font(scaled(FONT_SIZE))
        self.verticalHeader().setDefaultSectionSize(self._line_height)
        self._needed = [0] * len(self._needed)
        self._fit()

    def _rows_in_view(self) -> range:
        first = max(self.rowAt(0), 0)
        count = self.viewport().height() // self.verticalHeader().defaultSectionSize() + 1
        return range(first, min(first + count, len(self.rows.items)))

    def _text_width(self, cell: TableCell) -> int:
        metrics = QFontMetrics(self.rows.code_font) if cell.code else self.fontMetrics()
        return metrics.horizontalAdvance(cell.text[:_LONGEST_MEASURED]) + _CELL_PADDING

    def _fit(self) -> None:
        """Size the columns for the rows in view."""
        if self._is_fitting or self._leader:
            return
        room = self.viewport().width()
        self._is_fitting, header, shown = True, self.horizontalHeader(), self._rows_in_view()
        rows = [self.rows.cells_of(row) for row in shown]
        if other := self._follower:
            rows += map(other.rows.cells_of, range(len(other.rows.items)))
        for column, needed in enumerate(self._needed):
            title = header.minimumSectionSize() if header.isHidden() else header.sectionSizeHint(column)
            self._needed[column] = max(needed, title, *(self._text_width(cells[column]) for cells in rows))
        if not self._is_sized_by_user:
            self._share_width(ends_in_prose=not (other or any(cells[-1].code for cells in rows)))
        for row in shown:
            lines = self._prose_lines(row)
            lines = lines + 1 if self.rows.is_stacked else max(lines, 1)
            self.setRowHeight(row, self._line_height + (lines - 1) * self.fontMetrics().lineSpacing())
        self._is_fitting = False
        if self.viewport().width() < room:  # the taller rows have brought a scroll bar
            self._fit()

    def _share_width(self, ends_in_prose: bool) -> None:
        """Set the columns' widths. Prose that would be left with a narrow last column goes under its row instead."""
        room, preferred, last = self.viewport().width(), list(map(scaled, self._preferred)), len(self._needed) - 1
        widths = share_width(room, self._needed, preferred, scaled(_LEAST))
        self.rows.is_stacked = ends_in_prose and last > 2 and widths[-1] < min(scaled(_NARROW), self._needed[-1] / 2)
        if self.rows.is_stacked:
            widths = share_width(room, self._needed[:-1], preferred[:-1], scaled(_LEAST))
        self.setColumnHidden(last, self.rows.is_stacked)
        for column, width in enumerate(widths):
            self.setColumnWidth(column, width)

    @property
    def _line_height(self) -> int:
        return self.fontMetrics().height() + _ROW_PADDING

    def _prose_lines(self, row: int) -> int:
        """Return how many lines the row's last cell takes. Code is never wrapped."""
        cell, metrics = self.rows.cells_of(row)[-1], self.fontMetrics()
        if cell.code or not cell.text:
            return 0
        room = self.viewport().width() - _INDENT if self.rows.is_stacked else self.columnWidth(len(self._needed) - 1)
        box = metrics.boundingRect(0, 0, room - _CELL_PADDING, 0, _WRAP, cell.text[:_LONGEST_MEASURED])
        return min(round(box.height() / metrics.lineSpacing()), _MOST_LINES)

    def _paint_stacked_prose(self, painter: QPainter) -> None:
        for row in self._rows_in_view():
            top, width = self.rowViewportPosition(row), self.viewport().width() - _INDENT - _CELL_PADDING
            box = QRect(_INDENT, top + self._line_height - 4, width, self.rowHeight(row) - self._line_height)
            painter.fillRect(0, top + self.rowHeight(row) - 1, self.width(), 1, self.palette().midlight())
            painter.drawText(box, _WRAP, self.rows.cells_of(row)[-1].text[:_LONGEST_MEASURED])

    def _column_resized(self, column: int, old: int, new: int) -> None:
        if self.horizontalHeader().underMouse() and QApplication.mouseButtons() and not self._is_fitting:
            self._is_sized_by_user = True
            self.horizontalHeader().setStretchLastSection(True)
        if self._follower:
            self._follower.setColumnWidth(column, new)

    def mark(self, row: int | None) -> None:
        """Select a row without emitting `chosen`."""
        with QSignalBlocker(self):
            self.clearSelection() if row is None else self.selectRow(row)
        self.viewport().update()

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        if previous.isValid() and current.row() != previous.row():
            self._choose(current)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self.viewport()) as painter:
            if self.rows.is_stacked:
                self._paint_stacked_prose(painter)
            if not self.rows.items:
                painter.setPen(self.palette().placeholderText().color())
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.viewport().rect().adjusted(16, 0, -16, 0), flags, self._empty)

    def _choose(self, index: Index) -> None:
        if index.isValid():
            self.chosen.emit(self.rows.items[index.row()])


class _Rows(QAbstractTableModel):
    def __init__(self, parent: Table, session: Session, titles: list[str], numeric: Container[int]) -> None:
        super().__init__(parent)
        self._numeric = numeric
        #: The last cell of each row is shown under the others.
        self.is_stacked = False
        self._session, self.titles, self.code_font = session, titles, code_font()
        self.items: Sequence[Any] = ()
        self.cells: Callable[[Any], Sequence[TableCell]] = tuple
        self.made: dict[int, Sequence[TableCell]] = {}

    def cells_of(self, row: int) -> Sequence[TableCell]:
        if row not in self.made:
            self.made[row] = self.cells(self.items[row])
        return self.made[row]

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.items)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.titles)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if role == _ALIGNMENT and section in self._numeric:
            return _RIGHT
        if role == _Role.ToolTipRole and orientation == Qt.Orientation.Horizontal:
            return plain_tip(explain_terms(self.titles[section]))
        return self.titles[section] if role == 0 and orientation == Qt.Orientation.Horizontal else None

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        if role not in _SERVED:
            if role != _ALIGNMENT:
                return None
            return _RIGHT if index.column() in self._numeric else _TOP if self.is_stacked else None
        cell = self.cells_of(index.row())[index.column()]
        if role == _DISPLAY:
            return cell.text
        if role == _FOREGROUND:
            return colour_of(self._session.theme, cell.colour)
        return plain_tip(cell.text) if role == _TIP else self.code_font if cell.code else None


_ALIGNMENT, _RIGHT = _Role.TextAlignmentRole.value, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_TOP = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignTop
# Plain numbers: Qt asks for seven roles of every cell, and comparing enums is slow.
_SERVED = _DISPLAY, _FOREGROUND, _TIP, _FONT = tuple(
    role.value for role in (_Role.DisplayRole, _Role.ForegroundRole, _Role.ToolTipRole, _Role.FontRole)
)
