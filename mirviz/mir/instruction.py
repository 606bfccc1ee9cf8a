"""One line of machine code.

    %2:gpr32, dead $nzcv = nsw OPCODE %0, 1, implicit $x0, debug-location !9 :: (load (s32)) ; comment
    └ results ─────────┘ flags        └ other operands ─┘  └ attributes ───┘    └ memory ──┘

An instruction is a pure function of its text, and equal texts give the same object, so `is` compares instructions.
Where an instruction stands and which one it is across steps is kept beside it, in the block.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Final
from weakref import WeakValueDictionary

from mirviz.mir.inline_asm import with_flag_words
from mirviz.mir.operand import Operand, OperandKind, parse_operand

#: The opcode of every debug record and debug intrinsic of LLVM IR.
IR_DEBUG = "#dbg"
DEBUG_OPCODES = frozenset({"DBG_VALUE", "DBG_VALUE_LIST", "DBG_INSTR_REF", "DBG_PHI", "DBG_LABEL", IR_DEBUG})


@dataclass(slots=True, eq=False, repr=False, weakref_slot=True)
class Instruction:
    #: True for a line of LLVM IR.
    is_ir: ClassVar[bool] = False

    text: Final[str]
    opcode: Final[str]
    flags: Final[tuple[str, ...]]
    #: All operands, numbered as LLVM numbers them: the results come first.
    operands: Final[tuple[Operand, ...]]
    result_count: Final[int]
    #: The register operands, explicit and implicit, that are defs and that are not.
    defs: Final[tuple[Operand, ...]]
    uses: Final[tuple[Operand, ...]]
    attributes: Final[tuple[str, ...]]
    memory: Final[str]
    #: In a dump, the source location.
    comment: Final[str]
    #: Why the text is not MIR, with the offset at which that shows.
    fault: Final[tuple[int, str] | None]

    def __repr__(self) -> str:
        return f"<{self.text}>"

    def __reduce__(self) -> tuple[Callable[[str], "Instruction"], tuple[str]]:
        return parse_instruction, (self.text,)

    @property
    def is_phi(self) -> bool:
        return self.opcode == "PHI" or self.opcode == "G_PHI"

    @property
    def is_copy(self) -> bool:
        """A COPY with a register on each side, which are operands 0 and 1."""
        operands = self.operands
        return self.opcode == "COPY" and len(operands) > 1 and operands[0].is_register and operands[1].is_register

    @property
    def is_debug(self) -> bool:
        return self.opcode in DEBUG_OPCODES

    @property
    def arms(self) -> list[tuple[Operand, int]]:
        """A PHI's incoming values, each with the number of its block."""
        pairs = zip(self.operands[1::2], self.operands[2::2], strict=False)
        return [(value, block.number or 0) for value, block in pairs if block.kind is OperandKind.BLOCK]

    def of_kind(self, kind: OperandKind) -> list[Operand]:
        return [operand for operand in self.operands if operand.kind is kind]

    def with_operands(self, texts: Mapping[int, str]) -> "Instruction":
        """This instruction with the operands at some indexes spelled anew."""
        if not texts:
            return self
        operands = [texts.get(index, operand.text) for index, operand in enumerate(self.operands)]
        return self.rebuilt(operands[: self.result_count], self.opcode, operands[self.result_count :])

    def rebuilt(self, results: Sequence[str], opcode: str, operands: Sequence[str]) -> "Instruction":
        """Another instruction with this one's flags, attributes, memory operands and comment."""
        return build(results, " ".join((*self.flags, opcode)), (*operands, *self.attributes), self.memory, self.comment)


def build(
    results: Sequence[str], opcode: str, operands: Iterable[str] = (), memory: str = "", comment: str = ""
) -> Instruction:
    text = f"{', '.join(results)} = {opcode}" if results else opcode
    text = f"{text} {', '.join(operands)}".rstrip()
    return parse_instruction(text + (f" :: {memory}" if memory else "") + (f"; {comment}" if comment else ""))


_QUOTED = re.compile(r'"[^"]*"|`[^`]*`|/\*.*?(?:\*/|$)|;.*')
_HEAD = re.compile(
    r"\s*+((?:(?:frame-setup|frame-destroy|nnan|ninf|nsz|arcp|contract|afn|reassoc|nuw|nsw|nusw|exact|nofpexcept"
    r"|nomerge|unpredictable|noconvergent|nneg|disjoint|samesign|inbounds|lr-split)\s++)*)([A-Za-z_][\w.]*+)(?:\s+|$|(?=[%$&@]))"
)
_ATTRIBUTES = (
    "debug-location",
    "debug-instr-number",
    "pre-instr-symbol",
    "post-instr-symbol",
    "heap-alloc-marker",
    "pcsections",
    "mmra ",
    "cfi-type",
    "deactivation-symbol",
)
_BRACKET = re.compile(r"[][()<>{}]")
_NO_OPCODE = {
    **dict.fromkeys("+-", "this line is marked as in a diff; remove the mark, or paste the whole diff"),
    "<": "this looks like the mark of a merge conflict; resolve it",
}
_UNREADABLE = OperandKind.UNREADABLE
_TIE = re.compile(r"\(tied-def \d+\)")
_known: WeakValueDictionary[str, Instruction] = WeakValueDictionary()


def blank_quotes(text: str) -> str:
    """`text` with strings and C comments blanked, so that its punctuation is all syntax. An open `/*` stays."""
    if '"' not in text and "`" not in text and "/*" not in text:
        return text
    return _QUOTED.sub(_blanked, text)


def _blanked(match: re.Match[str]) -> str:
    text = match[0]
    if text[0] == "/":
        return " " * len(text) if text.endswith("*/", 2) else "/*".ljust(len(text))
    return text if text[0] == ";" else "?" * len(text)


def parse_instruction(text: str) -> Instruction:
    """Never fails, since a dump must show whatever LLVM printed: see `Instruction.fault`."""
    return _known.get(text) or _known.setdefault(text, _parse(text))


def _parse(text: str) -> Instruction:
    plain = blank_quotes(text).partition(";")[0]
    comment = text[len(plain) + 1 :].strip()
    end = len(plain)
    plain, _, accesses = plain.partition("::")
    memory = text[len(plain) + 2 : end].strip()

    equals = plain.find("=")
    if equals >= 0 and "!" in plain[:equals]:  # an `=` inside inline metadata
        equals = -1
    results = [parse_operand(piece, True) for piece in _split(text, plain, 0, equals)] if equals >= 0 else []
    head = _HEAD.match(plain, equals + 1)
    if head is None:
        fault = (
            len(plain) - len(plain[equals + 1 :].lstrip()),
            _NO_OPCODE.get(plain.lstrip()[:1], "expected an opcode"),
        )
        return Instruction(text, "", (), (), 0, (), (), (), memory, comment, fault)

    opcode = head[2]
    pieces = _split(text, plain, head.end(), len(plain))
    count = len(pieces)
    while count and pieces[count - 1].startswith(_ATTRIBUTES):
        count -= 1
    if opcode == "CFI_INSTRUCTION":  # its registers are names in a directive, not uses
        operands = (*results, *(Operand(piece, OperandKind.OTHER, piece) for piece in pieces[:count]))
    else:
        operands = (*results, *map(parse_operand, pieces[:count]))
        if opcode.startswith("INLINEASM"):
            operands = with_flag_words(operands)

    defs: list[Operand] = []
    uses: list[Operand] = []
    unreadable = None
    for operand in operands:
        if operand.is_register:
            (defs if operand.is_def else uses).append(operand)
        elif operand.kind is _UNREADABLE and unreadable is None:
            unreadable = _explain(text, operand, operand in results)
    if equals >= 0 and plain.lstrip()[0] in "+-":
        unreadable = (0, _NO_OPCODE["+"])
    elif equals >= 0 and not results:
        unreadable = (equals, "expected a register before '='")
    elif accesses.count("(") != accesses.count(")"):
        unreadable = (end - 1, "a bracket in this memory operand is never closed")
    return Instruction(
        text,
        opcode,
        tuple(head[1].split()),
        operands,
        len(results),
        tuple(defs),
        tuple(uses),
        tuple(pieces[count:]),
        memory,
        comment,
        unreadable,
    )


def _split(text: str, plain: str, start: int, end: int) -> list[str]:
    """The parts of text[start:end] between commas that are outside all brackets."""
    span = plain[start:end]
    if (bare := span.rstrip())[-1:] in ",":
        span = bare[:-1]
    if not span:
        return []
    if text.startswith(span, start) and "{" not in span and ("(" not in span or "(" not in _TIE.sub("", span)):
        return list(map(str.strip, span.split(",")))
    pieces, depth, position = [], 0, start
    for part in span.split(","):
        position += len(part) + 1
        for bracket in _BRACKET.findall(part):
            depth += 1 if bracket in "([<{" else -1
        if depth <= 0:
            pieces.append(text[start : position - 1].strip())
            start, depth = position, 0
    if depth:
        pieces.append(text[start : position - 1].strip())
    return pieces


def _explain(text: str, operand: Operand, is_result: bool) -> tuple[int, str]:
    word = operand.text
    if not word:
        gap = re.search(r"(?:^|,|\w\s)\s*+,", text)
        return (gap.end() - 1 if gap else 0), "expected an operand before this comma"
    offset, shown = text.find(word), word if len(word) < 60 else word[:57] + "..."
    if is_result:
        return offset, f"expected a register before '=', such as %0 or $x0, not '{shown}'"
    if word.count('"') % 2:
        return offset + word.rfind('"'), "this string is never closed"
    if word.count("(") > word.count(")"):
        return offset + word.find("("), "this bracket is never closed"
    first, _, rest = word.partition(" ")
    if rest and parse_operand(first).kind not in (OperandKind.UNREADABLE, OperandKind.OTHER):
        return offset + len(first), f"expected a comma after '{first[:60]}'"
    return offset, f"'{shown}' is not an operand; expected a register, a number, a block or a symbol"
