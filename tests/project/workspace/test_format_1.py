"""Files that the first release saved. They must open whole for good: never write them again, and never loosen this.

`pipeline` is samples/across-a-call.c through clang 22 for x86-64 with four registers. The others are
samples/fibonacci.c for AArch64, through LLVM's machine-cse and then a built-in allocator with two registers.
"""

import json
from dataclasses import fields
from pathlib import Path

import pytest

import mirviz
from mirviz.analysis.allocation import Allocation
from mirviz.draw.views import VIEWS
from mirviz.mir import Block, Function, Problem
from mirviz.passes import Settings
from mirviz.project.workspace import schema
from mirviz.project.workspace.format_1_notes import kind_of_format_1_note
from mirviz.sources import Input
from mirviz.timeline.decisions import DecisionKind
from mirviz.timeline.step import Event, EventKind, PassOrigin, Step
from tests.support.workspaces import members, packed, plain, reopened, timeline_of, zipped

FOLDER = Path(__file__).parent / "format-1"
NAMES = ("pipeline", "color", "linear-scan")


@pytest.fixture(autouse=True)
def no_llvm(monkeypatch):
    monkeypatch.setattr("subprocess.Popen", lambda command, **_: pytest.fail(f"ran {command}"))


@pytest.mark.parametrize("name", NAMES)
def test_nothing_that_the_file_holds_is_lost(name):
    file = FOLDER / f"{name}.mirviz"
    timeline = timeline_of(Input(str(file)))
    old, new, viewpoint = members(file.read_bytes()), members(packed(timeline)), timeline.viewpoint
    assert new["input"] == old["input"]
    steps, view = json.loads(new["steps.json"]), json.loads(new["view.json"])
    for step in steps["steps"]:
        assert len(step.pop("note_kinds", ())) == len(step.get("notes", ()))
    view |= {name.replace("-", "_"): value for name, value in view.pop("state", {}).items()}
    assert (steps, view) == (json.loads(old["steps.json"]), json.loads(old["view.json"]))
    trimmed = dict.fromkeys(("flags", "metadata", "sources", "excerpts"))
    assert json.loads(new["run.json"]) | trimmed == json.loads(old["run.json"]) | trimmed
    source = reopened(zipped(new)).source
    assert plain(source.files) == plain(viewpoint.source.files)
    assert all(source.places(step.function) == viewpoint.source.places(step.function) for step in viewpoint.steps)


def test_the_real_pipeline():
    timeline = mirviz.load(FOLDER / "pipeline.mirviz")
    assert (timeline.name, timeline.target, len(timeline)) == ("across_a_call", "x86-64", 100)
    # As clang's -Rpass-missed=regalloc gave them.
    counts = timeline["virtregrewriter"].counts
    assert (counts["spill"], counts["folded-reload"], counts["copy"]) == (12, 12, 1)
    assert timeline["greedy"].events[0].text == "spills %37 (%1) to %stack.11"
    assert timeline["last"].assembly.count("# 8-byte Spill") == 12
    figure = timeline.picture().data().decode()
    assert all(words in figure for words in ("greedy", "café", "the way in", "long x = seed();"))


@pytest.mark.parametrize("allocator", NAMES[1:])
def test_the_built_in_allocators(allocator):
    timeline = mirviz.load(FOLDER / f"{allocator}.mirviz")
    assert [step.name for step in timeline][:2] == ["input", "machine-cse"]
    assert timeline[allocator].decisions[0].startswith("Round 1: ") and timeline[allocator].counts["spill"] > 0
    assert timeline.problems == []
    for view in VIEWS:
        assert f"{allocator}, decision 5 of" in timeline.picture(view).data().decode()


def test_export_starts_from_the_saved_view(request):
    run, file = request.getfixturevalue("mirviz"), FOLDER / "pipeline.mirviz"
    saved, other = (run("export", file, "-o", "-", *more).stdout for more in ((), ("--step", "last")))
    assert "greedy" in saved and "café" in saved
    assert "greedy" not in other and "café" in other
    assert "decision 5" not in run("export", FOLDER / "color.mirviz", "-o", "-", "--step", "color").stdout


def test_the_names_that_format_1_stores_still_mean_something():
    kinds = "added removed changed moved left-alone phi-removed phi-lowered csel-created csel-folded coalesced hoisted "
    kinds += "spill reload assigned block-added block-removed"
    actions = "start start-again done displace simplify briggs george precolour postpone interfere no-common-register "
    actions += "freeze potential-spill select select-hint spill evict expire take take-hint take-over spill-new"
    assert set(kinds.split()) <= set(EventKind) and set(actions.split()) <= set(DecisionKind)


@pytest.mark.parametrize(
    ("model", "record", "stored_otherwise"),
    [
        (Step, schema.SavedStep, {"decisions"}),
        (Event, schema.SavedEvent, set()),
        (PassOrigin, schema.SavedOrigin, set()),
        (Problem, schema.SavedProblem, set()),
        (Allocation, schema.SavedAllocation, {"earlier"}),  # derived from the steps before
        (Function, schema.SavedFunction, {"name"}),
        (Block, schema.SavedBlock, {"instructions"}),
        (Settings, schema.SavedRun, set()),
    ],
)
def test_a_field_that_the_model_gains_is_given_a_key(model, record, stored_otherwise):
    assert {item.name for item in fields(model)} - set(record.__struct_fields__) == stored_otherwise


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("This dump is cut short or mixed with other output, so some of its code may be missing.", "cut-short"),
        ("This dump has no closing line, or is mixed with other output, so code may be missing.", "cut-short"),
        ("A dump for greedy is cut short or mixed with other output, and is left out.", "lost-dump"),
        ("The log dumps only some passes, so these changes may include those of passes", "sparse-log"),
        ("The log does not name the passes that made these changes.", "unnamed-passes"),
        ("The compiler failed later in greedy, on g.", "failed-elsewhere"),
        ("This function went through all passes, but the compiler failed. Abort", "failed-elsewhere"),
        ("Copies are counted by the rule of LLVM 16 and later, and this code may come", "older-counts"),
        ("Run with -stress-regalloc=4: each class keeps 4 registers", "stress-regalloc"),
        ("Each class hands out the 4 registers that LLVM's -stress-regalloc=4 leaves.", "stress-regalloc"),
        ("LLVM says: A dump for f", "remark"),
    ],
)
def test_a_note_that_was_saved_as_text_gets_its_kind(text, kind):
    assert kind_of_format_1_note(text) == kind
