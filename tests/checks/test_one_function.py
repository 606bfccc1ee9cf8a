import pytest

from mirviz.checks import problems_in
from tests.support.reading import read_function

DIAMOND = """
name: f
tracksRegLiveness: true
isSSA: true
body: |
  bb.0:
    successors: %bb.1, %bb.2
    liveins: $w0
    %0:gpr32 = COPY $w0
    CBNZW %0, %bb.2
  bb.1:
    successors: %bb.2
    %1:gpr32 = ADDWrr %0, %0
  bb.2:
    %2:gpr32 = PHI %0, %bb.0, %1, %bb.1
    $w0 = COPY %2
    RET_ReallyLR implicit $w0
"""
ALLOCATED = """
name: f
tracksRegLiveness: true
body: |
  bb.0:
    successors: %bb.1, %bb.2
    liveins: $w0, $w1
    $w19 = COPY $w1
    CBNZW $w0, %bb.2
  bb.1:
    successors: %bb.2
    liveins: $w19
    BL &g, csr_aarch64_aapcs, implicit-def dead $lr, implicit $sp
  bb.2:
    liveins: $w19
    $w0 = ADDWrr $w19, $w19
    RET_ReallyLR implicit $w0
"""


def found(text, old="", new="", target="aarch64"):
    assert old in text
    return problems_in(read_function(text.replace(old, new), target))


def test_correct_code_has_no_problem():
    assert found(DIAMOND) == found(ALLOCATED) == []


@pytest.mark.parametrize(
    ("text", "old", "new", "at", "operand", "words", "path", "culprit"),
    [
        (DIAMOND, "    %1:gpr32 = ADDWrr %0, %0\n", "", "bb.2:0", 3, "nothing defines", (), None),
        (DIAMOND, "$w0 = COPY %2", "$w0 = COPY %1", "bb.2:1", 1, "does not dominate", (0, 2), None),
        (DIAMOND, "ADDWrr %0, %0", "ADDWrr %0, %1", "bb.1:0", 2, "does not dominate", (0, 1), None),
        (DIAMOND, "%2:gpr32 = PHI", "%1:gpr32 = PHI", "bb.2:0", 0, "two defs", (), "bb.1:0"),
        (DIAMOND, ", %1, %bb.1", "", "bb.2:0", 0, "no arm for its predecessor bb.1", (1, 2), None),
        (DIAMOND, "%1, %bb.1", "%1, %bb.1, %1, %bb.2", "bb.2:0", 6, "not a predecessor", (), None),
        (DIAMOND, "CBNZW %0,", "CBNZW killed %0,", "bb.1:0", 1, "killed at bb.0:1", (0, 1), "bb.0:1"),
        (ALLOCATED, "%bb.1, %bb.2", "%bb.1", "bb.0:1", 1, "not a successor", (), None),
        (ALLOCATED, "%bb.1, %bb.2", "%bb.2", "bb.0:1", None, "falls through into bb.1", (), None),
        (ALLOCATED, "CBNZW $w0, %bb.2", "B %bb.2", "bb.0:1", None, "no branch or fall-through", (0, 1), None),
        (ALLOCATED, "$w0, $w1", "$w0", "bb.0:0", 1, "not a live-in of bb.0", (), None),
        (ALLOCATED, "COPY $w1", "COPY killed $w0", "bb.0:1", 0, "killed at bb.0:0", (), "bb.0:0"),
        (ALLOCATED, "$w19", "$w9", "bb.2:0", 1, "lost across the call", (1, 2), "bb.1:0"),
        (
            ALLOCATED.replace("$w19", "$w20"),
            "    liveins: $w20\n    BL",
            "    BL",
            "bb.2:0",
            1,
            "live-in of bb.1",
            (1, 2),
            None,
        ),
    ],
)
def test_each_fault_has_its_place_path_and_culprit(text, old, new, at, operand, words, path, culprit):
    first = found(text, old, new)[0]
    assert (str(first.at), first.operand, first.path) == (at, operand, path)
    assert words in first.message
    assert (first.culprit and str(first.culprit)) == culprit


SWITCH = """
name: f
jumpTable:
  kind: block-address
  entries:
    - {id: 0, blocks: ['%bb.3', '%bb.3']}
    - {id: 1, blocks: ['%bb.1', '%bb.2', '%bb.1']}
body: |
  bb.0:
    successors: SUCCESSORS
    JUMP
  bb.1:
    RET 0
  bb.2:
    RET 0
  bb.3:
    RET 0
"""


@pytest.mark.parametrize("jump", ["JMP64m $noreg, 8, $rdi, %jump-table.1, $noreg", "JMP64r $rdi"])
@pytest.mark.parametrize(
    ("successors", "words"),
    [("%bb.2, %bb.1", []), ("%bb.1", ["leads to bb.2"]), ("%bb.1, %bb.2, %bb.3", ["bb.3 is a successor"])],
)
def test_successors_are_held_against_the_jump_table(jump, successors, words):
    problems = problems_in(read_function(SWITCH.replace("JUMP", jump).replace("SUCCESSORS", successors), "x86-64"))
    for problem, expected in zip(problems, words, strict=True):
        assert expected in problem.message and "%jump-table.1" in problem.message
        assert ("inferred" in problem.message) == ("%jump-table" not in jump)


def test_an_undef_use_and_a_live_in_that_nothing_reads_are_fine():
    assert found(DIAMOND, "ADDWrr %0, %0", "ADDWrr %0, undef %7:gpr32") == []
    assert found(ALLOCATED, "liveins: $w19\n    $w0", "liveins: $w19, $w5\n    $w0") == []


def test_a_conditional_tail_call_may_list_the_artificial_parts_of_what_is_live():
    text = """
name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $rsi
    TEST64rr $rsi, $rsi, implicit-def $eflags
    TCRETURNdi64cc &g, 0, 5, csr_64, implicit $eflags, implicit $hsi, implicit-def $hsi, implicit $rsi
  bb.1:
    RET 0
"""
    assert not found(text, target="x86-64")
    assert [problem.message.split()[0] for problem in found(text, "implicit $rsi", "implicit $rdx", "x86-64")] == [
        "$rdx"
    ]


def test_an_outlined_call_may_list_a_read_of_what_its_own_code_writes():
    call = "BL &g, csr_aarch64_aapcs, implicit-def dead $lr, implicit $sp"
    outlined = "BL @OUTLINED_FUNCTION_0, implicit-def $lr, implicit-def $x0, implicit $sp, implicit $w0"
    assert not found(ALLOCATED, call, outlined)
    assert len(found(ALLOCATED, call, outlined.replace("OUTLINED_FUNCTION_0", "g"))) == 1
