"""The base classes of panels. A panel refreshes when the viewpoint changes, but only while it is visible."""

from dataclasses import replace
from functools import partial
from math import inf
from operator import truediv

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QVBoxLayout, QWidget

from mirviz.app.background.background_thread import BackgroundTask, drawing_cost
from mirviz.app.session import Session
from mirviz.app.widgets.busy_overlay import BusyOverlay
from mirviz.app.widgets.canvas import Canvas
from mirviz.app.widgets.cover import Cover
from mirviz.app.widgets.legend_strip import LegendStrip
from mirviz.draw.annotated import annotated
from mirviz.draw.picture import Picture
from mirviz.draw.views import picture_of
from mirviz.timeline.ir_steps import NEEDS_MACHINE_CODE
from mirviz.view.viewpoint import Selection, Viewpoint

# While a key is held down, the graph keeps up and the other panels follow when it can spare the time.
_LAG_MS, _LAG_WHEN_LARGE_MS, _LARGE = 15, 110, 1500
#: A picture's room is rounded down to a multiple of this, so that a slight resize leaves its layout as it is.
_ROOM_STEP = 20
_MOST_ZOOM = 1.35


class Panel(QWidget):
    #: Refresh at once rather than just after the graph has been painted.
    immediate = False
    #: Its contents mean nothing at an IR step, so it says that instead.
    needs_machine_code = False

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.box = QVBoxLayout(self)
        self.box.setContentsMargins(0, 0, 0, 0)
        self.box.setSpacing(0)
        self.background = BackgroundTask(self)
        self.busy_overlay = BusyOverlay(self, "Working it out…", 350)
        self.background.busy_changed.connect(self._follow_background)
        self.cover: Cover | None = None
        self._stale = True
        self._timeline: object = None
        self._soon = QTimer(self, singleShot=True, interval=_LAG_MS)
        self._soon.timeout.connect(self._catch_up)
        session.changed.connect(self.invalidate)

    def refresh(self, viewpoint: Viewpoint) -> None:
        raise NotImplementedError

    def set_presenting(self, is_on: bool) -> None:
        """Hide what an audience does not need, such as controls, or show it again."""

    def invalidate(self) -> None:
        self._stale = True
        viewpoint = self.session.viewpoint
        # What is on show of another timeline must not be clicked: its ids and steps mean other things now.
        if self.immediate or (self._timeline and self._timeline is not self.session.opening):
            self._catch_up()
        else:
            size = drawing_cost(viewpoint.function) if viewpoint else 0
            self._soon.start(_LAG_WHEN_LARGE_MS if size > _LARGE else _LAG_MS)

    @property
    def is_behind(self) -> bool:
        return self.background.is_busy or (self._stale and self._soon.isActive())

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange and self.isVisible():
            self.invalidate()

    def showEvent(self, event: QShowEvent) -> None:
        self._catch_up()

    def _catch_up(self) -> None:
        if self._stale and self.isVisible() and self.session.viewpoint:
            self._stale, self._timeline = False, self.session.opening
            is_covered = self.needs_machine_code and self.session.viewpoint.function.is_ir
            if is_covered or self.cover:
                self.cover = self.cover or Cover(self, NEEDS_MACHINE_CODE)
                self.cover.setVisible(is_covered)
                self.cover.raise_()
            if not is_covered:
                self.refresh(self.session.viewpoint)
            self._follow_background(self.background.is_busy)

    def _follow_background(self, is_busy: bool) -> None:
        self.busy_overlay.follow(is_busy or self._stale)


class PicturePanel(Panel):
    """One of the views on a canvas. A click on it changes the selection."""

    view = ""
    needs_machine_code = True
    #: Fitting never shrinks the picture below this.
    least_scale = 0.75
    #: The room that the picture needs. In a larger panel it is drawn for less than there is, and so is magnified.
    ample_room = inf, inf

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.canvas = Canvas()
        self.legend = LegendStrip(session)
        self.box.addWidget(self.canvas, 1)
        self.box.addWidget(self.legend)
        self.canvas.clicked.connect(lambda subject: None if self.background.is_busy else self.choose(subject))
        session.opened.connect(self._forget_place)
        self.is_presenting = self._placed = False
        self._drawn_for = 0, 0
        self.canvas.installEventFilter(self)

    @property
    def room(self) -> tuple[int, int]:
        """The width and height that the picture is drawn for."""
        width, height = (max(int(length / self._zoom // _ROOM_STEP), 5) * _ROOM_STEP for length in self.canvas.room)
        return width, height

    @property
    def _zoom(self) -> float:
        return max(1, min(_MOST_ZOOM, *map(truediv, self.canvas.room, self.ample_room)))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and self.room != self._drawn_for:
            self._stale = True
            self._soon.start()
        return False

    def set_presenting(self, is_on: bool) -> None:
        """An audience cannot scroll, so the whole picture matters more than the size of its text."""
        self.is_presenting, self._placed = is_on, False
        self.legend.setVisible(self.legend.is_wanted and not is_on)
        self.invalidate()

    def picture(self, viewpoint: Viewpoint) -> Picture:
        """Make the picture. For a large function this runs on the background thread."""
        return picture_of(self.view, viewpoint)

    def refresh(self, viewpoint: Viewpoint) -> None:
        width, height = self._drawn_for = self.room

        def draw() -> Picture:
            return annotated(self.picture(replace(viewpoint, max_width=width, max_height=height)), viewpoint)

        self.background.run(viewpoint.function, draw, partial(self.show_picture, viewpoint))

    def show_picture(self, viewpoint: Viewpoint, picture: Picture) -> None:
        old = self.canvas.picture
        self.canvas.show_picture(picture, self.session.theme)
        self.legend.show_keys(tuple(picture.legend))
        resized = abs(old.width - picture.width) + abs(old.height - picture.height) > 150
        if not self._placed or resized or self.canvas.fitted is not None:
            self.canvas.fit(self.least_scale / (2 if self.is_presenting else 1), max(1.15, self._zoom))
            self._placed = True
        if rect := picture.locate(viewpoint.selection):
            self.canvas.reveal(rect)

    def choose(self, subject: object) -> None:
        if isinstance(subject, Selection):
            self.session.select(subject, reveal=True)

    def _forget_place(self) -> None:
        self._placed = self._placed and self.session.is_rerun
