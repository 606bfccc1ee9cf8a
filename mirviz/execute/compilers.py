"""Compile IR to an object file, with the user's llc or the embedded LLVM."""

import os
import re
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from mirviz.execute.elf import ObjectFile, read_object
from mirviz.execute.harness import harness_ir
from mirviz.execute.outcome import CompilerKilledError, NotRunnableError
from mirviz.ir.module import GLOBAL, IrModule
from mirviz.ir.types import NAME, split_operands
from mirviz.llvm.run import embedded
from mirviz.llvm.run.compiler import Compiler
from mirviz.llvm.run.flags import chooses_passes, overridden, value_of
from mirviz.llvm.run.tools import EMBEDDED_NAME, Tool, embedded_cannot_read_mir
from mirviz.processes import KILLED, was_killed

_TIMEOUT_SECONDS = 600
#: The options that say what the code is for, and not how it is made.
_TARGET_OPTIONS = (
    *("mtriple", "march", "mcpu", "mattr", "target-abi", "float-abi", "relocation-model", "code-model"),
    *("frame-pointer", "exception-model"),
)
_TARGET_SWITCHES = ("tailcallopt", "opaque-pointers")
_DEFINITION = re.compile(
    rf"^([ \t]*(?:define|@{NAME} =) )((?:private|internal) )?((?:weak|weak_odr|linkonce|linkonce_odr|common) )?"
    r"(dso_local )?(?!hidden|protected|external|extern_weak|available_externally|appending|dll)(?:default )?",
    re.MULTILINE,
)


def export_symbols(text: str) -> str:
    """Make the local functions and globals of IR or MIR hidden ones, and name the numbered ones.

    The instructions stay the same, but each relocation then names its symbol, which `link` needs.
    """

    def export(found: re.Match[str]) -> str:
        is_local = found[2] or (found[4] and not found[3])
        return f"{found[1]}hidden " if is_local else found[0]

    if "uselistorder" in text:  # it would no longer fit once a use is added or removed
        text = re.sub(r"(?m)^ *uselistorder.*\n", "", text)
    if re.search(r"@\d+(?: =|\()", text):
        text = re.sub(r'"[^"\n]*"|@(\d+)\b', lambda found: f"@__unnamed.{found[1]}" if found[1] else found[0], text)
    return _DEFINITION.sub(export, GLOBAL.sub(_with_own_section, text) if "sub (" in text else text)


def _with_own_section(found: re.Match[str]) -> str:
    """Move a table of distances between globals away from them, or the assembler would work those out itself."""
    if "sub (" not in found[4] or ', section "' in found[4] or found[3] not in ("global", "constant"):
        return found[0]
    value, *rest = split_operands(found[4])
    section = f'section "{".rodata" if found[3] == "constant" else ".data"}.{found.start()}"'
    return found[0].removesuffix(found[4]) + ", ".join((value, section, *rest))


def read_module(ir: str) -> IrModule:
    """Read IR, prepared for being compiled and linked."""
    return IrModule(export_symbols(ir))


def _run(command: Sequence[str], text: str, program: str) -> subprocess.CompletedProcess[bytes]:
    environment = {**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1"}
    given = text.encode(errors="surrogateescape")
    try:
        done = subprocess.run(command, input=given, capture_output=True, env=environment, timeout=_TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        raise NotRunnableError(f"{program} did not finish in {_TIMEOUT_SECONDS} s") from None
    except (OSError, ValueError) as error:
        raise NotRunnableError(f"{program} cannot be run: {getattr(error, 'strerror', error)}") from None
    if was_killed(done.returncode):
        raise CompilerKilledError(f"{program} {KILLED}")
    if done.returncode:
        lines = done.stderr.decode(errors="replace").strip().splitlines()
        said = [line for line in lines if re.search(r"(?i)\berror\b|Bad machine code", line)] or lines
        said = lines if said and said[0].endswith("cannot be verified") else said
        if said and said[0].startswith("PLEASE submit"):
            running = re.findall(r"Running pass ('.*?')", "\n".join(lines))
            raise NotRunnableError(f"{program} crashed" + "".join(f" in {name}" for name in running[-1:]))
        raise NotRunnableError(f"{program} failed: {said[0][:300] if said else f'status {done.returncode}'}")
    return done


class ObjectCompiler(Protocol):
    @property
    def name(self) -> str: ...

    def compile(self, ir: str) -> ObjectFile: ...


class BackEnd(ABC):
    """A program that compiles IR with LLVM's pipeline, and takes llc's flags for stopping it."""

    flags: tuple[str, ...]

    @abstractmethod
    def merging_globals(self) -> "BackEnd":
        """Return the same program, left to merge global variables as it usually does."""

    @property
    @abstractmethod
    def name(self) -> str: ...

    @abstractmethod
    def _run(self, text: str, flags: Sequence[str]) -> subprocess.CompletedProcess[bytes]: ...

    def output(self, text: str, *flags: str) -> bytes:
        """Run llc on IR, or on MIR if the flags say so."""
        return self._run(text, flags).stdout

    def log(self, text: str, *flags: str) -> str:
        """Run llc, and return what it printed beside its output."""
        return self._run(text, flags).stderr.decode(errors="replace")

    def output_and_passes(self, text: str, *flags: str) -> tuple[str, list[str]]:
        """Return the output as text, and the titles of the passes that made it."""
        done = self._run(text, (*flags, "-debug-pass=Structure"))
        listed = done.stderr.decode(errors="replace").splitlines()
        return done.stdout.decode(errors="surrogateescape"), [line.strip() for line in listed]

    def compile(self, ir: str) -> ObjectFile:
        return read_object(self.output(ir, "-filetype=obj"))

    def mir_after(self, ir: str, pass_name: str, instance: int = 1) -> str:
        """Return the module's MIR after a pass. `instance` counts the runs of that pass from 1."""
        stop = f"-stop-after={pass_name}" + f",{instance - 1}" * (instance > 1)
        return self.output(ir, stop).decode(errors="surrogateescape")


@dataclass(frozen=True)
class Llc(BackEnd):
    """An llc with the user's flags. These must not choose passes, an output file or its type."""

    path: str
    flags: tuple[str, ...] = ()
    merges_globals: bool = False

    def merging_globals(self) -> "Llc":
        return replace(self, merges_globals=True)

    @property
    def name(self) -> str:
        return " ".join((Path(self.path).name, *(flag for flag in self.flags if flag == "-O0")))

    @property
    def for_target(self) -> "Llc":
        """Return the same llc with only the flags that choose the target and the ABI."""
        values = (f"-{name}={value}" for name in _TARGET_OPTIONS if (value := value_of(name, self.flags)))
        switches = (flag for flag in self.flags if flag.lstrip("-").partition("=")[0] in _TARGET_SWITCHES)
        return Llc(self.path, (*values, *switches))

    @property
    def unoptimized(self) -> "Llc":
        return Llc(self.path, (*self.for_target.flags, "-O0"))

    def has_flag(self, pattern: str) -> bool:
        return any(re.fullmatch(f"--?(?:{pattern})(?:=true|=1)?", flag) for flag in self.flags)

    def _run(self, text: str, flags: Sequence[str]) -> subprocess.CompletedProcess[bytes]:
        tool = Tool(self.path)
        if tool.is_embedded and "-x=mir" in flags:
            raise NotRunnableError(embedded_cannot_read_mir())
        # Merged globals cannot be given the addresses that they have in another build.
        apart = () if self.merges_globals else ("-enable-global-merge=false",)
        own = overridden(apart, [flag for flag in self.flags if not chooses_passes(flag)])
        program = EMBEDDED_NAME if tool.is_embedded else Path(self.path).name
        return _run((*tool.command, *overridden(own, flags), "-o", "-"), text, program)


@dataclass(frozen=True)
class ClangBackEnd(BackEnd):
    """The back end of a clang, with the user's flags. It reads only IR."""

    clang: Compiler
    flags: tuple[str, ...] = ()
    merges_globals: bool = False

    def merging_globals(self) -> "ClangBackEnd":
        return replace(self, merges_globals=True)

    @property
    def name(self) -> str:
        return Path(self.clang.tool.path).name

    def _run(self, text: str, flags: Sequence[str]) -> subprocess.CompletedProcess[bytes]:
        passed_on = [flag for flag in flags if flag != "-filetype=obj"]
        command = list(replace(self.clang, data=b"", optimised=True).command((*self.flags, *passed_on)))
        if len(passed_on) < len(flags):
            command[-4] = "-c"  # in place of -S
        return _run((*command, *["-mno-global-merge"] * (not self.merges_globals)), text, self.name)


@dataclass(frozen=True)
class EmbeddedLlvm:
    triple: str
    cpu: str = ""
    features: str = ""
    level: int = 0

    @property
    def name(self) -> str:
        return f"the embedded LLVM at -O{self.level}"

    def output(self, ir: str) -> bytes:
        command = embedded.object_command(self.triple, self.cpu, self.features, self.level)
        return _run(command, ir, "the embedded LLVM").stdout

    def compile(self, ir: str) -> ObjectFile:
        return read_object(self.output(ir))


def compile_harness(module: IrModule, compiler: ObjectCompiler) -> list[ObjectFile]:
    """Return the harness if the module needs one and it compiles. Without it, only plain signatures can be called."""
    try:
        return [compiler.compile(ir)] if (ir := harness_ir(module)) else []
    except NotRunnableError:
        return []
