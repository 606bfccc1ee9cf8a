"""`check` runs an exercise, and blames the pass that changes what it does."""

import json

import pytest

from mirviz import load_text
from mirviz.files import SAMPLES
from tests.passes.goto_programs import Program

NAIVE = "ssa,copy-prop,phi-elim-naive"


def power_below(n):
    return max(2**power for power in range(8) if 2**power < n)


@pytest.mark.parametrize(
    ("sample", "right", "instruction"),
    [("lost-copy", power_below, "return p2"), ("swap", lambda n: str([1 + n % 2, 2 - n % 2]), "return up2, waiting2")],
)
def test_the_naive_way_out_of_ssa_form_is_blamed_with_a_witness(mirviz, sample, right, instruction):
    path = SAMPLES / "ssa" / f"{sample}.tac"
    done = mirviz("check", path, "--passes", f"{NAIVE},color", "--json")
    record = json.loads(done.stdout)
    witness = record["witness"]
    assert (done.exit_code, record["pass"]) == (1, "phi-elim-naive")
    assert witness["expected"] == right(*witness["args"]) != witness["got"]
    assert record["divergence"]["instruction"] == instruction
    assert mirviz("check", path, "--passes", "ssa,copy-prop,phi-elim,color").exit_code == 0


@pytest.mark.parametrize("effect", ["print last", "M[8] = last"])
def test_output_and_stores_count_as_the_result_does(effect):
    text = (SAMPLES / "ssa" / "lost-copy.tac").read_text().replace("return last", f"{effect}\n  return")
    assert [each.step for each in load_text(text, passes=NAIVE).problems] == ["phi-elim-naive"]


@pytest.mark.parametrize("passes", ["color", "linear-scan", "coalesce,color", "ssa,copy-prop,phi-elim,color"])
def test_a_parameter_that_is_set_before_it_is_read_overwrites_no_other(passes):
    timeline = load_text("f(b, a, c):\n  x = b + 1\n  a = x\n  c = a\n  return a, c\n", passes=passes)
    assert (timeline["last"].run(4, 50, 60).result, timeline.problems) == ([5, 5], [])


def test_an_exercise_that_never_returns_is_not_judged():
    timeline = load_text("L:\n  a = a + 1\n  goto L\n", passes="ssa")
    assert (timeline.ok, timeline.behaviour.inputs_run) == (True, 0)


@pytest.mark.parametrize("passes", [None, "ssa,copy-prop,phi-elim,linear-scan"])
def test_right_passes_raise_no_alarm(passes):
    for program in map(Program, range(20)):
        timeline = load_text(program.text, passes=passes, registers=3)
        assert (timeline.problems, timeline.behaviour.inputs_run > 0) == ([], True), program.text
