"""A window that shows two runs: their functions ranked, or one function's two graphs, assembly and counts."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import (
    QFrame,
    QHBoxLayout,
    QMainWindow,
    QProgressBar,
    QSplitter,
    QStackedWidget,
    QTabWidget,
    QWidget,
)

from mirviz.app.features.command_palette import palette_action
from mirviz.app.features.comparing.linked_runs import LinkedRuns
from mirviz.app.features.comparing.pair_views import AssemblyDiffView, PassChartView
from mirviz.app.features.comparing.ranking_page import RankingPage
from mirviz.app.features.comparing.run_pane import Figures, RunPane, size_summary
from mirviz.app.features.comparing.synced_viewports import SyncedViewports
from mirviz.app.features.comparing.verdict import verdict_on
from mirviz.app.features.module_table.function_table import MANY_FUNCTIONS
from mirviz.app.features.pipeline.file_watcher import FileWatcher, run_again
from mirviz.app.session import Session
from mirviz.app.shell.actions import Action, Actions, text_mode_actions
from mirviz.app.shell.window import Window
from mirviz.app.widgets.controls import ElidedLabel, column_of
from mirviz.app.widgets.style import notice_strip, plain_label
from mirviz.app.widgets.table import Table, TableCell
from mirviz.draw.overlays import OVERLAYS
from mirviz.project.opening import Request
from mirviz.project.timelines import ComparedRuns
from mirviz.view.viewpoint import Selection

_FAR = 1 << 30
_SHARED_ACTIONS = ("Larger text", "Smaller text", "Usual size of text", "Dark theme")


class SideBySide(QMainWindow):
    #: The runs have been compared, and the first row to look at is on show.
    ready = Signal()
    closed = Signal()

    def __init__(
        self,
        window: Window,
        a: Request,
        b: Request,
        titles: tuple[str, str],
        figures: Figures = size_summary,
        saved: ComparedRuns | None = None,
    ) -> None:
        """Open at `a.step`, or else where the runs first differ. `figures` gives the line over each graph.

        With `saved`, the runs come from a workspace, and nothing is compiled. If `a` names no function or step and
        has many functions, the window opens on their ranking.
        """
        super().__init__(window)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._main, self._titles = window.session, titles
        self.runs = runs = LinkedRuns(self)
        self.sides = [
            RunPane(session, f"{letter}  {title}", figures)
            for session, letter, title in zip(runs.sessions, "AB", titles, strict=True)
        ]
        self.verdict, self._doing = plain_label(wrap=True), plain_label(role="muted")
        self._progress = QProgressBar(maximum=0, textVisible=False)
        self._progress.setMaximumWidth(90)
        self.passes = Table(runs.sessions[0], {"Pass": 180, "Differences": 60})
        self.synced_viewports = SyncedViewports(self, self.sides[0].cfg, self.sides[1].cfg)
        self.ranking, self.assembly, self.chart = RankingPage(runs, titles), AssemblyDiffView(runs), PassChartView(runs)
        self.views, self._pages = QTabWidget(documentMode=True), QStackedWidget()
        self._may_open_on_ranking = not (saved or a.function or a.step)
        self.commands = Actions(self)
        self._arrange()
        window.comparison_opened.emit(self)
        self._add_commands(window)
        self.resize(window.size())

        self.passes.chosen.connect(lambda row: None if row == runs.row else runs.go_to(row))
        self.ranking.chosen.connect(self._open_pair)
        runs.changed.connect(self._refresh)
        runs.mirrored.connect(self.synced_viewports.align)
        runs.ready.connect(self.ready)
        self._main.changed.connect(self._follow_theme)
        window.closing.connect(self.close)
        for session in runs.sessions:
            session.theme = self._main.theme
            session.jobs.changed.connect(self._show_jobs)
            session.opened.connect(partial(self._opened, session))
            watch = FileWatcher(session, window.settings)
            watch.rerun_started.connect(self._tell)
            watch.files_missing.connect(self.statusBar().showMessage)
        runs.restore(saved) if saved else runs.open(a, b)
        self._refresh()

    @property
    def is_idle(self) -> bool:
        return all(session.jobs.is_idle for session in self.runs.sessions)

    def compared_runs(self) -> ComparedRuns | None:
        """Return both runs as a workspace holds them, or None while either is unfinished."""
        a, b = self.runs.sessions
        if not all(each.project and each.is_whole for each in (a, b)):
            return None
        step = self.runs.row_name(self.runs.row) if self.runs.outline else None
        return ComparedRuns(self._titles, (a.investigation(), b.investigation()), step)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.runs.close()
        self.closed.emit()

    @property
    def shows_ranking(self) -> bool:
        return self._pages.currentWidget() is self.ranking

    def _show_ranking(self, wanted: bool) -> None:
        if wanted:
            self.ranking.fill()
        self._pages.setCurrentIndex(int(wanted))
        (self.ranking if wanted else self.sides[0].cfg.canvas).setFocus()
        self._refresh()

    def _toggle_ranking(self) -> None:
        first = self.runs.sessions[0]
        if self.shows_ranking and first.opening and not (first.is_whole or first.is_loading):
            self.runs.open_function(first.opening.function)
        self._show_ranking(not self.shows_ranking)

    def _opened(self, session: Session) -> None:
        if self._may_open_on_ranking and len(session.entries) >= MANY_FUNCTIONS:
            self._may_open_on_ranking = False
            self.runs.stop()
            self._show_ranking(True)
        elif session.is_rerun:
            self.ranking.forget()
            self._show_ranking(True) if self.shows_ranking else None

    def _open_pair(self, name: str) -> None:
        change = self.ranking.changes[name]
        if not (change.a and change.b):
            self._tell(f"{change.title} is {change.assembly_text}, so there is no pair to open.")
            return
        if change.a.function == change.b.function:  # else it is the only pair, and is open
            self.runs.open_function(name, at_lasting=True)
        self._show_ranking(False)

    def _arrange(self) -> None:
        graphs, whole, middle = QSplitter(handleWidth=1), QSplitter(handleWidth=1), QWidget()
        for side in self.sides:
            graphs.addWidget(side)
        graphs.setSizes([10_000, 10_000])
        column_of(middle, notice_strip(self.verdict, "hint")).addWidget(self.views, 1)
        for title, view in {
            "Graphs": graphs,
            "Assembly": self._headed(self.assembly),
            "Counts by pass": self.chart,
        }.items():
            self.views.addTab(view, title)
        self.views.tabBar().setDrawBase(False)
        self.views.tabBar().setExpanding(False)
        whole.addWidget(self.passes)
        whole.addWidget(middle)
        whole.setSizes([235, 1225])
        whole.setStretchFactor(1, 1)
        self._pages.addWidget(whole)
        self._pages.addWidget(self.ranking)
        self.setCentralWidget(self._pages)
        self.statusBar().addPermanentWidget(self._doing)
        self.statusBar().addPermanentWidget(self._progress)
        self.sides[0].cfg.canvas.setFocus()

    def _headed(self, halves: QWidget) -> QWidget:
        """Return a view that has a half for each run, under the runs' names."""
        bar = QFrame()
        bar.setProperty("role", "bar")
        names = QHBoxLayout(bar)
        names.setContentsMargins(12, 6, 0, 6)
        for side in self.sides:
            names.addWidget(name := ElidedLabel("title"), 1)
            name.setText(side.title.text())
        column_of(page := QWidget(), bar).addWidget(halves, 1)
        return page

    def _add_commands(self, window: Window) -> None:
        runs, first = self.runs, self.runs.sessions[0]

        def stepping(text: str, key: str, distance: int, icon: str) -> Action:
            return Action("Go", text, key, partial(runs.step_by, distance), toolbar="steps", icon=icon)

        def visit(distance: int) -> None:
            if not runs.visit_difference(distance):
                self._tell("No difference is marked at this step.")

        def go_to_difference(is_lasting: bool) -> None:
            if runs.outline and (row := runs.outline.lasting if is_lasting else runs.outline.parting) is not None:
                runs.go_to(row)
                runs.visit_difference(1)
            else:
                self._tell(f"No {'lasting ' * is_lasting}difference has been found.")

        def update(**changes: object) -> None:
            for session in runs.sessions:
                session.update(**changes)

        def overlay(name: str, text: str, key: str) -> Action:
            def shown() -> frozenset[str]:
                return first.viewpoint.overlays if first.viewpoint else frozenset()

            return Action("Overlays", text, key, lambda: update(overlays=shown() ^ {name}), lambda: name in shown())

        def both(do: Callable[[RunPane], None]) -> Callable[[], object]:
            return lambda: list(map(do, self.sides))

        self.commands.add(
            Action("File", "Run both again", "F5", both(lambda side: run_again(side.session))),
            Action("File", "Cancel", "Ctrl+.", both(lambda side: side.session.jobs.interrupt())),
            Action("File", "Close", "Ctrl+W", self.close),
            Action("Edit", "Choose nothing", "Esc", lambda: update(selection=Selection())),
            stepping("First step", "Home", -_FAR, "first"),
            stepping("Previous step", "Left", -1, "previous"),
            stepping("Next step", "Right", 1, "next"),
            stepping("Last step", "End", _FAR, "last"),
            Action("View", "Zoom in", "+ | =", both(lambda side: side.cfg.canvas.zoom(1.25))),
            Action("View", "Zoom out", "-", both(lambda side: side.cfg.canvas.zoom(0.8))),
            Action("View", "Fit", "F", both(lambda side: side.cfg.canvas.fit()), toolbar="view", icon="fit"),
            Action(
                "View", "Pan and zoom together", "T", self.synced_viewports.toggle, lambda: self.synced_viewports.is_on
            ),
            Action(
                "View",
                "Graphs alone",
                "Shift+B",
                lambda: self.passes.setHidden(not self.passes.isHidden()),
                self.passes.isHidden,
            ),
            # These settings belong to the main window, and hold for both.
            *(row for row in window.commands.rows.values() if row.text in _SHARED_ACTIONS),
            *text_mode_actions(*runs.sessions),
            *(overlay(each.name, each.title, each.key) for each in OVERLAYS if each.title and each.key != "G"),
        )
        self.commands.add(
            Action(
                "Go", "All functions", "Ctrl+Shift+P", self._toggle_ranking, lambda: self.shows_ranking, toolbar="file"
            ),
            Action("Go", "First difference", "Ctrl+Home", partial(go_to_difference, False), toolbar="overlays"),
            Action("Go", "Lasting difference", "Ctrl+End", partial(go_to_difference, True), toolbar="overlays"),
            Action("Go", "Next difference", "D", partial(visit, 1), toolbar="overlays"),
            Action("Go", "Previous difference", "Shift+D", partial(visit, -1)),
            Action(
                "View", "Mark differences", "G", runs.toggle_marking, lambda: bool(runs.marking), toolbar="overlays"
            ),
            Action("Go", "Next function", "]", partial(self._move_function, 1)),
            Action("Go", "Previous function", "[", partial(self._move_function, -1)),
        )
        self.commands.add(palette_action(self, first, self.commands))
        self.commands.add(
            *(
                Action("Panels", self.views.tabText(tab), f"Alt+{tab + 1}", partial(self.views.setCurrentIndex, tab))
                for tab in range(self.views.count())
            )
        )
        for menu in self.commands.menus.values():
            menu.menuAction().setVisible(not menu.isEmpty())

    def _move_function(self, distance: int) -> None:
        """Open the next or previous of the functions that both runs have."""
        names, request = self.runs.shared_functions(), self.runs.sessions[0].attempted
        if names and request:
            now = request.function or self.runs.sessions[0].steps[0].function.name
            self.runs.open_function(names[((names.index(now) if now in names else -1) + distance) % len(names)])
            self._show_ranking(False)

    def _refresh(self) -> None:
        runs, request = self.runs, self.runs.sessions[0].request
        self.setWindowTitle(
            f"{request.function} · two runs · mirviz" if request and not self.shows_ranking else "Two runs · mirviz"
        )
        listed, position = runs.listed_rows(), self.passes.verticalScrollBar().value()
        self.passes.show_rows(listed, self._cells)
        self.passes.verticalScrollBar().setValue(position)
        if listed:
            self.passes.mark(listed.index(runs.row))
        self.verdict.setText(verdict_on(self.runs, self.is_idle))
        self.commands.refresh(self._main.theme)

    def _cells(self, row: int) -> list[TableCell]:
        outline, found = self.runs.outline, self.runs.differences.get(row)
        assert outline
        only_in, parts = outline.pairs[row].only_in, row in (outline.parting, outline.lasting)
        name = TableCell(
            "▸ " * parts + f"{only_in}: " * bool(only_in) + self.runs.row_name(row), "changed" if parts else "ink"
        )
        if found and found.marks:
            return [name, TableCell(f"≠ {len(found.marks):,}", "changed")]
        return [name, TableCell("same" if found else "…", "muted")]

    def _show_jobs(self) -> None:
        doing = " · ".join(each for session in self.runs.sessions for each in session.jobs.doing)
        self._doing.setText(doing[:120])
        self._progress.setVisible(bool(doing))
        self.verdict.setText(verdict_on(self.runs, self.is_idle))

    def _follow_theme(self) -> None:
        if self.runs.sessions[0].theme is not self._main.theme:
            for session in self.runs.sessions:
                session.set_theme(self._main.theme.name)
            self.runs.changed.emit()

    def _tell(self, text: str) -> None:
        self.statusBar().showMessage(text, 10_000)
