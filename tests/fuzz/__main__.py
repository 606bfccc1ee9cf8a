"""Fuzz one reader, guided by its coverage: `python -m tests.fuzz mir --minutes 10`. Needs atheris.

The only outcomes allowed are a result and a `MirvizError`, within a time limit. The run goes on after a find, and
keeps the smallest input for each place that fails. Compilers only make the seeds. SIGHUP ends it early.
"""

import gc
import os
import signal
import subprocess
import tempfile
import threading
import traceback
from collections import Counter
from contextlib import suppress
from pathlib import Path
from random import Random

import atheris
import click

#: Coverage of these would only slow the run.
_NOT_READERS = [
    f"mirviz.{name}" for name in ("analysis", "checks", "cli", "draw", "execute", "export", "layout", "passes", "view")
]
_CPU_SECONDS = 10
_LARGEST_INPUT = 100_000


class Run:
    def __init__(self, subject, folder, finds):
        self.subject, self.folder, self.finds = subject, folder, finds
        self.found, self.smallest, self.executions = Counter(), {}, 0

    def try_out(self, data):
        from mirviz.errors import MirvizError

        self.executions += 1
        if self.executions % 100 == 0:  # a command seldom collects, since it expects to end soon
            gc.collect()
        signal.setitimer(signal.ITIMER_PROF, _CPU_SECONDS)
        try:
            with suppress(MirvizError):
                self.subject.try_out(data, self.folder)
        except Exception as error:
            self.keep(data, error)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)

    def keep(self, data, error):
        frames = traceback.extract_tb(error.__traceback__)
        last = next(frame for frame in reversed(frames) if _is_ours(frame.filename))
        place = f"{type(error).__name__}-{Path(last.filename).stem}-{last.lineno}"
        self.found[place] += 1
        if len(data) < self.smallest.get(place, len(data) + 1):
            self.smallest[place] = len(data)
            (self.finds / place).write_bytes(data)
            (self.finds / f"{place}.txt").write_text("".join(traceback.format_exception(error)), errors="replace")

    def mutate(self, data, most, seed):
        random = Random(seed)
        if not data or random.random() < 0.1:
            return atheris.Mutate(data, most)
        return self.subject.mutate(data, random)[:most]


def _is_ours(file):
    return ("/mirviz/" in file or "/tests/fuzz/" in file) and not file.endswith("__main__.py")


def _too_slow(number, frame):
    raise RuntimeError(f"over {_CPU_SECONDS} s of CPU time")


def _no_program(*args, **options):
    raise FileNotFoundError("no program is run while fuzzing")


@click.command(help=__doc__)
@click.argument("name")
@click.option("--minutes", type=float, default=10, help="Of CPU time, so that a busy machine fuzzes no less.")
@click.option("--finds", type=click.Path(path_type=Path), default="build/fuzz", help="Where to keep what fails.")
def main(name, minutes, finds):
    with atheris.instrument_imports(include=["mirviz"], exclude=_NOT_READERS, enable_loader_override=False):
        from tests.fuzz.subjects import SUBJECTS

        if name not in SUBJECTS:
            raise click.UsageError(f"choose one of {', '.join(SUBJECTS)}")
        scratch = tempfile.TemporaryDirectory()
        (seeds := Path(scratch.name) / "seeds").mkdir()
        for number, seed in enumerate(SUBJECTS[name].seeds()):
            (seeds / str(number)).write_bytes(seed)
        subprocess.Popen.__init__ = _no_program
        _fuzz(name, Run(SUBJECTS[name], Path(scratch.name), finds / name), minutes, scratch)


def _cpu_seconds():
    return sum(os.times()[:4])  # with those of child processes


def _fuzz(name, run, minutes, scratch):
    run.finds.mkdir(parents=True, exist_ok=True)
    start, stopped = _cpu_seconds(), threading.Event()
    report = os.fdopen(os.dup(1), "w")  # a command that meets an OSError closes standard output
    signal.signal(signal.SIGPROF, _too_slow)
    signal.signal(signal.SIGHUP, lambda *_: stopped.set())

    def one_input(data):
        run.try_out(data)
        if (seconds := _cpu_seconds() - start) >= minutes * 60 or stopped.is_set():
            click.echo(f"{name}: {run.executions:,} inputs in {seconds:.0f} s of CPU time", report)
            for place, times in run.found.most_common():
                click.echo(f"{times:>6}  {run.finds / place}", report)
            scratch.cleanup()
            os._exit(bool(run.found))  # libFuzzer never returns

    flags = [
        f"-max_len={_LARGEST_INPUT}",
        "-verbosity=0",
        "-mutate_depth=2",
        "-report_slow_units=600",
    ]
    arguments = ["fuzz", *flags, f"-artifact_prefix={run.finds}/", f"{scratch.name}/seeds"]
    atheris.Setup(arguments, one_input, custom_mutator=run.mutate)
    atheris.Fuzz()


main()
