"""Greedy's decisions from a script, in slides, and in a workspace."""

import pytest
from click.testing import CliRunner

import mirviz
from mirviz.cli import main
from mirviz.llvm.run import embedded
from tests.support import tools
from tests.support.cases import CASES

pytest.importorskip("llvmlite")


@pytest.fixture
def timeline():
    tools.tool("clang-22")
    return mirviz.load(CASES / "hot-loop.c", target="x86-64")


def test_a_step_has_the_decisions_and_the_story_of_each_spill(timeline):
    step = timeline["greedy:2"]
    assert timeline["greedy:1"].decisions == []
    for value, register in timeline["virtregrewriter"].registers.items():
        assert f" gets {register}" in step.why(value)[-1]
    spills = [event.at for event in step.events if event.kind == "spill"]
    assert spills
    for at in spills:
        assert "spill it to %stack." in step.why(at)[-1]
        assert set(step.why(at)) <= set(step.decisions)


def test_a_workspace_keeps_the_decisions(timeline, tmp_path, monkeypatch):
    decisions = timeline["greedy:2"].decisions
    picture = timeline.picture("interference", decision=40).data()
    timeline.save(tmp_path / "hot.mirviz")
    monkeypatch.setattr(embedded, "is_installed", lambda: False)
    reopened = mirviz.load(tmp_path / "hot.mirviz")
    assert reopened["greedy:2"].decisions == decisions
    assert reopened.picture("interference", decision=40).data() == picture


def test_slides_have_a_page_for_each_decision(timeline, tmp_path):
    output = tmp_path / "greedy.html"
    options = ["--target", "x86-64", "--view", "interference", "--decision", "1..4", "-o", str(output)]
    assert CliRunner().invoke(main, ["export", str(CASES / "hot-loop.c"), *options]).exit_code == 0
    page = output.read_text()
    assert f"decision 4 of {len(timeline['greedy:2'].decisions)}" in page
    assert "next first" in page


def test_decisions_that_cannot_be_had_are_empty_with_a_warning():
    step = mirviz.load(CASES / "hot-loop.c", target="x86-64", llc=tools.tool("llc-19"))["greedy:2"]
    with pytest.warns(UserWarning, match="makes other code"):
        assert step.decisions == []
