"""A command whose emulator or embedded LLVM is ended mid-run says so, and leaves no process and no file."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from tests.support import tools
from tests.support.endless import ENDLESS

pytest.importorskip("resource")  # it sends POSIX signals
#: The command, with a timer that stands in for a signal, so that it arrives while the emulator runs.
_SIGNALLED = """
import os, signal
from unicorn import UC_HOOK_BLOCK
from unicorn.unicorn_py3.unicorn import Uc
from mirviz.cli import main

def start(emulator, *args, **options):
    signal.signal(signal.SIGALRM, signal.getsignal(int(os.environ["SIGNAL"])))
    emulator.hook_add(UC_HOOK_BLOCK, lambda *_: None)
    signal.setitimer(signal.ITIMER_REAL, 0.002)
    try:
        return usual(emulator, *args, **options)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)  # after a short run it would arrive anywhere

signal.signal(signal.SIGINT, signal.default_int_handler)
usual, Uc.emu_start = Uc.emu_start, start
main()
"""


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    tools.tool("llc-22")
    (tmp_path / "endless.ll").write_text(ENDLESS)
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.chdir(tmp_path)
    yield folder
    assert not list(folder.iterdir())


def left_in_group(leader):
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if os.getpgid(process.pid) == leader and process.status() != psutil.STATUS_ZOMBIE:
                yield process.cmdline()


@pytest.mark.parametrize("command", ["exec --args 7", "check"])
@pytest.mark.parametrize(
    ("number", "status", "said"), [(signal.SIGINT, 1, "Aborted!"), (signal.SIGTERM, 128 + signal.SIGALRM, "")]
)
def test_a_signal_ends_the_emulator(scratch, command, number, status, said):
    words = (sys.executable, "-c", _SIGNALLED, *command.split(), "endless.ll")
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(words, env={**os.environ, "SIGNAL": str(int(number))}, process_group=0, **streams) as run:
        assert (run.communicate()[0].strip(), run.returncode) == (said, status)
    assert not list(left_in_group(run.pid))


@pytest.mark.parametrize(
    ("words", "killed"),
    [
        (("steps", "--llc", "embedded"), "-print-"),
        (("steps", "--decisions", "--step", "greedy"), "-debug-only"),
        (("check", "--llc", "embedded"), "-filetype=obj"),
    ],
)
def test_a_killed_embedded_llvm_is_reported_and_the_next_run_works(mirviz, scratch, monkeypatch, words, killed):
    pytest.importorskip("llvmlite")
    start = subprocess.Popen.__init__

    def start_and_kill(process, command, **options):
        start(process, command, **options)
        if "embedded_llc" in " ".join(map(str, command)) and killed in " ".join(command):
            process.kill()

    with monkeypatch.context() as patch:
        patch.setattr(subprocess.Popen, "__init__", start_and_kill)
        assert "the embedded LLVM was killed" in mirviz(*words, "endless.ll").output
    result = mirviz(*words, "endless.ll")
    assert result.exit_code == 0 and "killed" not in result.output
