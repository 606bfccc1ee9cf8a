"""The whole register file, at the chosen instruction or allocator's decision."""

from mirviz.draw.picture import Picture, message
from mirviz.draw.registers.manual import manual_picture
from mirviz.draw.registers.scene import code_of, cursor_of, decision_scene, scene_at
from mirviz.draw.viewpoint import Viewpoint

NO_BODY = "This function has no body."


def registers_picture(viewpoint: Viewpoint) -> Picture:
    if not viewpoint.function.blocks:
        return message(NO_BODY)
    return manual_picture(decision_scene(viewpoint) or scene_at(code_of(viewpoint), cursor_of(viewpoint)), viewpoint)
