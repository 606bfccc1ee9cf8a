"""Link each line of a function's assembly to the instruction of the last step that it was printed from.

LLVM does not record this. But labels carry the blocks' numbers, and instructions are printed in order, nearly always
as one line each. Where a pseudo-instruction becomes several lines or none, the lines and the instructions between two
labels are aligned by their mnemonics and operands.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz.distance import LCSseq

from mirviz.mir import Function, Instruction, Site

BLOCK_LABEL = re.compile(r"(?:[.$]?L?BB\d+_|(?:#+|//|;|@) %bb\.)(\d{1,9}):")
_END = re.compile(r"[.$]?L?func_end\d+:")
_COMMENT = r"\s*(?:#+|//|;|@) ?"
_INSTRUCTION = re.compile(r"\s+(?:\{\w+\}\s*)?([A-Za-z][\w.]*+)(?!:)(.*?)(?:\s(?://|;|#+\s|@\s).*)?$")
_INLINE_START = re.compile(rf"{_COMMENT}(?:APP|InlineAsm Start)")
_INLINE_END = re.compile(rf"{_COMMENT}(?:NO_APP|InlineAsm End)")
_INLINE = "inlineasm"
#: The opcodes that are printed as a directive or a comment.
_PRINTED_AS = {
    "CFI_INSTRUCTION": re.compile(r"\s*\.cfi_(?!startproc|endproc|personality|lsda|sections)"),
    "KILL": re.compile(rf"{_COMMENT}kill:"),
    "IMPLICIT_DEF": re.compile(rf"{_COMMENT}implicit-def:"),
}
#: How far the alignment may stray beyond the difference in length, and the most pairs that it may weigh.
_SLACK = 4
_MOST_PAIRS = 200_000


class LinkedInstruction(NamedTuple):
    site: Site
    #: False if its block's lines and instructions do not pair off one to one, so that the link is a best guess.
    is_certain: bool


class _Spelling(NamedTuple):
    name: str
    words: frozenset[str]


class AssemblyLinks:
    def __init__(self, lines: Sequence[str], function: Function) -> None:
        self._lines, self._function = lines, function
        places = {block.number: place for place, block in enumerate(function.blocks)}
        self._end = next((index for index, line in enumerate(lines) if _END.match(line)), len(lines))
        #: Each run of lines that starts at a label: its first line, and the place of its first block in the layout.
        self._starts, self._places = [0], [0]
        for index, line in enumerate(lines[: self._end]):
            if (label := BLOCK_LABEL.match(line)) and places.get(int(label[1]), -1) >= self._places[-1]:
                self._starts.append(index)
                self._places.append(places[int(label[1])])
        self._places.append(len(function.blocks))
        self._linked: dict[int, dict[int, LinkedInstruction]] = {}

    def instruction(self, line: int) -> LinkedInstruction | None:
        return self._links(bisect_right(self._starts, line) - 1).get(line)

    def block(self, line: int) -> int | None:
        """Return the number of the block that a line belongs to."""
        run = bisect_right(self._starts, line) - 1
        if linked := self.instruction(line):
            return linked.site.at.block
        return self._function.blocks[self._places[run]].number if run and line < self._end else None

    def lines_of_block(self, number: int) -> list[int]:
        run = bisect_right(self._places, self._function.blocks.index(self._function.by_number[number])) - 1
        return [line for line in self._range(run) if self.block(line) == number]

    def lines_of(self, site: Site) -> list[int]:
        linked = ((line, self.instruction(line)) for line in self.lines_of_block(site.at.block))
        return [line for line, each in linked if each and each.site.id == site.id]

    def _range(self, run: int) -> range:
        return range(self._starts[run], self._starts[run + 1] if run + 1 < len(self._starts) else self._end)

    def _links(self, run: int) -> dict[int, LinkedInstruction]:
        if run not in self._linked:
            blocks = self._function.blocks[self._places[run] : self._places[run + 1]]
            self._linked[run] = dict(self._link(self._range(run), [site for block in blocks for site in block.sites()]))
        return self._linked[run]

    def _link(self, lines: range, sites: Sequence[Site]) -> Iterator[tuple[int, LinkedInstruction]]:
        for opcode, pattern in _PRINTED_AS.items():
            own = [site for site in sites if site.instruction.opcode == opcode]
            if len(printed := [line for line in lines if pattern.match(self._lines[line])]) == len(own):
                yield from ((line, LinkedInstruction(site, True)) for line, site in zip(printed, own, strict=True))
        statements = list(self._statements(lines))
        code = [site for site in sites if self._emits_code(site.instruction)]
        owners = _aligned([spelling for _, spelling in statements], [_spelling(site.instruction) for site in code])
        is_certain = owners == list(range(len(code)))
        for (own_lines, _), owner in zip(statements, owners, strict=False):
            yield from ((line, LinkedInstruction(code[owner], is_certain)) for line in own_lines)

    def _emits_code(self, instruction: Instruction) -> bool:
        is_silent = instruction.is_debug or instruction.opcode in ("BUNDLE", *_PRINTED_AS)
        return not (is_silent or self._function.target.opcode(instruction.opcode).meta)

    def _statements(self, lines: range) -> Iterator[tuple[range, _Spelling]]:
        """Yield each instruction of the assembly. A piece of inline assembly counts as one."""
        inline: int | None = None
        for index in lines:
            line = self._lines[index][:1000]
            if _INLINE_START.match(line):
                inline = index
            elif inline is not None and _INLINE_END.match(line):
                yield range(inline, index + 1), _Spelling(_INLINE, frozenset())
                inline = None
            elif inline is None and (found := _INSTRUCTION.match(line)):
                yield range(index, index + 1), _Spelling(found[1].lower(), _words(found[2]))


def _spelling(instruction: Instruction) -> _Spelling:
    operands = " ".join(operand.name for operand in instruction.operands if not operand.is_implicit)
    return _Spelling(re.sub(r"^(?:Pseudo|t2|t(?=[A-Z]))", "", instruction.opcode).lower(), _words(operands))


def _words(operands: str) -> frozenset[str]:
    """Return the names and numbers among operands. The register `v3` counts as `3`, since MIR may call it `$q3`."""
    return frozenset(re.sub(r"^(?:l?bb\d+_|[a-z](?=\d+$))", "", word) for word in re.findall(r"\w+", operands.lower()))


@lru_cache(maxsize=4096)
def _name_similarity(mnemonic: str, opcode: str) -> float:
    if _INLINE in (mnemonic, opcode[: len(_INLINE)]):
        return 3 if opcode.startswith(mnemonic) else -3
    return (LCSseq.similarity(mnemonic, opcode[: len(mnemonic) + 2]) / len(mnemonic)) ** 2


def _similarity(line: _Spelling, instruction: _Spelling) -> float:
    shared = len(line.words & instruction.words) / len(line.words) if line.words else 0
    return _name_similarity(line.name, instruction.name) + shared


def _aligned(lines: Sequence[_Spelling], instructions: Sequence[_Spelling]) -> list[int]:
    """Return the index of each line's instruction, in the best alignment that keeps both orders.

    The list is empty if there are no instructions, or too many alignments to weigh.
    """
    surplus = len(lines) - len(instructions)
    if not instructions or len(lines) * (abs(surplus) + 2 * _SLACK) > _MOST_PAIRS:
        return []
    # An opcode that resembles some mnemonic is probably no pseudo-instruction, and so prints only one line.
    mnemonics = {line.name for line in lines}
    resemblance = {
        name: max((_name_similarity(mnemonic, name) for mnemonic in mnemonics), default=0)
        for name in {each.name for each in instructions}
    }
    further_line_costs = [0.5 + 3 * abs(resemblance[each.name]) for each in instructions]
    # For each line and each instruction that may own it: the best score so far, and the owner of the line before.
    rows: list[dict[int, tuple[float, int]]] = [{-1: (0, -1)}]
    for index, line in enumerate(lines):
        before, row = rows[-1], {}
        first, last = index - max(surplus, 0) - _SLACK, index - min(surplus, 0) + _SLACK
        start = min(before)
        best = float("-inf"), -1
        for owner in range(start, min(last + 1, len(instructions))):
            # An instruction that prints nothing costs 1.
            best = best[0] - 1, best[1]
            if owner - 1 in before:
                best = max(best, (before[owner - 1][0], owner - 1))
            score = best
            if owner >= 0 and owner in before:
                score = max(score, (before[owner][0] - further_line_costs[owner], owner))
            if owner >= max(first, 0):
                row[owner] = score[0] + _similarity(line, instructions[owner]), score[1]
        rows.append(row)
    owner = max(rows[-1], key=lambda each: rows[-1][each][0] - (len(instructions) - each))
    owners = []
    for row in reversed(rows[1:]):
        owners.append(owner)
        owner = row[owner][1]
    return owners[::-1]
