"""The options that commands share."""

import functools
import os
import sys
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from mirviz import files
from mirviz.cli import TOOL_FLAGS
from mirviz.cli.status_line import set_status, status_hidden
from mirviz.errors import MirvizError, printable
from mirviz.output_file import OutputFile, Protected
from mirviz.passes import Settings
from mirviz.semantics.table_gaps import OFFER, unknown_target
from mirviz.sources import Input, Options, Unused
from mirviz.targets import from_triple
from mirviz.wording import split_names

Command = Callable[..., Any]
ALL_RUN_LINES = "all"

test_option = click.option(
    "--test",
    "test_command",
    metavar="CMD",
    help="A shell command that judges the code: each {} is an object file, and exit status 0 means good.",
)
function_option = click.option("--function", metavar="NAME", help="Only this function.")
step_option = click.option(
    "--step", metavar="PASS[:N]", help="The state after this pass (its Nth run, else its last), or input, or last."
)
ir_option = click.option("--ir", is_flag=True, help="Include the back end's IR passes, before selection.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print one line of JSON for each function.")

_PIPELINE = (
    click.option("--passes", metavar="A,B", help="The passes to run; llc:NAME is LLVM's own."),
    click.option(
        "--allocator", metavar="FILE.py[:NAME]", help="Allocate registers with a Python function of your own."
    ),
    click.option("--run", metavar="N", help="Compile a test as its Nth RUN: line does; 'all' for check and info."),
    click.option("--target", metavar="TRIPLE", help="A triple, or a name that `mirviz targets` lists."),
    click.option("--registers", metavar="K", type=click.IntRange(1), help="Hand out only K registers of each class."),
    click.option("--preserved", metavar="N", type=click.IntRange(0), help="How many of the K survive calls."),
    click.option(
        "--textbook/--no-textbook",
        default=None,
        help="Allocate an exercise as a textbook does; the default for three-address code.",
    ),
    click.option("--register-rich", is_flag=True, help="Hoist addresses, and past calls, as if registers were plenty."),
    click.option(
        "--rich-threshold",
        metavar="N",
        type=click.IntRange(0),
        default=Settings.rich_threshold,
        show_default=True,
        help="A target with this many general registers is rich.",
    ),
    click.option("--llc", metavar="PATH", help="The llc to run, instead of the newest one found; or 'embedded'."),
    click.option("--clang", metavar="PATH", help="The clang to run, instead of the newest one found."),
)


def pipeline_options(command: Command) -> Command:
    """Add the options that say how an input is compiled, and pass them to the command as one `options`."""

    @functools.wraps(command)
    def with_options(passes: str | None, target: str | None, llc: str | None, clang: str | None, **rest: Any) -> Any:
        settings = Settings(**{each.name: rest.pop(each.name) for each in fields(Settings) if each.name in rest})
        names = None if passes is None else split_names(passes)
        if target and not from_triple(target).known:
            click.echo(printable(f"{unknown_target(repr(target))}. {OFFER}"), err=True)
        flags = click.get_current_context().meta.get(TOOL_FLAGS, ())
        run, ir = _run_number(rest.pop("run")), rest.pop("ir", False)
        options, allocator = Options(names, target, settings, llc, clang, flags, run=run, ir=ir), rest.pop("allocator")
        return command(options=options if allocator is None else options.with_own_allocator(allocator), **rest)

    return functools.reduce(lambda wrapped, option: option(wrapped), reversed(_PIPELINE), with_options)


def _run_number(value: str | None) -> int | None:
    context = click.get_current_context()
    if value is None or (value == ALL_RUN_LINES and context.command.name in ("check", "info")):
        return None
    if not (value.isascii() and value.isdecimal() and len(value) < 10 and int(value)):
        raise click.BadParameter(
            "give a RUN: line's number, from 1; only check and info take 'all'", param_hint="'--run'"
        )
    return int(value)


def print_unused(unused: Iterable[Unused]) -> None:
    """Print the notes on unused options to standard error, for a command whose result is a file."""
    for each in unused:
        click.echo(printable(f"note: {each}"), err=True)


def input_named(name: str) -> Input:
    """Return the input that an argument names. A pipe is read at once, since it can be read only once."""
    set_status(f"Working on {name}")
    if name != "-":
        once = os.path.exists(name) and not os.path.isfile(name)  # noqa: PTH110, PTH113 (these never raise)
        once = once and not Path(name).is_dir()
        return Input(name, files.read_bytes(Path(name)) if once else None)
    if not sys.stdin:
        raise MirvizError("standard input is closed", name)
    with status_hidden() if sys.stdin.isatty() else nullcontext():
        return Input(name, files.read_stream(sys.stdin.buffer, name))


def output_named(name: str, inputs: Iterable[Protected]) -> OutputFile | None:
    """Return the file that an argument names, or None for standard output."""
    return None if name == "-" else OutputFile(Path(name), inputs)


def write_output(output: OutputFile | None, data: bytes) -> None:
    if output:
        output.write(data)
    else:
        click.echo(printable(files.decode(data)) if sys.stdout.isatty() else data, nl=False)
