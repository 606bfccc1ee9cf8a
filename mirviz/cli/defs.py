"""`mirviz defs`: list the definitions that reach each use."""

from collections.abc import Iterator

import click

from mirviz.analysis.reaching_defs import reaching
from mirviz.analysis.register_queries import uniqueness
from mirviz.cli.options import function_option, json_option, pipeline_options, step_option
from mirviz.cli.report import Record, report
from mirviz.errors import MirvizError
from mirviz.semantics.table_gaps import DependentAnswer, caveats
from mirviz.sources import Options, Source
from mirviz.timeline.ir_steps import NEEDS_MACHINE_CODE
from mirviz.timeline.step import INPUT


@click.command("defs")
@click.argument("file")
@function_option
@step_option
@pipeline_options
@json_option
def command(file: str, function: str | None, step: str | None, options: Options, as_json: bool) -> None:
    """List the definitions that reach each use of a register or stack slot.

    A use is unique if one def reaches it and no path from the function's entry avoids that def.
    """

    def describe(source: Source, name: str) -> Record:
        code = source.code_at(name, step or INPUT)
        if code.is_ir:  # from a workspace
            raise MirvizError(NEEDS_MACHINE_CODE, source.input.name)
        uses = [
            {
                "at": str(reach.at),
                "register": reach.register,
                "defs": [str(at) for at in reach.defs],
                "from_entry": reach.from_entry,
                "unique": reach.unique,
                "reason": uniqueness(code, reach).reason,
            }
            for reach in reaching(code).every_use()
        ]
        notes = caveats(code, DependentAnswer.REACHING_DEFS)
        return {"uses": uses, **({"notes": notes} if notes else {})}

    report([file], options, function, as_json, describe, _lines, wanted=step or INPUT)


def _lines(record: Record) -> Iterator[str]:
    yield f"{record['file']}: {record['function']}"
    yield from (f"  note: {note}" for note in record.get("notes", ()))
    yield from (f"  {use['at']:<10} {use['register']:<10} {use['reason']}" for use in record["uses"])
    if not record["uses"]:
        yield "  no instruction reads a register or a stack slot"
