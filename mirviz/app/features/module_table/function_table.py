"""A page with a sortable table of functions, a filter for their names, and rows of totals."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLineEdit, QVBoxLayout, QWidget

from mirviz.app.session import Session
from mirviz.app.widgets.style import plain_label
from mirviz.app.widgets.table import Table, TableCell
from mirviz.project.opening import Request
from mirviz.project.summary.figures import COLUMNS, COST, FigureColumn, Figures
from mirviz.project.summary.jobs import WorkspaceFunctions

#: A file with this many functions opens on its table.
MANY_FUNCTIONS = 20
_STATUS = len(COLUMNS) + 1


class FunctionRow(NamedTuple):
    #: Empty for a row of totals.
    name: str
    title: str
    figures: Figures
    status: TableCell = TableCell("")
    #: The figures are B's less A's.
    is_change: bool = False


class FunctionTable(QWidget):
    #: The name of the function that was clicked.
    chosen = Signal(str)

    def __init__(self, session: Session, status_title: str) -> None:
        super().__init__()
        self.about = plain_label(wrap=True)
        self.filter = QLineEdit(placeholderText="Filter by name", clearButtonEnabled=True)
        self.filter.setFixedWidth(220)
        columns = {"Function": 380, **{column.title: 108 for column in COLUMNS}, status_title: 100}
        self.table, self.totals = (Table(session, columns, numeric=range(1, _STATUS)) for _ in range(2))
        self._rows: Sequence[FunctionRow] = ()
        self._empty = ""
        self._headings = list(columns)
        self._sorted_column, self._is_descending, self._is_sorted_by_user = COLUMNS.index(COST) + 1, True, False
        self._arrange()
        header = self.table.horizontalHeader()
        header.sectionClicked.connect(self._sort_by)
        self.table.share_columns_with(self.totals)
        self.filter.textChanged.connect(self._list)
        self.filter.returnPressed.connect(lambda: self._choose(self.table.model().index(0, 0)))
        self.table.clicked.connect(self._choose)
        self.setFocusProxy(self.table)

    def show_rows(self, rows: Sequence[FunctionRow], totals: Sequence[FunctionRow] = (), empty: str = "") -> None:
        """Show rows in the order given, until the user sorts them. `empty` stands in their place if there are none."""
        self._rows, self._empty = rows, empty
        position = self.table.verticalScrollBar().value()
        self._list()
        self.table.verticalScrollBar().setValue(position)
        self.totals.show_rows(totals, _cells)
        self.totals.setFixedHeight(len(totals) * self.totals.verticalHeader().defaultSectionSize() + 4)
        self.totals.setVisible(bool(totals))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.table.hasFocus():
            self._choose(self.table.currentIndex())
        else:
            super().keyPressEvent(event)

    def _arrange(self) -> None:
        frame = QFrame()
        frame.setProperty("role", "bar")
        self.bar = QHBoxLayout(frame)
        self.bar.setContentsMargins(12, 6, 8, 6)
        self.bar.addWidget(self.about, 1)
        self.bar.addWidget(self.filter)
        self.totals.horizontalHeader().hide()
        self.totals.setSelectionMode(Table.SelectionMode.NoSelection)
        self.totals.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.totals.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.totals.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        for widget in (frame, self.table, QFrame(frameShape=QFrame.Shape.HLine), self.totals):
            column.addWidget(widget, int(widget is self.table))

    def _sort_by(self, column: int) -> None:
        """Sort figures from the greatest and text from A. A second click reverses the order."""
        self._is_descending = not self._is_descending if column == self._sorted_column else 0 < column < _STATUS
        self._sorted_column, self._is_sorted_by_user = column, True
        self._list()

    def _list(self) -> None:
        wanted = self.filter.text().strip().lower()
        rows = [row for row in self._rows if wanted in row.title.lower() or wanted in row.name.lower()]
        if self._is_sorted_by_user:
            rows = _sorted(rows, self._sorted_column, self._is_descending)
        # Qt's own indicator would cover a title that is aligned right.
        arrow = "▾ " if self._is_descending else "▴ "
        self.table.rows.titles = [
            arrow * (at == self._sorted_column) + title for at, title in enumerate(self._headings)
        ]
        self.table.show_rows(rows, _cells, "No function's name has that in it." if self._rows else self._empty)

    def _choose(self, index: QModelIndex) -> None:
        if index.isValid():
            self.chosen.emit(self.table.rows.items[index.row()].name)


def _sorted(rows: Sequence[FunctionRow], column: int, descending: bool) -> list[FunctionRow]:
    """Sort by one column. Figures that are not known come last in both directions."""
    if column == 0:
        return sorted(rows, key=lambda row: row.title.lower(), reverse=descending)
    if column == _STATUS:
        return sorted(rows, key=lambda row: (row.status.colour != "problem", row.status.text), reverse=descending)
    value: Callable[[Figures], float | None] = COLUMNS[column - 1].value
    sign = -1 if descending else 1
    return sorted(rows, key=lambda row: (value(row.figures) is None, sign * (value(row.figures) or 0)))


def _cells(row: FunctionRow) -> list[TableCell]:
    def cell(column: FigureColumn) -> TableCell:
        value = column.value(row.figures)
        colour = "faint" if not value else "ink" if not row.is_change else "removed" if value > 0 else "added"
        return TableCell(column.text(row.figures, row.is_change), colour, code=True)

    return [TableCell(row.title, code=bool(row.name)), *map(cell, COLUMNS), row.status]


def run_to_summarize(session: Session) -> Request | WorkspaceFunctions:
    """Return what a summary of the session's input is made from. Nothing is compiled for a workspace."""
    assert session.request and session.opening
    if not session.opening.saved:
        return session.request
    return WorkspaceFunctions(
        session.request, session.entries, {name: each.steps for name, each in session.timelines.items()}
    )
