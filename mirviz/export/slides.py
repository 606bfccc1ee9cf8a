"""Lay scenes out as slides of 13.33 by 7.5 inches, with the words beside tall pictures and under wide ones.

Scenes of one function share a layout, so that nothing jumps when a slide turns. Where that would make the type too
small, each is laid out alone: whole, then folded, and at last as an excerpt.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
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
from mirviz.export.panes import draw_panes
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
_COLUMNS, _ALONE, _TOGETHER = (560.0, 440.0, 340.0), (900, 600, 400), (300, 440, 640)
#: A plan that comes later in the order of preference has to gain this much in scale.
_WORTH_IT = 1.08
#: Code with more lines or blocks is not legible on a slide in any layout, so none is tried.
_MOST_LINES, _MOST_BLOCKS = 120, 30
#: The room for an excerpt: alone, and among other views.
_EXCERPT, _EXCERPT_AMONG_OTHERS = (874.0, 620.0), (560.0, 440.0)
_MOST_ITEMS = 8


class Slide(NamedTuple):
    page: Page
    arrangement: Arrangement
    #: The size of the code, or of the caption if that is smaller.
    points: float
    is_excerpt: bool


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
    if figure.fold_unchanged is False:
        return _pages(figure, whole or _best(figure, [scene], draw_panes([scene.panes])))
    room = _EXCERPT_AMONG_OTHERS if one.panes[1:] else _EXCERPT
    code = {pane: excerpt_picture(pane.viewpoint, room, not one.panes[1:]) for pane in one.panes if pane.view == "cfg"}
    plans = (
        _best(figure, [one], [[code.get(pane) or draw_panes([[pane]], width)[0][0] for pane in one.panes]])
        for width in (_TOGETHER if len(code) < len(one.panes) else _TOGETHER[:1])
    )
    plan = _preferred(list(plans))
    # Another view may be what is too large.
    return _pages(figure, whole) if whole and whole.scale * _WORTH_IT >= plan.scale else _pages(figure, plan, True)


def _whole(figure: Figure, scenes: Sequence[Scene]) -> _Plan | None:
    """Return the best plan that draws every pane as it is, or None if the code is far too large for that."""
    rows = [scene.panes for scene in scenes]
    for viewpoint in (pane.viewpoint for row in rows for pane in row if pane.view == "cfg"):
        markup = viewpoint.markup
        blocks = [block for block in viewpoint.function.blocks if not markup.only or block.id in markup.only]
        lines = sum(len(set(block.ids) - markup.hidden) for block in blocks if block.id not in markup.folded)
        if not markup.regions and (len(blocks) > _MOST_BLOCKS or lines > _MOST_LINES):
            return None
    views = {pane.view for pane in rows[0]}
    if views <= {"cfg"}:
        attempts = [(SLIDE[0], wrap) for wrap in (None, 54, 40)]
    else:
        attempts = [(width, 46 if "cfg" in views else None) for width in (_TOGETHER if rows[0][1:] else _ALONE)]
    return _preferred([_best(figure, scenes, draw_panes(rows, *attempt)) for attempt in attempts])


def _preferred(plans: Sequence[_Plan]) -> _Plan:
    most = max(plan.arrangement.scale for plan in plans)
    goal = max(most / _WORTH_IT, _LEGIBLE * (most >= _LEGIBLE))
    return next(plan for plan in plans if plan.arrangement.scale >= goal)


def _best(figure: Figure, scenes: Sequence[Scene], pictures: Sequence[Sequence[Picture]]) -> _Plan:
    if not pictures[0]:
        return _plan(figure, scenes, pictures, _WIDTH, True)
    choices = [*((column, True) for column in _COLUMNS), (None, True), *((column, False) for column in _COLUMNS)]
    plans = [_plan(figure, scenes, pictures, *choice) for choice in choices]
    roomy = [plan for plan in plans if all(caption.scale >= _CAPTIONS[-2] for _, caption, _ in plan.words)]
    return _preferred(roomy) if roomy else max(plans, key=lambda plan: plan.scale)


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


def _pages(figure: Figure, plan: _Plan, is_excerpt: bool = False) -> Iterator[Slide]:
    arrangement = plan.arrangement
    for number, (scene, (title, *words)) in enumerate(zip(arrangement.scenes, plan.words, strict=True)):
        page = Page(*SLIDE, (title, *arrangement.layers(number, plan.room), *words), page_title(figure, scene))
        yield Slide(page, arrangement, plan.scale * FONT_SIZE * POINTS_PER_UNIT, is_excerpt)
