"""One instruction of LLVM IR, in the form of a machine instruction, so that it can be drawn, selected and compared.

    %5 = add nsw i32 %4, 1, !dbg !9 ; a.c:3:7
    └result  └flag └operands┘ └attribute └comment

The operands are the words that say what is computed: types, values, labels, constants and predicates. Words that only
promise something, such as `nsw` or `noundef`, are flags. Releases spell those differently.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import ClassVar
from weakref import WeakValueDictionary

from mirviz.ir.types import NAME
from mirviz.mir.instruction import IR_DEBUG, Instruction
from mirviz.mir.operand import Operand, OperandKind

_FLAGS = (
    "nuw|nsw|nusw|exact|inbounds|nneg|disjoint|samesign|tail|notail|fast|nnan|ninf|nsz|arcp|contract|afn|reassoc"
    "|noundef|nonnull|noalias|nocapture|readonly|writeonly|readnone|returned|immarg|writable|dead_on_\\w+|nofree"
)
_FLAGS_WITH_ARGUMENTS = "captures|range|dereferenceable|dereferenceable_or_null|initializes|nofpclass"
# Before LLVM 22, these calls also give the size of their object.
_LIFETIME_SIZE = r"(?:(?<=lifetime\.start\.p0\()|(?<=lifetime\.end\.p0\())i64 -?\d+, "
# Before LLVM 20, a vector of equal constants is printed element by element.
_SPLAT = r"<(?P<element>\w+ [-+\w.]+)(?:, (?P=element))*>|splat \(\w+ [-+\w.]+\)"
TOKEN = re.compile(
    rf"(?P<comment>\s*;.*)|(?P<attribute>, ![-\w.]+ !\d+| #\d+)"
    rf"|(?P<flag>(?:, )?align \d+|{_LIFETIME_SIZE}|(?:{_FLAGS})\b|(?:{_FLAGS_WITH_ARGUMENTS})\((?:[^()]|\([^()]*\))*\))"
    rf"|(?P<constant>{_SPLAT})"
    rf'|(?P<local>%{NAME})|(?P<symbol>@{NAME})|(?P<metadata>![\w.]+)|(?P<word>c?"[^"]*"|[-+\w.]+)'
)
OPERAND_ROLES = frozenset({"result", "value", "label", "symbol", "constant", "metadata", "word"})
_DEBUG = re.compile(r"#dbg_|(?:tail )?call void @llvm\.dbg\.")
_RESULT = re.compile(rf"%{NAME} = ")
_CONSTANT = re.compile(r"-?\d.*|true|false|null|undef|poison|zeroinitializer")
# A named type is spelled as a value is. It is followed by a value or a `*`, or is the first word after the opcode.
_AFTER_TYPE = re.compile(r"\*| [%@(a-z{<]")
_TYPE_FIRST = frozenset({"alloca", "getelementptr", "load", "phi", "call", "invoke", "landingpad"})
_TYPE_CONTEXT = re.compile(r"(?:\d x |(?:byval|sret|elementtype|byref|inalloca)\(|getelementptr[a-z ]*\()$")
_known: WeakValueDictionary[str, Instruction] = WeakValueDictionary()


class IrInstruction(Instruction):
    __slots__ = ()
    is_ir: ClassVar[bool] = True

    def __reduce__(self) -> tuple[Callable[[str], Instruction], tuple[str]]:
        return parse_ir_instruction, (self.text,)


def parse_ir_instruction(text: str) -> Instruction:
    """Read one instruction that is on one line. This never fails."""
    return _known.get(text) or _known.setdefault(text, _parse(text))


def _parse(text: str) -> Instruction:
    words: dict[str, list[str]] = {"flag": [], "attribute": [], "comment": [], "opcode": []}
    operands = []
    for role, found in tokens(text):
        if role in words:
            words[role].append(found[0].lstrip(",; "))
        else:
            operands.append(_operand(found[0], role))
    is_debug = bool(_DEBUG.match(text))
    own = () if is_debug else tuple(operands)
    defs = tuple(operand for operand in own if operand.is_def)
    uses = tuple(operand for operand in own if operand.is_register and not operand.is_def)
    opcode, comment = IR_DEBUG if is_debug else "".join(words["opcode"]), "".join(words["comment"])
    flags, attributes = tuple(words["flag"]), tuple(words["attribute"])
    return IrInstruction(text, opcode, flags, own, len(defs), defs, uses, attributes, "", comment, None)


def tokens(text: str) -> Iterator[tuple[str, re.Match[str]]]:
    """Yield each word with its role: comment, attribute, flag, opcode, or one of an operand's."""
    opcode, count = "", 0
    for found in TOKEN.finditer(text):
        role = found.lastgroup or ""
        if role == "local":
            role = _role_of_local(text, found, opcode, count)
        elif role == "word" and not opcode and found[0] != "musttail":
            role, opcode = "opcode", found[0]
        elif role == "word" and _CONSTANT.fullmatch(found[0]):
            role = "constant"
        count += bool(opcode) and role not in ("opcode", "flag")
        yield role, found


def _role_of_local(text: str, found: re.Match[str], opcode: str, operands_before: int) -> str:
    start, end = found.span()
    if not start and _RESULT.match(text):
        return "result"
    if text.endswith("label ", 0, start) or (opcode == "phi" and text.startswith(" ]", end)):
        return "label"
    is_first = not operands_before and opcode in _TYPE_FIRST
    is_followed = _AFTER_TYPE.match(text, end) and not text.startswith((" to ", " unwind ", " acq", " seq_"), end)
    is_ordering = text.startswith((" monotonic", " release", " unordered", " syncscope"), end)
    is_type = is_first or (is_followed and not is_ordering) or _TYPE_CONTEXT.search(text, max(start - 40, 0), start)
    return "word" if is_type else "value"


@lru_cache(maxsize=1 << 15)
def _operand(text: str, role: str) -> Operand:
    if role in ("result", "value"):
        return Operand(text, OperandKind.REGISTER, text, is_def=role == "result", is_register=True, is_virtual=True)
    kinds = {
        "label": OperandKind.BLOCK,
        "symbol": OperandKind.SYMBOL,
        "constant": OperandKind.IMMEDIATE,
        "metadata": OperandKind.METADATA,
    }
    is_splat = role == "constant" and text.endswith((">", ")"))
    name = "splat " + text.removeprefix("splat ")[1:-1].partition(",")[0] if is_splat else text
    return Operand(text, kinds.get(role, OperandKind.OTHER), name)


def renamed(instruction: Instruction, names: Mapping[str, str]) -> Instruction:
    """Return the instruction with other names for its values and labels."""
    return parse_ir_instruction(TOKEN.sub(lambda found: names.get(found[0], found[0]), instruction.text))


def debug_node(instruction: Instruction) -> str:
    """Return the metadata that gives the source location of an IR or machine instruction, such as `!12`."""
    named = (each for each in instruction.attributes if each.startswith(("!dbg ", "debug-location ")))
    return next(named, "").partition(" ")[2]
