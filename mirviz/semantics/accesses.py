"""What each instruction reads and writes, in one form for virtual registers, physical registers and stack slots.

An access names a place and a bit set of its parts. A virtual register's parts are its lanes and a stack slot's are its
bytes. All physical registers share the one place `UNITS`, whose parts are the target's register units.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from mirviz.mir import Block, Instruction, Operand, OperandKind
from mirviz.semantics.operands import is_conditional_return, is_mask, is_predicated, ties
from mirviz.semantics.spills import MEMORY_OPERAND, spill_or_reload
from mirviz.targets import Target

UNITS = "$"
#: Every part of a place, however many it has.
WHOLE = -1
_UNKNOWN_LANES = (1 << 64) - 1
_TRACKED_BYTES = 512
_SIZED = re.compile(r"<?(?:(\d{1,4}) x )?[sif](\d{1,5})>?")


class Access(NamedTuple):
    place: str
    parts: int
    #: As MIR spells it: `%3`, `$w0`, `%stack.1`. Empty for a call's mask.
    name: str
    #: None for a slot that only a memory operand names.
    operand: int | None
    #: False for a write that may leave the old value: it is predicated, or its extent is not known.
    certain: bool = True
    #: For a PHI's read, the block at whose end it happens.
    edge: int | None = None


class Accesses(NamedTuple):
    """All reads come before all writes."""

    reads: tuple[Access, ...] = ()
    writes: tuple[Access, ...] = ()
    #: The stack slots whose address is taken, so that other instructions can reach them unseen.
    escapes: tuple[str, ...] = ()


def is_slot(name: str) -> bool:
    return name.startswith(("%stack.", "%fixed-stack."))


def whole(name: str, target: Target) -> Access:
    """A read of all of a register or stack slot."""
    return Access(UNITS, target.units(name), name, None) if name[:1] == "$" else Access(name, WHOLE, name, None)


def block_accesses(block: Block, target: Target) -> list[Accesses]:
    """One for each instruction. A BUNDLE has none: it only sums up its members, and knows nothing of predicates."""
    found = [accesses_in_function(instruction, target) for instruction in block.instructions]
    for position in block.bundled:
        if position and block.instructions[position - 1].opcode == "BUNDLE":
            found[position - 1] = Accesses()
    return found


@lru_cache(maxsize=1 << 16)
def accesses_in_function(instruction: Instruction, target: Target) -> Accesses:
    """Return the accesses without the writes of a conditional return, which happen only if it leaves the function."""
    found = accesses(instruction, target)
    return found._replace(writes=()) if is_conditional_return(instruction, target) else found


@lru_cache(maxsize=1 << 16)
def accesses(instruction: Instruction, target: Target) -> Accesses:
    """Debug instructions, `undef` uses and registers that are always zero are left out."""
    if instruction.is_debug:
        return Accesses()
    reads, writes, escapes = [], [], []
    operands, phi = instruction.operands, instruction.is_phi
    certain = not is_predicated(instruction, target)
    for index, operand in enumerate(operands):
        name = operand.name
        if operand.kind is not OperandKind.REGISTER:
            if is_mask(operand, target):
                mask = target.mask(name)
                writes.append(Access(UNITS, mask.clobbered_units if mask else WHOLE, "", index, certain and bool(mask)))
        elif name in target.constant:
            continue
        elif not operand.is_def:
            if operand.reads:
                place, parts = (UNITS, target.units(name)) if name[0] == "$" else (name, _lanes(operand, target))
                edge = operands[index + 1].number if phi and index + 1 < len(operands) else None
                reads.append(Access(place, parts, name, index, True, edge))
        elif name[0] == "$":
            writes.append(Access(UNITS, target.written_units(name), name, index, certain))
        elif operand.subregister and "undef" not in operand.flags:
            lanes = _lanes(operand, target)
            writes.append(Access(name, lanes, name, index, certain and lanes != WHOLE))
        else:
            # In SSA form a predicated def takes the value that it may keep from a tied operand.
            tied = not certain and any(
                to == index and operands[use].name != name for to, use in ties(instruction, target)
            )
            writes.append(Access(name, WHOLE, name, index, certain or tied))
    if "stack." in instruction.text:
        for verb, access in _slot_accesses(instruction, target):
            if "load" in verb:
                reads.append(access._replace(certain=True))
            if "store" in verb:
                writes.append(access._replace(certain=access.certain and certain))
            if not verb:
                escapes.append(access.place)
    return Accesses(tuple(reads), tuple(writes), tuple(escapes))


@lru_cache(maxsize=1 << 16)
def virtual_accesses(instruction: Instruction, target: Target) -> Accesses:
    """Return the accesses to virtual registers, each taken as a whole: a def of one part reads the other parts."""
    found, operands = accesses(instruction, target), instruction.operands
    reads = [read for read in found.reads if read.operand is not None and operands[read.operand].is_virtual]
    writes = [write for write in found.writes if write.operand is not None and operands[write.operand].is_virtual]
    if kept := [write for write in writes if operands[write.operand or 0].reads]:
        reads = sorted(reads + kept, key=lambda read: read.operand or 0)
    return Accesses(tuple(reads), tuple(writes))


def _lanes(operand: Operand, target: Target) -> int:
    lanes = target.lanes(operand.subregister) if operand.subregister else WHOLE
    return WHOLE if lanes == _UNKNOWN_LANES else lanes


def _slot_accesses(instruction: Instruction, target: Target) -> Iterator[tuple[str, Access]]:
    """Each with `load`, `store`, both, or nothing for a slot whose address is taken."""
    if instruction.opcode.startswith("LIFETIME_"):
        return
    named = {op.name: index for index, op in enumerate(instruction.operands) if op.kind is OperandKind.STACK}
    memory = list(MEMORY_OPERAND.finditer(instruction.memory))
    plain = spill_or_reload(instruction, target)
    for match in memory:
        if slot := match["slot"]:
            parts = _bytes(match)
            yield match["verb"], Access(slot, parts, slot, named.get(slot), parts != WHOLE or _fills(match, plain))
    opcode = target.opcode(instruction.opcode)
    for slot in named.keys() - {match["slot"] for match in memory}:
        index = named[slot]
        addresses = index in opcode.address or not opcode.known or plain
        verb = " ".join(["load"] * opcode.loads + ["store"] * opcode.stores) if addresses else ""
        parts = _bytes(memory[0]) if plain and len(memory) == 1 else WHOLE
        yield verb, Access(slot, parts, slot, index, bool(plain))


def _fills(match: re.Match[str], plain: object) -> bool:
    """Whether an access of no known size, such as a pointer's or a scalable vector's, covers its slot."""
    return bool(plain) or (not match["offset"] and "vscale" in (match["type"] or ""))


def access_size(match: re.Match[str]) -> int:
    """Return the size in bytes of a match of `MEMORY_OPERAND`, or 0 if it is not known."""
    if sized := _SIZED.fullmatch(match["type"] or ""):
        return (int(sized[1] or 1) * int(sized[2]) + 7) // 8
    return int(match["bytes"] or 0)


def _bytes(match: re.Match[str]) -> int:
    size, offset = access_size(match), int(match["offset"] or 0)
    return ((1 << size) - 1) << offset if size and offset + size <= _TRACKED_BYTES else WHOLE
