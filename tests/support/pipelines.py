"""Compare a function that came from a dump with the same one from a .mir file."""

from mirviz.mir import OperandKind

_SPELLED_ALIKE = (OperandKind.REGISTER, OperandKind.BLOCK)


def outline(function):
    """The blocks with their edges and live-ins, and each instruction's opcode, registers and blocks."""
    return [
        (
            block.number,
            block.successors,
            sorted(block.live_in_registers),
            sorted(block.bundled),
            [
                (line.opcode, [(op.value, op.is_def) for op in line.operands if op.kind in _SPELLED_ALIKE])
                for line in block.instructions
            ],
        )
        for block in function.blocks
    ]
