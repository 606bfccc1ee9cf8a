"""Lay a figure out as a page: the title, the pictures, the legend and the caption, one under another.

Only pictures shrink to fit a width or a height; the text around them keeps its size and wraps.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import inf

from mirviz.draw.picture import Drawing, Picture
from mirviz.draw.shapes import Text
from mirviz.export.arrangement import Arrangement, Layer, Size
from mirviz.export.captions import caption_drawing, legend_drawing, page_title, title_drawing
from mirviz.export.figure import POINTS_PER_UNIT, Figure
from mirviz.export.scene import Scene
from mirviz.layout import Rect

_MARGIN = 14.0
#: A paper has margins of its own.
_PAPER_MARGIN = 2.0
_GAP = 8.0
_MOST_ITEMS = 4
#: The least and the greatest width at which the title, the legend and the caption wrap.
_WORDS_WIDTHS = (480.0, 1100.0)
#: The least share of a figure's height that goes to its pictures.
_LEAST_SHARE = 0.4


@dataclass(frozen=True, eq=False)
class Page:
    width: float
    height: float
    layers: tuple[Layer, ...]
    title: str


def picture_room(figure: Figure, scene: Scene, pictures: Sequence[Picture], height: float | None) -> Size:
    """Return the room that the words leave for the pictures on a page of the figure's width and of this height."""
    margins = 2 * _margin(figure)
    width = figure.page_width - margins if figure.page_width else inf
    if height is None:
        return width, inf
    title, *below = _words(figure, scene, pictures, 0)
    words = margins + title.height + sum(part.height + _GAP for part in below if part.height)
    return width, max(height - words, height * _LEAST_SHARE)


def lay_out(figure: Figure, arrangement: Arrangement) -> Page:
    (scene,), (pictures,), (across, down) = arrangement.scenes, arrangement.pictures, arrangement.size
    margin = _margin(figure)
    title, *below = _words(figure, scene, pictures, across)
    width = figure.page_width or 2 * margin + max(across, *(part.width for part in (title, *below)))
    room = Rect(margin, margin + title.height, width - 2 * margin, down)
    layers, y = [Layer(title, margin, margin), *arrangement.layers(0, room)], room.y + down
    for part in filter(lambda part: part.height, below):
        layers.append(Layer(part, margin, y + _GAP))
        y += _GAP + part.height
    height = y + margin
    if figure.page_height and (scale := figure.page_height / height) < 1:  # the words alone nearly fill it
        layers = [Layer(each.picture, each.x * scale, each.y * scale, each.scale * scale) for each in layers]
        width, height = figure.page_width or width * scale, figure.page_height
    return Page(width, height, tuple(layers), page_title(figure, scene))


def type_sizes(layers: Iterable[Layer]) -> list[float]:
    """Return the size in points of each line of text."""
    return [
        round(shape.size * scale * POINTS_PER_UNIT, 1)
        for picture, _, _, scale in layers
        for shape in picture.all_shapes()
        if isinstance(shape, Text)
    ]


def _margin(figure: Figure) -> float:
    return _PAPER_MARGIN if figure.width or figure.height else _MARGIN


def _words(figure: Figure, scene: Scene, pictures: Sequence[Picture], across: float) -> tuple[Drawing, ...]:
    fixed = figure.page_width
    room = fixed - 2 * _PAPER_MARGIN if fixed else max(_WORDS_WIDTHS[0], min(across, _WORDS_WIDTHS[1]))
    return (
        title_drawing(figure, scene, room),
        legend_drawing(figure, pictures, room),
        caption_drawing(scene, room, _MOST_ITEMS),
    )
