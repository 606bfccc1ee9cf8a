"""The checks find a value that is made, or put in its place, only after control may have left the block."""

import pytest

from mirviz.checks import check_steps, problems_in
from mirviz.sources import Input, Options, open_source
from mirviz.timeline.step import INPUT, PassOrigin, Step
from tests.support import tools
from tests.support.cases import CASES
from tests.support.reading import read_function

EXITS = {"landing-pad": "CALL64pcrel32 &f, csr_64", "inlineasm-br-indirect-target": 'INLINEASM_BR &"", 1, 13, %bb.2'}
each_exit = pytest.mark.parametrize("attribute", EXITS)


def code(attribute, before, after, target_lines, live_ins=""):
    return read_function(
        f"""name: f\ntracksRegLiveness: true\nbody: |
  bb.0:
    successors: %bb.1, %bb.2
    {before}
    {EXITS[attribute]}
    {after}
  bb.1:
    RET 0
  bb.2 ({attribute}):
    liveins: {live_ins}
    {target_lines}
""",
        "x86-64",
    )


@each_exit
@pytest.mark.parametrize("use", ["RET 0, implicit %0", "%1:gr32 = PHI %0, %bb.0\n    RET 0"])
def test_a_virtual_register_that_is_defined_too_late(attribute, use):
    assert not problems_in(code(attribute, "%0:gr32 = MOV32ri 1", "", use))
    [problem] = problems_in(code(attribute, "", "%0:gr32 = MOV32ri 1", use))
    assert (str(problem.at), str(problem.culprit)) == ("bb.2:0", "bb.0:0")
    assert "control leaves at bb.0:0, before its def" in problem.message


@each_exit
def test_a_physical_register_that_is_written_too_late(attribute):
    read = "RET 0, implicit $ebx"
    assert not problems_in(code(attribute, "$ebx = MOV32ri 1", "", read, "$ebx"))
    assert str(problems_in(code(attribute, "", "$ebx = MOV32ri 1", read, "$ebx"))[0].at) == "bb.2:0"


@pytest.mark.parametrize(("register", "is_right"), [("$eax", True), ("$edx", True), ("$ecx", False)])
def test_only_the_exception_registers_survive_unwinding_unsaved(register, is_right):
    function = code("landing-pad", f"{register} = MOV32ri 1", "", f"RET 0, implicit {register}", register)
    assert [str(problem.culprit) for problem in problems_in(function)] == ([] if is_right else ["bb.0:1"])


@each_exit
@pytest.mark.parametrize("is_in_time", [True, False])
def test_a_live_range_that_is_split_too_late(attribute, is_in_time):
    made = "%0:gr32 = MOV32rm $rsp, 1, $noreg, 0, $noreg\n    %2:gr32 = NOT32r %0"
    other, split = "%1:gr32 = COPY %2", "%1:gr32 = COPY %0"
    before = code(attribute, made, "", "RET 0, implicit %0")
    early, late = (split, "") if is_in_time else (other, split)
    after = code(attribute, f"{made}\n    {early}", late, "RET 0, implicit %1")
    verdict = check_steps([Step(INPUT, before), Step("greedy", after, origin=PassOrigin())])
    assert verdict.name == (None if is_in_time else "greedy")


@pytest.mark.parametrize("triple", [*tools.TRIPLES.values(), "x86_64-pc-windows-msvc"])
@pytest.mark.parametrize("name", ["catching.cpp", "jumping.c"])
def test_llvm_raises_no_alarm(name, triple):
    source = open_source(Input(str(CASES / name)), Options(target=triple))
    function = next(each for each in source.names() if "looping" in each)
    assert check_steps(list(source.steps(function))).name is None
