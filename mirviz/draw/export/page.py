"""Lay scenes out as pages: the title, the pictures, the legend, the caption.

All pages of a story have one size, and their pictures one place and scale, so that nothing jumps when a page turns.
Only pictures shrink to fit a width; the words around them keep their size and wrap.
"""

import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mirviz.draw.export.figure import Figure
from mirviz.draw.export.scene import Scene, step_words
from mirviz.draw.legend import legend_picture
from mirviz.draw.picture import Drawing, Picture
from mirviz.draw.shapes import FONT_SIZE, LINE, Box, Span, Text, label, text_width

_MARGIN = 14.0
#: A column has margins of its own.
_COLUMN_MARGIN = 2.0
_GAP = 8.0
_BETWEEN = 16.0
_HEADING = 22.0
_TITLE_SIZE = 14.0
_CAPTION_SIZE = 11.0
_CAUTION_SIZE = 10.5
#: Words make a page this wide before they wrap, and however wide the page is, their lines are no longer than that.
_WORDS_WIDTHS = (560.0, 1100.0)


class Layer(NamedTuple):
    picture: Picture
    x: float
    y: float
    scale: float = 1.0


@dataclass(frozen=True)
class Page:
    width: float
    height: float
    layers: tuple[Layer, ...]
    title: str


class Arrangement(NamedTuple):
    """The pictures of each scene, and whether before stands above after rather than beside it."""

    pictures: Sequence[Sequence[Picture]]
    stacked: bool = False

    @property
    def widths(self) -> list[float]:
        return [max(picture.width for picture in column) for column in zip(*self.pictures, strict=True)]

    @property
    def heights(self) -> list[float]:
        return [max(picture.height for picture in column) for column in zip(*self.pictures, strict=True)]

    def scale_for(self, page_width: float | None) -> float:
        """How far the pictures shrink to fit. They never grow."""
        if page_width is None:
            return 1.0
        room, widths = page_width - 2 * _COLUMN_MARGIN, self.widths
        share = room / max(*widths, 1) if self.stacked else (room - _BETWEEN * (len(widths) - 1)) / max(sum(widths), 1)
        return min(share, 1.0)


def title_of(figure: Figure, scene: Scene) -> tuple[str, str]:
    """The part in bold, and the rest. A story's pages say which they are even under a title of the user's own."""
    if figure.title is None:
        return scene.viewpoints[-1].function.name, scene.moment
    return figure.title, scene.moment if figure.title and figure.slides else ""


def lay_out(figure: Figure, scenes: Sequence[Scene], arrangement: Arrangement, words: bool = True) -> list[Page]:
    """Without `words` there is no title, caution or caption: a web page sets those itself."""
    scale, fixed = arrangement.scale_for(figure.page_width), figure.page_width
    margin = _COLUMN_MARGIN if fixed else _MARGIN
    widths = [width * scale for width in arrangement.widths]
    across = max(widths) if arrangement.stacked else sum(widths) + _BETWEEN * (len(widths) - 1)
    room = fixed - 2 * margin if fixed else max(_WORDS_WIDTHS[0], min(across, _WORDS_WIDTHS[1]))
    heads = [_head(figure, scene, room) if words else Drawing() for scene in scenes]
    feet = [
        _foot(figure, scene, pictures, room, words)
        for scene, pictures in zip(scenes, arrangement.pictures, strict=True)
    ]
    width = fixed or 2 * margin + max(
        across, *(part.width for parts in feet for part in parts), *(h.width for h in heads)
    )
    top = margin + max(head.height for head in heads)
    places, bottom = _places(arrangement, scale, (width - across) / 2, top)
    height = bottom + max(sum(_GAP + part.height for part in parts) for parts in feet) + margin

    pages = []
    for scene, pictures, head, parts in zip(scenes, arrangement.pictures, heads, feet, strict=True):
        layers = [Layer(head, margin, margin)]
        for viewpoint, picture, (x, y), pane in zip(scene.viewpoints, pictures, places, widths, strict=True):
            if len(pictures) > 1:
                layers.append(Layer(_heading(step_words(viewpoint), pane), x, y - _HEADING))
            layers.append(Layer(picture, x, y, scale))
        y = bottom
        for part in parts:
            layers.append(Layer(part, margin, y + _GAP))
            y += _GAP + part.height
        title = " · ".join(filter(None, title_of(figure, scene))) or scene.viewpoints[-1].function.name
        pages.append(Page(width, height, tuple(layers), title))
    return pages


def _places(arrangement: Arrangement, scale: float, x: float, y: float) -> tuple[list[tuple[float, float]], float]:
    """Each picture's top left corner, and the bottom of the lowest."""
    heading = _HEADING + _GAP / 2 if len(arrangement.widths) > 1 else 0
    places, bottom = [], y
    for width, height in zip(arrangement.widths, arrangement.heights, strict=True):
        places.append((x, y + heading))
        bottom = max(bottom, y + heading + height * scale)
        x, y = (x, bottom) if arrangement.stacked else (x + width * scale + _BETWEEN, y)
    return places, bottom


def _heading(text: str, width: float) -> Drawing:
    size = min(FONT_SIZE, FONT_SIZE * width / text_width(text))
    return Drawing(width, _HEADING, [label(0, 0, text, "ink", size, True), Box(0, LINE + 2, width, 0.8, "border")])


def _head(figure: Figure, scene: Scene, room: float) -> Drawing:
    name, moment = title_of(figure, scene)
    drawing = Drawing()
    spans = (Span(name, "ink", True), Span(f"  {moment}", "muted"))
    if name and moment and text_width(spans, _TITLE_SIZE) <= room:
        _add_line(drawing, spans, _TITLE_SIZE)
    else:
        _add_paragraphs(drawing, name.splitlines(), room, "ink", _TITLE_SIZE, True)
        _add_paragraphs(drawing, [moment], room, "muted", FONT_SIZE)
    return drawing


def _foot(figure: Figure, scene: Scene, pictures: Sequence[Picture], room: float, words: bool) -> list[Drawing]:
    legend = legend_picture([key for picture in reversed(pictures) for key in picture.legend if figure.legend], room)
    text = Drawing()
    if words:
        _add_paragraphs(text, scene.caption, room, "ink", _CAPTION_SIZE)
        _add_paragraphs(text, scene.cautions, room, "muted", _CAUTION_SIZE)
    return [part for part in (legend, text) if part.parts]


def _add_paragraphs(
    drawing: Drawing, paragraphs: Iterable[str], room: float, colour: str, size: float, bold: bool = False
) -> None:
    for paragraph in paragraphs:
        indent = "  " if paragraph.startswith("· ") else ""
        columns = int(room / text_width("x", size))
        for line in textwrap.wrap(paragraph, columns, subsequent_indent=indent, break_on_hyphens=False):
            _add_line(drawing, (Span(line, colour, bold),), size)


def _add_line(drawing: Drawing, spans: tuple[Span, ...], size: float) -> None:
    drawing.parts.append(Text(0, drawing.height, spans, size))
    drawing.width = max(drawing.width, text_width(spans, size))
    drawing.height += LINE * size / FONT_SIZE
