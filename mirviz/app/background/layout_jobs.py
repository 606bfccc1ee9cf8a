"""Run Graphviz for a panel's pictures in a worker process, because it holds the interpreter lock."""

from collections.abc import Callable
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Signal

from mirviz.app.background.jobs import Jobs
from mirviz.draw.layouts import compute_here
from mirviz.errors import MirvizError
from mirviz.layout import Graph

_Result = TypeVar("_Result")
#: A graph with at most this many nodes and edges together takes a few milliseconds, and is laid out at once.
_TINY = 100
_MOST_KEPT = 256


class LayoutPendingError(Exception):
    """A picture cannot be made until its layout has arrived."""


class LayoutJobs(QObject):
    arrived = Signal()
    _wanted = Signal(object)

    def __init__(self, jobs: Jobs, queue: str) -> None:
        super().__init__(jobs)
        self._jobs, self._queue = jobs, queue
        self._results: dict[tuple[Any, ...], Any] = {}
        self._wanted.connect(self._start)

    def compute(self, function: Callable[..., _Result], graph: Graph, /, *args: Any) -> _Result | None:
        """Return the result if it is known, or else start the job and raise LayoutPendingError. Any thread may ask."""
        if len(graph.nodes) + len(graph.edges) <= _TINY:
            return compute_here(function, graph, *args)
        try:
            result: _Result | None = self._results[function, graph, *args]
        except KeyError:
            self._wanted.emit((function, graph, *args))
            raise LayoutPendingError from None
        return result

    def _start(self, call: tuple[Any, ...]) -> None:
        """Start a layout unless one is running. When that ends, the panel asks again for what it still needs."""

        def keep(result: object) -> None:
            self._results[call] = result

        def ended(error: MirvizError | None) -> None:
            self._results.setdefault(call, None)
            if len(self._results) > _MOST_KEPT:
                del self._results[next(iter(self._results))]
            if error:
                self._jobs.failed.emit(error)
            self.arrived.emit()

        if call in self._results:
            self.arrived.emit()
        elif not self._jobs.is_running(self._queue):
            self._jobs.run(self._queue, "Laying out", *call, on_result=keep, on_end=ended)

    def clear(self) -> None:
        self._jobs.cancel(self._queue)
        self._results = {}
