"""Random textbook programs must compute the same before and after each pass."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mirviz.analysis.counts import count
from mirviz.checks import problems_in
from mirviz.errors import MirvizError
from mirviz.files import SAMPLES
from mirviz.passes import Settings, run_pass
from mirviz.project.allocator_comparison import compare_allocators
from mirviz.sources import Input, Options, open_source
from tests.regalloc.machine import execute, programs
from tests.regalloc.programs import OUT_OF_SSA, last_step, lines, step_after
from tests.support.reading import read_function

ALLOCATORS = pytest.mark.parametrize("allocator", ["color", "linear-scan"])


@given(programs())
@settings(max_examples=120)
def test_leaving_ssa_keeps_the_meaning(text):
    function = read_function(text)
    expected = execute(function)
    for name in OUT_OF_SSA:
        function = last_step(function, [name]).function
        assert execute(function) == expected
    assert not function.has_phis


@ALLOCATORS
@given(programs(), st.integers(3, 6), st.integers(0, 2), st.booleans())
@settings(max_examples=100)
def test_allocation_keeps_the_meaning(allocator, text, registers, preserved, coalesced):
    function = read_function(text)
    passes = (*OUT_OF_SSA[: 2 + coalesced], allocator)
    step = last_step(function, passes, Settings(registers, preserved))
    names = [f"$r{number}" for number in range(registers)]
    assert execute(step.function, names[registers - preserved :]) == execute(function)
    assert execute(step.allocation.function) == execute(function)
    assert {op.name for line in step.function.instructions() for op in line.defs} <= set(names)
    assert step.allocation.available == set(names)


THREE_AT_ONCE = """
bb.0:
  %a = INPUT
  %b = INPUT
  %c = INPUT
  %d = ADD %b, %c
  %e = ADD %a, %d
  RET %e
"""


@ALLOCATORS
def test_spills_appear_as_registers_fall(allocator):
    assert not step_after(THREE_AT_ONCE, allocator, registers=3).allocation.spill_slots
    step = step_after(THREE_AT_ONCE, allocator, registers=2)
    assert [line.opcode for line in step.function.instructions()] == [
        *("INPUT", "SPILL", "INPUT", "INPUT", "ADD", "RELOAD", "ADD", "RET")
    ]
    assert "%stack.0" in step.lineage["%a"]
    assert step.lineage["%e"] == (step.allocation.registers["%e"],)
    opcodes = {event.kind: step.function[event.at].opcode for event in step.events}
    assert (opcodes["spill"], opcodes["reload"]) == ("SPILL", "RELOAD")


@ALLOCATORS
def test_too_few_registers_are_explained(allocator):
    step = step_after(THREE_AT_ONCE, allocator, registers=1)
    assert "= ADD" in step.stopped
    assert "hands out 1 ($r0)" in step.stopped
    assert step.function[step.problems[0].at].opcode == "ADD"


@ALLOCATORS
def test_values_that_are_never_defined_are_parameters(allocator):
    text = "bb.0:\n  %d = ADD %a, %b\n  %e = ADD %d, %c\n  RET %e"
    registers = step_after(text, allocator).allocation.registers
    assert len({registers[name] for name in ("%a", "%b", "%c")}) == 3
    assert any("RELOAD" in line for line in lines(step_after(text, allocator, registers=2)))


@ALLOCATORS
def test_a_named_register_keeps_its_value(allocator):
    step = step_after("bb.0:\n  %a = INPUT\n  %b = ADD %a, $r0\n  $r1 = COPY %b\n  RET $r1", allocator, registers=2)
    assert lines(step) == ["$r1 = INPUT", "$r1 = ADD $r1, $r0", "RET $r1"]


def test_a_parameter_that_is_later_made_undefined_is_no_constant():
    text = "bb.0:\n  %c = ADD %b, %d\n  %c = ADD %c, %c\n  USE %c, %a\n  %a = IMPLICIT_DEF\n  RET %a"
    assert "%stack.0" in step_after(text, "linear-scan", registers=2).lineage["%a"]


def test_the_default_is_enough_for_the_widest_instruction():
    function = read_function("bb.0:\n  RET %a, %b, %c, %d, %e, %f")
    assert len(run_pass("color", function).allocation.available) == 6


def test_a_branch_in_the_middle_of_a_block_is_refused():
    step = step_after("bb.0:\n  BZ %a, %bb.1\n  %a = ADD %a, 1\nbb.1:\n  RET %a", "color")
    assert step.stopped.startswith("bb.0:0 `BZ %a, %bb.1`: a branch must end its block")


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("BNZ %a, bb.0", "write %bb.0"),
        ("BNZ %a, loop", "as in %bb.1"),
        ("STORE a", "write %a"),
        ("%b = copy %a", "write COPY"),
    ],
)
def test_a_slip_that_would_lose_an_edge_a_use_or_a_copy_is_refused(line, advice):
    assert advice in run_pass("color", read_function(f"bb.0:\n  %a = INPUT\n  {line}\nbb.1:\n  RET")).stopped


@pytest.mark.parametrize("command", ["steps", "check"])
def test_a_misspelt_value_does_not_pass_for_a_parameter(mirviz, command):
    code = "bb.0:\n  %count = INPUT\n  %sum = ADD %count, 1\n  RET %sum, %cuont\n"
    said = mirviz(command, "-", stdin=code).stdout
    assert {"steps": "nothing defines %cuont; did you mean %count?", "check": "the input is broken"}[command] in said
    assert "given on entry: %cuont" in mirviz(command, "-", stdin=code.replace("INPUT", "LOAD")).stdout


def test_a_label_of_the_students_own_is_explained():
    with pytest.raises(MirvizError, match=r"2:1: 'loop:' does not start a block"):
        read_function("bb.0:\nloop:\n  %a = INPUT\n  BNZ %a, loop")


def test_typed_copies_reach_the_allocator_in_the_timeline_and_in_the_table():
    source = open_source(Input(str(SAMPLES / "lessons" / "freeze.mir")), Options(settings=Settings(2)))
    step = list(source.steps("freeze"))[-1]
    assert "freeze" in [decision.kind for decision in step.decisions]
    assert not step.allocation.spill_slots
    assert next(compare_allocators(source, "freeze")).totals == count(step.allocation).totals


def test_what_a_book_calls_live_in_is_a_parameter_even_if_only_one_path_lacks_its_def():
    function = read_function("bb.0:\n  %b = LOAD %a, %n\n  %a = COPY %b\n  RET %a")
    assert (function.parameters, function.in_ssa, problems_in(function)) == (("%a", "%n"), False, [])
    assert "%a and %n" in run_pass("color", function).notes[-1].text
    function = read_function("bb.0:\n  BZ %n, %bb.2\nbb.1:\n  %a = LOAD\nbb.2:\n  RET %a")
    assert not list(problems_in(function))
    assert "%a" in function.parameters
