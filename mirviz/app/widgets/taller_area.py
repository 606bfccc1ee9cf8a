"""Make the window's bottom area taller while a panel that needs the room is shown."""

from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QSplitter, QWidget


class TallerArea(QObject):
    def __init__(self, panel: QWidget, splitter: QSplitter, height: int) -> None:
        super().__init__(panel)
        self._splitter, self._height = splitter, height
        #: The sizes before and after. They are put back only if the user has not moved the splitter since.
        self._sizes: tuple[list[int], list[int]] | None = None
        panel.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Show:
            top, bottom = before = self._splitter.sizes()
            if 0 < bottom < (wanted := min(self._height, (top + bottom) * 45 // 100)):
                self._splitter.setSizes([top + bottom - wanted, wanted])
                self._sizes = (before, self._splitter.sizes())
        elif event.type() == QEvent.Type.Hide:
            if self._sizes and self._sizes[1] == self._splitter.sizes():
                self._splitter.setSizes(self._sizes[0])
            self._sizes = None
        return False
