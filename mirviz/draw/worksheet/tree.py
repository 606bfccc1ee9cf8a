"""The dominator tree with each block's frontier: whole, or as far as the `dominators` pass has worked it out."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mirviz.analysis.dominance import dominance_frontiers
from mirviz.analysis.flow import flow
from mirviz.draw.layouts import compute_here, spline_layout
from mirviz.draw.picture import Hit, LegendKey
from mirviz.draw.shapes import LINE, Box, centred, label, polyline, text_width
from mirviz.draw.worksheet.table import THIS_DECISION, WorksheetDrawing
from mirviz.layout import Graph, Rect, bounds
from mirviz.mir import Function
from mirviz.mir.three_address.printer import as_written
from mirviz.timeline.worksheet import FRONTIER, PARENT, worksheets
from mirviz.view.chosen_decision import filled_table
from mirviz.view.viewpoint import Selection, Viewpoint

#: So few are laid out in milliseconds, on any thread.
MOST_BLOCKS = 48
TREE_EDGE = LegendKey("immediately dominates", "taken", "text", "──")
FRONTIER_KEY = LegendKey("dominance frontier", "phi", "text", "DF")
_DOMINATED = LegendKey("dominated by the chosen block", "chosen")
_IN_FRONTIER = LegendKey("in its frontier", "phi", "dashed-box")
_OTHER_SUBJECT = LegendKey("the other block of this decision", "phi", "dashed-box")
_MOST_NAMED, _GAP, _MARGIN, _SMALL = 4, 22.0, 10.0, 10.0


class KnownTree(NamedTuple):
    """What is known of the tree at a viewpoint, by block number."""

    parents: Mapping[int, int]
    #: The names of the blocks in each frontier.
    frontiers: Mapping[int, Sequence[str]]


def is_working_out_tree(viewpoint: Viewpoint) -> bool:
    """Return whether the step's table is of the tree itself, with a row for each block."""
    sheets = worksheets(viewpoint.step.decisions)
    return any(sheet.has_tree and row.subject is not None for sheet in sheets for row in sheet.rows[:1])


def known_tree(viewpoint: Viewpoint) -> KnownTree:
    function = viewpoint.function
    parents = flow(function).immediate_dominators
    if not (is_working_out_tree(viewpoint) and (table := filled_table(viewpoint))):
        return KnownTree(parents, {block: _names(joins) for block, joins in dominance_frontiers(function).items()})
    filled: dict[str, dict[int, Sequence[str]]] = {PARENT: {}, FRONTIER: {}}
    for sheet, cells in table.rounds:
        for (row, column), cell in cells.items():
            role, block = sheet.columns[column].role, function.by_id.get(sheet.rows[row].subject or 0)
            if block and role in filled:
                filled[role][block.number] = cell.items
    return KnownTree({block: parent for block, parent in parents.items() if block in filled[PARENT]}, filled[FRONTIER])


def frontier_text(names: Sequence[str], function: Function, most: int = _MOST_NAMED) -> str:
    more = f" +{len(names) - most}" * (len(names) > most)
    return as_written(f"DF {{{', '.join(names[:most])}{more}}}", function) if names else "DF ∅"


def tree_drawing(viewpoint: Viewpoint, with_frontiers: bool) -> WorksheetDrawing:
    function, known, table = viewpoint.function, known_tree(viewpoint), filled_table(viewpoint)
    shape, decision = flow(function), table.decision if table else None
    subjects = [
        function.by_id[each].number for each in (decision.subjects if decision else ()) if each in function.by_id
    ]
    if decision and not subjects:
        subjects = list(dict.fromkeys(site.at.block for site in map(function.find, decision.subjects) if site))[:1]
    chosen = viewpoint.block.number if viewpoint.block and not decision else None
    centre = next(
        (block for block in (*subjects, chosen) if block in shape.reachable and block is not None), shape.entry
    )
    blocks, prefix = _nearest(function, centre), "bb."
    boxes = _boxes(function, blocks, with_frontiers, prefix)
    is_too_wide = viewpoint.is_figure and bounds([*boxes.values()], _MARGIN).width > viewpoint.max_width
    if is_too_wide and with_frontiers and not function.is_three_address:  # frontiers then give only the numbers
        boxes = _boxes(function, blocks, with_frontiers, prefix := "")
    drawing = WorksheetDrawing(keys=[TREE_EDGE, *[FRONTIER_KEY] * with_frontiers])
    for block, rect in boxes.items():
        if above := boxes.get(known.parents.get(block, -1)):
            ends = (above.x + above.width / 2, above.y + above.height), (rect.x + rect.width / 2, rect.y)
            drawing.parts.append(polyline(ends, "taken", 1.2))
    marked = subjects[1:] if decision else dominance_frontiers(function).get(-1 if chosen is None else chosen, ())
    for block, rect in boxes.items():
        is_main, is_marked = [block] == subjects[:1], block in marked
        is_below = chosen is not None and shape.dominates(chosen, block)
        stroke = "ink" if is_main else "phi" if is_marked else "chosen" if block == chosen else "muted"
        fill = "chosen/14" if is_below else "header" if is_main else "card"
        drawing.parts.append(Box(*rect, fill, stroke, 1 if stroke == "muted" else 2, 11, is_marked and not is_main))
        middle, name = rect.x + rect.width / 2, as_written(f"bb.{block}", function)
        drawing.parts.append(centred(middle, rect.y + 11.5, name, bold=True))
        if with_frontiers and (names := known.frontiers.get(block)) is not None:
            text = frontier_text(names, function).replace("bb.", prefix)
            drawing.parts.append(centred(middle, rect.y + 25, text, "phi" if names else "faint", _SMALL))
        whole = frontier_text(found := known.frontiers.get(block, ()), function, 50) * bool(found)
        drawing.targets.append((rect, Hit(Selection(block=function.by_number[block].id), whole)))
    if subjects:
        drawing.keys += [THIS_DECISION, *[_OTHER_SUBJECT] * bool(set(marked) - {subjects[0]})]
        drawing.focus = boxes.get(subjects[0])
    elif chosen in boxes:
        drawing.keys += [_DOMINATED, *[_IN_FRONTIER] * bool(marked)]
    drawing.width = max(rect.x + rect.width for rect in boxes.values()) + _MARGIN
    drawing.height = max(rect.y + rect.height for rect in boxes.values()) + _MARGIN
    for text in _remarks(function, len(boxes), centre):
        drawing.parts.append(label(_MARGIN, drawing.height, text, "muted", _SMALL))
        drawing.width = max(drawing.width, text_width(text, _SMALL) + 2 * _MARGIN)
        drawing.height += LINE
    return drawing


def _remarks(function: Function, shown: int, centre: int) -> list[str]:
    reachable = len(flow(function).reachable)
    part = as_written(f"The {shown} of {reachable:,} blocks nearest to bb.{centre}.", function)
    unreachable = len(function.blocks) - reachable
    return [part] * (shown < reachable) + [f"Unreachable blocks left out: {unreachable:,}."] * bool(unreachable)


def _nearest(function: Function, centre: int) -> list[int]:
    """Return the blocks of the tree that are nearest to one, in layout order."""
    shape, found = flow(function), [centre]
    for block in found:
        around = (shape.immediate_dominators.get(block, block), *shape.dominated[block])
        found += [other for other in around[: MOST_BLOCKS + 1] if other not in found][: MOST_BLOCKS - len(found)]
    return [block for block in function.by_number if block in found]


def _boxes(function: Function, blocks: list[int], with_frontiers: bool, prefix: str) -> dict[int, Rect]:
    """Have `dot` place the blocks. Its ranks are then moved closer, since the edges are straight and have no labels."""
    parents, frontiers = flow(function).immediate_dominators, dominance_frontiers(function)
    height = 35.0 if with_frontiers else 23.0
    sizes = {}
    for block in blocks:
        frontier = frontier_text(_names(frontiers[block]), function).replace("bb.", prefix)
        below = text_width(frontier, _SMALL) * with_frontiers
        sizes[block] = (max(text_width(as_written(f"bb.{block}", function)), below) + 18, height)
    edges = tuple((parents[block], block) for block in blocks if parents.get(block) in sizes)
    nodes = tuple(sorted(blocks, key=lambda block: parents.get(block) in sizes))
    layout = spline_layout(compute_here, Graph(nodes, edges), sizes, (0,) * len(edges))
    assert layout, "a small tree always fits dot"
    ranks = sorted({round(box.y) for box in layout.boxes.values()})
    left = min(box.x for box in layout.boxes.values()) - _MARGIN
    return {
        block: box._replace(x=box.x - left, y=_MARGIN + ranks.index(round(box.y)) * (height + _GAP))
        for block, box in layout.boxes.items()
    }


def _names(blocks: Sequence[int]) -> list[str]:
    return [f"bb.{block}" for block in blocks]
