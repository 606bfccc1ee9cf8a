"""Has Graphviz order each shape of the timeline in the background, ahead of the user and each after the one before."""

from PySide6.QtCore import QObject, QTimer, Signal

from mirviz.app.session import Session
from mirviz.draw.cfg.outline import outline_of
from mirviz.draw.layout import Ordering, Shape, order, rough_order
from mirviz.draw.markup import Markup
from mirviz.errors import MirvizError
from mirviz.mir import Function

LAYOUT = "layout"
_PATIENCE_MS = 30_000


class Orderings(QObject):
    arrived = Signal()
    #: A layout had to be made the rough way; the text says why.
    degraded = Signal(str)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._known: dict[Shape, Ordering] = {}
        self._done = 0  # steps
        self._parts: object = ((), frozenset())
        self._previous: Ordering | None = None
        self._patience = QTimer(self, singleShot=True, interval=_PATIENCE_MS)
        self._patience.timeout.connect(lambda: self._order_next("Graphviz took too long"))
        session.opened.connect(self._restart)
        session.steps_changed.connect(self._resume)
        session.changed.connect(self._follow_markup)

    def of(self, function: Function) -> Ordering | None:
        return self._known.get(self._shape(function))

    def _shape(self, function: Function) -> Shape:
        assert self._session.viewpoint
        return outline_of(function, self._session.viewpoint.markup).graph

    def _follow_markup(self) -> None:
        """Folding and focusing make other shapes."""
        markup = self._session.viewpoint.markup if self._session.viewpoint else Markup()
        if (markup.regions, markup.only) != self._parts:
            self._parts = (markup.regions, markup.only)
            self._restart(keep=True)
            self._resume()

    def _restart(self, keep: bool = False) -> None:
        self._session.jobs.cancel(LAYOUT)
        self._patience.stop()
        self._done, self._previous = 0, None
        if not (keep or self._session.is_rerun) or len(self._known) > 64:
            self._known = {}

    def _resume(self) -> None:
        if not self._session.jobs.is_running(LAYOUT):
            self._order_next()

    def _order_next(self, trouble: str = "") -> None:
        steps = self._session.steps
        while self._done < len(steps) and (known := self.of(steps[self._done].function)):
            self._done, self._previous = self._done + 1, known
        if self._done >= len(steps):
            return
        shape = self._shape(steps[self._done].function)

        def ended(error: MirvizError | None) -> None:
            self._patience.stop()
            if error and trouble:
                self._known[shape] = rough_order(shape, self._previous)
            self._order_next("The layout was interrupted" if shape not in self._known else "")
            self.arrived.emit()

        if trouble:
            self.degraded.emit(f"{trouble}; this graph has a simpler one, with more crossings.")
        else:
            self._patience.start()
        code = rough_order if trouble else order
        self._session.jobs.run(
            LAYOUT,
            "Laying out",
            code,
            shape,
            self._previous,
            on_result=lambda o: self._known.update({shape: o}),
            on_end=ended,
        )
