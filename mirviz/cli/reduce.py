"""`mirviz reduce`: shrink a failing input."""

import signal
from contextlib import closing
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from mirviz.checks.user_test.command import named_files
from mirviz.cli.options import (
    function_option,
    input_named,
    output_named,
    pipeline_options,
    say_unused,
    test_option,
    write_output,
)
from mirviz.errors import printable
from mirviz.output_file import write_or_keep_both
from mirviz.project.failures.reduction import reduce_failure
from mirviz.project.input_files import input_files
from mirviz.project.runs import open_run
from mirviz.sources import Options

_INTERRUPTED = 130


@click.command("reduce")
@click.argument("file")
@click.option("-o", "--output", metavar="OUT", required=True, help="Where to write the test; - for standard output.")
@function_option
@test_option
@pipeline_options
def command(file: str, output: str, function: str | None, test_command: str | None, options: Options) -> None:
    """Shrink a failing input with llvm-reduce, to a test that fails the same way.

    A .mir file stays MIR, and anything else becomes IR. A miscompile stays one of the same pass. Ctrl+C stops early
    and keeps the smallest so far.
    """
    origin = input_named(file)
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    source = open_run(origin, options)
    destination = output_named(output, chain(named_files(test_command), input_files(source)))
    # The test's RUN: lines are tried in turn, and the result's own says which flags it needs.
    say_unused(each for each in source.unused(function, verifying=True) if not each.from_run_line)
    test, state, status = "", "", 0
    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        TemporaryDirectory(prefix="mirviz-") as folder,
        Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar,
        closing(reduce_failure(origin, options, function, Path(folder), test_command)) as reports,
    ):
        task = bar.add_task("Compiling")
        try:
            for report in reports:
                state = report.state
                bar.update(task, description=state)
                if not report.tries:
                    console.print(printable(f"{file} fails in {report.symptom}"))
                elif report.text and not console.is_terminal:
                    console.print(state)
                test = report.text or test
        except KeyboardInterrupt:
            status = _INTERRUPTED
        finally:
            signal.signal(signal.SIGTERM, usual)
    if test:
        if destination:
            output = str(write_or_keep_both(destination, test.encode()))
        else:
            write_output(None, test.encode())
        console.print(f"{'Stopped early. ' * bool(status)}Wrote {output}: {state}")
    click.get_current_context().exit(status)
