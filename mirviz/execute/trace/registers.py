"""Read a physical register from Unicorn by its name in MIR, and show its bits as a value."""

import math
import re
from collections.abc import Callable
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from mirviz.analysis.reached_uses import ahead
from mirviz.execute.values import float_value, signed
from mirviz.mir import At, Function
from mirviz.semantics.accesses import whole
from mirviz.semantics.copies import copy_operands
from mirviz.targets import Target

_SCALAR_FLOAT_CLASS = re.compile(r"fp?r(16|32|64)(?!\d)")
_FLOAT_TYPES = {16: "half", 32: "float", 64: "double"}
_SMALLEST_NORMAL = {16: 2.0**-14, 32: 2.0**-126, 64: 2.0**-1022}


class Notation(Enum):
    INTEGER = auto()
    FLOAT = auto()
    HEXADECIMAL = auto()
    FLAGS = auto()


class ValueFormat(NamedTuple):
    notation: Notation
    #: In bits.
    size: int
    #: The name and the position of each flag.
    flags: tuple[tuple[str, int], ...] = ()


@cache
def is_readable(register: str, target: Target) -> bool:
    """Tell whether the emulator gives a register's value. It does not for x87, AVX, SVE or a tuple of registers."""
    facts = target.quirks.emulator
    forms = (facts.general_registers, facts.vector_registers)
    return register == target.flags_register or any(re.fullmatch(form, register) for form in forms)


def is_untyped(register: str, target: Target) -> bool:
    """Tell whether a register has one name for scalars and vectors of all sizes."""
    return re.fullmatch(target.quirks.emulator.untyped_vectors, register) is not None


def format_of(register: str, register_class: str | None, target: Target) -> ValueFormat:
    """Return how to show a physical register, given the class of the value in it if that is known."""
    facts = target.quirks.emulator
    if register == target.flags_register:
        return ValueFormat(Notation.FLAGS, 32, tuple(facts.flag_bits.items()))
    size = facts.vector_size if is_untyped(register, target) else target.registers[register].size
    if re.fullmatch(facts.general_registers, register):
        return ValueFormat(Notation.INTEGER, size)
    if scalar := _SCALAR_FLOAT_CLASS.match(register_class or ""):
        size = min(size, int(scalar[1]))
    return ValueFormat(Notation.FLOAT if size in _FLOAT_TYPES else Notation.HEXADECIMAL, size)


def scalar_class_read(function: Function, start: At, register: str) -> str | None:
    """Return the scalar float class as which the code reads what a register holds at `start`, if all readers agree.

    After allocation, an argument or a call's result in `$xmm0` has no class of its own. Copies are followed.
    """
    target, classes, work = function.target, set[str](), [(start, register)]
    for point, name in work:
        for read in ahead(function).reads(point, whole(name, target)):
            line, index = function[read.at], read.access.operand
            if pair := copy_operands(line, target):
                if pair[0].is_virtual:
                    classes.add(function.classes.get(pair[0].name, ""))
                elif (copied := (At(read.at.block, read.at.position + 1), pair[0].name)) not in work:
                    work.append(copied)
            elif index is not None:
                classes.update(filter(None, target.opcode(line.opcode).classes[index : index + 1]))
    only = classes.pop() if len(classes) == 1 else ""
    return only if _SCALAR_FLOAT_CLASS.match(only) else None


def value_text(bits: int, shape: ValueFormat, place: Callable[[int], str]) -> str:
    """Show the bits of a register or slot. `place` names an address."""
    notation, size, flags = shape
    if notation is Notation.FLAGS:
        return " ".join(flag for flag, bit in flags if bits >> bit & 1) or "none set"
    if notation is Notation.INTEGER:
        number = signed(bits, size)
        if size == 64 and number >= 1 << 24 and not (named := place(bits)).startswith("0x"):
            return named
        return str(number) if abs(number) < 1 << 40 else hex(bits)
    if notation is Notation.FLOAT:
        real = float_value(bits, _FLOAT_TYPES[size])
        # Such registers hold integers and short vectors too, which mostly look like a NaN or a subnormal number.
        if not math.isnan(real) and not 0 < abs(real) < _SMALLEST_NORMAL[size]:
            return repr(real if size == 64 else float(f"{real:.8g}"))
    return hex(bits)
