"""Fit a figure to its width and height.

The forms of a scene are tried in order, from the fullest to the shortest, each with ever shorter lines. The first whose
type is legible is taken, or else the first that is nearly as large as any. The last resort is an excerpt in columns.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from math import inf
from typing import NamedTuple

from mirviz.draw.picture import Picture
from mirviz.draw.registers.compact import NARROWEST
from mirviz.draw.shapes import FONT_SIZE
from mirviz.export.arrangement import Arrangement, Layer, arrange
from mirviz.export.excerpt import excerpt_picture
from mirviz.export.figure import MERGED, POINTS_PER_UNIT, SIDE_BY_SIDE, STACKED, Figure
from mirviz.export.folding import can_merge, folded, merged
from mirviz.export.page import picture_room, type_sizes
from mirviz.export.panes import draw_panes
from mirviz.export.scene import Scene

LEAST_POINTS = 7.0
_WRAPS = (64, 54, 46, 40, 35, 30, 26, 22)
#: A shorter form shows less, and wrapping is harder to read, so either has to gain this much in scale.
_LEAST_GAIN = 1.04
#: A picture that must shrink more than this cannot be made legible by wrapping.
_TOO_SMALL_TO_WRAP = 0.15
#: 230 mm, the height of the text on a page. A before and after that has a width keeps to it.
PAGE_HEIGHT = 230 * 96 / 25.4
_WIDEST = 1100.0
_EXCERPT_SCALES = (1.0, 0.91, 0.8, 0.7, 0.6)


class Form(NamedTuple):
    """One way to show a scene."""

    scene: Scene
    #: How before and after stand: one of ARRANGEMENTS, or None if the scene has no halves.
    halves: str | None


def fit(figure: Figure, scene: Scene) -> tuple[Arrangement, str | None]:
    """Return the scene's pictures arranged for the figure's page, and how before and after stand in it."""
    tried: list[tuple[Arrangement, str | None]] = []
    is_free = figure.width and can_merge(scene) and not figure.arrange and figure.views == ("cfg",)
    for form in _forms(figure, scene):
        # The last resort may be as tall as it comes.
        height = figure.page_height or (PAGE_HEIGHT if is_free and form.halves != MERGED else None)
        for arrangement in _arrangements(figure, form, height):
            if _is_legible(arrangement):
                return arrangement, form.halves
            tried.append((arrangement, form.halves))
    is_illegible = figure.compares and all(arrangement.scale < _EXCERPT_SCALES[-1] for arrangement, _ in tried)
    if excerpt := _excerpt(figure, form.scene, figure.page_height or (PAGE_HEIGHT if is_free else None), is_illegible):
        tried.append((excerpt, form.halves))
    most = max(arrangement.scale for arrangement, _ in tried)
    largest = [each for each in tried if each[0].scale * _LEAST_GAIN >= most]
    if figure.views == ("cfg",):
        return largest[0]
    # The picture that shrinks most does not decide alone: the others should use what room there is.
    fullest = max(_area(arrangement) for arrangement, _ in largest)
    return next(each for each in largest if _area(each[0]) * _LEAST_GAIN**2 >= fullest)


def _area(arrangement: Arrangement) -> float:
    return sum(w * h * scale**2 for (w, h), scale in zip(arrangement.sizes, arrangement.scales, strict=True))


def shortened_forms(figure: Figure, scene: Scene, may_fold: bool) -> Iterator[Scene]:
    """Yield the scene as it is shown when there is room, and then with more and more of it folded."""
    folds = figure.compares if figure.fold_unchanged is None else figure.fold_unchanged
    if not folds:
        yield scene
    if folds or (may_fold and figure.fold_unchanged is None):
        yield folded(scene, 1)
        if may_fold:
            yield folded(scene, 0)


def _forms(figure: Figure, scene: Scene) -> Iterator[Form]:
    has_code, has_halves = "cfg" in figure.views, any(pane.is_before for pane in scene.panes)
    choices = (figure.arrange,) if figure.arrange else (SIDE_BY_SIDE, STACKED, *[MERGED] * can_merge(scene))
    forms = [Form(merged(scene) if each == MERGED else scene, each) for each in choices if has_halves]
    forms = forms or [Form(scene, None)]
    for form in forms:
        for shorter in shortened_forms(figure, form.scene, has_code and figure.height is not None):
            yield form._replace(scene=shorter)


def _excerpt(figure: Figure, scene: Scene, height: float | None, may_omit: bool) -> Arrangement | None:
    """Return the code alone in columns, if that is allowed. It has every change unless it `may_omit` some."""
    if not height or figure.fold_unchanged is not None or [pane.view for pane in scene.panes] != ["cfg"]:
        return None
    if not (viewpoint := scene.panes[0].viewpoint).function.blocks:
        return None
    pictures: Sequence[Picture] = []
    for _ in range(2):  # the legend, which takes room, is known only from the picture
        across, down = picture_room(figure, scene, pictures, height)
        tried = [excerpt_picture(viewpoint, (min(across, _WIDEST), down), [scale]) for scale in _EXCERPT_SCALES]
        if not (pictures := [*(each for each in tried if each.is_enough), *tried[1:2] * may_omit][:1]):
            return None
    return arrange([scene], [pictures], picture_room(figure, scene, pictures, height))


def _arrangements(figure: Figure, form: Form, height: float | None) -> Iterator[Arrangement]:
    """Yield the form for some widths of its views, with ever shorter lines for as long as that makes it larger."""
    scene, views = form.scene, figure.views
    width = picture_room(figure, scene, (), None)[0]
    can_wrap = width < inf and figure.wrap is None and "cfg" in views
    half = max((width - 14) / 2, NARROWEST)
    widths = [half] if form.halves == SIDE_BY_SIDE else [half, width] if views[1:] and 2 * half < width else [width]
    has_height = bool(height) and views != ("cfg",)
    if has_height:  # a view that is drawn wider may be less tall
        widths += (1.5 * widths[-1], 2.2 * widths[-1])
    # Each view is first drawn as tall as it likes, and then for all or half of the height.
    shares = (inf, 1.0, *[0.45] * bool(scene.panes[1:])) if has_height else (inf,)
    room = width, inf
    for max_width, share in product(dict.fromkeys(widths), shares):
        last, max_height = 0.0, room[1] * share * (max_width / width if width < max_width else 1)
        for wrap in (None, *(_WRAPS if can_wrap else ())):
            pictures = draw_panes([scene.panes], max_width // 1 if max_width < inf else inf, wrap, max_height)
            room = picture_room(figure, scene, pictures[0], height)
            yield (arrangement := arrange([scene], pictures, room, halves=form.halves))
            if arrangement.scale < max(_TOO_SMALL_TO_WRAP, last):
                break
            last = arrangement.scale


def _is_legible(arrangement: Arrangement) -> bool:
    if arrangement.scale >= 1:
        return True
    if arrangement.scale * FONT_SIZE * POINTS_PER_UNIT < LEAST_POINTS:
        return False
    pairs = zip(arrangement.pictures[0], arrangement.scales, strict=True)
    shrunk = (Layer(picture, 0, 0, scale) for picture, scale in pairs if scale < 1)
    return min(type_sizes(shrunk), default=LEAST_POINTS) >= LEAST_POINTS
