"""The Present layout: the picture and one sentence in large type, with no menus or bars."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFrame, QGridLayout, QWidget

from mirviz.app.shell.layouts import PRESENT
from mirviz.app.shell.window import Window
from mirviz.app.widgets.controls import ElidedLabel
from mirviz.app.widgets.panel import Panel
from mirviz.app.widgets.style import plain_label, tool_button
from mirviz.sources.pass_descriptions import descriptions
from mirviz.timeline.step_names import step_title
from mirviz.view.viewpoint import Viewpoint

_LONGEST = 400


def sentence_for(viewpoint: Viewpoint) -> str:
    """Return the decision, what happened to the chosen line, why the step failed, or else the pass's purpose."""
    step, site, chosen = viewpoint.step, viewpoint.site, viewpoint.selection.instruction
    if viewpoint.decision is not None:
        return step.decisions[viewpoint.decision].text
    sentences = (
        *(problem.message for problem in step.problems if site and problem.at == site.at),
        *(event.display_text for event in step.events if event.subject == chosen),
        *(problem.message for problem in step.problems),
        str(step.stopped or ""),
        descriptions(viewpoint.steps[: viewpoint.index + 1])[-1].purpose,
    )
    return next(filter(None, sentences), "").partition("\n")[0][:_LONGEST]


class SentenceBar(Panel):
    def __init__(self, window: Window) -> None:
        super().__init__(window.session)
        self._window = window
        self.step, self.sentence = ElidedLabel("muted"), plain_label(role="sentence", wrap=True)
        self.sentence.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.leave = tool_button("Leave", window.layouts.toggle_presenting)
        self.leave.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        bar = QFrame()
        bar.setProperty("role", "bar")
        grid = QGridLayout(bar)
        grid.setContentsMargins(24, 6, 12, 8)
        grid.setVerticalSpacing(0)
        grid.setColumnStretch(0, 1)
        grid.addWidget(self.step, 0, 0)
        grid.addWidget(self.leave, 0, 1)
        grid.addWidget(self.sentence, 1, 0, 1, 2)
        self.box.addWidget(bar)
        window.status.messageChanged.connect(self.invalidate)
        window.session.lesson_changed.connect(self.invalidate)
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._hide_toolbar)

    def _hide_toolbar(self, old: QWidget | None, new: QWidget | None) -> None:
        """Put the toolbar away again once the search or the choice of a function is over."""
        toolbar = self._window.commands.toolbar
        if self.isVisible() and new and new.window() is self._window and not toolbar.isAncestorOf(new):
            toolbar.hide()

    def refresh(self, viewpoint: Viewpoint) -> None:
        place = f"{viewpoint.function.name} · {step_title(viewpoint.steps, viewpoint.index)}"
        if viewpoint.decision is not None:
            place = f"{viewpoint.function.name} · {viewpoint.step.name}, decision {viewpoint.decision + 1:,}"
        self.step.setText(self._window.status.currentMessage() or place)
        self.sentence.setText(self._window.narration() or sentence_for(viewpoint))
        # Most sentences take one or two lines, and the picture must not jump between them.
        self.sentence.setMinimumHeight(2 * self.sentence.fontMetrics().lineSpacing())


def install(window: Window) -> None:
    bar, cfg = SentenceBar(window), window.cfg
    bar.hide()
    window.column.insertWidget(window.column.indexOf(window.dock_area), bar)

    def follow_layout() -> None:
        is_on = window.layouts.current == PRESENT
        if is_on == bar.isHidden():
            bar.setVisible(is_on)
            window.pages.setCurrentIndex(0)
            frame: tuple[QWidget, ...] = (window.menuBar(), window.commands.toolbar, window.status, window.caption)
            for widget in (*frame, window.bars):
                widget.setHidden(is_on)
            for dock in window.dock_area.docks.values():
                dock.set_presenting(is_on)
            cfg.set_presenting(is_on)
            cfg.canvas.setFocus()

    window.layouts.changed.connect(follow_layout)
