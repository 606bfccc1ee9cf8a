"""`mirviz exec`: run a function in an emulator."""

import click

from mirviz.cli.options import function_option, json_option, pipeline_options, step_option
from mirviz.cli.report import Record, report
from mirviz.execute.outcome import Stop
from mirviz.execute.trace.arguments import ArgumentsError
from mirviz.execute.trace.report import trace_lines, trace_record
from mirviz.mir.demangling import short_name
from mirviz.project.running import StepRunner, step_to_run
from mirviz.sources import Options, Source
from mirviz.timeline.step_names import LAST, step_index, step_label, step_title


@click.command("exec")
@click.argument("file")
@click.option("--args", metavar="A,B", help='Numbers, arrays as [1,2], "strings" and null; generated if left out.')
@click.option("--trace", "with_instructions", is_flag=True, help="List each instruction that runs, with its values.")
@function_option
@step_option
@pipeline_options
@json_option
def command(
    file: str,
    args: str | None,
    with_instructions: bool,
    function: str | None,
    step: str | None,
    options: Options,
    as_json: bool,
) -> None:
    """Run a function in an emulator, as it is at a step; by default the last.

    Without --function, each function that the arguments fit is run. Functions of the same module run for real, and
    other calls are recorded. Exits with 1 if the run crashes, reaches a limit, or meets an instruction that cannot be
    emulated.
    """
    lines: list[str] = []

    def describe(source: Source, name: str) -> Record:
        steps = list(source.steps(name))
        index = step_index(steps, step or LAST)
        trace, code = StepRunner(lambda: source, name).run(step_to_run(steps, index), args), steps[index].function
        lines[:] = [f"{file}: {short_name(name)}({trace.args}), {step_title(steps, index)}"]
        lines.extend(() if as_json else (f"  {line}" for line in trace_lines(trace, code, with_instructions)))
        return {"step": step_label(steps, index), **trace_record(trace, code, with_instructions and as_json)}

    def failed(record: Record) -> bool:
        return record["ending"] not in (Stop.RETURNED, Stop.EXITED)

    report([file], options, function, as_json, describe, lambda _: lines, failed, skipped_on=ArgumentsError)
