"""Pair a block's instructions before and after allocation, and find the reads that the prover refutes."""

from collections.abc import Iterator, Mapping, Set
from dataclasses import replace

from mirviz.checks.allocation.alignment import CheckedInstruction, InstructionRole, uses_slot
from mirviz.checks.allocation.blame import WrongRead
from mirviz.checks.allocation.claims import InstructionPair, PairedBlock, claims_of
from mirviz.checks.allocation.extents import Extents, corresponding_extents, operand_bytes
from mirviz.checks.allocation.proof import Prover, shifted_bytes
from mirviz.checks.allocation.undefined_members import UncoalescedCode
from mirviz.mir import At

MOST_WRONG_READS = 25


def paired_rows(
    olds: list[CheckedInstruction],
    news: list[CheckedInstruction],
    pairs: list[tuple[int, int]],
    moves_compute: bool = False,
) -> Iterator[InstructionPair]:
    """Merge a block's two sides into one list of rows. With `moves_compute`, paired moves must keep their registers."""
    i = j = 0
    for next_i, next_j in (*pairs, (len(olds), len(news))):
        if next_j < j:  # out of order
            continue
        moves = tuple(position for position in range(j, next_j) if news[position].role is InstructionRole.MOVES)
        yield from (InstructionPair(line, None, j, {}, moves) for line in olds[i:next_i])
        yield from (InstructionPair(None, news[position], position, {}) for position in range(j, next_j))
        if next_i < len(olds):
            old, new = olds[next_i], news[next_j]
            if moves_compute and old.role is InstructionRole.MOVES:
                old, new = replace(old, role=InstructionRole.COMPUTES), replace(new, role=InstructionRole.COMPUTES)
            yield InstructionPair(old, new, next_j, _results(old, new))
        i, j = next_i + 1, next_j + 1


def _is_reshaped(old: CheckedInstruction, new: CheckedInstruction) -> bool:
    return old.instruction.opcode != new.instruction.opcode or len(old.skeleton) != len(new.skeleton)


def _results(old: CheckedInstruction, new: CheckedInstruction) -> dict[int, int]:
    if _is_reshaped(old, new):
        return dict(zip(old.writes, new.writes, strict=False))
    return {index: index for index in old.writes if index in new.writes}


class TupleReads:
    """Judges the refuted reads of virtual tuples, on a target where a member that is not needed may be overwritten."""

    def __init__(self, prover: Prover, uncoalesced: UncoalescedCode | None) -> None:
        self._prover, self._uncoalesced = prover, uncoalesced
        #: The reads that are right only if a member was undefined, where that cannot be told.
        self.undecided: list[At] = []

    def excuses(self, block: int, index: int, row: InstructionPair, operand: int, holder: Extents) -> bool:
        """Return whether the read is right or undecided, though some of it is not in `holder`."""
        assert row.old
        value = row.old.reads[operand]
        members = claims_of(value, holder)

        def holds_without(undefined: int) -> bool:
            for piece, own in corresponding_extents(value, operand_bytes(value)):
                left_out = shifted_bytes(undefined & own.bytes, piece.start - own.start)
                needed = [each._replace(bytes=each.bytes & piece.bytes & ~left_out) for each in members]
                if self._prover.refute(block, index, [each for each in needed if each.bytes]):
                    return False
            return True

        undefined = self._uncoalesced and self._uncoalesced.undefined_bytes(block, row.old, operand)
        if undefined and holds_without(undefined.in_block.surely):
            return True
        if not all(self._prover.refute(block, index, [each]) for each in members):
            is_undecided = not undefined or holds_without(undefined.anywhere)
        else:
            is_of_tuple = bool(members[1:] or row.old.instruction.operands[operand].subregister)
            is_undecided = bool(is_of_tuple and undefined and holds_without(undefined.in_block.maybe))
        self.undecided += [At(block, row.position)] * is_undecided
        return is_undecided


def wrong_reads(
    paired_blocks: Mapping[int, PairedBlock], prover: Prover, fixed: Set[str], tuples: TupleReads | None = None
) -> Iterator[WrongRead]:
    """Yield the operands that read another value than before. Reads of the `fixed` registers are trusted."""
    for number, paired in paired_blocks.items():
        for index, (old, new, position, *_) in enumerate(paired.rows):
            if not (old and new):
                continue
            reshaped = _is_reshaped(old, new)
            # A load or a constant was folded in, rather than a spill slot.
            if reshaped and (len(new.reads) < len(old.reads) or not uses_slot(new)):
                continue
            for operand, value in old.reads.items():
                was = old.instruction.operands[operand]
                if was.name in fixed and (reshaped or new.reads.get(operand) == value):
                    continue
                # Folding moves operands about, so any of them may stand for this one.
                holders = list(new.reads) if reshaped else [operand] * (operand in new.reads)
                paths = (prover.refute(number, index, claims_of(value, new.reads[each])) for each in holders)
                if holders and all(found := list(paths)) and found[0]:
                    row, holder = paired.rows[index], new.reads[holders[0]]
                    if tuples and was.is_virtual and tuples.excuses(number, index, row, operand, holder):
                        continue
                    clash = None if reshaped else prover.collision(found[0])
                    yield WrongRead(At(number, position), None if reshaped else operand, was.value, found[0], clash)
