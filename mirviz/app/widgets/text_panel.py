"""The base class of the text panels: a bar of controls over rows of text that follow the selection."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QFrame, QHBoxLayout, QToolButton

from mirviz.app.session import Session
from mirviz.app.widgets.controls import ElidedLabel
from mirviz.app.widgets.panel import Panel
from mirviz.app.widgets.row_view import RowView
from mirviz.app.widgets.style import tool_button


class TextPanel(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.page = RowView()
        self.about = ElidedLabel("muted")
        frame = QFrame()
        frame.setProperty("role", "bar")
        self.bar = QHBoxLayout(frame)
        self.bar.setContentsMargins(10, 3, 6, 3)
        self.bar.addWidget(self.about, 1)
        self.box.addWidget(frame)
        self.box.addWidget(self.page, 1)
        self.page.clicked.connect(self.choose)
        self._followed: object = None
        session.completed.connect(self.invalidate)

    def choose(self, subject: object) -> None:
        raise NotImplementedError

    def is_new(self, followed: object) -> bool:
        """Return whether the thing to scroll to has changed. Until it does, the user's own scrolling is left alone."""
        before, self._followed = self._followed, followed
        return followed != before

    def add_button(self, text: str, run: Callable[[], object]) -> QToolButton:
        button = tool_button(text, run)
        self.bar.addWidget(button)
        return button

    def add_choice(self, position: int, chosen: Callable[[int], None]) -> QComboBox:
        box = QComboBox(maxVisibleItems=24, sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        box.setMaximumWidth(360)
        box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        box.activated.connect(chosen)
        self.bar.insertWidget(position, box)
        return box


def set_choices(box: QComboBox, texts: list[str], current: int) -> None:
    if texts != [box.itemText(row) for row in range(box.count())]:
        box.clear()
        box.addItems(texts)
    box.setCurrentIndex(current)
