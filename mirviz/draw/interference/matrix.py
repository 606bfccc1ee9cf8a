"""An interference graph as a triangular matrix, for a page that has no room for its nodes and edges.

Each name stands on the diagonal, at the end of its row and the head of its column.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from mirviz.draw.picture import Drawing, Hit, LegendKey
from mirviz.draw.shapes import SMALL, Box, label, text_width
from mirviz.layout import Rect

_ROW, _SIZE, _EDGE = 13.5, 11.0, 4.0
_NARROWEST_CELL = 5.0
#: With more nodes, it would be taller than a page.
MOST_IN_MATRIX = 60
_INTERFERES = LegendKey("cannot share a register", "taken", "text", "■")
_COPY, _GIVEN_UP = LegendKey("copy", "copy", "text", "○"), LegendKey("copy given up", "faint", "text", "○")


class MatrixNode(NamedTuple):
    name: str
    title: str
    status: str
    ink: str
    fill: str | None
    outline: str | None
    hit: Hit


def matrix_drawing(
    nodes: Sequence[MatrixNode],
    neighbours: Callable[[str], Collection[str]],
    edge_colour: Callable[[str, str], str],
    copies: Mapping[frozenset[str], bool],
    width: float,
) -> Drawing:
    """Draw the matrix within `width` if it can be. `copies` says of each copy whether it may still be coalesced."""
    labels = [text_width(node.title, _SIZE) + text_width(f" {node.status}", SMALL) + 6 for node in nodes]
    cell = min([_ROW, *((width - 2 * _EDGE - each) / row for row, each in enumerate(labels) if row)])
    cell, bottom = max(cell, _NARROWEST_CELL), _EDGE + len(nodes) * _ROW
    ring = cell - 2.4
    drawing = Drawing(height=bottom + _EDGE, keys=[_INTERFERES])
    for at in range(len(nodes)):  # the lines that lead the eye from a cell to its two names
        x, y = _EDGE + at * cell, _EDGE + at * _ROW
        drawing.parts += (
            Box(x - 0.25, y + _ROW, 0.5, bottom - y - _ROW, "border/55"),
            Box(_EDGE, y + _ROW - 0.25, min(at + 1, len(nodes) - 1) * cell, 0.5, "border/55"),
        )
        drawing.parts += [Box(x - 0.25, y, 0.5, _ROW, "border/55")] * bool(at)
    for row, node in enumerate(nodes):
        y, around = _EDGE + row * _ROW, set(neighbours(node.name))
        for column, other in enumerate(nodes[:row]):
            x, is_open = _EDGE + column * cell, copies.get(frozenset((node.name, other.name)))
            if other.name in around:
                colour = edge_colour(node.name, other.name)
                drawing.parts.append(Box(x + 1, y + 1, cell - 2, _ROW - 2, colour))
            if is_open is not None:
                key = _COPY if is_open else _GIVEN_UP
                drawing.parts.append(Box(x + 1.2, y + (_ROW - ring) / 2, ring, ring, "card", key.colour, 1.3, ring / 2))
                drawing.keys.append(key)
        box = Rect(_EDGE + row * cell + 1, y + 0.5, labels[row] - 1, _ROW - 1)
        drawing.parts += [Box(*box, node.fill, node.outline, 1.3, 2)] * bool(node.fill or node.outline)
        drawing.parts += (
            label(box.x + 2, y - 1, node.title, node.ink, _SIZE, bold=True),
            label(box.x + 2 + text_width(node.title, _SIZE), y + 0.6, f" {node.status}", "muted", SMALL),
        )
        drawing.targets.append((box, node.hit))
        drawing.width = max(drawing.width, box.x + box.width + _EDGE)
    return drawing
