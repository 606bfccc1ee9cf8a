"""The final assembly, with the place of each line's instruction in the last step."""

import re
from functools import lru_cache

from mirviz.draw.picture import Drawing, Hit
from mirviz.draw.shapes import Span, Spans
from mirviz.draw.text.rows import Rows, numbered_row, truncated
from mirviz.mir import Function
from mirviz.timeline.assembly_links import BLOCK_LABEL, AssemblyLinks, LinkedInstruction
from mirviz.view.viewpoint import Selection

# What only a debugger or an unwinder reads.
_ASIDE = re.compile(r"\s*(?:\.(?:cfi_|loc\b|file\b|cv_|seh_)|[.$]?L?(?:tmp|func_begin)\d+:|(?:#+|//|;|@) ?DEBUG_)")
_COMMENT = re.compile(r"(?:^|(?<=\s))(?://|;|#+(?=\s)|@(?=\s))")
_OPERAND = re.compile(
    r"(?P<physical>%\w+|\b(?:[xwvqdsrtaf]\d\d?|[xw]zr|sp|lr|ra|zero)\b)"
    r"|(?P<literal>[$#]?-?\b(?:0x[\da-f]+|\d+)\b)|(?P<symbol>[.\w][\w.$@]*)|(?P<muted>.)"
)


class AssemblyText(Rows):
    def __init__(self, text: str, function: Function, exact: bool, selection: Selection | None) -> None:
        """`function` is the last step's."""
        self._function, selection = function, selection or Selection()
        self._all_lines, self._links = _linked(text, function)
        self._shown = _shown_lines(text, exact)
        site = None if selection.instruction is None else function.find(selection.instruction)
        chosen_block = -1 if selection.block is None else selection.block
        block = function.by_number[site.at.block] if site else function.by_id.get(chosen_block)
        self._of_block = set(self._links.lines_of_block(block.number) if block else ())
        self._of_instruction = set(self._links.lines_of(site) if site else ())

    def __len__(self) -> int:
        return len(self._shown)

    @property
    def lines(self) -> list[tuple[str, int | None]]:
        """The lines on show, each with the number of its block."""
        return [(self._all_lines[line], self._links.block(line)) for line in self._shown]

    def chosen_rows(self) -> list[int]:
        """Return the rows of the chosen instruction, or those of its block if it has none."""
        own = [row for row, line in enumerate(self._shown) if line in self._of_instruction]
        return own or [row for row, line in enumerate(self._shown) if line in self._of_block]

    def first_instruction(self) -> int:
        """Return the row of the first instruction, after the constants and directives that come before it."""
        rows = (row for row, line in enumerate(self._shown) if self._links.block(line) is not None)
        return next((row for row in rows if self._links.instruction(self._shown[row])), 0)

    def row(self, index: int, width: float) -> Drawing:
        line = self._shown[index]
        text, number, linked = self._all_lines[line], self._links.block(line), self._links.instruction(line)
        place, hit = "", None
        if number is not None:
            block = self._function.by_number[number]
            place = str(linked.site.at) if linked else block.name if BLOCK_LABEL.match(text) else ""
            tip = instruction_tip(linked) if linked else f"{block.name} of the last step"
            hit = Hit(Selection(block.id, linked.site.id if linked else None), tip)
        fill = "chosen/30" if line in self._of_instruction else "chosen/12" if line in self._of_block else None
        return numbered_row((Span(f"{place:<10}", "faint"),), assembly_spans(text), width, fill, hit)


def instruction_tip(linked: LinkedInstruction) -> str:
    return f"{'From' if linked.is_certain else 'Probably from'} {linked.site.at}: {linked.site.instruction.text[:200]}"


@lru_cache(maxsize=2)
def _linked(text: str, function: Function) -> tuple[list[str], AssemblyLinks]:
    lines = text.rstrip("\n").split("\n")
    return lines, AssemblyLinks(lines, function)


@lru_cache(maxsize=2)
def _shown_lines(text: str, exact: bool) -> list[int]:
    return [index for index, line in enumerate(text.rstrip("\n").split("\n")) if exact or not _ASIDE.match(line)]


def assembly_spans(line: str, is_narrow: bool = False) -> Spans:
    """Colour a line of assembly. In a narrow view, the padding between its columns is left out."""
    line = truncated(re.sub(r"\t| {3,}", "  ", line[:4000]) if is_narrow else line[:4000].expandtabs(8))
    start = comment.start() if (comment := _COMMENT.search(line)) else len(line)
    code, remark = line[:start], Span(line[start:], "muted")
    if code.rstrip().endswith(":"):
        return Span(code, "ink", True), remark
    if code.lstrip().startswith(".") or not (opcode := re.match(r"\s*\S+", code)):
        return Span(code, "faint"), remark
    operands = (Span(each[0], each.lastgroup or "ink") for each in _OPERAND.finditer(code, opcode.end()))
    return Span(opcode[0], "ink", True), *operands, remark
