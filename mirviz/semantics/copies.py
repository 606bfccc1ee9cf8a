"""What a copy is: a COPY, or one of the target's own moves that does nothing else (LLVM's `isCopyInstr`).

    %1 = COPY %0        $x1 = ORRXrs $xzr, $x0, 0        $rdi = MOV64rr $rax

Whatever counts or marks copies asks `copy_operands`. A pass that LLVM applies only to the COPY opcode, such as the
coalescer, asks one of the narrower questions below.
"""

import re
from functools import lru_cache

from mirviz.mir import Function, Instruction, Operand
from mirviz.targets import Target

#: In an exercise.
SWAP = "SWAP"


@lru_cache(maxsize=1 << 16)
def copy_operands(instruction: Instruction, target: Target) -> tuple[Operand, Operand] | None:
    """Return the destination and the source of a copy. A move that also zeroes the upper bits is not one."""
    operands = instruction.operands
    source = target.move_source(instruction.opcode, [operand.name for operand in operands])
    if source is None or not (operands[0].is_register and operands[source].is_register):
        return None
    to = operands[0]
    extends = bool(to.subregister) and "undef" in to.flags and not instruction.is_copy and target.has_whole_writes
    if re.fullmatch(target.quirks.code.zero_extending_moves, instruction.opcode):
        extends = bool(to.subregister) or any(other.name == target.widest(to.name) for other in instruction.defs[1:])
    return None if extends else (to, operands[source])


def swap_sources(instruction: Instruction, target: Target) -> tuple[int, int] | None:
    """Return which operands the two results of a swap get: `$r0, $r1 = SWAP $r1, $r0`, or the target's own."""
    operands = instruction.operands
    if instruction.result_count != 2 or len(operands) != 4 or not all(each.is_register for each in operands):
        return None
    if target.known:  # each result is tied to the input that it does not get
        return (3, 2) if instruction.opcode in target.swaps.values() else None
    return (2, 3) if instruction.opcode == SWAP else None


def copy_instructions(function: Function) -> int:
    """Return how many copies the function has."""
    target = function.target
    candidates = (line for line in function.instructions() if target.may_move(line.opcode))
    return sum(copy_operands(line, target) is not None for line in candidates)


def is_plain_copy(instruction: Instruction) -> bool:
    """Return whether this is a COPY that can go once both sides share a register: it has no implicit operands."""
    return instruction.is_copy and len(instruction.operands) == 2 and instruction.operands[1].reads


def is_full_virtual_copy(instruction: Instruction) -> bool:
    """Return whether this is a COPY of one whole virtual register to another."""
    return instruction.is_copy and all(side.is_virtual and not side.subregister for side in instruction.operands[:2])


def is_copy_like(instruction: Instruction) -> bool:
    """Return whether this is a COPY, or a SUBREG_TO_REG, which copies into a part of its result (`isCopyLike`)."""
    return instruction.is_copy or (
        instruction.opcode == "SUBREG_TO_REG" and bool(instruction.defs and instruction.uses)
    )
