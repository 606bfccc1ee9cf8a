import pytest

from mirviz.analysis.debug_info import DebugInfo
from mirviz.mir import At
from mirviz.passes import Settings, run_pass
from mirviz.timeline.history.instructions import (
    instruction_history,
    nearest_step,
    steps_changing_block,
    steps_changing_instruction,
)
from mirviz.timeline.history.values import value_history
from mirviz.timeline.step import Step
from tests.support.reading import read_function
from tests.timeline.inferring import timeline

ASSIGNED = """
bb.0:
  $x8 = LDRXui $x0, 0
  STRXui $x8, %stack.1, 0
  BL @g
  $x9 = LDRXui %stack.1, 0
  STRXui $x9, $x1, 0
  $x8 = LDRXui $x0, 1
  STRXui $x8, %stack.2, 0
"""


@pytest.fixture(scope="module")
def steps():
    selected = """
    bb.0:
      %1 = LDRXui $x0, 0
      %9 = COPY %1
      BL @g
      STRXui %9, $x1, 0
      %2 = LDRXui $x0, 1
    """
    joined = "bb.0:\n %9 = LDRXui $x0, 0\n BL @g\n STRXui %9, $x1, 0\n %2 = LDRXui $x0, 1"
    spilled = """
    bb.0:
      %33 = LDRXui $x0, 0
      STRXui %33, %stack.1, 0
      BL @g
      %34 = LDRXui %stack.1, 0
      STRXui %34, $x1, 0
      %2 = LDRXui $x0, 1
      STRXui %2, %stack.2, 0
    """
    return timeline(selected, joined, joined, spilled, ASSIGNED, ASSIGNED.replace("%stack.2", "%stack.1"))


def places(step, holding):
    return sorted(f"{step.function.find(identity).at}#{index}" for identity, index in holding.operands)


def test_an_instruction_is_made_changed_and_removed(steps):
    load, copy = steps[0].function.blocks[0].ids[:2]
    history = [(e.step, e.kind, e.site.instruction.operands[0].name) for e in instruction_history(steps, load)]
    assert history == [(0, "made", "%1"), (1, "changed", "%9"), (3, "changed", "%33"), (4, "changed", "$x8")]
    assert [(e.step, e.kind) for e in instruction_history(steps, copy)] == [(0, "made"), (1, "removed")]


def test_jumping_to_the_next_step_that_touches_it(steps):
    block = steps[0].function.blocks[0]
    touching = steps_changing_instruction(steps, block.ids[3])
    assert touching == [0, 3, 4]
    assert [nearest_step(touching, 0), nearest_step(touching, 4), nearest_step(touching, 3, backwards=True)] == [
        3,
        None,
        0,
    ]
    assert steps_changing_block(steps, block.id) == [0, 1, 3, 4, 5]


def test_a_value_is_followed_into_its_pieces_slots_and_registers(steps):
    history = value_history(steps, 0, "%9")
    assert [set(held.names) for held in history.locations] == [
        {"%9"},
        {"%9"},
        {"%9"},
        {"%33", "%34", "%stack.1"},
        {"$x8", "$x9", "%stack.1"},
        {"$x8", "$x9", "%stack.1"},
    ]
    # The other value in $x8 and in the shared slot is not this one.
    assert places(steps[5], history[5]) == ["bb.0:0#0", "bb.0:1#0", "bb.0:1#1", "bb.0:3#0", "bb.0:3#1", "bb.0:4#0"]
    assert history.changing_steps == (0, 1, 3, 4)


@pytest.mark.parametrize(("name", "position"), [("$x9", 4), ("$x8", 0), ("%stack.1", 3)])
def test_any_piece_leads_back_to_the_whole(steps, name, position):
    history = value_history(steps, 5, name, steps[5].function.site(At(0, position)).id)
    assert history[0].names == {"%1", "%9"}
    assert history.locations[1:] == value_history(steps, 0, "%9").locations[1:]


def test_the_other_value_in_a_register_has_its_own_history(steps):
    assert value_history(steps, 5, "$x8", steps[5].function.site(At(0, 5)).id)[0].names == {"%2"}


@pytest.mark.parametrize("name", ["%1", "$x1"])
def test_a_value_has_its_source_name(name):
    (step,) = timeline(f'bb.0:\n {name} = MOVi64imm 1\n DBG_VALUE {name}, $noreg, !"total", !DIExpression()')
    assert value_history([step], 0, name).variable([step], DebugInfo()) == "total"


@pytest.mark.parametrize("allocator", ["color", "linear-scan"])
def test_a_built_in_allocator_spills_a_value(allocator):
    loads = "".join(f"%{n}:gpr64 = LDRXui $sp, {n}\n" for n in range(4))
    stores = "".join(f"STRXui %{n}, $sp, {n + 8}\n" for n in range(4))
    first = Step("input", read_function(f"bb.0:\n{loads}{stores}RET_ReallyLR", "aarch64"))
    steps = [first, run_pass(allocator, first.function, Settings(registers=2))]
    reloads = [event for event in steps[1].events if event.kind == "reload"]
    assert reloads
    for event in reloads:
        register, slot = steps[1].function[event.at].operands[:2]
        history = value_history(steps, 1, register.name, event.subject)
        (value,) = history[0].names
        assert slot.name in steps[1].lineage[value]
        assert len(history[1].operands) == 6  # the def, the use, and two each of the spill and the reload
        assert history == value_history(steps, 0, value)
