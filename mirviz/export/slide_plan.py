"""Divide a slide of 13.33 by 7.5 inches between pictures and words, in the way that keeps the pictures largest.

The words stand in a column beside tall pictures, and under wide ones. Of three views or more, the last may share that
column.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice, product
from typing import NamedTuple

from mirviz.draw.annotated import unannotated
from mirviz.draw.picture import Drawing, Picture
from mirviz.draw.ranges.bands import BandedChart
from mirviz.export.arrangement import Arrangement, Layer, Size, arrange, typical_scale
from mirviz.export.captions import caption_drawing, legend_drawing, title_drawing
from mirviz.export.figure import Figure
from mirviz.export.panes import Pane, draw_panes
from mirviz.export.scene import Scene
from mirviz.layout import Rect
from mirviz.timeline.worksheet import worksheets

SLIDE = (1280.0, 720.0)
#: The least scale of a picture on a slide, at which its code is 9 pt.
LEGIBLE = 1.0
#: A choice that comes later in the order of preference has to gain this much in scale.
LEAST_GAIN = 1.08
#: A narrower table of iterations would be drawn larger, but only by leaving most of them out.
_TABLE_WIDTH = 760.0
#: At this scale, a picture that just fits still has no type under 9 pt.
_ENLARGED = 1.1
#: Below this scale, the title may move into the column to give the pictures its height.
_COMFORTABLE = 1.25
_MARGIN, _GAP = 26.0, 14.0
_WIDTH, _HEIGHT = (side - 2 * _MARGIN for side in SLIDE)
#: How much larger than in a figure each part is. A caption takes the first of its scales at which it fits.
_TITLE, _HEADING, _LEGEND, _CAPTIONS, _MOST_SCALE = 1.9, 1.35, 1.2, (2.0, 1.75, 1.55, 1.35, 1.15), 2.2
#: The widths to try for a column of words, and for a view that adapts to its width, alone or among others.
_COLUMNS, _ALONE, _TOGETHER = (560.0, 440.0, 340.0), (900, 600, 400), (240, 420, 640)
#: About the room that the words leave when they stand beside the pictures, and under them; and that in their column.
_BESIDE, _UNDER, _IN_COLUMN = (866.0, 620.0), (_WIDTH, 480.0), (340.0, 340.0)
_MOST_ITEMS, _MOST_COMBINATIONS = 8, 81
#: For each scene, a picture for each pane.
_Pictures = Sequence[Sequence[Picture]]


class SlidePlan(NamedTuple):
    """The layout that some slides share."""

    arrangements: Sequence[Arrangement]
    rooms: Sequence[Rect]
    #: For each scene, its title, caption and legend.
    words: Sequence[tuple[Layer, Layer, Layer]]

    @property
    def caption_scale(self) -> float:
        return self.words[0][1].scale

    @property
    def scale(self) -> float:
        return min(self.caption_scale, *(each.scale for each in self.arrangements))

    def layers(self, number: int) -> tuple[Layer, ...]:
        title, *words = self.words[number]
        pictures = (each.layers(number, room) for each, room in zip(self.arrangements, self.rooms, strict=True))
        return title, *chain(*pictures), *words


def best_plan(figure: Figure, scenes: Sequence[Scene], drawn: Mapping[Pane, Picture]) -> SlidePlan:
    """Choose the form of each view, but for the panes that are `drawn` already, and the place of the words."""
    if not scenes[0].panes:
        return _plan(figure, scenes, [()], 0.75 * _WIDTH, True)
    views = dict.fromkeys(pane.view for pane in scenes[0].panes)
    forms = [_forms(view, scenes, len(views) > 1, drawn) for view in views]
    beside, under = (_chosen(figure, scenes, forms, room) for room in (_BESIDE, _UNDER))
    plans = [
        *(_plan(figure, scenes, beside, column, True) for column in _COLUMNS),
        _plan(figure, scenes, under, None, True),
    ]
    if all(plan.scale < _COMFORTABLE for plan in plans):
        plans += (_plan(figure, scenes, beside, column, False) for column in _COLUMNS)
    if len(scenes[0].panes) == len(views) >= 3:
        first, last = _split(scenes)
        parts = _chosen(figure, first, forms[:-1], _BESIDE), _chosen(figure, last, forms[-1:], _IN_COLUMN)
        pictures = [[*one, *other] for one, other in zip(*parts, strict=True)]
        plans[:0] = (_plan(figure, scenes, pictures, column, True, True) for column in _COLUMNS[1:])
    if roomy := [plan for plan in plans if plan.caption_scale >= _CAPTIONS[-2]]:
        return roomy[_preferred([plan.arrangements for plan in roomy])]
    return max(plans, key=lambda plan: plan.scale)


def _forms(view: str, scenes: Sequence[Scene], is_among_others: bool, drawn: Mapping[Pane, Picture]) -> list[_Pictures]:
    """Return some ways to draw one view of the scenes."""
    rows = [[pane for pane in scene.panes if pane.view == view] for scene in scenes]
    if rows[0][0] in drawn:
        return [[[drawn[pane] for pane in row] for row in rows]]
    if view == "cfg":
        return [draw_panes(rows, wrap=wrap) for wrap in (None, 54, 40)]
    if view == "schedule" and not (is_among_others or rows[0][1:]):  # its list is only for a graph that is too large
        return [draw_panes(rows, _BESIDE[0] / _ENLARGED, None, _BESIDE[1] / _ENLARGED)]
    if view == "table" and not any(sheet.has_tree for sheet in worksheets(rows[0][0].viewpoint.step.decisions)):
        return [draw_panes(rows, _TABLE_WIDTH)]
    widths = _TOGETHER if is_among_others or rows[0][1:] else _ALONE
    forms: list[_Pictures] = [draw_panes(rows, width) for width in widths]
    # A slide has width to spare and little height, so bands are the last resort.
    return [
        form for form in forms if not any(isinstance(unannotated(each), BandedChart) for each in chain(*form))
    ] or forms


def _chosen(figure: Figure, scenes: Sequence[Scene], forms: Sequence[Sequence[_Pictures]], room: Size) -> _Pictures:
    """Return the combination of the views' forms that suits a room."""
    combinations = islice(product(*forms), _MOST_COMBINATIONS)
    joined = ([list(chain(*parts)) for parts in zip(*each, strict=True)] for each in combinations)
    tried = [[arrange(scenes, each, room, _MOST_SCALE, figure.arrange, _HEADING)] for each in joined]
    return tried[_preferred(tried)][0].pictures


def _preferred(choices: Sequence[Sequence[Arrangement]]) -> int:
    """Return the index of the first choice that is nearly as large as any, and legible if any is."""
    legible = [all(each.scale >= LEGIBLE for each in choice) for choice in choices]
    scales = [
        typical_scale(choice) * (is_legible or not any(legible))
        for choice, is_legible in zip(choices, legible, strict=True)
    ]
    return next(index for index, scale in enumerate(scales) if scale * LEAST_GAIN >= max(scales))


def _split(scenes: Sequence[Scene]) -> tuple[list[Scene], list[Scene]]:
    """Return the scenes without their last pane, and with only that."""
    return [replace(s, panes=s.panes[:-1]) for s in scenes], [replace(s, panes=s.panes[-1:]) for s in scenes]


def _plan(
    figure: Figure,
    scenes: Sequence[Scene],
    pictures: _Pictures,
    column: float | None,
    has_banner: bool,
    shares_column: bool = False,
) -> SlidePlan:
    """Plan slides with their words in a column, or for None under the pictures. A banner is a title across the top."""
    line = column or _WIDTH
    left = _MARGIN + (_WIDTH - line if scenes[0].panes else 0)
    titles = [title_drawing(figure, scene, (_WIDTH if has_banner else line) / _TITLE) for scene in scenes]
    legends = [legend_drawing(figure, row, (_WIDTH if shares_column else line) / _LEGEND) for row in pictures]
    top = _MARGIN + max(title.height for title in titles) * _TITLE
    bottom = _MARGIN * 1.5 + _HEIGHT
    legend_top = bottom - max(legend.height for legend in legends) * _LEGEND
    spare = max(legend_top - top - 2 * _GAP, _GAP) / (1 + shares_column) if column else _HEIGHT / 5
    captions, scale = _captions(scenes, line, spare, _CAPTIONS[0 if column and not shares_column else 2 :])
    caption_height = max(caption.height for caption in captions) * scale
    caption_top = top + _GAP * (not shares_column) if column else legend_top - caption_height - _GAP / 2
    parts = [(scenes, pictures)]
    if shares_column:
        below, end = caption_top + caption_height + _GAP, legend_top - _GAP / 2
        rooms = [Rect(_MARGIN, top, _WIDTH - line - 1.5 * _GAP, end - top), Rect(left, below, line, end - below)]
        parts = list(zip(_split(scenes), ([row[:-1] for row in pictures], [row[-1:] for row in pictures]), strict=True))
    elif column:
        start = top if has_banner else _MARGIN / 2
        rooms = [Rect(_MARGIN, start, _WIDTH - column - 1.5 * _GAP, bottom - start)]
    else:
        rooms = [Rect(_MARGIN, top, _WIDTH, caption_top - _GAP / 2 - top)]
    words = [
        (
            Layer(title, _MARGIN if has_banner else left, _MARGIN, _TITLE),
            Layer(caption, left, caption_top, scale),
            Layer(legend, _MARGIN if shares_column else left, bottom - legend.height * _LEGEND, _LEGEND),
        )
        for title, caption, legend in zip(titles, captions, legends, strict=True)
    ]
    arrangements = [
        arrange(*part, room[2:], _MOST_SCALE, figure.arrange, _HEADING, shares_column)
        for part, room in zip(parts, rooms, strict=True)
    ]
    return SlidePlan(arrangements, rooms, words)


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
