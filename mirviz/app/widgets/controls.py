"""Buttons, rows and labels that several panels use."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QLabel, QPushButton, QWidget

from mirviz.app.shell.actions import Actions
from mirviz.app.widgets.style import plain_tip

_LONGEST = 330


def button_for(commands: Actions, name: str, text: str = "") -> QPushButton:
    """A button that does what a menu entry does, and names its key."""
    action = commands.named(name)
    button = QPushButton(text or name)
    button.setToolTip(action.toolTip())
    button.setEnabled(action.isEnabled())
    button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    button.clicked.connect(action.trigger)
    action.enabledChanged.connect(button.setEnabled)
    return button


def row_of(*widgets: QWidget | None) -> QHBoxLayout:
    """None stands for the space that is left."""
    row = QHBoxLayout()
    for widget in widgets:
        row.addWidget(widget) if widget else row.addStretch()
    return row


def set_label(label: QLabel, text: str, role: str = "muted") -> None:
    """What is too long for the label is in its tooltip."""
    label.setText(text[:_LONGEST] + "…" * (len(text) > _LONGEST))
    label.setToolTip(plain_tip(text))
    label.setProperty("role", role)
    label.style().polish(label)
