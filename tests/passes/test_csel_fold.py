import pytest

from mirviz.mir.reader import Module
from tests.passes.ssa import last_step, lines, reasons, step

CALL = "BL &f, csr_aarch64_aapcs, implicit-def $lr"
SELECT = "%9:gpr64 = CSELXr %0, %1, 0, implicit $nzcv"


def fold(code, target="aarch64"):
    return step("bb.0:\n" + code.replace("; ", "\n"), "csel-fold", target)


@pytest.mark.parametrize(
    ("passes", "folded"),
    [(["csel-fold"], ["cselcopy", "onedef2"]), (["machine-cse", "csel-fold"], ["csel", "cselcopy", "onedef2"])],
)
def test_the_reviews_file(reviews, passes, folded):
    module = Module((reviews / "csel-same-source.mir").read_text())
    steps = {function.name: last_step(function, passes) for function in module.functions()}
    assert [name for name, result in steps.items() if result.changed] == folded
    assert "%2:gpr64 = COPY %1" in lines(steps["onedef2"])
    assert all(len(result.events) == 1 for result in steps.values())


@pytest.mark.parametrize(
    ("code", "copy"),
    [
        ("%0:fpr16 = COPY $h0; %1:fpr16 = FCSELHrrr %0, killed %0, 1, implicit $nzcv", "%1:fpr16 = COPY killed %0"),
        (f"%0:gpr64 = COPY $x19; {CALL}; %1:gpr64 = COPY $x19; {SELECT}", "%9:gpr64 = COPY %1"),
        (f"%0:gpr64 = MOVi64imm 1; $x3 = COPY %0; %1:gpr64 = COPY $x3; {SELECT}", "%9:gpr64 = COPY %1"),
        (f"%0:gpr64 = COPY $x0; bb.1:; CBZX %0, %bb.1; bb.2:; %1:gpr64 = COPY $x0; {SELECT}", "%9:gpr64 = COPY %1"),
        ("%0:gpr64 = COPY $x0; %1:gpr32 = COPY $w0; %2:gpr32 = CSELWr %0.sub_32, %1, 0", "%2:gpr32 = COPY %1"),
        (f"%0:gpr64 = COPY $xzr; {CALL}; %1:gpr64 = CSELXr %0, $xzr, 0", "%1:gpr64 = COPY $xzr"),
        ("$x2 = ORRXrs $xzr, $x1, 0; $w0 = CSELWr $w1, $w2, 0, implicit $nzcv", "$w0 = COPY $w2"),
    ],
)
def test_folds(code, copy):
    assert lines(fold(code))[-1] == copy


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        (f"%0:gpr64sp, %1:gpr64 = LDRXpre $x0, 8; {SELECT}", "two results of the LDRXpre"),
        (f"%2:xseqpairsclass = COPY $x0_x1; %0:gpr64 = COPY %2.sube64; %1:gpr64 = COPY %2.subo64; {SELECT}", "$x1"),
        ("%0:dd = LD1Twov1d $x0; %1:fpr64 = FCSELDrrr %0.dsub0, %0.dsub1, 0", "different parts of one register"),
        (f"%0:gpr64 = COPY $x0; {CALL}; %1:gpr64 = COPY $x0; {SELECT}", "overwritten by the call at bb.0:1"),
        (f"%0:gpr64 = COPY $x19; BL &f; %1:gpr64 = COPY $x19; {SELECT}", "overwritten by the call"),
        (f"%0:gpr64 = COPY $x0; $w0 = MOVi32imm 1; %1:gpr64 = COPY $x0; {SELECT}", "the write to $w0"),
        (f"%0:gpr64 = COPY $x0; bb.1:; %1:gpr64 = COPY $x0; {SELECT}; $x0 = MOVi64imm 1; B %bb.1", "at bb.1:2"),
        (
            f"%0:gpr64 = COPY $x0; %1:gpr64 = COPY %0; %0:gpr64 = COPY $x1; {SELECT}",
            "%0, but it is redefined at bb.0:2",
        ),
        (f"%0:gpr64 = MOVi64imm 1; %1:gpr64 = MOVi64imm 1; {SELECT}", "machine-cse may show"),
        (f"%0:gpr64 = COPY %1; %1:gpr64 = COPY undef %0; {SELECT}", "%1"),
        ("%0:gpr64 = COPY $x0; %1:gpr64 = CSELXr %0, undef %0, 0", "undefined"),
        ("%0:gpr64 = COPY $x0; %1:gpr64 = CSNEGXr %0, %0, 0", "negates its second arm"),
        ("%1:gpr32 = CSELWr $w0, $w0, 0; %2:gpr32 = COPY %1; %3:gpr64 = SUBREG_TO_REG 0, %2, 1", "SUBREG_TO_REG"),
        ("undef %1.sub_32:gpr64 = CSELWr $w0, $w0, 0", "wider register"),
        ("$w0 = CSELWr $w0, $w0, 0, implicit-def $x0", "wider register"),
        ("$w0 = CSELWr $w0, $w0, 0; bb.1:; RET_ReallyLR implicit $x0", "bb.1:0 reads all of $x0"),
    ],
)
def test_never_folds(code, reason):
    result = fold(code)
    assert not result.changed
    assert reason in reasons(result, "left-alone")[0]


@pytest.mark.parametrize("select", ["CMOV32rr %0(tied-def 0), %1, 4", "CMOVE32rr %0, %1", "CMOV_GR32 %0, %1, 4"])
def test_x86_selects(select):
    result = fold(f"%0:gr32 = COPY $edi; %1:gr32 = COPY %0; %2:gr32 = {select}, implicit $eflags", "x86-64")
    assert lines(result)[-1] == "%2:gr32 = COPY %0"


@pytest.mark.parametrize(
    "code",
    [
        "%0:gr32 = COPY $eax; $ah = MOV8ri 1; %1:gr32 = COPY $eax; %2:gr32 = CMOV32rr %0, %1, 4",
        "%0:vr128 = COPY $xmm0; %1:fr32 = COPY %0; %2:vr128 = COPY %1; %3:vr128 = CMOV_VR128 %0, %2, 4",
    ],
)
def test_x86_partial_writes_and_copies(code):
    assert not fold(code, "x86-64").changed


def test_a_folded_select_is_a_copy_for_the_next():
    result = fold(f"%0:gpr64 = COPY $x0; %1:gpr64 = CSELXr %0, %0, 1, implicit $nzcv; {SELECT}")
    assert lines(result)[-2:] == ["%1:gpr64 = COPY %0", "%9:gpr64 = COPY %1"]


def test_the_value_goes_by_a_name_that_still_holds_it():
    result = fold(f"%0:gpr64 = COPY $x0; {CALL}; %1:gpr64 = COPY %0; {SELECT}")
    assert reasons(result, "csel-folded")[0].startswith("both arms hold %0 ")


@pytest.mark.parametrize(("select", "folds"), [("CMOV16rr", True), ("CMOV16rr_ND", False)])
def test_only_apx_zeroes_the_bits_above_a_word(select, folds):
    code = f"$ax = COPY $di; $ax = {select} $ax, $di, 4, implicit $eflags; RET 0, $rax"
    assert fold(code, "x86-64").changed is folds
