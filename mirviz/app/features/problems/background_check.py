"""Check each timeline in the background once it is complete, and keep the result.

A failing input opens at its first problem, unless the user has asked for a step or has moved the view.
"""

from collections.abc import Mapping
from dataclasses import replace
from weakref import WeakKeyDictionary

from PySide6.QtCore import QObject, Signal

from mirviz.app.shell.layouts import DEBUG
from mirviz.app.shell.window import Window
from mirviz.checks import Verdict
from mirviz.checks.hints import Hint
from mirviz.checks.user_test.result import Findings
from mirviz.draw.overlays.problems import chosen_problem, selection_of
from mirviz.errors import MirvizError
from mirviz.mir import Problem
from mirviz.project.failures.failure_search import Coverage, FoundFailure
from mirviz.project.failures.jobs import check_all, check_timeline
from mirviz.project.file_stamps import Stamp, are_current
from mirviz.project.opening import Opened
from mirviz.sources import Input, Options
from mirviz.timeline.decisions import NO_DECISIONS
from mirviz.timeline.step import Step
from mirviz.view.viewpoint import Selection

PANEL = "Problems"
RUNS_CODE = "check/runs-code"
_QUEUE = "check"


class BackgroundCheck(QObject):
    changed = Signal()

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window, self._session = window, window.session
        self.verdict: Verdict | None = None
        self.failure: FoundFailure | None = None
        #: Why there is no verdict, or what became of a check of all functions.
        self.remark = ""
        #: Where the view was put, while it may still be moved to a problem.
        self._untouched_view: tuple[int, Selection] | None = None
        self._names_no_function = False
        #: The results for each timeline that the project keeps, so that coming back to it checks nothing again.
        self._results = WeakKeyDictionary[Opened, tuple[Verdict | None, FoundFailure | None]]()
        #: What the user's test showed, with the input and options that it ran on, and the files as they were then.
        self._tested: tuple[Findings, Input, Options, Mapping[str, Stamp]] | None = None
        self._session.opened.connect(self._begin)
        self._session.completed.connect(self._check)

    @property
    def runs_code(self) -> bool:
        """Whether the check of each function that is opened also runs it. A check of all functions always does."""
        return bool(self._window.settings.value(RUNS_CODE, True, bool))

    def toggle_running(self) -> None:
        self._window.settings.setValue(RUNS_CODE, not self.runs_code)
        if self.runs_code and self.verdict and not self.verdict.problems:
            self.verdict = None
            self._check()

    @property
    def findings(self) -> Findings | None:
        """What the user's test showed of the run on show."""
        request = self._session.request
        if not (self._tested and request):
            return None
        findings, origin, options, stamps = self._tested
        return findings if (origin, options) == (request.input, request.options) and are_current(stamps) else None

    def keep_findings(self, findings: Findings | None) -> None:
        request, opening = self._session.request, self._session.opening
        self._tested = (
            (findings, request.input, request.options, opening.stamps) if findings and request and opening else None
        )

    @property
    def problems(self) -> list[tuple[int, int]]:
        """Every problem, as its step's index and its index within that step."""
        steps = self._session.steps
        return [(index, number) for index, step in enumerate(steps) for number in range(len(step.problems))]

    @property
    def chosen(self) -> tuple[int, int] | None:
        viewpoint = self._session.viewpoint
        number = chosen_problem(viewpoint) if viewpoint else None
        return None if viewpoint is None or number is None else (viewpoint.index, number)

    def choose(self, index: int, number: int) -> None:
        session, step = self._session, self._session.steps[index]
        assert session.viewpoint
        # One change, since each draws the graph anew.
        state = session.viewpoint.at(index).with_state(problem=number).state
        selection = selection_of(step.problems[number], step.function, index)
        session.update(index=index, selection=selection, state=state)
        session.reveal_requested.emit()

    def choose_hint(self, hint: Hint) -> None:
        """Go to the hint's instruction: for a removed one, in the last step that has it."""
        session, index = self._session, hint.index - hint.is_removed
        selection = selection_of(Problem(hint.text, hint.at), session.steps[index].function, index)
        session.update(index=index, selection=selection)
        session.reveal_requested.emit()

    def visit(self, distance: int) -> None:
        problems, chosen = self.problems, self.chosen
        if problems:
            row = problems.index(chosen) + distance if chosen else min(0, distance)
            self.choose(*problems[row % len(problems)])
        elif self.failure:
            self.open_failure()
        self._window.show_panel(PANEL)

    def open_failure(self) -> None:
        if self.failure:
            self._session.open_function(self.failure.function, self.failure.options)

    def check_all(self) -> None:
        coverage: list[Coverage] = []

        def received(result: str | FoundFailure | Coverage) -> None:
            if isinstance(result, str):
                self._session.jobs.describe(f"{_QUEUE} all", f"Checking {result}")
            elif isinstance(result, Coverage):
                coverage.append(result)
            else:
                self.failure = result

        def ended(error: MirvizError | None) -> None:
            self._ended(error, "".join(f"All functions: {each}" for each in coverage))
            self.open_failure()

        if self._session.request:
            self.failure = None
            self._window.show_panel(PANEL)
            self._session.jobs.run(
                f"{_QUEUE} all",
                "Checking all functions",
                check_all,
                self._session.project,
                self._session.request.options,
                on_result=received,
                on_end=ended,
            )

    def _begin(self) -> None:
        session, asked = self._session, self._session.attempted
        session.jobs.cancel(_QUEUE)
        session.jobs.cancel(f"{_QUEUE} all")
        assert session.opening
        self.verdict, self.failure = self._results.get(session.opening, (None, None))
        self.remark = "" if self.verdict else "Checking…"
        self._names_no_function = asked is not None and asked.function is None
        self._untouched_view = None if session.is_rerun or (asked and asked.step) else (0, Selection())
        self.changed.emit()

    def _check(self) -> None:
        session = self._session
        if not (session.request and session.opening) or self.verdict:
            return
        name = session.steps[0].function.name
        if (findings := self.findings) and findings.culprit(name):
            self._take(findings.verdict(name, session.steps))
            self._ended(None)
            return
        self._go_to_first_problem()
        steps = [_stripped(step) for step in session.steps]
        language = session.opening.language_to_recompile
        arguments = session.project, session.request.options, language, steps, self._names_no_function, self.runs_code
        session.jobs.run(_QUEUE, "Checking", check_timeline, *arguments, on_result=self._take, on_end=self._ended)

    def _take(self, result: Verdict | FoundFailure) -> None:
        session = self._session
        if isinstance(result, Verdict):
            self.verdict, self.remark = result, ""
            if (steps := result.marked(session.steps)) != tuple(session.steps):
                session.update(steps=steps)
                session.steps_changed.emit()
            if result.problems and (result.index or 0) < len(steps):
                self._go_to_first_problem()
        else:
            self.failure = result
            if self._is_view_untouched() and (
                self._names_no_function or (session.request and session.request.function == result.function)
            ):
                self.open_failure()
            else:
                self._window.tell(f"{result.text}: F8 goes there.")
        self.changed.emit()

    def _ended(self, error: MirvizError | None, remark: str = "") -> None:
        self.remark = f"Not checked: {error}" if error else remark
        if self._session.opening and not error:
            self._results[self._session.opening] = self.verdict, self.failure
        self.changed.emit()

    def _is_view_untouched(self) -> bool:
        viewpoint = self._session.viewpoint
        is_here = viewpoint is not None and self._untouched_view == (viewpoint.index, viewpoint.selection)
        return is_here and not self._session.is_loading

    def _go_to_first_problem(self) -> None:
        """Select the first problem, or only mention it if the user has moved. A built-in pass's refusal is none."""
        steps = self._session.steps
        guilty = (
            self.verdict.index
            if self.verdict
            else next((i for i, s in enumerate(steps) if s.origin and s.problems), None)
        )
        if guilty is None:
            return
        if self._is_view_untouched() and self._session.viewpoint:
            self._window.layouts.suggest(DEBUG)
            self._window.show_panel(PANEL)
            self.choose(guilty, 0)
            self._untouched_view = (guilty, self._session.viewpoint.selection)
        else:
            self._window.tell(f"The code is broken at {steps[guilty].name}: F8 goes there.")


def _stripped(step: Step) -> Step:
    """Drop what the checks do not need from a step, since it is sent to another process."""
    lineage = step.lineage if step.function.is_exercise else {}  # it tells where the arguments of a run go
    return replace(step, events=(), lineage=lineage, decisions=NO_DECISIONS, assembly=None)
