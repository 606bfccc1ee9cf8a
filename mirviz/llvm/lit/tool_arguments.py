"""Decide which tools a RUN: line may start, and with which arguments.

Every tool has an allow-list. A flag's value is always joined to the flag, since LLVM reads a word that begins with `@`
as a file of further options.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from mirviz.errors import MirvizError
from mirviz.llvm.lit.llc_commands import llc_command
from mirviz.llvm.lit.shell import ShellCommand
from mirviz.llvm.run import flags


class RefusedError(MirvizError):
    """A RUN: line asks for something that an opened file may not do."""

    refused_flags: tuple[str, ...] = ()


class ToolArguments(NamedTuple):
    flags: tuple[str, ...]
    #: The files that the tool reads, each with the prefix that introduces it. `-` is standard input.
    inputs: tuple[tuple[str, str], ...]
    #: The file that it writes with `-o`.
    output: str | None = None


class _Grammar(NamedTuple):
    switches: str
    #: The options that take a value, which is a name or a pattern.
    with_value: str


_OBJECT_SWITCHES = (
    r"all|(?:file|section|program|private|all)-headers?|headers|sections|section-data|section-symbols|symbols|syms"
    r"|section-relocations|relocations|relocs?|expand-relocs|notes|unwind|unwind-info|codeview|addrsig|cg-profile"
    r"|stackmap|section-groups|bb-addr-map|arch-specific|macho|demangle|wide"
)
_OBJECT_READER = _Grammar(f"[aghlnrsStuAW]+|{_OBJECT_SWITCHES}", "hex-dump|string-dump|elf-output-style|x|p")
#: LLVM's tools other than llc. They only read their input and print.
READERS = {
    "FileCheck": _Grammar(
        r"allow-empty|allow-unused-prefixes|allow-deprecated-dag-overlap|enable-var-scope|ignore-case|match-full-lines"
        r"|strict-whitespace|vv?",
        r"check-prefix(?:es)?|comment-prefixes|implicit-check-not|dump-input(?:-context|-filter)?|D",
    ),
    "llvm-dwarfdump": _Grammar(
        r"[acipv]|all|verbose|verify|statistics|diff|regex|eh-frame|show-(?:children|form|parents)|(?:debug|apple)-[a-z-]+",
        "name|n|find|lookup",
    ),
    "llvm-objdump": _Grammar(
        rf"[dDhrstz]+|disassemble|disassemble-all|(?:no-)?print-imm-hex|no-show-raw-insn|no-leading-addr"
        rf"|symbolize-operands|full-contents|fault-map-section|{_OBJECT_SWITCHES}",
        "triple|mattr|mcpu|section|j|dwarf|disassemble-symbols|x86-asm-syntax",
    ),
    "llvm-readobj": _OBJECT_READER,
    "llvm-readelf": _OBJECT_READER,
}


def llc_arguments(command: ShellCommand, trusted: Sequence[str], added: Sequence[str]) -> ToolArguments:
    """`trusted` are the flags that the user gave too, and `added` those of them that go on every line."""
    llc = llc_command(command)
    _refuse("llc", [flag for flag in flags.filter_flags(llc.flags).refused if flag not in trusted])
    _refuse("llc", [f"-x {llc.language}"] if llc.language not in (None, "ir", "mir") else [])
    language = (f"-x={llc.language}",) if llc.language else ()
    inputs = tuple(("", name) for name in llc.inputs)
    return ToolArguments((*flags.overridden(llc.flags, added), *language), inputs, llc.output)


def opt_arguments(command: ShellCommand, trusted: Sequence[str]) -> ToolArguments:
    """opt shares LLVM's options with llc, and adds a few of its own."""
    opt, own = llc_command(command), (*trusted, "-S", "-disable-output")
    _refuse("opt", [flag for flag in flags.filter_flags(opt.flags).refused if flag not in own])
    return ToolArguments(opt.flags, tuple(("", name) for name in opt.inputs), opt.output)


def reader_arguments(command: ShellCommand) -> ToolArguments:
    grammar = READERS[command.program]
    taken, inputs, refused = [], [], []
    words = iter(command.words[1:])
    for word in words:
        name, equals, value = word.lstrip("-").partition("=")
        if word == "-" or not word.startswith(("-", "@")):
            inputs.append(("", word))
        elif word.startswith("@"):
            refused.append(word)
        elif command.program == "FileCheck" and name == "input-file":
            inputs.append(("--input-file=", value if equals else next(words, "")))
        elif command.program == "FileCheck" and re.match("-D.", word):
            taken.append(word)
        elif re.fullmatch(grammar.with_value, name):
            joint = "" if word in ("-D", "-j", "-x", "-p") else "="
            taken.append(word if equals else word + joint + next(words, ""))
        elif re.fullmatch(grammar.switches, name) and re.fullmatch(r"\w*", value):
            taken.append(word)
        else:
            refused.append(word)
    _refuse(command.program, refused)
    return ToolArguments(tuple(taken), tuple(inputs))


def _refuse(program: str, refused: Sequence[str]) -> None:
    if refused:
        advice = "; give that after -- to allow it" if program in ("llc", "opt") else ""
        error = RefusedError(f"mirviz does not pass {' '.join(refused)} from a file to {program}{advice}")
        error.refused_flags = tuple(refused)
        raise error
