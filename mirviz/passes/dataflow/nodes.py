"""The graph on which liveness is worked out: a node for each block or each instruction, with its use and def sets.

A block that control can leave midway is cut there, since its later defs do not happen on that path. A PHI's result is
among its node's defs, and each arm is read on the edge from its predecessor.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from mirviz.analysis.flow import flow
from mirviz.mir import Block, Function, Instruction, OperandKind
from mirviz.mir.edges import falls_through, is_barrier
from mirviz.passes.lowering.preconditions import first_terminator
from mirviz.semantics.accesses import Access, accesses, virtual_accesses
from mirviz.semantics.control import leaves_at_end, side_exits


@dataclass(eq=False)
class FlowNode:
    block: Block
    positions: range
    uses: set[str] = field(default_factory=set)
    defs: set[str] = field(default_factory=set)
    successors: list["FlowNode"] = field(default_factory=list)
    #: What the PHIs of its successors take from it.
    phi_uses: set[str] = field(default_factory=set)


def flow_nodes(function: Function, by_instruction: bool) -> list[FlowNode]:
    """Return the nodes in the order of the code."""
    parts = {block.number: list(_nodes_of(function, block, by_instruction)) for block in function.blocks}
    following = dict(pairwise(parts))
    for block in function.blocks:
        nodes, exits = parts[block.number], _exits(function, block, following.get(block.number))
        for node, after in zip(nodes, (*nodes[1:], None), strict=True):
            if after and not is_barrier(block.instructions[node.positions[-1]], function.target):
                node.successors.append(after)
            taken = (to for position, to in exits if position in node.positions or (position is None and not after))
            for number in dict.fromkeys(taken):
                node.successors.append(parts[number][0])
                arms = (arm for line in function.by_number[number].instructions if line.is_phi for arm in line.arms)
                node.phi_uses.update(value.name for value, source in arms if source == block.number and value.reads)
    return [node for nodes in parts.values() for node in nodes]


def _nodes_of(function: Function, block: Block, by_instruction: bool) -> Iterator[FlowNode]:
    lines = block.instructions
    if by_instruction:
        cuts = [position for position, line in enumerate(lines) if not line.is_debug][1:]
    else:
        branches = first_terminator(block, function.target)
        cuts = sorted({at + 1 for at, _ in _exits(function, block, None) if at is not None and at < branches})
    for start, end in pairwise((0, *(cut for cut in cuts if cut < len(lines)), len(lines))):
        node = FlowNode(block, range(start, end))
        for line in lines[start:end]:
            reads, writes = _register_accesses(function, line)
            node.uses.update(read.name for read in reads if read.edge is None and read.name not in node.defs)
            node.defs.update(write.name for write in writes if write.certain)
        yield node


def _register_accesses(function: Function, line: Instruction) -> tuple[list[Access], list[Access]]:
    """Return the reads and writes of virtual registers, and in an exercise those of machine registers too."""
    whole, every = virtual_accesses(line, function.target), accesses(line, function.target)
    fixed = (every.reads, every.writes) if function.is_exercise else ((), ())
    reads, writes = ([access for access in found if access.name.startswith("$")] for found in fixed)
    return [*whole.reads, *reads], [*whole.writes, *writes]


def _exits(function: Function, block: Block, following: int | None) -> list[tuple[int | None, int]]:
    """Return each way out of a block: the position of the instruction that takes it, or None, and where it leads."""
    successors, target = flow(function).successors[block.number], function.target
    branches = [
        (position, operand.number)
        for position, line in enumerate(block.instructions)
        if not line.is_phi and (target.opcode(line.opcode).terminator or not target.opcode(line.opcode).known)
        for operand in line.of_kind(OperandKind.BLOCK)
        if operand.number is not None and operand.number in successors
    ]
    named = {number for _, number in branches} - {following if falls_through(block, target) else None}
    at_end = (to for to in successors if to not in named and leaves_at_end(function, block.number, to))
    midway = (side for side in side_exits(function).get(block.number, ()) if side.successor in successors)
    return [*((None, to) for to in at_end), *branches, *midway]
