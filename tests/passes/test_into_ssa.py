"""`ssa` places the PHIs that the definitions ask for, and programs do the same after it. The naive way out does not."""

import random

import pytest

from mirviz.checks import check_steps
from mirviz.mir.printer import print_module
from mirviz.mir.reader import Module
from mirviz.passes import Settings, run_pass
from mirviz.project.running import StepRunner, step_to_run
from mirviz.timeline.parameters import parameter_names
from mirviz.timeline.step import Step
from tests.passes.goto_programs import VARIABLES, Program
from tests.passes.ssa import lines, output, step, transform
from tests.support import tools
from tests.support.reading import read_function

PROGRAMS = [Program(seed) for seed in range(150)]
LOST_COPY = """\
bb.0:
  %x = CONST 1
bb.1:
  %y = COPY %x
  %x = ADD %x, 1
  BLT %x, %n, %bb.1
bb.2:
  RET %y
"""
SWAP = """\
bb.0:
  USE %n, %a, %b
bb.1:
  BLEZ %n, %bb.3
bb.2:
  %t = COPY %a
  %a = COPY %b
  %b = COPY %t
  %n = SUB %n, 1
  JMP %bb.1
bb.3:
  RET %a, %b
"""
NAIVE = ("ssa", "copy-prop", "phi-elim-naive")


def timeline(function, passes):
    steps = [Step("input", function)]
    for name in passes:
        steps.append(run_pass(name, steps[-1].function, Settings(registers=4)))
        assert not steps[-1].stopped
    return steps


def result(steps, index, args):
    return StepRunner(None, "").run(step_to_run(steps, index), args).summary


def arguments(function):
    chance = random.Random(1)
    return [",".join(str(chance.randint(-3, 9)) for _ in parameter_names(function)) for _ in range(4)]


def test_defs_are_numbered_down_the_dominator_tree():
    assert lines(step(LOST_COPY, "ssa", None)) == [
        "%x1 = CONST 1",
        "%x2 = PHI %x1, %bb.0, %x3, %bb.1",
        "%y1 = COPY %x2",
        "%x3 = ADD %x2, 1",
        "BLT %x3, %n, %bb.1",
        "RET %y1",
    ]
    assert "%y1 = PHI undef %y, %bb.0, %y2, %bb.1" in lines(step(LOST_COPY, "ssa-minimal", None))


def test_a_new_name_is_no_other_variables():
    code = "bb.0:\n  %a = CONST 1\n  %a1 = COPY %a\n  %a = ADD %a, %a2\n  RET %a, %a1"
    assert lines(step(code, "ssa", None)) == [
        "%a_1 = CONST 1",
        "%a1_1 = COPY %a_1",
        "%a_2 = ADD %a_1, %a2",
        "RET %a_2, %a1_1",
    ]


@pytest.mark.parametrize("name", ["ssa", "ssa-minimal"])
def test_phis_stand_at_the_iterated_frontier(name):
    for program in PROGRAMS:
        made = run_pass(name, program.function)
        wanted = {
            (variable, join)
            for variable in (*VARIABLES, "%fuel")
            for join in program.iterated_frontier(variable)
            if name == "ssa-minimal" or variable in program.live_before(program.blocks[join][0])
        }
        if made.changed:
            placed = made.decisions.code(made.decisions.starts[1])
            found = [(line.defs[0].name, at.block) for at, _, line in placed.sites() if line.is_phi]
            assert sorted(found) == sorted(wanted), program.text
            assert made.decisions.code(-1).blocks == made.function.blocks
        assert made.function.in_ssa


@pytest.mark.parametrize("name", ["ssa", "ssa-minimal"])
def test_programs_compute_the_same_into_ssa_form_and_out(name):
    for program in PROGRAMS[:40]:
        steps = timeline(program.function, (name, "copy-prop", "phi-elim", "ssa", "phi-elim", "color"))
        assert check_steps(steps).problems == (), program.text
        for args in arguments(program.function):
            assert len({result(steps, index, args) for index in range(len(steps))}) == 1, (program.text, args)
            assert result(steps, 0, args).startswith("Returned")


@pytest.mark.parametrize(
    ("code", "args", "kind", "right", "wrong"),
    [(LOST_COPY, "5", "lost-copy", "4", "5"), (SWAP, "1,7,9", "swap-problem", "{9, 7}", "{9, 9}")],
)
def test_the_naive_way_out_gives_a_wrong_answer(code, args, kind, right, wrong):
    steps = timeline(read_function(code), NAIVE)
    assert [result(steps, index, args) for index in range(4)] == [f"Returned {right}."] * 3 + [f"Returned {wrong}."]
    assert {each.kind for each in steps[-1].decisions} & {"lost-copy", "swap-problem"} == {kind}


def test_the_naive_way_out_is_wrong_only_where_it_says_so():
    wrong = quiet = 0
    for program in PROGRAMS:
        steps = timeline(program.function, NAIVE)
        is_wrong = any(result(steps, 0, args) != result(steps, 3, args) for args in arguments(program.function))
        warns = any(each.kind in ("lost-copy", "swap-problem") for each in steps[3].decisions)
        assert warns or not is_wrong, program.text
        assert not steps[3].decisions or steps[3].decisions.code(-1).blocks == steps[3].function.blocks
        wrong, quiet = wrong + is_wrong, quiet + (steps[3].changed and not warns)
    assert min(wrong, quiet) > 5


@pytest.mark.parametrize("target", tools.TRIPLES)
def test_a_real_program_prints_the_same_after_leaving_ssa_form_and_coming_back(target, tmp_path):
    mir = tools.ir_to_mir(tools.c_to_ir(tools.csmith(3), target, "-g"), "-stop-after=finalize-isel")
    back = transform(mir, target, ("phi-elim", "ssa", "copy-prop"))
    assert " = PHI " in back
    assert all(function.in_ssa for function in Module(back).functions())
    assert output(back, target, tmp_path) == output(mir, target, tmp_path)


def test_llvms_own_code_out_of_ssa_form_passes_its_verifier_afterwards():
    source = 'long f(long a, long b) { long s = 0; while (a < b) { asm("" : "+r"(s)); a += s; } return s; }'
    module = Module(tools.ir_to_mir(tools.c_to_ir(source, "aarch64"), "-stop-after=register-coalescer"))
    made = run_pass("ssa", next(module.functions()))
    assert made.function.has_phis
    tools.llc(print_module(module, [made.function]), "aarch64", "-run-pass=machineverifier")


def test_what_ssa_form_cannot_say_is_refused():
    partial = "bb.0:\n  undef %0.sub_32:gpr64 = COPY $w0\n  $x0 = COPY %0"
    assert "only a part of %0" in step(partial, "ssa").stopped
    after_throw = """\
bb.0:
  successors: %bb.1, %bb.2
  %0:gpr32 = MOVi32imm 1
  EH_LABEL <mcsymbol .a>
  BL @f, csr_aarch64_aapcs, implicit-def $lr, implicit $sp
  EH_LABEL <mcsymbol .b>
  %0:gpr32 = MOVi32imm 2
bb.1:
  RET_ReallyLR implicit %0
bb.2 (landing-pad):
  RET_ReallyLR implicit %0
"""
    assert "control can leave its block before it assigns %0" in step(after_throw, "ssa").stopped
    assert "run ssa first" in step(LOST_COPY, "copy-prop", None).stopped
