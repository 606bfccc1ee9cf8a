"""Paint shapes with Qt: on the screen, into an image, or onto a PDF page."""

from collections.abc import Iterable
from functools import cache, lru_cache

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QPainter, QPainterPath, QPen, QTextCharFormat, QTextLayout
from PySide6.QtWidgets import QApplication

from mirviz.draw.shapes import BASELINE, FONT_FAMILY, FONT_SIZE, Box, Path, Shape, Spans, Text
from mirviz.draw.theme import Theme
from mirviz.files import RESOURCES

DASHES = (4.0, 3.0)


@cache
def start_qt() -> object:
    """Load the fonts. That needs a Qt application, so one without a display is created if there is none."""
    application = QApplication.instance() or QApplication(["mirviz", "-platform", "offscreen"])
    for path in sorted((RESOURCES / "fonts").glob("*.ttf")):
        # As data, or a PDF's bytes would depend on where mirviz is installed.
        QFontDatabase.addApplicationFontFromData(path.read_bytes())
    return application


def code_font(size: float = FONT_SIZE) -> QFont:
    start_qt()
    font = QFont(FONT_FAMILY)
    font.setPixelSize(round(size))
    # Hinting would round the advances, and text would drift from the boxes measured for it.
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    font.setStyleStrategy(QFont.StyleStrategy.PreferNoShaping | QFont.StyleStrategy.NoSubpixelAntialias)
    return font


@lru_cache(maxsize=1024)
def colour_of(theme: Theme, colour: str) -> QColor:
    return QColor(theme[colour])


def paint(painter: QPainter, shapes: Iterable[Shape], theme: Theme, scale: float = 1.0) -> None:
    """Paint the shapes. `scale` is the painter's pixels per unit; no line is drawn thinner than a pixel."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for shape in shapes:
        if type(shape) is Text:
            _paint_text(painter, shape, theme)
        elif type(shape) is Box and not shape.stroke and not shape.radius and shape.fill:
            painter.fillRect(QRectF(*shape[:4]), colour_of(theme, shape.fill))
        elif not isinstance(shape, Text):
            painter.setPen(
                _pen(theme, shape.stroke, 0 if shape.thickness * scale <= 0.9 else shape.thickness, shape.dashed)
            )
            painter.setBrush(colour_of(theme, shape.fill) if shape.fill else _NO_BRUSH)
            if isinstance(shape, Path):
                painter.drawPath(_path(shape))
            elif shape.radius:
                painter.drawRoundedRect(QRectF(*shape[:4]), shape.radius, shape.radius)
            else:
                painter.drawRect(QRectF(*shape[:4]))


_NO_BRUSH = Qt.BrushStyle.NoBrush


def _paint_text(painter: QPainter, text: Text, theme: Theme) -> None:
    layout, rise = _laid_out(text.spans, theme)
    if text.size == FONT_SIZE:
        layout.draw(painter, QPointF(text.x, text.y + rise))
        return
    painter.save()
    painter.translate(text.x, text.y)
    painter.scale(text.size / FONT_SIZE, text.size / FONT_SIZE)
    layout.draw(painter, QPointF(0, rise))
    painter.restore()


@lru_cache(maxsize=4096)
def _laid_out(spans: Spans, theme: Theme) -> tuple[QTextLayout, float]:
    """Return the laid-out line, and the offset from a row's top that puts its baseline in place."""
    layout = QTextLayout("".join(span.text for span in spans), _base_font())
    formats, start = [], 0
    for span in spans:
        part = QTextLayout.FormatRange()
        part.start = start
        part.length = len(span.text) if span.text.isascii() else len(span.text.encode("utf-16-le", "replace")) // 2
        part.format = _format(theme, span.colour, span.bold)
        formats.append(part)
        start += part.length
    layout.setFormats(formats)
    layout.setCacheEnabled(True)
    layout.beginLayout()
    line = layout.createLine()
    layout.endLayout()
    return layout, BASELINE - line.ascent() if line.isValid() else 0


_base_font = cache(code_font)


@lru_cache(maxsize=256)
def _format(theme: Theme, colour: str, bold: bool) -> QTextCharFormat:
    style = QTextCharFormat()
    style.setForeground(colour_of(theme, colour))
    if bold:
        style.setFontWeight(QFont.Weight.Bold)
    return style


@lru_cache(maxsize=512)
def _pen(theme: Theme, colour: str | None, thickness: float, dashed: bool) -> QPen:
    if colour is None:
        return QPen(Qt.PenStyle.NoPen)
    pen = QPen(colour_of(theme, colour), thickness, c=Qt.PenCapStyle.FlatCap, j=Qt.PenJoinStyle.RoundJoin)
    if dashed:
        pen.setDashPattern(list(DASHES))
    return pen


@lru_cache(maxsize=4096)
def _path(shape: Path) -> QPainterPath:
    path = QPainterPath(QPointF(*shape.start))
    for segment in shape.segments:
        (path.lineTo if len(segment) == 2 else path.quadTo if len(segment) == 4 else path.cubicTo)(*segment)
    if shape.fill:
        path.closeSubpath()
    return path
