"""Read a function's blocks from the `body:` of a .mir file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from mirviz.errors import MirvizError
from mirviz.mir.fragments import may_have_remarks, remark_in_comment, split_remark
from mirviz.mir.function import Block
from mirviz.mir.instruction import Instruction, blank_quotes, parse_instruction
from mirviz.mir.operand import OperandKind, without_comments

MAX_LINE_LENGTH = 1_000_000
MAX_BLOCKS = 200_000
MAX_LINES = 2_000_000

_LABEL = re.compile(r'bb\.(\d{1,9})(?:\.("[^"]*"|[-\w.$]*+))?\s*+(?:\(((?:"[^"]*+"|\([^()]*+\)|[^()"])*+)\)\s*+)?:')
# LLVM prints an IR block's name unquoted whatever it holds, though it cannot read that back.
_LABEL_AS_PRINTED = re.compile(r"bb\.(\d{1,9})\.(.+?)(?: \(([^()]*+)\))?:$")
_SUCCESSOR = re.compile(
    r'%bb\.(\d{1,9})(?:\.(?:"[^"]*"|[-\w.$]*+))?\s*+(?:\(\s*+(0[xX][\da-fA-F]{1,32}|\d{1,20})\s*+\))?'
)
_LIVE_IN = re.compile(r"\$\w++(?:\s*+:\s*+\w++)?")
_LIST = re.compile(r"(successors|liveins)\s*+:")
_NO_OPERANDS = ("bb.", "successors", "liveins", "}")
_MOST_ON_A_LINE = 8
_MOST_SUCCESSOR_LINES = 100
_BUNDLE_START = re.compile(r"(?<!!)\{")


class Remark(NamedTuple):
    """What the author of a quoted piece of code wrote beside it."""

    block: int
    #: Of the instruction that it stands beside or under; None if the block has none before it.
    position: int | None
    text: str


class Body(NamedTuple):
    #: With ids from 0 up. Those with no `successors:` line have none yet.
    blocks: tuple[Block, ...]
    remarks: tuple[Remark, ...]
    #: The numbers of the blocks that a fragment names and does not show.
    missing: tuple[int, ...]
    #: Whether the text shows that it is not the whole function.
    is_fragment: bool


@dataclass
class _BlockDraft:
    number: int
    label: str
    attributes: str
    instructions: list[Instruction] = field(default_factory=list)
    successors: list[tuple[int, int | None]] | None = None
    successor_lines: int = 0
    live_ins: list[str] = field(default_factory=list)
    bundled: set[int] = field(default_factory=set)

    def block(self, ids: Iterator[int]) -> Block:
        edges = self.successors or []
        return Block(
            self.number,
            next(ids),
            tuple(self.instructions),
            tuple(next(ids) for _ in self.instructions),
            tuple(number for number, _ in edges),
            tuple(weight or 0 for _, weight in edges) if any(weight is not None for _, weight in edges) else (),
            self.successors is None,
            tuple(self.live_ins),
            self.label,
            self.attributes,
            frozenset(self.bundled),
        )


def _normalized(edges: list[tuple[int, int | None]]) -> list[tuple[int, int | None]]:
    """LLVM scales the weights to certainty after each `successors:` line, which shows when there is another."""
    total = sum(weight or 0 for _, weight in edges)
    return [
        (block, round(0x80000000 * ((weight or 0) / total if total else 1 / len(edges)))) for block, weight in edges
    ]


def read_body(text: str, file: str, first_line: int, is_bare: bool = False) -> Body:
    """Code that `is_bare` has no header, so it may begin in the middle of a function or of a block."""
    if len(text) > MAX_LINES and text.count("\n") > MAX_LINES:
        raise MirvizError(f"this function is over the limit of {MAX_LINES:,} lines", file, first_line, 1)
    return _BodyReader(text, file, first_line, is_bare).read()


class _BodyReader:
    def __init__(self, text: str, file: str, first_line: int, is_bare: bool) -> None:
        self.lines = text.split("\n")
        self.file = file
        self.first_line = first_line
        self.row = 0
        self.drafts: dict[int, _BlockDraft] = {}
        self.draft: _BlockDraft | None = None
        self.bundle_row: int | None = None
        self.mentions: dict[int, int] = {}  # block number -> the first row that names it
        self.is_bare = is_bare
        self.has_remarks = may_have_remarks(text)
        #: Each with whether it is an ordinary comment, which is a remark only in a fragment.
        self.remarks: list[tuple[Remark, bool]] = []
        self.has_elision = self.lacks_label = False

    def read(self) -> Body:
        rows = enumerate(self.lines)
        for self.row, line in rows:
            if len(line) > MAX_LINE_LENGTH:
                raise self.error(f"this line is over the limit of {MAX_LINE_LENGTH:,} characters")
            rest = line.strip()
            comment = remark_in_comment(rest) if self.is_bare and ";" in rest else ""
            if not rest or rest[0] == "#" or (rest[0] == ";" and not comment):
                continue
            remark = ""
            if self.has_remarks:
                rest, remark, is_elision = split_remark(rest)
                rest, self.has_elision = rest.rstrip(), self.has_elision or is_elision
            if ";" in rest or "/*" in rest:
                rest = self.code(rest, rows)
            for _ in range(_MOST_ON_A_LINE):
                if not rest or not (rest := self.statement(rest).strip()):
                    break
            else:
                raise self.error("this line holds too many labels or bundles; give each a line of its own")
            if remark or comment:
                position = len(self.draft.instructions) - 1 if self.draft and self.draft.instructions else None
                found = Remark(self.draft.number if self.draft else -1, position, remark or comment)
                self.remarks.append((found, not remark))
        self.expect_closed_bundle()
        return self.body()

    def body(self) -> Body:
        first = next(iter(self.drafts), 0)
        # Textbooks number their blocks from 0 or 1.
        is_quoted = self.has_elision or self.lacks_label or (self.is_bare and first > 1)
        missing = tuple(number for number in self.mentions if number not in self.drafts)
        if missing and not (is_quoted or (self.is_bare and self.is_real_code())):
            self.row = self.mentions[missing[0]]
            raise self.error(f"there is no block bb.{missing[0]}; add it or name another", f"%bb.{missing[0]}")
        ids = count()
        blocks = tuple(draft.block(ids) for draft in self.drafts.values())
        returns = any("RET" in line.opcode.upper() for block in blocks for line in block.instructions[-1:])
        is_fragment = self.has_elision or bool(missing) or (is_quoted and not returns)
        kept = (each for each, is_comment in self.remarks if blocks and (is_fragment or not is_comment))
        remarks = tuple(each._replace(block=first) if each.block < 0 else each for each in kept)
        return Body(blocks, remarks, missing, is_fragment)

    def is_real_code(self) -> bool:
        """Whether a register has a class or a flag. In an exercise none has, and a missing block is a mistake."""
        lines = (line for draft in self.drafts.values() for line in draft.instructions)
        return any(operand.register_class or operand.flags for line in lines for operand in line.operands)

    def begin_without_label(self) -> _BlockDraft:
        """The block takes the lowest number that the text does not use."""
        used = {int(number) for number in re.findall(r"\bbb\.(\d{1,9})", "\n".join(self.lines))}
        number = next(each for each in count() if each not in used)
        self.lacks_label = True
        return self.drafts.setdefault(number, _BlockDraft(number, "", ""))

    def code(self, text: str, rows: Iterator[tuple[int, str]]) -> str:
        """The line up to its `;`. A C comment is kept beside an operand, and may run on over the next rows."""
        parts = []
        while (start := (plain := blank_quotes(text).partition(";")[0]).find("/*")) >= 0:
            parts.append(text[:start])
            closing = next((line for _, line in rows if "*/" in line), None)
            if closing is None:
                raise self.error("this comment is never closed; add a '*/'", "/*")
            text = closing.partition("*/")[2]
        text = " ".join((*parts, text[: len(plain)])).strip()
        if "/*" in text and ((bare := without_comments(text)).startswith(_NO_OPERANDS) or text.startswith("/*")):
            return bare
        return text

    def statement(self, text: str) -> str:
        """Take one statement from the start of `text`, and return the rest."""
        if text.startswith("bb."):
            return self.label(text)
        if self.draft is None and self.is_bare:
            self.draft = self.begin_without_label()
        if self.draft is None:
            raise self.error("expected a block label, such as 'bb.0:', before the first instruction")
        listed = text[0] in "sl" and _LIST.match(text)
        if listed and listed[1] == "successors":
            self.draft.successor_lines += 1
            if self.draft.successor_lines > _MOST_SUCCESSOR_LINES:  # each weighs all the earlier ones anew
                raise self.error(f"a block has at most {_MOST_SUCCESSOR_LINES} 'successors:' lines; join them")
            edges = self.items(text, _SUCCESSOR, "a block, such as %bb.1")
            self.draft.successors = [*_normalized(self.draft.successors or []), *map(self.edge, edges)]
        elif listed:
            self.draft.live_ins += [item[0] for item in self.items(text, _LIVE_IN, "a physical register, such as $x0")]
        elif text[0] == "}":
            if self.bundle_row is None:
                raise self.error("this '}' closes no bundle; remove it")
            self.bundle_row = None
            return text[1:]
        elif "{" in text and (brace := _BUNDLE_START.search(blank_quotes(text))):
            if self.bundle_row is not None:
                raise self.error("bundles do not nest; close the outer one first", "{")
            self.instruction(self.draft, text[: brace.start()].rstrip())
            self.bundle_row = self.row
            return text[brace.end() :]
        else:
            self.instruction(self.draft, text)
        return ""

    def label(self, text: str) -> str:
        self.expect_closed_bundle()
        match = _LABEL.match(text) or _LABEL_AS_PRINTED.match(text)
        if match is None:
            raise self.error("expected a block label, as in 'bb.1:' or 'bb.1.name (align 4):'")
        number = int(match[1])
        if number in self.drafts:
            raise self.error(f"bb.{number} is defined twice; give one of them another number")
        if len(self.drafts) == MAX_BLOCKS:
            raise self.error(f"this function is over the limit of {MAX_BLOCKS:,} blocks")
        self.draft = self.drafts[number] = _BlockDraft(number, match[2] or "", match[3] or "")
        return text[match.end() :]

    def instruction(self, draft: _BlockDraft, text: str) -> None:
        instruction = parse_instruction(text)
        if instruction.fault:
            raise self.error(instruction.fault[1], text, instruction.fault[0])
        if self.lacks_label and instruction.is_phi and 2 * len(instruction.arms) + 1 != len(instruction.operands):
            raise self.error("a PHI takes each value with its block, as in '%2 = PHI %0, %bb.0, %1, %bb.1'", text)
        if "%bb." in text:
            for operand in instruction.of_kind(OperandKind.BLOCK):
                self.mentions.setdefault(operand.number or 0, self.row)
        if self.bundle_row is not None:
            draft.bundled.add(len(draft.instructions))
        draft.instructions.append(instruction)

    def items(self, text: str, form: re.Pattern[str], expected: str) -> Iterator[re.Match[str]]:
        listed = text.partition(":")[2].strip()
        for item in map(str.strip, listed.split(",") if listed else ()):
            match = form.fullmatch(item)
            if match is None:
                raise self.error(f"expected {expected}", item)
            yield match

    def edge(self, match: re.Match[str]) -> tuple[int, int | None]:
        self.mentions.setdefault(int(match[1]), self.row)
        weight = match[2]
        return int(match[1]), int(weight, 16 if "x" in weight.lower() else 10) if weight else None

    def expect_closed_bundle(self) -> None:
        if self.bundle_row is not None:
            self.row = self.bundle_row
            raise self.error("this bundle is never closed; add a '}'", "{")

    def error(self, message: str, near: str = "", offset: int = 0) -> MirvizError:
        line = self.lines[self.row]
        column = line.find(near or line.strip()) + offset
        return MirvizError(message, self.file, self.first_line + self.row, max(column, 0) + 1, line)
