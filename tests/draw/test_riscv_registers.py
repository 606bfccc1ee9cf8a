"""RISC-V's registers are drawn with the ABI's names and the subtarget's widths."""

import re

import pytest

from mirviz.files import SAMPLES
from mirviz.mir.reader import Module
from mirviz.semantics.conventions import callee_saved
from mirviz.targets import load
from tests.support import tools
from tests.support.cases import CASES


def drawn(mirviz, path, view, *options):
    picture = mirviz("export", path, "--step", "last", "--view", view, "--format", "svg", "-o", "-", *options).stdout
    return set(re.findall(r">([^<>]+)<", picture))


def test_the_abi_names_are_the_assemblers():
    code = "".join(f"fmv.d.x f{number}, x{number}\n" for number in range(32))
    printed = tools.run("llvm-mc-22", "-triple=riscv64", "-mattr=+d", text=code).stdout
    name = load("riscv").abi_name
    assert re.findall(r"(\w+), (\w+)", printed) == [(name(f"$f{n}_f"), name(f"$x{n}")) for n in range(32)]


def test_rv32_has_32_bits_and_the_abi_names(mirviz):
    sample = SAMPLES / "saved-registers.riscv.mir"
    texts = drawn(mirviz, sample, "registers")
    assert {"x1 ra", "x9 s1", "x10 a0", "31"} <= texts and "63" not in texts
    assert {"$x9 s1", "$x18 s2", "$x19 s3"} <= drawn(mirviz, sample, "live-ranges")


def test_compact_text_spells_out_a_vector_type(mirviz):
    assert "e16,m2,ta,ma" in drawn(mirviz, SAMPLES / "vector-groups.riscv.mir", "cfg")


def test_a_vector_and_its_slot_have_no_fixed_size(mirviz):
    tools.tool("clang-22")
    options = ("--target", "riscv64", "--", "-march=rv64gcv", "-ffreestanding")
    assert {"VLEN-1", "vscale × 64 bytes"} <= drawn(mirviz, CASES / "vector-spill.c", "registers", *options)


@pytest.mark.parametrize(("target", "load"), [("riscv64", "LD"), ("riscv32", "LW")])
def test_a_bare_architecture_compiles_c_with_floating_point(mirviz, tmp_path, target, load):
    tools.tool("clang-22")
    (tmp_path / "f.c").write_text("double f(long *p, double x) { return *p * x; }")
    assert {load, "FMUL_D"} <= set(
        mirviz("run", tmp_path / "f.c", "--target", target, "--passes", "dce").stdout.split()
    )


def test_the_vector_convention_saves_what_llvms_prologue_does():
    clobbers = ",".join(f"~{{{bank}{number}}}" for bank in "fv" for number in range(32))
    ir = f"""target triple = "riscv64-linux-gnu"
    define riscv_vector_cc void @f() "target-features"="+d,+v" {{ call void asm "", "{clobbers}"() ret void }}"""
    function = Module(tools.ir_to_mir(ir, "-mattr=+d,+v", "-stop-after=prologepilog")).function("f")
    theirs = [entry["callee-saved-register"] for entry in function.header.entries("stack")]
    ours = [name for name in callee_saved(function) if name[1] != "x"]
    assert function.target.units_of(ours) == function.target.units_of(filter(None, theirs))
