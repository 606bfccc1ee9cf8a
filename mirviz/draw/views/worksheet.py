"""The table of a step that is worked by hand, and the dominator tree of any step."""

from mirviz.draw.picture import Picture, message
from mirviz.draw.worksheet.table import WorksheetDrawing, table_drawing
from mirviz.draw.worksheet.tree import is_working_out_tree, known_tree, tree_drawing
from mirviz.timeline.notes import NoteKind
from mirviz.view.chosen_decision import filled_table
from mirviz.view.viewpoint import Viewpoint

NO_TABLE = "This step has no table. The passes liveness, dominators, ssa and phi-elim-naive fill one."


def dominators_picture(viewpoint: Viewpoint) -> Picture:
    if not viewpoint.function.blocks:
        return message(f"{viewpoint.function.name} has no body.")
    return tree_drawing(viewpoint, with_frontiers=True)


def table_picture(viewpoint: Viewpoint) -> Picture:
    """Draw the table, with the tree to its left if it uses one, or above it where that is too wide."""
    if not (filled := filled_table(viewpoint)):
        return message(next(iter(viewpoint.step.notes_of(NoteKind.TABLE_TOO_LARGE)), NO_TABLE))
    room = viewpoint.max_width
    if not (filled.sheet.has_tree and known_tree(viewpoint).parents):
        return table_drawing(filled, viewpoint, room, viewpoint.is_figure)
    # While the frontiers are worked out, the table has them.
    tree = tree_drawing(viewpoint, with_frontiers=not is_working_out_tree(viewpoint))
    table = table_drawing(filled, viewpoint, room - tree.width, may_wrap=False)
    if tree.width + table.width <= room:
        return _joined(tree, table, tree.width, 0)
    return _joined(tree, table_drawing(filled, viewpoint, room, viewpoint.is_figure), 0, tree.height)


def _joined(tree: WorksheetDrawing, table: WorksheetDrawing, right: float, down: float) -> WorksheetDrawing:
    focus = table.focus and table.focus._replace(x=table.focus.x + right, y=table.focus.y + down)
    joined = WorksheetDrawing(focus=focus or tree.focus)
    joined.add(tree, 0, 0)
    joined.add(table, right, down)
    return joined
