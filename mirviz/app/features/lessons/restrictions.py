"""Keep the window to what a page allows while its solution is hidden or its hints are off.

`lessons.hiding` has already cut the solution out of the timeline. This takes away the means of computing it again.
"""

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QAction

from mirviz.app.features.allocator.actions import HINTS, TAKE_BACK, YOUR_TURN
from mirviz.app.shell.actions import Action
from mirviz.app.shell.layouts import LESSON
from mirviz.app.shell.window import Window
from mirviz.app.widgets.canvas import Canvas
from mirviz.lessons.hiding import PLAIN_PANELS, PageView
from mirviz.lessons.model import LessonPage
from mirviz.lessons.questions.colouring import ColouringQuestion

#: These menus only move about, annotate or leave. Their actions stay, except those that say otherwise.
_OPEN_MENUS = ("File", "Edit", "View", "Go", "Help")


class Restrictions(QObject):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window, self._session = window, window.session
        self._view: PageView | None = None
        self._hidden: list[QAction] = []
        self._session.changed.connect(self._enforce)

    def apply(self, page: LessonPage, view: PageView) -> None:
        self.lift()
        window, rows = self._window, self._window.commands.rows
        barred = {action for action, row in rows.items() if row.text in HINTS and not page.hints}
        if view.is_restricted:
            self._view, self._session.hides_solution = view, True
            panels = {LESSON, *PLAIN_PANELS, *view.panels}
            window.dock_area.keep_closed(window.dock_area.docks.keys() - panels)
            barred |= {action for action, row in rows.items() if not _is_allowed(row, page, panels)}
            for canvas in (window.cfg.canvas, *(c for t in view.panels for c in window.panel(t).findChildren(Canvas))):
                canvas.installEventFilter(self)
            self._enforce()
        self._hidden = [action for action in barred if action.isVisible()]
        for action in self._hidden:
            action.setVisible(False)
        window.commands.refresh(self._session.theme)

    def lift(self) -> None:
        for action in self._hidden:
            action.setVisible(True)
        self._view, self._hidden, self._session.hides_solution = None, [], False
        self._window.dock_area.keep_closed(())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Drop the tooltips, which tell of spill costs and of what is live. A bare graph's costs are given."""
        view = self._view if event.type() == QEvent.Type.ToolTip else None
        return view is not None and not view.timeline.viewpoint.function.is_bare_graph

    def _enforce(self) -> None:
        """Undo an overlay that a link has switched on, and stay inside a step whose end has been cut off."""
        if self._view and (viewpoint := self._session.viewpoint):
            allowed, step = self._view.timeline.viewpoint, viewpoint.step
            if not viewpoint.overlays <= allowed.overlays:
                self._session.update(overlays=viewpoint.overlays & allowed.overlays)
            elif viewpoint.decision is None and allowed.decision is not None and step.decisions and not step.allocation:
                self._session.set_state(decision=len(step.decisions) - 1)


def _is_allowed(row: Action, page: LessonPage, panels: set[str]) -> bool:
    if row.text in (YOUR_TURN, TAKE_BACK):
        return page.question is None or isinstance(page.question, ColouringQuestion)
    if row.menu == "Panels":
        return row.text in panels
    return row.menu in _OPEN_MENUS and not row.may_reveal
