"""Say why an operand reads the wrong value, and which instruction is most likely the mistake.

A def with the wrong register shows only at its reads. So an instruction on the way to a misread is reported too, unless
a read that is right depends on it.
"""

from collections import Counter
from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from mirviz.checks.allocation.claims import BackwardPath, Collision
from mirviz.checks.paths import path_text
from mirviz.mir import At, Function, Problem
from mirviz.passes.lowering.interference import is_call
from mirviz.semantics.spills import spill_or_reload

_MOST_SUSPECTED_MOVES = 3


class WrongRead(NamedTuple):
    """An operand that reads another value than it did before allocation."""

    at: At
    #: None where folding has hidden which operand it is.
    operand: int | None
    #: What it read before allocation.
    value: str
    trail: BackwardPath
    collision: Collision | None = None


def blame(function: Function, wrong_reads: Sequence[WrongRead], confirmed: Set[At]) -> list[Problem]:
    """Return a problem for each wrong read and each instruction that may cause it, the likeliest mistake first."""
    reads: list[Problem] = []
    suspects: dict[At, Problem] = {}
    weights: Counter[At | None] = Counter()
    for wrong_read in wrong_reads:
        reads.append(problem := _describe_wrong_read(function, wrong_read))
        # No allocator chose a register that the code named all along.
        weights[wrong_read.at] += 1 if wrong_read.value[0] == "$" else 2
        found = [each for each in _suspects(function, wrong_read) if each[0] != wrong_read.at]
        # A read that is right may need only undefined bytes of a move, so not all the moves are let off.
        moves = wrong_read.trail.moves
        doubted = moves[-_MOST_SUSPECTED_MOVES:] if all(move in confirmed for move in moves) else ()
        for at, description, weight in found:
            if at not in confirmed or at in doubted:
                weights[at] += weight * (at not in confirmed)
                operand = 0 if function[at].result_count else None
                suspects.setdefault(at, Problem(f"this {description}", at, operand, problem.path))
    return sorted((*reads, *suspects.values()), key=lambda problem: -weights[problem.at])


def _suspects(function: Function, wrong_read: WrongRead) -> Iterator[tuple[At, str, int]]:
    at, _, value, trail, _ = wrong_read
    if trail.maker:
        yield trail.maker, f"puts {value} where {at} does not look for it", 2
    for move in dict.fromkeys(trail.moves):
        yield move, f"is on the way of {value} to {at}, but does not bring it there", 3
    if trail.maker and (spill := _spill_of(function, trail.maker)) and spill not in trail.moves:
        yield spill, f"spills {value} where {at} does not look for it", 3
    if trail.overwriter and trail.overwriter not in (trail.maker, *trail.moves):
        yield trail.overwriter, f"overwrites what {at} reads as {value}", 2


def _spill_of(function: Function, maker: At) -> At | None:
    """Return the spill straight after a def. One that goes to the wrong slot is on no read's path."""
    block, made = function.by_number[maker.block], {operand.name for operand in function[maker].defs}
    for line in block.instructions[maker.position + 1 : maker.position + 2]:
        if (plain := spill_or_reload(line, function.target)) and not plain[0].is_def and plain[0].name in made:
            return At(maker.block, maker.position + 1)
    return None


def _describe_wrong_read(function: Function, wrong_read: WrongRead) -> Problem:
    at, operand, value, trail, _ = wrong_read
    overwriter, maker = trail.overwriter, trail.maker
    path = trail.blocks
    if operand is None:
        message = f"this should read {value}, but none of its operands holds it"
    elif (holder := function[at].operands[operand].value) == value:
        message = f"{value} does not hold the value that it held here before allocation"
    else:
        message = f"this should read {value}, but {holder} does not hold it"
    if overwriter and is_call(function[overwriter], function.target):
        message += f": it is lost across the call at {overwriter}"
    elif overwriter and overwriter != maker:
        message += f": it was last written at {overwriter}"
    elif maker:
        message += f": {maker} put it elsewhere"
    if path[1:]:
        message += f", on the path {path_text(path)}"
    return Problem(message, at, operand, path if path[1:] else (), overwriter or maker)
