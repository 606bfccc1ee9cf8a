"""Make slides of scenes, and shorten the code where it would be too small to read.

Scenes of one function share a layout, so that nothing jumps when a slide turns. Where that would make the type too
small, each is laid out alone: whole, then folded, and at last as an excerpt.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from mirviz.draw.shapes import FONT_SIZE
from mirviz.export.arrangement import Arrangement
from mirviz.export.captions import page_title
from mirviz.export.excerpt import excerpt_picture
from mirviz.export.figure import MERGED, POINTS_PER_UNIT, Figure
from mirviz.export.fitting import shortened_forms
from mirviz.export.folding import merged
from mirviz.export.page import Page
from mirviz.export.scene import Scene, series
from mirviz.export.slide_plan import LEGIBLE, SLIDE, WORTH_IT, SlidePlan, best_plan

LEAST_SLIDE_POINTS = LEGIBLE * FONT_SIZE * POINTS_PER_UNIT
#: Code with more lines or blocks is not legible on a slide in any layout, so none is tried.
_MOST_LINES, _MOST_BLOCKS = 120, 30
#: The room for an excerpt: alone, and among other views.
_EXCERPT, _EXCERPT_AMONG_OTHERS = (874.0, 620.0), (480.0, 550.0)
_EXCERPT_SCALES = (1.55, 1.34, 1.14)


class Slide(NamedTuple):
    page: Page
    arrangements: Sequence[Arrangement]
    #: The size of the code, or of the caption if that is smaller.
    points: float


def lay_out_slides(figure: Figure, scenes: Sequence[Scene]) -> list[Slide]:
    scenes = [merged(scene) for scene in scenes] if figure.arrange == MERGED else scenes
    return [
        Slide(
            Page(*SLIDE, plan.layers(number), page_title(figure, scene)),
            plan.arrangements,
            plan.scale * FONT_SIZE * POINTS_PER_UNIT,
        )
        for group in series(scenes)
        for plan in _plans(figure, group)
        for number, scene in enumerate(plan.arrangements[0].scenes)
    ]


def _plans(figure: Figure, scenes: Sequence[Scene]) -> Iterator[SlidePlan]:
    has_code = any(pane.view == "cfg" for pane in scenes[0].panes)
    plan = _whole(figure, [next(shortened_forms(figure, scene, False)) for scene in scenes])
    if plan and (plan.scale >= LEGIBLE or (len(scenes) == 1 and not has_code)):
        yield plan
    elif len(scenes) > 1:
        same_code = [list(group) for _, group in groupby(scenes, lambda scene: id(scene.code))]
        for group in same_code if len(same_code) > 1 else ([scene] for scene in scenes):
            yield from _plans(figure, group)
    else:
        yield _shortened(figure, scenes[0], plan)


def _shortened(figure: Figure, scene: Scene, whole: SlidePlan | None) -> SlidePlan:
    """Plan the slide of a scene whose code is too large as it stands."""
    one = scene if figure.arrange else merged(scene)
    # Among other views, the code of a sequence keeps one form, so that they keep their places.
    if len({pane.view for pane in scene.panes}) == 1:
        shorter = list(shortened_forms(figure, scene, True))[1:]
        for form in [*shorter, *(() if one is scene else shortened_forms(figure, one, True))]:
            if (plan := _whole(figure, [form])) and plan.scale >= LEGIBLE:
                return plan
    if figure.fold_unchanged is False or not (scene.code and scene.code.blocks):
        return whole or best_plan(figure, [scene], {})
    room, has_map = (_EXCERPT_AMONG_OTHERS, False) if one.panes[1:] else (_EXCERPT, True)
    code = {p: excerpt_picture(p.viewpoint, room, _EXCERPT_SCALES, has_map) for p in one.panes if p.view == "cfg"}
    plan = best_plan(figure, [one], code)
    # Another view may be what is too large.
    return whole if whole and whole.scale * WORTH_IT >= plan.scale else plan


def _whole(figure: Figure, scenes: Sequence[Scene]) -> SlidePlan | None:
    """Return the best plan that draws every pane as it is, or None if the code is far too large for that."""
    for viewpoint in (pane.viewpoint for scene in scenes for pane in scene.panes if pane.view == "cfg"):
        markup = viewpoint.markup
        blocks = [block for block in viewpoint.function.blocks if not markup.only or block.id in markup.only]
        lines = sum(len(set(block.ids) - markup.hidden) for block in blocks if block.id not in markup.folded)
        if not markup.regions and (len(blocks) > _MOST_BLOCKS or lines > _MOST_LINES):
            return None
    return best_plan(figure, scenes, {})
