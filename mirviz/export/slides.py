"""Make slides of scenes, and shorten the code where it would be too small to read.

Scenes of one function share a layout, so that nothing jumps when a slide turns. Where that would make the type too
small, each is laid out alone: whole, then folded, and at last as an excerpt.
"""

from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, chain, groupby
from typing import NamedTuple

from mirviz.draw.overlays import marks_for
from mirviz.draw.shapes import FONT_SIZE
from mirviz.export.arrangement import Arrangement
from mirviz.export.captions import page_title
from mirviz.export.excerpt import blocks_by_importance, excerpt_picture
from mirviz.export.figure import MERGED, POINTS_PER_UNIT, Figure
from mirviz.export.fitting import shortened_forms
from mirviz.export.folding import marked_subjects, merged
from mirviz.export.page import Page
from mirviz.export.scene import Scene, series
from mirviz.export.slide_plan import LEAST_GAIN, LEGIBLE, SLIDE, SlidePlan, best_plan
from mirviz.view.viewpoint import Viewpoint

LEAST_SLIDE_POINTS = LEGIBLE * FONT_SIZE * POINTS_PER_UNIT
#: Code with more lines or blocks is not legible on a slide in any layout, so none is tried.
_MOST_LINES, _MOST_BLOCKS = 120, 30
#: The room for an excerpt: alone, beside one other pane, and among more.
_EXCERPT_ROOMS = ((866.0, 620.0), (620.0, 480.0), (480.0, 550.0))
_MOST_CHARTED = 100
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
    plan = _whole(figure, [next(shortened_forms(figure, scene, False)) for scene in scenes])
    if plan and plan.scale >= LEGIBLE:
        yield plan
    elif len(scenes) == 1:
        yield _shortened(figure, scenes[0], plan)
    elif len(same_code := [list(group) for _, group in groupby(scenes, lambda scene: id(scene.code))]) > 1:
        yield from chain.from_iterable(_plans(figure, group) for group in same_code)
    elif _has_other_views(scenes[0]) and (plan := _excerpted(figure, scenes)) and plan.scale >= LEGIBLE:
        yield plan
    else:
        yield from chain.from_iterable(_plans(figure, [scene]) for scene in scenes)


def _shortened(figure: Figure, scene: Scene, whole: SlidePlan | None) -> SlidePlan:
    """Plan the slide of a scene that is too large as it stands."""
    if not _has_other_views(scene):
        shorter, one = list(shortened_forms(figure, scene, True))[1:], scene if figure.arrange else merged(scene)
        for form in [*shorter, *(() if one is scene else shortened_forms(figure, one, True))]:
            if (plan := _whole(figure, [form])) and plan.scale >= LEGIBLE:
                return plan
    plan = _excerpted(figure, [scene])
    if plan and not (whole and whole.scale * LEAST_GAIN >= plan.scale):
        return plan
    return whole or best_plan(figure, [next(shortened_forms(figure, scene, False))], {})


def _has_other_views(scene: Scene) -> bool:
    return any(pane.view != "cfg" for pane in scene.panes)


def _excerpted(figure: Figure, scenes: Sequence[Scene]) -> SlidePlan | None:
    """Return a plan with an excerpt of the code and of its live ranges, or None if there may be none."""
    if figure.fold_unchanged is not None or not (scenes[0].code and scenes[0].code.blocks):
        return None
    shorter, drawn = [], {}
    for scene in scenes:
        scene = _with_short_chart(scene if figure.arrange else merged(scene))
        room, has_map = _EXCERPT_ROOMS[min(len(scene.panes), 3) - 1], len(scene.panes) == 1
        shown: set[int | None] = set()
        for pane in (pane for pane in scene.panes if pane.view == "cfg"):
            drawn[pane] = excerpt_picture(pane.viewpoint, room, _EXCERPT_SCALES, has_map)
            shown.update(drawn[pane].subjects)
        items = sorted(scene.items, key=lambda item: item.about is not None and item.about.id not in shown)
        shorter.append(replace(scene, items=tuple(items)))
    return best_plan(figure, shorter, drawn)


def _with_short_chart(scene: Scene) -> Scene:
    """Limit a long chart of live ranges to the blocks from the one that matters most on, and say so."""
    charts = [pane for pane in scene.panes if pane.view == "live-ranges"]
    if not charts:
        return scene
    viewpoint = charts[-1].viewpoint
    blocks = [each for each in viewpoint.function.blocks if each.id in (viewpoint.markup.only or {each.id})]
    if sum(len(block.ids) for block in blocks) <= _MOST_CHARTED:
        return scene
    marks = marks_for(viewpoint)
    rest = blocks[blocks.index(blocks_by_importance(viewpoint, marks, marked_subjects(viewpoint, marks))[0]) :]
    part = rest[: max(bisect(list(accumulate(len(block.ids) + 1 for block in rest)), _MOST_CHARTED / 2), 1)]
    only = frozenset(block.id for block in part)

    def limited(side: Viewpoint) -> Viewpoint:
        return replace(side, markup=replace(side.markup, only=only))

    panes = tuple(pane._replace(viewpoint=limited(pane.viewpoint)) if pane in charts else pane for pane in scene.panes)
    names = " to ".join(dict.fromkeys((part[0].name, part[-1].name)))
    return replace(scene, panes=panes, cautions=(*scene.cautions, f"The live ranges are those of {names}."))


def _whole(figure: Figure, scenes: Sequence[Scene]) -> SlidePlan | None:
    """Return the best plan that draws every pane as it is, or None if the code is far too large for that."""
    for viewpoint in (pane.viewpoint for scene in scenes for pane in scene.panes if pane.view == "cfg"):
        markup = viewpoint.markup
        blocks = [block for block in viewpoint.function.blocks if not markup.only or block.id in markup.only]
        lines = sum(len(set(block.ids) - markup.hidden) for block in blocks if block.id not in markup.folded)
        if not markup.regions and (len(blocks) > _MOST_BLOCKS or lines > _MOST_LINES):
            return None
    return best_plan(figure, scenes, {})
