"""Generate a function's inputs, and shrink one. The same function always gets the same inputs."""

import math
import random
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count

from mirviz.execute import addresses
from mirviz.execute.memory import SEEDS, argument_address, generated
from mirviz.execute.outcome import Buffer, RunInput, Value
from mirviz.execute.values import float_bits, float_value, signed
from mirviz.ir.module import IrFunction, Parameter
from mirviz.ir.types import IrType, TypeKind

_FLOATS = (0.0, 1.0, -1.0, 0.5, 2.0, -0.0, 3.0, 0.1, -2.75, 100.25, 1e-5, 65504.0, 3e9, 1e19, -1e30, math.inf, math.nan)
_MAX_CONSTANTS = 200
_MAX_PLANNED = 64
#: The inputs that have only small arguments, so that most functions run to their end.
_SMALL_INPUTS = 4
_BUFFER_BYTES = 256


class InputGenerator:
    """Starts with small and edge values, and then also varies the inputs that it is told to `keep`."""

    def __init__(self, function: IrFunction, constants: tuple[int, ...] = (), untyped: bool = False) -> None:
        self._parameters = function.signature.parameters
        self._constants = (*function.constants, *constants)[:_MAX_CONSTANTS] or (0,)
        #: Whether an `i64` may really be a pointer.
        self._untyped = untyped
        self._chance = random.Random(len(self._parameters))
        self._kept: list[RunInput] = []
        self._count = 0
        integers = [index for index, each in enumerate(self._parameters) if each.type.kind is TypeKind.INTEGER]
        #: Each constant that the function compares with is tried as each integer argument.
        self.planned = [(index, value) for value in function.compared_constants for index in integers][:_MAX_PLANNED]

    def keep(self, given: RunInput) -> None:
        self._kept.append(given)

    def next(self) -> RunInput:
        chance, number = self._chance, self._count
        self._count += 1
        if self._kept and self.planned and number >= _SMALL_INPUTS and number % 3:
            (index, value), old = self.planned.pop(0), self._kept[-1]
            value = signed(value, self._parameters[index].type.bits)
            return replace(old, args=(*old.args[:index], value, *old.args[index + 1 :]))
        if self._kept and number >= 2 * _SMALL_INPUTS and chance.random() < 0.6:
            return self._varied(chance.choice(self._kept[-8:] if chance.random() < 0.5 else self._kept))
        small = number < _SMALL_INPUTS or chance.random() < 0.3
        args = tuple(self._argument(parameter, small) for parameter in self._parameters)
        return RunInput(args, (number + 1) % SEEDS, fills_globals=number > 0 and chance.random() < 0.5)

    def _varied(self, given: RunInput) -> RunInput:
        chance, args = self._chance, list(given.args)
        if not args or chance.random() < 0.2:
            return replace(given, seed=chance.randrange(SEEDS))
        for _ in range(chance.choice((1, 1, 2))):
            index = chance.randrange(len(args))
            old = args[index]
            args[index] = (
                self._edited(old, given.seed)
                if isinstance(old, Buffer)
                else self._argument(self._parameters[index], False)
            )
        return replace(given, args=tuple(args))

    def _edited(self, buffer: Buffer, seed: int) -> Buffer:
        """Put a few numbers into the memory that an argument points to."""
        chance = self._chance
        data = bytearray(buffer.data or generated(seed, chance.randrange(1 << 16) * 8, _BUFFER_BYTES).tobytes())
        for _ in range(chance.choice((1, 2, 4))):
            size = chance.choice((1, 1, 2, 4, 4, 4, 8))
            # The function's constants include the offsets of the fields that it reads.
            offsets = [each for each in self._constants if 0 <= each < len(data)]
            at = chance.choice(offsets) if offsets and chance.random() < 0.6 else int(len(data) * chance.random() ** 3)
            at -= at % size
            data[at : at + size] = self._integer(8 * size, False).to_bytes(size, "little", signed=True)
        return Buffer(bytes(data))

    def _argument(self, parameter: Parameter, small: bool) -> Value:
        chance = self._chance
        if bounds := re.search(r"range\(i\d+ (-?\d+), (-?\d+)\)", parameter.text) if parameter.type.bits else None:
            low, bits = int(bounds[1]), parameter.type.bits
            size, value = (int(bounds[2]) - low) % (1 << bits) or 1, self._integer(bits, small)
            return signed(low + (value - low) % (1 << bits) % size, bits)
        may_be_null = parameter.type.kind is TypeKind.POINTER and not re.search(
            "nonnull|dereferenceable|byval|sret", parameter.text
        )
        if may_be_null and not small and chance.random() < 0.08:
            return 0
        if self._untyped and parameter.type.text == "i64" and chance.random() < (0.8 if small else 0.3):
            return chance.choice(addresses.REGIONS) << 32
        return self._value(parameter.type, small)

    def _value(self, type_: IrType, small: bool) -> Value:
        chance = self._chance
        if type_.kind is TypeKind.POINTER:
            return Buffer()
        if type_.kind is TypeKind.INTEGER:
            return self._integer(type_.bits, small) if type_.bits > 1 else chance.randrange(2)
        if type_.kind is TypeKind.FLOAT:
            number = chance.choice(_FLOATS) if not small and chance.random() < 0.6 else chance.randint(-40, 120) / 8
            return (
                float_value(float_bits(number, type_.text), type_.text) if type_.text in ("half", "float") else number
            )
        return tuple(self._value(part, small) for part in type_.parts)

    def _integer(self, bits: int, small: bool) -> int:
        chance = self._chance
        kind = 0 if small else chance.randrange(8)
        if kind < 2:
            value = chance.randint(1, 9) if small else chance.randint(-2, 17)
        elif kind < 4:
            value = chance.choice(self._constants[: chance.choice((8, _MAX_CONSTANTS))]) + chance.choice((0, 0, 1, -1))
        elif kind < 6:
            power = chance.choice(
                [each for each in (0, 7, 8, 15, 16, 31, 32, 63, 64) if each < bits] + [bits - 1, bits]
            )
            value = chance.choice((1, 1, -1)) * (1 << power) - chance.randrange(2)
        else:
            value = chance.getrandbits(bits if kind == 6 else chance.randint(1, bits))
        return signed(value, bits)


def shrink(given: RunInput, still_fails: Callable[[RunInput], bool], runs: int = 300) -> RunInput:
    """Return a simpler input that still fails, by taking each simplification that does."""
    tried = {repr(given)}
    while len(tried) < runs:
        for simpler in _simpler_inputs(given):
            if repr(simpler) not in tried and len(tried) < runs:
                tried.add(repr(simpler))
                if still_fails(simpler):
                    given = simpler
                    break
        else:
            break
    return given


def _simpler_inputs(given: RunInput) -> Iterator[RunInput]:
    if len(given.memory) > 3:
        half = len(given.memory) // 2
        yield from (replace(given, memory=part) for part in ((), given.memory[:half], given.memory[half:]))
    yield from (replace(given, memory=given.memory[:i] + given.memory[i + 1 :]) for i in range(len(given.memory)))
    if given.memory:
        yield _with_memory_in_buffers(given)
    if given.fills_globals:
        yield replace(given, fills_globals=False)
    if given.seed:
        yield replace(given, seed=0)
        yield from (replace(given, args=_spelled_out(given, size), seed=0) for size in (16, 64, _BUFFER_BYTES))
    for args in _simpler(given.args):
        assert isinstance(args, tuple)
        yield replace(given, args=args)


def _spelled_out(given: RunInput, size: int) -> tuple[Value, ...]:
    """Return the arguments with the generated start of each buffer written into it."""
    places = map(argument_address, count())
    return tuple(
        Buffer(arg.data + generated(given.seed, next(places), size).tobytes()[len(arg.data) :])
        if isinstance(arg, Buffer)
        else arg
        for arg in given.args
    )


def _with_memory_in_buffers(given: RunInput) -> RunInput:
    """Return the same input, with the bytes that lie near the start of an argument's buffer written into that."""
    args, rest, places = list(given.args), list(given.memory), map(argument_address, count())
    for index, arg in enumerate(args):
        if isinstance(arg, Buffer):
            start = next(places)
            inside = [(at - start, data) for at, data in rest if 0 <= at - start <= _BUFFER_BYTES - len(data)]
            rest = [(at, data) for at, data in rest if (at - start, data) not in inside]
            whole = bytearray(arg.data + generated(given.seed, start, _BUFFER_BYTES).tobytes()[len(arg.data) :])
            for offset, data in inside:
                whole[offset : offset + len(data)] = data
            args[index] = Buffer(bytes(whole[: max([len(arg.data), *(at + len(data) for at, data in inside)])]))
    return replace(given, args=tuple(args), memory=tuple(rest))


def _simpler(value: Value) -> Iterator[Value]:
    if isinstance(value, tuple):
        for index, member in enumerate(value):
            yield from ((*value[:index], simpler, *value[index + 1 :]) for simpler in _simpler(member))
    elif isinstance(value, Buffer) and value.data:
        size = len(value.data)
        yield from (Buffer(value.data[:length]) for length in (0, size // 2, size - 8, size - 1) if 0 <= length < size)
        for start in range(0, size, 8):
            if any(word := value.data[start : start + 8]):
                yield Buffer(value.data[:start] + bytes(len(word)) + value.data[start + 8 :])
    elif isinstance(value, float):
        whole = [float(round(value))] if math.isfinite(value) else []
        yield from (each for each in (0.0, 1.0, *whole) if not abs(each) >= abs(value))
    elif isinstance(value, int):
        size = abs(value)
        smaller = (0, 1, -1, 2, *(value & ((1 << bits) - 1) for bits in (8, 16, 32)), 1 << size.bit_length() >> 1)
        smaller += (
            math.trunc(value / 2) if size < 1 << 53 else value >> 16,
            value & (value - 1),
            value - (value > 0) + (value < 0),
        )
        yield from (each for each in (-value, *smaller) if (abs(each), each < 0) < (size, value < 0))
