"""`mirviz open`: start the window."""

import click

from mirviz.cli.options import function_option, input_named, ir_option, pipeline_options, print_unused, step_option
from mirviz.project.opening import Request
from mirviz.sources import Options, Unused


@click.command("open")
@click.argument("file", required=False)
@function_option
@step_option
@pipeline_options
@ir_option
def command(file: str | None, function: str | None, step: str | None, options: Options) -> None:
    """Open the window, on FILE or on the samples. The word `open` may be left out."""
    from mirviz.app.launch import launch  # no other command needs the window

    if not file and (function or step or options != Options()):
        print_unused([Unused(("the options",), "they are for FILE, and none is given; Ctrl+, sets llc and clang")])
    request = Request(input_named(file), options, function, step) if file else None
    click.get_current_context().exit(launch(request))
