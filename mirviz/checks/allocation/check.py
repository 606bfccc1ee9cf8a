"""Check that each operand reads the same value after allocation as before it.

    %1 = MOV32ri 1             $eax = MOV32ri 1
    %2 = MOV32ri 2      =>     $eax = MOV32ri 2       overwrites %1
    CMP32rr %1, %2             CMP32rr $eax, $eax     operand 0 should read %1

Such code is well formed, so LLVM's verifier accepts it. `alignment` pairs the instructions, and `proof` follows the
values. This file compares LLVM's dumps; `strict` checks the built-in allocators and users' own.
"""

from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from mirviz.analysis.flow import flow
from mirviz.checks.allocation.alignment import (
    BlockReader,
    CheckedInstruction,
    InstructionRole,
    pair_by_label,
    pair_by_order,
)
from mirviz.checks.allocation.blame import WrongRead, blame
from mirviz.checks.allocation.claims import PairedBlock, Place, claims_of
from mirviz.checks.allocation.extents import UnknownLayoutError
from mirviz.checks.allocation.proof import Prover
from mirviz.checks.allocation.reads import MOST_WRONG_READS, TupleReads, paired_rows, wrong_reads
from mirviz.checks.allocation.undefined_members import UncoalescedCode
from mirviz.checks.structure.branches import has_side_entry
from mirviz.mir import At, Block, Function, Problem
from mirviz.semantics.reserved import always_reserved
from mirviz.targets import Target
from mirviz.timeline.allocators import COALESCER, FAST_ALLOCATOR, LLVM_ALLOCATORS, REWRITER
from mirviz.timeline.notes import NoteKind
from mirviz.timeline.step import Step
from mirviz.timeline.step_names import current_name
from mirviz.wording import counted, listed

# Where a log leaves passes out, only these are known to hand their code straight on. x86 runs greedy twice.
_PASSES_JUST_BEFORE = {REWRITER: (*LLVM_ALLOCATORS, f"before-{REWRITER}", "input")}
_PAIRED = (InstructionRole.COMPUTES, InstructionRole.MOVES)


def code_before_coalescing(previous: Step | None, step: Step) -> UncoalescedCode | None:
    """Return the code that the coalescer was given, if that is this step's pass and the log shows it."""
    if not previous or current_name(step.name) != COALESCER or _follows_a_gap(previous, step):
        return None
    return UncoalescedCode(previous.function)


def _follows_a_gap(previous: Step | None, step: Step) -> bool:
    after_lost_dump = previous and previous.notes_of(NoteKind.LOST_DUMP)
    return bool(after_lost_dump or step.notes_of(NoteKind.SPARSE_LOG, NoteKind.UNNAMED_PASSES))


def check_allocation(
    previous: Step | None, step: Step, gaps: list[str], uncoalesced: UncoalescedCode | None = None
) -> Iterator[Problem]:
    """Yield the wrong reads of one of LLVM's allocators or its rewriter. What cannot be checked is added to `gaps`."""
    name, after = current_name(step.name), step.function
    if step.stopped and previous is None:
        return
    if name == FAST_ALLOCATOR:
        gaps.append("The fast allocator's assignment is not checked, since it has no rewriter to compare across.")
        return
    unchecked = f"The allocation in {step.name} is not checked: "
    sparse = _follows_a_gap(previous, step)
    if previous is None or (sparse and previous.name not in _PASSES_JUST_BEFORE.get(name, ("machine-scheduler", name))):
        gaps.append(unchecked + "the log lacks the code just before it.")
    elif not after.target.known:
        gaps.append(unchecked + "mirviz does not know this target's registers.")
    elif _edges(previous.function) != _edges(after):
        gaps.append(unchecked + "the blocks or edges changed too.")
    elif [block.instructions for block in previous.function.blocks] != [block.instructions for block in after.blocks]:
        try:
            yield from _compare_functions(previous.function, step, gaps, uncoalesced)
        except UnknownLayoutError as error:
            gaps.append(f"{unchecked}{error}.")


def _edges(function: Function) -> list[set[int | None]]:
    """Return each block's successors by position, since llc renumbers the blocks of a .mir file."""
    positions = {block.number: position for position, block in enumerate(function.blocks)}
    return [set(map(positions.get, block.successors)) for block in function.blocks]


def _compare_functions(
    before: Function, step: Step, gaps: list[str], uncoalesced: UncoalescedCode | None
) -> Iterator[Problem]:
    after, shape = step.function, flow(step.function)
    slots = frozenset(after.header.frame.keys() - before.header.frame.keys())
    rewrites = current_name(step.name) == REWRITER and not slots
    readers = BlockReader(before, None, not rewrites), BlockReader(after, slots, not rewrites)
    paired_blocks = {}
    for old, new in zip(before.blocks, after.blocks, strict=True):
        if new.number in shape.reachable:
            lines = readers[0].lines(old), readers[1].lines(new)
            rows = list(paired_rows(*lines, _pairs(old, new, *lines, rewrites, after.target), rewrites))
            paired_blocks[new.number] = PairedBlock(rows, new.number == shape.entry or has_side_entry(new))

    prover = Prover(paired_blocks, after, exact=rewrites)
    if rewrites:
        yield from _changed_by_rewriter(paired_blocks)
    tuples = TupleReads(prover, uncoalesced) if after.target.quirks.code.tracks_lanes else None
    direct = wrong_reads(paired_blocks, prover, always_reserved(after), tuples)
    found = chain(direct, _wrong_reads_of_clones(paired_blocks, prover))
    yield from blame(after, list(islice(found, MOST_WRONG_READS)), prover.confirmed)
    if tuples and tuples.undecided:
        gaps.append(
            f"After {step.name}, a member of the tuple read at {listed(tuples.undecided)} may be overwritten. "
            "That is right if it was undefined before coalescing, which mirviz cannot tell here."
        )
    added = (row.new for paired in paired_blocks.values() for row in paired.rows if row.new and not row.old)
    followed = {new for new, _ in prover.remade}
    unpaired = sum(line.role is InstructionRole.COMPUTES and line not in followed for line in added)
    if unpaired:
        gaps.append(f"{counted(unpaired, 'instruction')} that {step.name} remade or folded could not be followed.")


def _changed_by_rewriter(paired_blocks: dict[int, PairedBlock]) -> Iterator[Problem]:
    for number, paired in paired_blocks.items():
        for was, now, position, *_ in paired.rows:
            if was and now and was.role is InstructionRole.COMPUTES and was.skeleton != now.skeleton:
                message = f"the rewriter may change only registers, but this was: {was.instruction.text}"
                yield Problem(message, At(number, position))


def _pairs(
    old: Block,
    new: Block,
    olds: list[CheckedInstruction],
    news: list[CheckedInstruction],
    rewrites: bool,
    target: Target,
) -> list[tuple[int, int]]:
    if rewrites and old.slots and new.slots and not old.bundled:
        pairs = pair_by_label(old.slots, new.slots)
    else:
        pairs = pair_by_order(olds, news, rewrites and not old.bundled, target)
    return [(i, j) for i, j in pairs if olds[i].role is news[j].role and olds[i].role in _PAIRED]


def _wrong_reads_of_clones(paired_blocks: dict[int, PairedBlock], prover: Prover) -> Iterator[WrongRead]:
    """Yield the wrong reads of rematerialised instructions, which must read the same values as their originals.

    An original is known once a read of its result is proved, and its own reads may lead to further clones.
    """
    clones = {clone.line: clone for number, paired in paired_blocks.items() for clone in _clones(number, paired)}
    for new, original in prover.remade:  # it grows meanwhile
        if not (clone := clones.pop(new, None)):
            continue
        # What has no partner may have come before or after its neighbours of the other side.
        since = clone.neighbours.get(original, 0)
        for operand, value in original.reads.items():
            was = original.instruction.operands[operand]
            is_certain = was.is_virtual and operand in new.reads and clone.neighbours.get(was.name, -1) < since
            if is_certain and (path := prover.refute(clone.at.block, clone.row, claims_of(value, new.reads[operand]))):
                yield WrongRead(clone.at, operand, was.value, path)


class _Clone(NamedTuple):
    line: CheckedInstruction
    at: At
    row: int
    #: Between the same two pairs before allocation: each instruction's row, and the last row to write each register.
    neighbours: dict[Place, int]


def _clones(number: int, paired: PairedBlock) -> Iterator[_Clone]:
    neighbours: dict[Place, int] = {}
    for index, (old, new, position, *_) in enumerate(paired.rows):
        if old and new:
            neighbours = {}
        elif old:
            neighbours.setdefault(old, index)
            neighbours.update((extent.place, index) for extents in old.writes.values() for extent in extents)
        elif new and new.role is InstructionRole.COMPUTES:
            yield _Clone(new, At(number, position), index, neighbours)
