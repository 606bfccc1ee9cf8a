import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit

from mirviz.app.features.exporting.jobs import as_form_fields
from mirviz.app.features.saving.actions import saved_as, saving_of
from mirviz.export import Figure, export
from mirviz.mir.reader import Module
from mirviz.passes import Settings
from mirviz.processes import split_command
from mirviz.timeline.step import Step
from mirviz.view.markup import Markup
from mirviz.view.viewpoint import Viewpoint

COUNT = """
# RUN: llc -mtriple=aarch64 -run-pass=none -o - %s
---
name: count
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $w0, $w1
    %0:gpr32common = COPY $w0
    %1:gpr32 = COPY $w1
  bb.1:
    %2:gpr32common = PHI %0, %bb.0, %4, %bb.1
    %3:gpr32 = PHI %1, %bb.0, %3, %bb.1
    %4:gpr32common = SUBWri %2, 1, 0
    CBNZW %4, %bb.1
  bb.2:
    $w0 = COPY %3
    RET_ReallyLR implicit $w0
...
"""


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "it's a $loop.mir"
    path.write_text(COUNT)
    return path


def open_dialog(app):
    app.press("Ctrl+E")
    dialog = QApplication.activeModalWidget()
    app.wait_until(lambda: dialog.is_idle)
    return dialog


def choose(box, beginning):
    box.setFocus()
    QTest.keyClick(box, Qt.Key.Key_Home)
    for _ in range(box.findText(beginning, Qt.MatchFlag.MatchStartsWith)):
        QTest.keyClick(box, Qt.Key.Key_Down)
    assert box.currentText().startswith(beginning)


def save(app, dialog, path):
    """Gives the words of the command that the dialog copied."""
    app.wait_until(lambda: dialog.is_idle)
    app.click_point(dialog.copy_command)
    words = split_command(QApplication.clipboard().text())
    app.click_point(dialog.save)
    name = dialog.findChild(QFileDialog).findChild(QLineEdit)
    name.selectAll()
    QTest.keyClicks(name, str(path))
    QTest.keyClick(name, Qt.Key.Key_Return)
    app.wait_until(lambda: QApplication.activeModalWidget() is None)
    app.window.activateWindow()
    app.settle()
    return words


def test_the_copied_command_gives_the_bytes_that_the_dialog_wrote(app, mirviz, file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    app.open(file, settings=Settings(registers=3)).click("bb.1:1", 0).press("Right", "W")
    dialog = open_dialog(app)
    first = dialog.preview.pixmap().toImage()
    choose(dialog.form.theme, "Print")
    choose(dialog.form.part, "The loop at bb.1")
    QTest.keyClicks(dialog.form.caption, '-- it\'s "$x" & <y>')
    QTest.keyClicks(dialog.form.page_width, "84")
    assert "like 84mm" in dialog.remarks.text()
    assert not dialog.save.isEnabled()
    QTest.keyClicks(dialog.form.page_width, "mm")
    app.wait_until(lambda: dialog.is_idle)
    assert dialog.preview.pixmap().toImage() != first
    assert dialog.facts.text().startswith("84 ×")
    choose(dialog.form.before_after, "Whichever")
    QTest.keyClicks(dialog.form.page_height, "70mm")
    app.wait_until(lambda: dialog.is_idle)
    assert int(dialog.facts.text().split()[2]) <= 70
    assert not dialog.save_first_note.isVisible()
    words = save(app, dialog, tmp_path / "saved.svg")
    assert words[:3] == ["mirviz", "export", str(file)]
    assert "bb.1:1:0@input" in words
    assert mirviz(*words[1:]).exit_code == 0
    assert (tmp_path / words[-1]).read_bytes() == (tmp_path / "saved.svg").read_bytes()

    dialog = open_dialog(app)
    assert dialog.form.page_width.currentText() == "84mm"
    choose(dialog.form.format, "PDF")
    choose(dialog.form.step, "color")
    choose(dialog.form.pages, "One for each of")
    app.wait_until(lambda: dialog.is_idle)
    assert dialog.page.maximum() == len(app.session.steps[-1].decisions)
    words = save(app, dialog, tmp_path / "saved.pdf")
    assert "cfg,interference,registers" in words
    assert mirviz(*words[1:]).exit_code == 0
    assert (tmp_path / words[-1]).read_bytes() == (tmp_path / "saved.pdf").read_bytes()


def test_the_clipboard_gets_the_view_that_has_the_keyboard(app, file):
    app.open(file).press("Ctrl+Shift+E")
    clipboard = QApplication.clipboard()
    assert clipboard.image().width() > 2 * app.window.cfg.code_picture.width
    assert b"SUBWri" in clipboard.mimeData().data("image/svg+xml").data()
    app.window.show_panel("PHI web").canvas.setFocus()
    app.settle().press("Ctrl+Shift+E")
    assert b"fed by" in clipboard.mimeData().data("image/svg+xml").data()
    clipboard.clear()


def test_with_notes_the_command_reads_a_saved_workspace(app, mirviz, file, tmp_path):
    app.open(file)
    app.session.update(markup=Markup(folded=frozenset({app.viewpoint.function.blocks[1].id})))
    dialog = open_dialog(app)
    assert "workspace" in dialog.save_first_note.text()
    assert split_command(dialog.command.toPlainText())[2].endswith(".mirviz")
    app.click_point(dialog.copy_picture)
    assert b"SUBWri" not in QApplication.clipboard().mimeData().data("image/svg+xml").data()
    QApplication.clipboard().clear()
    QTest.keyClick(dialog, Qt.Key.Key_Escape)
    assert QApplication.activeModalWidget() is None

    workspace = tmp_path / "work.mirviz"
    app.window.activateWindow()
    app.settle().press("Right")
    saving_of(app.window).save_to(workspace, None)
    app.wait_until(lambda: saved_as(app.window))
    dialog = open_dialog(app.press("Right"))
    assert not dialog.save_first_note.isVisible()
    words = save(app, dialog, tmp_path / "saved.svg")
    assert words[2] == str(workspace)
    assert mirviz(*words[1:-1], tmp_path / "again.svg").exit_code == 0
    assert (tmp_path / "again.svg").read_bytes() == (tmp_path / "saved.svg").read_bytes()


def test_messages_name_the_forms_fields_and_not_the_commands_options():
    viewpoint = Viewpoint((Step("input", next(Module("bb.0:\n  RET\n").functions())),))
    figure = Figure(width="84mm")
    assert export(figure, viewpoint, "dot").remarks == ("Graphviz sizes a DOT file itself, so --width has no effect",)
    assert "so “Width” has no effect" in export(figure, viewpoint, "dot", as_form_fields).remarks[0]
    assert as_form_fields("loop", "around", "blocks") == "“Part”"
