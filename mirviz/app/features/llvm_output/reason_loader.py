"""Ask LLVM for the reasons of the scheduler or the coalescer in the background, when such a step is in view."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, QTimer

from mirviz.app.features.allocator.greedy_loader import GreedyLoader
from mirviz.app.session import Session
from mirviz.errors import MirvizError
from mirviz.project.pass_reasons import lacks_reasons, needed_steps, reasons_job
from mirviz.sources.debug_output import OtherCodeError
from mirviz.timeline.step import Step

_QUEUE = "reasons"
#: Stepping past a pass must not start a compiler.
_PAUSE_MS = 250


class ReasonLoader(QObject):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        #: Why a step has no reasons, by its index.
        self.errors: dict[int, MirvizError] = {}
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self.start)
        session.opened.connect(self._forget)
        for signal in (session.changed, session.completed):
            signal.connect(self._follow)

    def is_pending(self, index: int) -> bool:
        return lacks_reasons(self._session.steps[index]) and index not in self.errors

    def offers_embedded(self, index: int) -> bool:
        """Return whether a step has no reasons only because the embedded LLVM makes other code."""
        return isinstance(self.errors.get(index), OtherCodeError)

    def use_embedded(self) -> None:
        GreedyLoader.of(self._session).use_embedded()

    def start(self) -> None:
        """Fetch the reasons of the step in view, unless that was tried."""
        session, viewpoint = self._session, self._session.viewpoint
        if not (viewpoint and session.request and session.opening) or not self.is_pending(viewpoint.index):
            return
        if not (session.is_loading or session.jobs.is_running(_QUEUE)):
            index, name = viewpoint.index, session.opening.function
            given = (session.project, session.request.options, name, needed_steps(viewpoint.steps, index), index)
            doing = f"Asking LLVM for the reasons of {viewpoint.step.name}"
            added, ended = partial(self._add, index), partial(self._end, index)
            session.jobs.run(_QUEUE, doing, reasons_job, *given, on_result=added, on_end=ended)

    def _follow(self) -> None:
        if (viewpoint := self._session.viewpoint) and self.is_pending(viewpoint.index):
            self._pause.start()

    def _forget(self) -> None:
        self._session.jobs.cancel(_QUEUE)
        self.errors = {}

    def _add(self, index: int, found: Step) -> None:
        steps = list(self._session.steps)
        steps[index] = replace(
            steps[index], events=found.events, regions=found.regions, notes=found.notes, reasons_from=found.reasons_from
        )
        self._session.update(steps=tuple(steps))
        self._session.steps_changed.emit()

    def _end(self, index: int, error: MirvizError | None) -> None:
        if error:
            self.errors[index] = error
            self._session.changed.emit()  # the inspector shows it
        self._follow()
