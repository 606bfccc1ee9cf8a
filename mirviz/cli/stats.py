"""`mirviz stats`: count copies, spills and reloads."""

from collections.abc import Iterator
from functools import partial

import click

from mirviz.analysis.causes import cause_of
from mirviz.analysis.counts import COSTLY, KEYS, Counted, Counts, Totals, copies_before_llvm_16, totals_record
from mirviz.analysis.frame import saves, to_be_saved
from mirviz.cli.marks import csv_option, exit_with_mark_sheet, lesson_option
from mirviz.cli.options import function_option, input_named, json_option, pipeline_options, step_option
from mirviz.cli.report import Record, report
from mirviz.mir import Function
from mirviz.project.runs import open_run
from mirviz.semantics.copies import copy_instructions
from mirviz.sources import ALLOCATION, Options, Source
from mirviz.timeline.allocation_counts import assigning_step, assigns_registers, counted_step, counts_at, is_allocated
from mirviz.timeline.infer.assignment import MAY_COUNT_OTHERWISE
from mirviz.timeline.notes import NoteKind
from mirviz.timeline.step import Step
from mirviz.wording import cost_text, counted

_SHOWN = 5


@click.command("stats")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@function_option
@step_option
@pipeline_options
@click.option("--summary", is_flag=True, help="Print one row for each function, the costliest first.")
@click.option("--check", is_flag=True, help="With --summary, also check each function, which takes longer.")
@lesson_option
@csv_option
@json_option
def command(
    files: tuple[str, ...],
    function: str | None,
    step: str | None,
    options: Options,
    summary: bool,
    check: bool,
    lesson: str | None,
    csv: str | None,
    as_json: bool,
) -> None:
    """Count the copies, spills and reloads that register allocation leaves.

    Each costs its block's frequency. The text shows the five costliest, or all of them with --function. What cannot be
    known is said so, and is null in JSON. Of students' workspaces, --summary makes a mark sheet.
    """
    if check and not summary:
        raise click.UsageError("--check goes with --summary; 'mirviz check' checks without it")
    if (lesson or csv) and not summary:
        raise click.UsageError("--lesson and --csv go with --summary")
    if summary:
        from mirviz.cli.summary import exit_after_each, print_module_summary

        exit_with_mark_sheet(files, lesson, csv, options, as_json, is_check=check, others=bool(function or step))
        exit_after_each(
            lambda file: print_module_summary(open_run(input_named(file), options), file, function, check, as_json),
            files,
            step,
            as_json,
        )
    limit = None if function or as_json else _SHOWN

    describe = partial(_describe_function, step=step, limit=limit)
    lines = partial(_lines, limit=limit, step=step)
    report(files, options, function, as_json, describe, lines, wanted=step or ALLOCATION, needs_only_dumps=not step)


def _describe_function(source: Source, name: str, step: str | None, limit: int | None) -> Record:
    chosen = source.step(name, step) if step else None
    steps = [chosen] if chosen and not is_allocated(chosen) else source.allocation_steps(name)
    chosen = chosen or assigning_step(steps)
    for each in (*filter(assigns_registers, steps), chosen):
        source.require_compiled(each)
    counting = counted_step(chosen, steps)
    return _describe(chosen, counting, counts_at(counting, steps), limit)


def _describe(chosen: Step, counting: Step, counts: Counts, limit: int | None) -> Record:
    """Return a function's record. Causes are slow to find, so only the `limit` costliest instructions get one."""
    pushes = saves(chosen.function)
    saved = dict.fromkeys(register for push in pushes for register in push.registers)
    shown = {item.id for item in counts.costliest[:limit]}
    return {
        "pass": counting.name,
        **({} if chosen.function.target.quirks.passes.assigns_registers else {"assigns_registers": False}),
        **totals_record(counts.totals),
        "loops": [
            {"header": f"bb.{loop.header}", "depth": loop.depth, **totals_record(totals)}
            for loop, totals in counts.loops.items()
        ],
        "counted": [_counted(item, counting.function, item.id in shown) for item in counts.counted],
        "copy_instructions": copy_instructions(chosen.function),
        "callee_saved": list(saved or to_be_saved(counting.function)),
        "pushes": [{"at": str(push.at), "registers": push.registers, "restores": push.restores} for push in pushes],
        "notes": (*counts.notes, *_by_the_old_rule(counting), *_if_wrong(counting)),
    }


def _if_wrong(step: Step) -> Iterator[str]:
    for problem in step.problems[:1] if step.allocation else ():
        yield f"This allocation is wrong: {problem.message}"


def _by_the_old_rule(step: Step) -> Iterator[str]:
    if step.allocation and step.notes_of(NoteKind.OLDER_COUNTS):
        yield f"{MAY_COUNT_OTHERWISE} That gives {copies_before_llvm_16(step.allocation.function):,} here."


def _counted(item: Counted, rewritten: Function, with_cause: bool) -> Record:
    cause = cause_of(item) if with_cause else None
    after = rewritten.find(item.id)
    return {
        "at": str(item.at),
        "round": item.round,
        "kind": item.kind,
        "cost": item.cost,
        "reason": item.reason,
        "from": item.source,
        "to": item.destination,
        "at_after": after and str(after.at),
        "cause": cause and {"kind": cause.why, "text": cause.reason, "inferred": True},
    }


def _lines(record: Record, limit: int | None, step: str | None) -> Iterator[str]:
    yield f"{record['file']}: {record['function']}"
    if "assigns_registers" in record:
        yield from (f"  {note}" for note in record["notes"])
        return
    yield f"  {_read_totals(record).text}"
    if step:
        copies = counted(record["copy_instructions"], "copy", "copies")
        allocation = f"; the counts above are those at {record['pass']}" if record["pass"] != step else ""
        yield f"  at {step} the code has {copies}{allocation}"
    yield from (f"  note: {note}" for note in record["notes"])
    for loop in record["loops"]:
        if any(loop[key] for kind, key in KEYS.items() if kind in COSTLY):
            yield f"  loop {loop['header']}, depth {loop['depth']}: {_read_totals(loop).text}"
    if record["callee_saved"]:
        yield f"  callee-saved, not counted: {', '.join(record['callee_saved'])}"
    costly = sorted((item for item in record["counted"] if item["kind"] in COSTLY), key=lambda item: -item["cost"])
    has_rounds = any(item["round"] > 1 for item in record["counted"])
    for item in costly[:limit]:
        reason = item["reason"] + f" (round {item['round']})" * has_rounds
        yield f"    {item['at']:<10} {item['kind']:<13} {cost_text(item['cost']):>9}  {reason}"
        if item["cause"]:
            yield f"{'':<40}likely (inferred): {item['cause']['text']}"
    if limit and len(costly) > limit:
        yield f"    and {len(costly) - limit:,} more: see --function {record['function']}"


def _read_totals(record: Record) -> Totals:
    numbers = {kind: record[key] for kind, key in KEYS.items() if record[key] is not None}
    return Totals(numbers, {kind: record.get(f"{KEYS[kind]}_cost", 0.0) for kind in numbers})
