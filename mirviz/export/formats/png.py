"""PNG, for chat, web pages and the clipboard."""

import math

from PySide6.QtCore import QBuffer
from PySide6.QtGui import QImage, QImageWriter, QPainter

from mirviz.draw.painter import start_qt
from mirviz.draw.theme import Theme
from mirviz.errors import MirvizError
from mirviz.export.document import ExportDocument
from mirviz.export.figure import SCALES
from mirviz.export.formats.painting import paint_page
from mirviz.export.page import Page

#: Qt paints no farther than this, and at four bytes a pixel many viewers refuse more than 256 MB.
MOST_SIDE = 32_767
MOST_PIXELS = 64_000_000
_SCREEN_SCALE = 2.0
_PRINT_SCALE = 300 / 96
_METRES_PER_UNIT = 0.0254 / 96


def write_png(document: ExportDocument) -> bytes:
    (page,) = document.pages()
    return render_png(page, document.theme, png_scale(document, page))


def png_scale(document: ExportDocument, page: Page) -> float:
    figure, spell = document.figure, document.spell
    fits = min(MOST_SIDE / max(page.width, page.height), math.sqrt(MOST_PIXELS / (page.width * page.height)))
    scale = figure.scale
    if scale is None:
        length = figure.width or figure.height
        scale = _SCREEN_SCALE if length is None else 1.0 if "px" in length else _PRINT_SCALE
        scale = 1.0 if 1 <= fits < scale else scale
    if scale > fits:
        offer = f"use {spell('scale')} {math.floor(fits * 100) / 100:g} or less, " if fits >= SCALES[0] else ""
        raise MirvizError(
            f"a PNG of {page.width * scale:,.0f} × {page.height * scale:,.0f} pixels is too large to make; {offer}"
            f"show a part with {spell('loop', 'around')}, or write SVG, which has no such limit"
        )
    return scale


def render_png(page: Page, theme: Theme, scale: float, sketch: bool = False) -> bytes:
    start_qt()
    width, height = (max(round(side * scale), 1) for side in (page.width, page.height))
    image = QImage(width, height, QImage.Format.Format_RGB32)
    if image.isNull():
        raise MirvizError("there is not enough memory for this PNG; use a smaller scale, or write SVG")
    with QPainter(image) as painter:
        painter.scale(scale, scale)
        paint_page(painter, page, theme, scale, sketch)
    # With its resolution stated, a document shows the picture at its true size.
    image.setDotsPerMeterX(round(scale / _METRES_PER_UNIT))
    image.setDotsPerMeterY(image.dotsPerMeterX())
    buffer = QBuffer()
    QImageWriter(buffer, b"png").write(image)
    return bytes(buffer.data().data())
