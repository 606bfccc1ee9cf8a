"""The table of cost over degree from which a textbook chooses a potential spill."""

from mirviz.draw.picture import Drawing, Hit
from mirviz.draw.shapes import LINE, SMALL, Box, label, text_width
from mirviz.layout import Rect
from mirviz.mir.three_address.printer import shown_sentence
from mirviz.timeline.decisions import SPILL_TABLE_HEADINGS, Decision
from mirviz.view.chosen_decision import selection_of_value
from mirviz.view.viewpoint import Viewpoint
from mirviz.wording import shortened

_SIZE, _GAP, _LONGEST = 11.0, 12.0, 30


def add_spill_table(drawing: Drawing, decision: Decision, viewpoint: Viewpoint) -> None:
    """Draw a decision's candidates below a drawing."""
    named = ((shown_sentence(row.value, viewpoint.function), *row.cells) for row in decision.candidates)
    rows = [SPILL_TABLE_HEADINGS, *([shortened(cell, _LONGEST) for cell in row] for row in named)]
    longest = [max(column, key=len) for column in zip(*rows, strict=True)]
    room = viewpoint.max_width - _GAP * (len(longest) + 2.5)
    size = min(_SIZE, max(room / text_width("".join(longest), 1), SMALL))
    widths = [text_width(text, size) + _GAP for text in longest]
    left, top = _GAP, drawing.height
    width = sum(widths) + _GAP / 2
    for number, (row, value) in enumerate(
        zip(rows, (None, *(each.value for each in decision.candidates)), strict=True)
    ):
        box, is_chosen = Rect(left, top + number * LINE, width, LINE), value == decision.values[0]
        if is_chosen or not value:
            drawing.parts.append(Box(*box, "spill/16" if is_chosen else "header", radius=3))
        for column, cell in enumerate(row):
            x = left + sum(widths[: column + 1]) - text_width(cell, size)
            drawing.parts.append(label(x, box.y + 1, cell, "ink" if value else "muted", size, is_chosen))
        if value:
            drawing.targets.insert(0, (box, Hit(selection_of_value(value, viewpoint))))
    drawing.width = max(drawing.width, left + width + _GAP)
    drawing.height = max(drawing.height, top + len(rows) * LINE + _GAP)
