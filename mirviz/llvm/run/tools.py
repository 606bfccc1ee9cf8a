"""Find llc and clang: the user's own, the newest that is installed, or for IR the embedded LLVM."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from glob import glob
from pathlib import Path

from mirviz.errors import MirvizError
from mirviz.llvm.run import embedded

#: The value of `--llc` that chooses the embedded LLVM.
EMBEDDED = "embedded"
EMBEDDED_NAME = "the embedded LLVM"

#: Homebrew, MacPorts, and the installers of LLVM and Visual Studio keep LLVM off the path.
_FOLDERS = (
    "/opt/homebrew/opt/llvm*/bin",
    "/usr/local/opt/llvm*/bin",
    "/opt/local/libexec/llvm-*/bin",
    "$ProgramFiles/LLVM/bin",
    "$ProgramFiles/Microsoft Visual Studio/*/*/VC/Tools/Llvm/x64/bin",
)
_SUFFIX = ".exe" if sys.platform == "win32" else ""


@dataclass(frozen=True)
class Tool:
    #: EMBEDDED for the embedded LLVM, which takes llc's command line but reads only IR.
    path: str

    @property
    def is_embedded(self) -> bool:
        return self.path == EMBEDDED

    @property
    def command(self) -> tuple[str, ...]:
        """The words that start the program."""
        return embedded.EMBEDDED_COMMAND if self.is_embedded else (self.path,)

    @property
    def description(self) -> str:
        """The program and its release, as in "llc 22"."""
        if self.is_embedded:
            return f"{EMBEDDED_NAME} {self.release}"
        name = Path(self.path).name.removesuffix(_SUFFIX).removesuffix(f"-{self.release}")
        return f"{name} {self.release or 'of an unknown release'}"

    @cached_property
    def release(self) -> int:
        """LLVM's major version; 0 if the program does not say."""
        if named := not self.is_embedded and re.search(r"^/usr/lib/llvm-(\d+)/bin/", str(Path(self.path).resolve())):
            return int(named[1])
        said = re.search(rb"(?:LLVM|clang) version (\d+)", output_of([*self.command, "--version"]) or b"")
        return int(said[1]) if said else 0

    def is_same_file(self, other: "Tool") -> bool:
        return Path(self.path).resolve() == Path(other.path).resolve()


# There is one, so that it is asked for its release once.
_EMBEDDED_TOOL = Tool(EMBEDDED)


def output_of(command: Sequence[str], given: bytes = b"", seconds: float = 20) -> bytes | None:
    """What a quick program prints; None if it fails, hangs or cannot be run."""
    try:
        return subprocess.run(command, input=given, capture_output=True, timeout=seconds, check=True).stdout
    except (OSError, ValueError, subprocess.SubprocessError):
        return None


def find(program: str, own: str | None = None) -> Tool:
    """Return an installed `llc` or `clang`. `own` is the user's choice, a path or a name on the path."""
    if own == EMBEDDED and program == "llc":
        raise MirvizError(embedded_cannot_read_mir())
    if own:
        if path := shutil.which(os.path.expanduser(own)):  # noqa: PTH111, as Path would drop a leading "./"
            return Tool(str(Path(path).absolute()))
        raise MirvizError(f"'{own}' is not a program that can be run; check the path given for {program}")
    if tool := newest(program):
        return tool
    raise MirvizError(
        f"this needs {program}, which is not installed. {_how_to_install(program)}. Logs and .mir files open without it"
    )


def find_ir_compiler(own: str | None = None) -> Tool:
    """Return the llc that `find` does, or the embedded LLVM if the user chose it or no llc is installed."""
    if own == EMBEDDED and not embedded.is_installed():
        raise MirvizError(
            f"{EMBEDDED_NAME} is not installed. 'pip install llvmlite' installs it, on the systems that it is built for"
        )
    if own == EMBEDDED or (not own and not newest("llc") and embedded.is_installed()):
        return _EMBEDDED_TOOL
    return find("llc", own)


def embedded_cannot_read_mir() -> str:
    """Return the message for work that needs llc itself, with what to do about it."""
    cure = "Leave out --llc embedded" if newest("llc") else _how_to_install("llc")
    return f"this needs llc, since {EMBEDDED_NAME} only compiles IR and cannot read MIR. {cure}"


def _how_to_install(program: str) -> str:
    package = "clang" if program == "clang" else "llvm"
    ways = {
        "darwin": ["brew install llvm"],
        # LLVM's installer for Windows has no llc.
        "win32": ["winget install LLVM.LLVM"] * (program == "clang"),
    }.get(sys.platform, [f"apt install {package}", f"dnf install {package}"])
    ways.append(f"conda install -c conda-forge {'clang' if program == 'clang' else 'llvm-tools'}")
    return f"Install it ({' or '.join(map(repr, ways))}), or give your own with --{program} PATH"


def tool_beside(program: str, llc: Tool) -> Tool | None:
    """Return another of LLVM's tools: from llc's own build if it has one, since releases differ in what they read."""
    beside = shutil.which(str(Path(llc.path).resolve().with_name(program + _SUFFIX)))
    return Tool(beside) if beside else newest(program)


def program_files(program: Path, *library_folders: Path) -> list[Path]:
    """Return a program and its LLVM libraries. In a shared build, a changed pass changes only a library."""
    own = program.resolve().parent
    folders = (own, *sorted(own.parent.glob("lib*")), *library_folders)
    patterns = (f"*{name}*.{kind}" for name in ("LLVM", "clang") for kind in ("so*", "dylib", "dll"))
    return [program, *sorted(each for pattern in patterns for folder in folders for each in folder.glob(pattern))]


def newest(program: str) -> Tool | None:
    return max(installed(program), key=lambda tool: tool.release, default=None)


def installed(program: str) -> tuple[Tool, ...]:
    """Return each release of a program that is on the path, or where installers usually put it."""
    return _installed(program, os.environ.get("PATH", os.defpath))


@cache
def _installed(program: str, search_path: str) -> tuple[Tool, ...]:
    form = re.compile(rf"{re.escape(program)}(?:-?\d+)?{re.escape(_SUFFIX)}")
    found: dict[Path, Tool] = {}
    usual = (folder for pattern in _FOLDERS for folder in sorted(glob(os.path.expandvars(pattern))))  # noqa: PTH207
    for folder in (*search_path.split(os.pathsep), *usual):
        # A relative folder would run whatever lies beside the file that was opened.
        if Path(folder).is_absolute() and os.access(folder, os.R_OK) and Path(folder).is_dir():
            for name in sorted(filter(form.fullmatch, os.listdir(folder))):  # noqa: PTH208
                if path := shutil.which(str(Path(folder, name))):  # with `path=`, Windows tries the current folder
                    found.setdefault(Path(path).resolve(), Tool(path))
    return tuple(found.values())
