"""Mark a worksheet's decision in the code: what it is about, and the live sets as far as they are known."""

from collections.abc import Iterable, Iterator

from mirviz.draw.marks import Marks
from mirviz.draw.picture import LegendKey
from mirviz.draw.shapes import Span, Spans, columns
from mirviz.draw.worksheet.table import item_spans
from mirviz.mir import Function
from mirviz.mir.analyses import per_function
from mirviz.timeline.decisions import Cell, Decision
from mirviz.timeline.step import Step
from mirviz.timeline.worksheet import IN, OUT, Worksheet, worksheets
from mirviz.view.chosen_decision import FilledTable, filled_table
from mirviz.view.viewpoint import Viewpoint

_ABOUT = LegendKey("this decision is about it", "ink", "box", "▸")


def mark_worksheet(viewpoint: Viewpoint, marks: Marks) -> None:
    if not (table := filled_table(viewpoint)):
        return
    if table.decision:
        _mark_subjects(table.decision, viewpoint.function, marks)
    if (widths := _final_widths(viewpoint.step)) and "live-sets" not in viewpoint.overlays:
        _mark_live_sets(table, widths, marks)


def _mark_subjects(decision: Decision, function: Function, marks: Marks) -> None:
    blocks = list(dict.fromkeys(subject for subject in decision.subjects if subject in function.by_id))
    for block, colour in zip(blocks, ("ink", "phi"), strict=False):
        marks.outlines[block] = marks.flags[block] = colour
    written = {edit.id for edit in decision.edits}
    for site in filter(None, map(function.find, decision.subjects)):
        marks.signs[site.id] = ("▸", "ink")
        marks.tints[site.id] = "changed" if site.id in written else "live"
        marks.flags.setdefault(function.by_number[site.at.block].id, "ink")
        marks.add_key(LegendKey("this decision wrote it", "changed") if site.id in written else _ABOUT)
    if blocks:
        marks.add_key(_ABOUT)


def _live_cells(sheet: Worksheet, cells: Iterable[Cell]) -> Iterator[tuple[tuple[int, str], Cell]]:
    """Yield the cells that hold live sets, each with the id of its block or instruction and with its side."""
    for cell in cells:
        subject, side = sheet.rows[cell.row].subject, sheet.columns[cell.column].role
        if subject is not None and side in (IN, OUT):
            yield (subject, side), cell


@per_function
def _final_widths(step: Step) -> dict[tuple[int, str], int]:
    """Return the length that each live set has in the end. Padded to that, the blocks hold still."""
    return {
        key: columns(item_spans(cell, sheet.function))
        for sheet in worksheets(step.decisions)[-2:]
        for key, cell in _live_cells(sheet, sheet.cells_after(len(sheet.decisions)).values())
    }


def _mark_live_sets(table: FilledTable, widths: dict[tuple[int, str], int], marks: Marks) -> None:
    function, just_written = table.sheet.function, table.decision.cells if table.decision else ()
    latest = {key: cell for sheet, cells in table.rounds for key, cell in _live_cells(sheet, cells.values())}

    def spans(subject: int, side: str) -> Spans:
        cell = latest.get((subject, side), Cell(0, 0, ()))
        items = item_spans(cell if cell in just_written else cell._replace(changed=()), function)
        inside = [span._replace(colour="changed" if span.bold else "live") for span in items if cell.items]
        padding = " " * (widths.get((subject, side), 0) - columns(tuple(inside)))
        return Span(f"{side} ", "live", True), Span("{", "live"), *inside, Span(f"}}{padding}", "live")

    for subject in dict.fromkeys(subject for subject, _ in widths):
        site = function.find(subject)
        if not site or not site.at.position:
            marks.layout.notes[function.by_number[site.at.block].id if site else subject].append(spans(subject, IN))
        if site:
            marks.layout.badges[subject].insert(0, Span("".join(span.text for span in spans(subject, OUT)), "live"))
        else:
            marks.layout.footers[subject].append(spans(subject, OUT))
    marks.add_key(LegendKey("live in", "live", "text", IN))
    marks.add_key(LegendKey("live out", "live", "text", OUT))
