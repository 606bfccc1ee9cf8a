"""The whole graph in a strip beside the canvas, with the part in view framed. A click or drag goes there."""

from weakref import ref

from PySide6.QtCore import QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QWidget

from mirviz.app.background.background_thread import BackgroundTask
from mirviz.app.widgets.canvas import Canvas
from mirviz.draw.cfg.code_picture import CodePicture
from mirviz.draw.painter import colour_of, paint
from mirviz.layout import Rect

_WIDEST, _NARROWEST, _PADDING = 110, 48, 5
#: The strip's share of the width.
_SHARE = 0.07


class Minimap(QWidget):
    def __init__(self, canvas: Canvas) -> None:
        super().__init__()
        self.wanted = True
        #: The strip is blank while all of the graph is in view. It keeps its room, so that the graph does not shift.
        self.is_needed = False
        self._canvas = canvas
        self._image = QImage()
        self._background = BackgroundTask(self)
        self._drawn: tuple[object, ...] = ()
        self._soon = QTimer(self, singleShot=True, interval=40)
        self._soon.timeout.connect(self._draw)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFixedWidth(_NARROWEST)
        canvas.moved.connect(self.follow)

    def follow(self) -> None:
        canvas, picture = self._canvas, self._canvas.picture
        overflows = picture.width * canvas.scale > canvas.width() or picture.height * canvas.scale > canvas.height()
        self.is_needed = overflows and isinstance(picture, CodePicture)
        self.setCursor(Qt.CursorShape.PointingHandCursor if self.is_needed else Qt.CursorShape.ArrowCursor)
        is_stale = self._drawn != (ref(picture), canvas.theme, self.size())
        if self.is_needed and self.isVisible() and is_stale and not self._soon.isActive():
            self._soon.start()
        self.update()

    def share_width(self, width: int) -> None:
        self.setFixedWidth(max(_NARROWEST, min(round(width * _SHARE), _WIDEST)))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.follow()

    def _scales(self) -> tuple[float, float]:
        """Return the horizontal and vertical scales. They differ for a graph too long or too wide to show otherwise."""
        picture = self._canvas.picture
        across = (self.width() - 2 * _PADDING) / max(picture.width, 1)
        return across, min(2 * across, (self.height() - 2 * _PADDING) / max(picture.height, 1))

    def _draw(self) -> None:
        picture, theme = self._canvas.picture, self._canvas.theme
        if not isinstance(picture, CodePicture):
            return
        self._drawn = (ref(picture), theme, self.size())
        ratio, (across, down) = self.devicePixelRatioF(), self._scales()
        image = QImage(self.size() * ratio, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(ratio)

        def drawn() -> QImage:
            image.fill(colour_of(theme, "card"))
            with QPainter(image) as painter:
                painter.translate(_PADDING, _PADDING)
                painter.scale(across, down)
                paint(painter, picture.overview.shapes(Rect(0, 0, picture.width, picture.height), across, down), theme)
            return image

        self._background.run(picture.viewpoint.function, drawn, self._show)

    def _show(self, image: QImage) -> None:
        self._image = image
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, area = self._canvas.theme, self._canvas.area
        across, down = self._scales()
        frame = QRectF(
            _PADDING + area.x * across,
            _PADDING + area.y * down,
            max(area.width * across, 4),
            max(area.height * down, 4),
        )
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colour_of(theme, "card" if self.is_needed else "page"))
            if not self.is_needed:
                return
            painter.drawImage(self.rect(), self._image)
            painter.fillRect(0, 0, 1, self.height(), colour_of(theme, "border/50"))
            glass = QColor(colour_of(theme, "ink"))
            painter.setPen(QPen(colour_of(theme, "muted"), 1))
            glass.setAlpha(22)
            painter.setBrush(glass)
            painter.drawRect(frame.intersected(QRectF(1, 1, self.width() - 3, self.height() - 3)))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        across, down = self._scales()
        x, y = (event.position().x() - _PADDING) / across, (event.position().y() - _PADDING) / down
        if self.is_needed:
            self._canvas.pin(x, min(y, self._canvas.picture.height), self._canvas.rect().center())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)
