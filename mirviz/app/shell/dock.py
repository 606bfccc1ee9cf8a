"""One panel's dock, and the places where docks open."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QDockWidget, QFrame, QHBoxLayout, QMenu, QToolButton, QWidget

from mirviz.app.widgets.canvas import Canvas
from mirviz.app.widgets.controls import column_of
from mirviz.app.widgets.panel import Panel
from mirviz.app.widgets.style import plain_tip
from mirviz.app.widgets.terms import explain_terms

Area = Qt.DockWidgetArea


@dataclass(frozen=True)
class DockPlace:
    """Where a panel opens until the user moves it. A place shows one panel at a time."""

    area: Area
    #: Its share of the area's length, against that of the other places that are open there.
    weight: int = 100


#: In their order from top to bottom.
PLACES = {
    "left-top": DockPlace(Area.LeftDockWidgetArea, 80),
    "left": DockPlace(Area.LeftDockWidgetArea, 110),
    "left-middle": DockPlace(Area.LeftDockWidgetArea, 95),
    "left-low": DockPlace(Area.LeftDockWidgetArea),
    "right": DockPlace(Area.RightDockWidgetArea),
    "bottom": DockPlace(Area.BottomDockWidgetArea),
}


class Dock(QDockWidget):
    """A dock whose panel is made when it is first shown. Its title is a menu of the other panels of its place."""

    def __init__(self, title: str, place: str, make: Callable[[], QWidget], size: int) -> None:
        super().__init__(title)
        self.setObjectName(title)
        self.title, self.place, self.wanted_size = title, place, size
        #: It has something to show for the open input, so the other panels of its place list it.
        self.is_offered = True
        #: The user has put it somewhere, so no other panel replaces it.
        self.is_moved = False
        #: It is open and floats, but is hidden while another page, such as the start screen, replaces the graph.
        self.is_withheld = False
        self._make = make
        self._panel: QWidget | None = None
        self._is_presenting = False
        self.holder = holder = QWidget()
        self._box = column_of(holder)
        # A panel's own minimum would take the room from the graph.
        holder.setMinimumSize(140, 60)
        self.setWidget(holder)

        self.menu = QMenu(self)
        self.title_button = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        self.set_caption(title)
        self.title_button.setMenu(self.menu)
        self.title_button.setProperty("role", "title")
        self.close_button = QToolButton()
        self.close_button.setToolTip("Close this panel")
        self.close_button.setText("×")
        self.title_bar = QFrame()
        self.title_bar.setProperty("role", "dock-title")
        row = QHBoxLayout(self.title_bar)
        row.setContentsMargins(3, 1, 3, 1)
        row.addWidget(self.title_button)
        row.addStretch()
        row.addWidget(self.close_button)
        for button in (self.title_button, self.close_button):
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._no_title_bar = QWidget(self)
        self._no_title_bar.hide()
        self.setTitleBarWidget(self.title_bar)
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)

    @property
    def is_open(self) -> bool:
        return self.is_withheld or not self.isHidden()

    @property
    def weight(self) -> int:
        """Its share of its area's length. A panel that asks for more width on the left gets more height too."""
        return PLACES[self.place].weight * (3 if self.wanted_size and self.place.startswith("left") else 1)

    @property
    def panel(self) -> QWidget:
        if self._panel is None:
            self._panel = self._make()
            self._box.addWidget(self._panel)
            self._panel.show()
            if self._is_presenting:
                self.set_presenting(True)
        return self._panel

    def set_caption(self, text: str) -> None:
        """Name what the panel shows just now. Menus and lessons still know it by its title."""
        self.title_button.setText(f"{text}  ▾")
        self.title_button.setToolTip(plain_tip(explain_terms(text)))

    @property
    def is_picture(self) -> bool:
        """Whether it draws a picture of the code, and so belongs in a presentation."""
        return not self.place.startswith("left") and any(
            canvas.isVisibleTo(self.panel) for canvas in self.panel.findChildren(Canvas)
        )

    def set_presenting(self, is_on: bool) -> None:
        self._is_presenting = is_on
        self.setTitleBarWidget(self._no_title_bar if is_on else self.title_bar)
        self.title_bar.setHidden(is_on)
        if isinstance(self._panel, Panel):
            self._panel.set_presenting(is_on)

    def showEvent(self, event: QShowEvent) -> None:
        self.panel.show()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.isFloating():  # it has no frame from the system
            QPainter(self).fillRect(self.rect(), self.palette().mid())
