"""Check each timeline in the background once it is complete, and keep the result.

A failing input lands on its first problem, unless the user has asked for a step or has begun to look around.
"""

from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from mirviz.app.shell.window import Window
from mirviz.draw.overlays.problems import chosen_problem, selection_of
from mirviz.errors import MirvizError
from mirviz.mir import Problem
from mirviz.project.failures.jobs import check_all, check_timeline
from mirviz.timeline.decisions import NO_DECISIONS
from mirviz.timeline.step import Step
from mirviz.view.viewpoint import Selection

if TYPE_CHECKING:
    from mirviz.checks import Verdict
    from mirviz.checks.hints import Hint
    from mirviz.project.failures.failure_search import Coverage, FoundFailure

PANEL = "Problems"
_LANE = "check"


class BackgroundCheck(QObject):
    changed = Signal()

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window, self._session = window, window.session
        self.verdict: Verdict | None = None
        self.lead: FoundFailure | None = None
        #: Why there is no verdict, or what became of a check of all functions.
        self.remark = ""
        #: Where the view was put, while it may still be moved to a problem.
        self._resting: tuple[int, Selection] | None = None
        self._unasked = False
        self._session.opened.connect(self._begin)
        self._session.completed.connect(self._check)

    @property
    def problems(self) -> list[tuple[int, int]]:
        """Each by its step, and its number within that step."""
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

    def choose_hint(self, hint: "Hint") -> None:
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
        elif self.lead:
            self.open_failure()
        self._window.show_panel(PANEL)

    def open_failure(self) -> None:
        if self.lead:
            self._session.open_function(self.lead.function, self.lead.options)

    def check_all(self) -> None:
        coverage: list[Coverage] = []

        def received(result: "str | FoundFailure | Coverage") -> None:
            from mirviz.project.failures.failure_search import Coverage

            if isinstance(result, str):
                self._session.jobs.describe(f"{_LANE} all", f"Checking {result}")
            elif isinstance(result, Coverage):
                coverage.append(result)
            else:
                self.lead = result

        def ended(error: MirvizError | None) -> None:
            self._ended(error, "".join(f"All functions: {each}" for each in coverage))
            self.open_failure()

        if self._session.request:
            self.lead = None
            self._window.show_panel(PANEL)
            self._session.jobs.run(
                f"{_LANE} all",
                "Checking all functions",
                check_all,
                self._session.project,
                self._session.request.options,
                on_result=received,
                on_end=ended,
            )

    def _begin(self) -> None:
        session, asked = self._session, self._session.attempted
        session.jobs.cancel(_LANE)
        session.jobs.cancel(f"{_LANE} all")
        self.verdict, self.lead, self.remark = None, None, "Checking…"
        self._unasked = asked is not None and asked.function is None
        self._resting = None if session.is_rerun or (asked and asked.step) else (0, Selection())
        self.changed.emit()

    def _check(self) -> None:
        session = self._session
        if not (session.request and session.opening) or self.verdict:
            return
        self._land()
        steps = [_bare(step) for step in session.steps]
        language = session.opening.language_to_recompile
        arguments = session.project, session.request.options, language, steps, self._unasked
        session.jobs.run(_LANE, "Checking", check_timeline, *arguments, on_result=self._take, on_end=self._ended)

    def _take(self, result: "Verdict | FoundFailure") -> None:
        from mirviz.checks import Verdict

        session = self._session
        if isinstance(result, Verdict):
            self.verdict, self.remark = result, ""
            index, problems = (0, result.warnings) if result.index is None else (result.index, result.problems)
            if problems and index < len(steps := session.steps):
                if problems != steps[index].problems:
                    checked = replace(steps[index], problems=problems)
                    session.update(steps=(*steps[:index], checked, *steps[index + 1 :]))
                    session.steps_changed.emit()
                self._land() if result.problems else None
        else:
            self.lead = result
            if self._is_resting() and (
                self._unasked or (session.request and session.request.function == result.function)
            ):
                self.open_failure()
            else:
                self._window.tell(f"{result.text}: F8 goes there.")
        self.changed.emit()

    def _ended(self, error: MirvizError | None, remark: str = "") -> None:
        self.remark = f"Not checked: {error}" if error else remark
        self.changed.emit()

    def _is_resting(self) -> bool:
        viewpoint = self._session.viewpoint
        is_here = viewpoint is not None and self._resting == (viewpoint.index, viewpoint.selection)
        return is_here and not self._session.is_loading

    def _land(self) -> None:
        """A built-in pass that refuses the code has found no fault in it."""
        steps = self._session.steps
        guilty = (
            self.verdict.index
            if self.verdict
            else next((i for i, s in enumerate(steps) if s.origin and s.problems), None)
        )
        if guilty is None:
            return
        if self._is_resting() and self._session.viewpoint:
            self._window.show_panel(PANEL)
            self.choose(guilty, 0)
            self._resting = (guilty, self._session.viewpoint.selection)
        else:
            self._window.tell(f"The code is broken at {steps[guilty].name}: F8 goes there.")


def _bare(step: Step) -> Step:
    """Without what the checks do not need, since it has to be sent to another process."""
    return replace(step, events=(), lineage={}, decisions=NO_DECISIONS, assembly=None)
