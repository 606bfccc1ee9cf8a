"""Facts about operands that their text does not always show: call masks, ties, early clobbers and predicates."""

from mirviz.mir import Instruction, Operand, OperandKind
from mirviz.targets import Target


def is_mask(operand: Operand, target: Target) -> bool:
    """Return whether the operand is a call's mask. Only the target knows those whose names look like any other word."""
    return operand.kind is OperandKind.MASK or (operand.kind is OperandKind.OTHER and target.is_mask_name(operand.name))


def is_predicated(instruction: Instruction, target: Target) -> bool:
    """Return whether the instruction runs only under a condition, so that it may leave its defs as they were."""
    opcode = target.opcode(instruction.opcode)
    if not opcode.predicable or opcode.predicated:
        return opcode.predicated
    return target.is_predicated(instruction.opcode, [operand.name for operand in instruction.operands])


def is_conditional_return(instruction: Instruction, target: Target) -> bool:
    """Return whether this is a return or tail call that may not be taken. No later code sees what it writes."""
    return target.opcode(instruction.opcode).returns and is_predicated(instruction, target)


def is_early_clobber(instruction: Instruction, index: int, target: Target) -> bool:
    """Return whether the def at an index is written before the instruction has read its operands."""
    flagged = "early-clobber" in instruction.operands[index].flags
    return flagged or index in target.opcode(instruction.opcode).early_clobbers


def ties(instruction: Instruction, target: Target) -> list[tuple[int, int]]:
    """Return the indexes of each def and use that must be in one register."""
    operands = instruction.operands
    pairs = [*target.opcode(instruction.opcode).ties]
    pairs += ((use.tied_to, index) for index, use in enumerate(operands) if use.tied_to is not None and not use.is_def)
    return [
        (result, use)
        for result, use in dict.fromkeys(pairs)
        if max(result, use) < len(operands) and operands[result].is_register and operands[use].is_register
    ]
