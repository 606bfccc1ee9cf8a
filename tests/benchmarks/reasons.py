"""Hold the scheduler's and the coalescer's reasons against LLVM's dumps, for every function of an stb library.

python -m tests.benchmarks.reasons stb_image aarch64
"""

import subprocess
import sys
from collections import Counter

from mirviz.llvm.run.embedded import EMBEDDED_COMMAND
from mirviz.sources import Input, open_source
from tests.support import tools
from tests.support.schedules import check_reasons

RUNS = {
    "machine-scheduler,postmisched": ("-debug-only=machine-scheduler",),
    "register-coalescer": ("-debug-only=regalloc", "-stop-after=register-coalescer"),
}


def logs(ir):
    for passes, flags in RUNS.items():
        command = [*EMBEDDED_COMMAND, f"-print-before={passes}", f"-print-after={passes}", *flags]
        yield subprocess.run(command, input=ir.encode(), capture_output=True, check=True).stderr


if __name__ == "__main__":
    library, target = sys.argv[1:]
    for log in logs(tools.c_to_ir(tools.stb(library), target, "-DSTBI_NO_SIMD")):
        source, totals = open_source(Input(f"{library}.log", log)), Counter()
        for name in source.names():
            try:
                totals.update(check_reasons(source, name), functions=1)
            except AssertionError:
                totals["wrong"] += 1
                print(f"{name} disagrees")
        print(library, target, dict(+totals), flush=True)
