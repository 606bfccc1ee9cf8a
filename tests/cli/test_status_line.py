"""A slow command shows a status line on a terminal, and leaves nothing of it behind."""

import os
import subprocess
import sys
from contextlib import suppress

from mirviz.files import SAMPLES
from tests.support.tools import posix_only

# Each function is reported only once the line has been drawn again.
SLOW = """
import time
from mirviz.cli import main, status_line, steps
status_line._DELAY_SECONDS = status_line._REDRAW_SECONDS = 0.001
lines = steps._lines
def slow(*given, **named):
    time.sleep(0.01)
    with status_line.status_hidden():
        pass
    while not status_line._LINE._width:
        time.sleep(0.001)
    return lines(*given, **named)
steps._lines = slow
main()
"""
FILE = str(min(SAMPLES.rglob("*.mir")))


def on_a_terminal(is_piped):
    """All that the terminal received, and the standard output if that is a pipe."""
    outlet, terminal = os.openpty()
    command = [sys.executable, "-c", SLOW, "steps", FILE]
    with subprocess.Popen(command, stdout=subprocess.PIPE if is_piped else terminal, stderr=terminal) as process:
        os.close(terminal)
        received = b""
        with suppress(OSError), os.fdopen(outlet, "rb", buffering=0) as screen:
            while chunk := screen.read(1 << 16):
                received += chunk
        return received.decode(), process.stdout and process.stdout.read().decode()


def as_seen(received):
    def overwritten(line):
        seen = ""
        for part in line.split("\r"):
            seen = part + seen[len(part) :]
        return seen.rstrip()

    return "\n".join(map(overwritten, received.split("\n")))


@posix_only
def test_the_status_line_is_erased_before_each_result(mirviz):
    plain = mirviz("steps", FILE)
    received, _ = on_a_terminal(is_piped=False)
    assert " s  Function 1 of " in received
    assert (as_seen(received), plain.stderr) == (plain.stdout, "")


@posix_only
def test_a_pipe_gets_only_the_results(mirviz):
    received, output = on_a_terminal(is_piped=True)
    assert " s  Function 1 of " in received
    assert (as_seen(received), output) == ("", mirviz("steps", FILE).stdout)
