"""The outside programs that tests take their expected values from. A test that calls a missing one is skipped."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

TRIPLES = {"x86-64": "x86_64-linux-gnu", "aarch64": "aarch64-linux-gnu"}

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
    """Run llc 22 on .mir text. `target` is a key of TRIPLES or a triple."""
    triple = TRIPLES.get(target, target)
    return run("llc-22", "-x", "mir", f"-mtriple={triple}", *flags, "-o", "-", text=mir, check=check)


def c_to_ir(source, target, *flags):
    flags = ("-O2", "-w", "-I/usr/include/csmith", *flags)
    return run(
        "clang-22", f"--target={TRIPLES[target]}", *flags, "-S", "-emit-llvm", "-xc", "-", "-o-", text=source
    ).stdout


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
    link = (f"--target={TRIPLES[target]}", "-static", "-fuse-ld=lld", "-x", "assembler", "-", "-lm", "-o", program)
    run("clang-22", *link, text=assembly)
    try:
        return run("qemu-aarch64" if target == "aarch64" else "env", program, timeout=timeout).stdout
    except subprocess.TimeoutExpired:
        return None
