"""`mirviz steps`: list the passes and their events."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from math import inf

import click

from mirviz.cli.options import function_option, ir_option, json_option, pipeline_options, step_option
from mirviz.cli.report import Record, report
from mirviz.errors import MirvizError
from mirviz.mir.three_address.notation import bare_name
from mirviz.sources import Options, Source
from mirviz.timeline.decisions import SPILL_TABLE_HEADINGS, Decision, SpillCandidate
from mirviz.timeline.messages import Message
from mirviz.timeline.notes import Note
from mirviz.timeline.region_report import describe_region
from mirviz.timeline.step import INPUT, Step
from mirviz.timeline.step_names import step_index
from mirviz.wording import counted, right_aligned

_SHOWN_EVENTS = 20
_SHOWN_LINES = 5


@click.command("steps")
@click.argument("file")
@function_option
@step_option
@click.option("--decisions", is_flag=True, help="Also list an allocator's decisions, and ask LLVM for its reasons.")
@pipeline_options
@ir_option
@json_option
def command(
    file: str, function: str | None, step: str | None, decisions: bool, options: Options, as_json: bool
) -> None:
    """List the passes and what each did.

    The text shows a pass's first 20 events; --step shows all of one pass, and --json all of every pass.
    """

    describe = partial(_describe_function, step=step, decisions=decisions)
    lines = partial(_lines, limit=None if step else _SHOWN_EVENTS)
    report([file], options, function, as_json, describe, lines, needs_only_dumps=not decisions)


def _describe_function(source: Source, name: str, step: str | None, decisions: bool) -> Record:
    steps = list(source.steps(name))
    indexes = [step_index(steps, step)] if step else range(len(steps))
    if decisions:
        from mirviz.project.pass_reasons import with_reasons_or_notes

        steps = with_reasons_or_notes(source, name, _with_llvm_decisions(source, name, steps), indexes)
    selected = next((each for each in steps if not each.function.is_ir), None)
    chosen = [steps[index] for index in indexes]
    early = [message for each in chosen if each.name == INPUT and not each.stopped for message in each.messages]
    return ({"input_messages": list(map(_describe_message, early))} if early else {}) | {
        "steps": [
            _describe(each, each is steps[0] or each is selected, decisions)
            for each in chosen
            if each.name != INPUT or each.stopped
        ]
    }


def _with_llvm_decisions(source: Source, name: str, steps: list[Step]) -> list[Step]:
    """Where greedy's decisions cannot be had, its last step says why."""
    from mirviz.project.greedy_decisions import GREEDY, with_greedy_decisions

    try:
        return list(with_greedy_decisions(source, name, steps))
    except MirvizError as error:
        last = next((step for step in reversed(steps) if step.name == GREEDY), steps[-1])
        noted = replace(last, notes=(*last.notes, Note(f"No decisions: {error.message}.")))
        return [noted if step is last else step for step in steps]


def _describe(step: Step, first: bool, with_decisions: bool) -> Record:
    events = [{"kind": e.kind, "at": str(e.at), "text": e.text, "inferred": e.inferred} for e in step.events]
    record = {"pass": step.name, "changed": step.changed or first, "events": events, "built_in": step.origin is None}
    problems = [{"at": problem.at and str(problem.at), "message": problem.message} for problem in step.problems]
    notes = [note.text for note in step.notes]
    optional: Record = {
        "stopped": step.stopped,
        "notes": notes,
        "problems": problems,
        "first": first,
        "ir": step.function.is_ir,
    }
    optional["messages"] = list(map(_describe_message, step.messages))
    optional["regions"] = [asdict(describe_region(region, step.function)) for region in step.regions]
    optional["reasons_from"] = step.reasons_from
    if with_decisions:
        optional["decisions"] = list(map(_describe_decision, step.decisions))
        optional["decisions_from"] = next((record.made_by for record in step.decisions.rounds), "")
    return record | {key: value for key, value in optional.items() if value}


def _describe_message(message: Message) -> Record:
    at = message.at and str(message.at)
    return {"kind": message.kind, "text": message.text, "at": at, "unattributed": message.is_unattributed}


def _message_lines(message: Record, limit: int | None) -> Iterator[str]:
    """Without --step, debug output is only counted."""
    lines = message["text"].split("\n")
    if limit and len(lines) > _SHOWN_LINES:
        lines = [f"{counted(len(lines), 'line')}: --step shows them"]
    doubt = " (perhaps about another function)" * message["unattributed"]
    yield f"    {message['at'] or '':<10} {message['kind']:<13} {lines[0]}{doubt}"
    yield from (f"{'':<29}{line}" for line in lines[1:])


def _describe_decision(decision: Decision) -> Record:
    value = decision.values[0] if decision.values else None
    record = {"kind": decision.kind, "value": value, "register": decision.register, "text": decision.text}
    optional: Record = {"others": decision.values[1:], "created": decision.created, "log": decision.log}
    optional["candidates"] = [
        {
            "value": row.value,
            "cost": None if row.cost == inf else row.cost,
            "degree": row.degree,
            "working": row.working,
        }
        for row in decision.candidates
    ]
    return record | {key: names for key, names in optional.items() if names}


def _lines(record: Record, limit: int | None) -> Iterator[str]:
    yield f"{record['file']}: {record['function']}" + (f", from {record['llvm']}" if "llvm" in record else "")
    for message in record.get("input_messages", ()):
        yield from _message_lines(message, limit)
    if not record["steps"]:
        yield "  no pass applies; name some with --passes"
    has_ir = any("ir" in step for step in record["steps"])
    for step in record["steps"]:
        events = step["events"]
        inferred = ", inferred" if any(event["inferred"] for event in events) else ""
        effect = counted(len(events), "event") + inferred if events else "flags or numbering only"
        if "stopped" in step:
            yield f"  {step['pass']}: stopped: {step['stopped']}"
        elif "first" in step:
            yield f"  {step['pass']}: the {'machine ' * (has_ir and 'ir' not in step)}code starts here"
        elif step.get("decisions") and not step["changed"]:
            yield f"  {step['pass']}: {counted(len(step['decisions']), 'decision')}"
        else:
            yield f"  {step['pass']}: {effect if step['changed'] else 'no change'}"
        yield from (f"    {p['at'] or '':<10} {'problem':<13} {p['message']}" for p in step.get("problems", ()))
        yield from (f"    note: {note}" for note in step.get("notes", ()))
        yield from (f"    {event['at']:<10} {event['kind']:<13} {event['text']}" for event in events[:limit])
        if limit and len(events) > limit:
            yield f"    and {len(events) - limit:,} more: see --step {step['pass']}"
        for message in step.get("messages", ()):
            yield from _message_lines(message, limit)
        if "reasons_from" in step:
            yield f"    reasons from {step['reasons_from']}"
        for region in step.get("regions", ()) if not limit else ():
            path = f"{counted(region['critical_length'], 'cycle')}: {', '.join(region['critical_path']) or 'no edge'}"
            size = counted(len(region["nodes"]), "instruction")
            yield f"    {region['order'][0]:<10} {'region':<13} {size}; critical path of {path}"
        if "decisions_from" in step:
            yield f"    decisions, from {step['decisions_from']}:"
        for number, decision in enumerate(step.get("decisions", ()), 1):
            yield f"    {f'#{number}':<10} {decision['kind']:<13} {decision['text']}"
            yield from _spill_table(decision.get("candidates", ()))


def _spill_table(rows: Sequence[Record]) -> Iterator[str]:
    candidates = [SpillCandidate(**{**row, "cost": inf if row["cost"] is None else row["cost"]}) for row in rows]
    table = [SPILL_TABLE_HEADINGS, *((bare_name(row.value), *row.cells) for row in candidates)]
    for line in right_aligned(table, "   ") if rows else ():
        yield " " * 29 + line
