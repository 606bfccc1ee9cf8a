"""A sentence that hides a panel's contents while they do not apply."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QLabel, QWidget


class Cover(QLabel):
    def __init__(self, panel: QWidget, text: str) -> None:
        super().__init__(text, panel, textFormat=Qt.TextFormat.PlainText, wordWrap=True, margin=16)
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setProperty("role", "cover")
        self.setGeometry(panel.rect())
        panel.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and isinstance(watched, QWidget):
            self.setGeometry(watched.rect())
        return False
