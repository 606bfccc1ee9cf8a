"""The document that a format writes: the scenes, with their pictures and pages made on demand."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from math import inf

from mirviz.draw.cfg.card_cache import CardCache
from mirviz.draw.cfg.graph import GraphPicture
from mirviz.draw.cfg.visible_graph import visible_graph
from mirviz.draw.overlays import marks_for
from mirviz.draw.picture import Picture
from mirviz.draw.shapes import FONT_SIZE, Text
from mirviz.draw.theme import Theme, theme_named
from mirviz.draw.views import picture_of
from mirviz.export.close_up import has_close_ups
from mirviz.export.figure import POINTS_PER_UNIT, VIEWS_WITH_LAYOUTS, VIEWS_WITH_PARTS, Figure, SpellOptions
from mirviz.export.page import Arrangement, Page, column_room, lay_out
from mirviz.export.scene import scene_sequence, single_scene
from mirviz.export.slides import CROWDED, SLIDE, lay_out_slides
from mirviz.view.viewpoint import DOT, Viewpoint
from mirviz.wording import listed

LEAST_POINTS = 7.0
_WRAPS = (64, 54, 46, 40, 35, 30, 26, 22)
#: Wrapping makes a figure taller, so it has to gain this much in scale.
_WORTH_WRAPPING = 1.04
#: A picture that must shrink more than this is past saving by wrapping.
_TOO_SMALL_TO_WRAP = 0.15


class ExportDocument:
    def __init__(self, figure: Figure, viewpoint: Viewpoint, is_sequence: bool, spell: SpellOptions) -> None:
        self.spell = spell
        self.figure = replace(figure, slides=is_sequence)
        self.scenes = scene_sequence(figure, viewpoint) if is_sequence else [single_scene(figure, viewpoint)]
        self.theme = _figure_theme(figure.theme)
        #: For the user; a format may add its own.
        self.remarks: list[str] = []
        of_the_cfg: tuple[str, ...] = ("note", "highlight", "arrow", "label", "fold", "hide")
        of_the_cfg += () if figure.view in VIEWS_WITH_PARTS else ("loop", "around")
        of_the_cfg += ("layout",) if figure.layout == DOT and figure.view not in VIEWS_WITH_LAYOUTS else ()
        if figure.view != "cfg" and (unused := [f"--{name}" for name in of_the_cfg if getattr(figure, name)]):
            self.remarks.append(f"the {figure.view} view takes no notice of {listed(unused, 8)}")

    def pages(self) -> list[Page]:
        if self.figure.width or not self.figure.slides:
            return lay_out(self.figure, self.scenes, self.arrangement)
        pages = lay_out_slides(self.figure, self.scenes, self.arrangement)
        if pages[0].width > CROWDED * SLIDE[0]:
            but = ", so the blocks that change most are shown enlarged" * has_close_ups(self.scenes, self.arrangement)
            self.remarks.append(f"the whole picture is too large to read from a slide{but}{self._or_a_part}")
        return pages

    @property
    def _or_a_part(self) -> str:
        options = self.spell("loop", "around", "blocks")
        return f"; show a part with {options}" if self.figure.view in VIEWS_WITH_PARTS else ""

    @cached_property
    def arrangement(self) -> Arrangement:
        width = self.figure.page_width
        tried = [self._arrange(None)]
        if any(isinstance(each, GraphPicture) and each.lacks_splines for row in tried[0].pictures for each in row):
            self.remarks.append(
                f"the graph is too large for Graphviz's splines, so it stays orthogonal{self._or_a_part}"
            )
        if width is None:
            return tried[0]
        legible = 1.0
        if tried[0].scale_for(width) > _TOO_SMALL_TO_WRAP:
            least = min(_sizes(tried[0].pictures[-1]), default=FONT_SIZE)
            legible = min(LEAST_POINTS / _points(1, least), 1.0)
            for wrap in _WRAPS if self.figure.wrap is None and self.figure.view == "cfg" else ():
                if tried[-1].scale_for(width) >= legible:
                    break
                tried.append(self._arrange(wrap))
        best = _largest(tried, width, legible)
        if best.has_headings and _points(best.scale_for(width)) < LEAST_POINTS:
            best = _largest([replace(each, stacked=True) for each in tried], width, legible)
            self.remarks.append(f"before stands above after: side by side they do not fit {self.figure.width}")
        self._check_text_size(best.pictures[-1], best.scale_for(width))
        return best

    def _arrange(self, wrap: int | None) -> Arrangement:
        width = self.figure.page_width or (self.figure.slides and SLIDE[0])
        rows = [[replace(each, wrap=wrap or each.wrap) for each, _ in scene.panes] for scene in self.scenes]
        view = self.figure.view
        sizes = (
            _largest_boxes(each for row in rows for each in row) if view == "cfg" and (rows[1:] or rows[0][1:]) else {}
        )
        max_width = int(column_room(width)) if width else inf
        return Arrangement(
            [
                [
                    picture_of(view, replace(each, is_figure=True, max_width=max_width or inf, least_sizes=sizes))
                    for each in row
                ]
                for row in rows
            ]
        )

    def _check_text_size(self, pictures: Sequence[Picture], scale: float) -> None:
        sizes = [round(_points(scale, size), 1) for size in _sizes(pictures)]
        if sizes and min(sizes) < LEAST_POINTS:
            usual = Counter(sizes).most_common(1)[0][0]
            smallest = f", and the smallest {min(sizes)} pt" if min(sizes) < usual else ""
            self.remarks.append(
                f"at {self.figure.width} the type falls under {LEAST_POINTS:g} pt: most is {usual} pt{smallest}"
                + self._or_a_part
            )


def _points(scale: float, size: float = FONT_SIZE) -> float:
    return size * scale * POINTS_PER_UNIT


def _sizes(pictures: Sequence[Picture]) -> list[float]:
    return [shape.size for picture in pictures for shape in picture.all_shapes() if isinstance(shape, Text)]


def _largest(arrangements: Sequence[Arrangement], width: float, legible: float) -> Arrangement:
    """Return the arrangement with the longest lines that is legible, or else nearly as large as any."""
    most = max(each.scale_for(width) for each in arrangements)
    goal = legible if most >= legible else most / _WORTH_WRAPPING
    return next(each for each in arrangements if each.scale_for(width) >= goal)


def _largest_boxes(viewpoints: Iterable[Viewpoint]) -> dict[int, tuple[float, float]]:
    """Return each block's largest size. With these sizes, the layout moves only when the edges change."""
    sizes: dict[int, tuple[float, float]] = {}
    card_cache = None
    for viewpoint in viewpoints:
        card_cache = CardCache(
            viewpoint, visible_graph(viewpoint.function, viewpoint.markup), marks_for(viewpoint).layout, card_cache
        )
        for node, card in card_cache.cards.items():
            width, height = sizes.get(node, (0, 0))
            sizes[node] = (max(width, card.width), max(height, card.height))
    return sizes


@cache
def _figure_theme(name: str) -> Theme:
    """Return a theme for figures: a light one gets a white page instead of the window's grey."""
    theme = theme_named(name)
    return theme if theme.dark else replace(theme, colours={**theme.colours, "page": theme["card"]})
