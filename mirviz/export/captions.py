"""Draw the title, legend and caption of a picture, wrapped to a given width."""

import textwrap
from collections.abc import Iterable, Sequence

from mirviz.draw.legend import legend_picture
from mirviz.draw.picture import Drawing, LegendKey, Picture
from mirviz.draw.shapes import FONT_SIZE, LINE, Span, Spans, Text, text_width
from mirviz.export.figure import Figure
from mirviz.export.markdown import markdown_drawing
from mirviz.export.scene import Scene

_TITLE_SIZE = 14.0
_CAPTION_SIZE = 11.0
_SMALL_SIZE = 10.5
_BETWEEN_PARAGRAPHS = 4.0


def title_parts(figure: Figure, scene: Scene) -> tuple[str, str]:
    """Return the title's bold part and the rest. Slides name their step even under the user's own title."""
    if figure.title is None:
        return scene.title, scene.subtitle
    return figure.title, scene.subtitle if figure.title and figure.slides else ""


def page_title(figure: Figure, scene: Scene) -> str:
    """Return the page's title on one line, for a viewer's title bar."""
    return " · ".join(filter(None, title_parts(figure, scene))) or scene.title


def title_drawing(figure: Figure, scene: Scene, room: float) -> Drawing:
    name, subtitle = title_parts(figure, scene)
    drawing, spans = Drawing(), (Span(name, "ink", True), Span(f"  {subtitle}", "muted"))
    if name and subtitle and text_width(spans, _TITLE_SIZE) <= room:
        _add_line(drawing, spans, _TITLE_SIZE)
        drawing.height += _BETWEEN_PARAGRAPHS
    else:
        _add_paragraphs(drawing, name.splitlines(), room, "ink", _TITLE_SIZE, bold=True)
        _add_paragraphs(drawing, filter(None, [subtitle]), room, "muted", FONT_SIZE)
    return drawing


def legend_drawing(figure: Figure, pictures: Sequence[Picture], room: float) -> Drawing:
    keys = dict.fromkeys(key for picture in pictures for key in picture.legend if figure.legend)
    return legend_picture([line for key in keys for line in _wrapped(key, room)], room)


def caption_drawing(scene: Scene, room: float, items: int) -> Drawing:
    drawing = markdown_drawing(scene.markdown, room, _CAPTION_SIZE) if scene.markdown else Drawing()
    _add_paragraphs(drawing, scene.caption, room, "ink", _CAPTION_SIZE)
    _add_paragraphs(drawing, (fact.text for fact in scene.first_items(items)), room, "ink", _SMALL_SIZE, bullet="· ")
    _add_paragraphs(drawing, scene.cautions, room, "muted", _SMALL_SIZE)
    return drawing


def _wrapped(key: LegendKey, room: float) -> list[LegendKey]:
    """Split a legend key that is too long for a row into several, of which only the first has a sample."""
    columns = int(room / text_width("x", _SMALL_SIZE)) - max(len(key.mark), 3) - 3
    first, *rest = textwrap.wrap(key.meaning, max(columns, 8)) or [""]
    return [key._replace(meaning=first), *(LegendKey(line, key.colour, "text", " " * len(key.mark)) for line in rest)]


def _add_paragraphs(
    drawing: Drawing, texts: Iterable[str], room: float, colour: str, size: float, bold: bool = False, bullet: str = ""
) -> None:
    columns = int(room / text_width("x", size))
    wrapper = textwrap.TextWrapper(columns, bullet, " " * len(bullet), break_on_hyphens=False)
    for text in texts:
        for line in wrapper.wrap(text):
            _add_line(drawing, (Span(line, colour, bold),), size)
        drawing.height += _BETWEEN_PARAGRAPHS


def _add_line(drawing: Drawing, spans: Spans, size: float) -> None:
    drawing.parts.append(Text(0, drawing.height, spans, size))
    drawing.width = max(drawing.width, text_width(spans, size))
    drawing.height += LINE * size / FONT_SIZE
