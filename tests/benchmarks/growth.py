"""How each command's cost grows from a stress input's tenth to its full size.

Times are CPU time, with that of llc and clang. IR and C go through LLVM's pipeline, and the same code as MIR through
the default built-in passes. How many tries `reduce` needs depends on the fault, so it gets the same one among more
functions.
"""

from itertools import starmap

from tests.benchmarks import inputs
from tests.benchmarks.commands import time_command
from tests.benchmarks.measure import Row

_MOST = 15
_SECONDS = 400


def _cases():
    for label, (make, size) in inputs.STRESS.items():
        programs = [make(size // 10), make(size)]
        for name in ("steps", "stats"):
            yield name, f"{size:,} {label}, IR", programs
        for name in ("steps", "run", "check", "compare", "export", "defs", "info"):
            yield name, f"{size:,} {label}, MIR", list(map(inputs.selected, programs))
    yield "reduce", "one fault among 3,000 functions", [inputs.one_fault_among(300), inputs.one_fault_among(3000)]
    for name in ("steps", "stats", "check"):
        yield name, "1,000 functions, C", [inputs.many_functions_in_c(100), inputs.many_functions_in_c(1000)]
    for name in ("check", "steps", "stats", "defs", "export", "info"):
        yield name, "a log of 100 MB", [inputs.large_log(10), inputs.large_log(100)]


def _row(name, label, files):
    tenth, full = (time_command(name, file, limit=_SECONDS) for file in files)
    time, memory = full.cpu / tenth.cpu, full.megabytes / tenth.megabytes
    over = "" if full.finished else "over "
    return Row(
        f"`{name}`, {label}",
        f"at most {_MOST}×",
        f"a tenth: {tenth.cpu:.2f} s, {tenth.megabytes:.0f} MB",
        f"{over}{time:.1f}× the time, {memory:.1f}× the memory: {over}{full.cpu:.1f} s",
        full.megabytes,
        full.finished and max(time, memory) <= _MOST,
    )


def rows():
    yield from starmap(_row, _cases())
