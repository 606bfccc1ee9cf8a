"""`mirviz info`: list functions and their blocks."""

from collections.abc import Iterator

import click

from mirviz.cli.options import ALL_RUN_LINES, function_option, json_option, pipeline_options, step_option
from mirviz.cli.report import Record, report
from mirviz.semantics.table_gaps import table_gap
from mirviz.sources import Options, Source
from mirviz.timeline.step import INPUT
from mirviz.wording import counted


@click.command("info")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@function_option
@step_option
@pipeline_options
@json_option
def command(files: tuple[str, ...], function: str | None, step: str | None, options: Options, as_json: bool) -> None:
    """List functions and their blocks, or with --run all a test's RUN: lines."""
    if click.get_current_context().params["run"] == ALL_RUN_LINES:
        from mirviz.cli.run_lines import list_run_lines

        list_run_lines(files, as_json)
        return

    def describe(source: Source, name: str) -> Record:
        code = source.code_at(name, step or INPUT)
        blocks = [
            {
                "name": block.name,
                "instructions": len(block.instructions),
                "successors": [f"bb.{number}" for number in block.successors],
            }
            for block in code.blocks
        ]
        notes = [
            {"at": f"bb.{block}" if position is None else f"bb.{block}:{position}", "text": text}
            for block, position, text in (source.remarks(name) if step in (None, INPUT) else ())
        ]
        optional = {"notes": notes, "exercise": code.is_exercise, "missing_tables": str(table_gap(code) or "")}
        return {"target": code.target.name, "blocks": blocks} | {key: value for key, value in optional.items() if value}

    report(files, options, function, as_json, describe, _lines, wanted=step or INPUT)


def _lines(record: Record) -> Iterator[str]:
    blocks = record["blocks"]
    total = counted(sum(block["instructions"] for block in blocks), "instruction")
    kind = "exercise" if "exercise" in record else record["target"]
    yield f"{record['file']}: {record['function']} ({kind}): {counted(len(blocks), 'block')}, {total}"
    if gap := record.get("missing_tables"):
        yield f"  note: {gap}"
    for block in blocks:
        successors = f"  -> {', '.join(block['successors'])}" if block["successors"] else ""
        yield f"  {block['name']:<8}{block['instructions']:>6}{successors}"
    yield from (f"  note at {note['at']}: {note['text']}" for note in record.get("notes", ()))
