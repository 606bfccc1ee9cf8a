"""The outside programs that tests take their expected values from. A test that calls a missing one is skipped."""

import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

TRIPLES = {"x86-64": "x86_64-linux-gnu", "aarch64": "aarch64-linux-gnu"}
#: Further targets whose programs can be run: the triple, and clang's flags.
RISCV = {
    "rv64": ("riscv64-linux-gnu", "-march=rv64gc"),
    "rv64v": ("riscv64-linux-gnu", "-march=rv64gcv"),
    "rv32": ("riscv32-linux-gnu", "-march=rv32gc"),
    "rv32v": ("riscv32-linux-gnu", "-march=rv32gcv"),
    "rv32f": ("riscv32-linux-gnu", "-march=rv32imafc", "-mabi=ilp32f"),
    "rv32e": ("riscv32-linux-gnu", "-march=rv32emc", "-mabi=ilp32e"),
}

#: For a test that needs sh, signals, symbolic links or a display server.
posix_only = pytest.mark.skipif(os.name != "posix", reason="this needs a POSIX system")


def tool(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def run(name, *args, text=None, check=True, timeout=300):
    command = [tool(name), *map(str, args)]
    done = subprocess.run(command, input=text, capture_output=True, text=True, errors="replace", timeout=timeout)
    assert not check or done.returncode == 0, f"{' '.join(command)}\n{done.stderr[-3000:]}"
    return done


def llc(mir, target, *flags, check=True):
    """Run llc 22 on .mir text. `target` is a key of TRIPLES or RISCV, or a triple."""
    triple = RISCV[target][0] if target in RISCV else TRIPLES.get(target, target)
    return run("llc-22", "-x", "mir", f"-mtriple={triple}", *flags, "-o", "-", text=mir, check=check)


def write_llc(path, *flags):
    """A stand-in for the user's own build, which notes each run in `path` with `.runs` added."""
    runs = shlex.quote(f"{path}.runs")
    path.write_text(f'#!/bin/sh\necho "$*" >> {runs}\nexec {tool("llc-22")} {" ".join(flags)} "$@"\n')
    path.chmod(0o755)
    return path


def _clang_target(target):
    if target not in RISCV:
        return (f"--target={TRIPLES[target]}",)
    triple, *flags = RISCV[target]
    if target.startswith("rv32"):  # RV64's headers serve, if they look for no list of one ABI's functions
        flags += ["-U__riscv_float_abi_double", "-U__riscv_float_abi_soft"]
    return f"--target={triple}", *flags, "-isystem/usr/riscv64-linux-gnu/include"


def c_to_ir(source, target, *flags):
    flags = ("-O2", "-w", "-I/usr/include/csmith", *flags)
    return run("clang-22", *_clang_target(target), *flags, "-S", "-emit-llvm", "-xc", "-", "-o-", text=source).stdout


def ir_to_mir(ir, *flags):
    return run("llc-22", "-relocation-model=static", *flags, "-o", "-", text=ir).stdout


def csmith(seed, *flags):
    command = [tool("csmith"), "--seed", str(seed), *flags]
    with tempfile.TemporaryDirectory() as folder:  # it drops a file where it runs
        return subprocess.run(command, capture_output=True, text=True, check=True, cwd=folder).stdout


def stb(name):
    """C source that compiles one of the stb libraries, such as `stb_image`."""
    header = Path(f"/usr/include/stb/{name}.h")
    if not header.exists():
        pytest.skip("libstb-dev is not installed")
    return f'#define {name.upper()}_IMPLEMENTATION\n#include "{header}"\n'


def execute(assembly, target, folder, timeout=10):
    """Link assembly and run it. Returns what it printed, or None if it ran out of time."""
    program = Path(folder) / "program"
    library, runner = ["-lm"], ["qemu-aarch64" if target == "aarch64" else "env"]
    if target in RISCV:
        runner = [f"qemu-riscv{target[2:4]}", "-cpu", f"{target[:4]},v=true,vlen=256,vext_spec=v1.0"]
    if target.startswith("rv32"):
        library = ["-nostdlib", "-ffreestanding", "-w", "-xc", Path(__file__).with_name("freestanding.c")]
    link = ("-static", "-fuse-ld=lld", "-x", "assembler", "-", *library, "-o", program)
    run("clang-22", *_clang_target(target), *link, text=assembly)
    try:
        return run(*runner, program, timeout=timeout).stdout
    except subprocess.TimeoutExpired:
        return None
