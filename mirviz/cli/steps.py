from collections.abc import Iterator

import click

from mirviz.analysis.wording import counted
from mirviz.cli.options import function_option, json_option, pipeline_options, step_option
from mirviz.cli.report import Record, report
from mirviz.sources import Options, Source
from mirviz.timeline.choose import step_index
from mirviz.timeline.step import INPUT, Step

_SHOWN_EVENTS = 20


@click.command("steps")
@click.argument("file")
@function_option
@step_option
@pipeline_options
@json_option
def command(file: str, function: str | None, step: str | None, options: Options, as_json: bool) -> None:
    """List the passes and what each did.

    The text shows a pass's first 20 events; --step shows all of one pass, and --json all of every pass.
    """

    def describe(source: Source, name: str) -> Record:
        steps = list(source.steps(name))
        chosen = [steps[step_index(steps, step)]] if step else steps
        return {"steps": [_describe(each, each is steps[0]) for each in chosen if each.name != INPUT or each.stopped]}

    report([file], options, function, as_json, describe, lambda record: _lines(record, None if step else _SHOWN_EVENTS))


def _describe(step: Step, first: bool) -> Record:
    events = [{"kind": e.kind, "at": str(e.at), "text": e.text, "inferred": e.inferred} for e in step.events]
    record = {"pass": step.name, "changed": step.changed or first, "events": events, "built_in": step.origin is None}
    problems = [{"at": problem.at and str(problem.at), "message": problem.message} for problem in step.problems]
    optional = {"stopped": step.stopped, "notes": step.notes, "problems": problems, "first": first}
    return record | {key: value for key, value in optional.items() if value}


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
