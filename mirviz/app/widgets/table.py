"""A table with clickable rows, which are built only as they scroll into view."""

from collections.abc import Callable, Container, Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from mirviz.app.session import Session
from mirviz.app.widgets.style import plain_tip
from mirviz.draw.painter import code_font, colour_of

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_Role = Qt.ItemDataRole


class TableCell(NamedTuple):
    text: str
    colour: str = "ink"
    code: bool = False


class Table(QTableView):
    #: The item of the row that the user clicked, or moved to with the keys.
    chosen = Signal(object)

    def __init__(self, session: Session, columns: dict[str, int], numeric: Container[int] = ()) -> None:
        """`columns` gives each title's width. The last column takes the remaining space. `numeric` ones align right."""
        super().__init__()
        self.rows = _Rows(self, session, list(columns), numeric)
        self._empty = ""
        self.setModel(self.rows)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header = self.horizontalHeader()
        header.setStretchLastSection(True)
        header.setHighlightSections(False)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        for column, width in enumerate(columns.values()):
            self.setColumnWidth(column, width)
        self.clicked.connect(self._choose)
        self.activated.connect(self._choose)

    def show_rows(self, items: Sequence[Any], cells: Callable[[Any], Sequence[TableCell]], empty: str = "") -> None:
        """Show a row for each item, or the text `empty` if there are none."""
        self._empty = empty
        self.rows.beginResetModel()
        self.rows.items, self.rows.cells, self.rows.made = items, cells, {}
        self.rows.endResetModel()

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
        if not self.rows.items:
            with QPainter(self.viewport()) as painter:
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
        self._session, self.titles, self._font = session, titles, code_font()
        self.items: Sequence[Any] = ()
        self.cells: Callable[[Any], Sequence[TableCell]] = tuple
        self.made: dict[int, Sequence[TableCell]] = {}

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.items)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.titles)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if role == _ALIGNMENT and section in self._numeric:
            return _RIGHT
        return self.titles[section] if role == 0 and orientation == Qt.Orientation.Horizontal else None

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        if role not in _SERVED:
            return _RIGHT if role == _ALIGNMENT and index.column() in self._numeric else None
        row = index.row()
        if row not in self.made:
            self.made[row] = self.cells(self.items[row])
        cell = self.made[row][index.column()]
        if role == _DISPLAY:
            return cell.text
        if role == _FOREGROUND:
            return colour_of(self._session.theme, cell.colour)
        return plain_tip(cell.text) if role == _TIP else self._font if cell.code else None


_ALIGNMENT, _RIGHT = _Role.TextAlignmentRole.value, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
# Plain numbers: Qt asks for seven roles of every cell, and comparing enums is slow.
_SERVED = _DISPLAY, _FOREGROUND, _TIP, _FONT = tuple(
    role.value for role in (_Role.DisplayRole, _Role.ForegroundRole, _Role.ToolTipRole, _Role.FontRole)
)
