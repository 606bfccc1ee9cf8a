"""Prove an allocation from two functions alone: the code before it, and the code after.

The check of LLVM's allocators must guess what was folded, and so trusts what it cannot pair. This one trusts nothing.
The computation must be the same, every operand must read the value that it read before, and only the given registers
may be used. Where a wrong read comes from two values that collide, its message names both.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

from mirviz.checks.allocation.blame import WrongRead, blame
from mirviz.checks.allocation.chosen_registers import (
    RegisterLimits,
    check_limits,
    check_operands,
    chosen_operands,
    widest_registers,
)
from mirviz.checks.allocation.claims import Collision, PairedBlock
from mirviz.checks.allocation.proof import Prover
from mirviz.checks.allocation.reads import MOST_WRONG_READS, wrong_reads
from mirviz.checks.allocation.same_code import pair_blocks
from mirviz.mir import At, Function, Problem
from mirviz.passes.lowering.interference import is_call
from mirviz.wording import name_order


@dataclass(frozen=True)
class CodeProof:
    """What comparing the two functions showed."""

    problems: tuple[Problem, ...]
    #: The widest names of the registers that the allocator chose.
    used: tuple[str, ...]
    #: The registers in which instructions other than copies find or leave each value.
    registers: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    #: The register or slot in which each parameter of an exercise arrives.
    homes: Mapping[str, str] = field(default_factory=dict)


def prove_code(before: Function, after: Function, limits: RegisterLimits, named: Sequence[Function] = ()) -> CodeProof:
    """Compare the code before allocation with that after. Raises `ChangedCodeError` if it computes otherwise.

    `named` are versions of the code, with the ids of `after`, that only lend the messages their names for values.
    """
    paired = pair_blocks(before, after, limits.call_preserved)
    prover = Prover(paired, after, True, frozenset(before.parameters))
    reads = list(islice(wrong_reads(paired, prover, frozenset()), MOST_WRONG_READS))
    collisions: dict[object, Problem] = {}
    unexplained = []
    for read in reads:
        if read.collision and (problem := _describe(read, read.collision, after, paired, (*named, before))):
            collisions.setdefault(read.collision, problem)
        else:
            unexplained.append(read)
    problems = (
        *check_operands(before, paired),
        *sorted(collisions.values(), key=lambda problem: (problem.culprit is not None, problem.culprit, problem.at)),
        *blame(after, unexplained, prover.confirmed),
        *check_limits(before, paired, limits),
    )
    used = {name for *_, op in chosen_operands(before, paired) for name in widest_registers(op.name, after.target)}
    registers: dict[str, dict[str, None]] = {}
    for value, register in _assignments(before, paired):
        registers.setdefault(value, {})[register] = None
    found = {value: tuple(names) for value, names in registers.items()}
    homes = {value: home for value, home in prover.homes.items() if value[0] == "%"}
    return CodeProof(problems, tuple(sorted(used, key=name_order)), found, homes)


def _assignments(before: Function, paired: Mapping[int, PairedBlock]) -> Iterator[tuple[str, str]]:
    for block in paired.values():
        for old, new, *_ in block.rows:
            pairs = zip(old.instruction.operands, new.instruction.operands, strict=False) if old and new else ()
            yield from ((a.name, b.name) for a, b in pairs if a.is_virtual and b.is_physical and not a.subregister)


def _describe(
    read: WrongRead, collision: Collision, after: Function, paired: Mapping[int, PairedBlock], named: Sequence[Function]
) -> Problem | None:
    """Return the problem that names both values; None if what overwrites the first is no value with a name."""
    place, value, at, other = collision
    path = read.trail.blocks if read.trail.later else ()
    if at is None:
        message = f"{value} and {other} collide in {place}: both are there when the function starts"
        return Problem(message, read.at, read.operand, path)
    written = [i for i, op in enumerate(after[at].operands) if op.is_def and place in _places(op.name, after)]
    other = _result_name(at, written[0], after, paired, named) if written else ""
    if other.startswith("$") or (not written and is_call(after[at], after.target)):
        writer = "the call at " * is_call(after[at], after.target) + str(at)
        message = f"{value} is in {place}, which {writer} overwrites, but it is still needed here"
        return Problem(message, read.at, read.operand, path, at)
    if not other or other == value:
        return None
    message = f"{value} and {other} collide in {place}: {at} writes {other} there, but {value} is still needed"
    message += " here" if read.value.partition(".")[0] == value else f", since it later comes here as {read.value}"
    return Problem(message, read.at, read.operand, path, at)


def _places(name: str, function: Function) -> set[str]:
    return widest_registers(name, function.target) if name[0] == "$" else {name}


def _result_name(
    at: At, index: int, after: Function, paired: Mapping[int, PairedBlock], named: Sequence[Function]
) -> str:
    olds = [row.old.instruction for row in paired[at.block].rows if row.old and row.new and row.position == at.position]
    olds += (site.instruction for function in named if (site := function.find(after.site(at).id)))
    results = (line.operands[index] for line in olds if index < len(line.operands))
    return next((operand.name for operand in results if operand.is_def), "")
