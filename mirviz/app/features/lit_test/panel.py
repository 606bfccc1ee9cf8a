"""The Test panel: the verdict on each RUN: line, and a failed CHECK line beside the output."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QSplitter

from mirviz.app.features.lit_test.results import LitResults, ResultRow
from mirviz.app.session import Session
from mirviz.app.widgets.row_view import RowView
from mirviz.app.widgets.style import plain_tip
from mirviz.app.widgets.table import Table, TableCell
from mirviz.app.widgets.text_panel import TextPanel
from mirviz.draw.text.lit_test import CheckText, LitOutputLine, LitOutputText
from mirviz.draw.text.rows import MessageRows
from mirviz.mir.demangling import short_name
from mirviz.view.viewpoint import Viewpoint

_NOT_RUN = "Press Ctrl+Shift+T to run this test's RUN: lines through FileCheck."
_COLOURS = {True: "added", False: "removed", None: "muted"}


class LitPanel(TextPanel):
    def __init__(self, session: Session, results: LitResults) -> None:
        super().__init__(session)
        self._results = results
        self._listed: list[ResultRow] | None = None
        self.table = Table(session, {"RUN": 42, "Result": 84, "In": 120})
        self.test = RowView()
        self.add_button("Run again", results.run)
        splitter = QSplitter(Qt.Orientation.Horizontal, handleWidth=1)
        for widget in (self.table, self.test, self.page):
            splitter.addWidget(widget)
        splitter.setSizes([260, 420, 420])
        self.box.addWidget(splitter, 1)
        self.table.chosen.connect(results.choose)
        results.changed.connect(self._show)

    def refresh(self, viewpoint: Viewpoint) -> None:
        self._show()

    def showEvent(self, event: QShowEvent) -> None:
        """A test that would not open has results, but no viewpoint."""
        self._show()

    def choose(self, subject: object) -> None:
        if isinstance(subject, LitOutputLine):
            self._results.go_to(subject.function, subject.line)

    def _show(self) -> None:
        results, theme, row = self._results, self.session.theme, self._results.chosen
        if results.rows is not self._listed or not results.rows:
            self._listed = results.rows
            self.table.show_rows(results.rows, _cells, "Running…" if results.is_running else _NOT_RUN)
        if row is None:
            self.about.clear()
            self.is_new(None)  # the views lose their place, so an equal row must be scrolled to again
            for view in (self.test, self.page):
                view.show_rows(MessageRows(""), theme)
            return
        verdict, failed = row
        self.table.mark(results.rows.index(row))
        self.about.setText(
            " ".join((*verdict.notes, f"{failed.message}." if failed else "", f"RUN: {verdict.command}")).strip()
        )
        self.about.setToolTip(plain_tip(self.about.text()))
        check_line = (failed and failed.check_line) or verdict.line
        self.test.show_rows(CheckText(results.test, None if verdict.ok is not False else check_line), theme)
        if failed:
            chosen = self.session.viewpoint.selection.instruction if self.session.viewpoint else None
            self.page.show_rows(LitOutputText(results.links(), failed.output_line, chosen), theme)
        else:
            self.page.show_rows(MessageRows(verdict.reason.replace("\n", " ") or "This line passes."), theme)
        if self.is_new(row):
            for view, line in ((self.test, check_line), (self.page, (failed and failed.output_line) or 1)):
                view.scroll_to(len(view.rows))  # both lines then come to the same height
                view.reveal(line - 1)


def _cells(row: ResultRow) -> list[TableCell]:
    verdict, failed = row
    outcome = verdict.outcome.removeprefix("was ")
    where = (
        (short_name(failed.function or "") or f"line {failed.check_line}")
        if failed
        else verdict.reason or verdict.command
    )
    return [TableCell(str(verdict.run)), TableCell(outcome, _COLOURS[verdict.ok]), TableCell(where, code=bool(failed))]
