"""Run the command with little memory, time or disk. Where such limits cannot be set, the test is skipped."""

import subprocess
import sys

import pytest


def cap(file_bytes=None):
    import resource

    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
    if file_bytes is not None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_bytes, file_bytes))


def capped(*words, file_bytes=None, **streams):
    pytest.importorskip("resource")
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
    done = subprocess.run([sys.executable, "-B", "-m", "mirviz", *words], preexec_fn=lambda: cap(file_bytes), **streams)
    assert b"Traceback" not in done.stderr and b"Exception ignored" not in done.stderr
    return done.returncode, done.stderr.decode(errors="replace")
