"""How often running the code raises a false alarm, how much of it runs, and what that costs.

python -m tests.benchmarks.execution stb [LIBRARY...]     the stb libraries, on both targets
python -m tests.benchmarks.execution csmith [FIRST LAST]  the same for a range of seeds
python -m tests.benchmarks.execution files FILE...        the same for C files
python -m tests.benchmarks.execution random LLC [COUNT]   generated IR, much of it undefined, with i128 and half
python -m tests.benchmarks.execution planted [COUNT]      faults planted in MIR: how many are found
python -m tests.benchmarks.execution corpus [STEP]        alarms on the passes that LLVM's own .mir tests run
"""

import os
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from mirviz.execute.compilers import Llc
from mirviz.execute.differential import DifferentialTest
from mirviz.execute.elf import read_object
from mirviz.execute.finish import finish
from mirviz.execute.mir_text import MirText
from mirviz.execute.outcome import NotRunnableError
from mirviz.llvm.lit.llc_commands import llc_runs
from mirviz.llvm.run.flags import named_passes, value_of
from tests.execute.random_ir import random_module
from tests.support import tools
from tests.support.loading import mir_beside_mir

_SMALL = ("--max-funcs", "4", "--max-block-depth", "3", "--max-expr-complexity", "6")
_LIBRARIES = ("stb_sprintf", "stb_image", "stb_image_write", "stb_truetype", "stb_rect_pack", "stb_perlin")


def _cpu():
    return sum(os.times()[:4])


def _sweep(programs):
    llc, total, reasons = Llc(tools.tool("llc-22"), ("-O2",)), Counter(), Counter()
    for title, code in programs:
        for target in tools.TRIPLES:
            ir, step_counts = tools.c_to_ir(code, target, *os.environ.get("CFLAGS", "").split()), Counter()
            start = _cpu()
            llc.output(ir, "-filetype=obj")
            compiled = _cpu()
            test = DifferentialTest.of_ir(ir, llc)
            for name in test.functions:
                report = test.check(name)
                blocks = len(test.reference.labels.get(name, ()))
                step_counts.update(
                    functions=1, run=int(not report.not_run), inputs=report.inputs_run, alarms=int(bool(report.witness))
                )
                step_counts.update(blocks=blocks, reached=blocks - len(report.blocks_not_reached or ()))
                reasons.update([re.sub(r"0x\w+| in \S+$", "", report.not_run)] * bool(report.not_run))
                if witness := report.witness:
                    print("ALARM", title, target, name, witness.culprit, witness.input, *witness.mismatches[:2])
            cost = f"{_cpu() - compiled:.1f} s of CPU, {(_cpu() - compiled) / (compiled - start):.1f} times llc's"
            print(title, target, dict(step_counts), cost, flush=True)
            total += step_counts
    print(dict(total), "not run:", dict(reasons))


def stb(*names):
    _sweep((name, tools.stb(name)) for name in names or _LIBRARIES)


def csmith(first="1", last="100"):
    _sweep((f"csmith {seed}", tools.csmith(seed, *_SMALL)) for seed in range(int(first), int(last) + 1))


def files(*paths):
    _sweep((path, Path(path).read_text()) for path in paths)


def generated(llc="llc-22", count="20"):
    step_counts = Counter()
    for seed in range(int(count)):
        for triple in tools.TRIPLES.values():
            try:
                test = DifferentialTest.of_ir(random_module(seed, triple, modern=llc == "llc-22"), Llc(tools.tool(llc)))
            except NotRunnableError as error:
                print("NOT BUILT", seed, triple, error)
                continue
            for name in test.functions:
                report = test.check(name)
                step_counts.update(functions=1, run=int(not report.not_run), alarms=int(bool(report.witness)))
                step_counts.update(filter(None, [re.sub(r"0x\w+| in \S+$", "", report.not_run)]))
                if witness := report.witness:
                    function = test.module.functions[name]
                    print("ALARM", seed, triple, witness.input, witness.mismatches[0], function.header, function.body)
    print(*(f"{number:6} {what}" for what, number in step_counts.items()), sep="\n")


#: Each turns one instruction into another that the verifier accepts.
_FAULTS = (
    (r"\bADD(32|64|[WX])(r[ri])", r"SUB\1\2"),
    (r"\bAND(32|64)r", r"OR\1r"),
    (r"\bXOR(32|64)r", r"AND\1r"),
    (r"\bEOR([WX])r", r"ORR\1r"),
    (r"\bSAR(32|64)r", r"SHR\1r"),
    (r"\bMOVSX32", "MOVZX32"),
    (r"(JCC_1 %bb.\d+, )4", r"\g<1>5"),
    (r"\bBcc 0,", "Bcc 1,"),
    (r"(?m)^ +(MOV(8|16|32|64)m[ri]|STR\w+ui) .*\n", ""),
)


def planted(count="40"):
    """Count the faults found, among those that change what a csmith program prints."""
    chance, step_counts, llc = random.Random(1), Counter(), Llc(tools.tool("llc-22"))
    for seed in range(1, 1000):
        target = chance.choice(list(tools.TRIPLES))
        ir = tools.c_to_ir(tools.csmith(seed, *_SMALL), target, "-fno-inline")
        test = DifferentialTest.of_ir(ir, llc)
        step = MirText(llc.mir_after(test.module.text, "machine-sink"))
        right = _printed(finish(step.text, llc).data, target)
        for _ in range(6 if right else 0):
            name = chance.choice(list(step.functions))
            places = [(found, new) for old, new in _FAULTS for found in re.finditer(old, step.functions[name])]
            if not places:
                continue
            (found, new), code = chance.choice(places), step.functions[name]
            step.functions[name] = code[: found.start()] + found.expand(new) + code[found.end() :]
            faulty, step.functions[name] = finish(step.text, llc).data, code
            if _printed(faulty, target) != right:
                build = DifferentialTest(test.reference, [*test.objects[:-1], read_object(faulty)], llc)
                reports = (build.check(each) for each in (name, *build.functions))
                witness = next((report.witness for report in reports if report.witness), None)
                step_counts.update(
                    planted=1, found=int(bool(witness)), blamed=int(bool(witness and witness.culprit == name))
                )
                if not witness:
                    print("MISSED", seed, target, name, found[0].strip(), build.check("main"), flush=True)
        if step_counts["planted"] >= int(count):
            break
    print(dict(step_counts))


def corpus(step="1"):
    folder, step_counts = Path(os.environ["MIRVIZ_CORPUS"], "llvm-21.1.8"), Counter()
    paths = [path for path in sorted(folder.rglob("*.mir")) if {"X86", "AArch64"} & set(path.parts)]
    for path in [path for path in paths if "GlobalISel" not in path.parts][:: int(step)]:
        text = path.read_text(errors="replace")
        flags = next((each for each in llc_runs(re.findall(r"RUN:(.*)", text)) if value_of("run-pass", each)), None)
        if not flags:
            continue
        llc = Llc(tools.tool("llc-22"), flags)
        try:
            after = llc.output(text, "-x=mir", f"-run-pass={','.join(named_passes(flags))}").decode()
            test = mir_beside_mir(text, after, llc)
        except NotRunnableError as error:
            step_counts.update([f"file: {error.message[:40]}"])
            continue
        for report in map(test.check, test.functions[:12]):
            step_counts.update([re.sub(r"0x\w+", "", report.not_run)[:60] or "run"])
            if report.witness:
                print("ALARM", path, report.function, report.witness.input, report.witness.mismatches[0], flush=True)
    print(*(f"{number:6} {what}" for what, number in step_counts.most_common(25)), sep="\n")


def _printed(code, target):
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "program")
        Path(folder, "code.o").write_bytes(code)
        link = (f"--target={tools.TRIPLES[target]}", "-static", "-fuse-ld=lld", Path(folder, "code.o"), "-o", program)
        tools.run("clang-22", *link)
        try:
            return tools.run("qemu-aarch64" if target == "aarch64" else "env", program, check=False, timeout=1).stdout
        except subprocess.TimeoutExpired:
            return None


if __name__ == "__main__":
    {"stb": stb, "csmith": csmith, "files": files, "random": generated, "planted": planted, "corpus": corpus}[
        sys.argv[1]
    ](*sys.argv[2:])
