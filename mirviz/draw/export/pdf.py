"""PDF with real text and an embedded font. Qt stamps the time and a random id on it; both are taken out again."""

import hashlib
import re

from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QSizeF
from PySide6.QtGui import QPageSize, QPainter, QPdfWriter

from mirviz.draw.export.document import Document
from mirviz.draw.export.figure import POINTS_PER_UNIT
from mirviz.draw.export.painting import paint_page
from mirviz.draw.painter import start_qt

#: 200 inches, the most that the format promises and that Acrobat shows.
MOST_POINTS = 14_400
#: A page has no pixels, so no line is too thin for it.
_FINE = 1e6
_NO_METADATA = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"/>'
_DATES = re.compile(rb"^/(?:CreationDate|ModDate) \(D:[\dZ+'-]+\)$", re.MULTILINE)


def write_pdf(document: Document) -> bytes:
    pages = document.pages()
    width, height = pages[0].width, pages[0].height
    points = min(POINTS_PER_UNIT, MOST_POINTS / max(width, height))
    if points < POINTS_PER_UNIT:
        share = points / POINTS_PER_UNIT
        document.remarks.append(f"the page is shrunk to {share:.0%} to fit PDF's 200 inches; zoom in to read it")
    start_qt()
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setResolution(72)
    writer.setDocumentXmpMetadata(_NO_METADATA)
    writer.setCreator("mirviz")
    writer.setTitle(pages[0].title)
    # Qt's pages are whole points across.
    size = QSizeF(max(round(width * points), 3), max(round(height * points), 3))
    writer.setPageSize(QPageSize(size, QPageSize.Unit.Point, "figure", QPageSize.SizeMatchPolicy.ExactMatch))
    writer.setPageMargins(QMarginsF())
    with QPainter(writer) as painter:
        painter.scale(points, points)
        for number, page in enumerate(pages):
            if number:
                writer.newPage()
            paint_page(painter, page, document.theme, _FINE)
    return _reproducible(bytes(buffer.data().data()))


def _reproducible(pdf: bytes) -> bytes:
    # The dates turn into as many spaces, since the file's index holds offsets. The id comes after that index.
    body, _, trailer = _DATES.sub(lambda date: b" " * len(date[0]), pdf).rpartition(b"trailer")
    digest = hashlib.sha256(body).hexdigest()[:32].encode()
    return body + b"trailer" + re.sub(rb"<[0-9a-fA-F]+>", b"<" + digest + b">", trailer)
