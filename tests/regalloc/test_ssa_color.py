"""Allocation in SSA form, held against a machine that runs the code and against liveness by its definition."""

from hypothesis import given, settings
from hypothesis import strategies as st

import mirviz
from tests.regalloc.machine import execute, programs


@settings(max_examples=200, deadline=None, derandomize=True)
@given(programs(), st.integers(3, 7), st.integers(0, 2))
def test_any_program_shows_the_same_values_and_is_proved(text, registers, preserved):
    timeline = mirviz.load_text(text, passes="ssa-color", registers=registers, preserved=preserved)
    assert timeline.score.ok and timeline.ok
    survivors = {f"$r{number}" for number in range(registers - preserved, registers)}
    assert execute(timeline[-1].function, survivors) == execute(timeline[0].function)
