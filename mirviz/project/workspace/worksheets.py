"""Store the table of an algorithm that is worked by hand, and check it when it is read back."""

from mirviz.mir import Function
from mirviz.project.workspace import schema
from mirviz.project.workspace.archive import require
from mirviz.timeline.decisions import Decision
from mirviz.timeline.worksheet import Worksheet, WorksheetColumn, WorksheetRow


def written_worksheet(sheet: Worksheet) -> schema.SavedWorksheet:
    return schema.SavedWorksheet(sheet.title, sheet.heading, sheet.rows, sheet.columns, sheet.has_tree)


def read_worksheet(saved: schema.SavedWorksheet, function: Function, decisions: list[Decision]) -> Worksheet:
    require(function.blocks and not function.is_ir, "a table is about no machine code")
    known = {*function.by_id, *(identity for block in function.blocks for identity in block.ids)}
    for decision in decisions:
        fits = all(cell.row < len(saved.rows) and cell.column < len(saved.columns) for cell in decision.cells)
        require(fits, "a decision fills a cell that its table lacks")
        for edit in decision.edits:
            is_placed = edit.id in known if edit.before is None else edit.before in known and edit.id not in known
            require(is_placed and edit.id not in function.by_id, "a decision changes a line that is not there")
            known.add(edit.id)
    return Worksheet(
        function,
        decisions=decisions,
        title=saved.title,
        heading=saved.heading,
        rows=tuple(map(WorksheetRow._make, saved.rows)),
        columns=tuple(map(WorksheetColumn._make, saved.columns)),
        has_tree=saved.has_tree,
    )
