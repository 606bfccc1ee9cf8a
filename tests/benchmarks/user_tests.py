"""Whether `check --test` finds planted miscompiles, and how fast it is beside a search over `-opt-bisect-limit`.

python -m tests.benchmarks.user_tests planted FOLDER [FIRST LAST]  try the faults that `miscompiles plant` left there
python -m tests.benchmarks.user_tests speed [COUNT]                plant faults in stb_image, and time both searches

Both searches get the same llc and the same test. The faults for timing are inside optional passes, since
`-opt-bisect-limit` can find no others.
"""

import json
import os
import random
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support import tools
from tests.support.plant import KINDS, faulty_llc

_OPTIONAL = ("machine-sink", "machine-cp", "machine-cse", "peephole-opt")
_DECODE = r"""
#include <stdio.h>
#include <stb/stb_image.h>
int main(int count, char **paths) {
  for (int i = 1; i < count; i++) {
    int width, height, channels;
    unsigned char *pixels = stbi_load(paths[i], &width, &height, &channels, 4);
    if (pixels) fwrite(pixels, 4 * width, height, stdout);
  }
}
"""
_ENCODE = r"""
int main(void) {
  unsigned char pixels[40 * 30 * 3];
  for (int i = 0; i < sizeof pixels; i++) pixels[i] = i * i / 97;
  stbi_write_png("a.png", 40, 30, 3, pixels, 0), stbi_write_jpg("a.jpg", 40, 30, 3, pixels, 80);
  stbi_write_bmp("a.bmp", 40, 30, 3, pixels), stbi_write_tga("a.tga", 40, 30, 3, pixels);
}
"""


def _holds(command, code):
    return subprocess.run(command.replace("{}", str(code)), shell=True, capture_output=True).returncode == 0


def _test(ir, main, target, folder, arguments=""):
    """Return a command that expects what the program prints when llc 22 has compiled it."""
    program, expected = folder / "program", folder / f"{ir.stem}.expected"
    link = shlex.join(map(str, ("clang-22", f"--target={tools.TRIPLES[target]}", "-static", "-fuse-ld=lld", main)))
    run = f"{link} {{}} -lm -o {program} && timeout 2 {'qemu-aarch64' * (target == 'aarch64')} {program} {arguments}"
    if not expected.exists():
        tools.run("llc-22", "-filetype=obj", ir, "-o", folder / "code.o")
        assert _holds(f"{run} > {expected}", folder / "code.o")
    return f"{run} | cmp - {expected}"


def _by_mirviz(ir, llc, command):
    words = (sys.executable, "-m", "mirviz", "check", ir, "--llc", llc, "--test", command, "--json")
    records = [json.loads(line) for line in subprocess.run(words, capture_output=True).stdout.splitlines()]
    found = [(each.get("function"), each.get("pass") or each.get("error")) for each in records if not each.get("ok")]
    return found, records[0].get("test", {}).get("runs")


def _by_bisect_limit(ir, llc, command):
    code = ir.with_suffix(".o")

    def compiled(limit):
        code.unlink(missing_ok=True)
        return tools.run(llc, ir, f"-opt-bisect-limit={limit}", "-filetype=obj", "-o", code, check=False).stderr

    runs = re.findall(r"running pass \(\d+\) (.*) on (?:function \((.*)\))?", compiled(-1))
    right, wrong, tests = 0, len(runs), 0
    while wrong - right > 1:
        compiled(middle := (right + wrong) // 2)
        right, wrong = (middle, wrong) if _holds(command, code) else (right, middle)
        tests += 1
    return [runs[wrong - 1][::-1]], tests


def _timed(search, *arguments):
    cpu, clock = sum(os.times()[:4]), time.monotonic()
    found, tests = search(*arguments)
    return found, tests, round(sum(os.times()[:4]) - cpu, 1), round(time.monotonic() - clock, 1)


def planted(folder, first="0", last="1000"):
    cases, right = json.loads(Path(folder, "faults.json").read_text())[int(first) : int(last)], 0
    with TemporaryDirectory() as name:
        for number, case in enumerate(cases, int(first)):
            fault, ir = case["fault"], Path(folder, f"{case['module']}.ll")
            target = "aarch64" if "aarch64" in ir.name else "x86-64"
            command = _test(ir, ir.with_name(f"{ir.stem}-test.o"), target, Path(name))
            found, tests = _by_mirviz(ir, faulty_llc(name, **fault), command)
            is_right = found == [(fault["function"], fault.get("inside", "plant"))]
            right += is_right
            print(number, "right" if is_right else f"WRONG {found} {case}", f"{tests} tests", flush=True)
    print(f"{right} of {len(cases)} are found in the right function and pass")


def speed(count="5"):
    chance, totals = random.Random(1), {_by_mirviz: 0.0, _by_bisect_limit: 0.0}
    with TemporaryDirectory() as name:
        folder = Path(name)
        (ir := folder / "stb_image.ll").write_text(tools.c_to_ir(tools.stb("stb_image"), "x86-64"))
        tools.run("clang-22", "-c", "-xc", "-", "-o", folder / "main.o", text=_DECODE)
        tools.run("clang-22", "-xc", "-", "-lm", "-o", folder / "encode", text=tools.stb("stb_image_write") + _ENCODE)
        subprocess.run("./encode", cwd=folder, check=True)
        command = _test(ir, folder / "main.o", "x86-64", folder, f"{folder}/a.*")
        functions = re.findall(r"^define .*?@([\w.]+)\(", ir.read_text(), re.MULTILINE)
        print(f"{len(functions)} functions. Each line: what was found, test runs, CPU seconds, seconds")
        used = [each for each in functions if re.search("jpeg|zlib|zbuild|png|idct|load_main|convert_format$", each)]
        left = int(count)
        while left:
            fault = {"function": chance.choice(used), "kind": chance.choice(KINDS), "inside": chance.choice(_OPTIONAL)}
            llc = faulty_llc(folder, seed=chance.randrange(1000), if_changed=True, **fault)
            done = tools.run(llc, ir, "-filetype=obj", "-o", folder / "code.o", check=False)
            if done.returncode or _holds(command, folder / "code.o"):
                continue
            left -= 1
            print(fault)
            for search in totals:
                result = _timed(search, ir, llc, command)
                totals[search] += result[2]
                print(f"  {search.__name__:18}", *result, flush=True)
    print(f"--test is {totals[_by_bisect_limit] / totals[_by_mirviz]:.1f} times as fast, by CPU time")


if __name__ == "__main__":
    {"planted": planted, "speed": speed}[sys.argv[1]](*sys.argv[2:])
