"""Taking a lesson and doing homework, by keys and clicks."""

import shutil

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtGui import QHelpEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox, QToolTip

from mirviz.app.features.lessons.player import LessonPlayer
from mirviz.app.features.opening.files import open_input
from mirviz.app.features.saving.actions import saving_of
from mirviz.files import SAMPLES
from mirviz.lessons.folder import lesson_paths
from mirviz.sources import Input
from mirviz.view.markup import Annotation, Markup, Subject
from mirviz.view.viewpoint import Selection
from tests.app.test_teaching import TRIANGLE, click_node

CODE = f"```\n{TRIANGLE}```\n"


@pytest.fixture
def homework(tmp_path):
    return shutil.copytree(SAMPLES / "homework", tmp_path / "homework") / "homework.lesson"


def take(app, path):
    open_input(app.window, Input(str(path)))
    return app.settle().settle().window.panel("Lesson")


def progress(app):
    return app.window.findChild(LessonPlayer).progress


def reply(app, text):
    app.press("Ctrl+Return", "Ctrl+A").type(text).press("Return", "Esc")
    return app.window.panel("Lesson").feedback.text()


def open_panels(app):
    return {dock.title for dock in app.window.dock_area.open_docks}


def save(app, path):
    saving_of(app.window).save_to(path)
    app.wait_until(lambda: saving_of(app.window).is_idle)


def play(app, move):
    moves = app.window.panel("Interference").controls.moves
    app.click_row(moves, [moves.item(row).text() for row in range(moves.count())].index(move))


def test_without_a_lesson_its_panel_has_no_question_and_says_where_lessons_are(app, tmp_path):
    (path := tmp_path / "mine.lesson").write_text(f"# Mine\n{CODE}One.\n")
    app.open_text(TRIANGLE)
    for _ in range(2):
        panel = app.window.show_panel("Lesson")
        assert "Help ▸ Lessons" in panel.caption.text() and not panel.answer.isVisible()
        assert "One." in take(app, path).caption.text()
        app.press("Shift+F7").settle()


def test_a_lesson_outlasts_experiments_but_not_other_code(app, tmp_path):
    path = tmp_path / "mine.lesson"
    path.write_text(
        f"# Mine\n{CODE}> registers 3\nOne.\n---\n> step colour\n> layout Debug\n> panels Dominator tree\nTwo.\n"
    )
    take(app, path)
    assert f"{path}:15:8: " in app.error
    path.write_text(path.read_text().replace("colour", "color"))
    app.wait_until(lambda: progress(app), 30)  # it opens by itself once it is mended
    panel = app.settle().window.panel("Lesson")
    assert ("One." in panel.caption.text(), app.press("J").session.request.options.settings.registers) == (True, 2)
    app.press("PgDown")
    assert ("Two." in panel.caption.text(), app.session.request.options.settings.registers) == (True, 3)
    assert {"Lesson", "Problems"} <= open_panels(app)
    assert app.window.panel("Interference").view == "dominators"
    app.open_text(TRIANGLE)
    assert not panel.isVisible() and app.window.layouts.current == "Allocate"


def test_an_edit_is_shown_on_the_same_page_and_a_bad_one_keeps_the_view(app, tmp_path):
    path, code = tmp_path / "mine.lesson", tmp_path / "f.mir"
    code.write_text(TRIANGLE)
    path.write_text("# Mine\n> file f.mir\nOne.\n---\nTwo.\n")
    panel = take(app, path)
    app.press("Space")
    path.write_text("# Mine, edited\n> file f.mir\nNew.\n---\nOne.\n---\nTwo.\n")
    app.wait_until(lambda: panel.title.text() == "Mine, edited · 3 of 3", 30)
    path.write_text("# Mine\n> file f.mir\nNew.\n---\nOne.\n---\n> file g.mir\nThree.\n")
    app.wait_until(lambda: app.error, 30)
    assert (f"{path}:7:" in app.error, "Two." in panel.caption.text()) == (True, True)
    code.with_stem("g").write_text(TRIANGLE.replace("MUL", "SUB"))
    app.wait_until(lambda: "Three." in panel.caption.text(), 30)
    assert (app.error, "SUB" in {line.opcode for line in app.viewpoint.function.instructions()}) == (None, True)


def test_a_practice_question_says_why_not_and_then_shows_its_solution(app, homework):
    panel = take(app, homework)
    assert (
        reply(app, "a")
        == "✕ No. h is live too: `b = a - h` reads it, on a path from here that does not write it first."
    )
    assert reply(app, "q").startswith("There is no value q here")
    assert reply(app, "{a, h}").startswith("✓ Right.")
    assert "live-ranges" not in app.press("V").viewpoint.overlays
    app.click_point(panel.solution)
    assert ("Solution: a and h" in panel.feedback.text(), "live-ranges" in app.viewpoint.overlays) == (True, True)


@pytest.mark.parametrize("page", [1, 3])
def test_no_key_uncovers_a_hidden_solution(app, homework, page):
    take(app, homework)
    app.press(*["Space"] * page)
    steps, panels = app.session.steps, open_panels(app)
    assert not any(step.allocation for step in steps)
    assert "potential-spill" not in {decision.kind for decision in steps[-1].decisions}
    assert ("Interference" in panels) is (page > 1)
    app.click("bb.1:0", 0)
    rows = app.window.commands.rows.values()
    offered = {action.text() for action in app.window.commands.rows if action.isVisible()}
    barred = {"Export…", "Copy as a picture", "Run this step…", "Peak of register pressure", "All functions", "Reload"}
    assert barred <= {row.text for row in rows} - offered
    safe = [row for row in rows if row.menu in ("Overlays", "Pipeline", "Panels") or row.keys in (".", ">", "Shift+P")]
    for key in [row.keys for row in safe if row.keys] + ["Ctrl+1", "Ctrl+2", "Ctrl+3", "Ctrl+E", "F5", "Shift+Q"]:
        app.window.cfg.canvas.setFocus()
        QTest.keySequence(app.window.cfg.canvas, QKeySequence(key))
        if menu := QApplication.activePopupWidget():  # Alt and a letter
            menu.close()
        assert (app.session.steps is steps, app.viewpoint.overlays, app.session.is_loading) == (
            True,
            {"changes"},
            False,
        ), key
        assert open_panels(app) <= panels | {"Events", "Text diff", "PHI web", "Source"}, key
    assert QApplication.activeModalWidget() is None
    app.session.rerun(options=progress(app).page.request.options)
    assert ("hides its solution" in app.settle().error, app.session.steps is steps) == (True, True)
    if page > 1:
        canvas = app.window.show_panel("Interference").canvas
        rect = app.settle() and canvas.picture.locate(Selection(value="%sum"))
        point = canvas.to_widget(rect.x + 5, rect.y + 5)
        QApplication.sendEvent(canvas, QHelpEvent(QEvent.Type.ToolTip, point, canvas.mapToGlobal(point)))
        assert "costs" not in QToolTip.text()
    app.window.activateWindow()
    app.settle().press("Shift+F7")
    assert (progress(app), app.viewpoint.function.name == "horner") == (None, False)
    assert "live-ranges" in app.press("V").viewpoint.overlays


def test_hints_can_be_switched_off(app, tmp_path):
    path = tmp_path / "mine.lesson"
    path.write_text(
        f"# Mine\n{CODE}> passes color\n> hints off\nPlay.\n---\n> ask live-in bb.0:2\n---\n> hints on\nPlay.\n"
    )
    take(app, path)
    controls = app.press("Q", "Shift+Q", "Alt+Q").window.panel("Interference").controls
    assert (controls.feedback.text(), len(app.viewpoint.step.decisions)) == ("", 1)
    assert reply(app.press("PgDown"), "a").strip() == "✕ No."
    assert app.press("PgDown", "Q", "Shift+Q") and controls.feedback.text().startswith("Hint:")


def test_homework_is_done_in_two_sittings_and_marked(app, homework, tmp_path, mirviz):
    panel, file = take(app, homework), tmp_path / "ada.mirviz"
    entry = Subject("block", app.viewpoint.function.blocks[0].id)
    app.session.update(markup=Markup((Annotation("note", entry, "Ask about this"),)))
    right = reply(app.press("Space"), "n, scale, sum")
    assert reply(app.press("Space"), "t") == right  # and yet wrong
    reply(app.press("Space"), "scale")
    graph = app.press("Space", "Q").window.panel("Interference")
    for value in ("%y", "%scale"):
        click_node(app, graph, value)
    assert not app.viewpoint.step.decisions[-1].candidates
    app.window.close()
    box = QApplication.activeModalWidget()
    assert "your answers" in box.text()
    box.button(QMessageBox.StandardButton.Cancel).click()
    save(app, file)
    app.window.activateWindow()
    app.open_text(TRIANGLE)
    assert progress(app) is None

    shutil.rmtree(homework.parent)
    take(app, file)
    assert (panel.title.text().endswith("5 of 5"), app.viewpoint.step.decisions.state(-1).stack) == (
        True,
        ["%y", "%scale"],
    )
    while not panel.answer.text():
        state = app.viewpoint.step.decisions.state(-1)
        if nodes := list(filter(state.in_graph, state.nodes)):
            click_node(app, graph, min(nodes, key=lambda node: sum(map(state.in_graph, state.neighbours(node)))))
        else:
            taken = {state.registers.get(other) for other in state.neighbours(state.stack[-1])}
            free = [name for name in state.allowed[state.stack[-1]] if name not in taken]
            play(app, next(item for item in offered(graph) if item.lstrip("$") == (free[0][1:] if free else "spill")))
    assert "color" not in graph.controls.prompt.text()
    app.press("PgUp", "PgUp", "PgUp")
    assert panel.answer.text() == "n, scale, sum"
    assert [note.text for note in app.press("PgUp").viewpoint.markup.annotations] == ["Ask about this"]
    app.press("Ctrl+S").wait_until(lambda: saving_of(app.window).is_idle)
    (row,) = mirviz("check", file, "--lesson", SAMPLES / "homework/homework.lesson", "--json").records
    assert ([answer["earned"] for answer in row["answers"]], row["ok"], row["cost"]) == ([1, 0, 2, 4], True, 1)


def test_a_corrected_lesson_keeps_the_answers_and_the_workspace(app, homework, tmp_path):
    panel, corrected = take(app, homework), homework.with_stem("corrected")
    reply(app.press("Space"), "n sum")
    save(app, tmp_path / "ada.mirviz")
    corrected.write_text(homework.read_text().replace("Horner's rule", "the usual rule"))
    take(app, corrected)
    assert ("usual rule" in panel.caption.text(), panel.answer.text()) == (True, "n sum")
    assert saving_of(app.window).path == tmp_path / "ada.mirviz"


def test_only_a_finished_game_is_a_students_own_allocation(app, tmp_path, mirviz):
    files = tmp_path / "begun.mirviz", tmp_path / "done.mirviz"
    app.open_text(TRIANGLE, passes=("color",)).press("Q", "Alt+Q")
    save(app, files[0])
    app.press(*["Alt+Q"] * 7)
    save(app, files[1])
    rows = mirviz("stats", "--summary", *files, "--json").records
    assert [(row["ok"], row["cost"]) for row in rows] == [(None, None), (True, 0)]


def offered(graph):
    return [graph.controls.moves.item(row).text() for row in range(graph.controls.moves.count())]


def test_greedy_is_stepped_through_from_a_recorded_run(app, tmp_path):
    path = tmp_path / "real.lesson"
    path.write_text("# Real\n> file samples:lessons/crowded.mirviz\n> step greedy\n> decision evict\nHi.\n")
    take(app, path)
    before = app.viewpoint.decision
    assert (app.press(".").viewpoint.decision, app.error, saving_of(app.window).path) == (before + 1, None, None)
    assert "which is now free" in app.window.panel("Interference").decision_list.sentence.text()


@pytest.mark.parametrize(("action", "titles"), [("Export the lesson…", 1), ("Export its whole course…", 2)])
def test_a_lesson_and_its_course_are_exported(app, homework, tmp_path, action, titles):
    homework.with_stem("later").write_text(f"# Later on\n{CODE}Hi.\n")
    take(app, lesson_paths(homework.parent)[0])
    app.window.commands.named(action).trigger()
    dialog = app.window.findChild(QFileDialog)
    dialog.selectFile(str(tmp_path / "out.html"))
    dialog.accept()
    html = app.settle() and (tmp_path / "out.html").read_text("utf-8")
    assert ("Homework: liveness" in html) + ("Later on" in html) == titles
