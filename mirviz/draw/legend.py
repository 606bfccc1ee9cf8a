"""The legend: a sample of each colour and mark in a picture, with its meaning."""

from collections.abc import Iterable, Iterator

from mirviz.draw.picture import Drawing, Hit, LegendKey
from mirviz.draw.shapes import Box, Shape, arrow, centred, label, text_width
from mirviz.layout import Rect

_SIZE = 10.5
_ROW = 19.0
_SAMPLE = 24.0
_GAP = 16.0


def legend_picture(keys: Iterable[LegendKey], width: float) -> Drawing:
    """Draw the keys side by side, in as many rows as `width` makes necessary."""
    drawing = Drawing()
    x = y = 0.0
    for key in dict.fromkeys(keys):
        sample = max(_SAMPLE, text_width(key.mark, _SIZE) + 8)
        needed = sample + 6 + text_width(key.meaning, _SIZE)
        if x and x + needed > width:
            x, y = 0, y + _ROW
        drawing.parts += [
            *_sample(key, x, y + _ROW / 2, sample),
            label(x + sample + 6, y + 2, key.meaning, "muted", _SIZE),
        ]
        drawing.targets.append((Rect(x, y, needed, _ROW), Hit(key)))
        drawing.width, drawing.height = max(drawing.width, x + needed), y + _ROW
        x += needed + _GAP
    return drawing


def _sample(key: LegendKey, x: float, middle: float, width: float) -> Iterator[Shape]:
    if key.style.endswith("arrow"):
        thickness = 2.2 if key.style == "thick-arrow" else 1.3
        points = ((x, middle), (x + width, middle))
        yield from arrow(points, key.colour, thickness, key.style == "dashed-arrow", key.style == "hollow-arrow")
    elif key.style == "row":
        yield Box(x, middle - 7, width, 14, f"{key.colour}/22", radius=3)
    elif key.style.endswith("box"):
        yield Box(x + 0.5, middle - 6.5, width - 1, 13, "card", key.colour, 1.2, 3, key.style == "dashed-box")
    if key.mark:
        yield centred(x + width / 2, middle, key.mark, key.colour, _SIZE, bold=True)
