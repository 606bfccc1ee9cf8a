"""The actions that choose a layout and enlarge or close panels, and the choice of a layout for what was opened."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QToolButton

from mirviz.app.session import TimelineChange
from mirviz.app.shell.actions import Action
from mirviz.app.shell.dock import Dock
from mirviz.app.shell.layouts import ALLOCATE, DEBUG, EXPLORE, LESSON, PRESENT
from mirviz.app.shell.window import Window

_KEYS = {EXPLORE: "Ctrl+1", ALLOCATE: "Ctrl+2", DEBUG: "Ctrl+3"}


def install(window: Window) -> None:
    session, layouts, area = window.session, window.layouts, window.dock_area
    put_away: list[str] = []

    def is_current(name: str) -> bool:
        return layouts.current == name

    def fit_input() -> None:
        if session.change is TimelineChange.INPUT and layouts.current != LESSON:
            layouts.suggest(layouts.fitting(session.timeline))

    def latest() -> Dock | None:
        """Return the panel that was opened last, or else the last that is open."""
        return area.latest if area.latest in area.open_docks else next(reversed(area.open_docks), None)

    def enlarge() -> None:
        if dock := area.enlarged or latest():
            area.toggle_enlarged(dock)

    def close() -> None:
        if dock := latest():
            area.close_dock(dock)

    def toggle_panels() -> None:
        titles = [dock.title for dock in area.open_docks]
        area.open_only(() if titles else put_away)
        put_away[:] = titles

    def toggle_full_screen() -> None:
        window.setWindowState(window.windowState() ^ Qt.WindowState.WindowFullScreen)

    window.commands.add(
        *(
            Action("View", name, key, partial(layouts.choose, name), partial(is_current, name))
            for name, key in _KEYS.items()
        ),
        Action(
            "View",
            PRESENT,
            "Ctrl+4",
            layouts.toggle_presenting,
            partial(is_current, PRESENT),
            lambda: bool(session.viewpoint),
        ),
        Action("View", "Reset the layout", "", layouts.reset),
    )
    window.commands.add(
        Action("View", "Enlarge or shrink the last panel", "B", enlarge),
        Action("View", "Close the last panel", "Ctrl+W", close),
        Action("View", "Graph alone", "Shift+B", toggle_panels, lambda: not area.open_docks),
        Action("View", "Full screen", "FullScreen", toggle_full_screen, window.isFullScreen),
    )
    for name in (*_KEYS, PRESENT):
        button = QToolButton()
        button.setDefaultAction(window.commands.named(name))
        button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        window.status.addPermanentWidget(button)
    panels = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
    panels.setText("Panels ▾")
    panels.setMenu(window.commands.menus["Panels"])
    window.commands.add_widget("view", panels)
    session.opened.connect(fit_input)
