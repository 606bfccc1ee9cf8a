"""Saving, opening again, the question before leaving, and what is left after a crash."""

import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QFileDialog, QLineEdit, QMessageBox

from mirviz.app.features.exporting.dialog import ExportDialog
from mirviz.app.features.pipeline.file_watcher import FileWatcher
from mirviz.app.features.saving.actions import saved_as, saving_of
from mirviz.app.features.saving.recovery import LeftoverFiles, recovery_folder
from mirviz.passes import Settings
from mirviz.sources import Input
from mirviz.view.markup import Annotation, Subject
from tests.support.tools import posix_only
from tests.support.workspaces import LOOP, plain, reopened, saved

Button = QMessageBox.StandardButton
FORMAT_1 = Path(__file__).parents[1] / "project" / "workspace" / "format-1"

DOOMED = """
import sys
from PySide6.QtWidgets import QApplication
application = QApplication([])
from mirviz.app.features.table import FEATURES
from mirviz.app.shell.window import Window
from tests.app.test_saving import LOOP, add_note, rest
from tests.support.driver import Driver
app = Driver(Window(FEATURES))
app.open_text(LOOP, "loop.mir")
add_note(app, sys.argv[1])
rest(app)
print("kept", flush=True)
sys.stdin.read()
"""


def add_note(app, text):
    history = app.window.history
    history.change(annotations=(*history.markup.annotations, Annotation("note", Subject("instruction", 7), text)))


def notes(viewpoint):
    return [annotation.text for annotation in viewpoint.markup.annotations]


def rest(app):
    app.wait_until(lambda: saving_of(app.window).is_idle)
    return app.settle()


def showing(app, kind):
    return next((widget for widget in app.window.findChildren(kind) if widget.isVisible()), None)


def back_to_window(app):
    app.window.activateWindow()
    app.wait_until(lambda: app.window.isActiveWindow() or not app.window.isVisible() or showing(app, QFileDialog))
    return rest(app)


def save_as(app, path):
    dialog = showing(app, QFileDialog)
    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
    dialog.accept()
    return back_to_window(app)


def answer(app, button):
    app.click_point(showing(app, QMessageBox).button(button))
    return back_to_window(app)


def copies():
    return list(recovery_folder().glob("*.mirviz"))


def test_the_work_comes_back_as_it_was_left(app, tmp_path):
    file, workspace = tmp_path / "loop.mir", tmp_path / "work.mirviz"
    file.write_text(LOOP)
    app.open(file, settings=Settings(3)).click("bb.1:2", 2).press("H", "Right", "W", "+", "+")
    canvas = app.window.cfg.canvas
    app.drag(canvas, QPoint(5, 5), 70, -40)
    assert app.window.windowTitle().startswith("●") and saved_as(app.window) is None
    save_as(app.press("Ctrl+S"), tmp_path / "work")
    assert app.window.windowTitle() == "unnamed · work.mirviz · mirviz" and saved_as(app.window) == str(workspace)
    assert copies() == [] and app.window.settings.value("recent", [], list)[0] == str(workspace)

    add_note(app, "second thoughts")
    rest(app.press("Ctrl+S"))
    left, place = app.viewpoint, (canvas.scale, QPoint(canvas.origin))
    file.unlink()
    app.open_text("bb.0:\n  RET\n").press("W").open(workspace)
    for name in ("index", "selection", "overlays", "markup"):
        assert getattr(app.viewpoint, name) == getattr(left, name)
    assert plain(app.viewpoint.steps) == plain(left.steps)
    assert canvas.scale == place[0] and (canvas.origin - place[1]).manhattanLength() <= 2
    assert app.window.windowTitle() == "unnamed · work.mirviz · mirviz"

    app.press("Ctrl+E")
    dialog = showing(app, ExportDialog)
    assert dialog.command.toPlainText().startswith(f"mirviz export {workspace} ") and dialog.save_first_note.isHidden()
    dialog.close()
    back_to_window(app)

    # Another save over it sets off no run, but the user can ask for one, which starts from the saved options.
    opening = app.session.opening
    workspace.write_bytes(workspace.read_bytes())
    for _ in range(4):
        app.window.findChild(FileWatcher).poll()
    assert app.settle().session.opening is opening
    app.press("J")
    assert len(app.session.steps[-1].allocation.available) == 2 and notes(app.viewpoint)[-1] == "second thoughts"
    assert app.window.windowTitle().startswith("●") and app.error is None
    assert app.open(workspace, step="dce").viewpoint.step.name == "dce"


def test_leaving_asks_first(app, tmp_path):
    app.open_text(LOOP, "loop.mir")
    add_note(app, "keep me")
    rest(app)
    answer(app.open_text("bb.0:\n  RET\n"), Button.Cancel)
    answer(app.press("Ctrl+Q"), Button.Cancel)
    answer(app.open(tmp_path / "absent.mir"), Button.Discard)
    assert app.window.isVisible() and notes(app.viewpoint) == ["keep me"] and len(copies()) == 1

    save_as(answer(app.open_text(LOOP, "other.mir"), Button.Save), tmp_path / "kept.mirviz")
    assert notes(reopened((tmp_path / "kept.mirviz").read_bytes())) == ["keep me"]
    assert app.session.request.input.name == "other.mir" and notes(app.viewpoint) == [] and copies() == []

    add_note(app, "undone")
    rest(rest(app).press("Ctrl+Z"))
    assert copies() == [] and not app.window.windowTitle().startswith("●")
    add_note(app, "drop me")
    answer(rest(app).press("Ctrl+Q"), Button.Discard)
    assert not app.window.isVisible() and list(recovery_folder().iterdir()) == []


@pytest.mark.skipif(sys.platform != "linux", reason="it sets a limit on the size of files")
def test_a_full_disk_loses_neither_the_notes_nor_the_old_file(app, tmp_path):
    import resource

    workspace = tmp_path / "folder" / "work.mirviz"
    workspace.parent.mkdir()
    workspace.write_bytes(old := saved(Input("loop.mir", LOOP.encode()))[0])
    add_note(app.open(workspace), "precious")
    rest(app)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(old) // 2, limits[1]))
    try:
        answer(app.press("Ctrl+Q"), Button.Save)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "work.mirviz: cannot be written" in app.error and "Nothing is lost" in app.error
    assert app.window.isVisible() and app.window.windowTitle().startswith("●")
    assert [file.read_bytes() for file in workspace.parent.iterdir()] == [old]
    assert notes(reopened(copies()[0].read_bytes())) == ["precious"]

    answer(app.press("Ctrl+Q"), Button.Save)
    assert not app.window.isVisible() and notes(reopened(workspace.read_bytes())) == ["precious"]


def test_a_damaged_workspace_leaves_what_is_open(app, tmp_path):
    (tmp_path / "bad.mirviz").write_bytes(saved(Input("loop.mir", LOOP.encode()))[0][:-30])
    app.open_text(LOOP, "loop.mir").open(tmp_path / "bad.mirviz")
    assert "this workspace is damaged" in app.error and app.session.request.input.name == "loop.mir"


@pytest.fixture
def killed_and_living():
    """Two other windows with unsaved notes, of which one has been killed."""
    root = Path(__file__).parents[2]
    windows = [
        subprocess.Popen([sys.executable, "-c", DOOMED, text], stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=root)
        for text in ("before the crash", "still at work")
    ]
    assert [window.stdout.readline().strip() for window in windows] == [b"kept"] * 2
    windows[0].kill()
    windows[0].wait()
    yield
    for window in windows:
        window.kill()
        window.communicate()


def test_notes_survive_a_kill_and_a_living_window_keeps_its_own(killed_and_living, app, tmp_path):
    offer = saving_of(app.window).offer
    assert offer.isVisible() and "unnamed in loop.mir" in offer.text.text() and "more" not in offer.text.text()
    second = LeftoverFiles(app.window)
    assert second.isHidden()

    rest(app.click_point(offer.restore))
    assert notes(app.viewpoint) == ["before the crash"] and not offer.isVisible()
    assert app.window.windowTitle().startswith("●") and len(copies()) == 2
    save_as(app.press("Ctrl+S"), tmp_path / "found.mirviz")
    assert [notes(reopened(copy.read_bytes())) for copy in copies()] == [["still at work"]]


@posix_only
def test_opening_a_real_pipeline_runs_no_program_whatever_panel_shows(app, tmp_path, monkeypatch):
    for name in ("llc", "llc-22", "clang", "clang-22"):
        (tmp_path / name).write_text(f"#!/bin/sh\n: > '{tmp_path}/ran'\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    app.open(FORMAT_1 / "pipeline.mirviz", llc=str(tmp_path / "llc"), clang=str(tmp_path / "clang"))
    assert app.settle().viewpoint.step.name == "greedy" and app.window.cfg.canvas.scale == 1.25
    for action in app.window.commands.menus["Panels"].actions():
        action.trigger()
        app.settle()
    app.session.set_state(run_args="1")  # as a saved view can have it
    app.wait_until(lambda: app.viewpoint.traces)
    assert "has no run of this step" in app.viewpoint.trace.reason
    assert app.error is None and not (tmp_path / "ran").exists()
    app.press("F5")
    assert (tmp_path / "ran").exists() and len(app.session.steps) == 100
