"""Keep what a compiler prints in a file, at the least cost to the compiler.

LLVM writes its dumps a word at a time. A write to a file costs it three times as much as one to a pipe, as long as the
pipe has room and nobody waits at its end. So where a pipe can be made large, a thread empties one now and then.
"""

import os
import sys
import time
from contextlib import suppress
from threading import Thread
from typing import IO

_PIPE_BYTES = 1 << 20
_PAUSE_SECONDS = 0.002
# A program that the compiler left running may hold the pipe open for ever.
_SECONDS_TO_EMPTY = 2


class Spool:
    def __init__(self, file: IO[bytes]) -> None:
        #: Why the file lacks the rest, as when the disk is full.
        self.error: OSError | None = None
        self._wanted = True
        self._thread: Thread | None = None
        pipe = _large_pipe()
        #: Where the compiler is to write. Close it once the compiler has started.
        self.inlet = os.fdopen(pipe[1] if pipe else os.dup(file.fileno()), "wb")
        if pipe:
            self._thread = Thread(target=self._copy, args=(pipe[0], os.dup(file.fileno())), daemon=True)
            self._thread.start()

    def _copy(self, outlet: int, descriptor: int) -> None:
        try:
            with os.fdopen(descriptor, "wb") as file:
                while (chunk := os.read(outlet, _PIPE_BYTES)) and self._wanted:
                    file.write(chunk)
                    file.flush()
                    time.sleep(_PAUSE_SECONDS)
        except OSError as error:
            self.error = error
        finally:
            os.close(outlet)

    def finish(self) -> None:
        """Once the compiler has ended, wait until the file has all that it printed."""
        if self._thread:
            self._thread.join(_SECONDS_TO_EMPTY)
        self._wanted = False


def _large_pipe() -> tuple[int, int] | None:
    if sys.platform == "linux":
        import fcntl

        outlet, inlet = os.pipe()
        with suppress(OSError):  # each user has a quota
            fcntl.fcntl(inlet, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
            return outlet, inlet
        os.close(outlet)
        os.close(inlet)
    return None
