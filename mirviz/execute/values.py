"""Convert between Python values and the bits of IR types."""

import math
import struct
from collections.abc import Callable, Iterator, Sequence

from mirviz.errors import MirvizError
from mirviz.execute.outcome import Buffer, Pointer, Value, show
from mirviz.ir.types import IrType, TypeKind

_FORMATS = {"half": "<e", "float": "<f", "double": "<d"}
_AGGREGATES = (TypeKind.VECTOR, TypeKind.ARRAY, TypeKind.STRUCT)


def signed(bits: int, width: int) -> int:
    bits &= (1 << width) - 1
    return bits - (bits >> (width - 1) << width)


def float_bits(number: float, name: str) -> int:
    """Round a number to the floating-point type of that name."""
    if name in _FORMATS:
        try:
            return int.from_bytes(struct.pack(_FORMATS[name], number), "little")
        except OverflowError:
            return float_bits(math.copysign(math.inf, number), name)
    if name == "bfloat":
        return float_bits(number, "float") >> 16
    # x86_fp80 stores the leading bit of the fraction, and fp128 does not.
    width, precision = (64, 63) if name == "x86_fp80" else (112, 112)
    fraction, exponent = math.frexp(abs(number))
    if not math.isfinite(number):
        fraction, exponent = 0.75 if math.isnan(number) else 0.5, 16385
    digits = int(math.ldexp(fraction, precision + 1)) & ((1 << width) - 1)
    return ((math.copysign(1, number) < 0) << 15 | (exponent + 16382 if number else 0)) << width | digits


def float_value(bits: int, name: str) -> float:
    size = struct.calcsize(_FORMATS[name])
    return float(struct.unpack(_FORMATS[name], (bits & ((1 << 8 * size) - 1)).to_bytes(size, "little"))[0])


def array_of(element: IrType, numbers: Sequence[int | float]) -> Buffer:
    """Return an argument that points to an array of numbers."""
    size = 1 << max(0, (element.bits - 1).bit_length() - 3)
    return Buffer(b"".join(next(encode(element, number, _no_buffer)).to_bytes(size, "little") for number in numbers))


def _no_buffer(_: Buffer) -> int:
    raise MirvizError("an array can hold only numbers")


def encode(type_: IrType, value: Value, address_of: Callable[[Buffer], int]) -> Iterator[int]:
    """Yield the bits of each scalar of a value."""
    if type_.kind in _AGGREGATES and isinstance(value, tuple) and len(value) == len(type_.parts):
        for part, member in zip(type_.parts, value, strict=True):
            yield from encode(part, member, address_of)
    elif type_.kind is TypeKind.FLOAT and isinstance(value, int | float):
        yield float_bits(value, type_.text)
    elif type_.kind in (TypeKind.INTEGER, TypeKind.POINTER) and isinstance(value, int):
        yield value & ((1 << type_.bits) - 1)
    elif (type_.kind is TypeKind.POINTER or type_.text == "i64") and isinstance(value, Buffer | Pointer):
        yield address_of(value) if isinstance(value, Buffer) else value.address
    else:
        raise MirvizError(f"{show(value)} is not a value of type {type_.text}")


def decode(type_: IrType, scalars: Iterator[int], pointer: Callable[[int], Pointer], unsigned: bool = False) -> Value:
    """Make a value from the bits of its scalars. Bits above a scalar's width are ignored."""
    if type_.kind in _AGGREGATES:
        return tuple(decode(part, scalars, pointer) for part in type_.parts)
    bits = next(scalars) & ((1 << type_.bits) - 1)
    if type_.kind is TypeKind.POINTER:
        return pointer(bits)
    if type_.kind is TypeKind.FLOAT:
        return float_value(bits, type_.text) if type_.text in _FORMATS else bits
    return bits if unsigned or type_.bits == 1 else signed(bits, type_.bits)
