"""Where an operand's bytes lie, in one form for virtual registers, physical registers and spill slots.

$ah  ->  byte 1 of $rax        %5.sub_32  ->  bytes 0 to 3 of %5        $q0_q1  ->  all of $q0, then all of $q1
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from mirviz.mir import Function, Operand
from mirviz.targets import Target

_UNKNOWN_SIZE = 8
_LARGEST_SLOT = 1024


class OperandExtent(NamedTuple):
    """A run of bytes in a register or spill slot."""

    place: str
    start: int
    size: int

    @property
    def bytes(self) -> int:
        """As a set of bits."""
        return (1 << self.size) - 1 << self.start


Extents = tuple[OperandExtent, ...]


class UnknownLayoutError(Exception):
    """The tables do not say which bytes a sub-register index names."""

    def __str__(self) -> str:
        return f"the tables do not say where the sub-register {self.args[0]} lies"


def operand_extents(operand: Operand, function: Function) -> Extents:
    if operand.name[0] == "$":
        return register_extents(operand.name, function.target)
    spans = _spans(function.classes.get(operand.name, ""), operand.subregister, function.target)
    return tuple(OperandExtent(operand.name, *span) for span in spans)


def slot_extents(name: str) -> Extents:
    return (OperandExtent(name, 0, _LARGEST_SLOT),)


def operand_bytes(extents: Extents) -> Extents:
    """Return one run of as many bytes as an operand has, by which to number them from its start."""
    return (OperandExtent("", 0, sum(extent.size for extent in extents)),)


@cache
def register_extents(register: str, target: Target) -> Extents:
    known, whole = target.registers.get(register), target.widest(register)
    size = (known.size + 7) // 8 if known and known.size else _UNKNOWN_SIZE
    if whole != register:
        bits = target.bits(target.subregister_index(whole, register) or "")
        return (OperandExtent(whole, bits.start // 8 if bits else 0, size),)
    members = [part for part in target.subregisters(register) if target.widest(part) != register]
    largest = {
        target.widest(part): part
        for part in sorted(members, key=lambda part: target.registers[part].size)
        if not is_tuple(part, target)
    }
    ordered = sorted(largest.values(), key=lambda part: target.lanes(target.subregister_index(register, part)))
    # A tuple of $z registers has each member twice, as $z0 and as $q0.
    extents = dict.fromkeys(extent for part in ordered for extent in _member_extents(register, part, target))
    return tuple(extents) or (OperandExtent(register, 0, size),)


def _member_extents(register: str, member: str, target: Target) -> Extents:
    """A tuple may hold only the low bytes of a member, as SPARC's pairs do of registers that can have 64 bits."""
    bits, extents = target.bits(target.subregister_index(register, member) or ""), register_extents(member, target)
    return (
        (extents[0]._replace(size=min(extents[0].size, (len(bits) + 7) // 8)),) if bits and not extents[1:] else extents
    )


@cache
def is_tuple(register: str, target: Target) -> bool:
    return len({target.widest(part) for part in target.subregisters(register)}) > 1


@cache
def _spans(register_class: str, index: str | None, target: Target) -> tuple[tuple[int, int], ...]:
    """Return the offsets and sizes of a virtual register's part. It is laid out like its class's first physical one."""
    found = target.classes.get(register_class)
    members = (*found.order, *sorted(found.members)) if found else ()
    model = next((name for name in members if target.subregister(name, index)), None)
    if not (found and model):
        if index:
            raise UnknownLayoutError(index)
        return ((0, _UNKNOWN_SIZE),)
    whole = register_extents(model, target)
    if not index:
        size = sum(extent.size for extent in whole)
        return ((0, min(size, found.spill_size or size)),)
    spans = []
    for part in register_extents(target.subregister(model, index) or "", target):
        offset = 0
        for extent in whole:
            if extent.place == part.place and extent.bytes & part.bytes:
                spans.append((offset + max(0, part.start - extent.start), min(part.size, extent.size)))
            offset += extent.size
    if not spans:
        raise UnknownLayoutError(index)
    return tuple(spans)


def corresponding_extents(one: Extents, other: Extents) -> Iterator[tuple[OperandExtent, OperandExtent]]:
    """Yield the pieces of equal size that stand at the same offset in two operands, as far as the shorter goes."""
    if len(one) == len(other) == 1 and one[0].size == other[0].size:
        yield one[0], other[0]
        return
    left, right = list(one[::-1]), list(other[::-1])
    while left and right:
        a, b = left.pop(), right.pop()
        size = min(a.size, b.size)
        yield OperandExtent(a.place, a.start, size), OperandExtent(b.place, b.start, size)
        for extent, rest in ((a, left), (b, right)):
            if extent.size > size:
                rest.append(OperandExtent(extent.place, extent.start + size, extent.size - size))


@cache
def preserved_bytes(preserved: frozenset[str], target: Target) -> dict[str, int]:
    """Return the bytes of each register that a call's mask preserves."""
    kept: dict[str, int] = {}
    for name in (*preserved, *target.reserved(), *target.constant):
        if name in target.registers and not (target.registers[name].artificial or is_tuple(name, target)):
            extents = register_extents(name, target)
            if len(extents) == 1:
                kept[extents[0].place] = kept.get(extents[0].place, 0) | extents[0].bytes
    return kept
