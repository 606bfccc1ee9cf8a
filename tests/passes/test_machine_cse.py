import pytest

from tests.passes.ssa import lines, reasons, step

LOAD = "LDRXui %0, 0 :: (load (s64))"
COMPARE = "SUBSXrr %0, %0, implicit-def $nzcv"
USE = "%8:gpr64 = CSELXr %0, %0, 0, implicit killed $nzcv"


def cse(code):
    return step("bb.0:\n%0:gpr64common = COPY $x0\n" + code.replace("; ", "\n"), "machine-cse")


def test_sees_through_copies_and_keeps_only_shared_promises():
    result = cse("%1:gpr64 = nsw ADDXrr %0, %0; %2:gpr64 = COPY %0; %3:gpr64 = ADDXrr %2, %0; $x0 = COPY killed %3")
    assert lines(result)[1:] == ["%1:gpr64 = ADDXrr %0, %0", "%2:gpr64 = COPY %0", "$x0 = COPY %1"]


def test_one_arm_does_not_serve_the_other_or_the_join():
    add = "gpr64 = ADDXrr %0, %0"
    assert not cse(f"CBZX %0, %bb.2; bb.1:; %1:{add}; B %bb.3; bb.2:; %2:{add}; bb.3:; %3:{add}").changed


@pytest.mark.parametrize(
    ("between", "reason"),
    [
        ("STRXui %0, %0, 0 :: (store (s64))", "STRXui in bb.0 may change memory"),
        ("BL &f, csr_aarch64_aapcs", "the call in bb.0 may change memory"),
        ("DMB 11", "DMB in bb.0 may change memory"),
        ("CBZX %0, %bb.2; bb.1:; STRXui %0, %0, 0; bb.2:", "STRXui in bb.1"),
    ],
)
def test_a_load_is_not_reused_across(between, reason):
    result = cse(f"%1:gpr64 = {LOAD}; {between}; %2:gpr64 = {LOAD}")
    assert not result.changed
    assert reason in reasons(result, "left-alone")[0]


def test_a_store_later_in_a_loop_counts():
    assert not cse(f"%1:gpr64 = {LOAD}; bb.1:; %2:gpr64 = {LOAD}; STRXui %0, %0, 0; B %bb.1").changed


@pytest.mark.parametrize(("memory", "reused"), [("load", True), ("volatile load", False), ("load acquire", False)])
def test_only_plain_loads_are_reused(memory, reused):
    load = LOAD.replace("load", memory)
    assert cse(f"%1:gpr64 = {load}; %2:gpr64 = {load}").changed == reused


def test_flags_are_reused_and_stay_live_into_the_next_block():
    result = cse(f"%1:gpr64 = {COMPARE}; {USE}; bb.1:; %2:gpr64 = {COMPARE}; Bcc 0, %bb.2, implicit $nzcv; bb.2:")
    assert lines(result)[2:] == [USE.replace("killed ", ""), "Bcc 0, %bb.2, implicit $nzcv"]
    assert result.function.blocks[1].live_ins == ("$nzcv",)


def test_overwritten_flags_are_not_reused():
    result = cse(f"%1:gpr64 = {COMPARE}; $xzr = ADDSXrr %0, %0, implicit-def $nzcv; %2:gpr64 = {COMPARE}; {USE}")
    assert not result.changed
    assert "$nzcv is still needed" in reasons(result, "left-alone")[0]


def test_a_select_is_not_reused_across_a_compare():
    result = cse(f"{USE}; %1:gpr64 = {COMPARE}; {USE.replace('%8', '%9')}")
    assert reasons(result, "left-alone")[0].endswith("but SUBSXrr in bb.0 redefines $nzcv in between")


def test_a_landing_pad_does_not_see_what_follows_the_call():
    code = """
    bb.0:
      successors: %bb.1
      BL &f, csr_aarch64_aapcs
      %0:gpr64 = MOVi64imm 1
    bb.1 (landing-pad):
      %1:gpr64 = MOVi64imm 1
    """
    assert not step(code, "machine-cse").changed
