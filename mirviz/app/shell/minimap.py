"""The whole graph in a corner of the canvas, with the part in view framed. A click or drag goes there."""

from weakref import ref

from PySide6.QtCore import QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from mirviz.app.background.background_thread import BackgroundTask
from mirviz.app.widgets.canvas import Canvas
from mirviz.draw.cfg.code_picture import CodePicture
from mirviz.draw.painter import colour_of, paint
from mirviz.layout import Rect

_WIDEST, _NARROWEST, _PADDING = 120, 46, 5


class Minimap(QWidget):
    def __init__(self, canvas: Canvas) -> None:
        super().__init__(canvas)
        self.wanted = True
        self._canvas = canvas
        self._image = QImage()
        self._background = BackgroundTask(self)
        self._drawn: tuple[object, ...] = ()
        self._soon = QTimer(self, singleShot=True, interval=40)
        self._soon.timeout.connect(self._draw)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.hide()
        canvas.moved.connect(self.follow)

    def follow(self) -> None:
        canvas, picture = self._canvas, self._canvas.picture
        overflows = picture.width * canvas.scale > canvas.width() or picture.height * canvas.scale > canvas.height()
        self.setVisible(self.wanted and overflows and isinstance(picture, CodePicture))
        if self.isVisible():
            tallest = min(canvas.height() * 0.4, 260)
            scale = min(_WIDEST / picture.width, tallest / picture.height)
            width, height = (
                max(round(picture.width * scale), _NARROWEST),
                max(round(picture.height * scale), _NARROWEST),
            )
            self.setGeometry(canvas.width() - width - 10, canvas.height() - height - 10, width, height)
            if self._drawn != (ref(picture), canvas.theme, self.size()) and not self._soon.isActive():
                self._soon.start()
            self.update()

    def _scales(self) -> tuple[float, float]:
        """Return the horizontal and vertical scales. They differ for a graph too long and thin to show otherwise."""
        picture = self._canvas.picture
        return (self.width() - 2 * _PADDING) / max(picture.width, 1), (self.height() - 2 * _PADDING) / max(
            picture.height, 1
        )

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
            painter.fillRect(self.rect(), colour_of(theme, "card"))
            painter.drawImage(self.rect(), self._image)
            painter.setPen(colour_of(theme, "border"))
            painter.drawRect(self.rect().adjusted(0, 0, -1, -1))
            glass = QColor(colour_of(theme, "ink"))
            painter.setPen(QPen(glass, 1))
            glass.setAlpha(22)
            painter.setBrush(glass)
            painter.drawRect(frame.intersected(QRectF(1, 1, self.width() - 3, self.height() - 3)))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        across, down = self._scales()
        x, y = (event.position().x() - _PADDING) / across, (event.position().y() - _PADDING) / down
        self._canvas.pin(x, y, self._canvas.rect().center())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)
