"""Check that a block's successors are the blocks that its branches name, and the next one if it falls through.

A branch through a jump table names the blocks of that table.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from mirviz.mir import At, Block, Function, Instruction, OperandKind, Problem
from mirviz.mir.edges import last_bundle
from mirviz.semantics.control import is_side_entry, side_exits
from mirviz.semantics.effects import effects
from mirviz.targets import Target


class _Exits(NamedTuple):
    #: Each block that a branch names, with the branch's position and the operand.
    named: tuple[tuple[int, int, int], ...]
    #: Whether those and falling through are known to be the only ways out.
    complete: bool
    falls: bool


def has_side_entry(block: Block) -> bool:
    """Return whether control may enter the block by other means than a branch that names it."""
    return bool(block.attributes) and (is_side_entry(block) or "address-taken" in block.attributes)


def check_branches(function: Function) -> Iterator[Problem]:
    blocks, exits = function.blocks, side_exits(function)
    for block, following in zip(blocks, (*blocks[1:], None), strict=True):
        if block.successors_inferred:
            continue
        named, complete, falls = _exits(block.instructions, function.target)
        for number, position, operand in named:
            if number not in block.successors:
                message = f"this branches to bb.{number}, which is not a successor of {block.name}"
                yield Problem(message, At(block.number, position), operand)
        if not complete and function.header.jump_tables:
            yield from _check_jump_table(function, block, {number for number, _, _ in named})
        if not complete or block.bundled:
            continue
        last = At(block.number, len(block.ids) - 1) if block.ids else None
        reached = {number for number, _, _ in named} | {side.successor for side in exits.get(block.number, ())}
        if falls and following:
            reached.add(following.number)
        unreached = [n for n in block.successors if n not in reached and not _may_be_entered(function, n)]
        for number in unreached:
            message = f"bb.{number} is a successor of {block.name}, but no branch or fall-through leads there"
            yield Problem(message, last, path=(block.number, number))
        # A block with no branch may end in a call that never returns.
        if falls and named and not unreached and not (following and following.number in block.successors):
            where = f"into {following.name}, which is not its successor" if following else "off the function's end"
            yield Problem(f"{block.name} falls through {where}", last)


def _check_jump_table(function: Function, block: Block, named: set[int]) -> Iterator[Problem]:
    jumps = [line for line in last_bundle(block) if function.target.opcode(line.opcode).indirect_branch]
    tables, successors = function.header.jump_tables, set(block.successors)
    if not jumps or any(_may_be_entered(function, number) for number in successors):  # such as a computed goto
        return
    # The table's address may have been computed anywhere, so unless the jump names one, take the one that fits best.
    own = [op.number or 0 for op in jumps[-1].of_kind(OperandKind.JUMP_TABLE) if op.number in tables]
    candidates = own or [number for number, blocks in tables.items() if not successors.isdisjoint(blocks)]
    if not candidates:
        return
    table = min(candidates, key=lambda number: len(successors ^ named.union(tables[number])))
    through = f"%jump-table.{table}" + ("" if own or len(tables) == 1 else " (inferred from the other successors)")
    last = At(block.number, len(block.ids) - 1)
    for number in sorted(set(tables[table]) - successors):
        yield Problem(f"{through} leads to bb.{number}, which is not a successor of {block.name}", last)
    for number in sorted(successors - named.union(tables[table])):
        message = f"bb.{number} is a successor of {block.name}, but is not in {through}"
        yield Problem(message, last, path=(block.number, number))


def _may_be_entered(function: Function, number: int) -> bool:
    return number not in function.by_number or has_side_entry(function.by_number[number])


@lru_cache(maxsize=1 << 15)
def _exits(instructions: tuple[Instruction, ...], target: Target) -> _Exits:
    named: list[tuple[int, int, int]] = []
    complete, falls = target.known, True
    for position in reversed(range(len(instructions))):
        line = instructions[position]
        opcode = target.opcode(line.opcode)
        if line.is_debug:
            continue
        if not opcode.terminator:
            complete &= opcode.known and not opcode.barrier
            break
        own = [(op.number or 0, position, i) for i, op in enumerate(line.operands) if op.kind is OperandKind.BLOCK]
        if opcode.branch:
            named[:0] = own
        complete &= opcode.branch and not opcode.indirect_branch and bool(own)
        falls &= not opcode.barrier or effects(line, target).predicated
    return _Exits(tuple(named), complete, falls)
