"""The window's rows of the speed table, in a real window under Xvfb, and then each feature on each input.

    python -m tests.benchmarks.window [WORD | --jumps]

measures only the inputs with that word in their name, or only jumps and frames. llvm-lens is measured if it is on the
PATH.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time

from mirviz.files import SAMPLES
from tests.benchmarks import inputs
from tests.benchmarks.measure import ENVIRONMENT, Row, watched
from tests.support.display import virtual_display

SPRINTF = "stbsp_vsprintfcb"
_LENS_SECONDS = 240
_LIMIT = 1200


def probe(display, mode, *arguments, cache=None):
    """`mode` is `open`, `steps`, `use`, or `weigh`, which opens the file and gives the peak memory up to each stage."""
    with tempfile.TemporaryDirectory() as home:
        variables = {"DISPLAY": display, "QT_QPA_PLATFORM": "xcb", "XDG_CONFIG_HOME": home, "XDG_STATE_HOME": home}
        variables["XDG_CACHE_HOME"] = str(cache or home)
        start = time.time()
        command = [sys.executable, "-m", "tests.benchmarks.probe", str(start), mode, *map(str, arguments)]
        if mode != "weigh":
            return json.loads(subprocess.check_output(command, env=ENVIRONMENT | variables, timeout=_LIMIT))
        said, samples = watched(command, _LIMIT, ENVIRONMENT | variables)
    ends = json.loads(said) | {"checked": _LIMIT}
    stages = ("picture", "steppable", "whole", "checked")
    return {stage: max(size for at, size in samples if at <= start + ends[stage] + 0.1) for stage in stages}


def quickest(display, *arguments):
    return min((probe(display, "open", *arguments) for _ in range(3)), key=lambda figures: figures["steppable"])


def beside_lens(display):
    ir = inputs.compiled("stb_sprintf")
    ours, peaks = quickest(display, ir, SPRINTF), probe(display, "weigh", ir, SPRINTF)
    work, goal = "`.ll` to a window that can be stepped", "40× faster than llvm-lens, half the memory"
    later = f"every step by {ours['whole']:.2f} s and {peaks['whole']:.0f} MB; {peaks['checked']:.0f} MB to check them"
    result = f"{ours['steppable']:.2f} s; {later}"
    if not shutil.which("llvm-lens"):
        return Row(work, goal, "llvm-lens is not installed", result, peaks["steppable"])
    with tempfile.TemporaryDirectory() as report:
        _, samples = watched(["llvm-lens", "--no-config", "--no-ai", "-o", report, ir], _LENS_SECONDS)
    seconds, megabytes = samples[-1][0] - samples[0][0], max(size for _, size in samples)
    faster, over = seconds / ours["steppable"], "over " * (seconds > _LENS_SECONDS)
    met = faster >= 40 and peaks["steppable"] <= megabytes / 2
    beside = f"{over}{seconds:.0f} s, {megabytes:.0f} MB"
    return Row(work, goal, beside, f"{over}{faster:.0f}×: {result}", peaks["steppable"], met)


def workloads():
    """Each names its function, or the window would show the table of all of them."""
    yield "stbi__gif_header", inputs.compiled("stb_image"), "stbi__gif_header"
    yield "stbi__pic_load", inputs.compiled("stb_image", "aarch64"), "stbi__pic_load"
    yield SPRINTF, inputs.compiled("stb_sprintf"), SPRINTF
    for label, (make, size) in inputs.STRESS.items():
        for each in (size // 10, size):
            yield f"{each:,} {label}", make(each), "f0" if make is inputs.many_functions else "f"


def goals(label, got):
    blocks, times, freeze = got["blocks"], got["times"], max(got["freezes"].values())
    jumps = {name: times[name] for name in ("step", "jump", "decision") if name in times}
    result, has_goal = ", ".join(f"{name} {took:.0f} ms" for name, took in jumps.items()), blocks < 2000
    met = max(jumps.values()) <= 100 if has_goal else None
    yield Row(f"To a step or decision, 95th percentile: {label}", "100 ms" * has_goal, "", result, None, met)
    result = f"{times['frame']:.0f} ms a frame; {freeze:.0f} ms"
    met = times["frame"] <= 16 and freeze <= 100
    yield Row(f"Pan and zoom; longest freeze: {label}", "16 ms; 100 ms", "", result, None, met)


def jumps():
    """Only the goals, on the largest real function and on one of 1,000 blocks."""
    with virtual_display() as display:
        yield from goals(SPRINTF, probe(display, "steps", inputs.compiled("stb_sprintf"), SPRINTF))
        yield from goals("1,000 interpreter handlers", probe(display, "steps", inputs.interpreter(1000)))


def features(found):
    """A column for each input."""
    yield f"\n| Milliseconds (the longest freeze meanwhile) | {' | '.join(found)} |\n{'|---' * (len(found) + 1)}|"
    for name, title in (("blocks", "blocks"), ("megabytes", "peak MB, to open and check it")):
        yield f"| {title} | {' | '.join(f'{got[name]:,.0f}' for got in found.values())} |"
    for name, title in (("picture", "first picture"), ("whole", "every step")):
        cells = (f"{got[name] * 1000:,.0f} ({got['freezes']['open']:.0f})" for got in found.values())
        yield f"| {title} | {' | '.join(cells)} |"
    for name in dict.fromkeys(name for got in found.values() for name in got["times"]):
        cells = (
            f"{got['times'][name]:,.0f} ({got['freezes'][name]:.0f})" if name in got["times"] else ""
            for got in found.values()
        )
        yield f"| {name} | {' | '.join(cells)} |"


def rows(word=""):
    found = {}
    with virtual_display() as display:
        if not word:
            yield Row("Window on a sample", result=f"{quickest(display, SAMPLES / 'phi-web.x86.mir')['picture']:.2f} s")
            yield beside_lens(display)
            log = inputs.large_log(100), "stbi_failure_reason"
            seconds, megabytes = probe(display, "open", *log)["picture"], probe(display, "weigh", *log)["picture"]
            yield Row(
                "A 100 MB log to its first picture", "under 400 MB", "", f"{seconds:.2f} s", megabytes, megabytes < 400
            )
        for label, *arguments in workloads():
            if word in label:
                megabytes = probe(display, "weigh", *arguments)["checked"]
                found[label] = probe(display, "use", *arguments) | {"megabytes": megabytes}
                yield from goals(label, found[label])
    yield from features(found)


if __name__ == "__main__":
    for row in jumps() if sys.argv[1:] == ["--jumps"] else rows(*sys.argv[1:]):
        print(row if isinstance(row, str) else " | ".join(map(str, row)), flush=True)
