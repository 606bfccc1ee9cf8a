"""Find the llc commands in a test's RUN: lines, and tell their flags from their files."""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from mirviz import files
from mirviz.errors import MirvizError
from mirviz.llvm.lit.conditions import Features
from mirviz.llvm.lit.script import numbered_directive, run_directives
from mirviz.llvm.lit.shell import ShellCommand
from mirviz.llvm.lit.split_file import split_parts
from mirviz.llvm.run import flags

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


class Compilation(NamedTuple):
    llc: LlcCommand
    #: The name of the part that `split-file` cut out for it; empty if it compiles the whole test.
    part: str
    data: bytes


def compilation_of(test: bytes, number: int, features: Features) -> Compilation:
    """Return the llc command whose output a RUN: line is about. Raises `MirvizError` if there is none to follow."""
    text = files.decode(test)
    directive = numbered_directive(text, number)
    commands = directive.commands(features)
    # A line with no llc may check the file that an earlier line wrote.
    for earlier in reversed(run_directives(text)[: number - 1] if "%t" in directive.text else ()):
        if not any(command.program == "llc" for command in commands):
            commands = earlier.commands(features)
    compilers = [llc_command(command) for command in commands if command.program == "llc"]
    if len(compilers) == 1:
        llc = compilers[0]
        if llc.reads == TEST or (llc.reads == "-" and [each.words for each in commands[:1]] == [["cat", TEST]]):
            return Compilation(llc, "", test)
        parts = split_parts(test, leading_lines=True) if "split-file" in text else {}
        if part := next((name for name in parts if name in (llc.reads, llc.reads.partition("/")[2])), None):
            return Compilation(llc, part, parts[part])
    reason = {0: "does not run llc", 1: "does not run llc on the test itself"}.get(len(compilers), "runs llc twice")
    raise MirvizError(f"RUN: line {number} {reason}, so it has no passes to show", line=directive.line)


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
