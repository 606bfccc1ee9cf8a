"""`mirviz run`: run passes, and write the result as a .mir file."""

from pathlib import Path

import click

from mirviz.cli.options import (
    function_option,
    input_named,
    output_named,
    pipeline_options,
    print_unused,
    step_option,
    write_output,
)
from mirviz.cli.report import unused_at
from mirviz.project.input_files import input_files, is_own_mir_file, replace_own_mir_file
from mirviz.project.runs import open_run
from mirviz.sources import Options, Unused
from mirviz.sources.dump_source import DumpSource
from mirviz.timeline.step_names import LAST


@click.command("run")
@click.argument("file")
@click.option("-o", "--output", metavar="OUT", default="-", help="Where to write; standard output by default.")
@function_option
@step_option
@pipeline_options
def command(file: str, output: str, function: str | None, step: str | None, options: Options) -> None:
    """Run passes and write the resulting .mir file.

    With --function, the other functions are written as they were. A .mir file may be its own OUT if that loses none
    of its comments or other text.
    """
    origin = input_named(file)
    original = origin.read()
    source = open_run(origin, options)
    names = source.names(function)
    print_unused(unused_at(source, function, step or LAST))
    if function and len(source.entries) > 1 and isinstance(source, DumpSource):
        print_unused([Unused(("--function",), "llc cannot stop one function alone, so all are at this step")])
    if output != "-" and is_own_mir_file(source, Path(output)):
        replace_own_mir_file(source, Path(output), original, source.to_mir(names, step or LAST), names)
    else:
        destination = output_named(output, input_files(source))
        write_output(destination, source.to_mir(names, step or LAST).encode())
