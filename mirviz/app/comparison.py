"""The job that compares two timelines for the side-by-side window. It runs in a worker process."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mirviz.mir import Block, Function, Site
from mirviz.timeline.compare import Comparison, side_by_side
from mirviz.timeline.diff import RowKind
from mirviz.timeline.step import Step


class Pair(NamedTuple):
    """A row of the pass list that both runs share. A run that lacks the pass stays at its step before."""

    a: int
    b: int
    #: "A" or "B", if the other run lacks the pass.
    only_in: str | None = None

    def step(self, side: int) -> int:
        return self.b if side else self.a


@dataclass(frozen=True)
class Outline:
    pairs: tuple[Pair, ...]
    #: The row at which the runs part, if they do.
    parting: int | None
    notes: tuple[str, ...]


class Mark(NamedTuple):
    """As the overlay of differences takes it."""

    block: int
    subject: int
    kind: str
    operands: tuple[int, ...] = ()


@dataclass(frozen=True)
class Differences:
    #: The rows that show these two functions.
    rows: tuple[int, ...]
    #: Each difference, in layout order, as it is marked in A and in B. Debug lines count only if no code differs.
    marks: tuple[tuple[Mark | None, Mark | None], ...]
    #: For each side, the id in the other of each block and instruction that both have.
    partners: tuple[dict[int, int], dict[int, int]]


def compare(a: Sequence[Step], b: Sequence[Step]) -> Iterator[Outline | Differences]:
    """The outline, and then the differences of every row, beginning where the runs part."""
    comparison = Comparison(a, b)
    pairs = [Pair(0, 0)]
    for i, j in comparison.rows():
        only_in = "B" if i is None else "A" if j is None else None
        pairs.append(Pair(pairs[-1].a if i is None else i, pairs[-1].b if j is None else j, only_in))
    del pairs[0]
    parting = None
    if found := comparison.first_difference:
        side = int(found.only_in == "B")
        wanted = found.b if side else found.a
        own = (row for row, pair in enumerate(pairs) if pair.step(side) == wanted and pair.only_in == found.only_in)
        parting = next(own, len(pairs) - 1)
    yield Outline(tuple(pairs), parting, comparison.notes)
    showing: dict[tuple[Function, Function], list[int]] = {}
    for row in (*range(parting or 0, len(pairs)), *reversed(range(parting or 0))):
        showing.setdefault((a[pairs[row].a].function, b[pairs[row].b].function), []).append(row)
    for functions, rows in showing.items():
        yield _differences(*functions, tuple(rows))


def _differences(a: Function, b: Function, rows: tuple[int, ...]) -> Differences:
    def line(function: Function, site: Site, kind: str, operands: frozenset[int]) -> Mark:
        block = function.by_number[site.at.block]
        return Mark(block.id, block.ids[site.at.position], kind, tuple(sorted(operands)))

    def whole(function: Function, block: Block | None, kind: str) -> Mark | None:
        return Mark(own := function.by_number[block.number].id, own, kind) if block else None

    marks: list[tuple[Mark | None, Mark | None]] = []
    debug_marks: list[tuple[Mark | None, Mark | None]] = []
    partners: dict[int, int] = {}

    def take(here: Mark | None, there: Mark | None, differs: bool, debug: bool = False) -> None:
        if here and there:
            partners[here.subject] = there.subject
        if differs:
            (debug_marks if debug else marks).append((here, there))

    for block in side_by_side(a, b):
        kind = _lone(block.before, block.after) or ("edges" if block.edges_changed else "moved" * block.moved)
        take(whole(a, block.before, kind), whole(b, block.after, kind), bool(kind))
        for row in block.rows:
            if row.kind is not RowKind.MOVED_OUT:
                kind = _lone(row.before, row.after) or ("moved" if row.kind is RowKind.MOVED_IN else "changed")
                here = row.before and line(a, row.before, kind, row.before_marks)
                there = row.after and line(b, row.after, kind, row.after_marks)
                debug = all(site.instruction.is_debug for site in (row.before, row.after) if site)
                take(here, there, row.kind is not RowKind.SAME, debug)
    return Differences(rows, tuple(marks or debug_marks), (partners, {there: here for here, there in partners.items()}))


def _lone(a: object, b: object) -> str:
    return "only-b" if a is None else "only-a" if b is None else ""
