"""A command that compiles one input, and the flags that make it show its passes."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from mirviz import files
from mirviz.llvm.catalog import is_bookkeeping
from mirviz.llvm.logs import DUMP_END
from mirviz.llvm.logs.failure import Failure
from mirviz.llvm.logs.ir_dumps import SELECTED_BANNER, SELECTED_DUMP
from mirviz.llvm.logs.log import Log
from mirviz.llvm.logs.records import UNCHANGED, AssemblyRecord, Diagnostic, Dump, Record
from mirviz.llvm.logs.snapshots import SLOT_FLAGS, Snapshot, snapshots
from mirviz.llvm.run.embedded_run import EmbeddedRun
from mirviz.llvm.run.flags import chooses_passes, describes_target, filter_flags
from mirviz.llvm.run.process import CompilerRun
from mirviz.llvm.run.tools import Tool, output_of
from mirviz.mir.quoting import GLOBAL
from mirviz.processes import hang_seconds

#: Stopping at the first pass makes llc write the module back as text.
DISASSEMBLE = "-stop-before=pre-isel-intrinsic-lowering"
PRINT_CHANGED = "-print-changed"

_FIRST_WITH_PRINT_CHANGED = 16
_CLANG_LANGUAGES = ("c", "c++", "cl", "cpp-output", "c++-cpp-output")
_BACK_END_ALONE = ("-Xclang", "-disable-llvm-passes", "-Qunused-arguments")
_LINK_INPUT = ("-Xclang", "-mlink-bitcode-file", "-Xclang", "/dev/stdin", "-Wno-empty-translation-unit")
_DROPPABLE = re.compile(rf"\ndefine (?:internal|private|linkonce\w*) [^@\n]*{GLOBAL}(?:.*\)[^()]*( addrspace\(\d+\)))?")
_PREPROCESSED = {"c": "cpp-output", "c++": "c++-cpp-output"}
#: Whether clang can be given a part of a module in a way that names its values as the source does.
LINKS_PARTS = sys.platform != "win32"


@dataclass(frozen=True)
class Compiler:
    tool: Tool
    #: As `-x` takes it: `ir` and `mir` are llc's, the others clang's.
    language: str
    flags: tuple[str, ...]
    file: str
    #: The input, where it is not in a file.
    data: bytes | None = field(default=None, repr=False)
    #: The input is what clang made of the source with these flags, so only its back end is left to run.
    optimised: bool = False
    #: The optimised input is bitcode, which clang links into an empty source file.
    is_linked: bool = False

    @property
    def is_clang(self) -> bool:
        return self.language in _CLANG_LANGUAGES

    @property
    def uses_new_manager(self) -> bool:
        return any(re.fullmatch(r"--?enable-new-pm(?:=(?:1|true))?", flag) for flag in self.flags)

    def input_bytes(self) -> bytes:
        return files.read_bytes(Path(self.file)) if self.data is None else self.data

    def command(self, backend_flags: Iterable[str] = ()) -> tuple[str, ...]:
        file = "-" if self.data is not None else self.file
        if not self.is_clang:
            return (*self.tool.command, *self.flags, *backend_flags, "-x", self.language, file, "-o", "-")
        passed_on = (word for flag in backend_flags for word in ("-mllvm", flag))
        # A crash must leave no files, and ending the process must end the compilation.
        tidy = ("-fno-crash-diagnostics", "-fintegrated-cc1")
        if self.is_linked:  # as preprocessed code, so that no forced header is read
            empty = ("-x", _PREPROCESSED.get(self.language, self.language), os.devnull)
            return (
                self.tool.path,
                *_BACK_END_ALONE,
                *self.flags,
                *_LINK_INPUT,
                *tidy,
                *passed_on,
                "-S",
                *empty,
                "-o",
                "-",
            )
        reading = ("-x", "ir", *_BACK_END_ALONE) if self.optimised else ("-x", self.language)
        return (self.tool.path, *reading, *self.flags, *tidy, *passed_on, "-S", file, "-o", "-")

    def run(self, backend_flags: Sequence[str] = ()) -> CompilerRun:
        prints_ir = self.is_clang and not self.optimised and PRINT_CHANGED in backend_flags
        quicker = self.pass_filter if prints_ir else ()
        start = EmbeddedRun if self.tool.is_embedded else CompilerRun
        if self._runs_in_empty_folder:
            anywhere = replace(self, file=str(Path(self.file).absolute()))
            return start(anywhere.command(backend_flags), self.data, in_empty_folder=True)
        return start(self.command((*backend_flags, *quicker)), self.data)

    @property
    def _runs_in_empty_folder(self) -> bool:
        """Whether some flag might write a file unasked. A flag that only the user can give may name a relative path."""
        unusual = any(not describes_target(flag) for flag in self.flags)
        return unusual and not self.is_clang and not filter_flags(self.flags).refused

    @cached_property
    def pass_filter(self) -> tuple[str, ...]:
        """The flag that limits -print-changed to the back end's passes that may change code. It changes no dump.

        LLVM prints the function to a string before and after each pass that it compares. A third of that time is for
        analyses, and for clang most is for its IR passes. The empty name stands for the passes that have none.
        """
        names = [name for name in self._back_end_passes if not is_bookkeeping("", name)]
        return (f"-filter-passes=,{','.join(names)}",) if names else ()

    @cached_property
    def _back_end_passes(self) -> list[str]:
        """Clang lists them for an empty input. llc needs the target from its own, which should be small."""
        with (replace(self, data=b"") if self.is_clang else self).run(["-debug-pass=Arguments"]) as run:
            run.wait()
        names = re.findall(r" -([\w.-]+)", " ".join(re.findall(r"Pass Arguments:(.*)", files.decode(run.log[:]))))
        return list(dict.fromkeys(names)) if "finalize-isel" in names else []

    def ir_printing(self) -> tuple[str, ...]:
        """Return the flags that show the IR around each of the back end's passes, and not the optimiser's."""
        if not (self.is_clang and not self.optimised and (names := self._back_end_passes)):
            return ("-print-before-all", "-print-after-all")
        early = ",".join(names[: names.index("finalize-isel") + 1])
        return (f"-print-before={early}", f"-print-after={early}")

    def output(self, *backend_flags: str) -> str:
        with self.run(backend_flags) as run:
            run.wait()
            if run.failed:
                raise run.error(self.file)
            return run.output

    def with_flags(self, *flags: str) -> "Compiler":
        return replace(self, flags=(*self.flags, *flags))

    def with_ir(self, ir: str) -> "Compiler":
        """Return the same back end with other IR as its input."""
        return replace(self, data=ir.encode(errors="surrogateescape"), optimised=self.is_clang, is_linked=False)

    def with_part(self, ir: str) -> "Compiler":
        """Return `with_ir`, in a form whose dumps read as those of the source do.

        Given IR, clang keeps the names that its back end makes up for values and blocks, and so numbers the others
        differently. Given a source file to link the IR into, it does not.
        """
        plain = self.with_ir(ir)
        if not (self.is_clang and LINKS_PARTS):
            return plain
        writing = ("-c", "-emit-llvm", "-Xclang", "-emit-llvm-uselists", "-fno-crash-diagnostics", "-", "-o", "-")
        command = (self.tool.path, "-x", "ir", *_BACK_END_ALONE, *self.flags, *writing)
        kept = (ir + _naming_all_functions(ir)).encode(errors="surrogateescape")
        return replace(plain, data=output_of(command, kept, hang_seconds()) or b"", is_linked=True)

    def without(self, is_dropped: Callable[[str], bool]) -> "Compiler":
        """Return this without some flags of the back end, and without the `-mllvm` that passes each on."""
        dropped = {index for index, flag in enumerate(self.flags) if is_dropped(flag)}
        dropped |= {index - 1 for index in dropped if self.flags[index - 1 : index] == ("-mllvm",)}
        return replace(self, flags=tuple(flag for index, flag in enumerate(self.flags) if index not in dropped))

    def without_pipeline(self) -> "Compiler":
        """Without the flags that say where to start and stop."""
        return self.without(chooses_passes)

    def without_stop(self) -> "Compiler":
        return self.without(lambda flag: flag.lstrip("-").startswith("stop-"))

    def printing(self) -> tuple[str, ...]:
        """The flags that show every pass. Only -print-before and -print-after give slot indexes."""
        if 0 < self.tool.release < _FIRST_WITH_PRINT_CHANGED:
            return ("-print-after-all",)
        own = any(re.match(r"--?print-changed", flag) for flag in self.flags)
        return (*(() if own else (PRINT_CHANGED,)), *SLOT_FLAGS)


def _naming_all_functions(ir: str) -> str:
    """Return IR that makes no code, and keeps the linker from dropping the functions that nothing refers to."""
    return "".join(
        f'@"mirviz {index}" = constant ptr{space} @{name}, section "llvm.metadata"\n'
        for index, (name, space) in enumerate(_DROPPABLE.findall(ir))
    )


def print_filter_flags(names: Sequence[str]) -> tuple[str, ...]:
    """The flag that keeps other functions out of the log. It cannot spell a name with a comma."""
    spelled = all(name and "," not in name for name in names)
    return (f"-filter-print-funcs={','.join(names)}",) if spelled else ()


def pointer_flags(llc: Tool, ir: str) -> tuple[str, ...]:
    """Return the flag without which LLVM 14 cannot read the type `ptr`."""
    return ("-opaque-pointers",) if re.search(r"[ (]ptr [%@a-z]", ir) and llc.release == 14 else ()


def reads_as_flag(file: str) -> bool:
    """LLVM would take such a name for an option, or for a file of options."""
    return file.startswith(("-", "@")) or Path(file).name.startswith("@")


def without_retired_keys(mir: str) -> str:
    """Earlier releases wrote these keys in every function, and LLVM 22 refuses them. Lines keep their numbers."""
    return re.sub(r"(?m)^(?: +(?:save|restore)Point: +''|hasEHCatchret: +false)$", "", mir)


def stream_snapshots(
    run: CompilerRun, name: str, start: str, take_ir: Callable[[bytes], object] = len
) -> Iterator[Snapshot]:
    """One function's snapshots, each as soon as the compiler has moved on from it.

    `take_ir` is given the dump of `-print-isel-input`, which is then no part of the log.
    """
    return snapshots(_with_ending(_with_doubts(_arriving(run, name, take_ir)), run, name), name, start)


def recorded_snapshots(run: CompilerRun, log: Log, name: str, start: str = "") -> Iterator[Snapshot]:
    """One function's snapshots from a run that has ended."""
    return snapshots(_with_ending(log.records(name), run, name), name, start)


def _arriving(run: CompilerRun, name: str, take_ir: Callable[[bytes], object]) -> Iterator[Record]:
    pending = bytearray()
    for chunk in run.chunks():
        searched = max(0, pending.rfind(b"\n"))
        pending += chunk
        closing, unchanged = pending.rfind(DUMP_END, searched), pending.rfind(UNCHANGED + b"\n", searched)
        if (last := max(closing, unchanged)) >= 0 and (end := pending.find(b"\n", last)) >= 0:
            yield from Log(_without_ir(bytes(pending[:end]), take_ir)).records(name)
            del pending[:end]
    yield from Log(_without_ir(bytes(pending), take_ir)).records(name)


def _without_ir(text: bytes, take_ir: Callable[[bytes], object]) -> bytes:
    if SELECTED_BANNER not in text:
        return text
    take_ir(text)
    return SELECTED_DUMP.sub(b"\n", text)


def _with_doubts(records: Iterable[Record]) -> Iterator[Record]:
    """An error before the first dump may be about a function that was kept out of the log."""
    begun = False
    for record in records:
        begun |= isinstance(record, Dump)
        if isinstance(record, Diagnostic) and not begun and "in function" not in record.text:
            record = record._replace(text=f"{record.text} (here or in an earlier function)")
        yield record


def _with_ending(records: Iterable[Record], run: CompilerRun, name: str) -> Iterator[Record]:
    """Add what the log cannot say: the assembly, or that the compiler hung, was killed, or failed without a trace."""
    failure = None
    for record in records:
        if isinstance(record, Failure):
            failure = record
        else:
            yield record
    if run.failed and failure:
        yield replace(failure, message=run.stopped or failure.message or run.ending)
    elif run.failed:
        yield Failure(run.message)
    elif assembly := run.assembly.get(name.removeprefix("\x01")):
        yield AssemblyRecord(assembly)
