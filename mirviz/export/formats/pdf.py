"""PDF with real text and an embedded font. Qt stamps the time and a random id on it; both are taken out again."""

import hashlib
import math
import re
from itertools import product

from PySide6.QtCore import QBuffer, QHashSeed, QIODevice, QMarginsF, QSizeF
from PySide6.QtGui import QPageSize, QPainter, QPdfWriter, QTransform

from mirviz.draw.painter import start_qt
from mirviz.export.document import ExportDocument
from mirviz.export.figure import POINTS_PER_UNIT
from mirviz.export.formats.painting import paint_page

#: 200 inches, the most that the format promises and that Acrobat shows.
MOST_POINTS = 14_400
#: For a unit. Poppler, which many viewers use, stops searching a page that is full of characters under 3 points wide.
_LEAST_POINTS = 0.42
#: The units that two sheets of one picture have in common, so that each line is whole on one of them.
_OVERLAP = 60.0
#: A page has no pixels, so no line is too thin for it.
_FINE = 1e6
_NO_METADATA = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"/>'
_DATES = re.compile(rb"(?:^/(?:CreationDate|ModDate) \(D:[\dZ+'-]+\)\n)+", re.MULTILINE)
#: In the index at the file's end: where each object starts, and where the index does.
_OFFSETS = re.compile(rb"\d{10}(?= \d{5} n)|(?<=startxref\n)\d+")


def write_pdf(document: ExportDocument) -> bytes:
    pages = document.pages()
    width, height = pages[0].width, pages[0].height
    points = min(POINTS_PER_UNIT, MOST_POINTS / max(width, height))
    if len(pages) == 1:
        points = max(points, _LEAST_POINTS)
    (lefts, width), (tops, height) = (_sheets(side, MOST_POINTS / points) for side in (width, height))
    if points < POINTS_PER_UNIT:
        sheets = len(lefts) * len(tops)
        cut = f", and runs over {sheets} pages; SVG has no such limit" if sheets > 1 else ""
        document.remarks.append(f"to fit PDF's 200 inches the picture is shrunk to {points / POINTS_PER_UNIT:.0%}{cut}")
    start_qt()
    QHashSeed.setDeterministicGlobalSeed()  # the fonts are written in the order of a hash table
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setResolution(72)
    writer.setDocumentXmpMetadata(_NO_METADATA)
    writer.setCreator("mirviz")
    writer.setTitle(document.title if pages[1:] else pages[0].title)
    # Qt's pages are whole points across.
    size = QSizeF(max(round(width * points), 3), max(round(height * points), 3))
    writer.setPageSize(QPageSize(size, QPageSize.Unit.Point, "figure", QPageSize.SizeMatchPolicy.ExactMatch))
    writer.setPageMargins(QMarginsF())
    with QPainter(writer) as painter:
        for number, (page, top, left) in enumerate(product(pages, tops, lefts)):
            if number:
                writer.newPage()
            painter.setTransform(QTransform.fromScale(points, points).translate(-left, -top))
            paint_page(painter, page, document.theme, _FINE)
    return _reproducible(bytes(buffer.data().data()))


def _sheets(length: float, most: float) -> tuple[list[float], float]:
    """Split a length into overlapping sheets. Return where each starts, and their common length."""
    count = max(math.ceil((length - _OVERLAP) / (most - _OVERLAP) - 1e-9), 1)
    stride = (length - _OVERLAP) / count
    return [number * stride for number in range(count)], stride + _OVERLAP


def _reproducible(pdf: bytes) -> bytes:
    dates = _DATES.search(pdf)
    start, end = dates.span() if dates else (0, 0)
    body, _, index = (pdf[:start] + pdf[end:]).rpartition(b"\nxref")

    def moved(offset: re.Match[bytes]) -> bytes:
        was = int(offset[0])
        return b"%010d" % (was - (end - start) if was > start else was)

    digest = b"<%b>" % hashlib.sha256(body).hexdigest()[:32].encode()
    return body + b"\nxref" + re.sub(rb"<[0-9a-fA-F]+>", digest, _OFFSETS.sub(moved, index))
