"""Write the five operands of an address as one expression, on a target whose tables say that it has such addresses.

    %51, 4, %7, -8, $fs    =>    $fs:[%51 + %7*4 - 8]

Each part keeps its operand's index, so that it can be chosen and marked by itself.
"""

from collections.abc import Callable
from functools import lru_cache

from mirviz.draw.shapes import Span, Spans
from mirviz.mir import Instruction, OperandKind
from mirviz.targets import Target

_LENGTH = 5
_OPEN, _CLOSE, _PLUS, _MINUS, _TIMES, _COLON = (Span(text, "muted") for text in ("[", "]", " + ", " - ", "*", ":"))
_REGISTERS = (OperandKind.REGISTER, OperandKind.NO_REGISTER)


def address_operands(instruction: Instruction, target: Target) -> range:
    """Return the indexes of the base, scale, index, displacement and segment. It is empty if there are none."""
    start = _address_start(instruction.opcode, target)
    if start is None or start < instruction.result_count or start + _LENGTH > len(instruction.operands):
        return range(0)
    parts = _, scale, index, _, segment = instruction.operands[start : start + _LENGTH]
    # Broken code, or that of another release, may not have the operands that the tables list.
    is_sound = scale.kind is OperandKind.IMMEDIATE and index.kind in _REGISTERS and segment.kind in _REGISTERS
    if not is_sound or any(part.is_def or part.is_implicit for part in parts):
        return range(0)
    return range(start, start + _LENGTH)


@lru_cache(maxsize=4096)
def _address_start(opcode: str, target: Target) -> int | None:
    classes = target.opcode(opcode).classes
    for last in range(_LENGTH - 1, len(classes)):
        if classes[last] == target.quirks.code.segment_class and classes[last - 1] is classes[last - 3] is None:
            return last - _LENGTH + 1
    return None


def address_spans(
    instruction: Instruction, address: range, whole: frozenset[int], spans_of: Callable[[int], Spans]
) -> Spans:
    """Colour an address. A part that adds nothing is left out, unless it is in `whole`."""
    base, scale, index, displacement, segment = address
    operands = instruction.operands

    def shows(part: int) -> bool:
        return part in whole or operands[part].kind is not OperandKind.NO_REGISTER

    inside = [*spans_of(base)] if shows(base) else []
    # A lone index keeps its scale, or it would read as a base.
    has_scale = scale in whole or operands[scale].number != 1 or (shows(index) and not inside)
    if has_scale or shows(index):
        inside += (*[_PLUS] * bool(inside), *spans_of(index), *((_TIMES, *spans_of(scale)) if has_scale else ()))
    offset = operands[displacement].number if operands[displacement].kind is OperandKind.IMMEDIATE else None
    if inside and offset and offset < 0:
        inside += (_MINUS, spans_of(displacement)[0]._replace(text=str(-offset)))
    elif not inside or offset != 0 or displacement in whole:
        inside += (*[_PLUS] * bool(inside), *spans_of(displacement))
    return (*((*spans_of(segment), _COLON) if shows(segment) else ()), _OPEN, *inside, _CLOSE)
