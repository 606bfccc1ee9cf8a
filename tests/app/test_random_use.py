"""Seeded random keys, clicks and files. pytest-qt fails a test on any exception in the event loop."""

import gc
import os
from collections import Counter

import psutil
import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication, QMenu

from mirviz.app.features.lessons.player import LessonPlayer
from mirviz.app.features.opening.gallery import samples
from mirviz.files import SAMPLES
from mirviz.mir import Function
from tests.support.random_user import RandomUser

ACTIONS = int(os.environ.get("MIRVIZ_RANDOM_ACTIONS", 400))
ROUNDS = max(2, ACTIONS // 200)
SEEDS = range(int(os.environ.get("MIRVIZ_RANDOM_SEEDS", 2)))
#: Qt keeps one of these empty widgets each time that a dock is closed.
SEPARATOR = "qt_qmainwindow_extended_splitter"


def at_rest(app, user):
    """Return to one state, and count what is alive there: widgets, functions and megabytes."""
    app.settle()
    user.dismiss_others()
    app.session.may_leave.clear()
    app.window.findChild(LessonPlayer).close()
    app.open(SAMPLES / "exercise.tac")
    for title in app.window.dock_area.docks:  # a panel is made when it is first needed
        app.window.panel(title)
    app.window.layouts.reset()
    app.settle()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    widgets = Counter(type(each).__name__ for each in QApplication.allWidgets() if each.objectName() != SEPARATOR)
    return widgets, sum(type(each) is Function for each in gc.get_objects()), psutil.Process().memory_info().rss >> 20


@pytest.mark.parametrize("seed", SEEDS)
def test_random_use_raises_nothing_and_leaks_nothing(app, seed, monkeypatch):
    if seed % 2:  # as for a very large function, with answers that come late
        monkeypatch.setattr("mirviz.app.background.background_thread._VERY_LARGE", 0)
    user, counts = RandomUser(app, seed), []
    for _ in range(ROUNDS):
        for _ in range(ACTIONS // ROUNDS):
            user.act()
        counts.append(at_rest(app, user))
        print(counts[-1][0].total(), "widgets,", counts[-1][1], "functions,", counts[-1][2], "MB")
    assert not any(menu.isVisible() for menu in app.window.findChildren(QMenu)) and app.viewpoint
    middle = counts[ROUNDS // 2 - 1]  # by then, most pages that are made on demand exist
    (widgets, functions, megabytes), (later_widgets, later_functions, later_megabytes) = middle, counts[-1]
    assert (later_widgets - widgets).total() < 60, later_widgets - widgets
    assert later_functions - functions < 200 and later_megabytes - megabytes < 100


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
