"""The table of a module's functions, and the jobs that fill it."""

from collections.abc import Sequence

from PySide6.QtCore import Signal

from mirviz.app.features.module_table.function_table import FunctionRow, FunctionTable, run_to_summarize
from mirviz.app.session import Session
from mirviz.app.widgets.style import tool_button
from mirviz.app.widgets.table import TableCell
from mirviz.errors import MirvizError
from mirviz.project.opening import Request
from mirviz.project.summary.figures import FunctionSummary, costliest_first, total_figures, with_problems
from mirviz.project.summary.jobs import function_problems, summary_rows
from mirviz.wording import counted

_QUEUE = "summary"


class ModulePage(FunctionTable):
    #: The module, or one of its functions, does not compile.
    compile_failed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Problems")
        self._session = session
        self.summaries: dict[str, FunctionSummary] = {}
        self._is_current = False
        self._error = ""
        self.check = tool_button("Check every function", self._check)
        self.bar.insertWidget(1, self.check)

    def forget(self) -> None:
        self._session.jobs.cancel(_QUEUE)
        self._is_current = False

    def fill(self) -> None:
        """Compute the figures, unless they are there or on their way."""
        if self._is_current:
            return
        run = run_to_summarize(self._session)
        self._is_current, self._error = True, ""
        self.summaries = {
            entry.name: FunctionSummary(entry.name, entry.title or entry.name) for entry in self._session.entries
        }
        self.check.setVisible(isinstance(run, Request))
        doing = "Counting in every function"
        self._session.jobs.run(_QUEUE, doing, summary_rows, run, on_result=self._take, on_end=self._ended)
        self._show()

    def _check(self) -> None:
        request = self._session.request
        doing = "Checking every function"
        self._session.jobs.run(
            _QUEUE, doing, function_problems, request, on_result=self._take_problems, on_end=self._ended
        )
        self._show()

    def _take(self, rows: Sequence[FunctionSummary]) -> None:
        self.summaries |= {row.function: row for row in rows}
        self._show()
        if any(row.problems for row in rows):
            self.compile_failed.emit()

    def _take_problems(self, found: Sequence[tuple[str, tuple[str, ...] | None]]) -> None:
        self.summaries |= {
            name: with_problems(self.summaries[name], problems) for name, problems in found if name in self.summaries
        }
        self._show()

    def _ended(self, error: MirvizError | None) -> None:
        if error:
            self._is_current, self._error = False, str(error).partition("\n")[0]
        self._show()

    def _show(self) -> None:
        session, summaries = self._session, costliest_first(self.summaries.values())
        is_busy = session.jobs.is_running(_QUEUE)
        rows = [FunctionRow(each.function, each.title, each.figures, _problems_cell(each)) for each in summaries]
        self.show_rows(rows, [FunctionRow("", "Total", total_figures(row.figures for row in rows))])
        self.check.setEnabled(not is_busy)
        reason = next((note for each in summaries for note in each.notes), "")
        if session.opening and session.opening.saved:
            reason = "Only the functions whose steps the workspace holds have figures."
        state = "Working…" if is_busy else self._error or reason
        self.about.setText(
            f"{counted(len(rows), 'function')}. Click one to open it, or a heading to sort. {state}"[:400]
        )


def _problems_cell(row: FunctionSummary) -> TableCell:
    return TableCell(row.problems_text, "problem" if row.problems else "faint" if row.problems is None else "ink")
