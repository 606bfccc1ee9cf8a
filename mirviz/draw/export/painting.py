"""Paint a page with Qt, as the window paints its pictures."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from mirviz.draw.export.page import Page
from mirviz.draw.layout import Rect
from mirviz.draw.painter import colour_of, paint
from mirviz.draw.theme import Theme


def paint_page(painter: QPainter, page: Page, theme: Theme, pixels: float, sketch: bool = False) -> None:
    """`pixels` is how many the painter has for a unit. A `sketch` leaves out what is too small to see at that size."""
    painter.fillRect(QRectF(-1, -1, page.width + 2, page.height + 2), colour_of(theme, "page"))
    for picture, x, y, scale in page.layers:
        painter.save()
        painter.translate(x, y)
        painter.scale(scale, scale)
        whole = Rect(0, 0, picture.width, picture.height)
        paint(painter, picture.shapes(whole, pixels * scale) if sketch else picture.all_shapes(), theme, pixels * scale)
        painter.restore()
