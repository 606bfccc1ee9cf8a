import pytest

from tests.regalloc.programs import lines, step_after

FLAGS = "implicit-def dead $eflags"


def lowered(*code, target="x86-64"):
    return lines(step_after("\n  ".join(("bb.0:", *code)), "two-address", target))


def test_a_tie_that_only_the_opcode_implies_gets_a_copy():
    assert lowered(f"%2:gr32 = SUB32rr killed %0, %1, {FLAGS}") == [
        "%2:gr32 = COPY %0",
        f"%2:gr32 = SUB32rr %2, %1, {FLAGS}",
    ]


def test_the_input_that_dies_is_tied():
    assert lowered(f"%2:gr32 = ADD32rr %0, %1, {FLAGS}", "RET 0, %0, %2")[:2] == [
        "%2:gr32 = COPY %1",
        f"%2:gr32 = ADD32rr %2, %0, {FLAGS}",
    ]


def test_a_result_that_is_also_the_other_input_is_not_destroyed():
    assert lowered(f"%1:gr32 = SUB32rr %0, %1, {FLAGS}") == [
        "%2:gr32 = COPY %0",
        f"%2:gr32 = SUB32rr %2, %1, {FLAGS}",
        "%1:gr32 = COPY %2",
    ]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (
            "%2:qq = REG_SEQUENCE %0, %subreg.qsub0, %1, %subreg.qsub1",
            ["undef %2.qsub0:qq = COPY %0", "%2.qsub1:qq = COPY %1"],
        ),
        ("%2:qq = REG_SEQUENCE undef %0, %subreg.qsub0, undef %1, %subreg.qsub1", ["%2:qq = IMPLICIT_DEF"]),
        ("%2:fpr128 = INSERT_SUBREG %0, %1, %subreg.dsub", ["%2:fpr128 = COPY %0", "%2.dsub:fpr128 = COPY %1"]),
        ("%2:fpr128 = INSERT_SUBREG undef %0, %1, %subreg.dsub", ["undef %2.dsub:fpr128 = COPY %1"]),
        ("%1:gpr64 = SUBREG_TO_REG 0, %0, %subreg.sub_32", ["undef %1.sub_32:gpr64 = COPY %0"]),
        ("%1:gpr32 = EXTRACT_SUBREG %0, %subreg.sub_32", ["%1:gpr32 = COPY %0.sub_32"]),
    ],
)
def test_registers_are_built_from_parts_by_copies(code, expected):
    assert lowered(code, target="aarch64") == expected
