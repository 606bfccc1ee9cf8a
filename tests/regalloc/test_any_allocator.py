"""Any allocator can record its decisions: they are listed, replayed and saved without code of its own."""

import json
from dataclasses import replace

from click.testing import CliRunner

from mirviz.cli.steps import command
from mirviz.passes import Settings
from mirviz.sources import Input
from mirviz.timeline.decisions import Decision, DecisionKind, Decisions, Round
from tests.support.workspaces import packed, reopened, timeline_of

TEXT = """\
bb.0:
  %a = INPUT
  %b = INPUT
  RET %a, %b
"""
MADE_UP = [
    Decision(DecisionKind.START, "Start"),
    Decision(DecisionKind.ASSIGN, "%a gets $r0", ("%a",), (("%a", "$r0"),), "$r0", log=("assigning %a to $r0",)),
    Decision(DecisionKind.EVICT, "%b evicts %a", ("%b", "%a"), register="$r0"),
    Decision(DecisionKind.SPLIT, "%a is split", ("%a",), created=("%c", "%d")),
    Decision(DecisionKind.SPILL, "%c is spilled", ("%c",)),
]


def test_a_round_with_no_graph_survives_a_workspace():
    timeline = timeline_of(Input("f.mir", TEXT.encode()), passes=("color",), settings=Settings(2))
    first, last = timeline.viewpoint.steps
    steps = first, replace(last, decisions=Decisions([Round(first.function, decisions=MADE_UP)]))
    decisions = (
        reopened(packed(replace(timeline, viewpoint=replace(timeline.viewpoint, steps=steps)))).steps[1].decisions
    )
    assert list(decisions) == MADE_UP
    states = [(state.registers, state.spilled) for state in map(decisions.state, range(5))]
    assert states == [({}, []), ({"%a": "$r0"}, []), ({}, []), ({}, []), ({}, ["%c"])]


def test_steps_lists_decisions_only_when_asked(tmp_path):
    (file := tmp_path / "f.mir").write_text(TEXT)

    def step(*more):
        result = CliRunner().invoke(command, [str(file), "--passes", "linear-scan", "--json", *more])
        return json.loads(result.stdout)["steps"][0]

    assert "decisions" not in step()
    assert [(each["kind"], each["value"], each["register"]) for each in step("--decisions")["decisions"]] == [
        ("start", None, None),
        ("take", "%a", "$r0"),
        ("take", "%b", "$r1"),
        ("done", None, None),
    ]
