"""Each command and the Python API, on a sample and on a real library. Times are by the clock, start-up included."""

from mirviz.files import SAMPLES
from tests.benchmarks import inputs
from tests.benchmarks.measure import BUILD, Row, cost_of, mirviz, python
from tests.support import tools

SCRIPT = """import mirviz
timeline = mirviz.load({file!r}, {function!r})
for step in timeline:
    step.events
timeline[-1].picture().data("svg")
"""


def time_command(name, file, *options, **how):
    """`check` and `compare` end with 1 if they find something."""
    needed = {"run": ("-o", BUILD / "out.mir"), "export": ("-o", BUILD / "out.svg"), "compare": (file,)}
    needed["reduce"] = ("-o", BUILD / "out.ll")
    return mirviz(name, file, *needed.get(name, ("--json",)), *options, statuses=(0, 1), **how)


def _row(work, cost, beside=""):
    return Row(work, baseline=beside, result=str(cost), megabytes=cost.megabytes)


def rows():
    yield _row("Start-up: `mirviz info --help`", mirviz("info", "--help", times=5), f"Python: {python('', times=5)}")
    sample, library = SAMPLES / "phi-web.x86.mir", inputs.compiled("stb_image")
    function = "stbi__load_main"
    plain = f"`llc`, printing nothing: {cost_of([tools.tool('llc-22'), library, '-o', '-'])}"
    for name in ("info", "steps", "run", "defs", "stats", "check", "compare", "export"):
        yield _row(f"`{name}`, a sample of 5 blocks", time_command(name, sample, times=2))
        if name in ("check", "compare", "export"):
            yield _row(f"`{name}`, {function} of stb_image", time_command(name, library, "--function", function), plain)
        else:
            yield _row(f"`{name}`, all of stb_image", time_command(name, library), plain)
    work = "Python: `load`, every step's events and a picture"
    yield _row(f"{work}, the sample", python(SCRIPT.format(file=str(sample), function=None), times=2))
    yield _row(f"{work}, {function}", python(SCRIPT.format(file=str(library), function=function)), plain)
