"""The functions of two runs, ranked by their change in cost."""

from collections.abc import Sequence

from mirviz.app.features.comparing.linked_runs import LinkedRuns
from mirviz.app.features.module_table.function_table import FunctionRow, FunctionTable, run_to_summarize
from mirviz.app.widgets.table import TableCell
from mirviz.errors import MirvizError
from mirviz.project.summary.jobs import ranked_changes
from mirviz.project.summary.ranking import FunctionChange, ranking_sentence, totals_of

_QUEUE = "ranking"


class RankingPage(FunctionTable):
    def __init__(self, runs: LinkedRuns, titles: tuple[str, str]) -> None:
        super().__init__(runs.sessions[0], "Assembly")
        self._runs, self._titles = runs, f"A is {titles[0]}, and B is {titles[1]}."
        self.changes: dict[str, FunctionChange] = {}
        self._is_current = False

    def forget(self) -> None:
        self._runs.sessions[0].jobs.cancel(_QUEUE)
        self._is_current = False

    def fill(self) -> None:
        """Rank the functions, unless that is done or under way."""
        if self._is_current:
            return
        self._is_current, sessions = True, self._runs.sessions
        self.about.setText(self._titles)
        self.show_rows((), empty="Compiling both runs…")
        sides = [run_to_summarize(session) if session.opening else session.attempted for session in sessions]
        doing = "Ranking the functions"
        sessions[0].jobs.run(_QUEUE, doing, ranked_changes, *sides, on_result=self._take, on_end=self._ended)

    def _take(self, changes: Sequence[FunctionChange]) -> None:
        self.changes = {each.function: each for each in changes}
        rows = [FunctionRow(each.function, each.title, each.delta, _status(each), is_change=True) for each in changes]
        a, b, change = totals_of(changes)
        totals = FunctionRow("", "Total in A", a), FunctionRow("", "Total in B", b)
        self.show_rows(rows, (*totals, FunctionRow("", "Total change", change, is_change=True)))
        how = "Each number is B's minus A's. Click a function to open the pair."
        self.about.setText(f"{self._titles} {how}\n{ranking_sentence(changes)}")

    def _ended(self, error: MirvizError | None) -> None:
        if error:
            self._is_current = False
            self.show_rows((), empty=f"The functions are not ranked. {error}"[:1000])


def _status(change: FunctionChange) -> TableCell:
    return TableCell(change.assembly_text, "problem" if change.fails_in else "ink" if change.differs else "faint")
