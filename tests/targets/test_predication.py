"""Instructions that write only under a condition, on each target that has them."""

import pytest

from mirviz.analysis.liveness import liveness
from mirviz.analysis.reaching_defs import reaching
from mirviz.checks import problems_in
from mirviz.mir import At
from mirviz.mir.reader import Module
from mirviz.semantics.operands import is_predicated
from mirviz.semantics.reserved import reserved_units
from tests.support import tools
from tests.support.architectures import to_ir
from tests.support.reading import read_function

SELECTS = "int f(int a, int b, int *p) { int x = a + 1; if (b > 3) x = *p; return b > a ? x * a : b ? 7 : -9; }"


def defs_of_last_read(target, register, *lines):
    function = read_function("\n  ".join(("bb.0:", *lines, f"KILL {register}")), target)
    return [at.position for at in reaching(function).defs(At(0, len(lines)), register).defs]


@pytest.mark.parametrize(
    ("target", "register", "conditional", "unconditional"),
    [
        ("hexagon", "$r0", "A2_paddit $p0, $r1, 1, implicit $r0", "C2_mux $p0, $r1, $r2"),
        ("hexagon", "$r0", "L2_ploadrif_io $p0, $r1, 0", "L2_loadri_io $r1, 0"),
        ("hexagon", "$v0", "V6_vcmov $p0, $v1", "V6_vassign $v1"),
        ("arm", "$r0", "MOVi 1, 0, $cpsr, $noreg", "MOVi 1, 14, $noreg, $noreg"),
        ("amdgcn", "$sgpr0", "S_CMOV_B32 1, implicit $scc", "S_CSELECT_B32 1, 2, implicit $scc"),
        ("lanai", "$r3", "ADD_R $r6, $r7, 7", "ADD_R $r6, $r7, 0"),
        (
            "r600",
            "$t0_x",
            "MOV 1, 0, 0, 0, $t1_x, 0, 0, 0, -1, 1, $pred_sel_zero, 0, 0",
            "MOV 1, 0, 0, 0, $t1_x, 0, 0, 0, -1, 1, $pred_sel_off, 0, 0",
        ),
    ],
)
def test_a_conditional_write_hides_no_earlier_def(target, register, conditional, unconditional):
    first = f"{register} = IMPLICIT_DEF"
    assert defs_of_last_read(target, register, first, f"{register} = {conditional}") == [0, 1]
    assert defs_of_last_read(target, register, first, f"{register} = {unconditional}") == [1]


@pytest.mark.parametrize(
    ("target", "register", "leaves"),
    [
        ("s390x", "$r2d", "CallBRCL 14, 8, @g, csr_systemz_elf, implicit $cc"),
        ("x86_64", "$rdi", "TCRETURNdi64cc @g, 0, 4, csr_64, implicit $eflags, implicit $rdi, implicit-def $rdi"),
        ("thumbv7m", "$r4", "tPOP_RET 0, $cpsr, def $r4, def $pc"),
        ("hexagon", "$r30", "$d15 = L4_return_t $p0, $r30, implicit-def $pc"),
    ],
)
def test_code_after_a_conditional_return_does_not_see_its_writes(target, register, leaves):
    assert defs_of_last_read(target, register, f"{register} = IMPLICIT_DEF", leaves) == [0]


def test_a_conditional_tail_call_loses_no_value_on_the_way_past_it():
    text = """
name: f
tracksRegLiveness: true
body: |
  bb.0:
    successors: %bb.1
    liveins: $r2d, $cc
    CallBRCL 14, 8, &g, csr_systemz_elf, implicit $cc
  bb.1:
    liveins: $r2d
    Return implicit $r2d
"""
    tools.llc(text, "s390x-linux-gnu", "-run-pass=none", "-verify-machineinstrs")
    assert problems_in(read_function(text, "s390x")) == []


@pytest.mark.parametrize(("target", "last"), [("hexagon", "hexagon-packetizer"), ("thumb2", "if-converter")])
def test_a_predicated_write_makes_no_register_live_that_llvm_has_dead(target, last):
    mir = tools.ir_to_mir(to_ir(SELECTS.replace("int a,", "int a, int c,"), target), f"-stop-after={last}")
    function = next(Module(mir).functions())
    assert any(line.defs and is_predicated(line, function.target) for line in function.instructions())
    for block in function.blocks:
        ours = liveness(function).before(At(block.number, 0)).units & ~reserved_units(function)
        assert not ours & ~function.target.units_of((*block.live_in_registers, "$lr", "$r31"))
