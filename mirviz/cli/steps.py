"""`mirviz steps`: list the passes and their events."""

from collections.abc import Iterator
from dataclasses import replace

import click

from mirviz.cli.options import function_option, json_option, pipeline_options, step_option
from mirviz.cli.report import Record, report
from mirviz.errors import MirvizError
from mirviz.sources import Options, Source
from mirviz.timeline.decisions import Decision
from mirviz.timeline.notes import Note
from mirviz.timeline.step import INPUT, Step
from mirviz.timeline.step_names import step_index
from mirviz.wording import counted

_SHOWN_EVENTS = 20


@click.command("steps")
@click.argument("file")
@function_option
@step_option
@click.option("--decisions", is_flag=True, help="Also list each decision of a register allocator.")
@pipeline_options
@json_option
def command(
    file: str, function: str | None, step: str | None, decisions: bool, options: Options, as_json: bool
) -> None:
    """List the passes and what each did.

    The text shows a pass's first 20 events; --step shows all of one pass, and --json all of every pass.
    """

    def describe(source: Source, name: str) -> Record:
        steps = list(source.steps(name))
        if decisions:
            steps = _with_llvm_decisions(source, name, steps)
        chosen = [steps[step_index(steps, step)]] if step else steps
        return {
            "steps": [
                _describe(each, each is steps[0], decisions) for each in chosen if each.name != INPUT or each.stopped
            ]
        }

    report([file], options, function, as_json, describe, lambda record: _lines(record, None if step else _SHOWN_EVENTS))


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
    optional = {"stopped": step.stopped, "notes": notes, "problems": problems, "first": first}
    if with_decisions:
        optional["decisions"] = list(map(_describe_decision, step.decisions))
        optional["decisions_from"] = next((record.made_by for record in step.decisions.rounds), "")
    return record | {key: value for key, value in optional.items() if value}


def _describe_decision(decision: Decision) -> Record:
    value = decision.values[0] if decision.values else None
    record = {"kind": decision.kind, "value": value, "register": decision.register, "text": decision.text}
    optional = {"others": decision.values[1:], "created": decision.created, "log": decision.log}
    return record | {key: names for key, names in optional.items() if names}


def _lines(record: Record, limit: int | None) -> Iterator[str]:
    yield f"{record['file']}: {record['function']}"
    if not record["steps"]:
        yield "  no pass applies; name some with --passes"
    for step in record["steps"]:
        events = step["events"]
        inferred = ", inferred" if any(event["inferred"] for event in events) else ""
        effect = counted(len(events), "event") + inferred if events else "flags or numbering only"
        if "stopped" in step:
            yield f"  {step['pass']}: stopped: {step['stopped']}"
        elif "first" in step:
            yield f"  {step['pass']}: the code starts here"
        else:
            yield f"  {step['pass']}: {effect if step['changed'] else 'no change'}"
        yield from (f"    {p['at'] or '':<10} {'problem':<13} {p['message']}" for p in step.get("problems", ()))
        yield from (f"    note: {note}" for note in step.get("notes", ()))
        yield from (f"    {event['at']:<10} {event['kind']:<13} {event['text']}" for event in events[:limit])
        if limit and len(events) > limit:
            yield f"    and {len(events) - limit:,} more: see --step {step['pass']}"
        if "decisions_from" in step:
            yield f"    decisions, from {step['decisions_from']}:"
        for number, decision in enumerate(step.get("decisions", ()), 1):
            yield f"    {f'#{number}':<10} {decision['kind']:<13} {decision['text']}"
