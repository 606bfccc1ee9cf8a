"""A tuple of which one member is overwritten before a read: right only if that member was undefined."""

from dataclasses import replace

import pytest

from mirviz.checks import check_steps
from mirviz.sources import Input, Options, open_source
from tests.support import tools
from tests.support.reading import read_function

MIR = """
name: f
tracksRegLiveness: true
machineFunctionInfo: {{ isEntryFunction: true }}
body: |
  bb.0:
    S_NOP 0, implicit-def %0:vreg_64
    S_NOP 0, implicit %0.sub1
    {copy}
    S_NOP 0, implicit-def %2:vgpr_32
    S_ENDPGM 0, implicit %1, implicit %2
"""
HALF, WHOLE = "undef %1.sub0:vreg_64 = COPY %0.sub0", "%1:vreg_64 = COPY %0"
PASSES = ("llc:register-coalescer", "llc:greedy", "llc:virtregrewriter")


def steps_in(text):
    options = Options(PASSES, "amdgcn", llc=tools.tool("llc-22"))
    return list(open_source(Input("f.mir", text.encode()), options).steps("f"))


def steps_of(copy):
    return steps_in(MIR.format(copy=copy))


def test_llvm_reuses_a_member_that_was_undefined_and_that_is_right():
    steps = steps_of(HALF)
    assert "$vgpr0_vgpr1, implicit killed renamable $vgpr1" in steps[-1].function.blocks[0].instructions[-1].text
    verdict = check_steps(steps)
    assert verdict.ok and not any("tuple" in gap for gap in verdict.not_covered)


def test_the_same_assignment_is_wrong_if_the_member_was_defined():
    *steps, last = steps_of(WHOLE)
    assert check_steps([*steps, last]).ok
    verdict = check_steps([*steps, replace(last, function=steps_of(HALF)[-1].function)])
    assert (verdict.name, str(verdict.problems[0].at)) == ("virtregrewriter", "bb.0:3")


@pytest.mark.parametrize(("other_path", "is_covered"), [("%1:vreg_64 = IMPLICIT_DEF", True), (WHOLE, False)])
def test_a_member_that_is_defined_on_only_one_path_is_not_covered(other_path, is_covered):
    first, *steps = steps_of(HALF)
    text = f"""
    bb.1:
      successors: %bb.2, %bb.0
      S_NOP 0, implicit-def %0:vreg_64
      S_NOP 0, implicit-def %2:vgpr_32
      {HALF}
      S_CBRANCH_SCC0 %bb.0, implicit undef $scc
    bb.2:
      successors: %bb.0
      {other_path}
    bb.0:
      S_ENDPGM 0, implicit %1, implicit %2
    """
    verdict = check_steps([replace(first, function=read_function(text, "amdgcn")), *steps])
    assert verdict.ok and any("tuple" in gap for gap in verdict.not_covered) != is_covered


def test_a_member_that_is_read_alone_may_be_lost_on_a_path_that_left_it_undefined():
    """AMDGPU makes such code of a value that only the threads of one arm of a branch need."""
    text = """
name: f
tracksRegLiveness: true
machineFunctionInfo: { isEntryFunction: true }
body: |
  bb.0:
    S_NOP 0, implicit-def %0:vreg_64
    %1:vgpr_32 = COPY %0.sub0
    S_CBRANCH_SCC0 %bb.2, implicit undef $scc
  bb.1:
    S_NOP 0, implicit-def %2:vgpr_32
    S_NOP 0, implicit %2
    %1:vgpr_32 = IMPLICIT_DEF
  bb.2:
    S_ENDPGM 0, implicit %1, implicit %0.sub1
"""
    steps = steps_in(text)
    assert [line.text.split()[-1] for line in steps[-1].function.blocks[1].instructions] == ["$vgpr0", "$vgpr0"]
    assert check_steps(steps).problems == ()
