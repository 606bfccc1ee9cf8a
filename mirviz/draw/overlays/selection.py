"""Mark the chosen block or instruction, and the defs and uses of the chosen value."""

from mirviz.draw.marks import Marks
from mirviz.draw.picture import LegendKey
from mirviz.view.chosen_value import chosen_operands
from mirviz.view.viewpoint import Viewpoint


def mark_selection(viewpoint: Viewpoint, marks: Marks) -> None:
    selection, function = viewpoint.selection, viewpoint.function
    subject = selection.id
    if subject is not None and selection.edge_to is None:
        marks.outlines[subject] = "chosen"
    for site, index in chosen_operands(viewpoint):
        is_def = site.instruction.operands[index].is_def
        marks.operands[site.id][index] = ("chosen", is_def)
        marks.flags[function.by_number[site.at.block].id] = "chosen"
        marks.add_key(
            LegendKey("def of the chosen value", "chosen", "box") if is_def else LegendKey("use of it", "chosen")
        )
    if block := viewpoint.block:
        marks.flags[block.id] = "chosen"
