"""A step's decisions beside their picture: the interference graph, intervals, register tracks, a table or the tree."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPlainTextEdit, QStackedWidget, QVBoxLayout, QWidget

from mirviz.app.background.background_thread import drawing_cost
from mirviz.app.features.allocator.controls import DecisionList, GameControls
from mirviz.app.features.allocator.decision_stepper import DecisionStepper
from mirviz.app.features.allocator.sections import PANEL
from mirviz.app.features.what_if.jobs import interferences_of
from mirviz.app.shell.window import Window
from mirviz.app.widgets.flip_splitter import FlipSplitter
from mirviz.app.widgets.panel import PicturePanel
from mirviz.draw.interference.graph import Interferences, interferences, virtual_code
from mirviz.draw.painter import code_font
from mirviz.draw.picture import Picture, message
from mirviz.draw.views import picture_of, view_title
from mirviz.draw.worksheet.table import WorksheetDrawing
from mirviz.errors import MirvizError
from mirviz.mir import Function
from mirviz.timeline.worksheet import worksheets
from mirviz.view.chosen_decision import chosen_decision
from mirviz.view.viewpoint import Selection, Viewpoint

_QUEUE = "interference"
#: The graph of a function that weighs more is left to a worker: it can have millions of edges, and can be cancelled.
_QUICK = 800
#: A table leaves out its earliest iterations rather than shrink below this.
_READABLE = 0.8


class InterferencePanel(PicturePanel):
    view = "interference"
    least_scale = 0.65
    ample_room = 520.0, 380.0

    def __init__(self, window: Window, stepper: DecisionStepper) -> None:
        super().__init__(window.session)
        self._stepper, self._dock = stepper, window.dock_area.docks[PANEL]
        self.decision_list, self.controls = (
            DecisionList(self.session, window.commands, stepper.choose),
            GameControls(window.commands),
        )
        self._pages, picture = QStackedWidget(), QWidget()
        self._pages.addWidget(self.decision_list)
        self._pages.addWidget(self.controls)
        column = QVBoxLayout(picture)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self.canvas, 1)
        column.addWidget(self.legend)
        self.lines = QPlainTextEdit(readOnly=True, lineWrapMode=QPlainTextEdit.LineWrapMode.NoWrap)
        self.lines.setFont(code_font())
        self.lines.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._views = QStackedWidget()
        self._views.addWidget(picture)
        self._views.addWidget(self.lines)
        self.decision_list.lines.toggled.connect(self.invalidate)
        self.decision_list.tree.toggled.connect(self.invalidate)
        self.box.addWidget(FlipSplitter({self._views: 64, self._pages: 36}))
        self._asked: Function | None = None
        self._failure = ""
        self.session.completed.connect(self.invalidate)

    def invalidate(self) -> None:
        """Refresh at once while a decision is chosen, so that the panel keeps up with a key that is held down."""
        self.immediate = bool(self.session.viewpoint and self.session.viewpoint.decision is not None)
        super().invalidate()

    def picture(self, viewpoint: Viewpoint) -> Picture:
        room = viewpoint.max_width / (_READABLE if self.view == "table" else 1)
        return picture_of(self.view, replace(viewpoint, max_width=room))

    def refresh(self, viewpoint: Viewpoint) -> None:
        if game_session := self._stepper.game_in_view:
            self.controls.show_game(game_session)
        else:
            self.decision_list.show_decision(viewpoint)
        is_bare = viewpoint.function.is_bare_graph
        self._pages.setVisible(bool(game_session) or is_bare or not self.is_presenting)
        self._pages.setCurrentWidget(self.controls if game_session else self.decision_list)
        self._views.setHidden(is_bare)  # a bare graph stands in the place of the code
        if is_bare:
            self.view = InterferencePanel.view
            self.background.cancel()
            self._dock.set_caption("Your turn" if game_session else "Decisions")
            return
        own = "table" if worksheets(viewpoint.step.decisions) else "interference"
        self.view = "dominators" if self.decision_list.tree.isChecked() and not game_session else own
        self._dock.set_caption(view_title(self.view, viewpoint))
        now = chosen_decision(viewpoint) if self.decision_list.lines.isChecked() else None
        self._views.setCurrentIndex(int(bool(now and now.decision.log)))
        if now and now.decision.log:
            self.lines.setPlainText("\n".join(now.decision.log))
            return
        function = virtual_code(viewpoint)[0]
        if (
            viewpoint.decision is not None
            or self.view != "interference"
            or interferences in function.analyses.results
            or drawing_cost(function) <= _QUICK
        ):
            super().refresh(viewpoint)
            return
        self.background.cancel()
        if function is not self._asked:
            self._ask(function)
        self.show_picture(viewpoint, message(self._failure or "Working out which values are live together…"))

    def show_picture(self, viewpoint: Viewpoint, picture: Picture) -> None:
        super().show_picture(viewpoint, picture)
        values = now.decision.values if (now := chosen_decision(viewpoint)) and not viewpoint.selection.value else ()
        if values and (rect := picture.locate(Selection(value=values[0]))):
            self.canvas.reveal(rect)
        elif isinstance(picture, WorksheetDrawing) and picture.focus:
            self.canvas.reveal(picture.focus)

    def choose(self, subject: object) -> None:
        if subject is None:
            self.session.select(Selection())
        elif not self._stepper.push_clicked(subject):
            super().choose(subject)

    def _ask(self, function: Function) -> None:
        def found(result: Interferences) -> None:
            function.analyses.results[interferences] = result

        def ended(error: MirvizError | None) -> None:
            self._failure = str(error or "")
            self.invalidate()

        self._asked, self._failure = function, ""
        self.session.jobs.run(
            _QUEUE, "Finding interferences", interferences_of, function, on_result=found, on_end=ended
        )
