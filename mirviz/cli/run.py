from pathlib import Path

import click

from mirviz.cli.options import function_option, input_named, output_named, pipeline_options, step_option, write_output
from mirviz.sources import Options, open_source
from mirviz.sources.input_files import input_files, is_own_mir_file, replace_own_mir_file
from mirviz.timeline.choose import LAST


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
    source = open_source(origin, options)
    names = source.names(function)
    if output != "-" and is_own_mir_file(source, Path(output)):
        replace_own_mir_file(source, Path(output), original, source.to_mir(names, step or LAST), names)
    else:
        destination = output_named(output, input_files(source))
        write_output(destination, source.to_mir(names, step or LAST).encode())
