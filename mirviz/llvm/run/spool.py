"""Spool a compiler's output to a file, without slowing the compiler down.

LLVM writes its dumps a word at a time. A write to a file costs it three times as much as one to a pipe, as long as the
pipe has room and nobody waits at its end. So where a pipe can be made large, a thread empties one now and then.
"""

import os
import sys
from contextlib import suppress
from tempfile import NamedTemporaryFile
from threading import Event, Thread, current_thread
from typing import IO

_PIPE_BYTES = 1 << 20
_PAUSE_SECONDS = 0.004


class Spool:
    def __init__(self) -> None:
        #: Why the file lacks the rest, as when the disk is full.
        self.error: OSError | None = None
        self._ended = Event()
        self._thread: Thread | None = None
        with NamedTemporaryFile(prefix="mirviz-") as named:
            writer = os.dup(named.fileno())
            #: What has been printed so far, opened apart so that reading does not move the writer. Close it too.
            #: It has no buffer, since on Windows `mmap` moves the position.
            self.file: IO[bytes] = open(named.name, "rb+", buffering=0, opener=_open_temporary)  # noqa: SIM115
        pipe = _large_pipe()
        #: Where the compiler is to write. Close it once the compiler has started.
        self.inlet = os.fdopen(pipe[1] if pipe else writer, "wb")
        if pipe:
            self._thread = Thread(target=self._copy, args=(pipe[0], writer), daemon=True)
            self._thread.start()

    def _copy(self, outlet: int, descriptor: int) -> None:
        """One read takes all that the pipe holds. Its end may never come, if the compiler left a program running."""
        try:
            with os.fdopen(descriptor, "wb") as file:
                last = False
                while not last:
                    last = self._ended.wait(_PAUSE_SECONDS)
                    with suppress(BlockingIOError):
                        last |= not file.write(os.read(outlet, _PIPE_BYTES))
                        file.flush()
        except OSError as error:
            self.error = error
        finally:
            os.close(outlet)

    def finish(self) -> None:
        """Once the compiler has ended, wait until the file has all that it printed."""
        self._ended.set()
        # The collector may end a run from any thread.
        if self._thread and self._thread is not current_thread():
            self._thread.join()


def _open_temporary(path: str, flags: int) -> int:
    """Windows opens a temporary file a second time only with this flag."""
    return os.open(path, flags | getattr(os, "O_TEMPORARY", 0))


def _large_pipe() -> tuple[int, int] | None:
    if sys.platform == "linux":
        import fcntl

        outlet, inlet = os.pipe()
        with suppress(OSError):  # each user has a quota
            fcntl.fcntl(inlet, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
            os.set_blocking(outlet, False)
            return outlet, inlet
        os.close(outlet)
        os.close(inlet)
    return None
