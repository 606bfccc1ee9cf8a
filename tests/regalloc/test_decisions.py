"""The recorded decisions must be true of the states that they lead through."""

import pickle
from itertools import combinations

from hypothesis import given, settings

from mirviz.regalloc.color.state import CopyState
from mirviz.timeline.decisions import DecisionKind
from tests.regalloc.machine import programs
from tests.regalloc.programs import step_after


def test_a_small_graph_is_told_in_full():
    step = step_after("bb.0:\n  %a = INPUT\n  %b = INPUT\n  %c = COPY %a\n  RET %b, %c", "color", registers=2)
    decisions = pickle.loads(pickle.dumps(step.decisions))
    assert [decision.text for decision in decisions] == [
        "Round 1: the graph has 3 values, 2 interferences and 1 copy",
        "%c has 1 neighbour, and none of high degree is new to %a (George): merge them",
        "%a has 1 neighbour, fewer than 2 registers: push it",
        "%b has 0 neighbours, fewer than 2 registers: push it",
        "Pop %b: no neighbour holds a register that it could use, which leaves 2; it gets $r0",
        "Pop %a: its neighbours hold $r0, which leaves 1; it gets $r1",
        "Every value has a register, and 2 registers are used",
    ]
    start, pushed = decisions.state(0), decisions.state(3)
    assert start.neighbours("%b") == {"%a", "%c"}
    assert [state.copy_state(start.copies[0]) for state in (start, pushed)] == [CopyState.OPEN, CopyState.COALESCED]
    assert (pushed.stack, pushed.members("%a"), pushed.neighbours("%b")) == (["%a", "%b"], ["%a", "%c"], {"%a"})


@given(programs())
@settings(max_examples=30)
def test_colouring_states_agree_with_the_sentences(text):
    step = step_after(text, "phi-elim,two-address,color", registers=3)
    for index, decision in enumerate(step.decisions):
        assert decision.text
        state = step.decisions.state(index)
        if decision.kind in (DecisionKind.SIMPLIFY, DecisionKind.POTENTIAL_SPILL):
            node = decision.values[0]
            degree = sum(map(state.in_graph, state.neighbours(node)))
            assert decision.text.startswith(f"{node} has {degree} neighbour")
            assert state.stack[-1] == node
        for node in state.registers.keys() & set(state.nodes):
            assert state.registers[node] not in map(state.registers.get, state.neighbours(node))
    assert (state.registers, state.stack) == (step.allocation.registers, [])
    assert state.function is step.allocation.function


@given(programs())
@settings(max_examples=30)
def test_active_intervals_hold_different_registers(text):
    step = step_after(text, "phi-elim,two-address,linear-scan", registers=3)
    for index, decision in enumerate(step.decisions):
        assert decision.text
        state = step.decisions.state(index)
        assert all(state.registers[a] != state.registers[b] for a, b in combinations(state.active, 2))
        if decision.assigned:
            assert all(state.intervals[v][0] <= state.position <= state.intervals[v][1] for v in state.active)
            assert state.at(state.position).block in state.function.by_number
    assert state.registers == step.allocation.registers


def test_a_spill_across_a_call_accounts_for_every_register():
    text = "bb.0:\n  %a = INPUT\n  %b = INPUT\n  CALL\n  RET %a, %b"
    spill = next(d.text for d in step_after(text, "color", registers=3).decisions if d.kind == "spill")
    assert "rule out 2 registers, and its neighbours hold $r2, which leaves none" in spill
