"""Turn an input on which the two sides differ into a small witness that names the wrong function.

A run that is undefined, or that the emulator cannot do faithfully, is no evidence.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace

from mirviz.execute.inputs import shrink
from mirviz.execute.outcome import (
    Aspect,
    Limits,
    NotRunnableError,
    RunInput,
    RunOutcome,
    Stop,
    Witness,
    mismatches,
)
from mirviz.execute.sides import STACK_BYTES, Sides
from mirviz.execute.undefined.runs import MISALIGNED_SCALAR, TYPE_PUNNING

SHORT_RUN = Limits(instructions=40_000, calls=300, memory=1 << 19)


class NoEvidenceError(Exception):
    """The two sides differ, but that shows nothing."""


def examine(sides: Sides, name: str, given: RunInput, limits: Limits) -> Witness | None:
    """Return a witness, or None if the two sides differ only in what is undefined."""
    screen = limits is SHORT_RUN or sides.needs_screening(name)
    reference, build = sides.screened if screen else (sides.expected, sides.got)
    expected, got = reference.run(name, given, limits), build.run(name, given, limits.lenient())
    if not expected.finished or got.stop is Stop.UNSUPPORTED:
        raise NoEvidenceError(got.reason if expected.finished else expected.reason)
    if got.stop is Stop.LIMIT and (got := sides.got.run(name, given, limits.lenient(64))).stop is Stop.UNSUPPORTED:
        raise NoEvidenceError(got.reason)
    undefined: set[tuple[Aspect, int]] = set()
    paths = set()
    found = sides.defined_mismatches(expected, got, undefined)
    try:
        for other in _variations(sides, name, given, limits, expected, got) if found else ():
            if other.stop is Stop.UNDEFINED:
                raise NoEvidenceError(f"the run is undefined: it has {other.reason}")
            if other.stop in (Stop.LIMIT, Stop.UNSUPPORTED):
                raise NotRunnableError(other.reason)
            undefined |= {(each.aspect, each.index) for each in mismatches(expected, other)}
            paths |= {other.blocks} - {frozenset()}
            if len(paths) > 1 or any(aspect is Aspect.STOP for aspect, _ in undefined):
                raise NoEvidenceError("the run is undefined: its path depends on an undefined value")
            if not (found := sides.defined_mismatches(expected, got, undefined)):
                return None
    except NotRunnableError as error:
        raise NoEvidenceError(f"it is not known whether the run is defined: {error.message}") from None
    if found:
        # The variations have only lower stack addresses than the reference, and the build may have higher ones.
        lower = build.run(name, given, limits.lenient(), depth=STACK_BYTES // 2)
        if not sides.defined_mismatches(expected, lower, undefined):
            raise NoEvidenceError("what it does depends on where its frame lies")
    if found and (doubt := sides.reference.doubt(name, given, limits.lenient(), expected, got)):
        raise NoEvidenceError(doubt)
    return Witness(name, name, given, expected, got, found, limits, frozenset(undefined)) if found else None


def _variations(
    sides: Sides, name: str, given: RunInput, limits: Limits, expected: RunOutcome, got: RunOutcome
) -> Iterator[RunOutcome]:
    """Yield the reference's variations.

    Type punning and misaligned scalars do not count if the build does the same when the IR allows both.
    """
    for other in sides.reference.variations(name, given, limits, expected):
        if other.reason in (TYPE_PUNNING, MISALIGNED_SCALAR) and sides.without_assumptions:
            untyped = sides.load_build(False, sides.without_assumptions).run(name, given, limits.lenient())
            if not any(mismatches(got, untyped)) and any(mismatches(expected, untyped)):
                yield from sides.reference.variations(name, given, limits, expected, is_strict=False)
                return
        yield other


def shrunk(sides: Sides, witness: Witness) -> Witness:
    name, limits, best = witness.function, witness.limits, [witness]

    examinations = iter(range(60 if limits is SHORT_RUN else 1))

    def still_fails(given: RunInput) -> bool:
        expected = sides.expected.run(name, given, limits)
        if (
            not expected.finished
            or expected.clobbered
            or not any(mismatches(expected, sides.got.run(name, given, limits.lenient())))
        ):
            return False
        if next(examinations, None) is None:
            return False
        try:
            smaller = examine(sides, name, given, limits)
        except NoEvidenceError:
            return False
        best.extend(filter(None, [smaller]))
        return smaller is not None

    shrink(witness.input, still_fails, runs=300 if limits is SHORT_RUN else 4)
    return best[-1]


def with_culprit(sides: Sides, witness: Witness) -> Witness:
    """Find the function whose code is wrong, by putting ever fewer of the build's functions among right ones."""

    def is_wrong(chosen: Collection[str]) -> bool:
        return bool(sides.mismatches_with(witness, sides.objects[-1], chosen))

    called = sorted(sides.module.reachable(witness.function).intersection(sides.functions) - {witness.function})
    in_build = {symbol.name for symbol in sides.objects[-1].symbols if symbol.section} - sides.witnesses.keys()
    called = [name for name in called if name in in_build]
    if blocks := witness.expected.blocks:
        called = [name for name in called if not blocks.isdisjoint(sides.reference.labels.get(name, blocks))]
    try:
        if not called or is_wrong([witness.function]) or not is_wrong(called):
            return witness
        while len(called) > 1:
            half = called[: len(called) // 2]
            called = half if is_wrong(half) else called[len(half) :]
        return replace(witness, culprit=called[0]) if is_wrong(called) else witness
    except NotRunnableError:
        return witness
