from collections.abc import Iterator
from functools import partial

import click

from mirviz.analysis.causes import causes
from mirviz.analysis.counts import COSTLY, Counted, Counts, Kind, Totals, copies_before_llvm_16
from mirviz.analysis.frame import saves, to_be_saved
from mirviz.analysis.wording import cost_text
from mirviz.cli.options import function_option, json_option, pipeline_options, step_option
from mirviz.cli.report import Record, report
from mirviz.mir import Function
from mirviz.semantics.copies import copy_instructions
from mirviz.sources import ALLOCATION, Options, Source
from mirviz.timeline.choose import current_name
from mirviz.timeline.costs import assigns_registers, counts_at
from mirviz.timeline.rewriter import ALLOCATORS, MAY_COUNT_OTHERWISE
from mirviz.timeline.step import Step

_KEYS = {
    Kind.COPY: "copies",
    Kind.IDENTITY_COPY: "identity_copies",
    Kind.SPILL: "spills",
    Kind.RELOAD: "reloads",
    Kind.FOLDED_SPILL: "folded_spills",
    Kind.FOLDED_RELOAD: "folded_reloads",
    Kind.ZERO_COST_FOLDED_RELOAD: "zero_cost_folded_reloads",
}
_SHOWN = 5


@click.command("stats")
@click.argument("file")
@function_option
@step_option
@pipeline_options
@json_option
def command(file: str, function: str | None, step: str | None, options: Options, as_json: bool) -> None:
    """Count the copies, spills and reloads that register allocation leaves.

    Each costs its block's frequency. The text shows the five costliest, or all of them with --function. What cannot be
    known is said so, and is null in JSON.
    """

    limit = None if function or as_json else _SHOWN

    def describe(source: Source, name: str) -> Record:
        chosen = counting = source.compiled_step(name, step or ALLOCATION)
        allocated = current_name(chosen.name) in ALLOCATORS or not chosen.function.has_virtual_registers
        if step and allocated and not assigns_registers(chosen):
            counting = next(filter(assigns_registers, [source.step(name, ALLOCATION)]), chosen)
        return _describe(chosen, counting, limit)

    lines = partial(_lines, limit=limit)
    report([file], options, function, as_json, describe, lines, wanted=step or ALLOCATION)


def _describe(chosen: Step, counting: Step, limit: int | None) -> Record:
    """Causes are slow to find, so only the `limit` costliest get one."""
    counts, pushes = counts_at(counting), saves(chosen.function)
    saved = dict.fromkeys(register for push in pushes for register in push.registers)
    costly = sorted((item for item in counts.counted if item.kind in COSTLY), key=lambda item: -item.cost)
    shown = {item.at for item in costly[:limit]}
    return {
        "pass": counting.name,
        **_totals(counts.totals),
        "loops": [
            {"header": f"bb.{loop.header}", "depth": loop.depth, **_totals(totals)}
            for loop, totals in counts.loops.items()
        ],
        "counted": [_counted(item, counts, counting.function, item.at in shown) for item in counts.counted],
        "copy_instructions": copy_instructions(chosen.function),
        "callee_saved": list(saved or to_be_saved(counting.function)),
        "pushes": [{"at": str(push.at), "registers": push.registers, "restores": push.restores} for push in pushes],
        "notes": (*counts.notes, *_by_the_old_rule(counting)),
    }


def _by_the_old_rule(step: Step) -> Iterator[str]:
    if step.allocation and MAY_COUNT_OTHERWISE in step.notes:
        yield f"{MAY_COUNT_OTHERWISE} That gives {copies_before_llvm_16(step.allocation.function):,} here."


def _totals(totals: Totals) -> Record:
    numbers = {key: totals.numbers.get(kind) for kind, key in _KEYS.items()}
    return numbers | {f"{key}_cost": totals.costs.get(kind) for kind, key in _KEYS.items() if kind in COSTLY}


def _counted(item: Counted, counts: Counts, rewritten: Function, with_cause: bool) -> Record:
    cause = causes(counts.allocation).of(item) if counts.allocation and with_cause else None
    after = rewritten.find(item.id)
    return {
        "at": str(item.at),
        "kind": item.kind,
        "cost": item.cost,
        "reason": item.reason,
        "from": item.source,
        "to": item.destination,
        "at_after": after and str(after.at),
        "cause": cause and {"kind": cause.why, "text": cause.reason, "inferred": True},
    }


def _lines(record: Record, limit: int | None) -> Iterator[str]:
    yield f"{record['file']}: {record['function']}"
    yield f"  {_summary(record) or 'no copies, spills or reloads'}"
    yield from (f"  note: {note}" for note in record["notes"])
    for loop in record["loops"]:
        if any(loop[key] for kind, key in _KEYS.items() if kind in COSTLY):
            yield f"  loop {loop['header']}, depth {loop['depth']}: {_summary(loop)}"
    if record["callee_saved"]:
        yield f"  callee-saved, not counted: {', '.join(record['callee_saved'])}"
    costly = sorted((item for item in record["counted"] if item["kind"] in COSTLY), key=lambda item: -item["cost"])
    for item in costly[:limit]:
        yield f"    {item['at']:<10} {item['kind']:<13} {cost_text(item['cost']):>9}  {item['reason']}"
        if item["cause"]:
            yield f"{'':<40}likely (inferred): {item['cause']['text']}"
    if limit and len(costly) > limit:
        yield f"    and {len(costly) - limit:,} more: see --function {record['function']}"


def _summary(totals: Record) -> str:
    parts = []
    for key in _KEYS.values():
        label, cost = key.replace("_", " ").replace("zero ", "zero-"), totals.get(f"{key}_cost")
        if totals[key]:
            parts.append(f"{label} {totals[key]:,}" + (f" (cost {cost_text(cost)})" if cost is not None else ""))
        elif totals[key] is None and key in ("copies", "spills", "reloads"):
            parts.append(f"{label} not known")
    return ", ".join(parts)
