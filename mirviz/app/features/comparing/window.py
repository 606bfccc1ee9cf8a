"""A window that shows two runs on one function: two graphs, one list of passes, and the differences marked."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QMainWindow, QProgressBar, QSplitter, QVBoxLayout, QWidget

from mirviz.app.features.comparing.linked_runs import LinkedRuns
from mirviz.app.features.comparing.run_pane import Figures, RunPane, size_summary
from mirviz.app.features.comparing.synced_viewports import SyncedViewports
from mirviz.app.features.pipeline.file_watcher import FileWatcher, run_again
from mirviz.app.shell.actions import Action, Actions, text_mode_actions
from mirviz.app.shell.window import Window
from mirviz.app.widgets.style import notice_strip, plain_label
from mirviz.app.widgets.table import Table, TableCell
from mirviz.draw.overlays import OVERLAYS
from mirviz.project.opening import Request
from mirviz.project.timelines import ComparedRuns
from mirviz.timeline.step_names import step_label
from mirviz.view.viewpoint import Selection

_FAR = 1 << 30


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

        With `saved`, the runs come from a workspace, and nothing is compiled.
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
        self.commands = Actions(self)
        self._arrange()
        window.comparison_opened.emit(self)
        self._add_commands()
        self.resize(window.size())

        self.passes.chosen.connect(lambda row: None if row == runs.row else runs.go_to(row))
        runs.changed.connect(self._refresh)
        runs.mirrored.connect(self.synced_viewports.align)
        runs.ready.connect(self.ready)
        self._main.changed.connect(self._follow_theme)
        window.closing.connect(self.close)
        for session in runs.sessions:
            session.theme = self._main.theme
            session.jobs.changed.connect(self._show_jobs)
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
        step = self._name(self.runs.row) if self.runs.outline else None
        return ComparedRuns(self._titles, (a.investigation(), b.investigation()), step)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.runs.close()
        self.closed.emit()

    def _arrange(self) -> None:
        graphs, whole, middle = QSplitter(handleWidth=1), QSplitter(handleWidth=1), QWidget()
        for side in self.sides:
            graphs.addWidget(side)
        graphs.setSizes([10_000, 10_000])
        column = QVBoxLayout(middle)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(notice_strip(self.verdict, "hint"))
        column.addWidget(graphs, 1)
        whole.addWidget(self.passes)
        whole.addWidget(middle)
        whole.setSizes([275, 1225])
        whole.setStretchFactor(1, 1)
        self.setCentralWidget(whole)
        self.statusBar().addPermanentWidget(self._doing)
        self.statusBar().addPermanentWidget(self._progress)
        self.sides[0].cfg.canvas.setFocus()

    def _add_commands(self) -> None:
        runs, first = self.runs, self.runs.sessions[0]

        def stepping(text: str, key: str, distance: int, icon: str) -> Action:
            return Action("Go", text, key, partial(runs.step_by, distance), toolbar="steps", icon=icon)

        def visit(distance: int) -> None:
            if not runs.visit_difference(distance):
                self._tell("No difference is marked at this step.")

        def go_to_parting() -> None:
            if runs.outline and runs.outline.parting is not None:
                runs.go_to(runs.outline.parting)
                runs.visit_difference(1)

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
            *text_mode_actions(*runs.sessions),
            *(overlay(each.name, each.title, each.key) for each in OVERLAYS if each.title and each.key != "G"),
        )
        self.commands.add(
            Action("Go", "Where the runs part", "Ctrl+Home", go_to_parting, toolbar="overlays"),
            Action("Go", "Next difference", "D", partial(visit, 1), toolbar="overlays"),
            Action("Go", "Previous difference", "Shift+D", partial(visit, -1)),
            Action(
                "View", "Mark differences", "G", runs.toggle_marking, lambda: bool(runs.marking), toolbar="overlays"
            ),
            Action("Go", "Next function", "]", partial(self._move_function, 1)),
            Action("Go", "Previous function", "[", partial(self._move_function, -1)),
        )
        for menu in self.commands.menus.values():
            menu.menuAction().setVisible(not menu.isEmpty())

    def _move_function(self, distance: int) -> None:
        """Open the next or previous of the functions that both runs have."""
        names, request = self.runs.shared_functions(), self.runs.sessions[0].attempted
        if names and request:
            now = request.function or self.runs.sessions[0].steps[0].function.name
            self.runs.open_function(names[((names.index(now) if now in names else -1) + distance) % len(names)])

    def _refresh(self) -> None:
        runs, request = self.runs, self.runs.sessions[0].request
        self.setWindowTitle(f"{request.function} · two runs · mirviz" if request else "Two runs · mirviz")
        listed, position = runs.listed_rows(), self.passes.verticalScrollBar().value()
        self.passes.show_rows(listed, self._cells)
        self.passes.verticalScrollBar().setValue(position)
        if listed:
            self.passes.mark(listed.index(runs.row))
        self.verdict.setText(self._verdict())
        self.commands.refresh(self._main.theme)

    def _name(self, row: int) -> str:
        assert self.runs.outline
        pair = self.runs.outline.pairs[row]
        side = int(pair.only_in == "B")
        return step_label(self.runs.sessions[side].steps, pair.step(side))

    def _cells(self, row: int) -> list[TableCell]:
        outline, found = self.runs.outline, self.runs.differences.get(row)
        assert outline
        only_in, parts = outline.pairs[row].only_in, row == outline.parting
        name = TableCell("▸ " * parts + f"{only_in}: " * bool(only_in) + self._name(row), "changed" if parts else "ink")
        if found and found.marks:
            return [name, TableCell(f"≠ {len(found.marks):,}", "changed")]
        return [name, TableCell("same" if found else "…", "muted")]

    def _verdict(self) -> str:
        outline = self.runs.outline
        if outline is None:
            return "The runs could not be compared." if self.is_idle else "Comparing the runs…"
        names = [session.steps[0].function.name for session in self.runs.sessions]
        subject = names[0] if names[0] == names[1] else " and ".join(names)
        if outline.parting is None:
            more = ["] goes on to the next function."] * (len(self.runs.shared_functions()) > 1)
            return " ".join((f"{subject}: no difference, apart from numbering.", *outline.notes, *more))
        place = "in the assembly" if outline.in_assembly else f"at {self._name(outline.parting)}"
        return " ".join((f"{subject}: the runs first differ {place}.", *outline.notes))[:600]

    def _show_jobs(self) -> None:
        doing = " · ".join(each for session in self.runs.sessions for each in session.jobs.doing)
        self._doing.setText(doing[:120])
        self._progress.setVisible(bool(doing))
        self.verdict.setText(self._verdict())

    def _follow_theme(self) -> None:
        if self.runs.sessions[0].theme is not self._main.theme:
            for session in self.runs.sessions:
                session.set_theme(self._main.theme.name)
            self._refresh()

    def _tell(self, text: str) -> None:
        self.statusBar().showMessage(text, 10_000)
