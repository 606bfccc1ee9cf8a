"""Compute a digest of all that a compiler's output depends on.

For clang that takes a run of its preprocessor. Its output changes when another header is found first on the include
path, or when `__DATE__` or `__has_include` gives another answer, which no list of the files read last time would show.
"""

import hashlib
import os
import platform
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mirviz import files
from mirviz.errors import MirvizError
from mirviz.llvm.run.compiler import Compiler
from mirviz.llvm.run.tools import program_files

_ENTERED_FILE = re.compile(r'\n# 1 "(.*)" 1\b')
_BACK_END = re.compile(r'^ ?"([^"\n]+)" -cc1 (.*)', re.MULTILINE)
_ESCAPE = re.compile(rb"\\([0-7]{3}|.)")
_LIBRARY_PATHS = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")
# The assembler would read these files, and no tool lists them.
_READS_FILES = (".incbin", ".include")


class Fingerprint(NamedTuple):
    digest: str
    #: The length of the input, after preprocessing.
    size: int


def fingerprint(compiler: Compiler) -> Fingerprint | None:
    """Return None if something cannot be read or listed. The flags must load no code and write no file."""
    digest, size = hashlib.sha256(), 0
    with suppress(MirvizError, OSError, ValueError):
        for part in _dependencies(compiler):
            digest.update(hashlib.sha256(part if isinstance(part, bytes) else ascii(part).encode()).digest())
            size = max(size, len(part)) if isinstance(part, bytes) else size
        return Fingerprint(digest.hexdigest(), size)
    return None


def _dependencies(compiler: Compiler) -> Iterator[object]:
    """Yield the code as bytes, and all else as values with a stable `repr`."""
    yield compiler.command(), Path.cwd(), platform.node()  # the machine decides what -mcpu=native means
    yield [os.environ.get(name) for name in (*_LIBRARY_PATHS, "LD_PRELOAD", "DYLD_INSERT_LIBRARIES")]
    if compiler.data is None:
        yield _stamp(Path(compiler.file))
    yield (code := compiler.input_bytes())
    program = Path(compiler.tool.path)
    if compiler.is_clang:
        with compiler.with_flags("-E", "-v", "-w").run() as run:
            run.wait()
        log, code = files.decode(run.log[:]), run.output.encode(errors="replace")
        if run.failed or not (back_end := _BACK_END.search(log)):
            raise ValueError("clang does not say what it runs")
        program = Path(back_end[1])
        yield from (log, code)
        headers = [_unescaped(name) for name in dict.fromkeys(_ENTERED_FILE.findall(run.output))]
        # Debug information has the columns and checksums of the files, which the preprocessor's output lacks.
        yield from (
            (_stamp(path), hashlib.sha256(path.read_bytes()).digest())
            for path in headers
            if not path.name.startswith("<")
        )
        # The driver and its configuration files may add others, such as a sanitizer's list of exceptions.
        words = (word.strip('"').rpartition("=")[2] for word in re.findall(r'"[^"]*"|\S+', back_end[2]))
        yield [_stamp(Path(word)) for word in words if os.path.isfile(word)]  # noqa: PTH113 (this never raises)
    if any(directive.encode() in code for directive in _READS_FILES):
        raise ValueError("inline assembly may read a file")
    with program.open("rb") as file:
        if file.read(2) == b"#!" or program.suffix.lower() in (".bat", ".cmd"):
            raise ValueError("a script may run any program")
    folders = [Path(each) for name in _LIBRARY_PATHS for each in os.environ.get(name, "").split(os.pathsep) if each]
    yield [_stamp(path) for path in program_files(program, *folders) if path.exists()]


def _stamp(path: Path) -> tuple[object, ...]:
    """Return a value that changes with a file, even if it is changed back or given its old time."""
    status = path.stat()
    return path, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def _unescaped(name: str) -> Path:
    def plain(escape: re.Match[bytes]) -> bytes:
        return bytes([int(escape[1], 8)]) if escape[1].isdigit() else escape[1]

    return Path(os.fsdecode(_ESCAPE.sub(plain, name.encode())))
