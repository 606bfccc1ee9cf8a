"""Lay scenes out as pages: the title, the pictures, the legend, the caption, one under another.

All pages of a sequence have one size, and their pictures one place and scale, so that nothing jumps when a page turns.
Only pictures shrink to fit a width; the text around them keeps its size and wraps.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from mirviz.draw.picture import Drawing, Picture
from mirviz.draw.shapes import FONT_SIZE, LINE, Box, label, text_width
from mirviz.export.captions import caption_drawing, legend_drawing, title_drawing, title_parts
from mirviz.export.figure import Figure
from mirviz.export.scene import Scene

_MARGIN = 14.0
#: A column has margins of its own.
_COLUMN_MARGIN = 2.0
_GAP = 8.0
_BETWEEN = 16.0
_HEADING = 26.0
_MOST_ITEMS = 4
#: Words make a page this wide before they wrap, and however wide the page is, their lines are no longer than that.
_WORDS_WIDTHS = (480.0, 1100.0)


class Layer(NamedTuple):
    picture: Picture
    x: float
    y: float
    scale: float = 1.0


@dataclass(frozen=True, eq=False)
class Page:
    width: float
    height: float
    layers: tuple[Layer, ...]
    title: str


@dataclass(frozen=True)
class Arrangement:
    """The pictures of each scene, and whether before stands above after rather than beside it."""

    pictures: Sequence[Sequence[Picture]]
    stacked: bool = False

    @cached_property
    def _sizes(self) -> list[tuple[float, float]]:
        """For each pane, the room that its pictures take on any page."""
        panes = zip(*self.pictures, strict=True)
        return [(max(1, *(p.width for p in pane)), max(1, *(p.height for p in pane))) for pane in panes]

    @property
    def has_headings(self) -> bool:
        return len(self._sizes) > 1

    def size(self, scale: float) -> tuple[float, float]:
        widths = [width * scale for width, _ in self._sizes]
        heights = [height * scale + _HEADING * self.has_headings for _, height in self._sizes]
        return (
            (max(widths), sum(heights)) if self.stacked else (sum(widths) + _BETWEEN * (len(widths) - 1), max(heights))
        )

    def scale_to_fit(self, width: float, height: float = float("inf")) -> float:
        (least_width, least_height), (full_width, full_height) = self.size(0), self.size(1)
        across = (width - least_width) / (full_width - least_width)
        return min(across, (height - least_height) / (full_height - least_height))

    def scale_for(self, page_width: float | None) -> float:
        """Return the scale, at most 1, at which the pictures fit a page's width."""
        return 1.0 if page_width is None else min(self.scale_to_fit(column_room(page_width)), 1.0)

    def layers(self, number: int, scene: Scene, x: float, y: float, scale: float) -> Iterator[Layer]:
        heading = _HEADING * self.has_headings
        for pane, picture, (width, height) in zip(scene.panes, self.pictures[number], self._sizes, strict=True):
            if heading:
                yield Layer(_heading(pane.heading, width * scale), x, y)
            yield Layer(picture, x, y + heading, scale)
            x, y = (x, y + heading + height * scale) if self.stacked else (x + width * scale + _BETWEEN, y)


def lay_out(figure: Figure, scenes: Sequence[Scene], arrangement: Arrangement) -> list[Page]:
    scale, fixed = arrangement.scale_for(figure.page_width), figure.page_width
    margin = _COLUMN_MARGIN if fixed else _MARGIN
    across, down = arrangement.size(scale)
    room = fixed - 2 * margin if fixed else max(_WORDS_WIDTHS[0], min(across, _WORDS_WIDTHS[1]))
    titles = [title_drawing(figure, scene, room) for scene in scenes]
    legends = [legend_drawing(figure, pictures, room) for pictures in arrangement.pictures]
    captions = [caption_drawing(scene, room, _MOST_ITEMS) for scene in scenes]

    def below(top: float, parts: list[Drawing]) -> float:
        height = max(part.height for part in parts)
        return top + (height and height + _GAP)

    width = fixed or 2 * margin + max(across, *(part.width for part in (*titles, *legends, *captions)))
    top = margin + max(title.height for title in titles)
    legend_top = top + down + _GAP
    caption_top = below(legend_top, legends)
    height = below(caption_top, captions) - _GAP + margin
    return [
        Page(
            width,
            height,
            (
                Layer(titles[number], margin, margin),
                *arrangement.layers(number, scene, (width - across) / 2, top, scale),
                Layer(legends[number], margin, legend_top),
                Layer(captions[number], margin, caption_top),
            ),
            page_title(figure, scene),
        )
        for number, scene in enumerate(scenes)
    ]


def bare_pages(figure: Figure, scenes: Sequence[Scene], arrangement: Arrangement) -> list[Page]:
    """Lay out the pictures without text, for a web page. The step's own picture is the last layer."""
    scale = arrangement.scale_for(figure.page_width)
    width, height = (side + 2 * _MARGIN for side in arrangement.size(scale))
    return [
        Page(width, height, tuple(arrangement.layers(number, scene, _MARGIN, _MARGIN, scale)), scene.subtitle)
        for number, scene in enumerate(scenes)
    ]


def column_room(page_width: float) -> float:
    return page_width - 2 * _COLUMN_MARGIN


def page_title(figure: Figure, scene: Scene) -> str:
    """Return the page's title on one line, for a viewer's title bar."""
    return " · ".join(filter(None, title_parts(figure, scene))) or scene.function


def _heading(text: str, width: float) -> Drawing:
    size = min(FONT_SIZE, FONT_SIZE * width / text_width(text))
    return Drawing(width, _HEADING, [label(0, 2, text, "ink", size, True), Box(0, LINE + 4, width, 0.8, "border")])
