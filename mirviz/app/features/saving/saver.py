"""Write workspaces in the background, one after another.

The steps are packed in a worker process, once for a timeline. Each save adds the view to that, and a thread writes it.
"""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, Signal

from mirviz.app.shell.session import Session
from mirviz.errors import MirvizError, as_error
from mirviz.output_file import OutputFile
from mirviz.project.opening import Opened, Request
from mirviz.timeline.step import Step
from mirviz.view.viewpoint import Viewpoint

if TYPE_CHECKING:
    from mirviz.sources.workspace.schema import SavedPosition

_LANE = "saving"


@dataclass(frozen=True, eq=False)
class _Order:
    output: OutputFile
    doing: str
    request: Request
    opened: Opened
    viewpoint: Viewpoint
    position: "SavedPosition | None"
    done: Callable[[MirvizError | None], None]


class Saver(QObject):
    _written = Signal(object)

    def __init__(self, session: Session, position: "Callable[[], SavedPosition | None]") -> None:
        super().__init__(session)
        self._session, self._position = session, position
        self._orders: deque[_Order] = deque()
        self._steps: tuple[Step, ...] = ()
        self._packed = b""
        #: What the user should know about the workspace that was written last.
        self.remark = ""
        self._thread = ThreadPoolExecutor(1)
        self._written.connect(self._end_writing, Qt.ConnectionType.QueuedConnection)

    @property
    def is_idle(self) -> bool:
        return not self._orders

    def write(self, output: OutputFile, doing: str, done: Callable[[MirvizError | None], None]) -> None:
        """What is open now, whatever is open by the time that its turn comes."""
        session = self._session
        assert session.request and session.opening and session.viewpoint
        now = session.request, session.opening, session.viewpoint, self._position()
        self._orders.append(_Order(output, doing, *now, done))
        if len(self._orders) == 1:
            self._begin()

    def close(self) -> None:
        """A file that is being written is finished; the rest is dropped."""
        self._orders.clear()
        self._session.jobs.cancel(_LANE)
        self._thread.shutdown()

    def _begin(self) -> None:
        from mirviz.project.workspaces import pack_timeline

        order = self._orders[0]
        steps = order.viewpoint.steps

        def keep(result: tuple[bytes, str]) -> None:
            self._steps, (self._packed, self.remark) = steps, result

        if steps is self._steps:
            self._thread.submit(_write, order, self._packed).add_done_callback(self._written.emit)
        else:
            self._session.jobs.run(
                *(_LANE, order.doing, pack_timeline, order.request, order.opened, steps),
                on_result=keep,
                on_end=lambda error: self._end(error) if error else self._begin(),
            )

    def _end_writing(self, writing: Future[None]) -> None:
        fault = writing.exception()
        if self._orders:
            self._end(as_error(fault) if fault else None)

    def _end(self, error: MirvizError | None) -> None:
        order = self._orders.popleft()
        if self._orders:
            self._begin()
        order.done(error)


def _write(order: _Order, packed: bytes) -> None:
    from mirviz.project.saved_view import saved_view
    from mirviz.sources.workspace import with_view

    order.output.write(with_view(packed, saved_view(order.viewpoint, order.position)))
