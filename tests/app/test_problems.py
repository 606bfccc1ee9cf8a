import re

from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit

from mirviz.app.features.problems.background_check import BackgroundCheck
from mirviz.draw.overlays import marks_for
from mirviz.files import SAMPLES
from mirviz.project.opening import Request
from mirviz.sources import Input
from tests.support import tools

FAILURES = SAMPLES / "failures"


def place(app):
    return app.viewpoint.step.name, app.viewpoint.site and str(app.viewpoint.site.at)


def save_as(app, key, path):
    app.press(key)
    dialog = next(each for each in app.window.findChildren(QFileDialog) if each.isVisible())
    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
    dialog.accept()
    app.window.activateWindow()
    app.wait_until(lambda: QApplication.activeWindow() is app.window)


def test_a_silent_fault_opens_on_its_instruction(app):
    app.open(FAILURES / "wrong-register.log")
    assert (*place(app), app.viewpoint.selection.operand) == ("virtregrewriter", "bb.5:0", 2)
    panel, function = app.window.panel("Problems"), app.viewpoint.function
    assert panel.isVisible() and len(panel.table.rows.items) == 2
    assert "%11" in panel.page.rows.text()  # the last good state
    marks = marks_for(app.viewpoint)
    assert (function.by_number[2].id, function.by_number[4].id) in marks.edges
    assert marks.signs[function.by_number[2].ids[0]][0] == "⚠"
    assert "last written at bb.2:0" in app.inspector_text()

    assert place(app.press("F8")) == ("virtregrewriter", "bb.5:1")
    assert place(app.press("Home", "Shift+F8")) == ("virtregrewriter", "bb.5:1")
    assert place(app.click_row(panel.table, 0)) == ("virtregrewriter", "bb.5:0")
    assert "A log holds too little" in app.press("F9").error


def test_the_view_stays_where_the_user_asked_or_went(app):
    app.open(FAILURES / "wrong-register.log", step="input")
    assert app.viewpoint.index == 0 and app.session.steps[1].problems

    app.session.completed.connect(lambda: app.session.go_to(1))
    app.session.open(Request(Input(str(FAILURES / "wrong-register.log"))))
    assert place(app.settle()) == ("virtregrewriter", None)


def test_correct_code_is_left_alone(app):
    app.open(SAMPLES / "phi-web.x86.mir").press("Alt+7")
    assert place(app) == ("input", None)
    assert app.window.panel("Problems").table.rows.items == []
    assert not any(step.problems for step in app.session.steps)


def test_from_a_verifier_error_to_a_small_test(app, tmp_path):
    tools.tool("llc-22")
    given = tmp_path / "given.ll"
    given.write_text((FAILURES / "stale-kill.ll").read_text())
    app.open(given)
    assert (app.session.request.function, app.viewpoint.step.name) == ("dispatch", "x86-slh")
    assert app.viewpoint.site.instruction.is_phi

    save_as(app, "F9", tmp_path / "test.mir")
    app.settle()
    assert "-run-pass=x86-slh" in (tmp_path / "test.mir").read_text()
    assert "fails the same way" in app.window.status.currentMessage()

    save_as(app, "Shift+F9", tmp_path / "small.ll")
    app.wait_until(lambda: re.search(r"after [1-9]", " ".join(app.session.jobs.doing)))
    app.press("Ctrl+.")
    small = (tmp_path / "small.ll").read_text()
    assert "@dispatch" in small and "@scale" not in small

    app.open(tmp_path / "test.mir").press("Ctrl+Shift+R")
    assert app.viewpoint.step.name == "x86-slh" and app.viewpoint.site.instruction.is_phi


def test_the_panel_says_what_was_checked_and_what_was_not(app):
    text = "---\nname: f\nbody: |\n  bb.0:\n    $w0 = MOVi32imm 1\n    RET_ReallyLR\n...\n---\nname: empty\n...\n"
    app.open_text(text, target="aarch64", llc=tools.tool("llc-22")).press("Ctrl+F8").settle()
    background_check = app.window.findChild(BackgroundCheck)
    assert background_check.verdict.ok and "LLVM's verifier on the input" in background_check.verdict.checks
    assert "1 function." in background_check.remark and "Not checked: empty" in background_check.remark
