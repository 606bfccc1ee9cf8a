"""What is saved comes back, for every command, with no LLVM."""

import json
from dataclasses import fields, replace

import pytest

from mirviz.errors import MirvizError
from mirviz.files import SAMPLES
from mirviz.mir import At, Problem
from mirviz.passes import Settings
from mirviz.project.timelines import Investigation
from mirviz.project.workspace.saved_view import restore_view, saved_view
from mirviz.project.workspace.writing import pack_workspace
from mirviz.sources import Input, Options
from mirviz.timeline.notes import Note, NoteKind
from mirviz.view.markup import Annotation, Markup, Subject
from mirviz.view.view_state import ChosenLine, ViewState
from mirviz.view.viewpoint import Selection, Viewpoint
from tests.support.tools import tool
from tests.support.workspaces import LOOP, edited, members, packed, plain, reopened, saved, timeline_of

LOWERING = ("phi-elim", "two-address", "coalesce")
EXERCISE = Input("loop.mir", LOOP.encode())
TWO = "".join(f"---\nname: {name}\nbody: |\n  bb.0:\n    %0 = INPUT\n    RET %0\n...\n" for name in ("one", "two"))


@pytest.fixture
def no_programs(monkeypatch):
    """Call it, and from then on to start any program fails the test."""

    return lambda: monkeypatch.setattr("subprocess.Popen", lambda command, **_: pytest.fail(f"ran {command}"))


@pytest.mark.parametrize("allocator", ["color", "linear-scan"])
@pytest.mark.parametrize("origin", [EXERCISE, Input(str(SAMPLES / "register-rich.x86.mir"))], ids=["exercise", "x86"])
def test_built_in_steps_come_back_with_every_decision(origin, allocator):
    data, viewpoint = saved(origin, passes=(*LOWERING, allocator), settings=Settings(3))
    assert len(viewpoint.step.function.blocks) > 1 and len(viewpoint.steps[-1].decisions.starts) > 1
    assert plain(reopened(data).steps) == plain(viewpoint.steps)


def test_a_real_pipeline_comes_back_with_its_source_and_assembly(no_programs):
    tool("clang-22")
    data, viewpoint = saved(Input(str(SAMPLES / "fibonacci.c")))
    no_programs()
    again = reopened(data)
    assert plain(again.steps) == plain(viewpoint.steps)
    assert again.steps[-1].assembly and any(step.allocation for step in again.steps)
    lines = {again.source.text(place) for place in again.source.places(again.function).values()}
    assert "unsigned next = previous + current;" in lines


def test_problems_and_the_reason_for_stopping_come_back():
    timeline = timeline_of(EXERCISE, passes=())
    viewpoint = timeline.viewpoint
    problem = Problem("lost", At(1, 2), 1, (0, 1), At(0, 0), from_llvm=True)
    steps = (
        replace(viewpoint.step, problems=(problem,), stopped="it crashed", notes=(Note("short", NoteKind.CUT_SHORT),)),
    )
    assert plain(reopened(packed(replace(timeline, viewpoint=replace(viewpoint, steps=steps)))).steps) == plain(steps)


def test_every_part_of_a_viewpoint_comes_back():
    _, viewpoint = saved(EXERCISE)
    notes = (
        Annotation("note", Subject("value", 7, name="%sq", step=1), 'café <b> & "φ"'),
        Annotation("arrow", Subject("instruction", 7), to=Subject("edge", 0, 4)),
    )
    markup = Markup(notes, frozenset({0}), ((4, 11),), frozenset({8}), ((4, "loop"),), ((4, 1.5, -2),), frozenset({4}))
    state = ViewState(3, 8, "input", ChosenLine("a.c", 3, 7), problem=1)
    chosen = Selection(4, 7, 1, "%i", 2, 11)
    last = len(viewpoint.steps) - 1
    shown = Viewpoint(viewpoint.steps, last, chosen, frozenset({"copies"}), True, True, "dot", 40, "MUL", markup=markup)
    shown = replace(shown, state=state)
    again = restore_view(saved_view(shown), Viewpoint(shown.steps, source=shown.source))
    for name in {item.name for item in fields(Viewpoint)} - {
        "steps",
        "source",
        "is_figure",
        "max_width",
        "max_height",
        "least_sizes",
        "changes_since",
        "traces",
    }:
        assert getattr(again, name) == getattr(shown, name) != getattr(viewpoint, name), name
    assert all(getattr(markup, item.name) for item in fields(Markup))


def test_the_same_work_gives_the_same_bytes_and_has_each_line_once():
    data, _ = saved(EXERCISE)
    assert packed(timeline_of(Input("work.mirviz", data))) == data
    assert saved(Input("elsewhere/loop.mir", LOOP.encode()))[0] == data
    assert members(data)["steps.json"].count(b'"%zero = CONST 0"') == 1


@pytest.mark.parametrize("command", [["info"], ["steps"], ["defs", "--step", "last"], ["stats"], ["check"]])
def test_a_command_says_of_a_workspace_what_it_says_of_the_input(mirviz, tmp_path, no_programs, command):
    tool("clang-22")
    sample, workspace = SAMPLES / "fibonacci.c", tmp_path / "work.mirviz"
    workspace.write_bytes(saved(Input(str(sample)))[0])
    (expected,) = mirviz(*command, sample, "--json").records
    no_programs()
    (found,) = mirviz(*command, workspace, "--json").records
    differing = {key for key in expected if found[key] != expected[key]}
    assert differing - {"not_covered", "checked", "not_run", "inputs_run", "blocks_not_reached"} == {"file"}


def test_a_workspace_is_known_by_its_content(mirviz):
    assert mirviz("info", "-", "--json", stdin=saved(EXERCISE)[0]).records[0]["blocks"][1]["instructions"] == 6


def test_other_options_and_functions_come_from_the_input_that_it_holds(mirviz):
    data, _ = saved(EXERCISE, passes=(*LOWERING, "linear-scan"), settings=Settings(8))
    fewer = saved(EXERCISE, passes=(*LOWERING, "linear-scan"), settings=Settings(2))[1]
    assert plain(reopened(data, settings=Settings(2)).steps) == plain(fewer.steps)

    data, _ = saved(Input("two.mir", TWO.encode()), "two")
    assert [record["function"] for record in mirviz("info", "-", "--json", stdin=data).records] == ["two"]
    assert reopened(data, "one").function.name == "one"


def test_notes_follow_into_a_run_with_other_options():
    data = edited(
        saved(EXERCISE)[0],
        "view.json",
        lambda view: view.update(annotations=[{"kind": "note", "subject": {"kind": "instruction", "id": 7}}]),
    )
    again = reopened(data, passes=("dce",))
    assert again.steps[0].function.find(again.markup.annotations[0].subject.id).instruction.opcode == "MUL"


def test_an_input_that_changed_since_is_left_out_rather_than_kept_beside_other_steps(tmp_path):
    file = tmp_path / "two.mir"
    file.write_text(TWO)
    timeline = timeline_of(Input(str(file)))
    viewpoint = timeline.viewpoint
    file.write_text(TWO.replace("INPUT", "OTHER_INPUT"))
    data, remark = pack_workspace(Investigation(timeline))
    assert "no longer there" in remark and plain(reopened(data).steps) == plain(viewpoint.steps)
    with pytest.raises(MirvizError, match=r"was saved without two\.mir"):
        reopened(data, "two")


def test_no_program_and_no_unlisted_flag_is_taken_from_the_file():
    data, _ = saved(EXERCISE, llc="/my/llc", flags=("-O1", "-load=plugin.so", "@more", "-o=out"))
    assert b"/my/llc" not in members(data)["run.json"] and len(json.loads(members(data)["run.json"])["flags"]) == 4
    data = edited(data, "run.json", lambda run: run.update(llc="/my/llc", target="x86 -load=a", name="/a/b.mir"))
    request = timeline_of(Input("work.mirviz", data)).request
    assert (request.input, request.options) == (Input("b.mir", LOOP.encode()), Options(flags=("-O1",)))
