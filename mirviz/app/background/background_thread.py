"""Compute pictures and answers for a very large function on one background thread.

A process would have to be sent the whole timeline for each. This work is plain Python, which gives the interpreter lock
up every millisecond, so painting goes on. There is one thread, since analyses share their caches.
"""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from mirviz.mir import Function
from mirviz.mir.analyses import summary

_Result = TypeVar("_Result")
#: Instructions, with a block counting as three and ten edges as one.
_VERY_LARGE = 3500
_thread = ThreadPoolExecutor(1, "background")


@summary
def drawing_cost(function: Function) -> int:
    return sum(3 + len(block.ids) + len(block.successors) // 10 for block in function.blocks)


def is_very_large(function: Function) -> bool:
    return drawing_cost(function) > _VERY_LARGE


class BackgroundTask(QObject):
    """Runs work for one widget, and delivers only the result of the latest request."""

    #: Work was sent to the thread, or is no longer awaited.
    busy_changed = Signal(bool)
    _finished = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._pending: tuple[Future[Any], Callable[[Any], None]] | None = None
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def is_busy(self) -> bool:
        return self._pending is not None

    def run(self, function: Function, work: Callable[[], _Result], then: Callable[[_Result], None]) -> None:
        """Call `then` with the result of `work`, which must touch no widget. For a small function both run at once."""
        if not is_very_large(function):
            self.cancel()
            then(work())
            return
        self._pending[0].cancel() if self._pending else self.busy_changed.emit(True)
        future = _thread.submit(work)
        self._pending = (future, then)
        future.add_done_callback(self._announce)

    def cancel(self) -> None:
        if self._pending:
            self._pending[0].cancel()
            self._pending = None
            self.busy_changed.emit(False)

    def _announce(self, future: Future[Any]) -> None:
        with suppress(RuntimeError):  # the window has closed meanwhile
            self._finished.emit(future)

    def _deliver(self, future: Future[Any]) -> None:
        if self._pending and self._pending[0] is future:
            then = self._pending[1]
            self.cancel()
            then(future.result())
