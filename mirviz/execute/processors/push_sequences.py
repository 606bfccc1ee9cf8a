"""Make x86 calls that push their arguments move the stack pointer themselves, so that frame lowering need not know.

A .mir file does not say that a function has such calls, and frame lowering would then leave the stack unbalanced.

    ADJCALLSTACKDOWN64 8, 0, 8              ADJCALLSTACKDOWN64 0, 0, 0;  $rsp = LEA64r $rsp, 1, $noreg, -8, $noreg
    PUSH64rmm %stack.0, 1, $noreg, 0   =>   PUSH64rmm %stack.0, 1, $noreg, 8
    ADJCALLSTACKUP64 8, 0                   $rsp = LEA64r $rsp, 1, $noreg, 16, $noreg;  ADJCALLSTACKUP64 0, 0
"""

import re
from collections.abc import Iterator

_SEQUENCE = re.compile(
    r"^( +)ADJCALLSTACKDOWN64 (\d+), 0, ([1-9]\d*)(.*)\n((?:.*\n)*?) +ADJCALLSTACKUP64 \d+, (\d+)(.*)", re.MULTILINE
)
_SLOT_OFFSET = re.compile(r"(%(?:fixed-)?stack\.[^,\s]+, \d, [^,]+, )(-?\d+)")
_ALIGNMENT = 16


def with_explicit_pushes(function: str) -> str:
    """Rewrite each such call. The function must have no frame pointer, so that slots are addressed from $rsp."""
    return _SEQUENCE.sub(lambda found: "\n".join(_explicit(found)), function)


def _explicit(found: re.Match[str]) -> Iterator[str]:
    indent, size, pushed, popped = found[1], int(found[2]), int(found[3]), int(found[6])
    size += -size % _ALIGNMENT
    depth = size - pushed
    yield f"{indent}ADJCALLSTACKDOWN64 0, 0, 0{found[4]}"
    yield f"{indent}$rsp = LEA64r $rsp, 1, $noreg, {-depth}, $noreg"
    for line in found[5].splitlines():
        yield _with_deeper_slots(line, depth)
        depth += 8 * line.lstrip().startswith("PUSH64")
    yield f"{indent}$rsp = LEA64r $rsp, 1, $noreg, {size - popped}, $noreg"
    yield f"{indent}ADJCALLSTACKUP64 0, 0{found[7]}"


def _with_deeper_slots(line: str, depth: int) -> str:
    return _SLOT_OFFSET.sub(lambda slot: f"{slot[1]}{int(slot[2]) + depth}", line)
