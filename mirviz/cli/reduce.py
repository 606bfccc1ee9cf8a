"""`mirviz reduce`: shrink a failing input."""

import signal
import sys
from contextlib import closing
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from mirviz.checks.user_test.command import named_files
from mirviz.cli.options import (
    function_option,
    input_named,
    output_named,
    pipeline_options,
    print_unused,
    test_option,
    write_output,
)
from mirviz.cli.status_line import set_status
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
    source = open_run(origin, options)
    destination = output_named(output, chain(named_files(test_command), input_files(source)))
    # The test's RUN: lines are tried in turn, and the result's own says which flags it needs.
    print_unused(each for each in source.unused(function, verifying=True) if not each.from_run_line)
    test, state, status = "", "", 0
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        TemporaryDirectory(prefix="mirviz-") as folder,
        closing(reduce_failure(origin, options, function, Path(folder), test_command)) as reports,
    ):
        try:
            for report in reports:
                state = report.state
                set_status(state)
                if not report.tries:
                    click.echo(printable(f"{file} fails in {report.symptom}"), err=True)
                elif report.text and not (sys.stderr and sys.stderr.isatty()):
                    click.echo(state, err=True)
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
        click.echo(f"{'Stopped early. ' * bool(status)}Wrote {output}: {state}", err=True)
    click.get_current_context().exit(status)
