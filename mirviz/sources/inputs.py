"""What the user gives: an input, and the options to run it with."""

import os
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from pathlib import Path

from mirviz import files
from mirviz.llvm.logs.dump_directory import read_dump_directory
from mirviz.mir import Function
from mirviz.passes import PASSES, Settings, default_passes, with_allocator
from mirviz.passes.edit import Outcome
from mirviz.timeline.allocators import LLVM_ALLOCATORS, REWRITER
from mirviz.timeline.step import INPUT
from mirviz.timeline.step_names import LAST

#: Stands before the name of one of llc's passes, in a list of passes.
LLC_PREFIX = "llc:"


@dataclass(frozen=True)
class Input:
    """A file, or bytes that came another way: pasted, piped, or kept in a workspace."""

    name: str
    data: bytes | None = field(default=None, repr=False)

    @property
    def path(self) -> Path | None:
        return Path(self.name) if self.data is None else None

    def read(self) -> bytes:
        if self.data is not None:
            return self.data
        is_folder = os.path.isdir(self.name)  # noqa: PTH112 (this never raises)
        return read_dump_directory(Path(self.name)) if is_folder else files.read_bytes(Path(self.name))

    @property
    def identities(self) -> tuple[Path | bytes, ...]:
        """The path and contents by which `OutputFile` knows this input. Edited data keeps its file's name."""
        return (Path(self.name),) if self.data is None else (Path(self.name), self.data)

    @property
    def folder(self) -> Path:
        return Path(self.name).absolute().parent


@dataclass(frozen=True)
class Options:
    """How an input is compiled, and which passes are run on it."""

    #: None means the input's own default.
    passes: tuple[str, ...] | None = None
    target: str | None = None
    settings: Settings = field(default_factory=Settings)
    llc: str | None = None
    clang: str | None = None
    #: The user's own flags: for clang if the input is C or C++, else for llc.
    flags: tuple[str, ...] = ()
    #: A script's own passes, with the names that stand for them in `passes`.
    own_passes: tuple[tuple[str, Callable[[Function, Settings], Outcome]], ...] = ()
    #: The one of `own_passes` that is the user's allocator. It takes the default allocator's place.
    allocator: str | None = None
    #: The file that defines it, which no result may be written over.
    allocator_file: Path | None = None
    #: The number of the test's RUN: line to follow, with all of its allowed flags.
    run: int | None = None
    #: Show the back end's IR passes as steps before selection.
    ir: bool = False

    def with_own_allocator(self, allocator: "Callable[..., object] | str | os.PathLike[str]") -> "Options":
        """Return the options with a user's allocator: a function, or a file's name with perhaps `:function`."""
        from mirviz.regalloc.own.allocator import OwnAllocator
        from mirviz.regalloc.own.function import AllocatorFile, AllocatorFunction

        code: AllocatorFile | AllocatorFunction
        if isinstance(allocator, str | os.PathLike):
            code = AllocatorFile.named(os.fspath(allocator))
        else:
            code = AllocatorFunction(allocator)
        name = own_step_name(code.name, dict(self.own_passes))
        passes = None if self.passes is None else with_allocator(self.passes, name)
        file = code.path if isinstance(code, AllocatorFile) else None
        return replace(
            self,
            passes=passes,
            own_passes=(*self.own_passes, (name, OwnAllocator(code))),
            allocator=name,
            allocator_file=file,
        )

    def passes_for(self, function: Function) -> tuple[str, ...]:
        """Return the list of passes to run on a function of a .mir file."""
        if self.passes is not None:
            return self.passes
        default = default_passes(function)
        return with_allocator(default, self.allocator) if default and self.allocator else default


def own_step_name(name: str, taken: Collection[str]) -> str:
    """Return the step's name for a user's function: its own, with a prefix if another pass has that."""
    name = re.sub(r"[\W_]+", "-", name).strip("-") or "pass"
    while name in (*PASSES, *LLVM_ALLOCATORS, REWRITER, INPUT, LAST, *taken) or name.isdecimal():
        name = f"my-{name}"
    return name


@dataclass(frozen=True)
class Unused:
    """Options or a file's flags that had no effect on a result. With no options, a note on the flags in use."""

    options: tuple[str, ...]
    reason: str
    from_run_line: bool = False
    #: They are not safe to take from a file, so the code may not be what the file's author gets.
    refused: bool = False

    def __str__(self) -> str:
        if not self.options:
            return self.reason
        return f"Not used{' from RUN:' if self.from_run_line else ':'} {' '.join(self.options)} ({self.reason})."
