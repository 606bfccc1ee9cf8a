"""Paint a page with Qt, as the window paints its pictures."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from mirviz.draw.painter import colour_of, paint
from mirviz.draw.theme import Theme
from mirviz.export.page import Page
from mirviz.layout import Rect


def paint_page(painter: QPainter, page: Page, theme: Theme, pixels: float, sketch: bool = False) -> None:
    """Paint a page at `pixels` per unit. A `sketch` leaves out what is too small to see at that size."""
    painter.fillRect(_visible_rect(painter), colour_of(theme, "page"))
    for picture, x, y, scale in page.layers:
        painter.save()
        painter.translate(x, y)
        painter.scale(scale, scale)
        if not (seen := _visible_rect(painter).intersected(QRectF(0, 0, picture.width, picture.height))).isEmpty():
            area = Rect(seen.x(), seen.y(), seen.width(), seen.height())
            paint(painter, picture.shapes(area, pixels * scale if sketch else 1.0), theme, pixels * scale)
        painter.restore()


def _visible_rect(painter: QPainter) -> QRectF:
    return painter.transform().inverted()[0].mapRect(QRectF(painter.viewport()))
