"""Compute pictures and answers for a very large function on one background thread.

A process would have to be sent the whole timeline for each. This work is plain Python, which gives the interpreter lock
up every millisecond, so painting goes on. There is one thread, since analyses share their caches.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from mirviz.mir import Function
from mirviz.mir.analyses import summary

_Result = TypeVar("_Result")
#: Instructions, with a block counting as three and ten edges as one.
_VERY_LARGE = 3500
_thread = ThreadPoolExecutor(1, "thinking")


@summary
def drawing_cost(function: Function) -> int:
    return sum(3 + len(block.ids) + len(block.successors) // 10 for block in function.blocks)


def is_very_large(function: Function) -> bool:
    return drawing_cost(function) > _VERY_LARGE


def free_in_background(things: Iterable[object]) -> None:
    """Free these on the other thread, once the panels have dropped them."""
    held = list(things)
    QTimer.singleShot(500, lambda: _thread.submit(free, held))


def free(things: list[Any]) -> None:
    """One by one: nothing else can run while an object is freed, and a large timeline takes seconds."""
    while things:
        things.pop()


class BackgroundTask(QObject):
    """Only the answer to the latest question is delivered."""

    #: A question was put off, or is no longer waited for.
    busy_changed = Signal(bool)
    _answered = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._asked: tuple[Future[Any], Callable[[Any], None]] | None = None
        self._answered.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def is_busy(self) -> bool:
        return self._asked is not None

    def ask(self, about: Function, work: Callable[[], _Result], then: Callable[[_Result], None]) -> None:
        """`work` must touch no widget. For all but a very large function, both are called at once."""
        if not is_very_large(about):
            self.forget()
            then(work())
            return
        self._asked[0].cancel() if self._asked else self.busy_changed.emit(True)
        future = _thread.submit(work)
        self._asked = (future, then)
        future.add_done_callback(self._announce)

    def forget(self) -> None:
        if self._asked:
            self._asked[0].cancel()
            self._asked = None
            self.busy_changed.emit(False)

    def _announce(self, future: Future[Any]) -> None:
        with suppress(RuntimeError):  # the window has closed meanwhile
            self._answered.emit(future)

    def _deliver(self, future: Future[Any]) -> None:
        if self._asked and self._asked[0] is future:
            then = self._asked[1]
            self.forget()
            then(future.result())
