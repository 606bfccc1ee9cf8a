"""The table and the dominator tree, in pictures, exports and workspaces."""

from dataclasses import replace

import pygraphviz
import pytest
from click.testing import CliRunner

from mirviz.cli import main
from mirviz.draw.shapes import Text
from mirviz.draw.views import picture_of
from mirviz.draw.worksheet.tree import MOST_BLOCKS
from mirviz.errors import MirvizError
from mirviz.sources import Input
from mirviz.timeline.step import Step
from mirviz.view.viewpoint import Selection, Viewpoint
from tests.passes.goto_programs import Program
from tests.support.reading import read_function
from tests.support.workspaces import edited, members, reopened, saved

LARGEST = """\
largest(a, b):
  m = a
  if a >= b goto join
other:
  m = b
join:
  k = m
  m = m - 1
  if m > a goto join
end:
  return k
"""
PASSES = ("liveness-instr", "dominators", "ssa", "copy-prop", "phi-elim-naive")


@pytest.fixture(scope="module")
def work():
    return saved(Input("largest.tac", LARGEST.encode()), passes=PASSES)


def lines(view, viewpoint):
    """The text of a picture, with what stands at one height joined."""
    rows = {}
    for text in sorted(
        (each for each in picture_of(view, viewpoint).all_shapes() if isinstance(each, Text)), key=lambda t: t.x
    ):
        rows.setdefault(round(text.y), []).append("".join(span.text for span in text.spans).strip())
    return [" | ".join(rows[y]) for y in sorted(rows)]


def at(viewpoint, name, kind=None):
    viewpoint = viewpoint.at(PASSES.index(name) + 1)
    first = next((index for index, each in enumerate(viewpoint.step.decisions) if each.kind == kind), None)
    return viewpoint.with_state(decision=first)


def test_the_liveness_table_is_filled_as_far_as_the_decision(work):
    row = "6  if m > a goto join | 4 7 | a m | ∅"
    assert row in lines("table", at(work[1], "liveness-instr", "update"))
    assert f"{row} | k | a k m | a k m | a k m | a k m | a k m" in lines("table", at(work[1], "liveness-instr"))
    assert "k = m  out {a k m}" in lines("cfg", at(work[1], "liveness-instr"))


def test_a_narrow_table_keeps_the_last_iteration_and_what_that_starts_from(work):
    viewpoint = at(work[1], "liveness-instr")
    shown = lines("table", replace(viewpoint, max_width=300).with_state(decision=viewpoint.step.decisions.starts[1]))
    assert "6  if m > a goto join | 4 7 | a m | ∅ | k | a k m" in shown
    assert shown[-1] == "The columns before iteration 2 are left out."


def test_the_code_shows_the_live_set_after_each_instruction(work):
    assert "k = m  {a, k, m}" in lines("cfg", Viewpoint(work[1].steps, overlays=frozenset({"live-after"})))


def test_the_tree_gains_its_frontiers_as_they_are_found(work):
    assert lines("dominators", at(work[1], "dominators", "idom")) == ["B0", "other | join", "end"]
    assert lines("dominators", at(work[1], "dominators", "frontier"))[3] == "DF {join} | DF ∅"
    assert lines("dominators", work[1].at(0))[3] == "DF {join} | DF {join}"


def test_the_code_gains_its_phis_and_names_as_they_are_made(work):
    assert "▸ | m = phi(B0: m, other: m, join: m)" in lines("cfg", at(work[1], "ssa", "place-phi"))
    assert "▸ | m = phi(B0: m1, other: m, join: m)" in lines("cfg", at(work[1], "ssa", "phi-arm"))


def test_every_decision_looks_the_same_in_a_reopened_workspace(work):
    data, before = work
    after = reopened(data)
    for index, step in enumerate(before.steps):
        assert list(after.steps[index].decisions) == list(step.decisions)
        for decision in range(len(step.decisions)):
            one, other = (each.at(index).with_state(decision=decision) for each in (before, after))
            assert all(lines(view, one) == lines(view, other) for view in ("cfg", "table"))


@pytest.mark.parametrize(
    "damage", [{"cells": [[99, 0, [], []]]}, {"edits": [[999, "RET", None]]}, {"edits": [[999, "RET", 998]]}]
)
def test_a_damaged_table_is_refused(work, damage):
    member = next(name for name, data in members(work[0]).items() if b'"worksheet"' in data)
    with pytest.raises(MirvizError, match="a decision"):
        reopened(edited(work[0], member, lambda saved: saved["steps"][1]["rounds"][0]["decisions"][0].update(damage)))


def test_the_tree_as_dot_has_an_edge_from_each_immediate_dominator(tmp_path):
    for program in map(Program, range(8)):
        (path := tmp_path / "jumps.mir").write_text(program.text)
        done = CliRunner().invoke(
            main, ["export", str(path), "--view", "dominators", "--step", "input", "--format", "dot", "-o", "-"]
        )
        strictly = {block: program.dominated_by(block) - {block} for block in program.reachable()}
        direct = {(a, b) for a, below in strictly.items() for b in below if not any(b in strictly[c] for c in below)}
        assert set(pygraphviz.AGraph(string=done.stdout).edges()) == {(f"bb.{a}", f"bb.{b}") for a, b in direct}


def test_a_large_tree_shows_the_part_around_the_chosen_block():
    function = read_function(
        "".join(f"bb.{number}:\n  BNZ %x, %bb.{number + 1}\n" for number in range(300)) + "bb.300:\n  RET"
    )
    shown = lines(
        "dominators", Viewpoint((Step("input", function),), selection=Selection(block=function.blocks[200].id))
    )
    assert "bb.200" in shown
    assert shown[-1] == f"The {MOST_BLOCKS} of 301 blocks nearest to bb.200."
