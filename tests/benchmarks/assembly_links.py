"""How often a line of assembly is linked to the instruction that LLVM printed it from.

python -m tests.benchmarks.assembly_links [LIBRARY...]
"""

import sys
from collections import Counter

from tests.support import tools
from tests.support.assembly_links import link_results

TRIPLES = ("x86_64-linux-gnu", "aarch64-linux-gnu", "riscv64-linux-gnu")

if __name__ == "__main__":
    for triple in TRIPLES:
        tally = Counter()
        for library in sys.argv[1:] or ["stb_sprintf"]:
            ir = tools.c_to_ir(tools.stb(library), "aarch64" if "aarch64" in triple else "x86-64")
            for line, right, linked in link_results(ir, triple):
                tally[linked == right] += 1
                if linked != right:
                    print(f"{triple}: {line.strip()} is from {right}, not {linked}")
        print(f"{triple}: {tally[True]:,} of {tally.total():,} lines")
