"""Time `stats --summary` and `compare --summary` beside plain compiles, in CPU time.

python -m tests.benchmarks.summary [FILE.ll]
"""

import sys
from pathlib import Path

from mirviz.llvm.run.older_ir import for_release
from tests.benchmarks.__main__ import line
from tests.benchmarks.inputs import compiled
from tests.benchmarks.measure import BUILD, Row, cost_of, mirviz
from tests.support.tools import tool

_LIMIT = 900


def rows(ir=None):
    ir = Path(ir or compiled("stb_image"))
    BUILD.mkdir(parents=True, exist_ok=True)
    (older := BUILD / f"{ir.stem}.19.ll").write_text(for_release(ir.read_text(), 19))
    a, b = tool("llc-19"), tool("llc-22")
    old, new = (cost_of([llc, older, "-o", "-"], limit=_LIMIT).cpu for llc in (a, b))
    for command, goal, plain, own in (
        ("stats", 3, new, ("--llc", b)),
        ("compare", 1.5, old + new, ("--llc-a", a, "--llc-b", b)),
    ):
        cost = mirviz(command, older, "--summary", *own, limit=_LIMIT, statuses=(0, 1))
        result, ratio = f"{cost.cpu:.1f} s, {cost.cpu / plain:.2f}×", cost.cpu / plain
        yield Row(
            f"`{command} --summary`, {ir.name}",
            f"{goal}×",
            f"llc: {plain:.1f} s",
            result,
            cost.megabytes,
            ratio <= goal,
        )


if __name__ == "__main__":
    for row in rows(*sys.argv[1:]):
        print(line(row), flush=True)
