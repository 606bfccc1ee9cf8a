"""The line over the graph that offers a test's own pipeline."""

import shlex
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QFrame, QHBoxLayout, QPushButton

from mirviz.app.shell.window import Window
from mirviz.app.widgets.style import plain_label, tool_button
from mirviz.sources import Options


class RunLineOffer(QFrame):
    """The pipelines that a test's RUN: lines name. None is run before the user asks."""

    def __init__(self, window: Window) -> None:
        super().__init__()
        self.hide()
        self.setProperty("role", "hint")
        self._session = window.session
        self._offered: list[Options] = []
        self._declined: object = None
        self.text = plain_label()
        self.choice = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.choice.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.choice.setToolTip(
            "Only the flags that choose a target, a pipeline or a heuristic are taken from the file."
        )
        self.button = QPushButton("Run in llc")
        dismiss = tool_button("Dismiss", self._decline)
        box = QHBoxLayout(self)
        box.setContentsMargins(12, 4, 6, 4)
        for widget in (self.text, self.choice, self.button, dismiss):
            box.addWidget(widget, int(widget is self.choice))
        self.button.clicked.connect(self.run)
        self._session.opened.connect(self._show)

    def is_possible(self) -> bool:
        return bool(self._offered)

    def run(self) -> None:
        if (request := self._session.request) and self._offered:
            chosen = self._offered[self.choice.currentIndex()]
            options = replace(request.options, passes=chosen.passes, flags=chosen.flags, target=None)
            self._session.open(replace(request, options=options, step=None))

    def _decline(self) -> None:
        self._declined = self._session.request and self._session.request.input
        self.hide()

    def _show(self) -> None:
        request, opening = self._session.request, self._session.opening
        assert request and opening
        now = request.options.passes, request.options.flags
        self._offered = [each for each in opening.suggested if (each.passes, each.flags) != now]
        running_one = len(self._offered) < len(opening.suggested)
        self.text.setText("Another RUN: line names" if running_one else "This test's RUN: line names")
        self.choice.clear()
        self.choice.addItems([f"{', '.join(o.passes or ())}  {shlex.join(o.flags)}".strip() for o in self._offered])
        self.setVisible(bool(self._offered) and request.input != self._declined)
