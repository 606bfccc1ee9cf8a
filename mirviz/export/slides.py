"""Lay scenes out as 16:9 slides, with the text beside a tall picture and under a wide one.

Where a picture would have to shrink, the page grows instead, so that its text keeps a size that viewers can zoom to.
A graph that is too small to read then serves as a map, beside a close-up of the blocks that the step changed.
"""

from collections.abc import Sequence
from typing import NamedTuple

from mirviz.draw.picture import Drawing
from mirviz.export.captions import caption_drawing, legend_drawing, title_drawing
from mirviz.export.close_up import blocks_to_enlarge, close_up, has_close_ups
from mirviz.export.figure import Figure
from mirviz.export.page import Arrangement, Layer, Page, page_title
from mirviz.export.scene import Scene
from mirviz.layout import Rect

SLIDE = (960.0, 540.0)
#: A slide that had to grow this much for its picture cannot be read from the back row.
CROWDED = 1.8
_MARGIN = 20.0
_GAP = 10.0
#: The width of the words beside a picture, of those beside a map and a close-up, and of that map.
_COLUMN, _NARROW_COLUMN, _MAP = 340.0, 290.0, 190.0
_CLOSE_UP = Rect(_MARGIN + _MAP + _GAP, _MARGIN, 410.0, SLIDE[1] - 2 * _MARGIN)
#: How much larger than in a figure the words are, and the most that a picture is.
_WORDS = 1.2
_MOST_SCALE = 1.6


class _Plan(NamedTuple):
    scale: float
    #: The left, top, width and height of the pictures' room.
    room: tuple[float, float, float, float]
    words: list[list[Layer]]


def lay_out_slides(figure: Figure, scenes: Sequence[Scene], arrangement: Arrangement) -> list[Page]:
    plans = (_plan(figure, scenes, arrangement, column) for column in (None, _COLUMN))
    scale, (left, top, width, height), words = max(plans, key=lambda plan: plan.scale)
    chosen: list[tuple[Scene, list[int]]] = []
    if scale * CROWDED < 1 and has_close_ups(scenes, arrangement):
        pictures = (picture for (picture,) in arrangement.pictures)
        chosen = [blocks_to_enlarge(scene, picture, _CLOSE_UP) for scene, picture in zip(scenes, pictures, strict=True)]
        _, (left, top, _, height), words = _plan(figure, [scene for scene, _ in chosen], arrangement, _NARROW_COLUMN)
        scale, width = arrangement.scale_to_fit(_MAP, height), _MAP
    across, down = arrangement.size(scale)
    x, y = left + (width - across) / 2, top + (height - down) / 2
    growth = max(1 / scale, 1.0)
    pages = []
    for number, scene in enumerate(scenes):
        layers = (*words[number], *arrangement.layers(number, scene, x, y, scale))
        layers += tuple(close_up(chosen[number][1], layers[-1], _CLOSE_UP)) if chosen else ()
        grown = tuple(Layer(each.picture, each.x * growth, each.y * growth, each.scale * growth) for each in layers)
        pages.append(Page(SLIDE[0] * growth, SLIDE[1] * growth, grown, page_title(figure, scene)))
    return pages


def _plan(figure: Figure, scenes: Sequence[Scene], arrangement: Arrangement, column: float | None) -> _Plan:
    """Plan a slide with its text in a column of this width, or for None under the picture."""
    width, height = (side - 2 * _MARGIN for side in SLIDE)
    line = (column or width) / _WORDS
    titles = [title_drawing(figure, scene, line) for scene in scenes]
    legends = [legend_drawing(figure, pictures, line) for pictures in arrangement.pictures]
    title_height, legend_height = (max(part.height for part in parts) * _WORDS for parts in (titles, legends))
    spare = (height - title_height - legend_height - 2 * _GAP if column else height / 5) / _WORDS
    captions = [_caption(scene, line, spare) for scene in scenes]
    caption_height = max(caption.height for caption in captions) * _WORDS
    legend_top = _MARGIN + height - legend_height
    if column:
        left, caption_top = _MARGIN + width - column, _MARGIN + title_height + _GAP
        room = (_MARGIN, _MARGIN / 2, width - column - 2 * _GAP, height + _MARGIN)
    else:
        left, caption_top = _MARGIN, legend_top - _GAP - caption_height
        room = (_MARGIN, _MARGIN + title_height, width, caption_top - _GAP - _MARGIN - title_height)
    words = [
        [Layer(part, left, top, _WORDS) for part, top in zip(parts, (_MARGIN, caption_top, legend_top), strict=True)]
        for parts in zip(titles, captions, legends, strict=True)
    ]
    return _Plan(min(arrangement.scale_to_fit(*room[2:]), _MOST_SCALE), room, words)


def _caption(scene: Scene, line: float, spare: float) -> Drawing:
    """Draw the caption with as many of the step's events as fit in `spare`."""
    for items in range(min(len(scene.items), 8), 1, -1):
        if (caption := caption_drawing(scene, line, items)).height <= spare:
            return caption
    return caption_drawing(scene, line, 1)
