"""The final assembly. Its labels carry the numbers of the last step's blocks, so each line is known by its block."""

import re
from functools import lru_cache

from mirviz.draw.picture import Drawing, Hit
from mirviz.draw.shapes import Span, Spans
from mirviz.draw.text.rows import Rows, numbered_row, truncated
from mirviz.mir import Function
from mirviz.view.viewpoint import Selection

_BLOCK = re.compile(r"(?:[.$]?L?BB\d+_|(?:#+|//|;|@) %bb\.)(\d{1,9}):")
_END = re.compile(r"[.$]?L?func_end\d+:")
# What only a debugger or an unwinder reads.
_ASIDE = re.compile(r"\s*(?:\.(?:cfi_|loc\b|file\b|cv_|seh_)|[.$]?L?(?:tmp|func_begin)\d+:|(?:#+|//|;|@) ?DEBUG_)")
_COMMENT = re.compile(r"(?:^|(?<=\s))(?://|;|#+(?=\s)|@(?=\s))")
_OPERAND = re.compile(
    r"(?P<physical>%\w+|\b(?:[xwvqdsrtaf]\d\d?|[xw]zr|sp|lr|ra|zero)\b)"
    r"|(?P<literal>[$#]?-?\b(?:0x[\da-f]+|\d+)\b)|(?P<symbol>[.\w][\w.$@]*)|(?P<muted>.)"
)


class AssemblyText(Rows):
    def __init__(self, text: str, function: Function, exact: bool, chosen_block: int | None) -> None:
        """`function` is the last step's."""
        self._function, self._chosen = function, function.by_id.get(-1 if chosen_block is None else chosen_block)
        self.lines = _lines(text, exact)

    def __len__(self) -> int:
        return len(self.lines)

    def chosen_rows(self) -> list[int]:
        return [index for index, (_, block) in enumerate(self.lines) if self._chosen and block == self._chosen.number]

    def row(self, index: int, width: float) -> Drawing:
        text, number = self.lines[index]
        block = None if number is None else self._function.by_number.get(number)
        name = block.name if block and _BLOCK.match(text) else ""
        fill = "chosen/12" if block and block is self._chosen else None
        hit = Hit(Selection(block.id), f"{block.name} of the last step") if block else None
        return numbered_row((Span(f"{name:<8}", "faint"),), _spans(text), width, fill, hit)


@lru_cache(maxsize=2)
def _lines(text: str, exact: bool) -> list[tuple[str, int | None]]:
    """Return the lines of the assembly to show, each with the number of its block."""
    lines, block = [], None
    for line in text.rstrip("\n").split("\n"):
        if start := _BLOCK.match(line):
            block = int(start[1])
        elif _END.match(line):
            block = None
        if exact or not _ASIDE.match(line):
            lines.append((line, block))
    return lines


def _spans(line: str) -> Spans:
    line = truncated(line[:4000].expandtabs(8))
    start = comment.start() if (comment := _COMMENT.search(line)) else len(line)
    code, remark = line[:start], Span(line[start:], "muted")
    if code.rstrip().endswith(":"):
        return Span(code, "ink", True), remark
    if code.lstrip().startswith(".") or not (opcode := re.match(r"\s*\S+", code)):
        return Span(code, "faint"), remark
    operands = (Span(each[0], each.lastgroup or "ink") for each in _OPERAND.finditer(code, opcode.end()))
    return Span(opcode[0], "ink", True), *operands, remark
