"""Check that an allocator left the computation alone, and pair its instructions by their order.

It may add and remove copies, swaps, spills, reloads and constants, remove PHIs, and put a block of such code on an
edge. All else must stay as it was, but for its virtual registers. Ids play no part, so the code alone decides.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import pairwise, zip_longest

from mirviz.analysis.flow import flow
from mirviz.checks.allocation.alignment import BlockReader, CheckedInstruction, InstructionRole
from mirviz.checks.allocation.claims import PairedBlock
from mirviz.checks.allocation.extents import operand_extents
from mirviz.checks.allocation.reads import paired_rows
from mirviz.checks.structure.branches import has_side_entry
from mirviz.mir import At, Block, Function, Instruction, Operand, OperandKind, Problem
from mirviz.mir.edges import falls_through, is_barrier
from mirviz.passes.lowering.interference import is_call
from mirviz.semantics.copies import swap_sources
from mirviz.semantics.effects import effects

_RULE = "an allocator may only choose registers, and add or remove copies, spills and reloads"
_CONSTANTS_IN_EXERCISE = ("CONST", "LI", "LOADI")


class ChangedCodeError(Exception):
    """The code after allocation does not compute by the same instructions as the code before."""

    def __init__(self, what: str, at: At | None = None) -> None:
        super().__init__(what)
        self.problem = Problem(f"{what}, but {_RULE}", at)


class _StrictReader(BlockReader):
    """A reader that also knows PHIs, swaps and an exercise's constants and calls. A load is never a constant."""

    def __init__(self, function: Function, slots: frozenset[str] | None, preserved: frozenset[str] | None) -> None:
        super().__init__(function, slots, True)
        self._clobbered = () if preserved is None else tuple(function.physical_registers - preserved)

    def line(self, instruction: Instruction) -> CheckedInstruction:
        found, target = super().line(instruction), self._function.target
        if instruction.is_phi:
            return CheckedInstruction(instruction, InstructionRole.NOTHING, {}, {}, (), (), ())
        if instruction.opcode == "IMPLICIT_DEF":  # it emits no code, but later passes take the old value as gone
            return replace(found, role=InstructionRole.NOTHING)
        if (sources := swap_sources(instruction, target)) and len(found.reads) == 2:
            return replace(found, role=InstructionRole.MOVES, reads={index: found.reads[index] for index in sources})
        if found.role is InstructionRole.CONSTANT and effects(instruction, target).loads:
            return replace(found, role=InstructionRole.COMPUTES)
        if instruction.opcode.upper() in _CONSTANTS_IN_EXERCISE and not (target.known or found.reads):
            return replace(found, role=InstructionRole.CONSTANT)
        if self._clobbered and is_call(instruction, target):
            return replace(found, renewed=(*found.renewed, *self._clobbered), masks=(instruction.opcode,))
        return found


def pair_blocks(before: Function, after: Function, preserved: frozenset[str] | None) -> dict[int, PairedBlock]:
    """Return the reachable blocks in pairs, or raise `ChangedCodeError`. `preserved` survive an exercise's calls."""
    shape, added = flow(after), _added_blocks(before, after)
    slots = after.stack_objects - before.stack_objects
    readers = _StrictReader(before, None, preserved), _StrictReader(after, slots, preserved)
    paired = {}
    for new in after.blocks:
        if new.number not in shape.reachable:
            continue
        old = before.by_number.get(new.number, replace(new, instructions=(), ids=()))
        olds, news = readers[0].lines(old), readers[1].lines(new)
        if new.number in added and news and _is_jump(news[-1], after):
            news[-1] = replace(news[-1], role=InstructionRole.NOTHING)
        rows = list(paired_rows(olds, news, list(_pairs(olds, news, new, added))))
        sources = {
            each: shape.predecessors[each][0] if each in added else each for each in shape.predecessors[new.number]
        }
        phis = [line for line in old.instructions if line.is_phi]
        moves = {each: _phis_as_move(phis, source, before) for each, source in sources.items() if phis}
        paired[new.number] = PairedBlock(rows, new.number == shape.entry or has_side_entry(new), moves)
    return paired


def _added_blocks(before: Function, after: Function) -> dict[int, int]:
    """Return the successor of each block that was put on an edge. The CFG must otherwise be the same."""
    shape = flow(after)
    added = {}
    for block in after.blocks:
        if block.number not in before.by_number:
            neighbours = (*shape.predecessors[block.number], *block.successors)
            if (
                len(block.successors) != 1
                or len(neighbours) != 2
                or before.by_number.keys() & neighbours != {*neighbours}
            ):
                raise ChangedCodeError(f"{block.name} is new, and does not lie on one edge")
            added[block.number] = block.successors[0]
    if shape.entry != flow(before).entry:
        raise ChangedCodeError("the function starts at another block")
    for old in before.blocks:
        if (new := after.by_number.get(old.number)) is None:
            raise ChangedCodeError(f"{old.name} is gone")
        edges = {added.get(to, to): share for to, share in zip(new.successors, new.probabilities, strict=True)}
        if edges != dict(zip(old.successors, old.probabilities, strict=True)):
            raise ChangedCodeError(f"the edges out of {old.name} have changed")
    if before.is_exercise:
        _require_listed_edges(before, after, added)
    return added


def _require_listed_edges(before: Function, after: Function, added: Mapping[int, int]) -> None:
    """Require that an exercise's control goes where its lists of successors say. Real code has `check_branches`."""
    old_next, new_next = _fall_throughs(before), _fall_throughs(after)
    for block in after.blocks:
        following = new_next.get(block.number)
        ways = {*block.branch_targets, *[following] * (block.number in new_next)}
        if block.number in added:
            is_right = ways == set(block.successors)
        else:
            is_same = (following if following is None else added.get(following, following)) == old_next.get(
                block.number
            )
            is_right = is_same and ways & added.keys() == added.keys() & block.successors
        if not is_right:
            raise ChangedCodeError(f"control leaves {block.name} for another block than before")


def _fall_throughs(function: Function) -> dict[int, int]:
    pairs = pairwise(function.blocks)
    return {block.number: following.number for block, following in pairs if falls_through(block, function.target)}


def _is_jump(line: CheckedInstruction, function: Function) -> bool:
    instruction = line.instruction
    return is_barrier(instruction, function.target) and bool(instruction.of_kind(OperandKind.BLOCK)) and not line.reads


def _pairs(
    olds: list[CheckedInstruction], news: list[CheckedInstruction], block: Block, added: Mapping[int, int]
) -> Iterator[tuple[int, int]]:
    ours, theirs = (
        [i for i, line in enumerate(side) if line.role is InstructionRole.COMPUTES] for side in (olds, news)
    )
    for i, j in zip_longest(ours, theirs):
        if j is None:
            raise ChangedCodeError(f"`{olds[i].instruction.text}` is gone from {block.name}")
        if i is None:
            raise ChangedCodeError("this instruction is new", At(block.number, j))
        if not _is_same(olds[i].instruction, news[j].instruction, added):
            raise ChangedCodeError(f"this stands in place of `{olds[i].instruction.text}`", At(block.number, j))
        yield i, j


def _is_same(old: Instruction, new: Instruction, added: Mapping[int, int]) -> bool:
    more = new.operands[len(old.operands) :]
    if old.opcode != new.opcode or len(new.operands) < len(old.operands) or not all(op.is_implicit for op in more):
        return False
    return all(_is_same_operand(*pair, added) for pair in zip(old.operands, new.operands, strict=False))


def _is_same_operand(old: Operand, new: Operand, added: Mapping[int, int]) -> bool:
    if old.kind is new.kind is OperandKind.BLOCK:
        return old.number == added.get(new.number or 0, new.number)
    if not old.is_register:
        return old.text == new.text
    keeps_role = new.is_register and old.is_def == new.is_def and (old.is_def or new.reads or not old.reads)
    return keeps_role and ((new.is_virtual or new.is_physical) if old.is_virtual else old.name == new.name)


def _phis_as_move(phis: list[Instruction], source: int, function: Function) -> CheckedInstruction:
    """Return the parallel copy that a block's PHIs make on the edge from `source`. Undefined arms come last."""
    arms = [(phi.operands[0], arm) for phi in phis for arm, block in phi.arms if block == source]
    arms.sort(key=lambda pair: not pair[1].reads)
    reads = {i: operand_extents(arm, function) for i, (_, arm) in enumerate(arms) if arm.reads}
    writes = {i: operand_extents(result, function) for i, (result, _) in enumerate(arms)}
    return CheckedInstruction(phis[0], InstructionRole.MOVES, reads, writes, (), (), ())
