"""The goals that set mirviz beside another program: llc's own printing, default `dot`, and llc writing a log.

Times are by the clock, of a new process from its start to its end.
"""

from mirviz.sources import Input, open_source
from tests.benchmarks import inputs, layout
from tests.benchmarks.measure import BUILD, Row, cost_of, mirviz
from tests.layout import shapes
from tests.support import tools

_DOT_SECONDS = 15


def largest(path):
    return max(open_source(Input(str(path))).entries, key=lambda entry: entry.size)


def steps():
    for program in ("stb_sprintf", "stb_image", "stb_truetype", 4):
        for target in tools.TRIPLES:
            ir = inputs.compiled(program, target)
            function = largest(ir)
            printing = ("-print-changed", f"-filter-print-funcs={function.name}", "-o", "-")
            command = ("steps", ir, "--function", function.name, "--json")
            # By turns, so that both meet the same noise.
            turns = [(cost_of([tools.tool("llc-22"), ir, *printing]), mirviz(*command)) for _ in range(3)]
            floor, ours = map(min, zip(*turns, strict=True))
            work = f"`.ll` to every step, with events: {function.name} of {ir.stem}, {function.size} blocks"
            ratio = ours.seconds / floor.seconds
            result = f"{ratio:.1f}×: {ours}, {ours.cpu:.2f} s of CPU"
            yield Row(work, "at most 2×", f"`llc -print-changed`: {floor}", result, ours.megabytes, ratio <= 2)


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
    for part in (steps, layouts, log):
        yield from part()
