"""The views of a comparison beside its two graphs: the assembly's diff, and the chart of counts."""

from collections.abc import Sequence

from PySide6.QtGui import QShowEvent

from mirviz.app.features.comparing.linked_runs import LinkedRuns
from mirviz.app.widgets.row_view import RowView
from mirviz.draw.counts.pass_chart import ChartedPass, PassChart
from mirviz.draw.text.assembly_diff import AssemblyDiff
from mirviz.draw.text.rows import MessageRows, Rows
from mirviz.timeline.compare.assembly import AlignedLines

_WAITING = "The runs have not been compared yet."


class _PairView(RowView):
    """Rows that follow the comparison while they are visible."""

    def __init__(self, runs: LinkedRuns) -> None:
        super().__init__()
        self._runs = runs
        runs.changed.connect(self.refresh)

    def make_rows(self) -> Rows:
        raise NotImplementedError

    def refresh(self) -> None:
        if self.isVisible():
            self.show_rows(self.make_rows(), self._runs.sessions[0].theme)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()


class AssemblyDiffView(_PairView):
    def __init__(self, runs: LinkedRuns) -> None:
        super().__init__(runs)
        self._lines: Sequence[AlignedLines] | None = None
        self._unfolded: set[range] = set()
        self.clicked.connect(self._unfold)

    def make_rows(self) -> Rows:
        if not (outline := self._runs.outline):
            return MessageRows(_WAITING)
        if not outline.assembly:
            return MessageRows("There is no assembly to compare, since a run does not end in any.")
        if outline.assembly is not self._lines:
            self._lines, self._unfolded = outline.assembly, set()
            self.scroll_to(0)
        return AssemblyDiff(outline.assembly, self._unfolded)

    def _unfold(self, stretch: range) -> None:
        self._unfolded.add(stretch)
        self.refresh()


class PassChartView(_PairView):
    def __init__(self, runs: LinkedRuns) -> None:
        super().__init__(runs)
        self.clicked.connect(runs.go_to)

    def make_rows(self) -> Rows:
        runs = self._runs
        if not (runs.outline and runs.counts):
            return MessageRows(_WAITING)
        outline, (a, b) = runs.outline, runs.counts
        marks = {outline.parting: "first difference", outline.lasting: "lasting difference"}
        if outline.parting == outline.lasting:
            marks = {outline.parting: "first and lasting difference"}
        passes = [
            ChartedPass(row, runs.row_name(row), (a[outline.pairs[row].a], b[outline.pairs[row].b]), marks.get(row, ""))
            for row in runs.listed_rows()
        ]
        return PassChart(passes, runs.row)
