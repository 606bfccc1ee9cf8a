"""Measure the speed goals and every command, and print a Markdown table for each part.

    python -m tests.benchmarks [goals] [checks] [window] [commands] [growth] [summary]

The other modules here that can be run are sweeps for correctness, or look closer at one part.
"""

import sys
import time
from importlib import import_module

import pytest

from tests.benchmarks.measure import Row

PARTS = {
    "goals": "The speed goals",
    "checks": "Checking a module",
    "window": "The window",
    "commands": "Each command and the Python API",
    "growth": "Ten times the input",
    "summary": "Summaries of a whole module",
}


def line(row):
    if isinstance(row, str):  # a part may end with a table of its own
        return row
    memory = "" if row.megabytes is None else f"{row.megabytes:,.0f} MB"
    cells = (row.work, row.goal, row.baseline, row.result, memory, {True: "yes", False: "**no**", None: ""}[row.met])
    return f"| {' | '.join(' '.join(cell.replace('|', '¦').split()) for cell in cells)} |"


def main(names):
    if unknown := [name for name in names if name not in PARTS]:
        sys.exit(f"there is no benchmark '{unknown[0]}'; choose from {', '.join(PARTS)}")
    failed = False
    for name in names or PARTS:
        start = time.perf_counter()
        print(f"## {PARTS[name]}\n\n| Work | Goal | Beside | Result | Peak memory | Met |\n{'|---' * 6}|")
        try:
            for row in import_module(f"tests.benchmarks.{name}").rows():
                print(line(row), flush=True)
        except (pytest.skip.Exception, RuntimeError) as reason:
            print(line(Row("The rest", result=f"not measured: {reason}")))
            failed |= isinstance(reason, RuntimeError)
        print(f"\n`make bench ONLY={name}` took {time.perf_counter() - start:.0f} s.\n", flush=True)
    sys.exit(failed)


if __name__ == "__main__":
    main(sys.argv[1:])
