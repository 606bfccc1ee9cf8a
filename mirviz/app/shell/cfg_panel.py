"""The CFG panel. Between steps, the block in focus keeps its place on the screen, and the rest is animated."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QEasingCurve, QPoint, QRectF, QTimer, QVariantAnimation
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHBoxLayout

from mirviz.app.background.background_thread import BackgroundTask, is_very_large
from mirviz.app.background.layout_jobs import LayoutJobs, LayoutPendingError
from mirviz.app.session import Session
from mirviz.app.shell.cfg_scrolling import READABLE, centre, keep_middle, keep_place
from mirviz.app.shell.layout_cache import LayoutCache
from mirviz.app.shell.minimap import Minimap
from mirviz.app.widgets.busy_overlay import BusyOverlay
from mirviz.app.widgets.canvas import Canvas
from mirviz.app.widgets.legend_strip import LegendStrip
from mirviz.app.widgets.panel import Panel
from mirviz.draw.annotated import annotated
from mirviz.draw.cfg.code_picture import CodePicture
from mirviz.draw.cfg.framing import frame_all
from mirviz.draw.cfg.graph import GraphPicture
from mirviz.draw.cfg.listing import ListingPicture
from mirviz.draw.picture import contains
from mirviz.draw.views.cfg import cfg_picture
from mirviz.layout import Rect
from mirviz.view.viewpoint import Selection, Viewpoint

_EASY_TO_READ = 0.8
#: The view zooms out this far to show the whole loop round what the user goes to.
_LEAST_FOR_LOOP = 0.7
_ANIMATION_MS = 220
_IDLE_MS = 40  # after the painting, and before the other panels ask their questions
_MOST_RECENT = 3
_MOST_ANIMATED = 2000  # blocks


class CfgPanel(Panel):
    immediate = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.canvas = Canvas()
        self.minimap = Minimap(self.canvas)
        self.legend = LegendStrip(session)
        self.layout_cache = LayoutCache(session)
        self._splines = LayoutJobs(session.jobs, "cfg splines")
        session.opened.connect(self._splines.clear)
        #: The picture of the viewpoint; None while its layout is awaited.
        self.code_picture: CodePicture | None = None
        self._last: CodePicture | None = None
        #: The last pictures shown, and the next step's, which is made while the user reads this one.
        self._recent: deque[CodePicture] = deque(maxlen=_MOST_RECENT)
        self._direction = 1
        self._prefetch = BackgroundTask(self)
        self._idle = QTimer(self, singleShot=True, interval=_IDLE_MS)
        self._idle.timeout.connect(self._prefetch_next_step)
        #: How to scroll once the picture that is awaited has come.
        self._pending_scroll: Callable[[], None] | None = None
        #: Is offered each click on a bare graph, and returns whether it took it, as the colouring game does.
        self.take_node_click: Callable[[object], bool] = lambda _: False
        self.busy_overlay = BusyOverlay(self.canvas, "", 120)
        self.busy_overlay.cover()
        beside = QHBoxLayout()
        beside.addWidget(self.canvas, 1)
        beside.addWidget(self.minimap)
        self.box.addLayout(beside, 1)
        self.box.addWidget(self.legend)

        self._starts: dict[int, Rect] = {}
        self._animation = QVariantAnimation(self, startValue=0.0, endValue=1.0, duration=_ANIMATION_MS)
        self._animation.setEasingCurve(QEasingCurve.Type.InOutCubic)
        self._animation.valueChanged.connect(self._show_frame)
        self.canvas.clicked.connect(self._follow_click)
        self.canvas.resized.connect(self._resized)
        self.canvas.refitted.connect(self._keep_readable)
        self.canvas.double_clicked.connect(self._follow_double_click)
        self.layout_cache.arrived.connect(lambda: None if self.code_picture else self.invalidate())
        self._splines.arrived.connect(
            lambda: None if self.code_picture and not self.background.is_busy else self.invalidate()
        )
        session.jobs.changed.connect(self._set_overlay_text)
        session.opened.connect(self._forget)
        session.reveal_requested.connect(self.reveal)

    @property
    def shows_bare_graph(self) -> bool:
        return bool(self.session.viewpoint and self.session.viewpoint.function.is_bare_graph)

    def refresh(self, viewpoint: Viewpoint) -> None:
        self._animation.stop()
        if not viewpoint.function.blocks:
            self.background.cancel()
            self.code_picture = self._last = None
            self.busy_overlay.follow(False)
            self._show_without_code(viewpoint)
            return
        self._idle.stop()
        if ready := self._ready(viewpoint):
            self.background.cancel()
            self._show(ready)
            return
        self.background.run(viewpoint.function, partial(self._picture_for, viewpoint, self._last), self._show)
        if self.background.is_busy and not (self.code_picture and self.code_picture.viewpoint.step is viewpoint.step):
            self.code_picture = None
            self.busy_overlay.follow(True)

    def _show_without_code(self, viewpoint: Viewpoint) -> None:
        """Show a bare interference graph, or say that the function has no body."""
        width, height = self.canvas.room
        picture = annotated(cfg_picture(replace(viewpoint, max_width=width, max_height=height)), viewpoint)
        self.canvas.show_picture(picture, self.session.theme)
        self.legend.show_keys(tuple(picture.legend))
        self.canvas.fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.minimap.share_width(self.width())

    def set_presenting(self, is_on: bool) -> None:
        self.minimap.setVisible(self.minimap.wanted and not is_on)
        self.legend.setVisible(self.legend.is_wanted and not is_on)
        self.fit(READABLE)
        self.reveal()

    def _follow_background(self, is_busy: bool) -> None:
        """Do not cover the graph: it stays in view while only its marks are awaited."""

    def _ready(self, viewpoint: Viewpoint) -> CodePicture | None:
        return next((picture for picture in tuple(self._recent) if picture.viewpoint.is_same(viewpoint)), None)

    def _picture_for(
        self, viewpoint: Viewpoint, earlier: CodePicture | None, is_wanted: Callable[[], bool] = lambda: True
    ) -> CodePicture | None:
        picture = self._ready(viewpoint)  # it may have been in the making when this was asked
        if picture is None and viewpoint.listing:
            picture = ListingPicture(viewpoint, earlier)
        elif picture is None and (ordering := self.layout_cache.of(viewpoint)):
            with suppress(LayoutPendingError, CancelledError):
                picture = GraphPicture(viewpoint, ordering, earlier, self._splines.compute, is_wanted)
        if picture and picture not in tuple(self._recent):
            self._recent.append(picture.prepared())
        return picture

    def _prefetch_next_step(self) -> None:
        if viewpoint := self.session.viewpoint:
            onward, back = map(self.session.listed_step, (self._direction, -self._direction))
            following = viewpoint.at(back if onward == viewpoint.index else onward)

            def is_wanted() -> bool:
                """There is one background thread, so whatever else the user asks for would have to wait."""
                now = self.session.viewpoint
                return now is viewpoint or (now is not None and now.index == following.index)

            if is_very_large(following.function):
                work = partial(self._picture_for, following, self._last, is_wanted)
                self._prefetch.run(following.function, work, lambda _: None)

    def _show(self, picture: CodePicture | None) -> None:
        self.code_picture = picture
        self.busy_overlay.follow(picture is None)
        if picture is None:
            return
        self._idle.start()
        old, theme, viewpoint = self._last, self.session.theme, picture.viewpoint
        self._last = picture
        if old and old.viewpoint.index != viewpoint.index:
            self._direction = 1 if old.viewpoint.index < viewpoint.index else -1
        if isinstance(picture, GraphPicture) and picture.lacks_splines:
            self.layout_cache.degraded.emit("This graph has no splines: it is too large, or Graphviz was stopped.")
        self.canvas.show_picture(picture, theme)
        self.legend.show_keys(tuple(picture.legend))
        if old is None:
            self.fit(READABLE)
        elif old.viewpoint.markup.only != viewpoint.markup.only or (
            old.viewpoint.markup.regions != viewpoint.markup.regions and self.canvas.fitted is not None
        ):
            self.fit(READABLE)
            self._pending_scroll = self.reveal
        elif old.viewpoint.markup.offsets != viewpoint.markup.offsets:
            self.canvas.fitted = None
        elif old.boxes is not picture.boxes or old.viewpoint.index != viewpoint.index:
            self._move_between(old, picture)
        if self._pending_scroll:
            self._pending_scroll()
        self.minimap.follow()

    def fit(self, least: float = 0.0) -> None:
        """Fit the graph in the panel. If its scale would be under `least`, show its entry at a readable size."""
        if picture := self.code_picture:
            self.canvas.fit()
            if self.canvas.magnification < least:
                across = self.canvas.room[0] / picture.width  # a little smaller, if no line is then cut off
                zoom = across if _LEAST_FOR_LOOP <= across < 0.9 else 0.9
                self.canvas.fit(zoom, focus=next(box for node, box in picture.boxes.items() if node >= 0))

    def reveal(self) -> None:
        """Put the selection in the middle, with its loop. A graph that is readable and all in view stays as it is."""
        if picture := self._picture_or_wait(self.reveal):
            canvas, area = self.canvas, self.canvas.area
            is_readable = canvas.magnification >= READABLE * 0.9
            if not (is_readable and contains(area, 0, 0) and contains(area, picture.width - 1, picture.height - 1)):
                scale = canvas.scale if is_readable else canvas.actual_scale
                centre(canvas, picture, picture.viewpoint.selection, scale, _LEAST_FOR_LOOP * canvas.actual_scale)

    def show_all(self, places: Sequence[Selection]) -> None:
        """Show the whole graph if it is easy to read so, or else these places together, or else the selection."""
        if picture := self._picture_or_wait(partial(self.show_all, places)):
            canvas = self.canvas
            canvas.fit()
            if canvas.magnification >= _EASY_TO_READ:
                return
            framing = frame_all(picture, places, canvas.width(), canvas.height(), canvas.actual_scale)
            if framing and framing.scale >= READABLE * canvas.actual_scale:
                canvas.pin(framing.x, framing.y, QRectF(canvas.rect()).center(), framing.scale)
            else:
                self.fit(READABLE)
                self.reveal()

    def keep_selection_in_view(self) -> None:
        picture = self._picture_or_wait(self.keep_selection_in_view)
        if picture and (rect := picture.locate(picture.viewpoint.selection)):
            self.canvas.reveal(rect, READABLE * 0.9)

    def _picture_or_wait(self, scroll: Callable[[], None]) -> CodePicture | None:
        """Return the viewpoint's picture. If it is still being made, call `scroll` when it comes."""
        picture = None if self.background.is_busy else self.code_picture
        self._pending_scroll = None if picture else scroll
        return picture

    def _keep_readable(self, before: float) -> None:
        """Do not let a panel that opens shrink readable code until it cannot be read."""
        if before >= READABLE and self.code_picture and self.code_picture.boxes:
            self.fit(READABLE)
            self.reveal()

    def _resized(self, before: Rect) -> None:
        keep_middle(self.canvas, self.code_picture, before)
        if self.shows_bare_graph:  # it is drawn for the room that it has
            QTimer.singleShot(0, self, self.invalidate)

    def _move_between(self, old: CodePicture, new: CodePicture) -> None:
        """Keep the user's place, and animate the blocks from where they were."""
        canvas, before = self.canvas, QPoint(self.canvas.origin)
        keep_place(canvas, old, new)
        if isinstance(old, GraphPicture) and isinstance(new, GraphPicture) and old.visible is not new.visible:
            shift = before - canvas.origin
            right, down = shift.x() / canvas.scale, shift.y() / canvas.scale
            if len(old.boxes) <= _MOST_ANIMATED and old.viewpoint.function.is_ir == new.viewpoint.function.is_ir:
                self._starts = {key: box._replace(x=box.x + right, y=box.y + down) for key, box in old.boxes.items()}
                self._animation.start()
                self._show_frame(0.0)

    def _show_frame(self, share: float) -> None:
        if isinstance(self.code_picture, GraphPicture):
            frame = self.code_picture.animation_frame(self._starts, share) if share < 1 else self.code_picture
            self.canvas.show_picture(frame, self.session.theme)

    def _follow_click(self, subject: object) -> None:
        if self.code_picture or (self.shows_bare_graph and not self.take_node_click(subject)):
            self.session.select(subject if isinstance(subject, Selection) else Selection())

    def _follow_double_click(self, subject: object) -> None:
        """Go to a double-clicked edge's far end, or zoom in on a double-clicked block."""
        if isinstance(subject, Selection) and self.code_picture:
            if subject.edge_to is not None:
                arrived = subject.edge_to in self.code_picture.blocks_in(self.canvas.area)
                subject = Selection(subject.block if arrived else subject.edge_to)
            self.session.select(subject, reveal=True)

    def _set_overlay_text(self) -> None:
        waiting = (
            "Opening…" if self.session.is_loading else "Open a file (Ctrl+O), drop or paste one, or take a sample (F2)."
        )
        self.busy_overlay.setText("Laying out…" if self.session.viewpoint else waiting)

    def _forget(self) -> None:
        self._recent = deque(maxlen=_MOST_RECENT)
        if not self.session.is_rerun:
            self._last = None
