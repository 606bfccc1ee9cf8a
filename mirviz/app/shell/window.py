"""The main window: the graph in the middle, and places for the panels and actions that features add."""

from collections.abc import Callable, Iterable
from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings, Qt, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QShowEvent
from PySide6.QtWidgets import QMainWindow, QSplitter, QTabWidget, QVBoxLayout, QWidget

from mirviz.app.background.jobs import Cancelled
from mirviz.app.session import Session
from mirviz.app.shell.actions import Action, Actions
from mirviz.app.shell.cfg_panel import CfgPanel
from mirviz.app.shell.notices import Banner, StatusBar
from mirviz.app.shell.step_caption import StepCaption
from mirviz.app.shell.undo import MarkupHistory
from mirviz.app.widgets.inspector import Describe
from mirviz.app.widgets.style import apply_theme, icon
from mirviz.draw.painter import start_qt
from mirviz.draw.theme import Theme
from mirviz.errors import MirvizError
from mirviz.project.worker import Worker

#: Each is a set of tabs, and shows only while it has one.
AREAS = ("left", "left-low", "right", "right-low", "bottom")


class _Slot(QWidget):
    """A tab's page. Its panel is made when it is first shown."""

    def __init__(self, make: Callable[[], QWidget]) -> None:
        super().__init__()
        self._make = make
        self._panel: QWidget | None = None

    @property
    def panel(self) -> QWidget:
        if self._panel is None:
            self._panel = self._make()
            box = QVBoxLayout(self)
            box.setContentsMargins(0, 0, 0, 0)
            box.addWidget(self._panel)
        return self._panel

    def showEvent(self, event: QShowEvent) -> None:
        self.panel.show()


class Window(QMainWindow):
    #: The mime data of what was dropped on the window.
    dropped = Signal(object)
    closing = Signal()
    #: A side-by-side window was made, and is not shown yet.
    comparison_opened = Signal(object)

    def __init__(
        self, features: Iterable[Callable[["Window"], None]], workers: dict[str, Worker] | None = None
    ) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        start_qt()
        self.settings = QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "mirviz", "mirviz", self)
        self.session = session = Session(self, workers)
        self.commands = Actions(self)
        self.history = MarkupHistory(session)
        #: For files that are not code, by suffix in lower case.
        self.openers: dict[str, Callable[[Path], None]] = {}
        #: The gallery, by heading: for each item its title, its tooltip, and what opens it.
        self.gallery_groups: dict[str, Callable[[], list[tuple[str, str, Callable[[], None]]]]] = {}
        self.inspector_sections: list[Describe] = []
        self.banner, self.caption, self.cfg = Banner(), StepCaption(session), CfgPanel(session)
        self.status = StatusBar(session)
        self.setStatusBar(self.status)
        self.areas = {name: QTabWidget(documentMode=True) for name in AREAS}
        self._slots: dict[str, tuple[QTabWidget, _Slot]] = {}
        self._theme: Theme | None = None
        #: The column that holds the graph; a feature may insert a bar of its own.
        self.centre = QVBoxLayout()
        self._arrange()

        session.failed.connect(self.report)
        session.opened.connect(self.banner.hide)
        self.cfg.layout_cache.degraded.connect(self.tell)
        for install in features:
            install(self)
        for signal in (session.changed, session.steps_changed, session.jobs.changed):
            signal.connect(self._refresh)
        self._refresh()
        self.setWindowTitle("mirviz")
        self._restore()

    def add_panel(self, title: str, area: str, make: Callable[[], QWidget], key: str, shown: bool = True) -> None:
        """Add a panel, which `make` creates when it is first shown. Unless `shown`, it has no tab until asked for."""
        tabs, slot = self.areas[area], _Slot(make)
        tabs.addTab(slot, title)
        self._slots[title] = (tabs, slot)
        self.set_panel_shown(title, shown)
        self.commands.add(Action("Panels", title, key, lambda: self.show_panel(title)), together=True)

    def panel(self, title: str) -> QWidget:
        return self._slots[title][1].panel

    def show_panel(self, title: str) -> QWidget:
        tabs, slot = self._slots[title]
        self.set_panel_shown(title, True)
        tabs.setCurrentWidget(slot)
        return slot.panel

    def set_panel_shown(self, title: str, shown: bool) -> None:
        tabs, slot = self._slots[title]
        tabs.setTabVisible(tabs.indexOf(slot), shown)
        tabs.setVisible(any(map(tabs.isTabVisible, range(tabs.count()))))

    def report(self, error: MirvizError) -> None:
        self.tell(str(error)) if isinstance(error, Cancelled) else self.banner.show_error(error)

    def tell(self, text: str) -> None:
        self.status.showMessage(text, 10_000)

    def _arrange(self) -> None:
        middle = QWidget()
        middle.setLayout(self.centre)
        self.centre.setContentsMargins(0, 0, 0, 0)
        self.centre.setSpacing(0)
        for widget in (self.banner, self.caption, self.cfg):
            self.centre.addWidget(widget, int(widget is self.cfg))
        down, across = Qt.Orientation.Vertical, Qt.Orientation.Horizontal
        left = _splitter(down, {self.areas["left"]: 480, self.areas["left-low"]: 340})
        right = _splitter(down, {self.areas["right"]: 340, self.areas["right-low"]: 300})
        top = _splitter(across, {middle: 940, right: 310}, grows=0)
        work = _splitter(down, {top: 630, self.areas["bottom"]: 200}, grows=0)
        whole = _splitter(across, {left: 265, work: 1235}, grows=1)
        self.splitters = {"left": left, "right": right, "top": top, "work": work, "whole": whole}
        self.setCentralWidget(whole)
        for tabs in self.areas.values():
            tabs.hide()
            tabs.tabBar().setDrawBase(False)
            tabs.tabBar().setExpanding(False)

    def _restore(self) -> None:
        self.resize(
            self.screen().availableSize().boundedTo(self.size().scaled(1500, 920, Qt.AspectRatioMode.IgnoreAspectRatio))
        )
        if isinstance(geometry := self.settings.value("geometry"), QByteArray):
            self.restoreGeometry(geometry)
        for name, splitter in self.splitters.items():
            if isinstance(state := self.settings.value(f"splitters/{name}"), QByteArray):
                splitter.restoreState(state)
        self.cfg.canvas.setFocus()

    def _refresh(self) -> None:
        if self.session.theme is not self._theme:
            self._theme = self.session.theme
            apply_theme(self._theme)
            self.setWindowIcon(icon("mirviz", self._theme))
            self.cfg.canvas.show_picture(self.cfg.canvas.picture, self._theme)
        self.commands.refresh(self._theme)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasUrls() or event.mimeData().hasText():
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.dropped.emit(event.mimeData())

    def closeEvent(self, event: QCloseEvent) -> None:
        self.session.attempted = None
        if not all(agrees() for agrees in self.session.may_leave):
            event.ignore()
            return
        self.closing.emit()
        self.settings.setValue("geometry", self.saveGeometry())
        for name, splitter in self.splitters.items():
            self.settings.setValue(f"splitters/{name}", splitter.saveState())
        self.settings.sync()
        self.session.jobs.close()


def _splitter(direction: Qt.Orientation, sizes: dict[QWidget, int], grows: int | None = None) -> QSplitter:
    splitter = QSplitter(direction, handleWidth=1)
    for widget in sizes:
        splitter.addWidget(widget)
    splitter.setSizes(list(sizes.values()))
    if grows is not None:
        splitter.setStretchFactor(grows, 1)
    return splitter
