"""A test and the output that FileCheck was given, each with the line of a failed CHECK marked."""

from typing import NamedTuple

from mirviz.draw.picture import Drawing, Hit
from mirviz.draw.shapes import Span
from mirviz.draw.text.assembly import assembly_spans, instruction_tip
from mirviz.draw.text.rows import Rows, numbered_row, truncated
from mirviz.llvm.lit.output_links import OutputLinks

_FAILED = "removed/18"


class LitOutputLine(NamedTuple):
    """The subject of a click on the output."""

    line: int
    function: str


class CheckText(Rows):
    def __init__(self, test: str, failed_line: int | None) -> None:
        self._lines, self._failed = test.split("\n"), failed_line

    def __len__(self) -> int:
        return len(self._lines)

    def row(self, index: int, width: float) -> Drawing:
        is_failed = index + 1 == self._failed
        text = Span(truncated(self._lines[index]), "ink" if is_failed else "muted", is_failed)
        return numbered_row(_margin(index, is_failed), (text,), width, _FAILED if is_failed else None, None)


class LitOutputText(Rows):
    def __init__(self, links: OutputLinks, failed_line: int | None, chosen_instruction: int | None) -> None:
        self.links, self._failed, self._chosen = links, failed_line, chosen_instruction

    def __len__(self) -> int:
        return len(self.links.lines)

    def row(self, index: int, width: float) -> Drawing:
        function, linked = self.links.functions[index], self.links.instructions.get(index)
        is_failed, is_chosen = index + 1 == self._failed, linked is not None and linked.site.id == self._chosen
        hit = Hit(LitOutputLine(index, function), instruction_tip(linked) if linked else function) if function else None
        fill = _FAILED if is_failed else "chosen/22" if is_chosen else None
        spans = assembly_spans(self.links.lines[index], is_narrow=True)
        return numbered_row(_margin(index, is_failed), spans, width, fill, hit)


def _margin(index: int, is_failed: bool) -> tuple[Span, Span]:
    return Span("✗" if is_failed else " ", "removed", True), Span(f"{index + 1:>4}", "faint")
