"""One run of a comparison: its graph, under its name, its step and a line of figures."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QSizePolicy, QVBoxLayout

from mirviz.app.session import Session
from mirviz.app.shell.cfg_panel import CfgPanel
from mirviz.app.shell.notices import Banner
from mirviz.app.widgets.panel import Panel
from mirviz.app.widgets.style import plain_label, plain_tip
from mirviz.timeline.sizes import size_of
from mirviz.timeline.step_names import step_title
from mirviz.view.viewpoint import Viewpoint

Figures = Callable[[Viewpoint], str]


def size_summary(viewpoint: Viewpoint) -> str:
    instructions, phis, copies = size_of(viewpoint.function)
    return f"{viewpoint.function.target.name} · {instructions:,} instructions · {phis:,} PHIs · {copies:,} copies"


class RunPane(Panel):
    def __init__(self, session: Session, title: str, figures: Figures) -> None:
        super().__init__(session)
        self._figures_of = figures
        self.title, self.figures = plain_label(title, "title"), plain_label(role="muted", wrap=True)
        self.stopped = plain_label(role="problem", wrap=True)
        self.title.setToolTip(plain_tip(title))
        self.title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.figures.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.banner, self.cfg = Banner(), CfgPanel(session)
        bar = QFrame()
        bar.setProperty("role", "bar")
        lines = QVBoxLayout(bar)
        lines.setContentsMargins(12, 6, 12, 6)
        lines.setSpacing(2)
        for label in (self.title, self.figures, self.stopped):
            lines.addWidget(label)
        self.stopped.hide()
        for widget in (bar, self.banner, self.cfg):
            self.box.addWidget(widget, int(widget is self.cfg))
        self._shown: object = None
        session.failed.connect(self.banner.show_error)
        session.opened.connect(self.banner.hide)
        session.completed.connect(self.invalidate)

    def refresh(self, viewpoint: Viewpoint) -> None:
        if self._shown == (shown := (viewpoint.step, len(viewpoint.steps))):
            return
        self._shown, step = shown, viewpoint.step
        name = step_title(viewpoint.steps, viewpoint.index)
        self.figures.setText(f"{name} · {self._figures_of(viewpoint)}")
        self.stopped.setText(f"The timeline ends here: {step.stopped}".split("\n")[0][:300])
        self.stopped.setVisible(bool(step.stopped))
