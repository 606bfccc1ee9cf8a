"""Choose clang's flags for a source file: from a pasted compile command, or from its project and then the user."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from mirviz import files
from mirviz.llvm.run.clang_flags import read_command
from mirviz.llvm.run.compiler import Compiler
from mirviz.llvm.run.flags import names_target, refused_flags_of, triple_for
from mirviz.llvm.run.tools import find
from mirviz.processes import join_command
from mirviz.sources.compile_database import DatabaseEntry, find_entry
from mirviz.sources.inputs import Input, Options, Unused
from mirviz.sources.languages import Language
from mirviz.sources.unused import NOT_FROM_A_FILE, unused_records

_Flags = Sequence[tuple[str, ...]]
_REJECTED = re.compile(
    r"error: (?:unknown argument:?|unsupported option|unsupported argument '[^']*' to option) '([^']+)'"
)


class SourceFlags(NamedTuple):
    #: The given options, with the flags that clang is run with.
    options: Options
    language: Language
    notes: tuple[Unused, ...]


def choose_flags(origin: Input, options: Options, language: Language) -> SourceFlags:
    own = read_command(options.flags)
    entry = find_entry(origin.path) if origin.path and not own.compiler else None
    notes = list(_entry_notes(entry)) if entry else []
    project = entry.command if entry else None
    command = own if own.compiler else project
    taken: _Flags = command.flags if command else ()
    if project:
        refused = refused_flags_of(project)
        notes += unused_records(map(join_command, refused), NOT_FROM_A_FILE)
        taken = [flag for flag in taken if flag not in refused and not (options.target and names_target(flag[0]))]
    named = Language(own.language or (project.language if project else "") or language)
    language = language if language is Language.OPENCL else named
    if taken:
        rejected = _rejected_flags(taken, options, language)
        notes += unused_records(map(join_command, rejected), "this clang does not know it for this target")
        taken = [flag for flag in taken if flag not in rejected]
    if own.compiler:
        notes.append(Unused((own.compiler,), "mirviz runs its own choice of clang; --clang names another"))
    link_time = (*own.link_time, *(project.link_time if project else ()))
    notes += unused_records(link_time, "this is the code without link-time optimisation, which may change it")
    flags = tuple(chain(*taken, *(() if own.compiler else own.flags)))
    if command and options.passes is None and not any(flag.startswith("-O") for flag in flags):
        flags = ("-O0", *flags)
        notes.append(Unused((), "The command has no -O flag, so this is the code of -O0."))
    return SourceFlags(replace(options, flags=flags), language, tuple(notes))


def _entry_notes(entry: DatabaseEntry) -> Iterator[Unused]:
    if entry.command is None:
        yield Unused((str(entry.database),), "it has no command for this file")
    else:
        which = f", from the first of its {entry.commands} commands for this file" * (entry.commands > 1)
        yield Unused((), f"The flags come from {entry.database}{which}.")


def _rejected_flags(flags: _Flags, options: Options, language: Language) -> _Flags:
    """Return the flags that clang's driver refuses, as it does many of GCC's."""
    target = [f"--target={triple_for(options.target)}"] if options.target else []
    words = (*target, *chain(*flags), "-###")
    with Compiler(find("clang", options.clang), language, words, "-", b"").run() as run:
        run.wait()
    names = _REJECTED.findall(files.decode(run.log[:]))
    return [
        flag
        for flag in flags
        if any(flag[0] == name or (name[-1] == "=" and flag[0].startswith(name)) for name in names)
    ]
