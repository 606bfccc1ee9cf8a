"""Cover a panel while its picture is out of date, so that it is not taken for the current step's."""

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QLabel, QWidget


class BusyOverlay(QLabel):
    def __init__(self, over: QWidget, text: str, after_ms: int) -> None:
        super().__init__(text, over, alignment=Qt.AlignmentFlag.AlignCenter, textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", "busy")
        self._over = over
        self._soon = QTimer(self, singleShot=True, interval=after_ms)
        self._soon.timeout.connect(self.cover)
        self.hide()

    def cover(self) -> None:
        self._over.installEventFilter(self)
        self.setGeometry(self._over.rect())
        self.raise_()
        self.show()

    def follow(self, is_out_of_date: bool) -> None:
        if not is_out_of_date:
            self._soon.stop()
            self._over.removeEventFilter(self)
            self.hide()
        elif not self._soon.isActive():
            self._soon.start()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self.setGeometry(self._over.rect())
        return False
