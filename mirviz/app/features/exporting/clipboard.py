"""Put a figure on the clipboard, as a picture and as SVG."""

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from mirviz.export import Export


def put_on_clipboard(png: Export, svg: Export) -> str:
    """Put both formats on the clipboard, and return a message for the user."""
    data, image = QMimeData(), QImage.fromData(png.data)
    data.setImageData(image)
    data.setData("image/png", png.data)
    data.setData("image/svg+xml", svg.data)
    QApplication.clipboard().setMimeData(data)
    return "; ".join((f"Copied a picture of {image.width():,} × {image.height():,} pixels", *png.remarks))
