"""Give llc each allowed switch and word in turn, in an empty folder, and list those that leave a file behind.

python -m tests.benchmarks.llc_flags
"""

import subprocess
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from mirviz.files import RESOURCES
from tests.support.tools import tool

LOOP = b"""define void @f(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %old = load volatile i32, ptr %p
  %next = add i32 %i, %old
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}
"""
TARGETS = {"aarch64": "aarch64", "amdgpu": "amdgcn", "arm": "armv7", "riscv": "riscv64", "hexagon": "hexagon"}
TARGETS |= {"ppc": "ppc64le", "mips": "mips", "nvptx": "nvptx64", "wasm": "wasm32"}


def allowed_flags():
    for row in (RESOURCES / "llc_flags.tsv").read_text().splitlines()[1:]:
        name, values = row.split("\t")
        yield from [f"-{name}"] * ("<none>" in values)
        yield from (f"-{name}={value}" for value in values.split() if not value.startswith("<"))


if __name__ == "__main__":
    flags, writing = list(allowed_flags()), 0
    for flag in flags:
        triple = TARGETS.get(flag.split("-")[1], "x86_64")
        with TemporaryDirectory() as folder:
            # A viewer would first write its graph to TMPDIR, and then not be found.
            environment = {"TMPDIR": folder, "PATH": folder, "LLVM_DISABLE_SYMBOLIZATION": "1"}
            command = [tool("llc-22"), f"-mtriple={triple}", flag]
            with suppress(subprocess.TimeoutExpired):
                subprocess.run(command, input=LOOP, capture_output=True, cwd=folder, env=environment, timeout=10)
            if left := [path.name for path in Path(folder).iterdir()]:
                writing += 1
                print(flag, "wrote", *left)
    print(f"{writing} of {len(flags):,} flags wrote a file")
