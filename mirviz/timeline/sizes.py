"""How many instructions a function has, and by how many a step changes that."""

from typing import NamedTuple

from mirviz.mir import Function
from mirviz.mir.analyses import summary
from mirviz.mir.instruction import DEBUG_OPCODES
from mirviz.semantics.bundles import HEADER
from mirviz.semantics.copies import copy_instructions
from mirviz.timeline.step import Step


class Size(NamedTuple):
    """A count of instructions without debug lines and bundle headers, and of the PHIs and copies among them."""

    instructions: int = 0
    phis: int = 0
    copies: int = 0


@summary
def size_of(function: Function) -> Size:
    opcodes = [line.opcode for block in function.blocks for line in block.instructions]
    debug = sum(map(DEBUG_OPCODES.__contains__, opcodes))
    if function.is_ir:
        return Size(len(opcodes) - debug, opcodes.count("phi"))
    phis = opcodes.count("PHI") + opcodes.count("G_PHI")
    return Size(len(opcodes) - debug - opcodes.count(HEADER), phis, copy_instructions(function))


def growth(step: Step, previous: Step | None) -> Size:
    """Return by how much each count grew in a step."""
    if previous is None or previous.function is step.function or previous.function.is_ir != step.function.is_ir:
        return Size()
    return Size(*(now - was for was, now in zip(size_of(previous.function), size_of(step.function), strict=True)))
