import pytest

from tests.passes.ssa import lines, reasons, step


def dce(code, target="aarch64", passes="dce"):
    return step("bb.0:\n" + code.replace("; ", "\n"), passes, target)


def test_the_compare_behind_a_folded_select_dies_even_in_another_block():
    result = dce(
        "%0:gr32 = COPY $edi; %1:gr32 = COPY $esi; CMP32ri %1, 7, implicit-def $eflags; "
        "bb.1:; liveins: $eflags; %2:gr32 = CMOV32rr %0, %0, 4, implicit $eflags; $eax = COPY %2; RET 0, $eax",
        "x86-64",
        "csel-fold,dce",
    )
    assert lines(result) == ["%0:gr32 = COPY $edi", "%2:gr32 = COPY %0", "$eax = COPY %2", "RET 0, $eax"]
    assert reasons(result, "removed") == ["only dead instructions read %1", "nothing needs $eflags"]
    assert result.function.blocks[1].live_ins == ()


def test_a_counter_that_only_feeds_itself_dies():
    result = dce(
        "%0:gpr32 = MOVi32imm 0; bb.1:; %1:gpr32 = PHI %0, %bb.0, %2, %bb.1; %2:gpr32 = ADDWrr %1, %1; B %bb.1"
    )
    assert lines(result) == ["B %bb.1"]


def test_only_the_overwritten_def_of_a_physical_register_dies():
    result = dce("$eax = MOV32ri 1; $eax = MOV32ri 2; $al = MOV8ri 3; RET 0, $eax", "x86-64")
    assert lines(result) == ["$eax = MOV32ri 2", "$al = MOV8ri 3", "RET 0, $eax"]


@pytest.mark.parametrize(
    ("code", "target"),
    [
        ("$x19 = LDRXui $sp, 0 :: (load (s64)); RET_ReallyLR", "aarch64"),
        ("$sp = ADDXri $sp, 16, 0; RET_ReallyLR", "aarch64"),
        ("$w1 = MOVi32imm 1; bb.1:; RET_ReallyLR implicit $w1", "aarch64"),
        ("$r0 = MOVi 1, 14, $noreg, $noreg; $r0 = MOVi 2, 0, $cpsr, $noreg; BX_RET 14, $noreg, implicit $r0", "arm"),
        ("$a0 = COPY $a1", "toy"),
    ],
)
def test_keeps(code, target):
    assert not dce(code, target).changed


@pytest.mark.parametrize(
    ("line", "reason"),
    [("LDRXui $x0, 0 :: (volatile load (s64))", "volatile"), ("FROB 1", "does not know"), ("MRS 1", "side effects")],
)
def test_says_why_an_unread_result_stays(line, reason):
    assert reason in reasons(dce(f"%0:gpr64 = {line}"), "left-alone")[0]
