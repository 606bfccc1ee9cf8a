"""The window's rows of the speed table, in a real window under Xvfb. llvm-lens is measured if it is on the PATH."""

import json
import shutil
import subprocess
import sys
import tempfile
import time

from tests.benchmarks import inputs
from tests.benchmarks.measure import ENVIRONMENT, Row, cost_of
from tests.support.display import virtual_display

SPRINTF = "stbsp_vsprintfcb"


def probe(display, mode, *arguments):
    with tempfile.TemporaryDirectory() as home:
        variables = {"DISPLAY": display, "QT_QPA_PLATFORM": "xcb", "XDG_CONFIG_HOME": home, "XDG_STATE_HOME": home}
        command = [sys.executable, "-m", "tests.benchmarks.probe", str(time.time()), mode, *map(str, arguments)]
        return json.loads(subprocess.check_output(command, env=ENVIRONMENT | variables, timeout=600))


def quickest(display, *arguments):
    return min((probe(display, "open", *arguments) for _ in range(3)), key=lambda figures: figures["steppable"])


def beside_lens(display):
    ir = inputs.compiled("stb_sprintf")
    ours = quickest(display, ir, SPRINTF)
    work, goal = "`.ll` to a window that can be stepped", "40× faster than llvm-lens, half the memory"
    result = f"{ours['steppable']:.2f} s; every step by {ours['whole']:.2f} s"
    if not shutil.which("llvm-lens"):
        return Row(work, goal, "llvm-lens is not installed", result, ours["megabytes"])
    with tempfile.TemporaryDirectory() as report:
        lens = cost_of(["llvm-lens", "--no-config", "--no-ai", "-o", report, ir], limit=240)
    faster = lens.seconds / ours["steppable"]
    met = faster >= 40 and ours["megabytes"] <= lens.megabytes / 2
    return Row(work, goal, f"{lens}, {lens.megabytes:.0f} MB", f"{faster:.0f}×: {result}", ours["megabytes"], met)


def in_use(display, label, *arguments):
    got = probe(display, "use", *arguments)
    label = f"{label}, {got['blocks']:,} blocks"
    goal = 50 if got["blocks"] <= 100 else 150
    step = got.get("step", 0)
    overlay, slowest = max(((name, ms) for name, ms in got.items() if name.startswith("overlay")), key=lambda p: p[1])
    yield Row(f"One step, 95th percentile: {label}", f"{goal} ms", "", f"{step:.0f} ms", got["megabytes"], step <= goal)
    result = f"{got['frame']:.0f} ms a frame; {got['freeze']:.0f} ms"
    met = got["frame"] <= 16 and got["freeze"] <= 100
    yield Row(f"Pan and zoom; longest freeze: {label}", "16 ms; 100 ms", "", result, None, met)
    others = f"choose a value {got['choose']:.0f} ms, search {got['search']:.0f} ms, slowest {overlay} {slowest:.0f} ms"
    yield Row(f"Window: {label}", result=f"first picture {got['picture']:.1f} s, {others}")


def rows():
    with virtual_display() as display:
        yield Row("Window on the samples", result=f"{quickest(display)['picture']:.2f} s")
        yield beside_lens(display)
        got = probe(display, "open", inputs.large_log(100))
        yield Row(
            "Window on a 100 MB log",
            "under 400 MB",
            "",
            f"{got['picture']:.2f} s",
            got["megabytes"],
            got["megabytes"] < 400,
        )
        yield from in_use(display, "stb_image", inputs.compiled("stb_image", "aarch64"), "stbi__pic_load")
        yield from in_use(display, "stb_sprintf", inputs.compiled("stb_sprintf"), SPRINTF)
        yield from in_use(display, "interpreter", inputs.interpreter(1000))
        yield from in_use(display, "one long block", inputs.long_block(10_000))


if __name__ == "__main__":
    for row in rows():
        print(*row, sep=" | ", flush=True)
