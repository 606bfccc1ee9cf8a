"""Several functions and a comparison in one window and one workspace."""

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QMessageBox

from mirviz.app.features.comparing.window import SideBySide
from mirviz.app.features.exporting.dialog import ExportDialog
from mirviz.app.features.saving.actions import saving_of
from mirviz.passes import Settings
from mirviz.project.opening import Request
from mirviz.sources import Input, Options
from tests.app.test_saving import Button, answer, back_to_window, copies, rest, save_as, showing
from tests.app.test_side_by_side import IR, rested, settled
from tests.support.tools import tool
from tests.support.workspaces import THREE, investigation, reopened


def highlighted(viewpoint):
    first = viewpoint.steps[0].function
    return [first.find(each.subject.id).instruction.opcode for each in viewpoint.markup.annotations]


def highlight(app, at="bb.0:1"):
    return app.click(at).press("H")


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "three.mir").write_text(THREE)
    return path


def test_changing_function_asks_nothing_and_loses_nothing(app, file):
    highlight(app.open(file)).press("Right", "+", "+")
    canvas = app.window.cfg.canvas
    app.drag(canvas, QPoint(5, 5), 50, 30)
    left, place = app.viewpoint, (canvas.scale, QPoint(canvas.origin))
    app.press("]")
    assert not showing(app, QMessageBox) and app.viewpoint.function.name == "two" and highlighted(app.viewpoint) == []
    assert app.window.windowTitle().startswith("●")

    rest(highlight(app)).press("[")
    assert app.viewpoint.steps is left.steps
    assert (app.viewpoint.index, app.viewpoint.selection, app.viewpoint.markup) == (1, left.selection, left.markup)
    assert canvas.scale == place[0] and (canvas.origin - place[1]).manhattanLength() <= 2
    recovered = rest(app) and copies()[0].read_bytes()
    assert [highlighted(reopened(recovered, name)) for name in ("one", "two")] == [["NEG"], ["NOT"]]

    app.press("Ctrl+Z", "Ctrl+Q")
    assert highlighted(app.viewpoint) == [] and showing(app, QMessageBox).text() == "Save your notes on two?"
    answer(app, Button.Discard)


def test_notes_follow_a_function_that_is_out_of_date(app, file):
    highlight(app.open(file, passes=("color",), settings=Settings(3))).press("]").press("J").press("[")
    assert app.session.request.options.settings.registers == 2 and highlighted(app.viewpoint) == ["NEG"]
    assert len(app.session.steps[-1].allocation.available) == 2

    app.press("]")
    file.write_text(THREE.replace("%1 = NEG", "%7 = EARLIER\n    %1 = NEG"))
    app.press("[")
    assert app.session.steps[0].function.blocks[0].instructions[1].opcode == "EARLIER"
    assert highlighted(app.viewpoint) == ["NEG"]

    app.press("]")
    file.unlink()
    app.press("[")
    assert app.error and app.viewpoint.function.name == "one" and highlighted(app.viewpoint) == ["NEG"]
    answer(rest(app).press("Ctrl+Q"), Button.Discard)


def test_one_workspace_holds_each_function_with_its_notes(app, file, tmp_path):
    highlight(highlight(app.open(file)).press("]"), "bb.0:0")
    save_as(app.press("Ctrl+S"), workspace := tmp_path / "work.mirviz")
    assert "with 2 functions" in app.window.status.currentMessage() and copies() == []
    file.unlink()

    app.open_text("bb.0:\n  RET\n").open(workspace)
    assert (app.viewpoint.function.name, highlighted(app.viewpoint)) == ("two", ["INPUT"])
    app.press("[")
    assert highlighted(app.viewpoint) == ["NEG"] and app.window.windowTitle() == "one · work.mirviz · mirviz"
    app.press("Ctrl+E")
    dialog = showing(app, ExportDialog)
    assert dialog.command.toPlainText().startswith(f"mirviz export {workspace} --function one ")
    dialog.close()
    back_to_window(app)

    app.open(workspace, "three")
    rest(highlight(app).press("Ctrl+S"))
    saved = [highlighted(reopened(workspace.read_bytes(), name)) for name in ("one", "two", "three")]
    assert saved == [["NEG"], ["INPUT"], ["ABS"]] and not app.window.windowTitle().startswith("●")


def test_a_saved_comparison_reopens_side_by_side_with_no_llvm(app, qtbot, tmp_path):
    (llc := tmp_path / "llc").write_text(f'#!/bin/sh\nexec {tool("llc-22")} "$@"\n')
    llc.chmod(0o755)
    (file := tmp_path / "f.ll").write_text(IR)
    requests = (Request(Input(str(file)), Options(llc=str(llc), flags=(flag,))) for flag in ("-O2", "-O0"))
    SideBySide(app.window, *requests, ("fast", "slow")).show()
    both = settled(app, qtbot)
    verdicts = [both.verdict.text(), rested(app, both, "]", "Right").verdict.text()]
    row = rested(app, both, "Right").runs.row
    save_as(app.press("Ctrl+S"), workspace := tmp_path / "work.mirviz")
    assert "1 comparison" in both.statusBar().currentMessage()

    file.unlink()
    llc.write_text(f"#!/bin/sh\n: > '{tmp_path}/ran'\n")
    app.open(workspace, llc=str(llc))
    (again,) = [each for each in app.window.findChildren(SideBySide) if each.isVisible()]
    assert settled(app, qtbot) is again is not both
    assert (again.verdict.text(), again.runs.row, again.sides[1].title.text()) == (verdicts[1], row, "B  slow")
    assert rested(app, again, "[").verdict.text() == verdicts[0] and not (tmp_path / "ran").exists()


def test_closing_a_saved_comparison_does_not_take_it_out_of_the_workspace(app, qtbot, tmp_path):
    (workspace := tmp_path / "work.mirviz").write_bytes(data := investigation())
    app.open(workspace)
    settled(app, qtbot).close()
    saving_of(app.window).save()
    rest(app)
    assert "1 comparison" in app.window.status.currentMessage() and len(workspace.read_bytes()) >= len(data)
