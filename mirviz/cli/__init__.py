"""The `mirviz` command. Each subcommand is a module with a `command`, imported only when it is used."""

import atexit
import gc
import io
import os
import signal
import sys
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from mirviz.cli.status_line import status_shown
from mirviz.errors import MirvizError
from mirviz.llvm.run.clang_flags import SOURCE_SUFFIXES, is_compiler, read_command

COMMANDS = ("open", "info", "steps", "run", "exec", "defs", "stats", "check", "compare", "reduce", "export", "targets")
#: Where the words after `--` are kept, in click's context.
TOOL_FLAGS = "mirviz.flags"


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in COMMANDS else None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        args = _with_compile_command(args)
        if "--" in args:
            args, ctx.meta[TOOL_FLAGS] = args[: args.index("--")], tuple(args[args.index("--") + 1 :])
        if not args or args[0] not in (*COMMANDS, "--help", "-h", "--version"):
            if args and args[0].isalpha() and not Path(args[0]).exists():
                raise click.UsageError(f"'{args[0]}' is neither a file nor a command: {', '.join(COMMANDS)}", ctx)
            args = ["open", *args]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except MirvizError as error:
            click.echo(error.report, err=True)
        except MemoryError:
            click.echo("mirviz ran out of memory; choose one function with --function, or cut the input down", err=True)
        except BrokenPipeError:  # a reader such as `head` has seen enough, and click leaves quietly
            raise
        except OSError as error:
            click.echo(MirvizError(error.strerror or str(error), error.filename or "cannot write output"), err=True)
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python would try again as it leaves
        raise click.exceptions.Exit(2)


def _with_compile_command(args: list[str]) -> list[str]:
    """Take `mirviz stats cc -c a.c` as `mirviz stats a.c -- cc -c a.c`."""
    starts = (at for at, word in enumerate(args) if is_compiler(word) and args[at - 1 : at] != ["--clang"])
    start = next((at for at in starts if args[at - 1 : at] != ["--function"]), None)
    if start is None or not (source := read_command(args[start:]).source):
        return args
    own = args[: args.index("--")] if "--" in args[:start] else args[:start]
    has_file = any(word == "-" or word.lower().endswith(SOURCE_SUFFIXES) for word in own)
    return [*own, *[str(source)] * (not has_file), "--", *(word for word in args[len(own) :] if word != "--")]


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="mirviz")
@click.pass_context
def main(context: click.Context) -> None:
    """See what LLVM's back end does to a function, one pass at a time.

    `mirviz [FILE]` opens the window. FILE is a .mir file, a log of llc, IR, C, a saved workspace, or - for standard
    input. Flags after -- go to llc, or to clang for C and C++. A whole compile command can stand for FILE.
    """
    # Reading makes millions of small objects and few cycles; collecting after every 700 would double the time.
    gc.set_threshold(10_000_000, 10, 100)
    # Freeing them one by one at the end would add a third.
    atexit.register(gc.freeze)
    if sys.stdout is None and context.invoked_subcommand != "open":
        # Python would drop all that is printed. Writing to this fails, so only a command that prints is an error.
        sys.stdout = os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if context.invoked_subcommand != "open":
        # Leaving in good order ends the compilers that were started, and leaves no half-written file.
        earlier = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        context.call_on_close(partial(signal.signal, signal.SIGTERM, earlier))
        context.with_resource(status_shown(f"mirviz {context.invoked_subcommand} is running"))
