"""Show the table of all functions in place of the graph and its panels. A file with many functions opens on it."""

from functools import cached_property

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction

from mirviz.app.background.jobs import Cancelled
from mirviz.app.features.module_table.function_table import MANY_FUNCTIONS
from mirviz.app.features.module_table.page import ModulePage
from mirviz.app.session import TimelineChange
from mirviz.app.shell.actions import Action
from mirviz.app.shell.window import Window

TITLE = "All functions"
#: An action of one of these menus is about the function, so it brings the function back into view.
_FUNCTION_MENUS = ("Edit", "Overlays", "Go", "Panels")


class ModuleTable(QObject):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window, self._session = window, window.session
        self._pages = window.pages
        #: The table is on show because the file was opened, and not because the user asked for it.
        self._is_unasked = False
        self._session.opened.connect(self._opened)
        self._session.failed.connect(self._failed)
        self._session.completed.connect(self._completed)
        self._session.reveal_requested.connect(self.leave)
        for menu in _FUNCTION_MENUS:
            window.commands.menus[menu].triggered.connect(self._triggered)

    @cached_property
    def page(self) -> ModulePage:
        page = ModulePage(self._session)
        page.chosen.connect(self._open)
        page.compile_failed.connect(lambda: self.leave() if self._is_unasked else None)
        self._pages.addWidget(page)
        return page

    @property
    def is_shown(self) -> bool:
        return isinstance(self._pages.currentWidget(), ModulePage)

    def toggle(self) -> None:
        self.leave() if self.is_shown else self._show(is_unasked=False)

    def leave(self) -> None:
        if self.is_shown:
            self._pages.setCurrentIndex(0)
            self._window.cfg.canvas.setFocus()
            self._window.commands.refresh(self._session.theme)

    def _show(self, is_unasked: bool) -> None:
        self._is_unasked = is_unasked
        self.page.fill()
        self._pages.setCurrentWidget(self.page)
        self.page.setFocus()
        self._window.commands.refresh(self._session.theme)

    def _open(self, name: str) -> None:
        self.leave()
        if not (self._session.opening and self._session.opening.function == name):
            self._session.open_function(name)

    def _opened(self) -> None:
        session, asked = self._session, self._session.attempted
        assert session.opening
        if self._pages.findChild(ModulePage) and session.change is not TimelineChange.FUNCTION:
            self.page.forget()
        names_nothing = asked and not (asked.function or asked.step or asked.options.run or session.opening.saved)
        if session.change is TimelineChange.INPUT and names_nothing and len(session.entries) >= MANY_FUNCTIONS:
            self._show(is_unasked=True)
        elif session.is_rerun and self.is_shown:
            self.page.fill()
        else:
            self.leave()

    def _failed(self, error: Exception) -> None:
        if not isinstance(error, Cancelled):  # the banner is above the graph
            self.leave()

    def _completed(self) -> None:
        if self._is_unasked and any(step.stopped or step.problems for step in self._session.steps):
            self.leave()

    def _triggered(self, action: QAction) -> None:
        if action.text() != TITLE:
            self.leave()


def install(window: Window) -> None:
    table, session = ModuleTable(window), window.session
    window.commands.add(
        Action(
            "Go",
            TITLE,
            "Ctrl+Shift+P",
            table.toggle,
            lambda: table.is_shown,
            lambda: bool(session.opening),
            "file",
            may_reveal=True,
        )
    )
