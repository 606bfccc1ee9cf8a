"""Read, write and generate a function's arguments, as `--args` takes them.

84, -1.5, 0xff, null, "text", [1, 2, 3], double[1, 2], {1, 2}, bytes(01 ff), memory, seed=3
"""

import ast
import random
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations, cycle

from mirviz.errors import MirvizError
from mirviz.execute.outcome import Buffer, Pointer, RunInput, Value
from mirviz.execute.values import array_of, decode
from mirviz.ir.module import IrFunction, IrModule
from mirviz.ir.types import NAME, IrType, TypeKind, TypeReader
from mirviz.mir.demangling import short_name

_PIECE = re.compile(r'"(?:[^"\\]|\\.)*"|\'(?:[^\'\\]|\\.)*\'|[][(){},]')
_ARRAY = re.compile(r"(\w*)\s*\[(.*)\]", re.DOTALL)
_POINTED_TO = re.compile(r'\w*\s*\[|"|bytes\(|memory$|null$')
_SETTING = re.compile(r"seed\s*=\s*(\d{1,9})|globals\s*=\s*generated")
_ELEMENTS = ("i8", "i16", "i32", "i64", "half", "float", "double")
_LOCAL = re.compile(rf"%{NAME}")
_DERIVED = re.compile(rf"(%{NAME}) = (?:getelementptr|phi|select|bitcast)\b(.*)")
_LOAD = re.compile(rf"(%{NAME}) = load (?:atomic )?(?:volatile )?([^,]+), [^,]*?(%{NAME})(?:,|$)", re.MULTILINE)
_STORE = re.compile(rf"store (?:atomic )?(?:volatile )?(<[^>]*>|\S+) (<[^>]*>|[^,]+), [^,]*?(%{NAME})(?:,|$)", re.M)
_GENERATED_LENGTH = 16
_WORDS = ("register", "spill slot", "live range", "a1 b22 c333", "2026", "hello, world")


class ArgumentsError(MirvizError):
    """The arguments do not fit the function's parameters."""


@dataclass(frozen=True, slots=True)
class TypedArray(Buffer):
    """An array of numbers, or a string with its closing zero."""

    element: str = "i8"
    is_string: bool = False

    def __str__(self) -> str:
        if self.is_string and self.data.endswith(b"\0"):
            escaped = (chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\x{b:02x}" for b in self.data[:-1])
            return f'"{"".join(escaped)}"'
        type_ = _type(self.element)
        size = type_.bits // 8
        numbers = (int.from_bytes(self.data[i : i + size], "little") for i in range(0, len(self.data), size))
        values = (decode(type_, iter([bits]), lambda address: Pointer(address, "")) for bits in numbers)
        return f"{self.element}[{', '.join(map(str, values))}]"


def arguments_text(given: RunInput) -> str:
    """Return the text that `parse_arguments` reads back as this input."""
    settings = [f"seed={given.seed}"] * bool(given.seed) + ["globals=generated"] * given.fills_globals
    return ", ".join((*map(_text, given.args), *settings))


def parse_arguments(text: str, function: IrFunction, module: IrModule) -> RunInput:
    pieces = split_arguments(text)
    settings = [found for piece in pieces if (found := _SETTING.fullmatch(piece))]
    pieces = [piece for piece in pieces if not _SETTING.fullmatch(piece)]
    parameters, name = function.signature.parameters, short_name(function.name)
    if len(pieces) != len(parameters):
        types, count = ", ".join(each.type.text for each in parameters), len(parameters)
        raise ArgumentsError(f"{name}({types}) takes {count} argument{'s' * (count != 1)}, not {len(pieces)}")
    args = []
    for index, (piece, parameter) in enumerate(zip(pieces, parameters, strict=True)):
        try:
            args.append(_value(piece, parameter.type, element_type(function, index, module)))
        except ValueError as error:
            raise ArgumentsError(f"argument {index + 1} of {name}: {error}") from None
    seed = next((int(each[1]) for each in settings if each[1]), 0)
    return RunInput(tuple(args), seed, any(not each[1] for each in settings))


def generate_arguments(
    function: IrFunction, module: IrModule, variant: int, count: int, is_untyped: bool = False
) -> list[RunInput]:
    """Return inputs that are easy to follow: small numbers, short arrays and words. Later ones fill other memory.

    If the signature `is_untyped`, later ones also have pointers in place of ever more of the integers.
    """
    chance = random.Random(variant)
    integers = small_numbers(chance)
    elements = [element_type(function, index, module) for index in range(len(function.signature.parameters))]

    def generate(type_: IrType, element: str | None) -> Value:
        if type_.kind is TypeKind.POINTER and element == "i8":
            return _string(chance.choice(_WORDS).encode())
        if type_.kind is TypeKind.POINTER and element:
            numbers = [chance.randint(0, 20) for _ in range(_GENERATED_LENGTH)]
            return TypedArray(array_of(_type(element), numbers).data, element)
        if type_.kind is TypeKind.POINTER:
            return Buffer()
        if type_.kind is TypeKind.INTEGER:
            return next(integers) if type_.bits > 4 else chance.randrange(2)
        if type_.kind is TypeKind.FLOAT:
            return chance.randint(1, 40) / 4
        return tuple(generate(part, None) for part in type_.parts)

    inputs = []
    untyped = [i for i, each in enumerate(function.signature.parameters) if is_untyped and each.type.text == "i64"]
    choices = cycle(chosen for size in range(len(untyped) + 1) for chosen in combinations(untyped, size))
    for number, chosen in zip(range(count), choices, strict=False):
        pairs = zip(function.signature.parameters, elements, strict=True)
        args = tuple(generate(each.type, element if number < count // 2 else None) for each, element in pairs)
        args = tuple(Buffer() if index in chosen else arg for index, arg in enumerate(args))
        given = RunInput(args, number and chance.randint(1, 48))
        inputs.append(replace(given, seed=chance.randint(1, 48)) if Buffer() in args else given)
    return inputs


def small_numbers(chance: random.Random) -> Iterator[int]:
    """Yield numbers from 2 to 12, with no repeat until all have come."""
    while True:
        yield from chance.sample(range(2, 13), 11)


def element_type(function: IrFunction, index: int, module: IrModule) -> str | None:
    """Return the number type that the IR loads and stores through a parameter. None if it uses several or none."""
    parameter, body = function.signature.parameters[index], function.body or ""
    if parameter.type.kind is not TypeKind.POINTER:
        return None
    pointers = set(_LOCAL.findall(parameter.text)[-1:] or [f"%{index}"])
    loads, stores = _LOAD.findall(body), _STORE.findall(body)
    derived = [(name, set(_LOCAL.findall(rest))) for name, rest in _DERIVED.findall(body)]
    # Unoptimized code keeps each pointer in a variable.
    allocas = set(re.findall(rf"(%{NAME}) = alloca\b", body))
    size = 0
    while size != (size := len(pointers)):
        variables = {address for _, value, address in stores if value in pointers and address in allocas}
        pointers |= {name for name, _, address in loads if address in variables}
        pointers |= {name for name, operands in derived if operands & pointers}
    accesses = [(type_, address) for _, type_, address in loads] + [(type_, address) for type_, _, address in stores]
    types = Counter(module.types.split(type_)[0].scalar.text for type_, address in accesses if address in pointers)
    return next(iter(types)) if len(types) == 1 and set(types) <= set(_ELEMENTS) else None


def split_arguments(text: str) -> list[str]:
    """Split at the commas that are outside all brackets and strings."""
    pieces, depth, start = [], 0, 0
    for found in _PIECE.finditer(text):
        if found[0] == "," and not depth:
            pieces.append(text[start : found.start()].strip())
            start = found.end()
        depth += (found[0] in ("[", "(", "{")) - (found[0] in ("]", ")", "}"))
    return [*pieces, text[start:].strip()] if text.strip() else []


def parse_integer(text: str, bits: int) -> int:
    """Read a number that fits in so many bits, signed or unsigned. Raises `ValueError` with a message for the user."""
    try:
        number = int({"true": "1", "false": "0"}.get(text, text), 10 if text.lstrip("+-").isdecimal() else 0)
    except ValueError:
        raise ValueError(f"'{text[:40]}' is not an integer") from None
    if not -(1 << bits - 1) <= number < 1 << bits:
        raise ValueError(f"{text[:40]} does not fit in {bits} bits")
    return number


def _type(text: str) -> IrType:
    return TypeReader({}).split(text)[0]


def _string(data: bytes) -> TypedArray:
    return TypedArray(data + b"\0", is_string=True)


def _text(value: Value) -> str:
    if isinstance(value, tuple):
        return f"{{{', '.join(map(_text, value))}}}"
    return str(value.address if isinstance(value, Pointer) else value)


def _value(text: str, type_: IrType, element: str | None) -> Value:
    # A function with no IR has only its registers to go by, so an i64 may be a pointer.
    if type_.kind is TypeKind.POINTER or (type_.text == "i64" and _POINTED_TO.match(text)):
        return _pointer(text, element)
    if type_.kind in (TypeKind.INTEGER, TypeKind.FLOAT):
        return _number(text, type_)
    if type_.kind is TypeKind.OTHER:
        raise ValueError(f"a value of type {type_.text} cannot be passed")
    members = split_arguments(text[1:-1]) if text[:1] + text[-1:] in ("{}", "[]") else None
    if members is None or len(members) != len(type_.parts):
        raise ValueError(f"{type_.text} needs {len(type_.parts)} values in braces")
    return tuple(_value(member, part, None) for member, part in zip(members, type_.parts, strict=True))


def _number(text: str, type_: IrType) -> int | float:
    if type_.kind is TypeKind.INTEGER:
        return ord(text[1]) if re.fullmatch(r"'[ -~]'", text) else parse_integer(text, type_.bits)
    try:
        return float(text)
    except ValueError:
        raise ValueError(f"'{text[:40]}' is not a number") from None


def _pointer(text: str, element: str | None) -> Value:
    if text in ("null", "memory"):
        return Buffer() if text == "memory" else 0
    if text[:1] in ("'", '"'):
        return _string(_unescaped(text))
    if found := re.fullmatch(r"bytes\(((?:\s*[\da-fA-F]{2})*)\s*\)", text):
        return Buffer(bytes.fromhex(found[1]))
    if found := _ARRAY.fullmatch(text):
        members = split_arguments(found[2])
        has_floats = any(re.search(r"\.|^[-+]?(?:inf|nan|\d+e)", member) for member in members)
        element = found[1] or element or ("double" if has_floats else "i32")
        if element not in _ELEMENTS:
            raise ValueError(f"'{element[:40]}' is not an element type; use one of {', '.join(_ELEMENTS)}")
        type_ = _type(element)
        return TypedArray(array_of(type_, [_number(member, type_) for member in members]).data, element)
    if re.fullmatch(r"\d+|0x[\da-fA-F]+", text):
        return parse_integer(text, 64)
    raise ValueError(f"'{text[:40]}' is not a pointer; give an array as [1, 2], a string in double quotes, or null")


def _unescaped(quoted: str) -> bytes:
    ascii_only = "".join(chr(byte) if byte < 128 else f"\\x{byte:02x}" for byte in quoted.encode(errors="replace"))
    try:
        with warnings.catch_warnings(action="ignore"):
            data = ast.literal_eval(f"b{ascii_only}")
    except (SyntaxError, ValueError):
        data = None
    if not isinstance(data, bytes):
        raise ValueError(f"{quoted[:40]} is not a closed string")
    return data
