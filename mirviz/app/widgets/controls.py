"""Buttons, rows and labels that several panels use."""

from PySide6.QtWidgets import QHBoxLayout, QLabel, QWidget

from mirviz.app.widgets.style import plain_tip

_LONGEST = 330


def row_of(*widgets: QWidget | None) -> QHBoxLayout:
    """Return a row of widgets, in which None stands for the remaining space."""
    row = QHBoxLayout()
    for widget in widgets:
        row.addWidget(widget) if widget else row.addStretch()
    return row


def set_label(label: QLabel, text: str, role: str = "muted") -> None:
    """Set a label's text and role. A long text is cut, and is whole in the tooltip."""
    label.setText(text[:_LONGEST] + "…" * (len(text) > _LONGEST))
    label.setToolTip(plain_tip(text))
    label.setProperty("role", role)
    label.style().polish(label)
