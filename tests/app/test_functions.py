"""Choosing a function, by keys."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from mirviz.app.features.opening.function_picker import FunctionPicker

NAMES = ["open", "insert_row", "insert", "delete", "close"]
MODULE = "".join(f"---\nname: {name}\nbody: |\n  bb.0:\n    RET 0\n" for name in NAMES)


@pytest.fixture
def picker(app):
    return app.open_text(MODULE).window.findChild(FunctionPicker)


def press(app, *keys):
    """The list of matches has the keys while it is up."""
    for key in keys:
        QTest.keyClick(QApplication.activePopupWidget() or QApplication.focusWidget(), key)
    return app.settle()


@pytest.mark.parametrize(("typed", "found"), [("insert", "insert"), ("SERT", "insert_row"), ("lete", "delete")])
def test_enter_opens_the_function_of_that_name_or_the_first_that_matches(app, picker, typed, found):
    press(app.press("Ctrl+P").type(typed), Qt.Key.Key_Return)
    assert app.viewpoint.function.name == picker.currentText() == found
    assert app.window.cfg.canvas.hasFocus()


def test_a_match_can_be_chosen_from_the_list(app, picker):
    press(app.press("Ctrl+P").type("sert"), Qt.Key.Key_Down, Qt.Key.Key_Down, Qt.Key.Key_Return)
    assert app.viewpoint.function.name == picker.currentText() == "insert"


def test_the_box_never_goes_on_naming_another_function(app, picker):
    press(app.press("Ctrl+P").type("nothing"), Qt.Key.Key_Return)
    assert "No function" in app.window.status.currentMessage()
    assert press(app, Qt.Key.Key_Escape).viewpoint.function.name == picker.currentText() == "open"
    press(app.press("Ctrl+P").type("clo"), Qt.Key.Key_Escape)
    assert picker.currentText() == "open" and app.window.focusWidget() is app.window.cfg.canvas


def test_no_press_is_lost_while_a_function_loads(app, picker):
    assert app.press("]", "]", "]").viewpoint.function.name == picker.currentText() == NAMES[3]


def test_what_failed_while_the_file_was_away_clears_when_it_is_back(app, tmp_path):
    (file := tmp_path / "m.mir").write_text(MODULE)
    app.open(file)
    away = file.rename(tmp_path / "away")
    assert "cannot be read" in app.press("]").error
    away.rename(file)
    app.wait_until(lambda: not app.error, 30)
