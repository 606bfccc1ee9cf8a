"""Decisions, the student's turn, the sliders and the editor, by keys and clicks."""

import re

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox

from mirviz.app.features.comparing.window import SideBySide
from mirviz.files import SAMPLES
from mirviz.llvm.run.tools import newest
from mirviz.passes import Settings
from mirviz.view.viewpoint import Selection

#: %a, %b and %c are live at once.
TRIANGLE = """\
name: f
body: |
  bb.0:
    %a = INPUT
    %b = INPUT
    %c = ADD %a, %b
    %d = MUL %b, %c
    RET %a, %d
"""


def click_node(app, panel, value):
    rect = panel.canvas.picture.locate(Selection(value=value))
    app.click_point(panel.canvas, panel.canvas.to_widget(rect.x + rect.width / 2, rect.y + rect.height / 2))


def code(app):
    return [line.text for line in app.viewpoint.function.instructions()]


def answer(button):
    box = QApplication.activeModalWidget()
    box.button(button).click() if box else QTimer.singleShot(10, lambda: answer(button))


def test_stepping_through_decisions(app):
    app.open_text(TRIANGLE, passes=("color",), settings=Settings(2)).press(".")
    panel, decisions = app.window.panel("Interference"), app.viewpoint.step.decisions
    assert panel.decision_list.sentence.text() == "Round 1: the graph has 4 values, 4 interferences and 0 copies"
    assert code(app)[0] == "%a = INPUT"
    app.press(".", ".", ",")
    assert panel.decision_list.sentence.text() == "%d has 1 neighbour, fewer than 2 registers: push it"
    app.press(">")
    assert "spill" in panel.decision_list.sentence.text()
    app.press(">")
    assert "round 2" in panel.decision_list.count.text()
    assert any("SPILL %" in line for line in code(app))
    app.click_row(panel.decision_list.table, 0)
    click_node(app, panel, "%b")
    assert (app.viewpoint.decision, app.viewpoint.selection.value) == (0, "%b")
    app.click_row(panel.decision_list.table, len(decisions) - 1).press(".")
    assert app.viewpoint.decision is None
    assert code(app)[0].startswith("$r")


@pytest.mark.parametrize(("values", "words"), [(500, "of its 499 neighbours"), (2100, "too much to draw")])
def test_a_large_graph_comes_from_a_worker_or_is_refused(app, values, words):
    lines = [*(f"%{n} = INPUT" for n in range(values)), *(f"USE %{n}" for n in range(values)), "RET"]
    panel = app.open_text("\n  ".join(["bb.0:", *lines]), passes=()).press("Alt+5").window.panel("Interference")
    app.wait_until(lambda: words in str(panel.canvas.picture.parts), 60)
    assert app.error is None


def test_the_students_turn(app):
    app.open(SAMPLES / "lessons" / "puzzle.mir", passes=("color",), settings=Settings(3))
    allocators = app.session.steps[1]
    panel = app.press("Q").window.panel("Interference")
    controls = panel.controls
    click_node(app, panel, "%c")
    assert "%c has 4 neighbours, not fewer than 3 registers" in controls.feedback.text()
    assert "%f has 2 neighbours" in app.press("Shift+Q").window.panel("Interference").controls.feedback.text()
    click_node(app, panel, "%g")
    app.press("Backspace")
    assert len(app.viewpoint.step.decisions) == 1
    for value in "gfacbde":
        click_node(app, panel, f"%{value}")
    app.press("Left", "Right")
    assert controls.prompt.text().startswith("%e is on top")
    app.click_row(controls.moves, 0).click_row(controls.moves, 0)
    assert "%d interferes with %e, already in $r0" in controls.feedback.text()
    app.press("Right", "Return")
    assert "gets $r1" in controls.feedback.text()
    app.press(*["Alt+Q"] * 25)
    assert controls.prompt.text().split("\n") == [
        "You beat the allocator.",
        "You: spills 1 (cost 1), reloads 1 (cost 1); total cost 2",
        "color: spills 2 (cost 2), reloads 3 (cost 3); total cost 5",
    ]
    assert app.press("Q").session.steps[1] is allocators


def test_spills_appear_as_k_falls_and_too_few_are_explained(app):
    panel = app.open_text(TRIANGLE).press("Alt+W").window.panel("What if")
    assert (panel.registers.value(), panel.rows[0].totals.cost) == (4, 0)
    assert [row.allocator for row in panel.rows] == ["color", "linear-scan", "ssa-color"]
    app.press("J", "J")
    assert (panel.registers.value(), app.viewpoint.step.name) == (2, "color")
    assert any(line.startswith("SPILL") for line in code(app))
    assert panel.rows[0].totals.cost > 0
    assert app.press("F4").viewpoint.step.name == "linear-scan"
    QTest.keyClick(panel.registers, Qt.Key.Key_PageDown)
    app.wait_until(lambda: app.viewpoint.step.stopped)
    assert "needs more registers at once" in app.settle().window.panel("What if").outcome.text()
    assert not app.press("Shift+J", "Shift+J").viewpoint.step.stopped


@pytest.mark.skipif(not newest("llc"), reason="needs llc")
def test_llvms_allocators_stand_beside_ours_with_the_same_registers(app):
    app.open(SAMPLES / "register-rich.x86.mir", settings=Settings(4))
    panel = app.press("Alt+W").window.panel("What if")
    assert [row.allocator for row in panel.rows if row.totals.cost] == [
        "color",
        "linear-scan",
        "ssa-color",
        "greedy",
        "basic",
    ]
    assert "-stress-regalloc=4" in panel.footnote.text()
    app.open(SAMPLES / "register-rich.x86.mir").wait_until(lambda: "frame pointer" in panel.footnote.text(), 60)


@pytest.mark.parametrize(("target", "spilled"), [("aarch64", False), ("x86", True)])
def test_register_rich_side_by_side(app, target, spilled):
    both = app.open(SAMPLES / f"register-rich.{target}.mir").press("F6").window.findChild(SideBySide)
    app.wait_until(lambda: both.is_idle and all("cost" in side.figures.text() for side in both.sides))
    poor, rich = (side.figures.text() for side in both.sides)
    assert "1 instruction saved · peak pressure 8" in poor
    assert "7 instructions saved · peak pressure 10" in rich
    assert (bool(re.search(r"spills \d", poor)), bool(re.search(r"spills \d", rich))) == (False, bool(spilled))
    both.close()


def test_editing_shows_results_and_errors_and_loses_nothing(app, tmp_path, monkeypatch):
    path, saved = tmp_path / "f.mir", tmp_path / "saved.mir"
    path.write_text(TRIANGLE)
    editor = app.open(path, settings=Settings(2)).press("Ctrl+T").window.panel("Editor")

    def type_at_end_of(line, text, until):
        editor.text.go_to(line)
        app.press("End").type(text).wait_until(until, 30)
        app.settle()

    type_at_end_of(6, ", intpred(eq", lambda: editor.text.faulty_line)
    assert (editor.text.faulty_line, app.error, code(app)[2]) == (6, None, "%c = ADD %a, %b")
    assert "bracket" in editor.status.text()
    type_at_end_of(6, ")", lambda: not editor.text.faulty_line)
    assert code(app)[2] == "%c = ADD %a, %b, intpred(eq)"
    type_at_end_of(8, ", %b", lambda: editor.text.faulty_line)
    assert (editor.text.faulty_line, "more registers" in editor.status.text()) == (8, True)
    type_at_end_of(1, "g", lambda: app.session.request.function == "fg")

    answer(QMessageBox.StandardButton.Cancel)
    assert not app.window.close()
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(saved), ""))
    answer(QMessageBox.StandardButton.Save)
    app.window.activateWindow()
    app.settle().press("Ctrl+N")
    assert "RET %a, %d, %b" in saved.read_text()
    assert path.read_text() == TRIANGLE
    assert editor.text.toPlainText() == (SAMPLES / "exercise.tac").read_text()
    assert app.viewpoint.step.allocation


def test_a_file_that_cannot_be_read_is_mended_in_the_editor(app, tmp_path):
    path = tmp_path / "slip.mir"
    path.write_text("bb.0:\n  %a = INPUT\n  RET %a, intpred(eq\n")
    assert "bracket" in app.open(path).error
    editor = app.press("Ctrl+T").window.panel("Editor")
    app.wait_until(lambda: editor.text.faulty_line == 3, 30)
    app.press("End").type(")").wait_until(lambda: app.viewpoint and not editor.text.faulty_line, 30)
    assert code(app.settle()) == ["%a = INPUT", "RET %a, intpred(eq)"]
    assert (app.error, editor.is_edited) == (None, True)
    answer(QMessageBox.StandardButton.Discard)
    assert app.window.close()
