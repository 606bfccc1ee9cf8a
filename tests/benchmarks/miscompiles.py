"""How many planted miscompiles `check` finds with no test of the user's, and whether it blames the right pass.

python -m tests.benchmarks.miscompiles plant FOLDER [COUNT]       plant faults, and keep those that change the output
python -m tests.benchmarks.miscompiles check FOLDER [FIRST LAST]  run `check` on each of them
python -m tests.benchmarks.miscompiles alarms FILE...             run `check` with a right llc, and a test's passes

A fault counts if LLVM's verifier accepts it and the program then prints something else. `check` is given an stb library
without its test program. Where it then finds nothing, it is tried again on one module that holds both.
"""

import json
import os
import random
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

from mirviz.errors import MirvizError
from mirviz.project.failures.checking import open_with_verifier
from mirviz.project.failures.verdicts import ModuleCheck
from mirviz.sources import Input, Options, open_source
from tests.support import tools
from tests.support.plant import KINDS, faulty_llc

_PROGRAMS = Path(__file__).with_name("programs")
_CSMITH = ("--max-funcs", "4", "--max-block-depth", "3", "--max-expr-complexity", "6")
_CSMITH_SEEDS = (2, 3, 5, 7)
_PLACES = (
    *({"after": name} for name in ("machine-cse", "peephole-opt", "machine-scheduler", "virtregrewriter")),
    {"after": "block-placement"},
    *({"inside": name} for name in ("twoaddressinstruction", "prologepilog", "machine-sink", "machine-cp")),
)


def _cpu():
    return sum(os.times()[:4])


def _modules(folder):
    """Write each program's IR and its test program's object file. Yield the name, target and right output."""
    for target, triple in tools.TRIPLES.items():
        sources = {path.stem: (tools.stb(path.stem), path.read_text()) for path in sorted(_PROGRAMS.glob("*.c"))}
        sources |= {f"csmith{seed}": (tools.csmith(seed, *_CSMITH), "") for seed in _CSMITH_SEEDS}
        for name, (library, test) in sources.items():
            stem = folder / f"{name}-{target}"
            flags = ["-fno-inline"] * (not test)
            stem.with_suffix(".ll").write_text(tools.c_to_ir(f"#include <string.h>\n{library}", target, *flags))
            Path(f"{stem}-test.ll").write_text(tools.c_to_ir(test, target))
            tools.run("clang-22", f"--target={triple}", "-c", f"{stem}-test.ll", "-o", f"{stem}-test.o")
            tools.run("llvm-link-22", "-S", f"{stem}.ll", f"{stem}-test.ll", "-o", f"{stem}-whole.ll")
            tools.run("llc-22", "-filetype=obj", f"{stem}.ll", "-o", folder / "code.o")
            if printed := _printed(stem, target):
                yield stem, target, printed


def _printed(stem, target):
    code, program = stem.with_name("code.o"), stem.with_name("program")
    link = (f"--target={tools.TRIPLES[target]}", "-static", "-fuse-ld=lld", code, f"{stem}-test.o", "-lm")
    tools.run("clang-22", *link, "-o", program)
    try:
        return tools.run("qemu-aarch64" if target == "aarch64" else "env", program, check=False, timeout=2).stdout
    except subprocess.TimeoutExpired:
        return None


def plant(folder, count="200"):
    """Add faults to those that the folder has."""
    folder, kept = Path(folder), Path(folder, "faults.json")
    folder.mkdir(exist_ok=True)
    faults = json.loads(kept.read_text()) if kept.exists() else []
    chance = random.Random(len(faults) + 1)
    planted = {(each["module"], each["fault"]["function"], each["fault"]["kind"], each["where"]) for each in faults}
    modules = list(_modules(folder))
    while len(faults) < int(count):
        stem, target, right = chance.choice(modules)
        function = chance.choice(re.findall(r"^define .*?@([\w.]+)\(", Path(f"{stem}.ll").read_text(), re.MULTILINE))
        fault = {"function": function, "kind": chance.choice(KINDS), "seed": chance.randrange(1000)}
        fault |= chance.choice(_PLACES)
        flags = ("-plant-verbose", "-verify-machineinstrs", "-filetype=obj", "-o", folder / "code.o")
        done = tools.run(faulty_llc(folder, **fault), f"{stem}.ll", *flags, check=False)
        key = (stem.name, function, fault["kind"], where := done.stderr.partition("\n")[0][:160])
        if done.returncode or "planted" not in where or key in planted:
            continue
        planted.add(key)
        if _printed(stem, target) != right:
            faults.append({"module": stem.name, "fault": fault, "where": where})
            kept.write_text(json.dumps(faults))


def _verdict(path, llc, function):
    source = open_with_verifier(open_source(Input(str(path)), Options(llc=str(llc))))
    return ModuleCheck(source, source.names()).verdict(function)  # with the effort that each of many functions gets


def check(folder, first="0", last="1000"):
    folder, counts, start = Path(folder), Counter(), _cpu()
    (own := folder / f"llc-{first}").mkdir(exist_ok=True)
    for number, case in list(enumerate(json.loads((folder / "faults.json").read_text())))[int(first) : int(last)]:
        fault, group = case["fault"], "csmith" if "csmith" in case["module"] else "stb"
        llc, guilty = faulty_llc(own, **fault), fault.get("inside", "plant")
        alone = verdict = _verdict(folder / f"{case['module']}.ll", llc, fault["function"])
        if not alone.name and group == "stb":
            verdict = _verdict(folder / f"{case['module']}-whole.ll", llc, fault["function"])
        counts.update({group: 1, f"{group} found alone": bool(alone.name), "found": bool(verdict.name)})
        counts.update({"blamed rightly": verdict.name == guilty})
        counts.update({"found by running": bool(verdict.behaviour.miscompile)})
        how = "run" if verdict.behaviour.miscompile else "structure" if verdict.name else "missed"
        details = (case, alone.behaviour.summary) if alone.name != guilty else ()
        print(number, group, guilty, alone.name, verdict.name, how, *details, flush=True)
    print(dict(counts), f"{_cpu() - start:.0f} s of CPU")


def alarms(*paths):
    counts = Counter()
    for path in paths:
        try:
            source = open_source(Input(path), Options())
            own = next((options for options in source.suggested_options if options.passes), None)
            source = open_with_verifier(
                open_source(Input(path), own) if own and not os.environ.get("BUILT_IN") else source
            )
            names = source.names()[:12] if source.run_lines else source.names()
            source.prepare(names)
            module = ModuleCheck(source, names)
            for name in names:
                behaviour = module.verdict(name).behaviour
                counts.update(["run" if behaviour.inputs_run else re.sub(r"0x\w+|\d+", "", behaviour.not_run)[:70]])
                if behaviour.miscompile:
                    print("ALARM", path, name, behaviour.miscompile.problems, flush=True)
        except MirvizError:
            counts.update(["not opened"])
    print(*(f"{number:6} {what}" for what, number in counts.most_common(20)), sep="\n")


if __name__ == "__main__":
    {"plant": plant, "check": check, "alarms": alarms}[sys.argv[1]](*sys.argv[2:])
