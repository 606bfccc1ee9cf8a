"""Run one of LLVM's regression tests from Python."""

import os
from collections.abc import Iterable

from mirviz import files
from mirviz.llvm.lit.script import run_directives
from mirviz.llvm.lit.verdicts import RunVerdict, run_verdicts
from mirviz.llvm.run.flags import typed_flags
from mirviz.sources import Input

File = str | os.PathLike[str]


def run_lines(file: File) -> list[str]:
    """Return a test's RUN: lines, with their continuations joined. `load(file, run=1)` follows the first."""
    return [each.text for each in run_directives(files.decode(Input(os.fspath(file)).read()))]


def run_test(file: File, *, llc: File | None = None, flags: str | Iterable[str] = ()) -> list[RunVerdict]:
    """Run each of a test's RUN: lines through FileCheck, as `mirviz check --run all` does."""
    name, own = os.fspath(file), typed_flags(flags) if isinstance(flags, str) else tuple(flags)
    return list(run_verdicts(name, Input(name).read(), None if llc is None else os.fspath(llc), own))
