"""Run a compiler and read what it prints while it runs.

The compiler never waits for its reader: what it prints is kept in files, which have no names and vanish with the
processes, however those end.
"""

import os
import re
import signal
import subprocess
import sys
import time
import weakref
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property
from itertools import islice
from mmap import ACCESS_READ, mmap
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Self

from mirviz import files
from mirviz.errors import MirvizError
from mirviz.llvm.logs.assembly import assembly_by_function
from mirviz.llvm.logs.ir_dumps import SELECTED_DUMP
from mirviz.llvm.run.spool import Spool
from mirviz.processes import HANG_VARIABLE, KILLED, crash_cause, hang_seconds, is_crash, was_killed

MAX_OUTPUT_BYTES = 4 << 30

_POLL_SECONDS = 0.005
_SECONDS_FOR_TRACE = 5
_CHUNK_BYTES = 1 << 20
_LOCATED = re.compile(r"^(?:.*?error: )?(?:\S+: )?(.+?):(\d+):(\d+): (?:fatal )?(?:error: )?(.+)\n(.*)", re.MULTILINE)
_TRACE = re.compile(r"^(?:PLEASE submit|Stack dump:)", re.MULTILINE)
_ERROR_LINE = re.compile(rb"\n(error: .{0,300})")
_SHOWN_LINES = 12
_PRINTS_CARRIAGE_RETURNS = sys.platform == "win32"


class CompilerRun:
    """One run of a compiler. It starts at once, and leaving a `with` block or dropping the last reference ends it."""

    def __init__(self, command: Sequence[str], given: bytes | None = None, in_empty_folder: bool = False) -> None:
        self.command = tuple(command)
        self.program = Path(command[0]).name.removesuffix(".exe")
        #: Why mirviz ended the run, if it did.
        self.stopped = ""
        #: All that it printed beside its output, and the output. They are there once it has ended, and outlive it.
        self.log: bytes | mmap = b""
        self.output = ""
        with ExitStack() as stack:
            try:
                piped, self._output = (stack.enter_context(TemporaryFile()) for _ in range(2))
                piped.write(given or b"")
                piped.seek(0)
                # Looking up the names in a crash trace takes seconds, and only the pass's name is used.
                environment = {**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1"}
                folder = stack.enter_context(TemporaryDirectory(prefix="mirviz-")) if in_empty_folder else None
                self._spool = Spool()
                self._log = stack.enter_context(self._spool.file)
                with self._spool.inlet as log:
                    self._process = subprocess.Popen(
                        self.command, stdin=piped, stdout=self._output, stderr=log, env=environment, cwd=folder
                    )
            except (OSError, ValueError) as error:
                with suppress(OSError):  # on a full disk, closing tries the same write again
                    stack.close()
                raise MirvizError(f"{self.command[0]} cannot be run: {getattr(error, 'strerror', error)}") from error
            stack.callback(self._spool.finish)
            stack.callback(self._process.wait)
            stack.callback(self._process.kill)
            self._end = weakref.finalize(self, stack.pop_all().close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._end()

    def chunks(self) -> Iterator[bytes]:
        """What the compiler prints beside its output, as it arrives."""
        position = 0
        for size in self._sizes():
            while position < size:
                self._log.seek(position)
                chunk = self._log.read(min(size - position, _CHUNK_BYTES))
                position += len(chunk)
                yield chunk.replace(b"\r", b"") if _PRINTS_CARRIAGE_RETURNS else chunk

    def wait(self) -> None:
        for _ in self._sizes():
            pass

    def ends_within(self, seconds: float) -> bool:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(seconds)
        return self._process.returncode is not None

    def _sizes(self) -> Iterator[int]:
        patience = hang_seconds()
        seen, written, deadline = 0, 0, time.monotonic() + patience
        while self._process.poll() is None:
            size = _size(self._log)
            if size > MAX_OUTPUT_BYTES:
                self._stop(f"printed over the limit of {MAX_OUTPUT_BYTES >> 30} GB; choose one function")
            elif size > seen:
                seen, deadline = size, time.monotonic() + patience
                yield size
            elif (length := _size(self._output)) > written:
                written, deadline = length, time.monotonic() + patience
            elif time.monotonic() > deadline:
                self._stop(f"hung: it printed nothing for {patience:g} s ({HANG_VARIABLE} sets that time)")
            time.sleep(_POLL_SECONDS)
        self._spool.finish()
        if self._spool.error:
            self.stopped = f"what {self.program} printed cannot be kept: {self._spool.error.strerror}"
        elif trace := self.failed and not self.stopped and self._missing_trace():
            self._log.seek(0, os.SEEK_END)
            self._log.write(trace)
        if size := _size(self._log):
            log = mmap(self._log.fileno(), size, access=ACCESS_READ)
            self.log = log[:].replace(b"\r", b"") if _PRINTS_CARRIAGE_RETURNS else log
        self._output.seek(0)
        self.output = files.decode(self._output.read())
        yield size

    def _missing_trace(self) -> bytes:
        """Return what to add to the log of a failed run, for a compiler that prints no crash trace."""
        return b""

    def _stop(self, reason: str) -> None:
        """On SIGABRT, LLVM says which pass it is in. Windows cannot send that signal."""
        self.stopped = f"{self.program} {reason}"
        self._process.send_signal(signal.SIGTERM if sys.platform == "win32" else signal.SIGABRT)
        try:
            self._process.wait(_SECONDS_FOR_TRACE)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    @property
    def failed(self) -> bool:
        return bool(self._process.returncode or self.stopped)

    @property
    def ending(self) -> str:
        """How a failed run ended."""
        status = self._process.returncode
        if self.stopped or not is_crash(status):
            return self.stopped or f"{self.program} failed with status {status}"
        return f"{self.program} {KILLED if was_killed(status) else f'crashed: {crash_cause(status)}'}"

    @cached_property
    def assembly(self) -> dict[str, str]:
        return assembly_by_function(self.output)

    @cached_property
    def message(self) -> str:
        return self.error("").message

    def error(self, file: str) -> MirvizError:
        """The compiler's own message, at its place if it names one."""
        text = _TRACE.split(files.decode(SELECTED_DUMP.sub(b"\n", self.log[-_CHUNK_BYTES:])))[0]
        for found in _LOCATED.finditer(text):
            if "error: " in found[0].partition("\n")[0]:
                where = file if found[1] in ("<stdin>", "-") else found[1]
                quoted = re.sub(r"^ *\d+ \| ", "", found[5])
                return MirvizError(f"{self.program}: {found[4]}", where, int(found[2]), int(found[3]), quoted or None)
        lines = [line[:300] for line in text.splitlines() if line.strip()]
        said = [line for line in lines if re.search(r"(?i)\berror\b|Unknown command|Did you mean", line)]
        # llc goes on after some errors, so many dumps may follow them.
        earlier = (files.decode(found[1]) for found in islice(_ERROR_LINE.finditer(self.log), _SHOWN_LINES))
        said = said or list(earlier) or lines
        return MirvizError("\n".join((f"{self.ending}{':' * bool(said)}", *said[-_SHOWN_LINES:])), file)


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size
