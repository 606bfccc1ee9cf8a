"""The register file, at the chosen instruction or allocator's decision. A figure leaves out the unused banks."""

from dataclasses import replace

from mirviz.draw.picture import Picture, message
from mirviz.draw.registers.compact import NARROWEST, compact_picture
from mirviz.draw.registers.contents import register_file_contents
from mirviz.draw.registers.full import full_picture
from mirviz.draw.registers.rows import SLOTS, RegisterFileContents
from mirviz.view.viewpoint import Viewpoint

NO_BODY = "This function has no body."


def registers_picture(viewpoint: Viewpoint) -> Picture:
    if not viewpoint.function.blocks:
        return message(NO_BODY)
    room = viewpoint.max_width
    if viewpoint.is_narrow:
        return compact_picture(register_file_contents(viewpoint), viewpoint, max(room, NARROWEST))
    contents = register_file_contents(viewpoint)
    return full_picture(_banks_in_use(contents) if viewpoint.is_figure else contents, viewpoint, room)


def _banks_in_use(contents: RegisterFileContents) -> RegisterFileContents:
    """Drop the banks with no register in use, except for the first bank and the spill slots."""
    banks = {
        title: rows
        for number, (title, rows) in enumerate(contents.banks.items())
        if not number or title == SLOTS or any(row.name_in_use or row.read or row.written for row in rows)
    }
    return replace(contents, banks=banks)
