"""What a spill or a reload is: an instruction that only moves one whole register to or from a stack slot.

    STRXui %0, %stack.1, 0        $x0 = LDRXui $sp, 2 :: (load (s64) from %stack.1)

The same instructions serve for a local variable, so a caller that means the allocator's code also tests the slot.
"""

import re
from typing import NamedTuple

from mirviz.mir import Instruction, Operand, OperandKind
from mirviz.targets import Target

MEMORY_OPERAND = re.compile(
    r"\b(?P<verb>load store|load|store)\b[^,]*?(?:\((?P<type>[^()]*)\)|(?P<bytes>\d{1,9})|unknown-size)"
    r"(?: (?:from|into|on) (?P<slot>%(?:fixed-)?stack\.\d+)(?:\.[-\w.$]+)?(?: \+ (?P<offset>\d{1,9}))?)?"
)
#: An exercise's spill code needs no memory operand.
_LOADS_IN_EXERCISE = {"SPILL": False, "STORE": False, "RELOAD": True, "LOAD": True}


class SlotMove(NamedTuple):
    #: A def in a reload, and a use in a spill.
    register: Operand
    slot: str


def spill_or_reload(instruction: Instruction, target: Target) -> SlotMove | None:
    """Return the register and the slot, if the instruction only moves the one to or from the other."""
    if "stack." not in instruction.text:
        return None
    operands = instruction.operands
    names = [operand.name for operand in operands]
    found = target.slot_access(instruction.opcode, names) or target.spill_code_operands(instruction.opcode, names)
    if found and operands[found[1]].kind is OperandKind.STACK and not operands[found[0]].subregister:
        return SlotMove(operands[found[0]], operands[found[1]].name)
    opcode, accessed = target.opcode(instruction.opcode), memory_slots(instruction)
    if not (target.known or accessed) and len(operands) == 2 and operands[1].kind is OperandKind.STACK:
        is_load = _LOADS_IN_EXERCISE.get(instruction.opcode.upper())
        return (
            SlotMove(operands[0], operands[1].name)
            if operands[0].is_register and is_load == operands[0].is_def
            else None
        )
    if len(accessed) != 1 or accessed[0][0] == "load store":
        return None
    # Once the frame is laid out, only the memory operand names the slot. A made-up opcode has nothing else either.
    if opcode.slot_operand is not None and not instruction.of_kind(OperandKind.STACK):
        moved = operands[opcode.moved_operand :][:1]
    else:
        moved = () if opcode.known else _data_registers(instruction, loads=accessed[0][0] == "load")
    return SlotMove(moved[0], accessed[0][1]) if len(moved) == 1 and moved[0].is_register else None


def _data_registers(instruction: Instruction, loads: bool) -> tuple[Operand, ...]:
    """Return the registers that an unknown opcode loads or stores, or none if it also does something else.

    A physical register after the slot is taken for part of the address, as in `SAVE %1, %stack.0, $sgpr32, 0`.
    """
    explicit = [operand for operand in instruction.operands if not operand.is_implicit]
    slot = next((index for index, operand in enumerate(explicit) if operand.kind is OperandKind.STACK), len(explicit))
    found = [each for each in explicit[:slot] if each.is_virtual or each.is_physical]
    found += (each for each in explicit[slot:] if each.is_virtual or (each.is_physical and not found))
    return tuple(found) if all(each.is_def == loads for each in found) else ()


def memory_slots(instruction: Instruction) -> list[tuple[str, str]]:
    """Return `load`, `store` or `load store`, and the slot, for each memory operand that names a stack slot."""
    return [(match["verb"], match["slot"]) for match in MEMORY_OPERAND.finditer(instruction.memory) if match["slot"]]
