"""The banner for errors, and the status bar for work in progress."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QFrame, QGridLayout, QProgressBar, QSizePolicy, QStatusBar

from mirviz.app.session import Session
from mirviz.app.widgets.style import plain_label, plain_tip, tool_button
from mirviz.app.widgets.terms import explain_terms
from mirviz.errors import MirvizError
from mirviz.mir.given_graph import given_graph
from mirviz.timeline.sizes import size_of
from mirviz.wording import counted

_MOST_LINES = 8


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "banner")
        self.message, self.excerpt = plain_label(wrap=True), plain_label(role="code")
        self.excerpt.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        close = tool_button("Dismiss", self.hide)
        grid = QGridLayout(self)
        grid.setContentsMargins(12, 6, 6, 6)
        grid.setColumnStretch(0, 1)
        for row, label in enumerate((self.message, self.excerpt)):
            label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            grid.addWidget(label, row, 0)
        grid.addWidget(close, 0, 1, Qt.AlignmentFlag.AlignTop)
        self.hide()

    def show_error(self, error: MirvizError) -> None:
        self.message.setText("\n".join(str(error)[:1200].split("\n")[:_MOST_LINES]))
        self.message.setToolTip(plain_tip(str(error)))
        self.excerpt.setText(error.excerpt)
        self.excerpt.setVisible(bool(error.excerpt))
        self.show()


class StatusBar(QStatusBar):
    def __init__(self, session: Session) -> None:
        super().__init__(sizeGripEnabled=False)
        self._session = session
        self.doing, self.facts = plain_label(role="muted"), plain_label(role="muted")
        self.progress = QProgressBar(maximum=0, textVisible=False)
        self.progress.setMaximumWidth(90)
        self.cancel = tool_button("Cancel", session.jobs.interrupt)
        self.facts.setContentsMargins(8, 0, 8, 0)
        self.setFixedHeight(self.cancel.sizeHint().height() + 4)
        for widget in (self.doing, self.progress, self.cancel, self.facts):
            self.addPermanentWidget(widget)
        session.jobs.changed.connect(self._show_jobs)
        session.changed.connect(self._show_facts)
        self._show_jobs()

    def _show_jobs(self) -> None:
        doing = self._session.jobs.doing
        self.doing.setText(" · ".join(doing)[:100])
        for widget in (self.doing, self.progress, self.cancel):
            widget.setVisible(bool(doing))

    def _show_facts(self) -> None:
        if viewpoint := self._session.viewpoint:
            function = viewpoint.function
            if graph := given_graph(function):
                self.facts.setText(f"graph · {counted(len(graph.neighbours()), 'node')}")
                return
            target = function.target.name + (
                "" if function.target.known else " target, whose instructions mirviz does not know"
            )
            target = "exercise" if function.is_exercise else target
            instructions, phis, copies = size_of(function)
            sizes = (counted(len(function.blocks), "block"), counted(instructions, "instruction"), counted(phis, "PHI"))
            self.facts.setText(
                " · ".join((target, *sizes, "IR" if function.is_ir else counted(copies, "copy", "copies")))
            )

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip:
            self.setToolTip(plain_tip(explain_terms(f"{self.currentMessage()} {self.facts.text()}")))
        return super().event(event)
