"""Fuzz one reader, guided by its coverage: `python -m tests.fuzz mir --minutes 10`. Needs atheris.

The only outcomes allowed are a result and a `MirvizError`, within a time limit. The run goes on after a find, and
keeps the smallest input for each place that fails. No compiler is run.
"""

import os
import signal
import tempfile
import time
import traceback
from collections import Counter
from contextlib import suppress
from pathlib import Path
from random import Random

import atheris
import click

_READERS = [
    "mirviz.mir",
    "mirviz.llvm",
    "mirviz.sources",
    "mirviz.project.workspace",
    "mirviz.lessons.reader",
    "mirviz.files",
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
        last = next(frame for frame in reversed(frames) if "/mirviz/" in frame.filename or "subjects" in frame.filename)
        place = f"{type(error).__name__}-{Path(last.filename).stem}-{last.lineno}"
        self.found[place] += 1
        if len(data) < self.smallest.get(place, len(data) + 1):
            self.smallest[place] = len(data)
            self.finds.mkdir(parents=True, exist_ok=True)
            (self.finds / place).write_bytes(data)
            (self.finds / f"{place}.txt").write_text("".join(traceback.format_exception(error)), errors="replace")

    def mutate(self, data, most, seed):
        random = Random(seed)
        if not data or random.random() < 0.1:
            return atheris.Mutate(data, most)
        return self.subject.mutate(data, random)[:most]


def _too_slow(number, frame):
    raise RuntimeError(f"over {_CPU_SECONDS} s of CPU time")


@click.command(help=__doc__)
@click.argument("name", type=click.Choice(["mir", "log", "workspace", "lesson"]))
@click.option("--minutes", type=float, default=10, help="Of CPU time, so that a busy machine fuzzes no less.")
@click.option("--finds", type=click.Path(path_type=Path), default="build/fuzz", help="Where to keep what fails.")
def main(name, minutes, finds):
    os.environ["PATH"] = ""
    with atheris.instrument_imports(include=_READERS, enable_loader_override=False):
        from tests.fuzz.subjects import SUBJECTS

        scratch = tempfile.TemporaryDirectory()
        (seeds := Path(scratch.name) / "seeds").mkdir()
        for number, seed in enumerate(SUBJECTS[name].seeds()):
            (seeds / str(number)).write_bytes(seed)
    run = Run(SUBJECTS[name], Path(scratch.name), finds / name)
    signal.signal(signal.SIGPROF, _too_slow)

    def one_input(data):
        run.try_out(data)
        if time.process_time() >= minutes * 60:
            click.echo(f"{name}: {run.executions:,} executions in {minutes:g} minutes of CPU time")
            for place, times in run.found.most_common():
                click.echo(f"{times:>6}  {run.finds / place}")
            scratch.cleanup()
            os._exit(bool(run.found))  # libFuzzer never returns

    flags = [f"-max_len={_LARGEST_INPUT}", "-verbosity=0", "-mutate_depth=2", f"-artifact_prefix={scratch.name}/"]
    atheris.Setup(["fuzz", *flags, str(seeds)], one_input, custom_mutator=run.mutate)
    atheris.Fuzz()


main()
