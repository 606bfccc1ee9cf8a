"""Ask LLVM for greedy's decisions in the background, once a timeline is whole and the window needs them."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from mirviz.app.session import TIMELINE, Session
from mirviz.errors import MirvizError
from mirviz.llvm.run.tools import EMBEDDED
from mirviz.project.greedy_decisions import decisions_job, lacks_greedy_decisions, needed_part, with_decisions
from mirviz.sources.debug_output import OtherCodeError
from mirviz.timeline.decisions import Decisions

USE_EMBEDDED = "Use the embedded LLVM"
_QUEUE = "greedy"


class GreedyLoader(QObject):
    #: It began or ended. New decisions also change the session's viewpoint.
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        #: Why the last try gave no decisions.
        self.error: MirvizError | None = None
        self._is_wanted = self._has_tried = False
        self._then: Callable[[], None] | None = None
        session.opened.connect(self._forget)
        session.completed.connect(self._start)
        session.jobs.share_process(_QUEUE, TIMELINE)
        session.jobs.changed.connect(self._make_way)

    @classmethod
    def of(cls, session: Session) -> "GreedyLoader":
        return session.findChild(cls) or cls(session)

    @property
    def is_running(self) -> bool:
        return self._session.jobs.is_running(_QUEUE)

    @property
    def may_find_some(self) -> bool:
        """Whether the timeline has, or may yet get, a run of greedy without decisions."""
        steps = self._session.steps
        return lacks_greedy_decisions(steps) or bool(self._session.is_loading and steps and steps[0].origin)

    @property
    def offers_embedded(self) -> bool:
        """Whether there are no decisions only because the embedded LLVM makes other code than the steps on show."""
        return isinstance(self.error, OtherCodeError)

    def use_embedded(self) -> None:
        """Make the timeline again with the embedded LLVM."""
        if request := self._session.request:
            self._session.rerun(options=replace(request.options, llc=EMBEDDED))

    def request(self, then: Callable[[], None] | None = None) -> None:
        """Fetch the decisions unless that was tried. With `then`, which is called afterwards, it is tried again."""
        if then:
            self._then, self._has_tried = then, self.is_running
        elif self._session.opening and self._session.opening.saved:
            return  # nothing is run for a workspace unless the user asks
        self._is_wanted = True
        self._start()

    def _forget(self) -> None:
        self._session.jobs.cancel(_QUEUE)
        self.error, self._then, self._is_wanted, self._has_tried = None, None, False, False

    def _make_way(self) -> None:
        """Cancelling ends the process and loses the input that it has read, so another function of that input waits."""
        session = self._session
        if self.is_running and session.is_loading and (old := session.request) and (new := session.attempted):
            is_same_run = (old.input, old.options) == (new.input, new.options)
            if not is_same_run:
                self._forget()

    def _start(self) -> None:
        session = self._session
        if not self._is_wanted or self._has_tried or session.is_loading or not (session.request and session.opening):
            return
        self._has_tried, self.error = True, None
        if not self.may_find_some:
            self._end(None)
            return
        doing = "Asking LLVM for greedy's reasons"
        given = (session.project, session.request.options, session.opening.function, needed_part(session.steps))
        session.jobs.run(_QUEUE, doing, decisions_job, *given, on_result=self._add, on_end=self._end)
        self.changed.emit()

    def _add(self, found: dict[int, Decisions]) -> None:
        self._session.update(steps=with_decisions(self._session.steps, found))

    def _end(self, error: MirvizError | None) -> None:
        self.error, then, self._then = error, self._then, None
        self.changed.emit()
        if then:
            then()
