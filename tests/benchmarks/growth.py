"""How each command's cost grows from a stress input's tenth to its full size.

Times are CPU time, with that of llc, so that two commands can be measured at once. `steps` and `stats` take IR through
LLVM's pipeline; the others take the same code as MIR, through the built-in passes where they run any.
"""

from concurrent.futures import ThreadPoolExecutor

from tests.benchmarks import inputs
from tests.benchmarks.commands import time_command
from tests.benchmarks.measure import Row

_MOST = 15
_SECONDS = 90


def _cases():
    for label, (make, size) in inputs.STRESS.items():
        programs = [make(size // 10), make(size)]
        for name in ("steps", "stats"):
            yield name, f"{size:,} {label}", programs, ()
        for name in ("run", "check", "compare", "export", "defs", "info"):
            options = ("--passes", "dce,phi-elim") if name in ("check", "compare") else ()
            yield name, f"{size:,} {label}", list(map(inputs.selected, programs)), options
    for name in ("check", "steps", "stats", "defs", "export", "info"):
        yield name, "a log of 100 MB", [inputs.large_log(10), inputs.large_log(100)], ()


def _row(case):
    name, label, files, options = case
    tenth, full = (time_command(name, file, *options, limit=_SECONDS) for file in files)
    time, memory = full.cpu / tenth.cpu, full.megabytes / tenth.megabytes
    over = "" if full.finished else "over "
    return Row(
        f"`{' '.join((name, *options))}`, {label}",
        f"at most {_MOST}×",
        f"a tenth: {tenth.cpu:.2f} s, {tenth.megabytes:.0f} MB",
        f"{over}{time:.1f}× the time, {memory:.1f}× the memory: {over}{full.cpu:.1f} s",
        full.megabytes,
        full.finished and max(time, memory) <= _MOST,
    )


def rows():
    with ThreadPoolExecutor(2) as pool:
        yield from pool.map(_row, list(_cases()))
