"""The whole register file, at the chosen instruction or allocator's decision."""

from math import inf

from mirviz.draw.picture import Picture, message
from mirviz.draw.registers.compact import NARROWEST, compact_picture
from mirviz.draw.registers.manual import manual_picture
from mirviz.draw.registers.scene import scene_of
from mirviz.draw.viewpoint import Viewpoint

NO_BODY = "This function has no body."
#: A figure with less room than this could not show the whole file legibly.
_NARROW = 500


def registers_picture(viewpoint: Viewpoint) -> Picture:
    if not viewpoint.function.blocks:
        return message(NO_BODY)
    room = viewpoint.extras.get("room") or inf
    if room < _NARROW:
        return compact_picture(scene_of(viewpoint), viewpoint, max(room, NARROWEST))
    return manual_picture(scene_of(viewpoint), viewpoint, room)
