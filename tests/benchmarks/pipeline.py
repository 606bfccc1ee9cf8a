"""Time the way from IR and from logs to steps, beside llc's own printing, and hold the steps against llc's.

    python -m tests.benchmarks.pipeline [steps] [log] [module] [agree]

Times are the best of three, by the clock and in CPU time, children included. Each of mirviz's runs in a new process.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from mirviz.mir.reader import Module
from mirviz.sources import Input, open_source
from mirviz.timeline.choose import step_index
from tests.support import tools
from tests.support.pipelines import outline

ALL_STEPS = "for step in source.steps(name): step.events"
FIRST_STEP = "source.first(source.entries[0].name)"
MODULE = "source.prepare(source.names(), {0}); [source.step(each, {0}) for each in source.names()]"
CHECKED = ("finalize-isel", "machine-cse", "twoaddressinstruction", "greedy", "virtregrewriter", "block-placement")


def timed(command, log=None, times=3):
    """Seconds by the clock, CPU seconds, and peak megabytes."""
    results = []
    for _ in range(times):
        with Path(log).open("wb") if log else tempfile.TemporaryFile() as errors:
            start = time.perf_counter()
            child = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL, stderr=errors)
            _, status, used = os.wait4(child.pid, 0)
        assert status == 0, command
        results.append((time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024))
    return tuple(map(min, zip(*results, strict=True)))


def in_mirviz(path, work, name=None, times=3):
    opening = "import gc; gc.set_threshold(100_000, 20, 100); from mirviz.sources import *"
    script = f"{opening}\nsource, name = open_source(Input({json.dumps(str(path))})), {name!r}\n{work}"
    return timed([sys.executable, "-c", script], times=times)


def show(label, ours, floor):
    clock, cpu = (f"{ours[i]:6.2f} s / {floor[i]:6.2f} s = {ours[i] / floor[i]:5.2f}" for i in (0, 1))
    print(f"{label:<52} clock {clock}   CPU {cpu}   {ours[2]:4.0f} MB", flush=True)


def modules(folder, programs):
    for program in programs:
        source = tools.csmith(program) if isinstance(program, int) else tools.stb(program)
        for target in tools.TRIPLES:
            path = folder / f"{'csmith' * isinstance(program, int)}{program}.{target}.ll"
            if not path.exists():
                path.write_text(tools.c_to_ir(source, target))
            yield path


def largest(path):
    return max(open_source(Input(str(path))).entries, key=lambda entry: entry.size).name


def steps(folder):
    print("Every step of the largest function, with events / llc -print-changed alone. The goal is 2.")
    for path in modules(folder, ("stb_sprintf", "stb_image", 4)):
        name = largest(path)
        floor = timed([tools.tool("llc-22"), path, "-print-changed", f"-filter-print-funcs={name}", "-o", "-"])
        show(f"{path.name} {name}", in_mirviz(path, ALL_STEPS, name), floor)


def log(folder):
    print("A log to its first snapshot / llc writing it. The goal is 0.1, and under 400 MB.")
    path, saved = next(modules(folder, ["stb_image"])), folder / "saved.log"
    floor = timed([tools.tool("llc-22"), path, "-print-changed", "-o", "-"], saved, times=1)
    show(f"{path.name}, {saved.stat().st_size / 1e6:.0f} MB", in_mirviz(saved, FIRST_STEP), floor)


def module(folder):
    print("One step of every function / llc with no printing.")
    path = next(modules(folder, ["stb_image"]))
    floor = timed([tools.tool("llc-22"), path, "-o", "-"], times=1)
    for wanted in ("'input'", "ALLOCATION"):
        show(f"{path.name} {wanted}", in_mirviz(path, MODULE.format(wanted), times=1), floor)


def agree(folder):
    print("Functions whose blocks, edges and instructions are those of llc -stop-after, at each pass.")
    for path in modules(folder, ("stb_sprintf", "stb_image", 1, 2, 3)):
        source = open_source(Input(str(path)))
        source.prepare(source.names())
        ours = {}
        for name in source.names():
            timeline = list(source.steps(name))
            for each in CHECKED:
                step = timeline[step_index(timeline, each)]
                ours.setdefault(f"{each},{step.origin.instance - 1}", {})[name] = outline(step.function)
        same = total = 0
        for stop, outlines in ours.items():
            theirs = Module(tools.run("llc-22", path, f"-stop-after={stop}", "-o", "-").stdout)
            differing = [name for name, found in outlines.items() if found != outline(theirs.function(name))]
            same, total = same + len(outlines) - len(differing), total + len(outlines)
            if differing:
                print(f"  differ after {stop}: {' '.join(differing)}")
        print(f"{path.name:<32} {same} of {total}", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (steps, log, module, agree)}
    with tempfile.TemporaryDirectory() as scratch:
        # An installed package has its byte code at hand.
        os.environ.update(PYTHONPYCACHEPREFIX=scratch, PYTHONDONTWRITEBYTECODE="")
        for chosen in sys.argv[1:] or parts:
            parts[chosen](Path(scratch))
