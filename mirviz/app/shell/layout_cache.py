"""Lay out the graph of each step in a worker, ahead of the user, and keep the results."""

from weakref import WeakKeyDictionary

from PySide6.QtCore import QObject, QTimer, Signal

from mirviz.app.session import Session
from mirviz.draw.cfg.visible_graph import VisibleGraph, visible_graph
from mirviz.errors import MirvizError
from mirviz.layout import Ordering, order
from mirviz.project.opening import Opened
from mirviz.view.markup import Markup
from mirviz.view.viewpoint import Viewpoint

LAYOUT = "layout"
_TIMEOUT_MS = 30_000
_MOST_KEPT = 128


class LayoutCache(QObject):
    arrived = Signal()
    #: A layout is not the one that was asked for; the text says why.
    degraded = Signal(str)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._known: dict[VisibleGraph, Ordering] = {}
        #: The layouts of each timeline that the project keeps, so that coming back to it lays nothing out.
        self._by_run = WeakKeyDictionary[Opened, dict[VisibleGraph, Ordering]]()
        self._done = 0  # steps
        self._parts: object = ((), frozenset())
        self._previous: Ordering | None = None
        self._timeout = QTimer(self, singleShot=True, interval=_TIMEOUT_MS)
        self._timeout.timeout.connect(lambda: self._order_next("Graphviz took too long"))
        session.opened.connect(self._begin_timeline)
        session.steps_changed.connect(self._resume)
        session.changed.connect(self._resume)

    def of(self, viewpoint: Viewpoint) -> Ordering | None:
        return self._known.get(visible_graph(viewpoint.function, viewpoint.markup))

    def _begin_timeline(self) -> None:
        assert self._session.opening
        self._known = self._by_run.setdefault(self._session.opening, self._known if self._session.is_rerun else {})
        self._restart()

    def _restart(self) -> None:
        self._session.jobs.cancel(LAYOUT)
        self._timeout.stop()
        self._done, self._previous = 0, None
        if len(self._known) > _MOST_KEPT:
            self._known.clear()

    def _resume(self) -> None:
        markup = self._session.viewpoint.markup if self._session.viewpoint else Markup()
        if (markup.regions, markup.only) != self._parts:  # folding and focusing make other shapes
            self._parts = (markup.regions, markup.only)
            self._restart()
        if not self._session.jobs.is_running(LAYOUT):
            self._order_next()

    def _next_graph(self) -> VisibleGraph | None:
        viewpoint = self._session.viewpoint
        if viewpoint is None:
            return None
        for step in viewpoint.steps[self._done :]:
            visible = visible_graph(step.function, viewpoint.markup)
            if visible not in self._known:
                return visible
            self._done, self._previous = self._done + 1, self._known[visible]
        return None if self.of(viewpoint) else visible_graph(viewpoint.function, viewpoint.markup)

    def _order_next(self, trouble: str = "") -> None:
        if (visible := self._next_graph()) is None:
            return

        def keep(ordering: Ordering) -> None:
            self._known[visible] = ordering

        def ended(error: MirvizError | None) -> None:
            self._timeout.stop()
            if error and trouble:
                keep(order(visible.graph, self._previous, use_dot=False))
            self._order_next("" if visible in self._known else "The layout was interrupted")
            self.arrived.emit()

        if trouble:
            self.degraded.emit(f"{trouble}; this graph has a simpler one, with more crossings.")
        else:
            self._timeout.start()
        arguments = (visible.graph, self._previous, not trouble)
        self._session.jobs.run(LAYOUT, "Laying out", order, *arguments, on_result=keep, on_end=ended)
