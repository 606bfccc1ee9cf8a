"""Stepping through liveness, dominators and SSA form in the window, with the allocator's keys and panel."""

from mirviz.app.features.problems.background_check import RUNS_CODE
from mirviz.draw.shapes import Text
from mirviz.files import SAMPLES
from mirviz.timeline.miscompile import miscompile_in

COLLATZ, LOST_COPY = SAMPLES / "ssa" / "collatz.tac", SAMPLES / "ssa" / "lost-copy.tac"


def texts(canvas):
    shapes = canvas.picture.all_shapes()
    return ["".join(span.text for span in each.spans).strip() for each in shapes if isinstance(each, Text)]


def choose(app, action):
    app.window.commands.named(action).trigger()
    app.settle()
    return app.window.panel("Interference")


def test_liveness_is_stepped_by_decision_and_by_iteration_while_the_code_holds_still(app):
    panel = choose(app.open(COLLATZ, step="input"), "Work out liveness")
    assert (
        [step.name for step in app.viewpoint.steps[:2]] == ["input", app.viewpoint.step.name] == ["input", "liveness"]
    )
    boxes = app.window.cfg.canvas.picture.boxes
    app.press(".", ".")
    assert panel.decision_list.sentence.text() == "B0 reads n before any write of its own, and writes steps and top"
    assert "iteration 2" not in texts(panel.canvas)
    app.press(">")
    assert panel.decision_list.count.text().endswith("iteration 2")
    assert "iteration 2" in texts(panel.canvas)
    assert app.window.cfg.canvas.picture.boxes == boxes


def test_the_switches_change_the_liveness_pass_in_place(app):
    panel = choose(app.open(COLLATZ, passes=("dce",), step="input"), "Work out liveness")
    for switch, name in (("by_instruction", "liveness-instr"), ("first_to_last", "liveness-instr-forward")):
        getattr(panel.decision_list, switch).click()
        app.settle()
        assert [step.name for step in app.viewpoint.steps] == ["input", name, "dce"]
        assert app.viewpoint.index == 1
        assert getattr(panel.decision_list, switch).isChecked()


def test_the_next_decision_is_in_the_next_step_that_has_any(app):
    app.open(COLLATZ, passes=("dominators", "dce", "ssa"), step="dce").press(".")
    assert (app.viewpoint.step.name, app.viewpoint.decision) == ("ssa", 0)


def test_ssa_form_joins_the_default_passes_and_they_still_allocate(app):
    choose(app.open(COLLATZ, step="input"), "Convert to SSA form")
    assert app.viewpoint.function.has_phis
    assert app.viewpoint.steps[-1].allocation


def test_a_click_in_the_tree_chooses_the_block(app):
    panel = app.open(COLLATZ, step="input").window.show_panel("Interference")
    app.click_point(panel.decision_list.tree)
    rect, hit = panel.canvas.picture.targets[4]
    app.click_point(panel.canvas, panel.canvas.to_widget(rect.x + 9, rect.y + 9))
    assert app.viewpoint.selection == hit.subject
    assert "dominated by the chosen block" in [key.meaning for key in panel.legend.keys]


def test_the_lost_copy_shows_in_a_run(app):
    choose(app.open(LOST_COPY, step="input"), "Eliminate PHIs naively")
    app.press("Shift+X").type("10").press("Return")
    assert app.window.panel("Run").status.text() == "Returned 16."


def test_the_window_blames_the_naive_pass_and_has_both_runs(app):
    app.window.settings.setValue(RUNS_CODE, True)
    app.open(LOST_COPY, passes=("ssa", "copy-prop", "phi-elim-naive"))
    divergence = miscompile_in(app.viewpoint.step.problems).divergence
    assert app.viewpoint.step.name == "phi-elim-naive"
    assert [each.instruction for each in divergence.lines[divergence.line]] == ["return p2"] * 2
    assert "p2 = p3" in [wrong.instruction for right, wrong in divergence.lines if not right]
