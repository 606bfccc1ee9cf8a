"""The main window: the graph in the middle, and places for the panels and actions that features add."""

from collections.abc import Callable, Iterable
from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings, QSize, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QWidget

from mirviz.app.background.jobs import Cancelled
from mirviz.app.session import Session
from mirviz.app.shell.actions import Action, Actions
from mirviz.app.shell.cfg_panel import CfgPanel
from mirviz.app.shell.dock import PLACES, Dock
from mirviz.app.shell.dock_area import DockArea
from mirviz.app.shell.layouts import PRESENT, Layouts
from mirviz.app.shell.notices import Banner, StatusBar
from mirviz.app.shell.step_caption import StepCaption
from mirviz.app.shell.undo import MarkupHistory
from mirviz.app.widgets.controls import column_of
from mirviz.app.widgets.inspector import Describe
from mirviz.app.widgets.style import apply_theme, icon
from mirviz.draw.painter import start_qt
from mirviz.draw.theme import Theme
from mirviz.errors import MirvizError
from mirviz.project.worker import Worker

#: A title, a tooltip, and what opens the item.
GalleryItem = tuple[str, str, Callable[[], None]]
TEXT_SCALES = (0.85, 1.0, 1.15, 1.3, 1.5, 1.75, 2.0)
_WHEN_PRESENTING = 1.5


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
        #: The gallery, by heading.
        self.gallery_groups: dict[str, Callable[[], list[GalleryItem]]] = {}
        #: Gives the sentence that Present shows instead of its own, such as a lesson's caption.
        self.narration: Callable[[], str] = str
        self.inspector_sections: list[Describe] = []
        self.banner, self.caption, self.cfg = Banner(), StepCaption(session), CfgPanel(session)
        self.status = StatusBar(session)
        self.setStatusBar(self.status)
        self._style: tuple[Theme, float] | None = None
        #: Holds the features' bars, above all the panels.
        self.bars = QWidget()
        self._bar_column = column_of(self.bars)
        self.dock_area = DockArea(graph := QWidget())
        graph.setFocusProxy(self.cfg.canvas)
        column_of(graph, self.caption).addWidget(self.cfg, 1)
        #: The page of the graph, from top to bottom.
        self.column = column_of(page := QWidget(), self.banner, self.bars)
        self.column.addWidget(self.dock_area, 1)
        self.layouts = Layouts(self.dock_area, self.settings)
        #: The graph with its panels, or a page that a feature shows instead.
        self.pages = QStackedWidget()
        self.pages.addWidget(page)
        self.setCentralWidget(self.pages)

        session.failed.connect(self.report)
        session.opened.connect(self.banner.hide)
        self.cfg.layout_cache.degraded.connect(self.tell)
        for install in features:
            install(self)
        self._group_panel_menu()
        for signal in (session.changed, session.steps_changed, session.jobs.changed, self.layouts.changed):
            signal.connect(self._refresh)
        self._refresh()
        self.setWindowTitle("mirviz")
        self._restore()

    def add_panel(
        self, title: str, place: str, make: Callable[[], QWidget], key: str = "", offered: bool = True, size: int = 0
    ) -> None:
        """Add a panel, which `make` creates when it is first shown. It opens on request, or if `LAYOUTS` names it.

        `place` is a key of `PLACES`: "right" for a companion of the code, "bottom" for a wide table. `size` is the
        height that it needs at the bottom, or the width on the left, if that is more than usual.
        """
        self.dock_area.add(Dock(title, place, make, size))
        self.offer_panel(title, offered)
        self.commands.add(Action("Panels", title, key, lambda: self._ask_for_panel(title)), together=True)

    def add_bar(self, bar: QWidget) -> None:
        """Add a line across the window, under those added before."""
        self._bar_column.addWidget(bar)

    def panel(self, title: str) -> QWidget:
        return self.dock_area.docks[title].panel

    def show_panel(self, title: str) -> QWidget:
        return self.dock_area.open(title).panel

    def offer_panel(self, title: str, offered: bool) -> None:
        """Say whether a panel has anything to show for the open input. One that no longer has is closed."""
        dock = self.dock_area.docks[title]
        dock.is_offered = offered
        if not offered:
            self.dock_area.close_dock(dock)

    def report(self, error: MirvizError) -> None:
        self.tell(str(error)) if isinstance(error, Cancelled) else self.banner.show_error(error)

    def tell(self, text: str) -> None:
        self.status.showMessage(text, 10_000)

    @property
    def text_scale(self) -> float:
        """The user's setting for the size of all text, one of `TEXT_SCALES`."""
        saved = str(self.settings.value("text-scale"))
        return next((scale for scale in TEXT_SCALES if str(scale) == saved), 1.0)

    def set_text_scale(self, scale: float) -> None:
        self.settings.setValue("text-scale", str(scale))
        self._refresh()

    def _ask_for_panel(self, title: str) -> None:
        if self.session.viewpoint or self.cfg.isVisible():
            self.show_panel(title)
        else:  # the start screen is up, and has the samples
            self.tell("Nothing is open yet. Choose a lesson or a sample from these lists, or open a file.")

    def _group_panel_menu(self) -> None:
        menu = self.commands.menus["Panels"]
        actions = {action.text(): action for action in menu.actions()}
        for place in PLACES:
            if not place.startswith("left"):
                menu.addSeparator()
            menu.addActions([actions[d.title] for d in self.dock_area.docks.values() if d.place == place])

    def _restore(self) -> None:
        self.resize(self.screen().availableSize().boundedTo(QSize(1500, 920)))
        if isinstance(geometry := self.settings.value("geometry"), QByteArray):
            self.restoreGeometry(geometry)
        self.cfg.canvas.setFocus()

    def showEvent(self, event: QShowEvent) -> None:
        if not self.layouts.current:  # only now is the window's size known
            self.layouts.suggest(self.layouts.preferred)

    def _refresh(self) -> None:
        theme = self.session.theme
        scale = self.text_scale * (_WHEN_PRESENTING if self.layouts.current == PRESENT else 1)
        if self._style != (theme, scale):
            self._style = theme, scale
            apply_theme(theme, scale)
            self.status.setFixedHeight(self.status.cancel.sizeHint().height() + 4)
            self.setWindowIcon(icon("mirviz", theme))
            self.cfg.canvas.show_picture(self.cfg.canvas.picture, theme)
            QTimer.singleShot(0, self, self.commands.fit_toolbar)  # once the buttons have their new sizes
        self.commands.refresh(theme)

    def focusNextPrevChild(self, forward: bool) -> bool:
        """Give the graph the keyboard when its holder is hidden. In the next field, the user's keys would be typed."""
        focus = self.focusWidget()
        if focus and not focus.isVisible() and self.cfg.isVisible():
            self.cfg.canvas.setFocus()
            return True
        return super().focusNextPrevChild(forward)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.commands.fit_toolbar()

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
        self.layouts.remember()
        self.settings.sync()
        self.session.jobs.close()
        # A late activation would give a field the keyboard, which it would then lose while the window is half deleted.
        self.setEnabled(False)
