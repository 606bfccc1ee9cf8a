"""A splitter for a panel that may be docked below the graph or beside it."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSplitter, QWidget

_WIDE = 1.6


class FlipSplitter(QSplitter):
    """Its parts stand side by side while it is wide, and one above another while it is tall."""

    def __init__(self, shares: dict[QWidget, int]) -> None:
        super().__init__(handleWidth=1)
        self._shares = [100 * share for share in shares.values()]
        for index, (widget, share) in enumerate(shares.items()):
            self.addWidget(widget)
            self.setStretchFactor(index, share)
        self.setSizes(self._shares)

    def resizeEvent(self, event: QResizeEvent) -> None:
        wanted = Qt.Orientation.Horizontal if self.width() > _WIDE * self.height() else Qt.Orientation.Vertical
        if wanted != self.orientation():
            self.setOrientation(wanted)
            self.setSizes(self._shares)
        super().resizeEvent(event)
