"""Keep a run of the step in view, made in a worker process, for as long as the viewpoint has arguments."""

from PySide6.QtCore import QObject, QTimer, Signal

from mirviz.app.background.jobs import Cancelled
from mirviz.app.session import Session
from mirviz.errors import MirvizError
from mirviz.execute.trace.model import Trace
from mirviz.mir import Function
from mirviz.mir.demangling import short_name
from mirviz.view.chosen_run import at_run_position, matching_position, run_position, with_trace
from mirviz.view.viewpoint import Viewpoint

QUEUE = "run"
#: While a key is held down, the steps that go by are not run.
_PAUSE_MS = 120
_NOT_SAVED = "the workspace has no run of this step; choose Run to make one"


class BackgroundRunner(QObject):
    #: A run has started or ended, or `error` has changed.
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        #: Why the run that the user asked for did not happen.
        self.error = ""
        self._variant = 0
        #: False for a workspace until the user asks for a run, since opening one must run nothing.
        self._may_run = True
        #: The last run that was shown at one of its instructions. The next step's run opens at the same one.
        self._stepped: tuple[Trace, Function, int] | None = None
        self._shown: Trace | None = None
        self._last_run: Function | None = None
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._run_step_in_view)
        session.opened.connect(self._forget)
        session.changed.connect(self._follow)
        session.completed.connect(self._follow)

    @property
    def is_busy(self) -> bool:
        return self._pause.isActive() or self._session.jobs.is_running(QUEUE)

    def run(self, args: str | None) -> None:
        """Run the step in view on these arguments, or on newly generated ones."""
        if self._session.is_loading:
            self.error = "The passes are still running; run the function when they have finished."
            self.changed.emit()
            return
        self._variant += args is None
        self._session.set_state(decision=None)  # only the finished step can be run
        if not self._may_run and (viewpoint := self._session.viewpoint):
            self._session.update(traces={key: trace for key, trace in viewpoint.traces.items() if trace.was_run})
        self._stepped, self._may_run = None, True
        self._start(args, is_asked=True)

    def clear(self) -> None:
        self._forget()
        self._session.set_state(run_args=None, run_position=None)

    def go_to(self, position: int) -> None:
        """Choose an instruction of the run. A position past either end stands for that end."""
        viewpoint = self._session.viewpoint
        if viewpoint and viewpoint.trace and (count := len(viewpoint.trace.instructions)):
            moved = at_run_position(viewpoint, max(0, min(position, count - 1)))
            self._session.update(state=moved.state, selection=moved.selection)
            self._session.reveal_requested.emit()

    def step_by(self, distance: int) -> None:
        """Move through the run. From the view of the whole run, go to its first or last instruction."""
        if (viewpoint := self._session.viewpoint) and viewpoint.trace:
            position = run_position(viewpoint)
            outside = -1 if distance > 0 else len(viewpoint.trace.instructions)
            self.go_to((outside if position is None else position) + distance)

    def _forget(self) -> None:
        self._session.jobs.cancel(QUEUE)
        self.error, self._stepped = "", None
        self._may_run = not (self._session.opening and self._session.opening.saved)
        if not self._session.is_rerun:
            self._variant = 0
        self.changed.emit()

    def _follow(self) -> None:
        viewpoint = self._session.viewpoint
        if not viewpoint:
            return
        if viewpoint.function is not self._last_run:
            self.error = ""
        trace, position = viewpoint.trace, run_position(viewpoint)
        is_new, self._shown = trace is not self._shown, trace
        if trace and position is not None:
            self._stepped = (trace, viewpoint.function, position)
        elif trace and is_new and self._stepped:
            self._session.set_state(run_position=matching_position(*self._stepped, trace, viewpoint.function))
        elif _lacks_run(viewpoint):
            self._pause.start()

    def _run_step_in_view(self) -> None:
        session = self._session
        # Cancelling would end the process, and with it all that it has compiled. This is called again when a run ends.
        if session.viewpoint and _lacks_run(session.viewpoint) and not (session.is_loading or self.is_busy):
            self._start(session.viewpoint.state.run_args, is_asked=False)
        self.changed.emit()

    def _start(self, args: str | None, is_asked: bool) -> None:
        from mirviz.project.running import not_run, run_step, step_to_run

        session, viewpoint = self._session, self._session.viewpoint
        if not (viewpoint and session.request):
            return
        step = step_to_run(viewpoint.steps, viewpoint.index)

        def received(trace: Trace) -> None:
            assert session.viewpoint
            shown = with_trace(session.viewpoint, step.function, trace)
            shown = shown.with_state(run_position=None) if is_asked else shown
            session.update(state=shown.state, traces=shown.traces)

        def ended(error: MirvizError | None) -> None:
            if error and is_asked:
                self.error = "The run was cancelled." if isinstance(error, Cancelled) else error.message
            elif error:
                reason = MirvizError("the run was cancelled") if isinstance(error, Cancelled) else error
                received(not_run(step.function.name, args or "", reason))
            self._follow()
            self.changed.emit()

        self.error, self._last_run = "", viewpoint.function
        if not self._may_run:
            received(not_run(step.function.name, args or "", MirvizError(_NOT_SAVED)))
            return
        doing = f"Running {short_name(step.function.name)} at {step.label}"
        job = (run_step, session.project, session.request.options, step, args, self._variant)
        session.jobs.run(QUEUE, doing, *job, on_result=received, on_end=ended)
        self.changed.emit()


def _lacks_run(viewpoint: Viewpoint) -> bool:
    return viewpoint.state.run_args is not None and viewpoint.decision is None and not viewpoint.trace
