"""Seeded random keys, clicks and files. pytest-qt fails a test on any exception in the event loop."""

import gc
import os
import random

import psutil
import pytest
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractItemView, QApplication, QDialog, QMenu

from mirviz.app.features.opening.gallery import samples
from mirviz.app.widgets.canvas import Canvas
from mirviz.mir import Function

ACTIONS = int(os.environ.get("MIRVIZ_RANDOM_ACTIONS", 400))
SEEDS = range(int(os.environ.get("MIRVIZ_RANDOM_SEEDS", 2)))
AWKWARD = (
    "name: empty\n",
    "bb.0:\n",
    "bb.0:\n  %0 = PHI %1, %bb.0, 3\n  COPY\n  JMP %bb.0\nbb.7:\n  $q = X %stack.9\n",
)


def dismiss_others(window):
    for widget in QApplication.topLevelWidgets():
        if widget is not window and widget.isVisible():
            widget.reject() if isinstance(widget, QDialog) else widget.close()


@pytest.mark.parametrize("seed", SEEDS)
def test_random_use_raises_nothing(app, seed, monkeypatch):
    if seed % 2:  # as for a very large function, with answers that come late
        monkeypatch.setattr("mirviz.app.background.background_thread._VERY_LARGE", 0)
    dice, window = random.Random(seed), app.window
    doorman = QTimer(window, interval=150)  # some dialogs run their own event loop
    doorman.timeout.connect(lambda: dismiss_others(window))
    doorman.start()
    actions = [action for action, row in window.commands.rows.items() if row.text != "Quit"]
    for _ in range(ACTIONS):
        app.session.may_leave.clear()
        roll = dice.random()
        if roll < 0.025 or not app.viewpoint:
            app.session.open(dice.choice(samples()).request)
            app.settle() if dice.random() < 0.7 else None
        elif roll < 0.03:
            app.open_text(dice.choice(AWKWARD))
        elif roll < 0.15:
            app.session.go_to(dice.randrange(len(app.session.steps)))
        elif roll < 0.5:
            views = [view.viewport() for view in window.findChildren(QAbstractItemView) if view.isVisible()]
            canvases = [canvas for canvas in window.findChildren(Canvas) if canvas.isVisible()]
            widget = dice.choice([*views, *canvases, *[window.cfg.canvas] * 4])
            point = QPoint(*(round(dice.triangular(0, size)) for size in (widget.width(), widget.height())))
            dice.choice([QTest.mouseClick] * 4 + [QTest.mouseDClick])(widget, Qt.MouseButton.LeftButton, pos=point)
        else:
            dice.choice(actions).trigger()
        QTest.qWait(dice.choice([0, 0, 20]))
        assert "mirviz itself failed" not in (app.error or "")
    app.settle()
    dismiss_others(window)
    assert not any(menu.isVisible() for menu in window.findChildren(QMenu)) and app.viewpoint


def test_memory_stays_flat_over_many_steps_and_files(app):
    requests = [
        sample.request
        for sample in samples()
        if sample.file.endswith("x86.mir") and "llc:" not in (sample.passes or "")
    ]

    def after(files):
        for number in range(files):
            app.session.open(requests[number % len(requests)])
            app.wait_until(lambda: app.session.jobs.is_idle)
            for step in range(10):
                app.session.go_to(step % len(app.session.steps))
                app.window.cfg.canvas.repaint()
        app.settle()
        gc.collect()
        return psutil.Process().memory_info().rss / 2**20, sum(type(each) is Function for each in gc.get_objects())

    (megabytes, functions), (later_megabytes, later_functions) = after(30), after(100)
    assert later_megabytes - megabytes < 20 and later_functions - functions < 100
