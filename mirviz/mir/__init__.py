"""The model of Machine IR. `reader` makes it from .mir text and `printer` writes it back.

All of it is immutable. What is made by the million has `Final` fields, since a frozen dataclass is several times
slower to make.
"""

from mirviz.mir.function import At, Block, Function, Problem, Site
from mirviz.mir.header import FrameObject, Header
from mirviz.mir.instruction import Instruction, build, parse_instruction
from mirviz.mir.operand import Operand, OperandKind

__all__ = [
    "At",
    "Block",
    "FrameObject",
    "Function",
    "Header",
    "Instruction",
    "Operand",
    "OperandKind",
    "Problem",
    "Site",
    "build",
    "parse_instruction",
]
