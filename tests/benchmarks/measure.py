"""What the benchmarks share: a row of the report, and the cost of running a program."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from threading import Timer
from typing import NamedTuple

BUILD = Path(__file__).parents[2] / "build" / "benchmarks"
# An installed package has its byte code at hand.
ENVIRONMENT = {**os.environ, "PYTHONPYCACHEPREFIX": str(BUILD / "bytecode"), "PYTHONDONTWRITEBYTECODE": ""}


class Row(NamedTuple):
    work: str
    goal: str = ""
    #: What is measured beside it, with its figure.
    baseline: str = ""
    result: str = ""
    megabytes: float | None = None
    #: Whether the goal is met; None if there is none.
    met: bool | None = None


class Cost(NamedTuple):
    seconds: float
    #: With that of the processes that it waited for.
    cpu: float
    #: The peak of the largest single process.
    megabytes: float
    #: False if it was stopped at the time limit.
    finished: bool = True

    def __str__(self):
        return f"{'' if self.finished else 'over '}{self.seconds:.2f} s"


def cost_of(command, *, times=1, limit=120, log=None, statuses=(0,)):
    """The quickest of some runs. `log` is where standard error is saved."""
    return min(_run([str(word) for word in command], limit, log, statuses) for _ in range(times))


def mirviz(*arguments, **options):
    return cost_of([sys.executable, "-m", "mirviz", *arguments], **options)


def python(script, **options):
    return cost_of([sys.executable, "-c", script], **options)


def _run(command, limit, log, statuses):
    with Path(log).open("w+b") if log else tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors, env=ENVIRONMENT)
        alarm = Timer(limit, _stop, [child.pid])
        alarm.start()
        _, status, used = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        alarm.cancel()
        child.returncode = os.waitstatus_to_exitcode(status)
        if seconds < limit and child.returncode not in statuses:
            errors.seek(max(0, errors.seek(0, os.SEEK_END) - 500))
            raise RuntimeError(f"status {child.returncode}: {errors.read().decode(errors='replace').strip()}")
    return Cost(seconds, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, seconds < limit)


def _stop(pid):
    with suppress(ProcessLookupError):
        os.kill(pid, 15)
