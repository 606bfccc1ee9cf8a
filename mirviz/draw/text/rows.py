"""A text is a number of rows, each drawn only when it comes into view. Long lines wrap, so rows differ in height."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from mirviz.draw.picture import Drawing, Hit
from mirviz.draw.shapes import CHAR, LINE, Box, Shape, Span, Spans, Text, label
from mirviz.draw.syntax import wrap
from mirviz.layout import Rect

#: Wrapping costs time, and nobody reads on in a line of generated data.
LONGEST_LINE = 2000
_MARGIN = 8.0


class Rows(ABC):
    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def row(self, index: int, width: float) -> Drawing:
        """Draw one row, with its top at 0."""


class MessageRows(Rows):
    """One row with a sentence, for a panel that has nothing to show."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __len__(self) -> int:
        return 1

    def row(self, index: int, width: float) -> Drawing:
        lines, _ = wrap((Span(self.text, "muted"),), int(width / CHAR) - 4)
        return Drawing(width, (len(lines) + 1) * LINE, list(lines_at(2 * _MARGIN, lines, LINE)))


def lines_at(left: float, lines: Sequence[Spans], top: float = 0) -> list[Text]:
    return [Text(left, top + number * LINE, line) for number, line in enumerate(lines)]


def numbered_row(margin: Spans, spans: Spans, width: float, fill: str | None, hit: Hit | None) -> Drawing:
    """Draw a line of text to the right of a margin, such as its number."""
    left = _MARGIN + (sum(len(span.text) for span in margin) + 1) * CHAR
    lines, _ = wrap(spans, int((width - left) / CHAR) - 2)
    row = Drawing(width, len(lines) * LINE)
    if fill:
        row.parts.append(Box(0, 0, width, row.height, fill))
    row.parts += [Text(_MARGIN, 0, margin), *lines_at(left, lines)]
    if hit:
        row.targets.append((Rect(0, 0, width, row.height), hit))
    return row


def folded_row(text: str, width: float, hit: Hit) -> Drawing:
    """Draw a row that stands for folded lines."""
    parts: list[Shape] = [Box(0, 0, width, LINE, "page"), label(_MARGIN, 0, f"▸ {text}", "muted")]
    return Drawing(width, LINE, parts, [(Rect(0, 0, width, LINE), hit)])


def truncated(line: str) -> str:
    line = line[: LONGEST_LINE + 1].expandtabs(4)
    return line if len(line) <= LONGEST_LINE else line[:LONGEST_LINE] + "…"
