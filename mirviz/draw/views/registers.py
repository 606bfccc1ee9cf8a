"""The whole register file, at the chosen instruction or allocator's decision."""

from math import inf

from mirviz.draw.picture import Picture, message
from mirviz.draw.registers.manual import manual_picture
from mirviz.draw.registers.scene import scene_of
from mirviz.draw.viewpoint import Viewpoint

NO_BODY = "This function has no body."


def registers_picture(viewpoint: Viewpoint) -> Picture:
    if not viewpoint.function.blocks:
        return message(NO_BODY)
    return manual_picture(scene_of(viewpoint), viewpoint, viewpoint.extras.get("room") or inf)
