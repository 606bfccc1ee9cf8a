"""The bar over the graph: the step's name, the purpose of its pass, and its notes."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QGridLayout

from mirviz.app.session import Session
from mirviz.app.widgets.controls import ElidedLabel
from mirviz.app.widgets.panel import Panel
from mirviz.app.widgets.style import plain_label, plain_tip
from mirviz.app.widgets.terms import explain_terms
from mirviz.passes import PASSES
from mirviz.sources import Language
from mirviz.sources.pass_descriptions import descriptions
from mirviz.timeline.step import INPUT, EventKind
from mirviz.timeline.step_names import step_label
from mirviz.view.viewpoint import Viewpoint


class StepCaption(Panel):
    immediate = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        bar = QFrame()
        bar.setProperty("role", "bar")
        self.title, self.origin = plain_label(role="title"), plain_label(role="muted")
        self.purpose = ElidedLabel("muted")
        self.stopped, self.notes = plain_label(role="problem", wrap=True), plain_label(role="muted", wrap=True)
        self.stopped.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        grid = QGridLayout(bar)
        grid.setContentsMargins(12, 6, 12, 6)
        grid.setHorizontalSpacing(12)
        grid.setColumnStretch(1, 1)
        for column, label in enumerate((self.title, self.purpose, self.origin)):
            grid.addWidget(label, 0, column)
        for row, label in enumerate((self.stopped, self.notes), 1):
            grid.addWidget(label, row, 0, 1, 3)
            label.hide()
        self.box.addWidget(bar)

    def refresh(self, viewpoint: Viewpoint) -> None:
        step, index = viewpoint.step, viewpoint.index
        when = "after" if viewpoint.decision is None else "inside"
        self.title.setText(step.name if step.name == INPUT else f"{when} {step_label(viewpoint.steps, index)}")
        self.purpose.setText(descriptions(viewpoint.steps[: index + 1])[-1].purpose)
        llvm = self.session.opening.compiler_name if self.session.opening else ""
        if step.origin:
            events = f"reasons from {step.reasons_from}" if step.reasons_from else "events inferred"
            self.origin.setText(f"{llvm or 'LLVM'}{', replayed' * step.origin.replay}; {events}")
        else:
            made_the_input = self.session.opening and self.session.opening.language is not Language.MIR
            maker = "built in" if step.name in PASSES else "your own"
            self.origin.setText(maker if step.name != INPUT else llvm if made_the_input else "")
        self.origin.setToolTip(plain_tip(explain_terms(self.origin.text())))
        stopped = f"The timeline ends here: {step.stopped}" if step.stopped else ""
        stopped = stopped or "".join(
            f"Here {event.text}." for event in step.events[:1] if event.kind is EventKind.DISCARDED
        )
        for label, text in ((self.stopped, stopped), (self.notes, "\n".join(note.text for note in viewpoint.notes))):
            label.setText("\n".join(text[:600].split("\n")[:4]))
            label.setToolTip(plain_tip(text))
            label.setVisible(bool(text))
