"""Run one function of both sides on generated inputs, steered towards the blocks that no input has reached."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

from mirviz.execute.directed import DirectedInputs
from mirviz.execute.evidence import NoEvidenceError, examine, shrunk, with_culprit
from mirviz.execute.inputs import InputGenerator
from mirviz.execute.outcome import (
    Limits,
    NotRunnableError,
    Stop,
    Witness,
    mismatches,
)
from mirviz.execute.sides import Sides

#: How many times an input is given a valid pointer in place of one at which the reference crashed.
_REPAIRS = 3


@dataclass(frozen=True, slots=True)
class Effort:
    """How long to look for a difference in one function."""

    #: Stop after this many inputs in a row that reach no new block,
    patience: int = 24
    #: or after this many in all.
    inputs: int = 160
    #: How many differences to examine, if they turn out to be no evidence.
    examinations: int = 8
    #: How many more inputs a function gets for each of its blocks.
    per_block: int = 0

    @classmethod
    def for_module(cls, functions: int, characters: int) -> Self:
        """Return the effort for checking this many functions with this much IR. Few or small ones each get more."""
        patience = max(24, min(300, 2400 // max(functions, 1), 12_000_000 // max(characters, 1)))
        return cls(patience, max(160, 2 * patience), patience // 3, max(2, patience // 8))


@dataclass(frozen=True, slots=True)
class FunctionReport:
    function: str
    #: The inputs that both sides took to the end, and that were compared.
    inputs_run: int = 0
    #: The labels of the IR blocks that no compared input reached. None if that is not known.
    blocks_not_reached: tuple[str, ...] | None = None
    witness: Witness | None = None
    #: Why no input was compared. Empty if some were.
    not_run: str = ""
    #: Whether some input was given up at a limit.
    reached_limit: bool = False
    #: The functions that it calls and that were found wrong. Right code took their place.
    miscompiled_callees: tuple[str, ...] = ()


def explore(sides: Sides, name: str, effort: Effort, limits: Limits, reached_by_all: Counter[int]) -> FunctionReport:
    """Run a function until an input shows it wrong. The blocks of each compared run are added to `reached_by_all`."""
    if name not in sides.module.functions:
        raise NotRunnableError(f"the module has no code for '{name}'")
    reference, build = sides.screened if sides.needs_screening(name) else (sides.expected, sides.got)
    generator = InputGenerator(
        sides.module.functions[name], sides.reference.constants(name), sides.reference.is_untyped(name)
    )
    reasons, reached, seen, tried = Counter[str](), set[int](), set[int](), set[str]()
    compared = examined = idle = limited = 0
    witness, labels = None, sides.reference.labels.get(name, {})
    directed = DirectedInputs(sides.module.functions[name], sides.reference.blocks, labels, max(2, effort.per_block))
    for turn in range(effort.inputs + effort.per_block * len(labels)):
        aimed = directed.next(reached) if turn > 3 and turn % 8 else None
        has_plans = aimed or (compared and generator.planned and not labels.keys() <= reached)
        if witness or (idle >= effort.patience * (1 if compared else 2) and not has_plans):
            break
        given = aimed or (directed.next_boundary(turn * 0.618 % 1) if turn % 2 else None) or generator.next()
        idle += not aimed
        if repr(given) in tried:
            continue
        tried.add(repr(given))
        expected = reference.run(name, given, limits)
        for _ in range(_REPAIRS if aimed or not expected.blocks <= seen or not compared else 0):
            invalid = reference.memory.invalid_pointers() if expected.stop is Stop.FAULT else ()
            if not (repaired := directed.repaired(given, invalid)):
                break
            given, expected = repaired, reference.run(name, repaired, limits)
        is_new = not expected.blocks <= (reached if expected.finished else seen)
        if is_new or (expected.finished and not compared):
            generator.keep(given)
            idle = 0 if expected.finished else idle
            seen |= expected.blocks
        if is_new or (expected.finished and not aimed and turn % 4 == 0):
            directed.learn(given, expected, reference.recorded, reached)
        idle += len(expected.calls) // 50  # recording calls is slow
        try:
            if not expected.finished:
                limited += expected.stop is Stop.LIMIT
                idle += effort.patience // 24 * (expected.stop is Stop.LIMIT)  # such runs cost the most
                is_fault = expected.stop is Stop.FAULT
                raise NoEvidenceError("the reference crashes on the input" if is_fault else expected.reason)
            if expected.clobbered:
                raise NoEvidenceError(f"the reference itself does not preserve {expected.clobbered[0]}")
            got = build.run(name, given, limits.lenient())
            if got.stop is Stop.UNSUPPORTED:
                raise NoEvidenceError(got.reason)
            if any(mismatches(expected, got)):
                examined += 1
                if examined > effort.examinations:
                    raise NoEvidenceError("it differed like earlier runs that were no evidence")
                witness = examine(sides, name, given, limits)
        except NoEvidenceError as reason:
            reasons[str(reason)] += 1
            continue
        compared += 1
        reached |= expected.blocks
        reached_by_all.update(expected.blocks)
    missed = tuple(label for number, label in labels.items() if number not in reached) if labels else None
    not_run = "" if compared else next((reason for reason, _ in reasons.most_common()), "no input was tried")
    witness = witness and with_culprit(sides, shrunk(sides, witness))
    return FunctionReport(name, compared, missed, witness, not_run, bool(limited))
