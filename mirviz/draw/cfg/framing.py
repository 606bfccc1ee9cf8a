"""Choose what part of the code to show, and how large, when the user goes to a line or block."""

from collections.abc import Iterable
from typing import NamedTuple

from mirviz.draw.cfg.code_picture import CodePicture
from mirviz.draw.shapes import CHAR
from mirviz.layout import Rect, bounds
from mirviz.timeline.step import EventKind
from mirviz.view.focus import innermost_loop_blocks
from mirviz.view.viewpoint import Selection

#: Room round a loop for its back edge.
_LOOP_MARGIN = 24.0
_EDGE = 8.0
#: So many characters of a line matter more than the gutters beside it.
_LEAST_CODE = 44 * CHAR


class Framing(NamedTuple):
    """The point of the picture that goes in the middle of the view, and the scale."""

    x: float
    y: float
    scale: float


def frame(
    picture: CodePicture, selection: Selection, width: float, height: float, scale: float, least: float
) -> Framing | None:
    """Put the selection as near the middle of a view of this size as keeps its innermost loop in view.

    To fit the loop, `scale` is lowered as far as `least`. A loop that would need less is not kept in view.
    """
    if (node := picture.node_of(selection)) is None or not (rect := picture.locate(selection)):
        return None
    loop = _loop_bounds(picture, node)
    if loop and (fitting := min(width / loop.width, height / loop.height)) >= min(least, scale):
        scale = min(scale, fitting)
    else:
        loop = None
    across, down = width / scale, height / scale
    x, y = rect.x + rect.width / 2, rect.y + min(rect.height, down * 0.8) / 2
    if loop:
        return Framing(_keeping(x, across, loop.x, loop.width), _keeping(y, down, loop.y, loop.height), scale)
    if rect.width > across:
        skipped = min(max(picture.cards[node].indent + _LEAST_CODE - across, 0), picture.cards[node].indent)
        x = rect.x + skipped - _EDGE + across / 2
    return Framing(picture.width / 2 if picture.width <= across else x, y, scale)


def frame_all(
    picture: CodePicture, places: Iterable[Selection], width: float, height: float, most: float
) -> Framing | None:
    """Fit all these places in a view of this size, at a scale of at most `most`. Of a long line, the start will do."""
    rects = [
        rect._replace(width=min(rect.width, picture.cards[node].indent + _LEAST_CODE))
        for place in places
        if (node := picture.node_of(place)) is not None and (rect := picture.locate(place))
    ]
    if not rects:
        return None
    x, y, across, down = bounds(rects, _EDGE)
    scale = min(most, width / across, height / down)
    return Framing(
        _within(x + across / 2, width / scale, picture.width),
        _within(y + down / 2, height / scale, picture.height),
        scale,
    )


def _within(middle: float, room: float, length: float) -> float:
    """Return the point nearest to `middle` that wastes none of the `room` around it beyond a picture's ends."""
    return length / 2 if length <= room else min(max(middle, room / 2), length - room / 2)


def _keeping(middle: float, room: float, start: float, length: float) -> float:
    """Return the point nearest to `middle` that leaves the stretch from `start` within `room` around it."""
    return min(max(middle, start + length - room / 2), start + room / 2)


def _loop_bounds(picture: CodePicture, node: int) -> Rect | None:
    members = innermost_loop_blocks(picture.viewpoint.function, picture.cards[node].block)
    boxes = [picture.boxes[each] for each in members if each in picture.boxes]
    return bounds(boxes, _LOOP_MARGIN) if boxes else None


def first_change(picture: CodePicture) -> Selection | None:
    """Return the first line or block that is marked as changed. Register assignments come last."""
    for skipped in ((EventKind.LEFT_ALONE, EventKind.ASSIGNED), (EventKind.LEFT_ALONE,)):
        for event in picture.marks.events:
            if event.kind not in skipped:
                is_block = event.subject in picture.viewpoint.function.by_id
                place = Selection(event.subject) if is_block else Selection(instruction=event.subject)
                if picture.node_of(place) is not None:
                    return place
    return None
