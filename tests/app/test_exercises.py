"""Three-address exercises, the textbook setting and bare graphs, by keys and clicks."""

from mirviz.app.features.pipeline.run_bar import RunBar
from mirviz.app.features.what_if.register_limit import RegisterLimitControl
from mirviz.draw.shapes import Box, Text
from mirviz.passes import Settings
from tests.app.test_teaching import click_node
from tests.sources.test_dot_graph import GRAPH

LOOP = "a = r1\ns = 0\nL: t = a * k\ns = s + t\na = a - 1\nif a > 0 goto L\nr1 = s\nreturn r1\n"


def texts(canvas):
    return ["".join(span.text for span in shape.spans) for shape in canvas.picture.all_shapes() if type(shape) is Text]


def test_a_new_exercise_is_shown_as_it_is_written_until_x(app):
    app.press("Ctrl+N").window.cfg.canvas.setFocus()
    assert "sq = i * i" in texts(app.press("Home").window.cfg.canvas)
    assert "%sq = MUL %i, %i" in texts(app.press("X").window.cfg.canvas)


def test_the_spill_choice_is_a_table_until_the_setting_is_switched_off(app):
    panel = app.open_text(LOOP, "pasted text", settings=Settings(3)).press(".").window.panel("Interference")
    assert "r1" in texts(panel.canvas)
    app.press(*"." * [decision.kind for decision in app.viewpoint.step.decisions].index("potential-spill"))
    shown = texts(panel.canvas)
    assert shown[shown.index("1 + 10×4 = 41") - 1 :][:4] == ["a", "1 + 10×4 = 41", "3", "13.67"]
    box = app.press("Alt+W").window.panel("What if").textbook
    assert box.isChecked()
    app.click_point(box, box.rect().center() - box.rect().topRight() / 3)
    assert not box.isChecked()
    assert not any(decision.candidates for decision in app.viewpoint.step.decisions)


def test_a_bar_ends_at_the_position_that_its_sentence_names(app):
    panel = (
        app.open_text("t = 1\nu = t + 1\nreturn u", "x.tac", passes=("linear-scan",))
        .press(".")
        .window.panel("Interference")
    )
    app.press(*"." * [decision.text[:7] for decision in app.viewpoint.step.decisions].index("t ended"))
    shapes = list(panel.canvas.picture.all_shapes())
    bar = next(shape for shape in shapes if type(shape) is Box and shape.stroke == "ink")
    sweep = next(shape for shape in shapes if getattr(shape, "stroke", "") == "live")
    assert abs(bar.x + bar.width - sweep.start[0]) < 0.01
    assert f"▲ {panel.decision_list.sentence.text().split()[3].rstrip(':')}" in texts(panel.canvas)


def test_a_bare_graph_is_played(app):
    panel = app.open_text(GRAPH, "g.dot").press("Q").window.panel("Interference")
    assert not panel.canvas.isVisible()
    click_node(app, app.window.cfg, "%a")
    assert "a has 2 neighbours, not fewer than 2 registers" in panel.controls.feedback.text()
    for _ in range(30):
        if "You:" not in panel.controls.prompt.text():
            app.press("Alt+Q")
    assert panel.controls.prompt.text().startswith("A draw.")
    assert "spills 1" in panel.controls.prompt.text()


def test_a_bare_graph_is_chosen_from_and_presented_alone(app):
    click_node(app.open_text(GRAPH, "g.dot"), app.window.cfg, "%a")
    assert app.viewpoint.selection.value == "%a"
    assert (app.press("Ctrl+4", ".").open_panels(), app.viewpoint.decision) == (set(), 0)


def test_the_keys_stay_with_the_graph_when_their_holder_is_hidden(app):
    app.open_text(LOOP, "loop.tac", settings=Settings(3)).press("Q", "Q")
    app.open_text(GRAPH, "g.dot")
    assert app.window.cfg.canvas.hasFocus()


def test_the_registers_and_the_gutter_have_the_exercises_own_names(app):
    app.open_text(LOOP, "loop.tac", settings=Settings(3))
    app.window.commands.named("Pressure").trigger()
    for key in ("Home", "End", "Shift+R"):
        shown = texts(app.press(key).window.panel("Registers").canvas)
        assert "r1" in shown and "R1" not in shown
        assert not [text for text in (*shown, *texts(app.window.cfg.canvas)) if "%" in text or "$" in text]


def test_an_exercise_has_no_target_and_a_finished_game_keeps_its_notation(app):
    assert "target" not in app.open_text(LOOP, "loop.tac", settings=Settings(2)).inspector_text()
    prompt = app.press("Q").window.panel("Interference").controls.prompt
    while "You:" not in prompt.text():
        app.press(*["Alt+Q"] * 10)
    events = [event.text for event in app.viewpoint.step.events]
    assert events and not [text for text in events if "%" in text or "$" in text]


def test_escape_leaves_the_editor_so_that_decisions_can_be_stepped(app):
    app.press("Ctrl+N").press("Esc", ".")
    assert app.viewpoint.decision == 0 and not app.window.panel("Editor").is_edited


def test_the_run_bar_offers_an_exercise_only_its_passes(app):
    def offered():
        return [title for title, field in app.window.findChild(RunBar).fields.labelled.items() if field.isVisible()]

    app.open_text(LOOP, "loop.tac")
    assert offered() == ["Passes"]
    app.open_text("bb.0:\n  %0:gpr64 = COPY $x0\n  RET_ReallyLR\n")
    assert offered() == ["Target", "Flags", "Passes"]


def test_the_allocate_layout_has_buttons_for_k(app):
    control = app.open_text(LOOP, "loop.tac", settings=Settings(3)).window.findChild(RegisterLimitControl)
    assert control.isVisible() and control.limit.text() == "Registers, K = 3"
    app.click_point(control.more).settle()
    assert len(app.viewpoint.step.allocation.available) == 4 and control.limit.text() == "Registers, K = 4"
    app.click_point(control.fewer).press("J")
    assert control.limit.text() == "Registers, K = 2"
    app.press("Ctrl+1")
    assert not control.isVisible()
