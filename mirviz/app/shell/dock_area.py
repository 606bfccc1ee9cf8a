"""The graph with the docks around it: which are open, where, and how large."""

from collections.abc import Container, Iterable
from functools import partial
from typing import Any

from PySide6.QtCore import QByteArray, QEvent, QPoint, Qt, Signal
from PySide6.QtWidgets import QApplication, QMainWindow, QWidget

from mirviz.app.shell.dock import PLACES, Area, Dock
from mirviz.app.widgets.canvas import Canvas
from mirviz.app.widgets.style import scaled

_ACROSS, _DOWN = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
_SIDES = (Area.LeftDockWidgetArea, Area.RightDockWidgetArea)
_SIDEBAR_WIDTH, _BOTTOM_HEIGHT = 290, 200
#: The shares of the window that a docked panel takes at most, and when it is enlarged.
_MOST, _ENLARGED = 0.5, 0.6


class DockArea(QMainWindow):
    #: A right click on any picture, with its canvas and the point on it.
    menu_requested = Signal(object, QPoint)

    def __init__(self, graph: QWidget) -> None:
        super().__init__()
        self.setWindowFlags(Qt.WindowType.Widget)
        self.graph = graph
        self.setCentralWidget(graph)
        self._offer_menu(graph)
        self.setDockOptions(QMainWindow.DockOption.AllowTabbedDocks)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.setCorner(Qt.Corner.BottomLeftCorner, Area.LeftDockWidgetArea)
        self.setCorner(Qt.Corner.TopLeftCorner, Area.LeftDockWidgetArea)
        self.docks: dict[str, Dock] = {}
        self.enlarged: Dock | None = None
        #: The panel that was asked for last.
        self.latest: Dock | None = None
        #: The sizes that the user has dragged to: an area's breadth by its name, and a place's length by its name.
        self._dragged: dict[str, int] = {}
        self._before_drag: dict[str, int] = {}
        self._kept_closed: frozenset[str] = frozenset()

    def add(self, dock: Dock) -> None:
        self.docks[dock.title] = dock
        self.addDockWidget(PLACES[dock.place].area, dock)
        dock.hide()
        self._offer_menu(dock.holder)
        dock.menu.aboutToShow.connect(partial(self._fill_menu, dock))
        dock.topLevelChanged.connect(partial(self._moved, dock))
        dock.close_button.clicked.connect(lambda: self.close_dock(dock))

    @property
    def open_docks(self) -> list[Dock]:
        return [dock for dock in self.docks.values() if dock.is_open]

    def open(self, title: str, keep: Container[str] = ()) -> Dock:
        """Show a panel instead of the one that is in its place, unless that is among those to `keep`."""
        if title in self._kept_closed:
            return self.docks[title]
        self.latest = dock = self.docks[title]
        if not dock.is_open:
            for other in self.open_docks:
                if other.place == dock.place and not (other.is_moved or dock.is_moved or other.title in keep):
                    self._hide(other)
            dock.show()
            self._withhold_floating()
            self.resize_docks()
        dock.raise_()
        return dock

    def keep_closed(self, titles: Iterable[str]) -> None:
        """Close these panels, and keep them closed until the next call."""
        self._kept_closed = frozenset(titles)
        for title in self._kept_closed:
            self.close_dock(self.docks[title])

    def close_dock(self, dock: Dock) -> None:
        if dock.is_open:
            self._hide(dock)
            self.resize_docks()

    def open_only(self, titles: Iterable[str]) -> None:
        wanted = list(titles)
        for dock in self.open_docks:
            if dock.title not in wanted:
                self._hide(dock)
        for title in wanted:
            self.open(title, wanted)
        self.resize_docks()

    def toggle_enlarged(self, dock: Dock) -> None:
        self.enlarged = None if self.enlarged is dock else dock
        self.resize_docks()

    def reset(self) -> None:
        """Close every panel and put it back in its place."""
        self._dragged, self.enlarged = {}, None
        for dock in sorted(self.docks.values(), key=lambda dock: list(PLACES).index(dock.place)):
            self._hide(dock)
            dock.setFloating(False)
            self.removeDockWidget(dock)
            self.addDockWidget(PLACES[dock.place].area, dock)
            dock.is_moved = False

    def arrangement(self) -> dict[str, Any]:
        """Return all that `restore` needs, in types that the settings can hold."""
        moved = [dock.title for dock in self.docks.values() if dock.is_moved]
        withheld = [dock.title for dock in self.docks.values() if dock.is_withheld]
        return {"state": self.saveState(), "moved": moved, "sizes": dict(self._dragged), "withheld": withheld}

    def restore(self, saved: object) -> bool:
        """Arrange the docks as they were saved. Return False, and change nothing, if that cannot be read."""
        match saved:
            case {"state": QByteArray() as state, "moved": list(moved), "sizes": dict(sizes), "withheld": list(held)}:
                if not self.restoreState(state):
                    return False
                self._dragged = {name: size for name, size in sizes.items() if isinstance(size, int)}
                self.enlarged = None
                for dock in self.docks.values():
                    dock.is_moved, dock.is_withheld = dock.title in moved, dock.title in held
                self.keep_closed(self._kept_closed)
                self._withhold_floating()
                self.resize_docks()
                return True
        return False

    def resize_docks(self) -> None:
        """Give each area the size that the user dragged it to, or else the size that its panels ask for."""
        if self.enlarged and not self.enlarged.is_open:
            self.enlarged = None
        areas, room = self._by_area(), self.width()
        for area, docks in areas.items():
            is_side = area in _SIDES
            whole = self.width() if is_side else self.height()
            if self.enlarged in docks:
                size = round((room if is_side else whole) * _ENLARGED)
            else:
                size = self._dragged.get(str(area)) or min(self._wanted_size(area, docks, room), round(whole * _MOST))
            room -= size * is_side
            self.resizeDocks(docks, [size] * len(docks), _ACROSS if is_side else _DOWN)
            weights = [
                self._dragged.get(dock.place, 3 * dock.weight) * (8 if dock is self.enlarged else 1) for dock in docks
            ]
            length = self.height() if is_side else self.width()
            lengths = [length * weight // sum(weights) for weight in weights]
            self.resizeDocks(docks, lengths, _DOWN if is_side else _ACROSS)
        if layout := self.layout():
            layout.activate()

    def _wanted_size(self, area: Area, docks: list[Dock], room: int) -> int:
        is_side = area in _SIDES
        if is_side and any(PLACES[dock.place].area != Area.LeftDockWidgetArea for dock in docks):
            return room // 2  # the code and its companion share the room
        asked = max(dock.wanted_size for dock in docks)
        if is_side:
            most = self.width() // (3 if asked else 4)
            return max(min(scaled(asked or _SIDEBAR_WIDTH), most), self.width() // 6)
        return max(scaled(asked or _BOTTOM_HEIGHT), self.height() // 4)

    def _by_area(self) -> dict[Area, list[Dock]]:
        areas: dict[Area, list[Dock]] = {}
        for dock in self.open_docks:
            if not dock.isFloating():
                areas.setdefault(self.dockWidgetArea(dock), []).append(dock)
        return dict(sorted(areas.items(), key=lambda pair: pair[0].value))

    def _sizes(self) -> dict[str, int]:
        sizes = {}
        for area, docks in self._by_area().items():
            sizes[str(area)] = docks[0].width() if area in _SIDES else docks[0].height()
            if len(docks) > 1:
                sizes |= {dock.place: dock.height() if area in _SIDES else dock.width() for dock in docks}
        return sizes

    def _hide(self, dock: Dock) -> None:
        # Qt would pass the focus to the next field, where the user's next keys would be typed.
        if (focus := QApplication.focusWidget()) and dock.isAncestorOf(focus):
            self.graph.setFocus()
        dock.is_withheld = False
        dock.hide()

    def _withhold_floating(self) -> None:
        """Show the floating docks only while the graph is shown. Qt would leave them over any other page."""
        for dock in self.open_docks:
            if dock.isFloating():
                dock.is_withheld = not self.isVisible()
                dock.setHidden(dock.is_withheld)

    def _offer_menu(self, holder: QWidget) -> None:
        def ask(point: QPoint) -> None:
            if isinstance(canvas := holder.childAt(point), Canvas):
                self.menu_requested.emit(canvas, canvas.mapFrom(holder, point))

        holder.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        holder.customContextMenuRequested.connect(ask)

    def _moved(self, dock: Dock, is_floating: bool) -> None:
        dock.is_moved = True

    def _fill_menu(self, dock: Dock) -> None:
        dock.menu.clear()
        for other in self.docks.values():
            if other.place == dock.place and other.is_offered and other.title not in {dock.title, *self._kept_closed}:
                dock.menu.addAction(other.title, partial(self.open, other.title))
        dock.menu.addSeparator()
        if dock.isFloating():
            dock.menu.addAction("Dock", partial(dock.setFloating, False))
        else:
            dock.menu.addAction("Shrink" if dock is self.enlarged else "Enlarge", partial(self.toggle_enlarged, dock))
            dock.menu.addAction("Float", partial(dock.setFloating, True))
        dock.menu.addAction("Close", partial(self.close_dock, dock))

    def event(self, event: QEvent) -> bool:
        # The only clicks that a main window takes itself are those on the separators between its docks.
        kind, is_taken = event.type(), super().event(event)
        if kind == QEvent.Type.MouseButtonPress:
            self._before_drag = self._sizes()
        elif kind == QEvent.Type.MouseButtonRelease and (dragged := self._sizes().items() - self._before_drag.items()):
            self._dragged.update(dragged)
            self.enlarged = None
        elif kind in (QEvent.Type.Resize, QEvent.Type.Show, QEvent.Type.FontChange) and self.isVisible():
            self.resize_docks()
        if kind in (QEvent.Type.Show, QEvent.Type.Hide):
            self._withhold_floating()
        return is_taken
