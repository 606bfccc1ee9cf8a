"""Write workspaces in the background, one after another.

Each timeline is packed once, in a worker process. For each save, a thread adds the views to those and writes the file.
"""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from typing import NamedTuple

from PySide6.QtCore import QObject, Qt, Signal

from mirviz.app.session import Session
from mirviz.errors import MirvizError, as_error
from mirviz.output_file import OutputFile
from mirviz.project.timelines import FunctionTimeline, Investigation
from mirviz.project.workspace.timeline import PackedTimeline, pack_timeline
from mirviz.project.workspace.writing import WorkspaceWriter, remarks_on
from mirviz.timeline.step import Step

_QUEUE = "saving"


class _Save(NamedTuple):
    output: OutputFile
    work: Investigation
    #: For the status bar; empty for a save that the user does not see.
    doing: str
    done: Callable[[MirvizError | None], None]


class Saver(QObject):
    _written = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._jobs = session.jobs
        self._queue: deque[_Save] = deque()
        #: By the identity of a timeline's steps, which are held here so that it stays theirs, and its being whole.
        self._packed: dict[tuple[int, bool], tuple[tuple[Step, ...], PackedTimeline]] = {}
        #: Sentences on what the workspace that was written last lacks.
        self.remark = ""
        self._thread = ThreadPoolExecutor(1)
        self._written.connect(self._end_writing, Qt.ConnectionType.QueuedConnection)

    def write(
        self, output: OutputFile, work: Investigation, doing: str, done: Callable[[MirvizError | None], None]
    ) -> None:
        self._queue.append(_Save(output, work, doing, done))
        if len(self._queue) == 1:
            self._advance()

    def close(self) -> None:
        """Finish the file that is being written, and drop the saves that wait."""
        self._queue.clear()
        self._jobs.cancel(_QUEUE)
        self._thread.shutdown()

    @cached_property
    def _writer(self) -> WorkspaceWriter:
        return WorkspaceWriter()

    def _advance(self) -> None:
        """Pack the next timeline of the first save in the queue or, once all are packed, write the file."""
        save, writer = self._queue[0], self._writer
        timelines = save.work.every_timeline()
        if unpacked := next((each for each in timelines if _key(each) not in self._packed), None):
            self._jobs.run(
                *(_QUEUE, save.doing, pack_timeline, unpacked),
                on_result=lambda part: self._packed.update({_key(unpacked): (unpacked.steps, part)}),
                on_end=lambda error: self._end(error) if error else self._advance(),
            )
            return
        self._packed = {key: self._packed[key] for key in map(_key, timelines)}
        parts = [self._packed[_key(each)][1] for each in timelines]
        self.remark = remarks_on(parts)
        writing = self._thread.submit(lambda: save.output.write(writer.workspace(save.work, parts)))
        writing.add_done_callback(self._written.emit)

    def _end_writing(self, writing: Future[None]) -> None:
        fault = writing.exception()
        if self._queue:
            self._end(as_error(fault) if fault else None)

    def _end(self, error: MirvizError | None) -> None:
        save = self._queue.popleft()
        if self._queue:
            self._advance()
        save.done(error)


def _key(timeline: FunctionTimeline) -> tuple[int, bool]:
    return id(timeline.steps), timeline.is_whole
