"""Give a CFG edge a block of its own, so that code can run on that edge alone."""

import re
from dataclasses import replace
from itertools import pairwise

from mirviz.mir import At, Block, Function, OperandKind, parse_instruction
from mirviz.mir.analyses import per_function
from mirviz.mir.edges import falls_through
from mirviz.passes.edit import Edit
from mirviz.passes.lowering.preconditions import first_terminator
from mirviz.semantics.control import is_landing_pad, side_exits

_CALL_FRAME = re.compile(r"call-frame-size \d+")


def side_exits_to(function: Function, source: Block, block: Block) -> list[int]:
    """Return the positions in the middle of `source` from which control may go to `block`."""
    return [position for position, to in side_exits(function).get(source.number, ()) if to == block.number]


def can_split(function: Function, source: Block, block: Block) -> bool:
    # No branch names a side exit's target, and a new block would belong to no section and have no id in the map.
    if is_landing_pad(block) or side_exits_to(function, source, block) or _has_block_sections(function):
        return False
    if (jump := _jump_from(function, source, block)) is None:
        return False
    # The new block must not come between another block and the one that it falls into, or an exercise's end.
    last = function.blocks[-1]
    runs_on = falls_through(last, function.target) and (bool(last.successors) or function.is_exercise)
    return _is_in_line(function, source, jump) or not runs_on


def split_edge(edit: Edit, source: Block, block: Block, because: str) -> Block:
    """Add an empty block on an edge that `can_split`. Fill it, and then call `end_edge_block`."""
    function = edit.function
    after = source if _is_in_line(function, source, _jump_from(function, source, block)) else function.blocks[-1]
    new = edit.add_block(after.number, (block.number,), because)
    edit.set_block(replace(new, live_ins=block.live_ins, attributes="".join(_CALL_FRAME.findall(block.attributes))))
    now = edit.block(source.number)
    successors = tuple(new.number if number == block.number else number for number in now.successors)
    edit.set_block(replace(now, successors=successors, successors_inferred=False))
    for position in range(first_terminator(source, function.target), len(source.instructions)):
        site = function.site(At(source.number, position))
        named = (
            i for i, op in enumerate(edit[site].operands) if op.kind is OperandKind.BLOCK and op.number == block.number
        )
        if texts := dict.fromkeys(named, f"%{new.name}"):
            edit.replace(site, edit[site].with_operands(texts), f"now reaches {block.name} through {new.name}")
    return new


def end_edge_block(edit: Edit, new: Block, source: Block, block: Block) -> None:
    """Add the jump that a block from `split_edge` needs, if it does not fall through."""
    if jump := _jump_from(edit.function, source, block):
        edit.insert(At(new.number, 0), parse_instruction(jump), f"goes on to {block.name}")


def _is_in_line(function: Function, source: Block, jump: str | None) -> bool:
    return jump == "" or not falls_through(source, function.target)


def _jump_from(function: Function, source: Block, block: Block) -> str | None:
    """Return the branch that a block on this edge must end in: empty to fall through, None if there is no way."""
    branches = source.instructions[first_terminator(source, function.target) :]
    if any(function.target.opcode(line.opcode).indirect_branch for line in branches):
        return None
    if falls_through(source, function.target) and _next_blocks(function).get(source.number) == block.number:
        return ""
    named = (op.number for line in branches for op in line.of_kind(OperandKind.BLOCK))
    if block.number not in named:
        return None
    return function.target.jump(f"%{block.name}", function.triple) if function.target.known else f"JMP %{block.name}"


@per_function
def _has_block_sections(function: Function) -> bool:
    return any("bbsections" in block.attributes or "bb_id" in block.attributes for block in function.blocks)


@per_function
def _next_blocks(function: Function) -> dict[int, int]:
    return dict(pairwise(function.by_number))
