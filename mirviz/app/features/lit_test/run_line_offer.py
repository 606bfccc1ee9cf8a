"""The line over the graph that lists a test's RUN: lines. None is run before the user asks."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QFrame, QHBoxLayout, QPushButton

from mirviz.app.features.lit_test.results import LitResults
from mirviz.app.shell.window import Window
from mirviz.app.widgets.style import plain_label, tool_button
from mirviz.wording import shortened

_MOST_CHARACTERS = 300


class RunLineOffer(QFrame):
    def __init__(self, window: Window, results: LitResults) -> None:
        super().__init__()
        self.hide()
        self.setProperty("role", "hint")
        self._session = window.session
        self._declined: object = None
        self.choice = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.choice.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.button = QPushButton("Run in llc")
        self.button.setToolTip("Show the passes of this RUN: line (Ctrl+Shift+R)")
        self.test_button = QPushButton("Run the test")
        self.test_button.setToolTip("Run every RUN: line through FileCheck (Ctrl+Shift+T)")
        box = QHBoxLayout(self)
        box.setContentsMargins(12, 4, 6, 4)
        dismiss = tool_button("Dismiss", self._decline)
        for widget in (plain_label("RUN"), self.choice, self.button, self.test_button, dismiss):
            box.addWidget(widget, int(widget is self.choice))
        self.button.clicked.connect(self.follow)
        self.test_button.clicked.connect(lambda: results.run())
        self._session.opened.connect(self._show)
        self._session.opened.connect(self._update_button)
        self.choice.currentIndexChanged.connect(self._update_button)

    def is_possible(self) -> bool:
        request = self._session.request
        return bool(request and self.choice.count() and request.options.run != self.choice.currentIndex() + 1)

    def follow(self) -> None:
        if (request := self._session.request) and request.function and self.is_possible():
            options = replace(request.options, passes=None, target=None, run=self.choice.currentIndex() + 1)
            self._session.open_function(request.function, options)

    def _update_button(self) -> None:
        self.button.setEnabled(self.is_possible())

    def _decline(self) -> None:
        self._declined = self._session.request and self._session.request.input
        self.hide()

    def _show(self) -> None:
        request, opening = self._session.request, self._session.opening
        assert request and opening
        self.choice.clear()
        lines = (shortened(" ".join(line.split()), _MOST_CHARACTERS) for line in opening.run_lines)
        self.choice.addItems([f"{number}: {line}" for number, line in enumerate(lines, 1)])
        self.choice.setCurrentIndex((request.options.run or 1) - 1)
        self.setVisible(bool(opening.run_lines) and request.input != self._declined)
