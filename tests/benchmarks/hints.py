"""How useful the hints of `mirviz check` are on a log.

python -m tests.benchmarks.hints planted [COUNT [LIBRARY]]   where a planted silent fault comes in the ranking
python -m tests.benchmarks.hints correct [LIBRARY...]        how many hints correct stb code gets
"""

import random
import re
import sys
import time
from collections import Counter, defaultdict
from itertools import cycle, product
from tempfile import TemporaryDirectory

from mirviz.checks import check_steps
from mirviz.checks.hints import ranked_hints
from mirviz.llvm.catalog import is_known_name
from mirviz.project.failures.checking import steps_without_events
from mirviz.sources import Input, open_source
from tests.support import plant, tools

#: Faults go inside these passes, or into a new pass after one of them.
PASSES = (
    *("machine-cse", "machine-sink", "peephole-opt", "twoaddressinstruction", "register-coalescer"),
    *("machine-scheduler", "stack-slot-coloring", "prologepilog", "branch-folder", "block-placement"),
)


def steps_of(log, name):
    return list(steps_without_events(open_source(Input("llc.log", log.encode())), name))


def planted_log(ir, name, kind, seed, **place):
    """Return the log, and the block that the plug-in says it changed; None if it found nothing."""
    with TemporaryDirectory() as folder:
        llc = plant.faulty_llc(folder, name, kind, seed, **place)
        done = tools.run(str(llc), "-print-changed", "-plant-verbose", "-o", "-", text=ir, check=False)
    said = re.findall(r"^planted in bb\.(\d+): ", done.stderr, re.MULTILINE)
    if done.returncode or len(said) != 1:
        return None
    return re.sub(r"(?m)^planted in .*\n", "", done.stderr), int(said[0])


def rank_of(hints, guilty, block):
    """Return the place, from 1, of the first hint about the guilty pass and block; None if there is none."""
    places = [(hint.step.partition(":")[0], hint.at.block) for hint in hints]
    return places.index((guilty, block)) + 1 if (guilty, block) in places else None


def _functions(library, target):
    """Each function of 40 to 400 lines of IR, in a module of its own."""
    ir = tools.c_to_ir(tools.stb(library), target, "-fno-inline-functions")
    bodies = re.findall(r"(?ms)^define [^@]*@(\w+)\((.*?)^}", ir)
    names = [name for name, body in bodies if 40 <= body.count("\n") <= 400]
    return [(name, tools.run("llvm-extract-22", "-S", f"-func={name}", text=ir).stdout) for name in names[:16]]


def planted(count="240", library="stb_image"):
    functions = [each for target in tools.TRIPLES for each in _functions(library, target)]
    chance, step_counts = random.Random(1), defaultdict(Counter)
    for kind, where in cycle(product(plant.KINDS, ("after", "inside"))):
        for _ in range(8):
            (name, ir), host = chance.choice(functions), chance.choice(PASSES[7:] if kind == "restore" else PASSES)
            if fault := planted_log(ir, name, kind, chance.randrange(1000), **{where: host}):
                break
        else:
            continue
        steps = steps_of(fault[0], name)
        rank = rank_of(ranked_hints(steps, is_known_name), "plant" if where == "after" else host, fault[1])
        is_problem = bool(check_steps(steps).problems)
        for key in (where, kind):
            step_counts[key].update({"planted": 1, "first": int(rank == 1), "top three": int(rank in (1, 2, 3))})
        if rank != 1:
            print("RANK", rank, kind, where, host, name, "(but reported as a problem)" * is_problem, flush=True)
        if step_counts["after"]["planted"] + step_counts["inside"]["planted"] == int(count):
            break
    for key, counts in step_counts.items():
        print(key, dict(counts))


def correct(*libraries):
    for library, target in product(libraries or ("stb_image_write", "stb_sprintf", "stb_truetype"), tools.TRIPLES):
        log = tools.run("llc-22", "-print-changed", "-o", "-", text=tools.c_to_ir(tools.stb(library), target)).stderr
        start, hinting, found = time.process_time(), 0, []
        source = open_source(Input("llc.log", log.encode()))
        for name in source.names():
            steps = list(steps_without_events(source, name))
            check_steps(steps)
            before = time.process_time()
            found.append(ranked_hints(steps, is_known_name))
            hinting += time.process_time() - before
        kinds = Counter(f"{hint.step} {hint.kind}" for hints in found for hint in hints)
        print(
            f"{library} {target}: {kinds.total()} hints in {len(found)} functions, of which {found.count(())} have "
            f"none; {hinting:.1f} of {time.process_time() - start:.1f} s of CPU. {dict(kinds)}",
            flush=True,
        )


if __name__ == "__main__":
    {"planted": planted, "correct": correct}[sys.argv[1]](*sys.argv[2:])
