"""Check the SSA passes on more inputs than the tests do, and time them.

python -m tests.benchmarks.ssa_passes corpus          no pass raises; llc accepts what it accepted; opt-phis is llc's
python -m tests.benchmarks.ssa_passes csmith [COUNT]  checksums are the same
python -m tests.benchmarks.ssa_passes repeats [COUNT] programs full of repeats compute the same
python -m tests.benchmarks.ssa_passes scale           CPU time at two sizes
"""

import json
import os
import shlex
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from mirviz.errors import MirvizError
from mirviz.mir.printer import print_module
from mirviz.mir.reader import Module
from mirviz.passes import Settings, run_pass
from tests.passes import redundant_programs
from tests.passes.ssa import FOUR, bodies, last_step, output, transform
from tests.support import tools
from tests.support.reading import read_function

ALL = (*FOUR, "hoist")
RICH = Settings(register_rich=True)


def corpus():
    folder = Path(os.environ["MIRVIZ_CORPUS"])
    for entry in map(json.loads, (folder / "expected.jsonl").read_text().splitlines()):
        try:
            module = Module((folder / entry["file"]).read_text(errors="replace"))
            functions = list(module.functions())
        except MirvizError:
            continue
        flags = shlex.split(entry["llc_flags"]) if isinstance(entry["llc_flags"], str) else entry["llc_flags"]

        def llc(functions, name="none", flags=flags, module=module):
            text = print_module(module, functions)
            done = tools.run("llc-22", "-x=mir", *flags, f"-run-pass={name}", "-o=-", text=text, check=False)
            return None if done.returncode else bodies(done.stdout)

        yield "files"
        for passes in (ALL, ("hoist", "csel-fold", "machine-cse")):
            after = [last_step(function, passes, RICH).function for function in functions]
            if any(a.blocks != b.blocks for a, b in zip(after, functions, strict=True)):
                yield "accepted" if llc(after) else f"REJECTED {entry['file']}" if llc(functions) else "never accepted"
        selected = [
            f for f in functions if f.has_phis and f.in_ssa and all(i.opcode != "G_PHI" for i in f.instructions())
        ]
        if selected and (theirs := llc(selected, "opt-phis")):
            ours = llc([run_pass("opt-phis", function).function for function in selected])
            yield "opt-phis equal" if ours == theirs else f"DIFFERENT {entry['file']}"


def csmith(count="20"):
    for seed in range(1, int(count) + 1):
        for target in tools.TRIPLES:
            ir = tools.c_to_ir(tools.csmith(seed), target, *(("-O1", "-fno-inline") if seed % 2 else ()))
            mir = tools.ir_to_mir(ir, "-stop-after=finalize-isel")
            with tempfile.TemporaryDirectory() as folder:
                if (wanted := output(mir, target, folder)) is None:
                    yield "never ends"
                    break
                got = output(transform(mir, target, ALL, RICH), target, folder)
            yield f"same on {target}" if got == wanted else f"WRONG: seed {seed} on {target}"


def repeats(count="300"):
    seeds = range(int(count))
    for target in tools.TRIPLES:
        mir = "".join(redundant_programs.function(seed, target) for seed in seeds)
        with tempfile.TemporaryDirectory() as folder:
            wanted = redundant_programs.results(mir, seeds, target, folder)
            for passes in (ALL, ALL[::-1]):
                got = redundant_programs.results(transform(mir, target, passes, RICH), seeds, target, folder)
                for seed in seeds:
                    yield f"same on {target}" if got[seed] == wanted[seed] else f"WRONG: seed {seed} on {target}"


def _shapes(size):
    def work(n, a):
        return (
            f"%{n}1:gpr64 = LDRXui {a}, 0 :: (load (s64))\n%{n}2:gpr64 = SUBSXrr %{n}1, {a}, implicit-def $nzcv\n"
            f"%{n}3:gpr64 = COPY $x0\n%{n}4:gpr64 = CSELXr %{n}3, {a}, 0, implicit $nzcv\n"
        )

    start = "bb.0:\n%0:gpr64 = COPY $x0\n"
    yield "one block", start + "".join(work(n, "%0") for n in range(1, size))
    chain = (f"bb.{n}:\n%{n}0:gpr64 = PHI %{(n - 1) * 10}, %bb.{n - 1}\n{work(n, f'%{n}0')}" for n in range(1, size))
    yield "chain", start + "".join(chain)
    diamonds = (
        f"bb.{n}:\nCBZX %0, %bb.{n + 2}\nbb.{n + 1}:\n{work(n, '%0')}B %bb.{n + 3}\nbb.{n + 2}:\n{work(n + 1, '%0')}"
        for n in range(1, size, 3)
    )
    yield "diamonds", start + "".join(diamonds) + f"bb.{range(1, size, 3)[-1] + 3}:\n"
    ways = range(2, size // 10)
    arms = "".join(f", %{n}4, %bb.{n}" for n in ways)
    head = f"bb.1:\nsuccessors: {', '.join(f'%bb.{n}' for n in ways)}\n%1:gpr64 = PHI %0, %bb.0{arms}\nBR %1\n"
    yield "many-way loop", start + head + "".join(f"bb.{n}:\n{work(n, '%1')}B %bb.1\n" for n in ways)


def scale():
    import networkx  # noqa: F401  so that no pass is charged for loading it

    for (shape, small), (_, large) in zip(_shapes(1000), _shapes(10000), strict=True):
        functions = [read_function(text, "aarch64") for text in (small, large)]
        for name in ALL:
            seconds = []
            for function in functions:
                start = time.process_time()
                run_pass(name, function, RICH)
                seconds.append(time.process_time() - start)
            yield f"{shape:14} {name:12} {seconds[0]:.3f} s, ten times the size {seconds[1]:.3f} s"


if __name__ == "__main__":
    check = {check.__name__: check for check in (corpus, csmith, repeats, scale)}[sys.argv[1]]
    for outcome, times in Counter(check(*sys.argv[2:])).items():
        print(f"{times:5} {outcome}")
