"""Buttons, rows and labels that several panels use."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QHBoxLayout, QLabel, QScrollArea, QSizePolicy, QVBoxLayout, QWidget

from mirviz.app.widgets.style import plain_tip

_LONGEST = 330


class ElidedLabel(QLabel):
    """One line of plain text that takes the width that is left, and ends in an ellipsis where it does not fit."""

    def __init__(self, role: str) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def setText(self, text: str) -> None:
        super().setText(text)
        self.setToolTip(plain_tip(text))

    @property
    def shown_text(self) -> str:
        return self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.contentsRect().width())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawText(self.contentsRect(), self.alignment(), self.shown_text)


def row_of(*widgets: QWidget | None) -> QHBoxLayout:
    """Return a row of widgets, in which None stands for the remaining space."""
    row = QHBoxLayout()
    for widget in widgets:
        row.addWidget(widget) if widget else row.addStretch()
    return row


def column_of(owner: QWidget, *widgets: QWidget) -> QVBoxLayout:
    """Lay out widgets from the top of `owner` down, with no margins or gaps."""
    column = QVBoxLayout(owner)
    column.setContentsMargins(0, 0, 0, 0)
    column.setSpacing(0)
    for widget in widgets:
        column.addWidget(widget)
    return column


def scrolling(widget: QWidget) -> QScrollArea:
    """Return a frame that scrolls the widget where it has too little room."""
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QScrollArea.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(widget)
    return area


def set_label(label: QLabel, text: str, role: str = "muted") -> None:
    """Set a label's text and role. A long text is cut, and is whole in the tooltip."""
    label.setText(text[:_LONGEST] + "…" * (len(text) > _LONGEST))
    label.setToolTip(plain_tip(text))
    label.setProperty("role", role)
    label.style().polish(label)
