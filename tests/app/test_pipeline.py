"""Choosing what is run, and running it again when something changes."""

import os
import shlex

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QToolButton

from mirviz.app.features.lit_test.run_line_offer import RunLineOffer
from mirviz.app.features.opening.files import open_input
from mirviz.app.features.pipeline.file_watcher import FileWatcher
from mirviz.app.features.pipeline.run_bar import RunBar
from mirviz.app.features.pipeline.unused_options import UnusedOptionsLine
from mirviz.app.features.stepping.pass_list import PassList
from mirviz.files import SAMPLES
from mirviz.processes import join_command, split_command
from mirviz.project.project import Project
from mirviz.sources import Input, Language, Options
from tests.support.tools import posix_only, tool, write_llc

IR = """target triple = "x86_64-linux-gnu"
define i32 @first(i32 %a) {
  ret i32 %a
}
define i32 @second(i32 %a, i32 %b) {
  %product = mul i32 %a, %b
  %sum = add i32 %product, 1234
  ret i32 %sum
}
"""


def names(app):
    return [step.name for step in app.session.steps]


def code(app):
    return "\n".join(line.text for line in app.viewpoint.function.instructions())


def retype(app, line, text):
    app.click_point(line)
    line.selectAll()
    QTest.keyClicks(line, text)
    QTest.keyClick(QApplication.activePopupWidget() or line, Qt.Key.Key_Return)
    return app.settle()


def look(app):
    """As many looks as it takes to find the files still."""
    for _ in range(3):
        app.window.findChild(FileWatcher).poll()
    return app.settle()


def test_target_level_and_flags_are_chosen_in_the_bar(app, tmp_path):
    (path := tmp_path / "two words.ll").write_text(IR)
    app.open(path, "second", "finalize-isel", llc=tool("llc-22"))
    bar = app.window.findChild(RunBar)
    assert bar.isVisible() and "greedy" in names(app) and str(path) in split_command(bar.command.text())

    bar.fields.level.setFocus()
    app.press("Down")
    assert "regallocfast" in names(app) and "-O0" in bar.command.text() and app.viewpoint.step.name == "finalize-isel"

    retype(app, bar.fields.target_line, "aarch64")
    retype(app, bar.fields.flags, "-global-isel")
    assert names(app)[0] == "irtranslator" and app.viewpoint.function.target.name == "aarch64"
    assert app.viewpoint.function.name == "second"

    steps = app.session.steps
    retype(app, bar.fields.flags, "-no-such-flag")
    assert "Unknown command line argument" in app.error and app.session.steps is steps
    retype(app, bar.fields.flags, "'unclosed")
    assert "closing quotation" in app.error and bar.fields.flags.text() == "'unclosed"
    QTest.keyClick(bar.fields.flags, Qt.Key.Key_Escape)
    assert bar.fields.flags.text() == "-global-isel"


def test_passes_are_edited_with_completion_and_mix_both_kinds(app, qtbot):
    app.open(SAMPLES / "if-conversion.aarch64.mir", llc=tool("llc-22")).press("Ctrl+L")
    line = app.window.findChild(RunBar).fields.passes
    assert line.hasFocus() and line.text() == ", ".join(names(app)[1:])

    line.selectAll()
    QTest.keyClicks(line, "early-ifc")
    popup = line.words.popup()
    qtbot.waitUntil(popup.isVisible, timeout=60_000)  # llc is asked which passes it has
    offered = line.words.model().stringList()
    assert "llc:aarch64-ccmp" in offered and "llc:x86-cmov-conversion" not in offered
    assert "llc:regallocpbqp" not in offered  # llc-22 -run-pass=regallocpbqp: "is not registered"
    QTest.keyClick(popup, Qt.Key.Key_Down)
    QTest.keyClick(popup, Qt.Key.Key_Return)
    assert line.text() == "llc:early-ifcvt" and not app.session.is_loading
    QTest.keyClicks(line, ", llc:machine-cse csel-fold")
    QTest.keyClick(popup, Qt.Key.Key_Return)
    app.settle()
    assert names(app) == ["input", "early-ifcvt", "machine-cse", "csel-fold"]
    assert "csel-folded" in [event.kind for event in app.session.steps[-1].events]

    retype(app, line, "licm")
    assert "llc:licm" in app.error and len(names(app)) == 4


def test_a_run_line_is_offered_and_not_run_unasked(app, tmp_path):
    llc = write_llc(tmp_path / "llc")
    text = (SAMPLES / "if-conversion.aarch64.mir").read_text()
    offer = app.window.findChild(RunLineOffer)
    assert not app.open_text(text).window.findChild(RunLineOffer).isVisible()

    app.open_text(text.replace("-run-pass=none", "-load=plugin.so -run-pass=early-ifcvt"), llc=str(llc))
    assert offer.isVisible() and "-run-pass=early-ifcvt" in offer.choice.currentText()
    assert not any(word in (tmp_path / "llc.runs").read_text() for word in ("early-ifcvt", "plugin"))
    app.click_point(offer.button)
    assert names(app) == ["input", "early-ifcvt"] and not offer.button.isEnabled()
    assert "plugin" not in shlex.join(app.session.opening.command)


def test_setting_llc_opens_the_file_that_wanted_it(app, tmp_path, monkeypatch):
    llc = write_llc(tmp_path / "my-llc")
    (path := tmp_path / "f.ll").write_text(IR)
    monkeypatch.setenv("PATH", str(tmp_path / "nothing"))
    assert "apt install llvm" in app.open(path, passes=("llc:machine-cse",)).error

    app.press("Ctrl+,")
    dialog = QApplication.activeModalWidget()
    retype(app, dialog.tools["llc"].line, str(tmp_path / "missing"))
    assert dialog.isVisible() and "not a program" in dialog.problem.text()
    retype(app, dialog.tools["llc"].line, str(llc))
    assert app.error is None and app.session.opening.command[0] == app.window.settings.value("tools/llc") == str(llc)


def test_edit_build_look(app, tmp_path):
    llc, path = write_llc(tmp_path / "llc"), tmp_path / "f.ll"
    path.write_text(IR)
    app.open(path, "second", "twoaddressinstruction", llc=str(llc)).press("X", "+")
    canvas = app.window.cfg.canvas
    view = canvas.scale, canvas.origin

    (draft := tmp_path / "draft").write_text(IR.replace("1234", "4321"))
    draft.replace(path)  # as editors save
    look(app)
    assert "4321" in code(app) and app.viewpoint.exact and (canvas.scale, canvas.origin) == view
    assert (app.viewpoint.function.name, app.viewpoint.step.name) == ("second", "twoaddressinstruction")

    # A build deletes the program, and writes the new one bit by bit.
    steps = app.session.steps
    llc.unlink()
    assert look(app).session.steps is steps
    for size in range(1, 6):
        llc.write_text("#" * size)
        app.window.findChild(FileWatcher).poll()
        assert not app.session.is_loading
    write_llc(llc, "-regalloc=basic")
    assert "regallocbasic" in names(look(app)) and app.viewpoint.step.name == "twoaddressinstruction"

    steps = app.session.steps
    path.write_text("define nonsense")
    assert "expected" in look(app).error and app.session.steps is steps
    path.unlink()
    look(app)
    notices = [label.text() for label in app.window.findChildren(type(app.window.banner.message)) if label.isVisible()]
    assert any(f"{path} is gone" in text for text in notices) and app.session.steps is steps

    app.press("Ctrl+R")
    path.write_text(IR)
    assert look(app).session.steps is steps
    assert "1234" in code(look(app.press("Ctrl+R"))) and app.error is None


def test_a_file_that_will_not_open_can_be_given_flags_or_be_mended(app, tmp_path):
    (tmp_path / "include").mkdir()
    (header := tmp_path / "include" / "size.h").write_text("#define SIZE 1234\n")
    (path := tmp_path / "f.c").write_text('#include "size.h"\nint f(int a) { return a + SIZE }\n')
    assert "size.h" in app.open(path, clang=tool("clang-22"), target="x86-64", passes=("dce",)).error
    retype(app, app.window.findChild(RunBar).fields.flags, join_command([f"-I{header.parent}"]))
    assert "expected ';'" in app.error
    path.write_text(path.read_text().replace("SIZE }", "SIZE; }"))
    assert "1234" in code(look(app)) and app.error is None

    header.write_text("#define SIZE 4321\n")
    assert "4321" in code(app.press("F5"))


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="no pipes with names")  # noqa: PTH112
@posix_only
def test_a_pipe_is_read_once_and_not_watched():
    reading, writing = os.pipe()
    os.write(writing, (SAMPLES / "select-fold.x86.mir").read_bytes())
    os.close(writing)
    opened = next(Project(Input(f"/dev/fd/{reading}")).stream(Options(), None))
    os.close(reading)
    assert opened.language is Language.MIR and opened.first.function.blocks and not opened.stamps


def test_a_pass_that_touches_only_debug_lines_is_listed_as_such(app):
    tool("clang-22")
    app.open_text("int f(int a, int b) { int c = a * b; return c + a; }", "f.c", flags=("-g",))
    effects = {line.name: line.effect for line in app.window.findChild(PassList).lines}
    assert effects["livedebugvars"] == "debug only" != effects["virtregrewriter"]


def test_the_own_llc_of_the_settings_compiles_c(app, tmp_path):
    (path := tmp_path / "f.c").write_text("int f(int a) { return a - 4 > 9 ? a : 0; }")
    app.window.settings.setValue("tools/llc", tool("llc-16"))
    open_input(app.window, Input(str(path)))
    assert app.settle().session.opening.command[0] == tool("llc-16")
    open_input(app.window, Input(str(SAMPLES / "logs/fibonacci.aarch64.log")))
    assert not app.settle().window.findChild(UnusedOptionsLine).isVisible()


def test_options_without_effect_are_named_over_the_graph(app, tmp_path):
    (path := tmp_path / "test.ll").write_text(f"; RUN: llc -debug-only=isel < %s\n{IR}")
    line = app.open(path, clang=tool("clang-22")).window.findChild(UnusedOptionsLine)
    assert line.isVisible() and "--clang" in line.text.text() and "-debug-only=isel" in line.text.text()
    app.click_point(line.findChild(QToolButton))
    assert not line.isVisible()
