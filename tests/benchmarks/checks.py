"""How fast `mirviz check` is, and how often it is wrong.

python -m tests.benchmarks.checks speed                a whole module, with running, beside LLVM's verifier
python -m tests.benchmarks.checks planted [COUNT]      faults planted in real logs: how many get the right blame
python -m tests.benchmarks.checks stb                  alarms on correct code, at -O0 and -O2, on both targets
python -m tests.benchmarks.checks csmith [FIRST LAST]  the same for a range of seeds
python -m tests.benchmarks.checks corpus               alarms on LLVM's own tests that llc verifies
"""

import json
import os
import random
import sys
import time
from collections import Counter
from itertools import cycle, product
from pathlib import Path

from mirviz.checks import check_steps
from mirviz.errors import MirvizError
from mirviz.llvm.run.flags import VERIFY
from mirviz.project.failures.checking import Checker, steps_without_events
from mirviz.sources import Input, Options, open_source
from tests.benchmarks import inputs
from tests.benchmarks.goals import beside_llc
from tests.support import faults, tools

_SMALL = ("--max-funcs", "3", "--max-block-depth", "3", "--max-expr-complexity", "6")
_PLANTED_IN = ("stbi__do_zlib", "stbi__convert_format", "stbi__idct_block", "stbi__build_huffman", "stbi__getn")
_PRINTING = (
    ("-print-after-all",),
    ("-print-changed",),
    ("-print-changed", "-print-before=virtregrewriter", "-print-after=virtregrewriter"),
)


def rows():
    for ir in map(inputs.compiled, ("stb_image", "stb_truetype")):
        yield beside_llc(f"`check` on {ir.stem}, with running", 7, (VERIFY,), ir, ("check", ir), turns=2)


def speed():
    for row in rows():
        print(*row, sep=" | ", flush=True)


def planted(count="240"):
    logs = []
    for target in tools.TRIPLES:
        ir = tools.c_to_ir(tools.stb("stb_image"), target, "-fno-inline-functions")
        for name in (name for name in _PLANTED_IN if f"@{name}(" in ir):
            alone = tools.run("llvm-extract-22", "-S", f"-func={name}", text=ir).stdout
            logs += [(name, tools.run("llc-22", *flags, "-o", "-", text=alone).stderr) for flags in _PRINTING]
    chance, step_counts = random.Random(1), Counter()
    for kind in cycle(faults.KINDS):
        name, log = chance.choice(logs)
        if not (fault := faults.plant(log, kind, chance, onwards=chance.random() < 0.5, tries=40)):
            continue
        verdict = check_steps(steps_without_events(open_source(Input("planted.log", fault.log.encode())), name))
        places = [str(problem.at) for problem in verdict.problems if verdict.name == fault.name]
        right, first = bool(fault.places & set(places)), bool(fault.places & set(places[:1]))
        step_counts.update({"planted": 1, "blamed": right, "listed first": first, kind.__name__: 1})
        if not first:
            print("LATER" if right else "MISSED", kind.__name__, name, fault.name, sorted(fault.places)[:3], fault.what)
            print("   ", verdict.name, [(str(problem.at), problem.message) for problem in verdict.problems[:2]])
        if step_counts["planted"] == int(count):
            break
    print(dict(step_counts))


def _alarms(programs):
    step_counts = Counter()
    for (title, code), target, level in (
        (p, *rest) for p in programs for rest in product(tools.TRIPLES, ("-O2", "-O0"))
    ):
        ir = tools.c_to_ir(code, target, level)
        source = open_source(Input("program.ll", ir.encode()), Options(flags=(level,)))
        source.prepare(source.names())
        checker = Checker(source, source.names())
        for name in source.names():
            verdict = checker.verdict(name)
            step_counts.update({"functions": 1, "steps": verdict.checked, "alarms": bool(verdict.problems)})
            for problem in verdict.problems[:2]:
                print("ALARM", title, target, level, name, verdict.name, problem.at, problem.message)
        print(title, target, level, dict(step_counts), f"{time.process_time():.0f} s of CPU in mirviz", flush=True)


def stb():
    _alarms((name, tools.stb(name)) for name in ("stb_sprintf", "stb_image"))


def csmith(first="1", last="100"):
    _alarms((f"csmith {seed}", tools.csmith(seed, *_SMALL)) for seed in range(int(first), int(last) + 1))


def corpus():
    folder, step_counts = Path(os.environ["MIRVIZ_CORPUS"]), Counter()
    for entry in map(json.loads, (folder / "expected.jsonl").read_text().splitlines()):
        if not (entry["valid"] and entry["functions"]):
            continue
        source = open_source(Input(str(folder / entry["file"])))
        for name in source.names():
            try:
                alarm = check_steps(source.steps(name))
            except MirvizError:
                continue
            step_counts["functions"] += 1
            if alarm.problems:
                verdict = Checker(source, [name]).verdict(name)
                own = verdict.problems and not verdict.problems[0].from_llvm
                unread = any("verifier did not run" in gap for gap in verdict.not_covered)
                step_counts.update({"warnings": bool(verdict.warnings), "alarms": bool(own and not unread)})
                for problem in verdict.problems[: bool(own and not unread)]:
                    print("ALARM", entry["file"], name, verdict.name, problem.at, problem.message, flush=True)
    print(dict(step_counts))


if __name__ == "__main__":
    {"speed": speed, "planted": planted, "stb": stb, "csmith": csmith, "corpus": corpus}[sys.argv[1]](*sys.argv[2:])
