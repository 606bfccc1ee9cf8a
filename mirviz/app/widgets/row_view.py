"""A widget that scrolls through rows of text. The scroll bar counts rows, so only those in view are ever drawn."""

from collections.abc import Iterator

from PySide6.QtCore import QEvent, QPoint, QSizeF, Qt, Signal
from PySide6.QtGui import QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QToolTip

from mirviz.app.widgets.style import plain_tip, text_scale
from mirviz.draw.painter import colour_of, paint
from mirviz.draw.picture import Drawing, Hit
from mirviz.draw.shapes import LINE
from mirviz.draw.text.rows import MessageRows, Rows
from mirviz.draw.theme import Theme, theme_named

#: How many rows show above one that is scrolled to.
_LEAD = 2


class RowView(QAbstractScrollArea):
    #: The subject of what was clicked.
    clicked = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.rows: Rows = MessageRows("")
        self._theme = theme_named("light")
        self._drawn: dict[int, Drawing] = {}
        self._revealed: tuple[int | None, ...] = ()
        self.verticalScrollBar().actionTriggered.connect(self._forget_revealed)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def show_rows(self, rows: Rows, theme: Theme) -> None:
        self.rows, self._theme = rows, theme
        self._measure()

    def scroll_to(self, index: int) -> None:
        self._revealed = ()
        self.verticalScrollBar().setValue(index)

    def reveal(self, *indexes: int | None) -> None:
        """Scroll to show the first of these rows, and as many others as fit. They stay in view after a resize."""
        self._revealed, height = indexes, self._room.height()
        for index in (each for each in reversed(indexes) if each is not None):
            for lead in (_LEAD, 0):  # the rows above it may be tall
                if not any(each == index and top + row.height <= height for each, top, row in self.in_view()):
                    self.verticalScrollBar().setValue(index - lead)

    def in_view(self) -> Iterator[tuple[int, float, Drawing]]:
        """Yield the index, top and drawing of each visible row."""
        top = 0.0
        for index in range(self.verticalScrollBar().value(), len(self.rows)):
            if top >= self._room.height():
                return
            yield index, top, self._row(index)
            top += self._row(index).height

    def hit_at(self, point: QPoint) -> Hit | None:
        x, y = point.x() / text_scale(), point.y() / text_scale()
        return next(filter(None, (row.hit(x, y - top) for _, top, row in self.in_view())), None)

    @property
    def _room(self) -> QSizeF:
        """The viewport's size in the units of the rows."""
        return QSizeF(self.viewport().size()) / text_scale()

    def _forget_revealed(self) -> None:
        self._revealed = ()

    def _row(self, index: int) -> Drawing:
        if index not in self._drawn:
            self._drawn[index] = self.rows.row(index, self._room.width())
        return self._drawn[index]

    def _measure(self) -> None:
        self._drawn = {}
        last_top, room = len(self.rows), self._room.height()
        while last_top > 0 and (room := room - self._row(last_top - 1).height) >= 0:
            last_top -= 1
        self.verticalScrollBar().setRange(0, max(0, min(last_top, len(self.rows) - 1)))
        self.verticalScrollBar().setPageStep(max(1, int(self._room.height() / LINE) - _LEAD))
        self.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._measure()
        self.reveal(*self._revealed)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self._measure()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.fillRect(self.viewport().rect(), colour_of(self._theme, "card"))
            painter.scale(text_scale(), text_scale())
            for _, _, row in self.in_view():
                paint(painter, row.parts, self._theme)
                painter.translate(0, row.height)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (hit := self.hit_at(event.position().toPoint())):
            self.clicked.emit(hit.subject)

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            hit = self.hit_at(event.pos())
            QToolTip.showText(event.globalPos(), plain_tip(hit.tip) if hit else "", self)
            return True
        return super().viewportEvent(event)
