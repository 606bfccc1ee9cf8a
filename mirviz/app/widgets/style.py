"""Style the widgets from the pictures' theme, and show users' text without reading it as markup."""

import html
import re
from collections.abc import Callable
from functools import cache

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication, QFrame, QHBoxLayout, QLabel, QToolButton

from mirviz.draw.painter import colour_of
from mirviz.draw.theme import Theme
from mirviz.files import RESOURCES

_LONGEST_TIP = 900
_Role = QPalette.ColorRole
_PALETTE = {
    "card": (_Role.Base, _Role.ToolTipBase, _Role.Light),
    "page": (_Role.Window, _Role.AlternateBase),
    "header": (_Role.Button, _Role.Midlight),
    "border": (_Role.Mid, _Role.Dark),
    "ink": (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText, _Role.HighlightedText),
    "faint": (_Role.PlaceholderText,),
    "chosen/22": (_Role.Highlight,),
    "chosen": (_Role.Link, _Role.LinkVisited, _Role.Accent),
}
_text_scale = 1.0


def text_scale() -> float:
    """Return how much larger than usual all text is drawn."""
    return _text_scale


def scaled(length: float) -> int:
    """Return a length in pixels that grows with the text."""
    return round(length * _text_scale)


@cache
def _system_points() -> float:
    return QApplication.font().pointSizeF()


def apply_theme(theme: Theme, scale: float) -> None:
    """Give all widgets the theme's colours, and text of `scale` times the usual size."""
    global _text_scale
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    template = (RESOURCES / "themes" / "widgets.qss").read_text("utf-8")
    style_sheet = re.sub(r"@([\w/-]+)", lambda match: theme[match[1]], template)
    style_sheet = re.sub(
        r"([\d.]+)em\b", lambda match: f"{float(match[1]) * scale * _system_points():.2f}pt", style_sheet
    )
    if application.styleSheet() == style_sheet:
        return
    _text_scale, font = scale, application.font()
    font.setPointSizeF(scale * _system_points())
    application.setFont(font)
    palette = QPalette(colour_of(theme, "header"), colour_of(theme, "page"))
    for colour, roles in _PALETTE.items():
        for role in roles:
            palette.setColor(role, colour_of(theme, colour))
    for role in _PALETTE["ink"]:
        palette.setColor(QPalette.ColorGroup.Disabled, role, colour_of(theme, "faint"))
    if not application.styleSheet():
        application.setStyle("Fusion")
    application.setPalette(palette)
    application.setStyleSheet(style_sheet)


def icon(name: str, theme: Theme) -> QIcon:
    """Return an icon of resources/icons in the theme's text colour."""
    drawing = (RESOURCES / "icons" / f"{name}.svg").read_bytes().replace(b"currentColor", theme["ink"].encode())
    pixmap = QPixmap(64, 64)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(drawing).render(painter)
    return QIcon(pixmap)


def plain_label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """Return a label that never reads its text as markup. `role` names one of the labels of widgets.qss."""
    label = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    label.setProperty("role", role)
    return label


def notice_strip(label: QLabel, role: str) -> QFrame:
    """Return a full-width strip that holds a label. `role` is `hint` or `banner`."""
    strip = QFrame()
    strip.setProperty("role", role)
    box = QHBoxLayout(strip)
    box.setContentsMargins(12, 6, 12, 6)
    box.addWidget(label)
    return strip


def tool_button(text: str, run: Callable[[], object]) -> QToolButton:
    button = QToolButton()
    button.setText(text.replace("&", "&&"))
    button.clicked.connect(lambda: run())
    return button


def plain_tip(text: str) -> str:
    """Escape text for a tooltip, which Qt reads as markup whenever it looks like markup."""
    text = text if len(text) <= _LONGEST_TIP else text[:_LONGEST_TIP] + "…"
    return f"<p style='white-space: pre-wrap'>{html.escape(text)}</p>" if text else ""
