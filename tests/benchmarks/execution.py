"""How often running the code raises a false alarm, how much of it runs, and what that costs.

python -m tests.benchmarks.execution stb [LIBRARY...]     the stb libraries, on both targets
python -m tests.benchmarks.execution csmith [FIRST LAST]  the same for a range of seeds
python -m tests.benchmarks.execution files FILE...        the same for C files
"""

import os
import re
import sys
from collections import Counter
from pathlib import Path

from mirviz.execute.compilers import Llc
from mirviz.execute.differential import DifferentialTest
from tests.support import tools

_SMALL = ("--max-funcs", "4", "--max-block-depth", "3", "--max-expr-complexity", "6")
_LIBRARIES = ("stb_sprintf", "stb_image", "stb_image_write", "stb_truetype", "stb_rect_pack", "stb_perlin")


def _cpu():
    return sum(os.times()[:4])


def _sweep(programs):
    llc, total, reasons = Llc(tools.tool("llc-22"), ("-O2",)), Counter(), Counter()
    for title, code in programs:
        for target in tools.TRIPLES:
            ir, tally = tools.c_to_ir(code, target, *os.environ.get("CFLAGS", "").split()), Counter()
            start = _cpu()
            llc.output(ir, "-filetype=obj")
            compiled = _cpu()
            test = DifferentialTest.of_ir(ir, llc)
            for name in test.functions:
                report = test.check(name)
                blocks = len(test.reference.labels.get(name, ()))
                tally.update(
                    functions=1, run=int(not report.not_run), inputs=report.inputs_run, alarms=int(bool(report.witness))
                )
                tally.update(blocks=blocks, reached=blocks - len(report.blocks_not_reached or ()))
                reasons.update([re.sub(r"0x\w+| in \S+$", "", report.not_run)] * bool(report.not_run))
                if witness := report.witness:
                    print("ALARM", title, target, name, witness.culprit, witness.input, *witness.mismatches[:2])
            cost = f"{_cpu() - compiled:.1f} s of CPU, {(_cpu() - compiled) / (compiled - start):.1f} times llc's"
            print(title, target, dict(tally), cost, flush=True)
            total += tally
    print(dict(total), "not run:", dict(reasons))


def stb(*names):
    _sweep((name, tools.stb(name)) for name in names or _LIBRARIES)


def csmith(first="1", last="100"):
    _sweep((f"csmith {seed}", tools.csmith(seed, *_SMALL)) for seed in range(int(first), int(last) + 1))


def files(*paths):
    _sweep((path, Path(path).read_text()) for path in paths)


if __name__ == "__main__":
    {"stb": stb, "csmith": csmith, "files": files}[sys.argv[1]](*sys.argv[2:])
