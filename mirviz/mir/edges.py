"""How control leaves a block: by a branch, by falling through, or through a jump table."""

import re
from dataclasses import replace

from mirviz.mir.function import Block, Function
from mirviz.mir.instruction import Instruction
from mirviz.mir.operand import OperandKind
from mirviz.targets import Target

# All that there is to go by for a target with no table, or for a textbook's made-up opcodes.
_SOUNDS_LIKE_BARRIER = re.compile(
    r"(?:\w*_|Pseudo)?(?:RET\w*|Ret\w*|Return\w*|JMP|JUMP|GOTO|BRANCH|BR|BLR8?|BCTR8?|B|J|JR|HALT|ENDPGM|jumpr?|jmpret)"
)


def is_barrier(instruction: Instruction, target: Target) -> bool:
    opcode = target.opcode(instruction.opcode)
    return opcode.barrier if opcode.known else bool(_SOUNDS_LIKE_BARRIER.fullmatch(instruction.opcode))


def last_bundle(block: Block) -> list[Instruction]:
    """The block's last instruction that is not a debug line, with all that is bundled with it."""
    end = len(block.instructions)
    while end and block.instructions[end - 1].is_debug and end - 1 not in block.bundled:
        end -= 1
    start = end - 1
    while start in block.bundled:
        start -= 1
    return list(block.instructions[max(start, 0) : end])


def falls_through(block: Block, target: Target) -> bool:
    return not any(is_barrier(instruction, target) for instruction in last_bundle(block))


def infer_successors(blocks: tuple[Block, ...], target: Target) -> tuple[Block, ...]:
    """As LLVM does where `successors:` is omitted: the blocks named, then the next unless a barrier ends the block."""
    result = []
    for block, following in zip(blocks, (*blocks[1:], None), strict=False):
        if block.successors_inferred:
            heads = tuple(line for position, line in enumerate(block.instructions) if position not in block.bundled)
            successors = (replace(block, instructions=heads) if block.bundled else block).branch_targets
            if following and following.number not in successors and falls_through(block, target):
                successors.append(following.number)
            block = replace(block, successors=tuple(successors))
        result.append(block)
    return tuple(result)


def omitted_table_targets(function: Function, block: Block) -> list[int]:
    """Where a block that ends in an indirect jump can go by its jump table, though they are not its successors."""
    tables = function.header.jump_tables
    if not tables or not any(function.target.opcode(line.opcode).indirect_branch for line in last_bundle(block)):
        return []
    named = (operand.number or 0 for line in block.instructions for operand in line.of_kind(OperandKind.JUMP_TABLE))
    targets = dict.fromkeys(number for table in named for number in tables.get(table, ()))
    return [number for number in targets if number not in block.successors and number in function.by_number]
