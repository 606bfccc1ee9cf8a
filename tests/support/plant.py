"""Build plant.cpp, and make an llc that miscompiles one function with it."""

import shlex
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.tools import run, tool

KINDS = "immediate offset opcode operands register store update condition phi order slot restore".split()  # noqa: SIM905
_SOURCE = Path(__file__).with_suffix(".cpp")


def plug_in(source=_SOURCE):
    """The built plug-in. It is kept in build/, since compiling it takes several seconds."""
    built = _SOURCE.parents[2] / "build" / f"plant-{sha256(source.read_bytes()).hexdigest()[:12]}.so"
    if not built.exists():
        built.parent.mkdir(exist_ok=True)
        flags = run("llvm-config-22", "--cxxflags").stdout.split()
        with TemporaryDirectory(dir=built.parent) as folder:  # tests in parallel may both build it
            run("clang++-22", *flags, "-w", "-shared", "-fPIC", source, "-o", Path(folder) / built.name)
            (Path(folder) / built.name).replace(built)
    return built


def faulty_llc(folder, function, kind, seed=0, after=None, inside=None, if_changed=False):
    """Write a program that acts as a user's own build of llc, with a new pass `after` one or a fault `inside` one."""
    place = f"-plant-after={after}" if after else f"-plant-inside={inside}"
    flags = [
        "-load",
        str(plug_in()),
        place,
        f"-plant-function={function}",
        f"-plant-kind={kind}",
        f"-plant-seed={seed}",
        *["-plant-if-changed"] * if_changed,
    ]
    return _llc_with(folder, flags)


def llc_with_faulty_ir_pass(folder, function, after):
    """Write an llc with a new IR pass, which turns the function's first `xor` into an `or`."""
    built = plug_in(_SOURCE.with_name("plant_ir.cpp"))
    return _llc_with(folder, ["-load", str(built), f"-plant-ir-after={after}", f"-plant-ir-function={function}"])


def _llc_with(folder, flags):
    path = Path(folder) / "llc"
    path.write_text(f'#!/bin/sh\nexec {shlex.join([tool("llc-22"), *flags])} "$@"\n')
    path.chmod(0o755)
    return path
