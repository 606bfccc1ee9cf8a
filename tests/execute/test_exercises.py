"""Running textbook exercises. Expected values come from the same computation in Python."""

import math

import pytest

import mirviz
from mirviz.errors import MirvizError

GCD = """
bb.0:
  %a = INPUT
  %b = INPUT
bb.1:
  %x = PHI %a, %bb.0, %y, %bb.2
  %y = PHI %b, %bb.0, %r, %bb.2
  BEQZ %y, %bb.3
bb.2:
  %r = REM %x, %y
  JMP %bb.1
bb.3:
  %s = ADD %x, %a
  %t = SUB %s, %b
  RET %t
"""
SWAP = """
bb.0:
  %zero = CONST 0
bb.1:
  %x = PHI %a, %bb.0, %y, %bb.1
  %y = PHI %b, %bb.0, %x, %bb.1
  %i = PHI %zero, %bb.0, %j, %bb.1
  %j = ADDI %i, 1
  BLT %j, 4, %bb.1
bb.2:
  RET %x, %y
"""
PARAMETERS = """
bb.0:
  %c = SUB %a(tied-def 0), %b
  %k = COPY %e
  %d = MUL %c, %k
  %a = ADD %d, %a
  STORE %a, %b, 8
  %f = LOAD %b, 8
  %g = SUB %f, %b
  RET %g
"""


@pytest.fixture(autouse=True)
def _no_llvm(monkeypatch):
    monkeypatch.setenv("PATH", "")


@pytest.mark.parametrize("allocator", ["color", "linear-scan"])
@pytest.mark.parametrize("registers", [2, 3, 5])
@pytest.mark.parametrize(
    ("text", "args", "expected"),
    [
        (GCD, (84, 36), math.gcd(84, 36) + 84 - 36),
        (SWAP, (5, 9), [9, 5]),
        (PARAMETERS, (7, 3, 10), (7 - 3) * 10 + 7 - 3),
    ],
)
def test_every_step_gives_the_same_result(text, args, expected, registers, allocator):
    passes = ["phi-elim", "two-address", "coalesce", allocator]
    timeline = mirviz.load_text(text, name="exercise.mir", passes=passes, registers=registers)
    assert not timeline["last"].stopped
    assert [step.run(*args).result for step in timeline] == [expected] * len(timeline)


def test_the_trace_has_values_arms_and_counts():
    timeline = mirviz.load_text(GCD, name="exercise.mir", registers=2)
    run = timeline["input"].run(84, 36)
    assert (run.blocks, run.edges["bb.2", "bb.1"]) == ({"bb.0": 1, "bb.1": 3, "bb.2": 2, "bb.3": 1}, 2)
    taken = [(each.values["%x"], each.arm) for each in run.trace if each.at == "bb.1:0"]
    assert taken == [("84", "bb.0"), ("36", "bb.2"), ("12", "bb.2")]
    run = timeline["last"].run(84, 36)
    assert run.executed["reloads"] == sum("RELOAD" in each.instruction for each in run.trace) > 0
    assert "84" in [text for name, text in run.values_after(-1).items() if name.startswith("%stack.")]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("%b = FROB %a", "no meaning for FROB with these operands at bb.0:1"),
        ("%b = SUB %a", "no meaning for SUB"),
        ("%b = DIV %a, 0", "a division by zero at bb.0:1"),
        ("%b = ADD %a, %c", "%c holds no value"),
        ("%b = INPUT", "no argument is left"),
    ],
)
def test_a_run_that_cannot_go_on_says_why(line, reason):
    run = mirviz.load_text(f"bb.0:\n  %a = INPUT\n  {line}\n  RET %b\n", name="exercise.mir")["input"].run(1)
    assert run.result is None
    assert reason in run.stopped


def test_an_endless_loop_stops():
    run = mirviz.load_text("bb.0:\n  %a = CONST 1\nbb.1:\n  JMP %bb.1\n", name="exercise.mir")["input"].run()
    assert "limit" in run.stopped
    assert not run.complete


def test_arguments_must_fit():
    step = mirviz.load_text(SWAP, name="exercise.mir")["input"]
    with pytest.raises(MirvizError, match="takes 2 arguments, not 1"):
        step.run(1)
    with pytest.raises(MirvizError, match="are integers"):
        step.run("a", 1)


ACROSS_CALL = "bb.0:\n  %a = INPUT\n  %b = INPUT\n  %c = CALL @f, %b\n  %d = ADD %a, %b, %c\n  RET %d\n"


@pytest.mark.parametrize("allocator", ["color", "linear-scan"])
@pytest.mark.parametrize("preserved", [0, 1, 2])
def test_a_call_overwrites_the_registers_that_are_not_preserved(allocator, preserved, tmp_path):
    made = mirviz.load_text(ACROSS_CALL, name="exercise.mir", passes=[allocator], registers=4, preserved=preserved)
    made.save(tmp_path / "saved.mirviz")
    for timeline in (made, mirviz.load(tmp_path / "saved.mirviz")):
        run = timeline["last"].run(5, 7)
        assert run.result == 5 + 7 + 7
        call = next(index for index, each in enumerate(run.trace) if "CALL" in each.instruction)
        held = [name for name, text in run.values_after(call).items() if name[0] == "$" and text != "undefined"]
        assert len(held) == preserved + 1


def test_a_value_left_in_a_register_that_a_call_overwrites_is_lost():
    text = "bb.0:\n  {0} = INPUT\n  CALL @f\n  %b = INC {0}\n  RET %b\n"
    lost, kept = (mirviz.load_text(text.format(r), name="e.mir", registers=3)["last"].run(1) for r in ("$r0", "$r2"))
    assert "$r0 holds no value" in lost.stopped
    assert kept.result == 2
