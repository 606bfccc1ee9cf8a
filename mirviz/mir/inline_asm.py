"""The symbolic spelling of inline assembly's flag words, which is the only one that LLVM prints after release 22.

    INLINEASM &"", sideeffect attdialect, regdef:GR32, def %0, reguse tiedto:$0, %1(tied-def 3)
    INLINEASM &"", 1,                     2359306,     def %0, 2147483657,       %1(tied-def 3)

Both are read as immediates. The layout of the words is that of `InlineAsm::Flag`.
"""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise

from mirviz.mir.operand import Operand, OperandKind

#: The group `constraint` is a register class or, for `mem`, a memory constraint.
DESCRIPTOR = re.compile(
    r"(?P<kind>reguse|regdef-ec|regdef|clobber|imm|mem)(?:\s*+:\s*+(?P<constraint>\w++))?"
    r"(?:\s++tiedto\s*+:\s*+\$(?P<tied>\d{1,4}))?(?P<foldable>\s++foldable)?"
)
FOLDABLE = 1 << 30
CONSTRAINT_SHIFT = 16

_KINDS = {"reguse": 1, "regdef": 2, "regdef-ec": 3, "clobber": 4, "imm": 5, "mem": 6}
_EXTRA_INFO = {
    "attdialect": 0,
    "sideeffect": 1,
    "alignstack": 2,
    "inteldialect": 4,
    "mayload": 8,
    "maystore": 16,
    "isconvergent": 32,
    "unwind": 64,
}
_TIED = 1 << 31
_COUNT_SHIFT = 3


def with_flag_words(operands: Sequence[Operand]) -> tuple[Operand, ...]:
    """Return an INLINEASM's operands with each symbolic flag word as an immediate that keeps its text.

    The number of a class or of a memory constraint depends on the release of LLVM, and is left 0.
    """
    result = list(operands)
    words = operands[1].text.split() if len(operands) > 1 else []
    if words and _EXTRA_INFO.keys() >= set(words):
        result[1] = _immediate(operands[1], sum(_EXTRA_INFO[word] for word in set(words)))
    found = {index: match for index, each in enumerate(operands) if (match := DESCRIPTOR.fullmatch(each.text))}
    for start, end in pairwise([*found, None]):
        assert start is not None
        match, count = found[start], _group_size(found[start]["kind"], operands[start + 1 : end], end is None)
        tie = _TIED | int(match["tied"]) << CONSTRAINT_SHIFT if match["tied"] else 0
        word = _KINDS[match["kind"]] | count << _COUNT_SHIFT | tie | FOLDABLE * bool(match["foldable"])
        result[start] = _immediate(operands[start], word)
    return tuple(result)


def numeric_spellings(operands: Sequence[Operand], word_of: Callable[[int, re.Match[str]], int]) -> dict[int, str]:
    """The numeric text of each symbolic flag word, by index. `word_of` completes a descriptor's word."""
    return {
        index: f"{word_of(each.number, match) if (match := DESCRIPTOR.fullmatch(each.text)) else each.number}"
        for index, each in enumerate(operands)
        if each.kind is OperandKind.IMMEDIATE and each.number is not None and each.text[0].isalpha()
    }


def _immediate(operand: Operand, word: int) -> Operand:
    return Operand(operand.text, OperandKind.IMMEDIATE, str(word), word)


def _group_size(kind: str, following: Sequence[Operand], is_last: bool) -> int:
    """How many operands a descriptor covers. After the last group come the source location and implicit operands."""
    if kind in ("clobber", "imm"):
        return 1
    for index, each in enumerate(following[1:], 1):
        is_extra = is_last and each.is_implicit and not (following[0].is_implicit and each.is_def)
        is_numeric_descriptor = kind != "mem" and each.kind is OperandKind.IMMEDIATE
        if is_extra or is_numeric_descriptor or each.kind is OperandKind.METADATA:
            return index
    return len(following)
