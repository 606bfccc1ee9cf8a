"""Find llc and clang: the user's own, or the newest that is installed."""

import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from mirviz.errors import MirvizError

# Homebrew keeps LLVM off the path.
_FOLDERS = ("/opt/homebrew/opt/llvm/bin", "/usr/local/opt/llvm/bin")


@dataclass(frozen=True)
class Tool:
    path: str

    @cached_property
    def release(self) -> int:
        """LLVM's major version; 0 if the program does not say."""
        if named := re.search(r"^/usr/lib/llvm-(\d+)/bin/", str(Path(self.path).resolve())):
            return int(named[1])
        said = re.search(rb"(?:LLVM|clang) version (\d+)", output_of([self.path, "--version"]) or b"")
        return int(said[1]) if said else 0


def output_of(command: Sequence[str], given: bytes = b"", seconds: float = 20) -> bytes | None:
    """What a quick program prints; None if it fails, hangs or cannot be run."""
    try:
        return subprocess.run(command, input=given, capture_output=True, timeout=seconds, check=True).stdout
    except (OSError, ValueError, subprocess.SubprocessError):
        return None


def find(program: str, own: str | None = None) -> Tool:
    """`program` is `llc` or `clang`; `own` is the user's choice, a path or a name on the path."""
    if own:
        if path := shutil.which(os.path.expanduser(own)):  # noqa: PTH111, as Path would drop a leading "./"
            return Tool(str(Path(path).absolute()))
        raise MirvizError(f"'{own}' is not a program that can be run; check the path given for {program}")
    if tool := newest(program):
        return tool
    package = "clang" if program == "clang" else "llvm"
    raise MirvizError(
        f"this needs {program}, which is not installed. Install it ('apt install {package}', 'dnf install {package}' "
        f"or 'brew install llvm'), or give your own with --{program} PATH. Logs and .mir files open without it"
    )


def newest(program: str) -> Tool | None:
    return _newest(program, os.environ.get("PATH", os.defpath))


@cache
def _newest(program: str, search_path: str) -> Tool | None:
    form = re.compile(rf"{re.escape(program)}(?:-?\d+)?")
    found: dict[Path, Tool] = {}
    for folder in (*search_path.split(os.pathsep), *_FOLDERS):
        # A relative folder would run whatever lies beside the file that was opened.
        if Path(folder).is_absolute() and os.access(folder, os.R_OK) and Path(folder).is_dir():
            for name in sorted(filter(form.fullmatch, os.listdir(folder))):  # noqa: PTH208
                if path := shutil.which(name, path=folder):
                    found.setdefault(Path(path).resolve(), Tool(path))
    return max(found.values(), key=lambda tool: tool.release, default=None)
