"""What a compiler prints is kept whole, or the run says why not."""

import subprocess
import sys

import pytest

from mirviz.llvm.run.process import CompilerRun
from tests.support.tools import posix_only


def test_many_small_writes_and_one_larger_than_the_pipe_arrive_in_order():
    script = "import os, sys\nfor n in range(50_000): os.write(2, b'%d,' % n)\nsys.stderr.write('x' * 3_000_000)"
    with CompilerRun([sys.executable, "-c", script]) as run:
        arrived = b"".join(run.chunks())
    assert arrived == run.log[:] == b"".join(b"%d," % n for n in range(50_000)) + b"x" * 3_000_000


@posix_only
def test_a_program_that_a_wrapper_leaves_running_does_not_hold_up_the_run():
    with CompilerRun(["sh", "-c", "(while echo -n . >&2; do sleep 0.1; done) & echo said >&2"]) as run:
        run.wait()
    assert b"said" in run.log[:]
    assert not run.failed


def test_a_log_that_cannot_be_kept_fails_the_run():
    resource = pytest.importorskip("resource")
    script = (
        "from mirviz.llvm.run.process import CompilerRun\n"
        "with CompilerRun(['sh', '-c', 'yes | head -c 3000000 >&2']) as run: run.wait()\n"
        "print(run.failed, run.ending)"
    )
    said = subprocess.check_output(
        [sys.executable, "-B", "-c", script],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
    )
    assert said.startswith(b"True")
    assert sys.platform != "linux" or b"cannot be kept: File too large" in said
