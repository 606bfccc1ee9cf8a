"""What the benchmarks share: a row of the report, and the cost of running a program."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

BUILD = Path(__file__).parents[2] / "build" / "benchmarks"
# An installed package has its byte code at hand.
ENVIRONMENT = {**os.environ, "PYTHONPYCACHEPREFIX": str(BUILD / "bytecode"), "PYTHONDONTWRITEBYTECODE": ""}
# A process's peak memory starts at that of its parent, so the parent has to be small.
_WATCHER = """
import os, signal, sys, time
start, silent = time.perf_counter(), [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
child = os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ, file_actions=silent)
signal.signal(signal.SIGALRM, lambda *_: os.kill(child, signal.SIGTERM))
signal.setitimer(signal.ITIMER_REAL, float(sys.argv[1]))
_, status, used = os.wait4(child, 0)
print(os.waitstatus_to_exitcode(status), time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss)
"""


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


def cost_of(command, *, times=1, limit=120, log=None, statuses=(0,), cache=None):
    """The quickest of some runs. `log` is where standard error is saved. Each has a new `cache` unless given one."""
    return min(_run([str(word) for word in command], limit, log, statuses, cache) for _ in range(times))


def mirviz(*arguments, **options):
    return cost_of([sys.executable, "-m", "mirviz", *arguments], **options)


def python(script, **options):
    return cost_of([sys.executable, "-c", script], **options)


def watched(command, limit, environment=ENVIRONMENT):
    """What it printed, and ten times a second the time and the megabytes of all its processes.

    Pages that they share are counted once. Looking slows them a little, so time them in another run.
    """
    with tempfile.TemporaryFile() as output:
        process, samples = psutil.Popen(list(map(str, command)), stdout=output, env=environment), []
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                samples.append((time.time(), sum(each.memory_full_info().pss for each in family) / 2**20))
                for each in family if samples[-1][0] - samples[0][0] > limit else ():
                    each.kill()
            time.sleep(0.1)
        output.seek(0)
        return output.read(), samples


def _run(command, limit, log, statuses, cache):
    with Path(log).open("w+b") if log else tempfile.TemporaryFile() as errors, tempfile.TemporaryDirectory() as new:
        environment = ENVIRONMENT | {"XDG_CACHE_HOME": str(cache or new)}
        watcher = [sys.executable, "-S", "-c", _WATCHER, str(limit), *command]
        said = subprocess.run(watcher, stdout=subprocess.PIPE, stderr=errors, env=environment).stdout
        errors.seek(max(0, errors.seek(0, os.SEEK_END) - 10_000))
        tail = errors.read().decode(errors="replace").strip()
    status, seconds, cpu, kilobytes = map(float, said.split() or (-1, 0, 0, 0))
    if seconds < limit and (status not in statuses or "Traceback (most recent" in tail):
        raise RuntimeError(f"{' '.join(command)[-200:]} ended with status {status:.0f}: {tail[-300:]}")
    return Cost(seconds, cpu, kilobytes / 1024, seconds < limit)
