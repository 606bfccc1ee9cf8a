from tests.regalloc.programs import lines, said, step_after


def coalesced(*code, target=None):
    return step_after("\n  ".join(("bb.0:", *code)), "coalesce", target)


def test_a_copy_whose_source_dies_is_joined():
    step = coalesced("%0 = INPUT", "%1 = COPY %0", "%1 = ADD %1, 4", "RET %1")
    assert lines(step) == ["%0 = INPUT", "%0 = ADD %0, 4", "RET %0"]
    assert step.lineage == {"%1": ("%0",)}


def test_every_copy_that_stays_has_its_reason():
    step = coalesced("%0 = COPY $r0", "%1 = COPY %0", "%1 = ADD %1, 4", "RET %0, %1")
    assert not step.changed
    assert [event.kind for event in step.events] == ["left-alone"] * 2
    assert "$r0 is a physical register" in said(step)
    assert "%1 and %0 interfere" in said(step)


def test_a_narrow_value_becomes_the_low_part():
    step = coalesced(
        "%0:gpr32 = ADDWrr $w0, $w1", "undef %1.sub_32:gpr64all = COPY %0", "$x0 = COPY %1", target="aarch64"
    )
    assert lines(step) == ["undef %1.sub_32:gpr64 = ADDWrr $w0, $w1", "$x0 = COPY %1"]


def test_classes_with_no_register_in_common_stay_apart():
    step = coalesced("%0:gpr64 = COPY $x0", "%1:fpr64 = COPY %0", "$d0 = COPY %1", target="aarch64")
    assert not step.changed
    assert "suit both fpr64 and gpr64" in said(step)


def test_a_constant_is_made_again_without_touching_the_flags():
    step = coalesced("%0:gr32 = MOV32r0 implicit-def dead $eflags", "$edi = COPY %0", "$esi = COPY %0", target="x86-64")
    assert lines(step) == ["$edi = MOV32ri 0", "$esi = MOV32ri 0"]


def test_a_copy_that_is_renamed_still_says_why_it_stays():
    step = coalesced("%0 = INPUT", "%1 = COPY %0", "%1 = ADD %1, 4", "%2 = COPY %1", "%2 = NEG %2", "RET %1, %2")
    assert "%2 = COPY %0" in lines(step)
    assert "not joined: %2 and %1 interfere" in said(step)
