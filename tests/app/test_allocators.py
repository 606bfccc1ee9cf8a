"""A user's allocator and ssa-color in the window."""

import mirviz
from mirviz.passes import Settings
from mirviz.project.opening import Request
from mirviz.sources import Input, Options
from tests.regalloc.test_own_allocator import THREE, all_in_one
from tests.regalloc.test_ssa_color import FIBONACCI

RIGHT = "def allocate(graph):\n    return {value: number for number, value in enumerate(graph)}, []\n"


def test_a_file_is_run_again_after_an_edit_and_stands_in_the_table(app, tmp_path):
    (mine := tmp_path / "mine.py").write_text(RIGHT)
    options = Options(settings=Settings(5)).with_own_allocator(mine)
    app.session.open(Request(Input("three.mir", THREE.encode()), options, step="last"))
    panel = app.settle().press("Alt+W").window.panel("What if")
    assert [(row.allocator, row.cost) for row in panel.rows[:2]] == [("mine", 0), ("color", 0)]
    assert app.press(".", ".").viewpoint.step.decisions[app.viewpoint.decision].text == "allocate puts %a in $r0"

    mine.write_text(RIGHT.replace(": number", ": 0"))
    app.press("F5")
    assert "%a and %b collide in $r0" in panel.outcome.text() and panel.rows[0].note.startswith("wrong")
    assert [app.press("F4").viewpoint.step.name for _ in range(4)] == ["color", "linear-scan", "ssa-color", "mine"]


def test_a_workspace_shows_the_collision_and_the_other_allocators_without_the_function(app, tmp_path):
    mirviz.load_text(THREE, allocator=all_in_one).save(file := tmp_path / "answer.mirviz")
    panel = app.open(file).press("Alt+W").window.panel("What if")
    assert "%a and %b collide in $r0" in panel.outcome.text()
    assert [(row.allocator, row.cost) for row in panel.rows[:2]] == [("all-in-one", None), ("color", 0)]
    assert app.press("F4").viewpoint.step.name == "color" and not app.error


def test_ssa_color_is_stepped_through_with_its_phis_in_view(app):
    app.open_text(FIBONACCI, "fib.tac", passes=("ssa", "copy-prop", "ssa-color"), settings=Settings(3))
    app.press("End", "Alt+5", *"." * 11)
    step, index = app.viewpoint.step, app.viewpoint.decision
    assert (step.name, step.decisions[index].kind) == ("ssa-color", "swap")
    assert step.decisions.code(index).has_phis and not step.function.has_phis
