"""The compiler's output as rows: all of one step's, or the lines of every step that match a search."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from mirviz.draw.overlays.problems import site_at
from mirviz.draw.picture import Drawing, Hit
from mirviz.draw.shapes import CHAR, LINE, Box, Span, Text, label
from mirviz.draw.text.rows import Rows, truncated
from mirviz.layout import Rect
from mirviz.timeline.messages import Message, MessageKind
from mirviz.timeline.step import Step
from mirviz.timeline.step_names import step_label
from mirviz.view.message_links import MessageLink, MessageLinks
from mirviz.view.viewpoint import Selection

_LEFT = 8.0
_COLOURS = {MessageKind.ERROR: "problem", MessageKind.WARNING: "changed", MessageKind.REMARK: "symbol"}
_UNATTRIBUTED = "Printed outside this function's passes, so it may be about another:"


class OutputLine(NamedTuple):
    step: int
    #: Its number among the step's rows.
    number: int
    text: str
    #: None for a heading.
    message: Message | None


def step_lines(steps: Sequence[Step], index: int) -> list[OutputLine]:
    lines: list[OutputLine] = []
    was_unattributed = False
    for message in steps[index].messages:
        if message.is_unattributed and not was_unattributed:
            lines.append(OutputLine(index, len(lines), _UNATTRIBUTED, None))
        was_unattributed = message.is_unattributed
        numbered = enumerate(message.text.split("\n"), len(lines))
        lines += [OutputLine(index, number, text, message) for number, text in numbered]
    return lines


def matching_lines(steps: Sequence[Step], wanted: str) -> list[OutputLine]:
    """Return the lines that hold a text, in any case, under a heading for each step."""
    wanted, lines = wanted.lower(), []
    for index, step in enumerate(steps):
        if any(wanted in message.text.lower() for message in step.messages):
            found = [line for line in step_lines(steps, index) if line.message and wanted in line.text.lower()]
            lines += [OutputLine(index, 0, f"{step_label(steps, index)}: {len(found):,}", None), *found]
    return lines


class OutputText(Rows):
    """A click gives the `MessageLink` of a name, and else the `OutputLine`."""

    def __init__(self, steps: Sequence[Step], lines: Sequence[OutputLine], marked: int | None = None) -> None:
        self._steps, self.lines, self._marked = steps, lines, marked
        self._links = cache(partial(MessageLinks, steps))

    def __len__(self) -> int:
        return len(self.lines)

    def row(self, index: int, width: float) -> Drawing:
        line, room = self.lines[index], max(20, int((width - _LEFT) / CHAR) - 1)
        text = truncated(line.text)
        row = Drawing(width, max(1, -(-len(text) // room)) * LINE)
        row.targets.append((Rect(0, 0, width, row.height), Hit(line)))
        if line.message is None:
            row.parts += [Box(0, 0, width, row.height, "page"), label(_LEFT, 0, text, "muted", bold=True)]
            return row
        if index == self._marked:
            row.parts.append(Box(0, 0, width, row.height, "found/30"))
        colour, position = _COLOURS.get(line.message.kind, "ink"), 0
        lines: dict[int, list[Span]] = {}
        for start, end, link in (*self._links_in(line, text), (len(text), len(text), None)):
            for first, last, own in ((position, start, None), (start, end, link)):
                for number, column, piece in _pieces(text, first, last, room):
                    lines.setdefault(number, []).append(Span(piece, "chosen" if own else colour))
                    if own:
                        area = Rect(_LEFT + column * CHAR, number * LINE, len(piece) * CHAR, LINE)
                        row.targets.append((area, Hit(own, own.tip)))
            position = end
        row.parts += [Text(_LEFT, number * LINE, tuple(spans)) for number, spans in lines.items()]
        return row

    def _links_in(self, line: OutputLine, text: str) -> Iterator[tuple[int, int, MessageLink]]:
        """Names in output that may be another function's are not links."""
        assert line.message
        function, message, start = self._steps[line.step].function, line.message, 0
        site = site_at(function, message.at)
        if site and message.text.startswith(line.text) and (span := message.location_span):
            selection = Selection(function.by_number[site.at.block].id, site.id)
            yield *span, MessageLink(line.step, selection, f"Go to {site.at}")
            start = span[1]
        if not message.is_unattributed:
            yield from (each for each in self._links(line.step).in_line(text) if each[0] >= start)


def _pieces(text: str, start: int, end: int, room: int) -> Iterator[tuple[int, int, str]]:
    """Cut a stretch of a line where it wraps. Yield each piece with its row and column."""
    while start < end:
        number, column = divmod(start, room)
        stop = min(end, (number + 1) * room)
        yield number, column, text[start:stop]
        start = stop
