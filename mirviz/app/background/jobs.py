"""Run the window's jobs in named queues. Each queue has its own process, and a new job in it cancels the old."""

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
        """`workers` are processes that were started early, by queue. They are not ended when idle."""
        super().__init__(parent)
        self.workers = workers or {}
        self._running: dict[str, tuple[Job, str]] = {}
        #: For a queue that has no process of its own, the queue whose process it uses.
        self._hosts: dict[str, str] = {}
        self._kept = set(self.workers)
        self._unused = QTimer(self, singleShot=True, interval=_UNUSED_MS)
        self._unused.timeout.connect(self.end_unused)
        self.changed.connect(self._unused.start)
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)

    def share_process(self, queue: str, host: str) -> None:
        """Run a queue's jobs in another queue's process, in turn with its own, to use what that has read."""
        self._hosts[queue] = host

    def run(
        self,
        queue: str,
        doing: str,
        code: Callable[..., Any],
        *args: Any,
        on_result: Callable[[Any], None],
        on_end: Callable[[MirvizError | None], None] | None = None,
        prepare: Callable[[Any], None] | None = None,
    ) -> None:
        """Start a job.

        `doing` shows in the status bar with Cancel, unless it is empty. An error goes to `on_end`, or else to the
        banner.
        """

        def ended(error: MirvizError | None) -> None:
            del self._running[queue]
            if on_end:
                on_end(error)
            elif error:
                self.failed.emit(error)
            self.changed.emit()

        self.cancel(queue)
        if (host := self._host(queue)) not in self.workers:
            self.workers[host] = Worker()
        self.workers[host].post = self._posted.emit
        self._running[queue] = (self.workers[host].submit(Job(code, args, on_result, ended, prepare)), doing)
        self.changed.emit()

    def describe(self, queue: str, doing: str) -> None:
        if queue in self._running:
            self._running[queue] = (self._running[queue][0], doing)
            self.changed.emit()

    def is_running(self, queue: str) -> bool:
        return queue in self._running

    @property
    def is_idle(self) -> bool:
        return not self._running

    @property
    def doing(self) -> list[str]:
        return [doing for _, doing in self._running.values() if doing]

    def cancel(self, queue: str) -> None:
        """Cancel a queue's job. Its callbacks are not called again."""
        if running := self._running.pop(queue, None):
            self.workers[self._host(queue)].cancel(running[0])
            self.changed.emit()

    def interrupt(self, only: str | None = None) -> None:
        """End the jobs that show in the status bar, or only one queue's, with the error `Cancelled`."""
        for queue, (job, doing) in list(self._running.items()):
            if doing and only in (None, queue):
                self.workers[self._host(queue)].cancel(job)
                job.on_end(Cancelled(f"Cancelled: {doing}"))

    def end(self, queue: str) -> None:
        """Cancel a queue's job, and end its process to free its memory."""
        self.cancel(queue)
        if worker := self.workers.pop(queue, None):
            worker.close()

    def end_unused(self) -> None:
        for queue in self.workers.keys() - self._kept - set(map(self._host, self._running)):
            self.end(queue)

    def restart_idle(self) -> None:
        """End each process that is not at work. The next job starts another, which remembers nothing."""
        for queue in self.workers.keys() - set(map(self._host, self._running)):
            self.end(queue)

    def close(self) -> None:
        self._running.clear()
        for worker in self.workers.values():
            worker.close()
            worker.join()

    def _host(self, queue: str) -> str:
        return self._hosts.get(queue, queue)

    def _call(self, call: Callable[[], None]) -> None:
        call()


class Cancelled(MirvizError):
    """The user cancelled a job. The window says so in the status bar, not in the banner."""
