"""The goals that set mirviz beside another program: llc's own printing, default `dot`, and llc writing a log.

Times are by the clock, of a new process from its start to its end, with an empty cache unless a row is about
another function. MIRVIZ_LARGE_C names the C file for those rows; the goal is for SQLite's sqlite3.c.
"""

import os
import tempfile
from unittest.mock import patch

from mirviz.sources import Input, open_source
from tests.benchmarks import inputs, layout, window
from tests.benchmarks.measure import BUILD, Row, cost_of, mirviz, python
from tests.layout import shapes
from tests.support import tools
from tests.support.display import virtual_display

_DOT_SECONDS = 15
_ANOTHER_SECONDS = 3
_LIBRARIES = ("stb_image", "stb_truetype", "stb_image_write")


def nearest(path, blocks):
    """The functions, those nearest to a size first."""
    with patch.dict(os.environ, MIRVIZ_CACHE_MB="0"):
        return sorted(open_source(Input(str(path))).entries, key=lambda entry: abs(entry.size - blocks))


def beside_llc(work, goal, flags, ir, command, turns=3):
    """The quickest run of each. They run by turns, so that both meet the same noise."""
    costs = [(cost_of([tools.tool("llc-22"), ir, *flags, "-o", "-"]), mirviz(*command)) for _ in range(turns)]
    floor, ours = map(min, zip(*costs, strict=True))
    ratio, name = ours.seconds / floor.seconds, " ".join(("llc", *flags[:1]))
    result = f"{ratio:.2f}×: {ours}; in CPU time {ours.cpu / floor.cpu:.2f}×"
    return Row(work, f"{goal}×", f"`{name}`: {floor}", result, ours.megabytes, ratio <= goal)


def one_function():
    for program in ("stb_sprintf", *_LIBRARIES):
        for target in tools.TRIPLES:
            ir = inputs.compiled(program, target)
            function = nearest(ir, 400)[0]
            work = f"`.ll` to every step, with events: {function.name} of {ir.stem}, {function.size} blocks"
            printing = ("-print-changed", f"-filter-print-funcs={function.name}")
            yield beside_llc(work, 1, printing, ir, ("steps", ir, "--function", function.name, "--json"), turns=2)


def whole_modules():
    for ir in map(inputs.compiled, _LIBRARIES):
        yield beside_llc(f"Every step of {ir.stem}", 0.5, ("-print-changed",), ir, ("steps", ir, "--json"), turns=1)
    for ir in map(inputs.compiled, _LIBRARIES):
        yield beside_llc(f"`stats` on {ir.stem}", 3, (), ir, ("stats", ir))


def another_function():
    file = inputs.large_c_file()
    first, second = nearest(file, 100)[:2]
    with tempfile.TemporaryDirectory() as kept:
        opening = mirviz("steps", file, "--function", first.name, cache=kept, limit=1200)
        command = mirviz("steps", file, "--function", second.name, cache=kept, times=2).seconds
        script = python(f"import mirviz; mirviz.load({str(file)!r}, {second.name!r})", cache=kept, times=2).seconds
        with virtual_display() as display:
            shown = window.probe(display, "open", file, first.name, second.name, cache=kept)["times"]["another"]
    for way, seconds in (("a second command", command), ("a Python script", script), ("the window", shown / 1000)):
        work = f"Another function of {file.name} in {way}: {second.name}, {second.size} blocks"
        yield Row(
            work, f"{_ANOTHER_SECONDS} s", f"the first: {opening}", f"{seconds:.2f} s", met=seconds <= _ANOTHER_SECONDS
        )


def layouts():
    real = inputs.selected(inputs.compiled("stb_sprintf"))
    jumping = shapes.program(800, gotos=0.05)
    workloads = [*layout.largest_functions(real, 1), ("800 blocks with gotos", jumping, shapes.sizes_of(jumping))]
    for name, shape, sizes in workloads:
        ours = sum(layout.time_ours(shape, sizes))
        dot, finished = layout.time_dot(shape, sizes, _DOT_SECONDS)
        over = "" if finished else "over "
        work = f"Layout, in CPU time: {name}, {len(shape.edges)} edges"
        result = f"{over}{dot / ours:.0f}×: {ours:.2f} s, no edge through a block"
        yield Row(work, "10× faster", f"`dot`: {over}{dot:.1f} s", result, met=dot >= 10 * ours if dot > 2 else None)


def log():
    path, writing = inputs.saved_log(inputs.compiled("stb_image"))
    ours = mirviz("export", path, "-o", BUILD / "first.svg", times=2)
    work = f"A log of {path.stat().st_size / 1e6:.0f} MB to its first picture, with `export`"
    share = ours.seconds / writing.seconds
    met = share <= 0.1 and ours.megabytes < 400
    yield Row(
        work, "a tenth; under 400 MB", f"`llc` wrote it in {writing}", f"{share:.2f}×: {ours}", ours.megabytes, met
    )


def rows():
    for part in (one_function, whole_modules, another_function, layouts, log):
        yield from part()
