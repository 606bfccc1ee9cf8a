"""The registers that a function has: those it names, and those it saves for its caller."""

from collections.abc import Mapping
from dataclasses import dataclass

from mirviz.mir import At, Function, OperandKind
from mirviz.mir.analyses import per_function
from mirviz.semantics.bundles import write_position
from mirviz.semantics.conventions import callee_saved
from mirviz.semantics.effects import effects


@dataclass(frozen=True, slots=True)
class Save:
    """An instruction of the prologue that saves callee-saved registers, or one of an epilogue that restores them."""

    at: At
    id: int
    registers: tuple[str, ...]
    restores: bool


def saves(function: Function) -> list[Save]:
    """There are none before prologue insertion."""
    target, found = function.target, []
    saved = target.units_of(callee_saved(function))
    for at, identity, instruction in function.sites():
        if not instruction.flags:
            continue
        opcode = target.opcode(instruction.opcode)
        restores = opcode.loads and "frame-destroy" in instruction.flags
        if restores or (opcode.stores and "frame-setup" in instruction.flags):
            # A use that is part of the address is not what is saved.
            address = {instruction.operands[i] for i in opcode.address[:1] if i < len(instruction.operands)}
            operands = instruction.defs if restores else instruction.uses
            names = (op.name for op in operands if op.is_physical and not op.is_implicit and op not in address)
            if registers := tuple(name for name in names if target.units(name) & saved):
                found.append(Save(at, identity, registers, restores))
    return found


def to_be_saved(function: Function) -> tuple[str, ...]:
    """The callee-saved registers that the code writes, which its prologue will have to save."""
    target, written = function.target, 0
    for name in {operand.name for line in function.instructions() for operand in line.defs if operand.is_physical}:
        written |= target.written_units(name)
    return tuple(name for name in callee_saved(function) if target.units(name) & written)


@per_function
def named_registers(function: Function) -> tuple[str, ...]:
    """The physical registers that operands name, in the order of their first mention."""
    lines = (line for line in dict.fromkeys(function.instructions()) if not line.is_debug)
    names = dict.fromkeys(operand.name for line in lines for operand in line.operands if operand.is_physical)
    return tuple(name for name in names if name not in function.target.constant)


@per_function
def register_file(function: Function) -> tuple[str, ...]:
    """Each register at its full width. An extension's are there if the code names one; so are any that it makes up."""
    target, named = function.target, named_registers(function)
    in_use = target.units_of(named)
    rows = [
        row[0].register
        for bank in target.banks
        if not bank.optional or any(target.units(row[0].register) & in_use for row in bank.rows)
        for row in bank.rows
    ]
    return (*rows, *(name for name in named if name not in target.registers))


@per_function
def kept_for_caller(function: Function) -> Mapping[At, int]:
    """For each return and tail call, the units of the callee-saved registers that must hold the caller's values.

    While the prologue is still to come, that leaves out those which the function writes: they will be saved.
    """
    target, found = function.target, {}
    kept = target.units_of(callee_saved(function))
    if _prologue_is_to_come(function):
        kept &= ~target.units_of(to_be_saved(function))
    for at, _, instruction in function.sites():
        if (opcode := target.opcode(instruction.opcode)).returns:
            pops = target.quirks.frame.pops_return_address and opcode.loads
            popped = target.units(target.quirks.code.link_register) if pops else 0
            after_slots = At(at.block, write_position(function.by_number[at.block], at.position, target))
            found[after_slots] = kept & ~effects(instruction, target).writes & ~popped
    return found


def _prologue_is_to_come(function: Function) -> bool:
    lines = set(function.instructions())
    if any("frame-setup" in line.flags for line in lines):
        return False
    return function.has_virtual_registers or any(
        line.opcode.startswith("ADJCALLSTACK") or (not line.is_debug and line.of_kind(OperandKind.STACK))
        for line in lines
    )
