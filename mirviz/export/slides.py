"""Lay scenes out as slides of 13.33 by 7.5 inches, with the words beside tall pictures and under wide ones.

Scenes of one function share a layout, so that nothing jumps when a slide turns. Where that would make the type too
small, each is laid out alone: whole, then folded, and at last as an excerpt.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, groupby, islice, product
from operator import attrgetter
from typing import NamedTuple

from mirviz.draw.picture import Drawing, Picture
from mirviz.draw.shapes import FONT_SIZE
from mirviz.export.arrangement import Arrangement, Layer, arrange
from mirviz.export.captions import caption_drawing, legend_drawing, page_title, title_drawing
from mirviz.export.excerpt import excerpt_picture
from mirviz.export.figure import MERGED, POINTS_PER_UNIT, Figure
from mirviz.export.fitting import shortened_forms
from mirviz.export.folding import merged
from mirviz.export.page import Page
from mirviz.export.panes import Pane, draw_panes
from mirviz.export.scene import Scene, series
from mirviz.layout import Rect

SLIDE = (1280.0, 720.0)
LEAST_SLIDE_POINTS = 9.0
_LEGIBLE = LEAST_SLIDE_POINTS / (FONT_SIZE * POINTS_PER_UNIT)
_MARGIN, _GAP = 26.0, 14.0
_WIDTH, _HEIGHT = (side - 2 * _MARGIN for side in SLIDE)
#: How much larger than in a figure each part is. A caption takes the first of its scales at which it fits.
_TITLE, _HEADING, _LEGEND, _CAPTIONS, _MOST_SCALE = 1.9, 1.35, 1.3, (2.0, 1.75, 1.55, 1.35, 1.15), 2.6
#: The widths to try for a column of words, and for a view that adapts to its width, alone or among others.
_COLUMNS, _ALONE, _TOGETHER = (560.0, 440.0, 340.0), (900, 600, 400), (240, 420, 640)
#: A plan that comes later in the order of preference has to gain this much in scale.
_WORTH_IT = 1.08
#: Code with more lines or blocks is not legible on a slide in any layout, so none is tried.
_MOST_LINES, _MOST_BLOCKS = 120, 30
#: The room for an excerpt: alone, and among other views.
_EXCERPT, _EXCERPT_AMONG_OTHERS = (874.0, 620.0), (560.0, 440.0)
_EXCERPT_SCALES = (1.55, 1.34, 1.14)
#: About the room that the words leave when they stand beside the pictures, and under them.
_ROOMS = ((874.0, 660.0), (_WIDTH, 500.0))
_MOST_ITEMS = 8


class Slide(NamedTuple):
    page: Page
    arrangement: Arrangement
    #: The size of the code, or of the caption if that is smaller.
    points: float


class _Plan(NamedTuple):
    arrangement: Arrangement
    room: Rect
    #: For each scene, its title, caption and legend.
    words: list[tuple[Layer, Layer, Layer]]

    @property
    def scale(self) -> float:
        return min(self.arrangement.scale, *(caption.scale for _, caption, _ in self.words))


def lay_out_slides(figure: Figure, scenes: Sequence[Scene]) -> list[Slide]:
    scenes = [merged(scene) for scene in scenes] if figure.arrange == MERGED else scenes
    return [slide for group in series(scenes) for slide in _slides(figure, group)]


def _slides(figure: Figure, scenes: Sequence[Scene]) -> Iterator[Slide]:
    has_code = any(pane.view == "cfg" for pane in scenes[0].panes)
    plan = _whole(figure, [next(shortened_forms(figure, scene, False)) for scene in scenes])
    if plan and (plan.scale >= _LEGIBLE or (len(scenes) == 1 and not has_code)):
        yield from _pages(figure, plan)
    elif len(scenes) > 1:
        same_code = [list(group) for _, group in groupby(scenes, lambda scene: id(scene.code))]
        for group in same_code if len(same_code) > 1 else ([scene] for scene in scenes):
            yield from _slides(figure, group)
    else:
        yield from _shortened(figure, scenes[0], plan)


def _shortened(figure: Figure, scene: Scene, whole: _Plan | None) -> Iterator[Slide]:
    """Lay out a scene whose code is too large as it stands."""
    one = scene if figure.arrange else merged(scene)
    forms = [
        *list(shortened_forms(figure, scene, True))[1:],
        *(shortened_forms(figure, one, True) if one != scene else ()),
    ]
    for form in forms:
        if (plan := _whole(figure, [form])) and plan.scale >= _LEGIBLE:
            return _pages(figure, plan)
    if figure.fold_unchanged is False or not (scene.code and scene.code.blocks):
        return _pages(figure, whole or _best(figure, [scene]))
    room, has_map = (_EXCERPT_AMONG_OTHERS, False) if one.panes[1:] else (_EXCERPT, True)
    code = {p: excerpt_picture(p.viewpoint, room, _EXCERPT_SCALES, has_map) for p in one.panes if p.view == "cfg"}
    plan = _best(figure, [one], code)
    # Another view may be what is too large.
    return _pages(figure, whole if whole and whole.scale * _WORTH_IT >= plan.scale else plan)


def _whole(figure: Figure, scenes: Sequence[Scene]) -> _Plan | None:
    """Return the best plan that draws every pane as it is, or None if the code is far too large for that."""
    for viewpoint in (pane.viewpoint for scene in scenes for pane in scene.panes if pane.view == "cfg"):
        markup = viewpoint.markup
        blocks = [block for block in viewpoint.function.blocks if not markup.only or block.id in markup.only]
        lines = sum(len(set(block.ids) - markup.hidden) for block in blocks if block.id not in markup.folded)
        if not markup.regions and (len(blocks) > _MOST_BLOCKS or lines > _MOST_LINES):
            return None
    return _best(figure, scenes)


def _best(figure: Figure, scenes: Sequence[Scene], drawn: Mapping[Pane, Picture] | None = None) -> _Plan:
    """Choose the form of each view, but for the panes that are `drawn` already, and then the place of the words."""
    if not scenes[0].panes:
        return _plan(figure, scenes, [()], _WIDTH, True)
    views = dict.fromkeys(pane.view for pane in scenes[0].panes)
    forms = [_forms(view, scenes, len(views) > 1, drawn or {}) for view in views]
    combined = ([list(chain(*parts)) for parts in zip(*each, strict=True)] for each in islice(product(*forms), 81))
    fitted = (
        max((arrange(scenes, each, room, _MOST_SCALE, figure.arrange) for room in _ROOMS), key=attrgetter("merit"))
        for each in combined
    )
    arrangements = list(fitted)
    pictures = arrangements[_preferred(arrangements)].pictures
    under: list[tuple[float | None, bool]] = [(None, True)]
    beside = [(column, has_banner) for has_banner in (True, False) for column in _COLUMNS]
    choices = [*under, *beside] if len(views) > 1 else [*beside[:3], *under, *beside[3:]]
    plans = [_plan(figure, scenes, pictures, *choice) for choice in choices]
    roomy = [plan for plan in plans if all(caption.scale >= _CAPTIONS[-2] for _, caption, _ in plan.words)]
    return roomy[_preferred([plan.arrangement for plan in roomy])] if roomy else max(plans, key=attrgetter("scale"))


def _forms(
    view: str, scenes: Sequence[Scene], is_among_others: bool, drawn: Mapping[Pane, Picture]
) -> list[list[list[Picture]]]:
    """Return some ways to draw a view: for each way, each scene's pictures of it."""
    rows = [[pane for pane in scene.panes if pane.view == view] for scene in scenes]
    if rows[0][0] in drawn:
        return [[[drawn[pane] for pane in row] for row in rows]]
    if view == "cfg":
        return [draw_panes(rows, wrap=wrap) for wrap in (None, 54, 40)]
    return [draw_panes(rows, width) for width in (_TOGETHER if is_among_others or rows[0][1:] else _ALONE)]


def _preferred(arrangements: Sequence[Arrangement]) -> int:
    """Return the index of the first that is nearly as large as any, and legible if any is."""
    is_any_legible = any(each.scale >= _LEGIBLE for each in arrangements)
    merits = [each.merit * (each.scale >= _LEGIBLE or not is_any_legible) for each in arrangements]
    return next(index for index, merit in enumerate(merits) if merit * _WORTH_IT >= max(merits))


def _plan(
    figure: Figure,
    scenes: Sequence[Scene],
    pictures: Sequence[Sequence[Picture]],
    column: float | None,
    has_banner: bool,
) -> _Plan:
    """Plan slides with their words in a column, or for None under the pictures. A banner is a title across the top."""
    line = column or _WIDTH
    left = _MARGIN + _WIDTH - line
    titles = [title_drawing(figure, scene, (_WIDTH if has_banner else line) / _TITLE) for scene in scenes]
    legends = [legend_drawing(figure, row, line / _LEGEND) for row in pictures]
    top = _MARGIN + max(title.height for title in titles) * _TITLE
    legend_top = _MARGIN + _HEIGHT - max(legend.height for legend in legends) * _LEGEND
    spare = max(legend_top - top - 2 * _GAP, _GAP) if column else _HEIGHT / 5
    captions, scale = _captions(scenes, line, spare, _CAPTIONS if column else _CAPTIONS[2:])
    if column:
        caption_top, picture_top = top + _GAP, top if has_banner else _MARGIN / 2
        room = Rect(_MARGIN, picture_top, _WIDTH - column - _GAP, SLIDE[1] - _MARGIN / 2 - picture_top)
    else:
        caption_top = legend_top - max(caption.height for caption in captions) * scale - _GAP / 2
        room = Rect(_MARGIN, top, _WIDTH, caption_top - _GAP / 2 - top)
    words = [
        (
            Layer(title, _MARGIN if has_banner else left, _MARGIN, _TITLE),
            Layer(caption, left, caption_top, scale),
            Layer(legend, left, _MARGIN + _HEIGHT - legend.height * _LEGEND, _LEGEND),
        )
        for title, caption, legend in zip(titles, captions, legends, strict=True)
    ]
    return _Plan(arrange(scenes, pictures, room[2:], _MOST_SCALE, figure.arrange, _HEADING), room, words)


def _captions(
    scenes: Sequence[Scene], line: float, spare: float, scales: Sequence[float]
) -> tuple[list[Drawing], float]:
    """Draw the captions at the largest scale at which all fit in `spare`, each with as many events as then fit."""

    def tallest(scale: float) -> float:
        return max(caption_drawing(scene, line / scale, 3).height for scene in scenes) * scale

    def caption(scene: Scene) -> Drawing:
        for items in range(min(len(scene.items), _MOST_ITEMS), 0, -1):
            if (drawing := caption_drawing(scene, line / scale, items)).height * scale <= spare:
                return drawing
        return caption_drawing(scene, line / scale, 0)

    usable = [each for each in scales if each >= _CAPTIONS[-2] or not any(scene.items for scene in scenes)]
    scale = next((each for each in usable if tallest(each) <= spare), usable[-1])
    captions = [caption(scene) for scene in scenes]
    return captions, min(scale, spare / max(1, *(each.height for each in captions)))


def _pages(figure: Figure, plan: _Plan) -> Iterator[Slide]:
    arrangement = plan.arrangement
    for number, (scene, (title, *words)) in enumerate(zip(arrangement.scenes, plan.words, strict=True)):
        page = Page(*SLIDE, (title, *arrangement.layers(number, plan.room), *words), page_title(figure, scene))
        yield Slide(page, arrangement, plan.scale * FONT_SIZE * POINTS_PER_UNIT)
