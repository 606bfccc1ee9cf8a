"""Scroll and zoom the CFG's canvas so that users keep their place when the picture or the panel's size changes."""

from PySide6.QtCore import QPoint, QRectF

from mirviz.app.widgets.canvas import Canvas
from mirviz.draw.cfg.code_picture import CodePicture
from mirviz.draw.cfg.framing import first_change, frame
from mirviz.draw.cfg.graph import GraphPicture
from mirviz.draw.cfg.listing import ListingPicture
from mirviz.draw.picture import contains
from mirviz.draw.shapes import LINE
from mirviz.layout import Rect
from mirviz.view.viewpoint import Selection

#: The least magnification at which code can be read.
READABLE = 0.62


def centre(canvas: Canvas, picture: CodePicture, place: Selection, scale: float, least: float) -> None:
    """Put a place in the middle. To show its loop, `scale` may be lowered as far as `least`."""
    if framing := frame(picture, place, canvas.width(), canvas.height(), scale, least):
        canvas.pin(framing.x, framing.y, QRectF(canvas.rect()).center(), framing.scale)


def keep_middle(canvas: Canvas, picture: CodePicture | None, before: Rect) -> None:
    """Keep the middle of the view, and the selection if it showed, when a panel opens or closes beside it."""
    if isinstance(picture, GraphPicture):
        canvas.pin(before.x + before.width / 2, before.y, QPoint(canvas.width() // 2, 0))
        canvas.use_spare_room()
    rect = picture.locate(picture.viewpoint.selection) if picture else None
    if rect and contains(before, rect.x + min(rect.width, before.width) / 2, rect.y):
        canvas.reveal(rect)


def keep_place(canvas: Canvas, old: CodePicture, new: CodePicture) -> None:
    """Scroll so that what was in focus in the old picture stays where it is, or to the change of a new step."""
    whole = canvas.fitted == 0
    if anchor := _anchor(canvas, old, new):
        was, now = anchor
        canvas.pin(now.x + now.width / 2, now.y, canvas.to_widget(was.x + was.width / 2, was.y))
    if isinstance(new, ListingPicture) and not isinstance(old, ListingPicture):
        canvas.move_to(QPoint(max(0, round((canvas.width() - new.width * canvas.scale) / 2)), canvas.origin.y()))
    elif whole:
        _keep_whole(canvas, new)
    if old.viewpoint.index != new.viewpoint.index and not new.viewpoint.selection:
        _show_first_change(canvas, new)
        canvas.use_spare_room()


def _show_first_change(canvas: Canvas, picture: CodePicture) -> None:
    """Scroll to the step's first change, at the same zoom, unless the start of its line is in view."""
    if (change := first_change(picture)) and (rect := picture.locate(change)):
        area, scale = canvas.area, canvas.scale
        right = rect.x + min(rect.width, area.width) / 2
        if not (contains(area, rect.x, rect.y) and contains(area, right, rect.y + LINE)):
            centre(canvas, picture, change, scale, scale)


def _keep_whole(canvas: Canvas, picture: CodePicture) -> None:
    """Keep the whole graph in view, with the least change of position and zoom."""
    spare_x, spare_y = (
        canvas.width() - picture.width * canvas.scale,
        canvas.height() - picture.height * canvas.scale,
    )
    if min(spare_x, spare_y) >= 0:
        x, y = canvas.origin.x(), canvas.origin.y()
        canvas.move_to(QPoint(round(max(0, min(x, spare_x))), round(max(0, min(y, spare_y)))))
        canvas.fitted = 0
    elif min(canvas.width() / picture.width, canvas.height() / picture.height) >= min(
        READABLE * canvas.actual_scale, canvas.scale * 0.8
    ):
        canvas.fit(most=canvas.magnification)


def _anchor(canvas: Canvas, old: CodePicture, new: CodePicture) -> tuple[Rect, Rect] | None:
    """Return the old and new rectangle of what must stay still: the selection, or the block nearest the middle."""
    area, selection = canvas.area, new.viewpoint.selection
    was, now = old.locate(selection), new.locate(selection)
    if was and now and contains(area, min(max(was.x, area.x), was.x + was.width), was.y):
        if old.viewpoint.function is new.viewpoint.function:  # only marks differ, so the text stays where it is
            return _start_of_text(old, selection, was), _start_of_text(new, selection, now)
        return was, now
    x, y = area.x + area.width / 2, area.y + area.height / 2

    def distance(identity: int) -> float:
        box = old.boxes[identity]
        return max(box.x - x, x - box.x - box.width, 0) + max(box.y - y, y - box.y - box.height, 0)

    survivors = [key for key in old.blocks_in(area) if key in new.boxes] or old.boxes.keys() & new.boxes.keys()
    if not survivors:
        return None
    nearest = min(survivors, key=distance)
    card, top = old.cards[nearest], old.boxes[nearest].y
    if top < area.y:  # its title is out of sight, so hold on to a line
        for row in card.rows_between(y - top, y - top + area.height / 2):
            line = Selection(nearest, card.rows[row].id)
            if line.instruction is not None and new.viewpoint.function.find(line.instruction):
                was, now = old.locate(line), new.locate(line)
                return (was, now) if was and now else None
    return old.boxes[nearest], new.boxes[nearest]


def _start_of_text(picture: CodePicture, selection: Selection, rect: Rect) -> Rect:
    node = picture.node_of(selection)
    return rect._replace(x=rect.x + (0 if node is None else picture.cards[node].indent), width=0)
