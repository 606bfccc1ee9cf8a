"""A small chart of how many copies the code has after each pass: a bar for each step that changed the number."""

from collections.abc import Sequence

from mirviz.draw.picture import Drawing, Hit
from mirviz.draw.shapes import Box, centred, label, text_width
from mirviz.layout import Rect
from mirviz.timeline.sizes import size_of
from mirviz.timeline.step import Step

_EDGE, _SIZE = 8.0, 9.5


def trend_picture(steps: Sequence[Step], current: int, width: float, height: float) -> Drawing:
    """Draw the number of copies after each step that changed it. The subject of a click is a step's index."""
    numbers = [size_of(step.function).copies for step in steps]
    shown = [index for index, number in enumerate(numbers) if not index or number != numbers[index - 1]]
    marked = max(index for index in shown if index <= current)
    drawing = Drawing(width, height, [label(_EDGE, 4, "Copies, pass by pass", "muted", _SIZE, True)])
    pitch, floor = min((width - 2 * _EDGE) / len(shown), 44), height - 22
    unit = max(floor - 36, 4) / max(*numbers, 1)
    for column, index in enumerate(shown):
        x, number, is_marked = _EDGE + column * pitch, numbers[index], index == marked
        outline = "chosen" if is_marked else None
        drawing.parts.append(Box(x + 1, floor - number * unit, pitch - 2, number * unit + 1, "copy/45", outline, 1.6))
        if text_width(str(number), 8.5) <= pitch or is_marked:
            drawing.parts.append(centred(x + pitch / 2, floor - number * unit - 7, str(number), "ink", 8.5, is_marked))
        change = f" ({number - numbers[index - 1]:+,})" if index else ""
        drawing.targets.append((Rect(x, 0, pitch, height), Hit(index, f"{steps[index].name}: {number:,}{change}")))
    drawing.parts.append(label(_EDGE, floor + 5, f"{numbers[current]:,} after {steps[current].name}", "ink", _SIZE))
    return drawing
