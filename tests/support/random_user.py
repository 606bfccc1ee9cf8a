"""A user who does seeded random things to the window: its files, actions, docks, controls, lessons and exports."""

import random

from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QDialog,
    QLineEdit,
    QTabBar,
)

from mirviz.app.features.command_palette import CommandPalette
from mirviz.app.features.exporting.dialog import ExportDialog
from mirviz.app.features.lessons.player import LessonPlayer
from mirviz.app.features.opening.gallery import samples
from mirviz.app.shell.layouts import LAYOUTS
from mirviz.app.widgets.canvas import Canvas
from mirviz.files import SAMPLES

_AWKWARD = (
    "name: empty\n",
    "bb.0:\n",
    "bb.0:\n  %0 = PHI %1, %bb.0, 3\n  COPY\n  JMP %bb.0\nbb.7:\n  $q = X %stack.9\n",
    "graph { K = 2; a -- b -- c -- a; c -- d [style=dashed] }",
    "loop:\n  goto loop\n",
)
_TYPED = ("", "3", "84,36", "i, n", "a=r1 b=spill", "bb.1", "%1", "1..4", "<b>&", "-1")
_CONTROLS = (QAbstractButton, QComboBox, QAbstractSpinBox, QAbstractSlider, QLineEdit, QTabBar)
_LEFT = Qt.MouseButton.LeftButton


class RandomUser:
    def __init__(self, app, seed):
        self.app, self.window, self.dice = app, app.window, random.Random(seed)
        self._actions = {action: row for action, row in self.window.commands.rows.items() if row.text != "Quit"}
        self._in_use = None
        self._doorman = QTimer(self.window, interval=150)  # some dialogs run their own event loop
        self._doorman.timeout.connect(self.dismiss_others)
        self._doorman.start()

    def act(self):
        weights = {
            self.open_file: 3,
            self.take_lesson: 2,
            self.go_to_step: 8,
            self.step_within_pass: 5,
            self.click: 25,
            self.use_control: 12,
            self.arrange: 6,
            self.use_palette: 3,
            self.export: 1,
            self.trigger: 35,
        }
        self.app.session.may_leave.clear()
        (self.dice.choices([*weights], [*weights.values()])[0] if self.app.viewpoint else self.open_file)()
        QTest.qWait(self.dice.choice([0, 0, 20]))
        assert "mirviz itself failed" not in (self.app.error or "")

    def dismiss_others(self):
        for widget in QApplication.topLevelWidgets():
            is_own = widget in (self.window, self._in_use, *self.window.dock_area.docks.values())
            if widget.isVisible() and not is_own:
                widget.reject() if isinstance(widget, QDialog) else widget.close()

    def open_file(self):
        if self.dice.random() < 0.2:
            self.app.open_text(self.dice.choice(_AWKWARD), "pasted")
        else:
            self.app.session.open(self.dice.choice(samples()).request)
            self.app.settle() if self.dice.random() < 0.7 else None

    def take_lesson(self):
        player = self.window.findChild(LessonPlayer)
        lessons = [SAMPLES / "homework/homework.lesson"] * 4 + sorted(SAMPLES.glob("lessons/*.lesson"))
        player.open(self.dice.choice(lessons))
        for _ in range(self.dice.randrange(6)):
            self.app.settle()
            if player.progress and player.progress.page.question:
                player.answer(self.dice.choice(_TYPED))
            if player.can_turn(1):
                player.turn_by(1)

    def go_to_step(self):
        self.app.session.go_to(self.dice.randrange(len(self.app.session.steps)))

    def step_within_pass(self):
        if stepped := [index for index, step in enumerate(self.app.session.steps) if step.decisions]:
            self.app.session.go_to(self.dice.choice(stepped))
        for key in self.dice.choices("..,><", k=4):
            next(action for action in self._actions if QKeySequence(key) in action.shortcuts()).trigger()

    def click(self):
        views = [view.viewport() for view in self.window.findChildren(QAbstractItemView) if view.isVisible()]
        canvases = [canvas for canvas in self.window.findChildren(Canvas) if canvas.isVisible()]
        self._click(self.dice.choice([*views, *canvases, *[self.window.cfg.canvas] * 4]))

    def _click(self, widget):
        point = QPoint(*(round(self.dice.triangular(0, size)) for size in (widget.width(), widget.height())))
        self.dice.choice([QTest.mouseClick] * 4 + [QTest.mouseDClick])(widget, _LEFT, pos=point)

    def use_control(self, parent=None):
        parent = parent or self.window.dock_area
        found = [each for kind in _CONTROLS for each in parent.findChildren(kind)]
        if not (usable := [each for each in found if each.isVisible() and each.isEnabled()]):
            return
        if isinstance(control := self.dice.choice(usable), QAbstractButton | QTabBar):
            self._click(control)
        elif isinstance(control, QLineEdit):
            control.selectAll()
            QTest.keyClicks(control, self.dice.choice(_TYPED))
            QTest.keyClick(control, Qt.Key.Key_Tab if parent is not self.window.dock_area else Qt.Key.Key_Return)
        else:
            QTest.keyClick(control, self.dice.choice([Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_End]))

    def arrange(self):
        area = self.window.dock_area
        dock = self.dice.choice(area.open_docks or [None])
        layouts = [action for action, row in self._actions.items() if row.text.split()[0] in LAYOUTS]
        changes = [
            lambda: self.dice.choice(layouts).trigger(),
            lambda: self.window.resize(*self.dice.choice([(1366, 768), (900, 600), (1920, 1080)])),
            lambda: dock and area.toggle_enlarged(dock),
            lambda: dock and area.close_dock(dock),
            lambda: dock and dock.setFloating(not dock.isFloating()),
        ]
        self.dice.choice(changes)()

    def use_palette(self):
        palette = CommandPalette(self.window, self.app.session, self.window.commands)
        QTest.keyClicks(palette.words, self.dice.choice(["spill", "step", "dark", "layout", "panel", "show", "zz"]))
        for key in (*[Qt.Key.Key_Down] * self.dice.randrange(3), Qt.Key.Key_Return):
            QTest.keyClick(palette.words, key)

    def export(self):
        self.app.settle()
        self.dismiss_others()
        next(action for action, row in self._actions.items() if row.text == "Export…").trigger()
        if dialog := next((each for each in self.window.findChildren(ExportDialog) if each.isVisible()), None):
            self._in_use = dialog
            for _ in range(3):
                for _ in range(4):
                    self.use_control(dialog.form)
                self.app.wait_until(lambda: dialog.is_idle)
                assert "mirviz itself failed" not in dialog.remarks.text(), dialog.command.toPlainText()
            self._in_use = None
            dialog.reject()

    def trigger(self):
        self.dice.choice(list(self._actions)).trigger()
