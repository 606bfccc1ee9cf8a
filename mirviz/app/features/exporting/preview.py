"""The dialog's preview: the figure's page with its edge, beside a sheet of A4 that shows how much of one it takes."""

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPalette, QPixmap

#: The width in pixels that the sheet takes beside the page.
SHEET_ROOM = 150
#: In millimetres: the sheet, and its top and bottom margins.
_A4, _MARGIN = (210.0, 297.0), 25.0
_GAP = 16


def preview_pixmap(png: bytes, ratio: float, millimetres: tuple[float, float] | None, palette: QPalette) -> QPixmap:
    """Return the page in a frame. With its size in `millimetres`, it is also drawn to scale on the sheet."""
    page = QImage.fromData(png)
    frame = QRectF(1, 1, page.width() / ratio, page.height() / ratio)
    size = QSize(round(frame.width()) + 2, round(frame.height()) + 2)
    if millimetres:
        size = QSize(size.width() + SHEET_ROOM, max(size.height(), 240))
    pixmap = QPixmap(size * ratio)
    pixmap.setDevicePixelRatio(ratio)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setPen(palette.placeholderText().color())
        painter.drawImage(frame, page)
        painter.drawRect(frame.adjusted(-0.5, -0.5, 0.5, 0.5))
        if millimetres:
            _draw_sheet(painter, page, millimetres, QRectF(frame.right() + _GAP, 1, SHEET_ROOM - _GAP, size.height()))
    return pixmap


def _draw_sheet(painter: QPainter, page: QImage, millimetres: tuple[float, float], room: QRectF) -> None:
    width, height = millimetres
    scale = min(room.width() / max(_A4[0], width), (room.height() - 44) / max(_A4[1], _MARGIN + height))
    sheet = QRectF(room.x(), room.y(), _A4[0] * scale, _A4[1] * scale)
    left = min(16.0, max(_A4[0] - width, 0) / 2)
    figure = QRectF(sheet.x() + left * scale, sheet.y() + _MARGIN * scale, width * scale, height * scale)
    painter.fillRect(sheet, QColor("white"))
    painter.drawRect(sheet)
    pixels = (figure.size() * painter.device().devicePixelRatioF()).toSize()
    painter.drawImage(figure, page.scaled(pixels, mode=Qt.TransformationMode.SmoothTransformation))
    painter.drawRect(figure)
    fits = width <= _A4[0] and height <= _A4[1] - 2 * _MARGIN
    below = QRectF(room.x(), max(sheet.bottom(), figure.bottom()) + 4, room.width(), 40)
    painter.drawText(below, Qt.TextFlag.TextWordWrap, "On an A4 page" if fits else "Too large for an A4 page")
