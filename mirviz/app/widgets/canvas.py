"""A widget that shows any picture, with pan, zoom, clicks and tooltips.

The picture is painted into a pixmap. Panning shifts that and paints only the strips that come into view; zooming a
picture that is slow to paint stretches it until the wheel rests.
"""

import time
from collections.abc import Callable

from PySide6.QtCore import QEvent, QPoint, QPointF, QRect, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QHelpEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QPixmap,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QToolTip, QWidget

from mirviz.app.widgets.style import plain_tip, text_scale
from mirviz.draw.painter import colour_of, paint
from mirviz.draw.picture import Drawing, Hit, Picture
from mirviz.draw.theme import Theme, theme_named
from mirviz.layout import Rect

Drag = Callable[[float, float, bool], None]
MOST_ZOOM = 4.0
_MARGIN = 12
_FRAME_SECONDS = 0.010
_BLEED = 12  # pixels that a stroke or an arrowhead may reach beyond its shape


class Canvas(QWidget):
    #: The subject of what was clicked, or None for the background.
    clicked = Signal(object)
    double_clicked = Signal(object)
    #: Panned or zoomed.
    moved = Signal()
    #: Resized while not fitted, with the part of the picture that was in view before.
    resized = Signal(object)
    #: Fitted again because its size or that of text changed, with the magnification before.
    refitted = Signal(float)

    #: Fitting magnifies a small picture no more than this.
    largest_fit = 1.15

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.picture: Picture = Drawing()
        self.theme: Theme = theme_named("light")
        #: Pixels for each unit of the picture, and what that is at the picture's actual size.
        self.scale = self.actual_scale = text_scale()
        #: Where the picture's top left corner is in the widget.
        self.origin = QPoint(0, 0)
        #: Until the user pans or zooms, a resize fits the picture again, no smaller than this.
        self.fitted: float | None = None
        self._pixmap = QPixmap()
        self._painted: tuple[QPoint, float] | None = None
        self._slow = False
        self._rest = QTimer(self, singleShot=True, interval=70)
        self._rest.timeout.connect(self.redraw)
        self._press: tuple[QPoint, QPoint] | None = None
        self._dragging = False
        #: Asked at each press. If it gives a function, a drag calls that instead of panning: with how far it has gone
        #: in the picture, and whether it is over.
        self.grab_at: Callable[[QPoint], Drag | None] = lambda point: None
        self._drag: Drag | None = None
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(120, 80)

    def show_picture(self, picture: Picture, theme: Theme) -> None:
        self.picture, self.theme = picture, theme
        self.redraw()

    def redraw(self) -> None:
        self._painted = None
        self.update()

    @property
    def area(self) -> Rect:
        """The part of the picture that is in view."""
        return self._to_picture(self.rect())

    @property
    def room(self) -> tuple[float, float]:
        """The width and height of the largest picture that fits at its actual size."""
        return (self.width() - 2 * _MARGIN) / text_scale(), (self.height() - 2 * _MARGIN) / text_scale()

    @property
    def magnification(self) -> float:
        """The zoom, as a multiple of the actual size. The limits that `fit` and `reveal` take are in this measure."""
        return self.scale / self.actual_scale

    def to_widget(self, x: float, y: float) -> QPoint:
        return QPoint(round(self.origin.x() + x * self.scale), round(self.origin.y() + y * self.scale))

    def point_at(self, point: QPoint) -> tuple[float, float]:
        return (point.x() - self.origin.x()) / self.scale, (point.y() - self.origin.y()) / self.scale

    def hit_at(self, point: QPoint) -> Hit | None:
        return self.picture.hit(*self.point_at(point))

    def pin(self, x: float, y: float, point: QPoint | QPointF, scale: float | None = None) -> None:
        """Put a point of the picture at a point of the widget."""
        self.scale = scale or self.scale
        self.move_to(QPoint(round(point.x() - x * self.scale), round(point.y() - y * self.scale)))

    def move_to(self, origin: QPoint) -> None:
        """Move the picture's top left corner, but keep some of the picture in view."""
        keep = 60
        x = min(max(origin.x(), round(keep - self.picture.width * self.scale)), self.width() - keep)
        y = min(max(origin.y(), round(keep - self.picture.height * self.scale)), self.height() - keep)
        self.origin, self.fitted = QPoint(x, y), None
        self.update()
        self.moved.emit()

    def zoom(self, factor: float, around: QPoint | None = None) -> None:
        around = self.rect().center() if around is None else around
        least = min(self._scale_to_fit() * 0.8, 0.5)
        self.pin(*self.point_at(around), around, max(least, min(self.scale * factor, MOST_ZOOM)))

    def fit(self, least: float = 0.0, most: float | None = None, focus: Rect | None = None) -> None:
        """Show the whole picture. If that would make it smaller than `least`, show its top, around `focus`."""
        largest = (most or self.largest_fit) * self.actual_scale
        self.scale = max(least * self.actual_scale, min(self._scale_to_fit(), largest))
        spare_x = self.width() - self.picture.width * self.scale
        spare_y = self.height() - self.picture.height * self.scale
        x = (
            spare_x / 2
            if spare_x >= 0
            else 0
            if focus is None
            else self.width() / 2 - (focus.x + focus.width / 2) * self.scale
        )
        self.move_to(QPoint(round(x), round(max(spare_y / 2, 0))))
        self.use_spare_room()
        self.fitted, self._fit_with = least, (most, focus)

    def use_spare_room(self) -> None:
        """Scroll so that there is no blank space on one side while the picture is cut off on the other."""

        def moved(start: int, spare: float) -> int:
            return round(max(min(spare, 0), min(start, max(spare, 0))))

        x = moved(self.origin.x(), self.width() - self.picture.width * self.scale)
        y = moved(self.origin.y(), self.height() - self.picture.height * self.scale)
        if self.origin != QPoint(x, y):
            self.move_to(QPoint(x, y))

    def reveal(self, rect: Rect, readable: float = 0.0) -> None:
        """Scroll to a rectangle unless it is in view already, zooming in to `readable` if need be."""
        area = self.area
        width, height = min(rect.width, area.width * 0.9), min(rect.height, area.height * 0.6)
        inside_x = area.x <= rect.x and rect.x + width <= area.x + area.width
        inside_y = area.y <= rect.y and rect.y + height <= area.y + area.height
        if self.magnification < readable:
            self.scale, inside_x, inside_y = self.actual_scale, False, False
            width, height = min(rect.width, self.area.width * 0.9), min(rect.height, self.area.height * 0.6)
        if not (inside_x and inside_y):
            x = area.x + area.width / 2 if inside_x else rect.x + width / 2
            self.pin(x, area.y + area.height / 2 if inside_y else rect.y + height / 2, QRectF(self.rect()).center())
            self.use_spare_room()

    def _refit(self, before: float) -> None:
        self.fit(self.fitted or 0, *self._fit_with)
        self.refitted.emit(before)

    def _scale_to_fit(self) -> float:
        across = (self.width() - 2 * _MARGIN) / max(self.picture.width, 1)
        return max(min(across, (self.height() - 2 * _MARGIN) / max(self.picture.height, 1)), 1e-5)

    def _to_picture(self, rect: QRect) -> Rect:
        return Rect(*self.point_at(rect.topLeft()), rect.width() / self.scale, rect.height() / self.scale)

    def paintEvent(self, event: QPaintEvent) -> None:
        ratio = self.devicePixelRatioF()
        if self._pixmap.size() != self.size() * ratio:
            self._pixmap, self._painted = QPixmap(self.size() * ratio), None
            self._pixmap.setDevicePixelRatio(ratio)
        if self._painted and self._painted[1] != self.scale and self._slow:
            self._stretch(*self._painted)
            return
        if self._painted != (self.origin, self.scale):
            self._bring_up_to_date(ratio)
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._pixmap)

    def _stretch(self, origin: QPoint, scale: float) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colour_of(self.theme, "page"))
            painter.translate(self.origin)
            painter.scale(self.scale / scale, self.scale / scale)
            painter.drawPixmap(-origin, self._pixmap)
        self._rest.start()

    def _bring_up_to_date(self, ratio: float) -> None:
        shift = self.origin - self._painted[0] if self._painted and self._painted[1] == self.scale else None
        if shift is not None and (shift.x() * ratio).is_integer() and (shift.y() * ratio).is_integer():
            self._pixmap.scroll(round(shift.x() * ratio), round(shift.y() * ratio), self._pixmap.rect())
            width, height, right, down = self.width(), self.height(), shift.x(), shift.y()
            columns = QRect(0 if right > 0 else width + right, 0, abs(right), height)
            for strip in (columns, QRect(0, 0 if down > 0 else height + down, width, abs(down))):
                if not strip.isEmpty():
                    self._paint(strip.intersected(self.rect()))
        else:
            start = time.perf_counter()
            self._paint(self.rect())
            self._slow = time.perf_counter() - start > _FRAME_SECONDS
        self._painted = (QPoint(self.origin), self.scale)

    def _paint(self, rect: QRect) -> None:
        with QPainter(self._pixmap) as painter:
            painter.setClipRect(rect)
            painter.fillRect(rect, colour_of(self.theme, "page"))
            painter.translate(self.origin)
            painter.scale(self.scale, self.scale)
            area = self._to_picture(rect.adjusted(-_BLEED, -_BLEED, _BLEED, _BLEED))
            paint(painter, self.picture.shapes(area, self.scale), self.theme, self.scale)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.fitted is not None:
            self._refit(self.magnification)
        elif event.oldSize().isValid():
            self.resized.emit(self._to_picture(QRect(QPoint(0, 0), event.oldSize())))
        self.moved.emit()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange and (factor := text_scale() / self.actual_scale) != 1:
            before, self.actual_scale, middle = self.magnification, text_scale(), self.rect().center()
            if self.fitted is None:
                self.pin(*self.point_at(middle), middle, self.scale * factor)
            else:
                self._refit(before)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.zoom(1.0015 ** event.angleDelta().y(), event.position().toPoint())
            return
        delta = event.pixelDelta() if not event.pixelDelta().isNull() else event.angleDelta() * 0.6
        sideways = event.modifiers() & Qt.KeyboardModifier.ShiftModifier and not delta.x()
        self.move_to(self.origin + (delta.transposed() if sideways else delta))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.RightButton:
            self._press, self._dragging = (event.position().toPoint(), QPoint(self.origin)), False
            self._drag = self.grab_at(event.position().toPoint())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._press:
            travelled = event.position().toPoint() - self._press[0]
            if self._dragging or travelled.manhattanLength() >= QApplication.startDragDistance():
                self._dragging = True
                self.setCursor(Qt.CursorShape.ClosedHandCursor)
                if self._drag:
                    self._drag(travelled.x() / self.scale, travelled.y() / self.scale, False)
                else:
                    self.move_to(self._press[1] + travelled)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        pressed, self._press = self._press, None
        self.unsetCursor()
        if pressed and self._dragging and self._drag:
            travelled = event.position().toPoint() - pressed[0]
            self._drag(travelled.x() / self.scale, travelled.y() / self.scale, True)
        if pressed and not self._dragging and event.button() == Qt.MouseButton.LeftButton:
            hit = self.hit_at(event.position().toPoint())
            self.clicked.emit(hit and hit.subject)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        hit = self.hit_at(event.position().toPoint())
        self.double_clicked.emit(hit and hit.subject)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            hit = self.hit_at(event.pos())
            QToolTip.showText(event.globalPos(), plain_tip(hit.tip) if hit else "", self)
            return True
        if isinstance(event, QNativeGestureEvent) and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
            self.zoom(1 + event.value(), event.position().toPoint())
            return True
        return super().event(event)
