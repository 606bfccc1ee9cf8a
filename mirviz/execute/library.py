"""The functions of the C library and of the compiler's run-time library that are carried out, not recorded.

A back end may add such calls, drop them or replace them by instructions, so only their effects can be compared.
"""

import math
import operator
import re
from collections.abc import Callable
from fractions import Fraction
from functools import partial

import numpy as np

from mirviz.execute.convention import Machine
from mirviz.execute.outcome import Stop, StopRun
from mirviz.execute.values import float_bits, float_value, signed

HostFunction = Callable[[Machine], None]

_FLOAT_MODES = {"hf": "half", "sf": "float", "df": "double"}
_PRECISION = {"half": 11, "float": 24, "double": 53}


def _copy(machine: Machine, returns_end: bool = False) -> None:
    target, source, size = machine.integers(3)
    machine.memory.write(target, machine.memory.read(source, size))
    machine.return_integer(target + size * returns_end)


def _fill(machine: Machine) -> None:
    target, byte, size = machine.integers(3)
    machine.memory.write(target, bytes([byte & 0xFF]) * len(machine.memory.read(target, size)))
    machine.return_integer(target)


def _order(machine: Machine, first: bytes, second: bytes) -> None:
    machine.return_integer((first > second) - (first < second))


def _compare_memory(machine: Machine) -> None:
    first, second, size = machine.integers(3)
    _order(machine, machine.memory.read(first, size), machine.memory.read(second, size))


def _compare_strings(machine: Machine, bounded: bool) -> None:
    limit = machine.integer(2) if bounded else 1 << 64
    _order(machine, *(machine.memory.string(address, limit) for address in machine.integers(2)))


def _find(machine: Machine, in_string: bool) -> None:
    start, byte, size = machine.integers(3)
    data = machine.memory.string(start) + b"\0" if in_string else machine.memory.read(start, size)
    machine.return_integer(start + data.index(byte & 0xFF) if byte & 0xFF in data else 0)


def _copy_string(machine: Machine, returns_end: bool) -> None:
    target, source = machine.integers(2)
    text = machine.memory.string(source)
    machine.memory.write(target, text + b"\0")
    machine.return_integer(target + len(text) * returns_end)


def _calloc(machine: Machine) -> None:
    size = math.prod(machine.integers(2))
    if address := machine.memory.allocate(size):
        machine.memory.write(address, bytes(len(machine.memory.read(address, size))))
    machine.return_integer(address)


def _realloc(machine: Machine) -> None:
    old, size = machine.integers(2)
    memory = machine.memory
    if (address := memory.allocate(size)) and old:
        memory.write(address, memory.read(old, min(size, memory.allocations.get(old, size))))
    machine.return_integer(address)


def _stack_overwritten(_: Machine) -> None:
    raise StopRun(Stop.FAULT, "the stack protector found its guard overwritten")


def _wide(machine: Machine, index: int, is_signed: bool) -> int:
    bits = machine.integer(2 * index) | machine.integer(2 * index + 1) << 64
    return signed(bits, 128) if is_signed else bits


def _divide(machine: Machine, is_signed: bool, remainder: bool) -> None:
    dividend, divisor = _wide(machine, 0, is_signed), _wide(machine, 1, is_signed)
    if not divisor:
        raise StopRun(Stop.FAULT, "a division by zero")
    quotient = math.trunc(Fraction(dividend, divisor))
    machine.return_integer(dividend - quotient * divisor if remainder else quotient)


def _shift(machine: Machine, shift: Callable[[int, int], int], is_signed: bool) -> None:
    machine.return_integer(shift(_wide(machine, 0, is_signed), machine.integer(2) & 127))


def _multiply_with_overflow(machine: Machine) -> None:
    product = _wide(machine, 0, True) * _wide(machine, 1, True)
    machine.memory.write(machine.integer(4), (product != signed(product, 128)).to_bytes(4, "little"))
    machine.return_integer(product)


def _rounded(exact: Fraction, name: str) -> float:
    """Round once, to the precision of a type. Going through `double` would round twice."""
    exponent = abs(exact.numerator).bit_length() - exact.denominator.bit_length()
    if exponent > 1023:
        return math.inf if exact > 0 else -math.inf
    exponent += abs(exact) >= Fraction(2) ** exponent
    smallest = {"half": -24, "float": -149, "double": -1074}[name]
    unit = Fraction(2) ** max(exponent - _PRECISION[name], smallest)
    return math.copysign(float(round(exact / unit)) * float(unit), -1 if exact < 0 else 1)


def _from_integer(machine: Machine, name: str, is_signed: bool) -> None:
    machine.return_float_bits(float_bits(_rounded(Fraction(_wide(machine, 0, is_signed)), name), name))


def _to_integer(machine: Machine, name: str) -> None:
    number = float_value(machine.float_bits(0), name)
    machine.return_integer(int(number) if math.isfinite(number) else 0)


def _convert(machine: Machine, source: str, target: str, from_integer_register: bool = False) -> None:
    given = machine.integer(0) if from_integer_register else machine.float_bits(0)
    bits = float_bits(float_value(given, source), target)
    machine.return_float_bits(bits)
    machine.return_integer(bits)  # up to LLVM 14, x86 returns `half` as an integer


def _fused(first: float, second: float, addend: float, name: str) -> float:
    if not all(map(math.isfinite, (first, second, addend))):
        return addend if math.isfinite(first) and math.isfinite(second) else first * second + addend
    exact = Fraction(first) * Fraction(second) + Fraction(addend)
    return _rounded(exact, name) if exact else first * second + addend


def _round_away(number: float) -> float:
    whole = float(np.trunc(number))
    return whole + math.copysign(abs(number - whole) >= 0.5, number)


def _math(machine: Machine, function: Callable[..., float], arity: int, name: str, with_integer: bool = False) -> None:
    numbers = [float_value(machine.float_bits(index), name) for index in range(arity)]
    with np.errstate(all="ignore"):
        result = function(*numbers, *[signed(machine.integer(0), 32)] * with_integer)
    machine.return_float_bits(float_bits(float(result), name))


def _round_to_integer(machine: Machine, function: Callable[[float], float], name: str) -> None:
    number = float_value(machine.float_bits(0), name)
    if not abs(number) < 2**63:
        raise StopRun(Stop.UNDEFINED, "a number is rounded to an integer that cannot hold it")
    machine.return_integer(int(function(number)))


def _sine_and_cosine(machine: Machine, name: str) -> None:
    number = float_value(machine.float_bits(0), name)
    for address, function in zip(machine.integers(2), (np.sin, np.cos), strict=True):
        bits = float_bits(float(function(number)) if math.isfinite(number) else math.nan, name)
        machine.memory.write(address, bits.to_bytes(4 if name == "float" else 8, "little"))


def _split_exponent(machine: Machine, name: str) -> None:
    fraction, exponent = math.frexp(float_value(machine.float_bits(0), name))
    machine.memory.write(machine.integer(0), exponent.to_bytes(4, "little", signed=True))
    machine.return_float_bits(float_bits(fraction, name))


_ATOMIC = re.compile(r"__aarch64_(cas|swp|ldadd|ldclr|ldeor|ldset)([1248])_\w+")


def _atomic(machine: Machine, operation: str, size: int) -> None:
    mask = (1 << 8 * size) - 1
    value, address = machine.integer(0) & mask, machine.integer(2 if operation == "cas" else 1)
    old = int.from_bytes(machine.memory.read(address, size), "little")
    new = {
        "cas": machine.integer(1) if old == value else old,
        "swp": value,
        "ldadd": old + value,
        "ldclr": old & ~value,
        "ldeor": old ^ value,
        "ldset": old | value,
    }[operation]
    machine.memory.write(address, (new & mask).to_bytes(size, "little"))
    machine.return_integer(old)


_UNARY: dict[str, Callable[..., float]] = {
    **{name: getattr(np, name) for name in ("sqrt", "cbrt", "floor", "ceil", "trunc", "rint", "fabs", "exp", "exp2")},
    **{name: getattr(np, name) for name in ("log", "log2", "log10", "sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("sin", "cos", "tan")},
    "nearbyint": np.rint,
    "roundeven": np.rint,
    "round": _round_away,
    "exp10": partial(np.power, 10.0),
}
_BINARY: dict[str, Callable[..., float]] = {
    **{name: getattr(np, name) for name in ("fmod", "fmin", "fmax", "copysign", "hypot")},
    "pow": np.power,
    "atan2": np.arctan2,
}

_FUNCTIONS: dict[str, HostFunction] = {
    "memcpy": _copy,
    "memmove": _copy,
    "mempcpy": partial(_copy, returns_end=True),
    "memset": _fill,
    "memcmp": _compare_memory,
    "bcmp": _compare_memory,
    "memchr": partial(_find, in_string=False),
    "strchr": partial(_find, in_string=True),
    "strlen": lambda machine: machine.return_integer(len(machine.memory.string(machine.integer(0)))),
    "strnlen": lambda machine: machine.return_integer(len(machine.memory.string(*machine.integers(2)))),
    "strcmp": partial(_compare_strings, bounded=False),
    "strncmp": partial(_compare_strings, bounded=True),
    "strcpy": partial(_copy_string, returns_end=False),
    "stpcpy": partial(_copy_string, returns_end=True),
    **dict.fromkeys(
        ("malloc", "_Znwm", "_Znam"),
        lambda machine: machine.return_integer(machine.memory.allocate(machine.integer(0))),
    ),
    "calloc": _calloc,
    "realloc": _realloc,
    "__stack_chk_fail": _stack_overwritten,
    "__tls_get_addr": lambda machine: machine.return_integer(
        int.from_bytes(machine.memory.read(machine.integer(0) + 8, 8), "little")
    ),
    "__divti3": partial(_divide, is_signed=True, remainder=False),
    "__udivti3": partial(_divide, is_signed=False, remainder=False),
    "__modti3": partial(_divide, is_signed=True, remainder=True),
    "__umodti3": partial(_divide, is_signed=False, remainder=True),
    "__multi3": lambda machine: machine.return_integer(_wide(machine, 0, False) * _wide(machine, 1, False)),
    "__muloti4": _multiply_with_overflow,
    "__ashlti3": partial(_shift, shift=operator.lshift, is_signed=False),
    "__lshrti3": partial(_shift, shift=operator.rshift, is_signed=False),
    "__ashrti3": partial(_shift, shift=operator.rshift, is_signed=True),
    "__extendhfsf2": partial(_convert, source="half", target="float"),
    "__gnu_h2f_ieee": partial(_convert, source="half", target="float", from_integer_register=True),
    "__truncsfhf2": partial(_convert, source="float", target="half"),
    "__gnu_f2h_ieee": partial(_convert, source="float", target="half"),
    "__truncdfhf2": partial(_convert, source="double", target="half"),
}
for _mode, _name in _FLOAT_MODES.items():
    _FUNCTIONS[f"__floatti{_mode}"] = partial(_from_integer, name=_name, is_signed=True)
    _FUNCTIONS[f"__floatunti{_mode}"] = partial(_from_integer, name=_name, is_signed=False)
    _FUNCTIONS[f"__fix{_mode}ti"] = _FUNCTIONS[f"__fixuns{_mode}ti"] = partial(_to_integer, name=_name)
for _suffix, _name in (("", "double"), ("f", "float")):
    for _arity, _table in ((1, _UNARY), (2, _BINARY), (3, {"fma": partial(_fused, name=_name)})):
        for _stem, _function in _table.items():
            _FUNCTIONS[_stem + _suffix] = partial(_math, function=_function, arity=_arity, name=_name)
    for _stem in ("ldexp", "scalbn"):
        _FUNCTIONS[_stem + _suffix] = partial(_math, function=np.ldexp, arity=1, name=_name, with_integer=True)
    for _stem in ("lround", "llround", "lrint", "llrint"):
        _FUNCTIONS[_stem + _suffix] = partial(_round_to_integer, function=_UNARY[_stem.lstrip("l")], name=_name)
    _FUNCTIONS[f"sincos{_suffix}"] = partial(_sine_and_cosine, name=_name)
    _FUNCTIONS[f"frexp{_suffix}"] = partial(_split_exponent, name=_name)


def library_function(name: str) -> HostFunction | None:
    if atomic := _ATOMIC.fullmatch(name):
        return partial(_atomic, operation=atomic[1], size=int(atomic[2]))
    return _FUNCTIONS.get(name)


def must_be_real(name: str) -> bool:
    """Tell whether a call that is not carried out here would make the run unfaithful if it were only recorded."""
    wide_math = name.endswith("l") and name[:-1] + "f" in _FUNCTIONS
    return wide_math or name in ("fesetround", "fesetenv", "feupdateenv", "fetestexcept", "syscall")
