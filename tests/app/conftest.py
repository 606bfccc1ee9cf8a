import gc

import pytest
from PySide6.QtCore import QEvent, QSettings
from PySide6.QtWidgets import QApplication

from mirviz.app.features.problems.background_check import RUNS_CODE
from mirviz.app.features.table import FEATURES
from mirviz.app.shell.window import Window
from tests.support.driver import Driver


@pytest.fixture
def app(qtbot, tmp_path):
    """A driver for a fresh window. No widget may outlive it."""
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "settings"))
    gc.disable()  # as in the product: another thread must not collect a widget
    others = set(QApplication.topLevelWidgets())
    window = Window(FEATURES)
    window.settings.setValue(RUNS_CODE, False)  # it would add a second to every test that opens a file
    window.resize(1500, 920)
    with qtbot.waitActive(window):
        window.show()
        window.activateWindow()
    yield Driver(window)
    window.session.may_leave.clear()
    window.close()
    QApplication.clipboard().clear()  # offscreen, Qt would free it after Python has gone, and crash
    window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    gc.enable()
    assert [widget for widget in QApplication.topLevelWidgets() if widget not in others and widget.isVisible()] == []
