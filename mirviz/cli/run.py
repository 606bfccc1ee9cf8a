import click

from mirviz.cli.options import function_option, input_named, pipeline_options, step_option, write_output
from mirviz.sources import Options, open_source
from mirviz.timeline.choose import LAST


@click.command("run")
@click.argument("file")
@click.option("-o", "--output", metavar="OUT", default="-", help="Where to write; standard output by default.")
@function_option
@step_option
@pipeline_options
def command(file: str, output: str, function: str | None, step: str | None, options: Options) -> None:
    """Run passes and write the resulting .mir file.

    With --function, the other functions are written as they were.
    """
    source = open_source(input_named(file), options)
    data = source.to_mir(source.names(function), step or LAST).encode()
    write_output(output, data)
