"""Whether greedy's replayed decisions end in the rewriter's assignment, and how long they take.

python -m tests.benchmarks.greedy replay TARGET INPUT...   an INPUT is an stb library, or csmith's seeds as in 1-20
python -m tests.benchmarks.greedy speed TARGET [LIBRARY FUNCTION]
"""

import resource
import subprocess
import sys
from collections import Counter
from tempfile import TemporaryFile

from mirviz.errors import MirvizError
from mirviz.llvm.run.embedded import EMBEDDED_COMMAND
from mirviz.project.greedy_decisions import greedy_decisions
from tests.support import tools
from tests.support.greedy import open_text, replay


def programs(name):
    first, is_range, last = name.partition("-")
    return map(tools.csmith, range(int(first), int(last) + 1)) if is_range else [tools.stb(name)]


def replay_all(target, *names):
    for name in names:
        counts = Counter()
        for text in programs(name):
            source = open_text("a.c", text, target=target, flags=("-w", "-I/usr/include/csmith"))
            source.prepare(source.names())
            for function in source.names():
                counts["functions"] += 1
                try:
                    found = replay(source, function)
                except MirvizError as error:
                    print(f"{function}: {error}")
                    continue
                counts["replayed exactly"] += found.registers == found.rewritten
                counts["values"] += len(found.rewritten)
                counts["spills and reloads"] += len(found.stories)
                counts["with a story"] += sum(map(bool, found.stories))
        print(f"{name}, {target}: {', '.join(f'{number:,} {what}' for what, number in counts.items())}", flush=True)


def cpu_time(work):
    """Return the least processor time of three runs, with that of the programs that they start."""

    def used():
        return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))

    def once():
        start = used()
        work()
        return used() - start

    return min(once() for _ in range(3))


def speed(target, library="stb_sprintf", name="stbsp_vsprintfcb"):
    source = open_text("a.c", tools.stb(library), target=target)
    steps, ir = list(source.steps(name)), source.with_only(name).compiler.data
    command = [*EMBEDDED_COMMAND, "-relocation-model=pic", "-debug-only=regalloc"]
    with TemporaryFile() as log:
        printing = cpu_time(lambda: subprocess.run(command, input=ir, stdout=log, stderr=log, check=True))
    reading = cpu_time(lambda: greedy_decisions(source, name, steps))
    blocks = len(next(step for step in steps if step.allocation).function.blocks)
    print(
        f"{name}, {blocks} blocks: LLVM prints in {printing:.2f} s; ready in {reading:.2f} s, {reading / printing:.2f}×"
    )


if __name__ == "__main__":
    {"replay": replay_all, "speed": speed}[sys.argv[1]](*sys.argv[2:])
