"""`mirviz compare`: find the first pass at which two runs differ."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, reduce

import click

from mirviz.cli.options import (
    Command,
    function_option,
    input_named,
    ir_option,
    json_option,
    pipeline_options,
    step_option,
)
from mirviz.cli.report import Record, report
from mirviz.errors import MirvizError
from mirviz.llvm.run.flags import typed_flags
from mirviz.mir import Block, Function, Site
from mirviz.project.runs import open_run
from mirviz.project.workspace import SavedWork
from mirviz.sources import Input, Options, Source, Unused
from mirviz.sources.languages import is_workspace
from mirviz.sources.module_assembly import module_assemblies
from mirviz.sources.program import with_matching_back_ends
from mirviz.timeline.compare.assembly import AssemblyFile, AssemblyLine, unified_diff
from mirviz.timeline.compare.diff import BlockDiff, RowKind
from mirviz.timeline.compare.runs import Comparison, Difference
from mirviz.timeline.compare.selected_ir import selected_ir_note
from mirviz.timeline.infer.block_changes import block_attributes
from mirviz.timeline.infer.header_diff import HeaderEntry
from mirviz.timeline.step_names import LAST, step_index, step_label
from mirviz.wording import counted, split_names

_SHOWN = 20
_OWN = (
    ("llc", "PATH", "The llc"),
    ("clang", "PATH", "The clang"),
    ("target", "TRIPLE", "The target"),
    ("passes", "A,B", "The passes"),
    ("flags", "'FLAGS'", "More flags, after those that follow --,"),
)


def _side_options(command: Command) -> Command:
    options = [
        click.option(f"--{name}-{side}", metavar=metavar, help=f"{what} for {side.upper()} only.")
        for name, metavar, what in _OWN
        for side in "ab"
    ]
    return reduce(lambda wrapped, option: option(wrapped), reversed(options), command)


@click.command("compare")
@click.argument("a")
@click.argument("b", required=False)
@function_option
@step_option
@pipeline_options
@ir_option
@_side_options
@click.option("--summary", is_flag=True, help="Rank the functions by their change in cost, the most worsened first.")
@click.option("--assembly", is_flag=True, help="Also print the diff of each function's assembly.")
@json_option
def command(
    a: str,
    b: str | None,
    function: str | None,
    step: str | None,
    options: Options,
    summary: bool,
    assembly: bool,
    as_json: bool,
    **own: str | None,
) -> None:
    """Find the first pass at which two runs differ, ignoring renumbering, and the one from which they stay apart.

    A and B are two logs, two .mir files or two programs. Without B, A is run twice, as in
    `mirviz compare f.ll --llc-b build/bin/llc`. A workspace alone gives the comparison that it holds. If no pass
    differs, the assembly is compared. With --step, later passes are left out. The exit status is 1 if they differ.
    """
    saved = _saved_comparison(a, options) if b is None and not any(own.values()) else []
    options_a, options_b = (_for_side(options, own, side) for side in "ab")
    options_a, options_b = with_matching_back_ends((a, options_a), (b or a, options_b))

    def other_run(first: Input) -> Source:
        return saved[1][1] if saved else open_run(first if b in (None, a) else input_named(b or a), options_b)

    if summary:
        from mirviz.cli.summary import exit_after_each, print_ranking

        if assembly:
            raise click.UsageError("--assembly cannot be given with --summary; give it with --function instead")

        def rank(_: str) -> int:
            first = saved[0][1] if saved else open_run(input_named(a), options_a)
            return print_ranking(first, other_run(first.input), (a, b or a), function, as_json)

        exit_after_each(rank, [a], step, as_json)

    @cache
    def second(first: Input) -> Source:
        other = other_run(first)
        if function:
            other.expect_one_function()
        else:
            other.prepare(other.names())
        return other

    @cache
    def modules(first: Source) -> tuple[AssemblyFile, AssemblyFile] | None:
        return module_assemblies(first, second(first.input))

    def describe(source: Source, name: str) -> Record:
        other = second(source.input)
        here, there = source.names(), other.names()
        record: Record = {
            "other": other.input.name,
            "first_difference": None,
            "lasting_difference": None,
            "same_assembly": None,
        }
        if saved:
            record["titles"] = [title for title, _ in saved]
        if name not in there and not len(here) == len(there) == 1:
            if function or set(here).isdisjoint(there):
                raise MirvizError(f"there is no function '{name}' to compare with", other.input.name)
            # A log may leave functions out, but a module that lacks one has other assembly.
            same = False if not step and modules(source) else None
            return record | {"compared": False, "same_assembly": same, "notes": ["B has no such function."]}
        steps = list(source.steps(name)), list(other.steps(name if name in there else there[0]))
        runs = [run[: step_index(run, step or LAST) + 1] for run in steps]
        is_whole = list(map(len, runs)) == list(map(len, steps))
        # The first function's record also tells of what belongs to none of A's.
        is_first = not function and name == here[0]
        extra = sorted(set(there) - set(here)) if is_first and len(there) > 1 else []
        functions = here if is_first and not extra and len(here) == len(there) else ()
        comparison = Comparison(runs[0], runs[1], lambda: modules(source) if is_whole else None, functions)
        record |= _describe(comparison)
        sides = ((source, comparison.a), (other, comparison.b))
        record["notes"] += selected_ir_note(
            comparison, (run.selected_ir(steps[0].function.name) for run, steps in sides)
        )
        if assembly:
            rows = comparison.assembly_rows
            record["assembly_diff"] = None if rows is None else list(unified_diff(rows))
        if extra:
            if is_whole and modules(source):
                record["functions_only_in_b"] = extra
            record["notes"] += (f"Only B has {counted(len(extra), 'function')}, such as {extra[0]}.",)
        return record

    def unused(source: Source) -> list[Unused]:
        return list(dict.fromkeys((*source.unused(function), *second(source.input).unused(function))))

    opened = (lambda *_: saved[0][1]) if saved else open_run
    report([a], options_a, function, as_json, describe, _lines, _differs, opened=opened, unused=unused)


def _saved_comparison(file: str, options: Options) -> list[tuple[str, Source]]:
    origin = input_named(file)
    source = open_run(origin, options) if is_workspace(origin.name, origin.read()) else None
    if not (sides := source.compared_runs() if isinstance(source, SavedWork) else []):
        raise click.UsageError("give a second file, or tell the runs apart with --llc-b, --flags-b or the like")
    return sides


def _differs(record: Record) -> bool:
    return bool(record["first_difference"]) or record["same_assembly"] is False or "functions_only_in_b" in record


def _for_side(options: Options, own: dict[str, str | None], side: str) -> Options:
    flags = typed_flags(own[f"flags_{side}"] or "", f"--flags-{side}")
    passes = own[f"passes_{side}"]
    return replace(
        options,
        llc=own[f"llc_{side}"] or options.llc,
        clang=own[f"clang_{side}"] or options.clang,
        target=own[f"target_{side}"] or options.target,
        passes=options.passes if passes is None else split_names(passes),
        flags=(*options.flags, *flags),
    )


def _describe(comparison: Comparison) -> Record:
    record: Record = {"compared": True, "passes": len(comparison.pairs), "notes": comparison.notes}
    record["same_assembly"] = comparison.same_assembly
    if lasting := comparison.lasting_difference:
        record["lasting_difference"] = lasting.name
        record["lasting_step_a"] = step_label(comparison.a, lasting.a)
        record["lasting_step_b"] = step_label(comparison.b, lasting.b)
    if found := comparison.first_difference:
        return record | {
            "first_difference": found.name,
            "only_in": found.only_in,
            "step_a": step_label(comparison.a, found.a),
            "step_b": step_label(comparison.b, found.b),
            "differences": list(_differences(found, comparison.a[found.a].function, comparison.b[found.b].function)),
        }
    return record


def _differences(found: Difference, *functions: Function) -> Iterator[Record]:
    for entry in found.entries:
        yield {"kind": entry.kind, "a": _entry(entry.before), "b": _entry(entry.after)}
    orders = [{block.number: index for index, block in enumerate(each.blocks, 1)} for each in functions]
    for block in found.blocks:
        yield from _block_differences(block, orders)
    for a, b in found.assembly:
        yield {"kind": "assembly", "a": _assembly_line(a), "b": _assembly_line(b)}


def _entry(entry: HeaderEntry | None) -> Record | None:
    return {"at": entry.name, "text": entry.value, "operands": []} if entry else None


def _assembly_line(line: AssemblyLine | None) -> Record | None:
    return {"at": line.symbol, "text": line.text, "operands": []} if line else None


def _block_differences(block: BlockDiff, orders: list[dict[int, int]]) -> Iterator[Record]:
    if block.block_changed:
        kind = "block-added" if not block.before else "block-removed" if not block.after else "block-changed"
        a, b = map(_block, (block.before, block.after), orders if block.moved else ({}, {}))
        yield {"kind": "block-moved" if block.moved else kind, "a": a, "b": b}
    for row in block.rows:
        if row.kind not in (RowKind.SAME, RowKind.MOVED_OUT):
            kind = "moved" if row.kind is RowKind.MOVED_IN else row.kind
            yield {"kind": kind, "a": _site(row.before, row.before_marks), "b": _site(row.after, row.after_marks)}


def _block(block: Block | None, order: dict[int, int]) -> Record | None:
    if block is None:
        return None
    successors = ", ".join(f"bb.{number}" for number in block.successors) or "none"
    place = [f"block {order[block.number]} of {len(order)}"] if order else []
    text = "; ".join((*place, *block_attributes(block), f"successors: {successors}"))
    return {"at": block.name, "text": text, "operands": []}


def _site(site: Site | None, marks: frozenset[int]) -> Record | None:
    return {"at": str(site.at), "text": site.instruction.text, "operands": sorted(marks)} if site else None


def _lines(record: Record) -> Iterator[str]:
    name = record["first_difference"]
    verdict = f"first difference at {name}" if name else "no difference" if record["compared"] else "not compared"
    if not name and "functions_only_in_b" in record:
        verdict = "the same, but B has more functions"
    yield f"{record['function']}: {verdict}"
    if name:
        yield f"  {_outcome(record)}"
    yield from (f"  note: {note}" for note in record["notes"])
    if not name:
        return
    a, b = record.get("titles") or (record["file"], record["other"])
    yield f"  A is {a} --step {record['step_a']}"
    yield f"  B is {b} --step {record['step_b']}"
    for difference in record["differences"][:_SHOWN]:
        kind = difference["kind"]
        for side in "ab":
            if difference[side]:
                yield f"  {kind:<13} {side.upper()} {difference[side]['at']:<10} {difference[side]['text']}"
                kind = ""
    if len(record["differences"]) > _SHOWN:
        yield f"  and {len(record['differences']) - _SHOWN:,} more: --json lists them all"
    if record.get("assembly_diff"):
        yield "  the assembly, - in A and + in B:"
        yield from (f"  {line}" for line in record["assembly_diff"])


def _outcome(record: Record) -> str:
    """Return what becomes of the first difference."""
    if not record["lasting_difference"]:
        return "no lasting difference" + ": the runs meet again" * (not record["same_assembly"])
    steps = record["lasting_step_a"], record["lasting_step_b"]
    is_first = steps == (record["step_a"], record["step_b"])
    where = "" if is_first else f" (A --step {steps[0]}, B --step {steps[1]})"
    return f"lasting difference at {record['lasting_difference']}{where}" + "; the assembly differs" * (
        record["same_assembly"] is False
    )
