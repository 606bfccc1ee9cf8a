"""Run jobs for the window in named queues. Each queue has its own process, and a new job in it cancels the old."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from mirviz.errors import MirvizError
from mirviz.project.worker import Job, Worker

#: A process that is only needed now and then holds a copy of the timeline, so it is ended after this long unused.
_UNUSED_MS = 10_000


class Jobs(QObject):
    #: Something started, ended, or has a new description.
    changed = Signal()
    failed = Signal(MirvizError)
    _posted = Signal(object)

    def __init__(self, parent: QObject, workers: dict[str, Worker] | None = None) -> None:
        """`workers` are any that were started ahead, by lane. Those are kept ready."""
        super().__init__(parent)
        self.workers = workers or {}
        self._running: dict[str, tuple[Job, str]] = {}
        self._kept = set(self.workers)
        self._unused = QTimer(self, singleShot=True, interval=_UNUSED_MS)
        self._unused.timeout.connect(self.end_unused)
        self.changed.connect(self._unused.start)
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)

    def run(
        self,
        lane: str,
        doing: str,
        code: Callable[..., Any],
        *args: Any,
        on_result: Callable[[Any], None],
        on_end: Callable[[MirvizError | None], None] | None = None,
        prepare: Callable[[Any], None] | None = None,
    ) -> None:
        """`doing` shows in the status bar, with Cancel; with no text the job is unseen. An error goes to the banner
        unless `on_end` is given."""

        def ended(error: MirvizError | None) -> None:
            del self._running[lane]
            if on_end:
                on_end(error)
            elif error:
                self.failed.emit(error)
            self.changed.emit()

        self.cancel(lane)
        if lane not in self.workers:
            self.workers[lane] = Worker()
        self.workers[lane].post = self._posted.emit
        self._running[lane] = (self.workers[lane].submit(Job(code, args, on_result, ended, prepare)), doing)
        self.changed.emit()

    def describe(self, lane: str, doing: str) -> None:
        if lane in self._running:
            self._running[lane] = (self._running[lane][0], doing)
            self.changed.emit()

    def is_running(self, lane: str) -> bool:
        return lane in self._running

    @property
    def is_idle(self) -> bool:
        return not self._running

    @property
    def doing(self) -> list[str]:
        return [doing for _, doing in self._running.values() if doing]

    def cancel(self, lane: str) -> None:
        """Its callbacks are not called again."""
        if running := self._running.pop(lane, None):
            self.workers[lane].cancel(running[0])
            self.changed.emit()

    def interrupt(self, only: str | None = None) -> None:
        """The user's Cancel: each job that shows, or one lane's, ends now, as if it had failed."""
        for lane, (job, doing) in list(self._running.items()):
            if doing and only in (None, lane):
                self.workers[lane].cancel(job)
                job.on_end(Cancelled(f"Cancelled: {doing}"))

    def end(self, lane: str) -> None:
        """Its job, and its process with all that it holds."""
        self.cancel(lane)
        if worker := self.workers.pop(lane, None):
            worker.close()

    def end_unused(self) -> None:
        for lane in self.workers.keys() - self._kept - self._running.keys():
            self.end(lane)

    def close(self) -> None:
        self._running.clear()
        for worker in self.workers.values():
            worker.close()
            worker.join()

    def _call(self, call: Callable[[], None]) -> None:
        call()


class Cancelled(MirvizError):
    """Not a fault: the window mentions it in the status bar."""
