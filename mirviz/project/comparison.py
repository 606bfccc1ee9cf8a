"""Compare two timelines for the side-by-side window."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from mirviz.ir.selected import SelectedIr
from mirviz.mir import Block, Function, Site
from mirviz.processes import join_command
from mirviz.project.opening import Request
from mirviz.project.runs import open_run
from mirviz.sources.module_assembly import module_assemblies
from mirviz.timeline.compare.assembly import AlignedLines, LinePair
from mirviz.timeline.compare.diff import RowKind
from mirviz.timeline.compare.pass_counts import PassCounts, pass_counts
from mirviz.timeline.compare.runs import Comparison, Difference, diff_across_runs
from mirviz.timeline.compare.selected_ir import selected_ir_note
from mirviz.timeline.infer.block_changes import block_attributes
from mirviz.timeline.infer.structure_events import first_users
from mirviz.timeline.step import Step
from mirviz.view.view_state import DifferenceMark

_MOST_ASSEMBLY_LINES = 100


class StepPair(NamedTuple):
    """A row of the pass list that both runs share. A run that lacks the pass stays at its step before."""

    a: int
    b: int
    #: "A" or "B", if the other run lacks the pass.
    only_in: str | None = None

    def step(self, side: int) -> int:
        return self.b if side else self.a


@dataclass(frozen=True)
class ComparisonOutline:
    """The shared list of passes, and where the runs first differ."""

    pairs: tuple[StepPair, ...]
    #: The row at which the runs part, if they do.
    parting: int | None
    notes: tuple[str, ...]
    #: They part in the assembly only.
    in_assembly: bool = False
    #: The row from which they never agree again, if they end apart.
    lasting: int | None = None
    same_assembly: bool | None = None
    #: None unless both runs end in assembly.
    assembly: Sequence[AlignedLines] | None = None


class CountsByPass(NamedTuple):
    """The counts at each step of both runs."""

    a: list[PassCounts]
    b: list[PassCounts]


@dataclass(frozen=True)
class Differences:
    """How the two runs differ at some rows of the pass list."""

    #: The rows that show these two functions.
    rows: tuple[int, ...]
    #: Each difference, in layout order, as it is marked in A and in B. Debug lines count only if no code differs.
    marks: tuple[tuple[DifferenceMark | None, DifferenceMark | None], ...]
    #: For each side, the id in the other of each block and instruction that both have.
    partners: tuple[dict[int, int], dict[int, int]]


def compare(
    a: Sequence[Step], b: Sequence[Step], requests: Sequence[Request], names: Sequence[str], ir: Sequence[SelectedIr]
) -> Iterator[ComparisonOutline | Differences | CountsByPass]:
    """Yield the outline, and then the counts and the differences of every row, beginning where the runs part.

    `ir` is what instruction selection received in each run.
    `requests` opened the runs that were not read from a workspace. `names` are their functions, if both have the same.
    """
    sources = [open_run(request.input, request.options) for request in requests]
    comparison = Comparison(a, b, lambda: module_assemblies(*sources) if sources[1:] else None, names)
    pairs = [StepPair(0, 0)]
    for i, j in comparison.rows():
        only_in = "B" if i is None else "A" if j is None else None
        pairs.append(StepPair(pairs[-1].a if i is None else i, pairs[-1].b if j is None else j, only_in))
    del pairs[0]
    found = comparison.first_difference
    parting, lasting = (_row_of(each, pairs) if each else None for each in (found, comparison.lasting_difference))
    assembly = found.assembly if found else ()
    # An option that has no effect on one run alone may be the very thing that was to set the runs apart.
    unused = [source.unused(request.function) for source, request in zip(sources, requests, strict=True)]
    ignored = [str(each) for side in unused for each in side if not all(each in other for other in unused)]
    outline = ComparisonOutline(
        tuple(pairs),
        parting,
        (*comparison.notes, *ignored),
        bool(assembly),
        lasting,
        comparison.same_assembly,
        comparison.assembly_rows,
    )
    yield replace(outline, notes=(*outline.notes, *selected_ir_note(comparison, ir)))
    showing: dict[tuple[Function, Function], list[int]] = {}
    parted = [row for row in (parting, lasting) if row is not None]
    for row in dict.fromkeys((*parted, *range(parting or 0, len(pairs)), *reversed(range(parting or 0)))):
        showing.setdefault((a[pairs[row].a].function, b[pairs[row].b].function), []).append(row)
    for done, (functions, rows) in enumerate(showing.items(), 1):
        if assembly and parting in rows:
            rows.remove(parting)
            yield _differences(*functions, (parting,), assembly)
        if rows:
            yield _differences(*functions, tuple(rows))
        if done == min(2, len(showing)):  # the rows at which the window may open come first
            yield CountsByPass(*([pass_counts(step.function) for step in run] for run in (a, b)))


def _row_of(found: Difference, pairs: Sequence[StepPair]) -> int:
    side = int(found.only_in == "B")
    wanted = found.b if side else found.a
    own = (row for row, pair in enumerate(pairs) if pair.step(side) == wanted and pair.only_in == found.only_in)
    return len(pairs) - 1 if found.assembly else next(own, len(pairs) - 1)


def _differences(a: Function, b: Function, rows: tuple[int, ...], assembly: Sequence[LinePair] = ()) -> Differences:
    def line(function: Function, site: Site, kind: str, operands: frozenset[int]) -> DifferenceMark:
        block = function.by_number[site.at.block]
        return DifferenceMark(block.id, block.ids[site.at.position], kind, tuple(sorted(operands)))

    def whole(function: Function, block: Block | None, kind: str, text: str = "") -> DifferenceMark | None:
        return DifferenceMark(own := function.by_number[block.number].id, own, kind, (), text) if block else None

    def written(function: Function, block: Block | None, text: str) -> DifferenceMark | None:
        return whole(function, block or next(iter(function.blocks), None), "changed", text)

    marks: list[tuple[DifferenceMark | None, DifferenceMark | None]] = []
    debug_marks: list[tuple[DifferenceMark | None, DifferenceMark | None]] = []
    partners: dict[int, int] = {}

    def take(here: DifferenceMark | None, there: DifferenceMark | None, differs: bool, debug: bool = False) -> None:
        if here and there:
            partners[here.subject] = there.subject
        if differs:
            (debug_marks if debug else marks).append((here, there))

    found = diff_across_runs(a, b)
    users = [first_users(side) if found.entries else {} for side in (a, b)]
    for entry in found.entries:
        here, there = (
            written(function, own.get(side.name if side else ""), str(side or f"no {entry.name}"))
            for function, own, side in zip((a, b), users, (entry.before, entry.after), strict=True)
        )
        marks.append((here, there))
    for lines in assembly[:_MOST_ASSEMBLY_LINES]:
        here, there = (
            written(function, None, f"assembly of {each.symbol}: {each.text}") if each else None
            for function, each in zip((a, b), lines, strict=True)
        )
        marks.append((here, there))
    for block in found.blocks:
        if block.before and block.after and block.attributes_changed:
            here, there = (
                written(function, side, ", ".join(block_attributes(side)) or "no attributes")
                for function, side in ((a, block.before), (b, block.after))
            )
            marks.append((here, there))
        kind = _one_sided_kind(block.before, block.after) or ("edges" if block.edges_changed else "moved" * block.moved)
        take(whole(a, block.before, kind), whole(b, block.after, kind), bool(kind))
        for row in block.rows:
            if row.kind is not RowKind.MOVED_OUT:
                kind = _one_sided_kind(row.before, row.after) or (
                    "moved" if row.kind is RowKind.MOVED_IN else "changed"
                )
                here = row.before and line(a, row.before, kind, row.before_marks)
                there = row.after and line(b, row.after, kind, row.after_marks)
                debug = all(site.instruction.is_debug for site in (row.before, row.after) if site)
                take(here, there, row.kind is not RowKind.SAME, debug)
    return Differences(rows, tuple(marks or debug_marks), (partners, {there: here for here, there in partners.items()}))


def _one_sided_kind(a: object, b: object) -> str:
    return "only-b" if a is None else "only-a" if b is None else ""


def run_titles(a: Request, b: Request) -> tuple[str, str]:
    """Return a title for each run: its file's name, and whatever sets it apart from the other."""

    def parts(request: Request, other: Request) -> list[str]:
        options, name = request.options, Path(request.input.name).name
        alike = name == Path(other.input.name).name and request.input != other.input
        return [
            request.input.name if alike else name,
            options.target or "",
            join_command(options.flags) or "no flags",
            ", ".join(options.passes or ()) or "default passes",
            options.llc or "the newest llc",
            options.clang or "the newest clang",
        ]

    here, there = parts(a, b), parts(b, a)
    telling = [index for index in range(len(here)) if index == 0 or here[index] != there[index]]
    first, second = (" · ".join(side[index] for index in telling if side[index]) for side in (here, there))
    return first, second
