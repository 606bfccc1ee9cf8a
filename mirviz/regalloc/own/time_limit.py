"""Stop a user's Python code that does not end, on any system and on any thread.

The limit is on processor time, so code that waits at a debugger's prompt is left alone.
"""

import ctypes
import threading
import time
from collections.abc import Callable
from typing import TypeVar

_Result = TypeVar("_Result")
_POLL_SECONDS = 0.1


class OutOfTime(BaseException):
    """Raised inside the code, where `except Exception` does not catch it. Its traceback shows where the code was."""


def call_within(seconds: float, code: Callable[[], _Result]) -> _Result:
    """Call `code`. After so many seconds raise `OutOfTime` in it, and again until it ends."""
    caller, deadline = ctypes.c_ulong(threading.get_ident()), time.process_time() + seconds
    running = threading.Lock()  # its release runs no Python code, so the exception cannot prevent it

    def watch() -> None:
        while not running.acquire(timeout=_POLL_SECONDS):
            if time.process_time() > deadline and running.locked():
                ctypes.pythonapi.PyThreadState_SetAsyncExc(caller, ctypes.py_object(OutOfTime))

    with running:
        threading.Thread(target=watch, daemon=True).start()
        return code()
