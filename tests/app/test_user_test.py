"""The window searches for a miscompile with a command that the user types."""

from zipfile import ZipFile

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QInputDialog, QLineEdit

from tests.app.test_problems import save_as
from tests.support import tools
from tests.support.cases import CASES


def type_command(app, command):
    app.press("Ctrl+F9")
    field = next(each for each in app.window.findChildren(QInputDialog) if each.isVisible()).findChild(QLineEdit)
    QTest.keyClicks(field, command)
    QTest.keyClick(field, Qt.Key.Key_Return)
    app.window.activateWindow()
    app.wait_until(lambda: QApplication.activeWindow() is app.window)
    app.settle()


def test_a_typed_test_leads_to_the_function_and_pass_and_is_not_saved(app, tmp_path):
    path = tmp_path / "two.ll"
    path.write_text((CASES / "rounding.ll").read_text() + "define i32 @spare(i32 %x) {\n  ret i32 %x\n}\n")
    app.open(path, "spare", llc=tools.tool("llc-16")).settle()
    link = f"clang-22 {CASES}/rounding-main.c {{}} -lm -o {tmp_path}/rounding"
    type_command(app, f"{link} && {tmp_path}/rounding | grep -x 5.55111e-17")
    app.wait_until(lambda: app.viewpoint.step.problems)
    assert (app.viewpoint.function.name, app.viewpoint.step.name) == ("gap", "machine-cse")

    save_as(app, "F9", tmp_path / "out.mir")
    app.wait_until((tmp_path / "out.mir").exists)
    assert "machine-cse miscompiles gap here too" in (tmp_path / "out.mir").read_text()

    save_as(app, "Ctrl+S", tmp_path / "saved.mirviz")
    app.wait_until((tmp_path / "saved.mirviz").exists)
    with ZipFile(tmp_path / "saved.mirviz") as saved:
        assert not any(b"rounding-main" in saved.read(name) for name in saved.namelist())
