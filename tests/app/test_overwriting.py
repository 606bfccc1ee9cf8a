"""The window writes over no file that it has open, and asks about one that someone else has changed."""

import json

import pytest
from PySide6.QtWidgets import QFileDialog, QMessageBox

from mirviz.app.features.comparing.window import SideBySide
from mirviz.app.features.exporting.dialog import ExportDialog
from mirviz.app.features.opening.files import open_input
from mirviz.app.features.saving.actions import saving_of
from mirviz.app.features.table import FEATURES
from mirviz.app.shell.window import Window
from mirviz.project.opening import Request
from mirviz.sources import Input
from tests.app.test_saving import add_note, back_to_window, notes, rest, showing
from tests.support.driver import Driver
from tests.support.tools import posix_only, tool
from tests.support.workspaces import LOOP, reopened, saved


def choose(app, text):
    box = showing(app, QMessageBox)
    app.click_point(next(button for button in box.buttons() if button.text().replace("&", "") == text))
    return back_to_window(app)


def notes_in(path):
    return notes(reopened(path.read_bytes()))


@pytest.fixture
def workspace(tmp_path):
    (path := tmp_path / "work.mirviz").write_bytes(saved(Input("loop.mir", LOOP.encode()))[0])
    return path


def test_a_workspace_in_two_windows_loses_no_note_unasked(app, workspace):
    app.open(workspace)
    other = Driver(Window(FEATURES)).open(workspace)
    add_note(other, "theirs")
    saving_of(other.window).save()
    rest(other).window.close()
    other.window.deleteLater()

    add_note(app, "mine")
    choose(rest(app.press("Ctrl+S")), "Cancel")
    assert notes_in(workspace) == ["theirs"] and app.window.windowTitle().startswith("●")
    choose(rest(app.press("Ctrl+S")), "Keep both")
    copy = workspace.with_name("work-2.mirviz")
    assert (notes_in(workspace), notes_in(copy)) == (["theirs"], ["mine"])

    add_note(app, "more")
    rest(app.press("Ctrl+S", "Ctrl+S"))
    assert not showing(app, QMessageBox) and notes_in(copy) == ["mine", "more"]
    copy.write_bytes(workspace.read_bytes())
    choose(rest(app.press("Ctrl+S")), "Replace")
    assert notes_in(copy) == ["mine", "more"]


@posix_only
def test_a_figure_does_not_replace_the_open_workspace(app, workspace):
    before = workspace.read_bytes()
    (link := workspace.with_name("figure.svg")).symlink_to(workspace)
    dialog = showing(app.open(workspace).press("Ctrl+E"), ExportDialog)
    app.wait_until(lambda: dialog.is_idle)
    app.click_point(dialog.save)
    showing(app, QFileDialog).fileSelected.emit(str(link))
    assert "is the input" in dialog.remarks.text() and workspace.read_bytes() == before
    dialog.close()


def test_the_editor_asks_before_it_replaces_what_another_program_wrote(app, tmp_path, monkeypatch):
    (file := tmp_path / "loop.mir").write_text(LOOP)
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(file), ""))
    editor = app.open(file).window.show_panel("Editor")
    app.settle().press("Ctrl+End").type("; mine").click_point(editor.save)
    assert file.read_text() == f"{LOOP}; mine"
    editor.text.setFocus()
    app.type(" too")
    file.write_text(f"{LOOP}; theirs")
    choose(app.click_point(editor.save), "Keep both")
    assert file.read_text().endswith("theirs") and (tmp_path / "loop-2.mir").read_text().endswith("mine too")


def test_the_files_of_a_comparison_and_a_lesson_are_not_written_over(app, tmp_path):
    a, b, c, lesson = (tmp_path / name for name in ("a.mir", "b.mir", "c.mir", "one.lesson"))
    for file in (a, b, c):
        file.write_text(LOOP)
    lesson.write_text(text := "# One\n> file a.mir\nFirst.\n---\n> file c.mir\nSecond.\n")
    open_input(app.window, Input(str(lesson)))
    app.settle().settle()
    comparison = SideBySide(app.window, app.session.request, Request(Input(str(b))), ("a", "b"))
    app.wait_until(lambda: comparison.is_idle)
    for file in (a, b, c, lesson):
        app.window.banner.hide()
        saving_of(app.window).save_to(file)
        assert "is the input" in rest(app).error
    assert [file.read_text() for file in (a, b, c, lesson)] == [LOOP, LOOP, LOOP, text]
    comparison.close()


def test_an_included_file_and_the_compile_database_are_not_written_over(app, tmp_path):
    tool("clang-22")
    (tmp_path / "inc").mkdir()
    entry = {"directory": str(tmp_path), "file": "a.c", "command": "cc -O1 -Iinc -c a.c"}
    texts = {
        tmp_path / "a.c": "#include <table>\nint f(int x) { return x * FACTOR; }\n",
        tmp_path / "inc" / "table": "#define FACTOR 5\n",
        tmp_path / "compile_commands.json": json.dumps([entry]),
    }
    for file, text in texts.items():
        file.write_text(text)
    open_input(app.window, Input(str(tmp_path / "a.c")))
    app.settle().settle()
    for file, text in texts.items():
        app.window.banner.hide()
        saving_of(app.window).save_to(file)
        assert "is the input" in rest(app).error and file.read_text() == text
