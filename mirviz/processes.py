"""Starting and ending programs on any system: quoting, crashes, hangs, and killing a process tree."""

import os
import re
import shlex
import signal
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress

from mirviz.errors import MirvizError

#: Windows reports an unhandled exception as an exit status from this one up. Other systems give a negative status.
_FIRST_EXCEPTION_CODE = 0x8000_0000
#: `signal` lacks it on Windows.
SIGKILL = 9
#: What to say of a program that `was_killed`.
KILLED = "was killed or ran out of memory"
HANG_VARIABLE = "MIRVIZ_HANG_SECONDS"


def split_command(text: str) -> list[str]:
    """Split text into words as this system's shell would. Raises `ValueError` for an open quote."""
    if sys.platform != "win32":
        return shlex.split(text)
    # On Windows, backslashes escape only before a double quote.
    words = shlex.shlex(re.sub(r'\\++(?!")', lambda found: found[0] * 2, text), posix=True)
    words.whitespace_split, words.commenters, words.quotes = True, "", '"'
    return list(words)


def join_command(words: Iterable[str]) -> str:
    """Quote words for this system's shell."""
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def is_crash(status: int) -> bool:
    return not 0 <= status < _FIRST_EXCEPTION_CODE


def was_killed(status: int) -> bool:
    """Return whether a program was ended from outside, by a user or for lack of memory."""
    return -status in (SIGKILL, signal.SIGTERM)


def crash_cause(status: int) -> str:
    """Name the signal or the exception that ended a program."""
    return str(signal.strsignal(-status)) if status < 0 else f"exception 0x{status:X}"


def hang_seconds(default: float = 60) -> float:
    """Return how long to wait for code that shows no sign of ending."""
    try:
        return float(os.environ.get(HANG_VARIABLE, default))
    except ValueError:
        raise MirvizError(f"{HANG_VARIABLE} must be a number of seconds") from None


def kill_tree(pid: int) -> None:
    """Kill a process that leads a process group, and all that it started. It may be this one, or have ended already."""
    if sys.platform != "win32":
        # The group also holds the orphans of a leader that has died. For a dead group, macOS reports EPERM.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, SIGKILL)
        return
    import psutil

    with suppress(psutil.Error):
        leader = psutil.Process(pid)
        for process in (*leader.children(recursive=True), leader):
            with suppress(psutil.Error):
                process.kill()
