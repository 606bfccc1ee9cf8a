"""The search box. Matches light up as they are typed; Enter goes from one to the next."""

from functools import partial

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QSizePolicy, QWidget

from mirviz.app.background.background_thread import BackgroundTask
from mirviz.app.shell.actions import Action, handle_escape
from mirviz.app.shell.window import Window
from mirviz.app.widgets.style import plain_label
from mirviz.draw.overlays.search import matches
from mirviz.view.viewpoint import Selection, Viewpoint


class SearchBox(QLineEdit):
    def __init__(self, window: Window) -> None:
        super().__init__(placeholderText="Search the code", clearButtonEnabled=True)
        self.setMaximumWidth(250)
        self.setToolTip("Find text, a register (%3), a block (bb.7), a line (bb.7:2) or LLVM's number for one (596B)")
        self._window, self._session = window, window.session
        self.count = plain_label(role="muted")
        self.count.setContentsMargins(0, 0, 6, 0)
        self._counter, self._visitor = BackgroundTask(self), BackgroundTask(self)
        self._typing = QTimer(self, singleShot=True, interval=120)
        self._typing.timeout.connect(self._apply)
        self.textChanged.connect(lambda: self._typing.start())
        self._session.changed.connect(self._show_count)
        self._session.opened.connect(lambda: None if self._session.is_rerun else self.clear())

    def begin(self) -> None:
        self._window.commands.focus_field(self)
        self.selectAll()

    def visit(self, distance: int) -> None:
        self._apply()
        if not (asked := self._session.viewpoint):
            return

        def go(found: tuple[Selection, ...]) -> None:
            if found and (now := self._session.viewpoint) and now.function is asked.function:
                position = _position(found, now)
                start = (-1 if distance > 0 else 0) if position is None else position
                self._session.select(found[(start + distance) % len(found)], reveal=True)

        self._visitor.run(asked.function, partial(matches, asked.function, asked.search, asked.exact), go)

    def event(self, event: QEvent) -> bool:
        return handle_escape(event, self._leave) or super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.visit(-1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1)
        else:
            super().keyPressEvent(event)

    def _leave(self) -> None:
        self.clear()
        self._window.cfg.canvas.setFocus()

    def _apply(self) -> None:
        if self._session.viewpoint and self._session.viewpoint.search != self.text():
            self._session.update(search=self.text())

    def _show_count(self) -> None:
        viewpoint = self._session.viewpoint
        if viewpoint and viewpoint.search.strip():
            self._counter.run(viewpoint.function, partial(_count, viewpoint), self.count.setText)
        else:
            self._counter.cancel()
            self.count.clear()


def _position(found: tuple[Selection, ...], viewpoint: Viewpoint) -> int | None:
    here = viewpoint.selection.block, viewpoint.selection.instruction
    return next((index for index, each in enumerate(found) if (each.block, each.instruction) == here), None)


def _count(viewpoint: Viewpoint) -> str:
    found = matches(viewpoint.function, viewpoint.search, viewpoint.exact)
    position = _position(found, viewpoint)
    return f"{len(found):,} found" if position is None else f"{position + 1} of {len(found):,}"


def install(window: Window) -> None:
    box, gap = SearchBox(window), QWidget()
    gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
    for widget in (gap, box.count, box):
        window.commands.add_widget("search", widget)
    window.commands.add(
        Action("Edit", "Search", "Ctrl+F | /", box.begin),
        Action("Edit", "Next match", "F3", lambda: box.visit(1)),
        Action("Edit", "Previous match", "Shift+F3", lambda: box.visit(-1)),
    )
