"""Mark the instructions that read and write the chosen physical register or spill slot."""

from mirviz.draw.marks import Marks
from mirviz.draw.picture import LegendKey
from mirviz.draw.registers.contents import chosen_residents
from mirviz.view.viewpoint import Viewpoint


def mark_register_accesses(viewpoint: Viewpoint, marks: Marks) -> None:
    if viewpoint.selection.value is None or viewpoint.selection.operand is not None:
        return
    function = viewpoint.function
    place, residents = chosen_residents(viewpoint)
    writes, reads = LegendKey(f"writes {place}", "written", mark="W"), LegendKey(f"reads {place}", "read", mark="R")
    for key, places in ((reads, [r.uses for r in residents]), (writes, [r.holding.defs for r in residents])):
        for at in (at for each in places for at in each):
            block = function.by_number[at.block]
            identity = block.ids[at.position]
            marks.tints[identity], marks.signs[identity] = key.colour, (key.mark, key.colour)
            marks.flags[block.id] = key.colour
            marks.add_key(key)
