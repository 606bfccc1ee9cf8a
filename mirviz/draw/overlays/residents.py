"""When a register or spill slot is chosen as such, the instructions that write and read all that lives in it."""

from mirviz.draw.marks import Marks
from mirviz.draw.picture import Key
from mirviz.draw.viewpoint import Viewpoint


def mark_residents(viewpoint: Viewpoint, marks: Marks) -> None:
    if viewpoint.selection.value is None or viewpoint.selection.operand is not None:
        return
    from mirviz.draw.registers.scene import chosen_residents

    function = viewpoint.function
    place, residents = chosen_residents(viewpoint)
    writes, reads = Key(f"writes {place}", "written", mark="W"), Key(f"reads {place}", "read", mark="R")
    for key, places in ((reads, [r.uses for r in residents]), (writes, [r.holding.defs for r in residents])):
        for at in (at for each in places for at in each):
            block = function.by_number[at.block]
            identity = block.ids[at.position]
            marks.tints[identity], marks.signs[identity] = key.colour, (key.mark, key.colour)
            marks.flags[block.id] = key.colour
            marks.explain(key)
