import pytest

from mirviz.passes import Settings
from tests.passes.ssa import lines, reasons, step

ADD = "%{n}1:gr64 = ADD64rr %0, %0, implicit-def dead $eflags"
LOAD = "%{n}2:gr64 = MOV64rm {base}, 1, $noreg, 0, $noreg :: (load (s64))"
CALL = "CALL64pcrel32 &f, csr_64"


def hoist(arm, settings=None, compare="TEST64rr %0, %0, implicit-def $eflags"):
    left, right = (arm.replace("; ", "\n").replace("{n}", n) for n in "12")
    code = f"""
    bb.0:
      %0:gr64 = COPY $rdi
      {compare}
      JCC_1 %bb.2, 4, implicit $eflags
    bb.1:
      {left}
      RET 0
    bb.2:
      {right}
      RET 0
    """
    return step(code, "hoist", "x86-64", settings)


def test_a_chain_goes_above_the_compare_whose_flags_it_would_overwrite():
    result = hoist(f"{ADD}; %{{n}}2:gr64 = NOT64r killed %{{n}}1; $rax = COPY %{{n}}2")
    opcodes = [[line.opcode for line in block.instructions] for block in result.function.blocks]
    assert opcodes == [["COPY", "ADD64rr", "NOT64r", "TEST64rr", "JCC_1"], ["COPY", "RET"], ["COPY", "RET"]]
    assert lines(result).count("$rax = COPY %12") == 2


def test_nothing_comes_between_the_flags_and_their_branch():
    result = hoist(ADD.replace("%0", "%5"), compare="%5:gr64 = DEC64r %0, implicit-def $eflags")
    assert not result.changed
    assert "overwrites the flags" in reasons(result, "left-alone")[0]


@pytest.mark.parametrize(
    ("arm", "reason"),
    [(f"{ADD}; {LOAD.replace('{base}', '%{n}1')}", "it is an address"), (f"{CALL}; {ADD}", "across a call")],
)
def test_addresses_and_moves_past_calls_need_a_rich_target(arm, reason):
    for poor in (Settings(), Settings(rich_threshold=16)):
        result = hoist(arm, poor)
        assert not result.changed
        assert reason in reasons(result, "left-alone")[0]
    for rich in (Settings(register_rich=True), Settings(rich_threshold=15)):
        assert reason in reasons(hoist(arm, rich), "hoisted")[0]


def test_a_load_stays_behind_a_call_even_on_a_rich_target():
    result = hoist(f"{CALL}; {LOAD.replace('{base}', '%0')}", Settings(register_rich=True))
    assert not result.changed
    assert "may change memory" in reasons(result, "left-alone")[0]
