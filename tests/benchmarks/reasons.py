"""Hold the scheduler's and the coalescer's reasons against LLVM's dumps, for whole stb libraries.

python -m tests.benchmarks.reasons stb_image aarch64 [EVERY_NTH_FUNCTION]
"""

import sys
from collections import Counter

from mirviz.sources import Input, Options, open_source
from tests.support import tools
from tests.support.schedules import check_reasons

if __name__ == "__main__":
    library, target, *stride = sys.argv[1:]
    ir = tools.c_to_ir(tools.stb(library), target, "-DSTBI_NO_SIMD")
    source = open_source(Input(f"{library}.ll", ir.encode()), Options())
    names, totals = source.names()[:: int(stride[0]) if stride else 1], Counter()
    source.prepare(names)
    for name in names:
        try:
            totals.update(check_reasons(source, name), functions=1)
        except AssertionError:
            totals["wrong"] += 1
            print(f"{name} disagrees")
    print(library, target, dict(totals))
