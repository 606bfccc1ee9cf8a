"""Keep the outputs of slow compiles in the user's cache folder, so that a second command need not compile again.

An entry is named by a digest of all that it depends on, so it is never out of date: after a change it is no longer
found. The least recently used entries make room for new ones. A cache that cannot be read or written is done without.
"""

import hashlib
import os
import sys
import zlib
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import NamedTuple

from platformdirs import user_cache_path

from mirviz import files
from mirviz.errors import MirvizError
from mirviz.llvm.run import clang_flags
from mirviz.llvm.run.compiler import Compiler
from mirviz.llvm.run.fingerprint import Fingerprint, fingerprint
from mirviz.llvm.run.flags import is_per_function, mllvm_flags, overridden
from mirviz.llvm.run.process import CompilerRun

SIZE_VARIABLE = "MIRVIZ_CACHE_MB"
_MEGABYTES = 500
#: Less code than this is compiled about as fast as it is looked up.
LARGE_BYTES = 250_000
# A shorter program that includes nothing is not worth a run of the preprocessor.
_LEAST_SOURCE_BYTES = 20_000


class Printed(NamedTuple):
    """What a compile that succeeded has printed."""

    output: str
    #: Its standard error.
    warnings: str

    @classmethod
    def by(cls, run: CompilerRun) -> "Printed":
        return cls(run.output, files.decode(run.log[:]))


class CompileCache:
    """The outputs of one compiler with one input. Call `get` before a compile whose result is given to `put`."""

    def __init__(self, compiler: Compiler) -> None:
        self._compiler = compiler
        self._longest_output = 0

    @property
    def is_large(self) -> bool:
        """Whether the input or an output is large, and all that they depend on is known."""
        return self._fingerprint is not None and max(self._fingerprint.size, self._longest_output) >= LARGE_BYTES

    @property
    def has_changed(self) -> bool:
        """Whether a large compile would now read something else than at the first `get`."""
        return self._longest_output > 0 and self.is_large and fingerprint(self._compiler) != self._fingerprint

    def get(self, flags: Sequence[str]) -> Printed | None:
        """Return what was kept for these added flags, if anything was."""
        with suppress(OSError, zlib.error):
            if self._fingerprint and _most_bytes() and _is_private(cache_folder()):
                warnings, _, output = zlib.decompress(self._path(flags).read_bytes()).decode().partition("\0")
                os.utime(self._path(flags))
                self._longest_output = max(self._longest_output, len(output))
                return Printed(output, warnings)
        return None

    def put(self, flags: Sequence[str], printed: Printed) -> None:
        """Keep a large compile's result, unless something has changed meanwhile."""
        self._longest_output = max(self._longest_output, len(printed.output))
        if not (self.is_large and _most_bytes()) or "\0" in printed.warnings or self.has_changed:
            return
        with suppress(OSError, UnicodeError):
            (folder := cache_folder()).mkdir(0o700, parents=True, exist_ok=True)
            if _is_private(folder):
                packed = zlib.compress(f"{printed.warnings}\0{printed.output}".encode(), 1)
                with NamedTemporaryFile(dir=folder, delete=False) as file:
                    file.write(packed)
                Path(file.name).replace(self._path(flags))
        with suppress(OSError):
            _trim(cache_folder())

    @cached_property
    def _fingerprint(self) -> Fingerprint | None:
        compiler = self._compiler
        if compiler.tool.is_embedded or not has_plain_flags(compiler) or _is_short(compiler):
            return None
        return fingerprint(compiler)

    def _path(self, flags: Sequence[str]) -> Path:
        return cache_folder() / hashlib.sha256(ascii((self._fingerprint, *flags)).encode()).hexdigest()


def cache_folder() -> Path:
    return user_cache_path("mirviz", appauthor=False) / "compiled"


def has_plain_flags(compiler: Compiler) -> bool:
    """Return whether each flag is known to read no unlisted file, write none, load no code and report nothing."""
    if not compiler.is_clang:
        return all(map(is_per_function, overridden((), compiler.flags)))
    passed_on = mllvm_flags(compiler.flags)
    own = (flag for flag in compiler.flags if flag not in passed_on and not flag.startswith("-mllvm"))
    return all(map(is_per_function, overridden((), passed_on))) and all(map(clang_flags.is_plain, own))


def _is_short(compiler: Compiler) -> bool:
    code = compiler.input_bytes()
    if not compiler.is_clang:
        return len(code) < LARGE_BYTES
    return len(code) < _LEAST_SOURCE_BYTES and b"include" not in code


def _most_bytes() -> int:
    try:
        return max(0, int(os.environ.get(SIZE_VARIABLE) or _MEGABYTES)) << 20
    except ValueError:
        raise MirvizError(f"{SIZE_VARIABLE} must be a whole number of megabytes") from None


def _is_private(folder: Path) -> bool:
    """Return whether only this user can use a folder. On Windows, the folders of a user's profile are private."""
    status = folder.lstat()
    return sys.platform == "win32" or (status.st_uid == os.getuid() and not status.st_mode & 0o077)


def _trim(folder: Path) -> None:
    """Delete the least recently used entries that pass the limit, and what a killed process left half written."""
    room = _most_bytes()
    entries = [(path.stat(), path) for path in folder.iterdir()] if _is_private(folder) else []
    for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime_ns):
        if status.st_size > room:
            path.unlink(missing_ok=True)
        else:
            room -= status.st_size
