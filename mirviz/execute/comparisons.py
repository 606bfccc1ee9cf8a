"""Find which argument or loaded word each comparison of a function tests, so that an input can make it go either way.

    %b = load i8, ptr %p          the reference records %p, and the next input has 37 at that address
    %c = icmp eq i8 %b, 37

A recorded value lies in a slot of its own at `addresses.RECORDED`. Of several executions, the last one counts.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from mirviz.execute.addresses import RECORDED
from mirviz.ir.module import IrFunction, IrModule
from mirviz.ir.types import NAME

_VALUE = rf"%{NAME}"
_OPERAND = rf"({_VALUE}|-?\d+|null)"
_DEFINITION = re.compile(rf"^[ \t]*({_VALUE}) = (.*)", re.MULTILINE)
_SCALAR = r"(i8|i16|i32|i64|ptr)"
_TEST = re.compile(
    rf"^[ \t]*(?:{_VALUE} = icmp (?:samesign )?\w+ {_SCALAR} {_OPERAND}, {_OPERAND}"
    rf"|switch {_SCALAR} ({_VALUE}),[^\[]*\[([^\]]*)|{_VALUE} = trunc (?:\w+ )*?{_SCALAR} ({_VALUE}) to i1\b)",
    re.MULTILINE,
)
_LOAD = re.compile(rf"load (?:volatile )?{_SCALAR}, (ptr|i\d+\*) ([%@]{NAME})")
_CAST = re.compile(rf"(?:zext|sext|trunc|freeze|ptrtoint)\b[^%]*({_VALUE})")
_ARITHMETIC = re.compile(rf"(add|sub|and|or|xor|lshr|ashr|shl)\b[a-z ]* i\d+ {_OPERAND}, {_OPERAND}")
_MOST_DEPTH = 5
_MOST_ORIGINS = 4


@dataclass(frozen=True, slots=True)
class Origin:
    """Where a tested value comes from: an argument, or memory whose address is in a slot."""

    argument: int | None = None
    address_slot: int = 0
    type: str = "i64"
    #: The tested value is about `((origin >> shift) & mask) + offset`.
    offset: int = 0
    shift: int = 0
    mask: int | None = None


@dataclass(frozen=True, slots=True)
class OperandComparison:
    origin: Origin
    #: What the value is compared with: constants, or the value in a slot.
    constants: tuple[int, ...] = ()
    value_slot: int | None = None


class ComparisonFinder:
    """Finds the comparisons of one function after another, and adds the stores that record their operands."""

    def __init__(self, module: IrModule) -> None:
        self._module = module
        self.slots = 0

    def begin(self, function: IrFunction) -> None:
        self._definitions = dict(_DEFINITION.findall(function.body or ""))
        names = (each.text.rpartition(" ")[2] for each in function.signature.parameters)
        self._arguments = {name: index for index, name in enumerate(names)}
        #: The stores to put before each instruction, by the value that it defines.
        self._stores: dict[str, str] = {}
        self._address_slots: dict[str, int] = {}

    def comparisons(self, block: str) -> Iterator[OperandComparison]:
        for found in _TEST.finditer(block):
            if found[4]:
                cases = tuple(map(int, re.findall(r"i\d+ (-?\d+),", found[6])))
                yield from (OperandComparison(origin, cases) for origin in self._origins(found[5]))
            elif found[7]:
                yield from (OperandComparison(origin, (0,)) for origin in self._origins(found[8]))
            else:
                yield from self._sides(found[0].split()[0], found[1], found[2], found[3])
                yield from self._sides(found[0].split()[0], found[1], found[3], found[2])

    def with_stores(self, code: str) -> str:
        """Return the function's code with the stores that the comparisons found so far need."""
        return _DEFINITION.sub(lambda found: self._stores.get(found[1], "") + found[0], code) if self._stores else code

    def _sides(self, result: str, type_: str, tested: str, other: str) -> Iterator[OperandComparison]:
        origins = self._origins(tested)
        if origins and other.startswith("%"):
            slot = self._record(result, type_, other)
            yield from (OperandComparison(origin, value_slot=slot) for origin in origins)
        else:
            yield from (OperandComparison(origin, (0 if other == "null" else int(other),)) for origin in origins)

    def _origins(self, value: str) -> list[Origin]:
        found: list[Origin] = []
        pending, seen = [(value, Origin(), 0)], {value}
        for name, origin, depth in pending:
            text = self._definitions.get(name, "")
            if name in self._arguments:
                found.append(replace(origin, argument=self._arguments[name]))
            elif load := _LOAD.match(text):
                if name not in self._address_slots:
                    self._address_slots[name] = self._record(name, load[2], load[3])
                found.append(replace(origin, address_slot=self._address_slots[name], type=load[1]))
            elif depth < _MOST_DEPTH:
                operands = [(each, moved) for each, moved in _operands(text, origin) if each not in seen]
                seen.update(each for each, _ in operands)
                pending += [(each, moved, depth + 1) for each, moved in operands]
            if len(found) == _MOST_ORIGINS:
                break
        return found

    def _record(self, before: str, type_: str, value: str) -> int:
        pointer = self._module.pointer_to(type_)
        store = f"  store volatile {type_} {value}, {pointer} inttoptr (i64 {RECORDED + 8 * self.slots} to {pointer})\n"
        self._stores[before] = self._stores.get(before, "") + store
        self.slots += 1
        return self.slots - 1


def _operands(instruction: str, origin: Origin) -> Iterator[tuple[str, Origin]]:
    """Yield the values that an instruction's result follows, each with how it does."""
    if cast := _CAST.match(instruction):
        yield cast[1], origin
    elif instruction.startswith("phi "):
        yield from ((value, origin) for value in re.findall(rf"\[ ({_VALUE}),", instruction))
    elif instruction.startswith("select "):
        yield from ((value, origin) for value in re.findall(rf", \w+ ({_VALUE})", instruction))
    elif arithmetic := _ARITHMETIC.match(instruction):
        opcode, left, right = arithmetic.groups()
        if right.startswith("%"):
            yield from ((value, origin) for value in (left, right))
        elif opcode == "add":
            yield left, replace(origin, offset=origin.offset + int(right))
        elif opcode == "and":
            yield left, replace(origin, mask=int(right))
        else:
            yield left, replace(origin, shift=int(right) & 63) if opcode.endswith("shr") else origin
