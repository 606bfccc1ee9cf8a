"""Find the llc commands in a test's RUN: lines, and tell their flags from their files."""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from mirviz.errors import MirvizError
from mirviz.llvm import flags
from mirviz.llvm.lit.conditions import Features
from mirviz.llvm.lit.script import run_directives
from mirviz.llvm.lit.shell import ShellCommand

TEST = "%s"


class LlcCommand(NamedTuple):
    #: All but the input, `-o` and `-x`, whether or not they are allowed.
    flags: tuple[str, ...]
    #: The files that it names as input.
    inputs: tuple[str, ...]
    output: str | None
    language: str | None
    #: The file that standard input is redirected from.
    redirected: str | None

    @property
    def reads(self) -> str:
        """The file that is compiled, or `-` for a pipe."""
        return next((name for name in self.inputs if name != "-"), self.redirected or "-")


def llc_command(command: ShellCommand) -> LlcCommand:
    own, inputs = [], []
    values: dict[str, str] = {}
    words = flags.with_values_attached(command.words[1:])
    for word in words:
        name, equals, value = word.lstrip("-").partition("=")
        if word == "-" or not word.startswith(("-", "@")):
            inputs.append(word)
        elif name in ("o", "x"):
            values[name] = value if equals else next(words, "")
        elif word == "-o-":
            values["o"] = "-"
        else:
            own.append(word)
    redirected = next((file for operator, file in command.redirects if operator == "<"), None)
    return LlcCommand(tuple(own), tuple(inputs), values.get("o"), values.get("x"), redirected)


def llc_commands(lines: Iterable[str], on_the_test: bool = True) -> list[tuple[str, ...]]:
    """Return the flags of each llc that the RUN: lines start on the test itself, or else on other input."""
    found, features = [], Features(None)
    for directive in run_directives("\n".join(f"RUN: {line}" for line in lines)):
        with suppress(MirvizError):
            for llc in (llc_command(each) for each in directive.commands(features) if each.program == "llc"):
                if (TEST in (*llc.inputs, llc.reads)) == on_the_test:
                    found.append(llc.flags)
    return list(dict.fromkeys(found))


def llc_runs(lines: Iterable[str]) -> list[tuple[str, ...]]:
    """Return the flags to take from each RUN: line that starts llc on the test itself."""
    return list(dict.fromkeys(map(flags.code_flags, llc_commands(lines))))
