"""What the window has open: opening an input, running it again, and changing to another of its functions.

A new input replaces the old only once its first step has arrived, so a file that cannot be read costs nothing. The
timelines of the functions that are not on show are kept in the project.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from enum import Enum, auto
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from mirviz.app.background.jobs import Cancelled, Jobs
from mirviz.app.background.precomputing import precompute
from mirviz.app.shared_view import SharedView
from mirviz.errors import MirvizError
from mirviz.mir.demangling import short_name
from mirviz.output_file import Protected
from mirviz.project.opening import Opened, Request
from mirviz.project.project import Project
from mirviz.project.timelines import ComparedRuns, FunctionTimeline, Investigation, collect_timeline
from mirviz.project.worker import Worker
from mirviz.project.workspace.saved_lesson import SavedLesson
from mirviz.project.workspace.schema import SavedPosition
from mirviz.sources import FunctionEntry, Options
from mirviz.timeline.step import Step
from mirviz.timeline.step_names import same_step, step_index, step_label
from mirviz.view.transfer import ViewTransfer
from mirviz.view.viewpoint import Selection

TIMELINE = "timeline"
_BATCH_MS = 60


class TimelineChange(Enum):
    """How a timeline is related to the one that was on show before it."""

    INPUT = auto()
    FUNCTION = auto()
    #: The same function was run again, so panels should keep their place.
    RERUN = auto()


class Session(SharedView):
    #: Another timeline has replaced the one before; it may have only its first step yet.
    opened = Signal()
    #: All steps that will come have come.
    completed = Signal()
    failed = Signal(MirvizError)
    #: What `find_lesson` gives has changed.
    lesson_changed = Signal()

    def __init__(self, parent: QObject, workers: dict[str, Worker] | None = None) -> None:
        super().__init__(parent)
        self.jobs = Jobs(self, workers)
        self.jobs.failed.connect(self.failed)
        self.project: Project | None = None
        self.request: Request | None = None
        #: The last request, even if it failed. While `may_leave` is asked, the one that is coming; None for closing.
        self.attempted: Request | None = None
        self.opening: Opened | None = None
        self.change = TimelineChange.INPUT
        #: Where the graph was when this timeline was saved or last shown, and what tells where it is now.
        self.position: SavedPosition | None = None
        self.find_position: Callable[[], SavedPosition | None] = lambda: None
        #: Those of the workspace that was opened, if the input is one.
        self.saved_comparisons: tuple[ComparedRuns, ...] = ()
        #: False while steps are still to come, and for good if that was cancelled or failed.
        self.is_whole = True
        #: Asked before another input replaces what is open; any that says no keeps it.
        self.may_leave: list[Callable[[], bool]] = []
        #: Each gives files that a feature has open, such as a lesson's. Nothing is written over them.
        self.open_files: list[Callable[[], Iterable[Protected]]] = []
        #: Asks again for what `may_leave` was last asked about.
        self.retry: Callable[[], None] = lambda: None
        #: Gives the lesson that is being taken, with the student's answers.
        self.find_lesson: Callable[[], SavedLesson | None] = lambda: None
        #: True while one page of a lesson gives way to another, which belongs to the same workspace.
        self.turns_page = False
        #: While a lesson hides a solution, no pass is run, since its step could show that.
        self.hides_solution = False
        self._is_leaving = False
        self._transfer = ViewTransfer()
        self._arrived: list[Step] = []
        self._batch = QTimer(self, singleShot=True, interval=_BATCH_MS)
        self._batch.timeout.connect(self._take_arrived)
        # A kept timeline also arrives through the event loop, so that callers see one order of events.
        self._returning = QTimer(self, singleShot=True, interval=0)
        self._returning.timeout.connect(self._return_to_kept)

    @property
    def entries(self) -> Sequence[FunctionEntry]:
        return self.opening.entries if self.opening else ()

    @property
    def is_loading(self) -> bool:
        return self.jobs.is_running(TIMELINE) or self._returning.isActive()

    @property
    def is_rerun(self) -> bool:
        return self.change is TimelineChange.RERUN

    @property
    def timeline(self) -> FunctionTimeline | None:
        """The timeline on show, as it is now."""
        if not (self.request and self.opening and self.viewpoint):
            return None
        return FunctionTimeline(self.request, self.opening, self.viewpoint, None, self.is_whole, self._transfer)

    @property
    def timelines(self) -> dict[str, FunctionTimeline]:
        """The timeline on show and those that the project keeps, by function."""
        shown = self.timeline
        return {**self.project.timelines, shown.name: shown} if self.project and shown else {}

    def investigation(self) -> Investigation:
        """Return all that is open, as a workspace would hold it."""
        assert self.opening
        others = self.timelines
        shown = replace(others.pop(self.opening.function), position=self.find_position())
        return Investigation(shown, tuple(others.values()), lesson=self.find_lesson())

    def open(self, request: Request) -> None:
        """Leave what is open for a new project."""
        self.attempted, self.retry = request, partial(self.open, request)
        if all(agrees() for agrees in self.may_leave):
            self._run(request, TimelineChange.INPUT)

    def open_page(self, timeline: FunctionTimeline, lesson: SavedLesson, turns_page: bool) -> None:
        """Leave what is open for a lesson's page. With `turns_page`, that lesson is the open one."""
        self.attempted, self.retry = timeline.request, partial(self.open_page, timeline, lesson, turns_page)
        self.turns_page = turns_page
        if all(agrees() for agrees in self.may_leave):
            self.jobs.cancel(TIMELINE)
            self._returning.stop()
            self.restore(Investigation(timeline, lesson=lesson))
        self.turns_page = False

    def open_function(self, name: str, options: Options | None = None) -> None:
        """Show another function of the input, as it was left if it was shown before. Given `options`, run it anew."""
        if not (self.project and self.request):
            return
        request = replace(self.request, function=name, step=None, options=options or self.request.options)
        kept = self.timelines.get(name)
        if kept and not options and self.project.is_up_to_date(kept):
            self.jobs.cancel(TIMELINE)
            self.attempted, self._is_leaving = replace(kept.request, step=None), False
            self._returning.start()
        else:
            self._run(request, TimelineChange.FUNCTION, from_start=options is not None)

    def rerun(self, **changes: Any) -> None:
        """Make the timeline again, perhaps with another `input` or `options`, and come back to the same step."""
        if self.request and self.viewpoint:
            self._run(replace(self.request, **{"step": self._wanted_step, **changes}), TimelineChange.RERUN)

    def restore(self, work: Investigation, step: str | None = None) -> None:
        """Replace what is open with timelines that are at hand."""
        self._begin_project(work, step)
        self._end(None)

    def stay(self) -> None:
        """Give up an input that is being opened but is not on show yet: the user has gone on working here."""
        if self._is_leaving and self.is_loading:
            self.jobs.interrupt(TIMELINE)

    def _run(self, request: Request, change: TimelineChange, from_start: bool = False) -> None:
        """Make a timeline in the worker. A new one is shown from its first step on.

        One that replaces an earlier timeline of its function waits until it is whole, so that the notes and the step in
        view can be transferred to it. With `from_start`, only the notes are.
        """
        if self.hides_solution and change is not TimelineChange.INPUT:
            self.failed.emit(MirvizError("This page of the lesson hides its solution, so its code is not run again"))
            return
        held: list[Any] = []

        def received(result: Opened | Step | Investigation) -> None:
            if held or isinstance(result, Investigation):
                held.append(result)
            elif isinstance(result, Step):
                self._arrived.append(result)
                if not self._batch.isActive():
                    self._batch.start()
            elif change is TimelineChange.RERUN or (
                change is TimelineChange.FUNCTION and result.function in self.timelines
            ):
                held.append(result)
            else:
                self._begin(collect_timeline(request, result, iter(())), change)

        def ended(error: MirvizError | None) -> None:
            kept = self.timelines.get(request.function or "") if change is TimelineChange.FUNCTION else None
            if held and isinstance(held[0], Investigation):
                self._begin_project(held[0], request.step)
            elif held and not isinstance(error, Cancelled):
                self._replace_timeline(collect_timeline(request, held[0], iter(held[1:])), change, from_start)
                self.is_whole = not error
            elif not error:
                self.is_whole = True
            elif kept and kept.request.input == request.input and kept.opened is not self.opening:
                self._show(kept, change)  # its notes must stay within reach
            self._end(error)

        self.attempted, self._is_leaving = request, change is TimelineChange.INPUT
        self._returning.stop()
        self._take_arrived()
        doing = f"Opening {short_name(request.function or '') or Path(request.input.name).name}"
        arguments = Project(request.input), request.options, request.function
        self.jobs.run(TIMELINE, doing, Project.stream, *arguments, on_result=received, on_end=ended, prepare=precompute)

    def _replace_timeline(self, new: FunctionTimeline, change: TimelineChange, from_start: bool) -> None:
        """Show a new run of a function, with the notes, the selection and the step in view of its earlier one."""
        assert self.project
        if new.name in self.project.timelines:  # a rerun comes here too, if an edit has deleted the function on show
            change = TimelineChange.FUNCTION
        old = self.timelines.get(new.name, self.timeline)
        assert old
        index = 0 if from_start else same_step(old.steps, old.viewpoint.index, new.steps, new.request.step)
        viewpoint = old.transfer.carry(old.viewpoint, new.steps)
        selection = Selection() if from_start else viewpoint.selection
        viewpoint = replace(viewpoint, state=old.viewpoint.state, source=new.opened.source, selection=selection)
        request = replace(new.request, step=step_label(new.steps, index) if change is TimelineChange.RERUN else None)
        self._begin(replace(old, request=request, opened=new.opened, viewpoint=viewpoint.at(index)), change)

    def _return_to_kept(self) -> None:
        assert self.attempted and self.attempted.function
        self._show(self.timelines[self.attempted.function], TimelineChange.FUNCTION)
        self._end(None)

    def _begin(self, timeline: FunctionTimeline, change: TimelineChange) -> None:
        """Show a timeline that the worker has begun or made."""
        if change is TimelineChange.INPUT:
            self._replace_project(Project(timeline.request.input))
        assert self.project
        self.project.note_run(timeline.request, change is TimelineChange.RERUN)
        self._show(replace(timeline, is_whole=False), change)
        for error in timeline.opened.errors[:1]:
            self.failed.emit(error)

    def _begin_project(self, work: Investigation, step: str | None) -> None:
        project = Project(work.shown.request.input)
        project.timelines = {each.name: each for each in work.others}
        project.saved_functions = {each.name for each in work.timelines}
        self._replace_project(project, work.comparisons, work.lesson)
        self.attempted = replace(work.shown.request, step=step)
        self.viewpoint = None  # the saved view stands, with its own overlays
        self._show(replace(work.shown, request=self.attempted), TimelineChange.INPUT)

    def _replace_project(
        self, project: Project, comparisons: tuple[ComparedRuns, ...] = (), lesson: SavedLesson | None = None
    ) -> None:
        self.project, self.saved_comparisons = project, comparisons
        if not self.turns_page:
            self.find_lesson = lambda: lesson

    def _show(self, timeline: FunctionTimeline, change: TimelineChange) -> None:
        assert self.project
        old, viewpoint = self.viewpoint, timeline.viewpoint
        if change is TimelineChange.FUNCTION:
            self._take_arrived()
            left = self.investigation().shown
            self.project.keep(left)
            timeline = replace(timeline, position=left.position) if left.name == timeline.name else timeline
        self.project.take_out(timeline)
        if old:  # these switches belong to the window
            viewpoint = replace(
                viewpoint, overlays=old.overlays, exact=old.exact, listing=old.listing, layout=old.layout
            ).with_state(hide_classes=old.state.hide_classes)
        self.request, self.opening, self.viewpoint = timeline.request, timeline.opened, viewpoint
        self.position, self.is_whole, self._transfer = timeline.position, timeline.is_whole, timeline.transfer
        self.change, self._is_leaving, self._arrived = change, False, []
        self._wanted_step = timeline.request.step if change is TimelineChange.INPUT else None
        self.opened.emit()
        self.steps_changed.emit()
        self.changed.emit()

    def _take_arrived(self) -> None:
        if self.viewpoint and self._arrived:
            # Panels are not told of a new viewpoint: the step in view is the same.
            self.viewpoint = replace(self.viewpoint, steps=(*self.steps, *self._arrived))
            self._arrived = []
            self.jobs.describe(TIMELINE, f"{short_name(self.viewpoint.function.name)}: {len(self.steps)} steps so far")
            self.steps_changed.emit()

    def _end(self, error: MirvizError | None) -> None:
        self._take_arrived()
        self.steps_changed.emit()
        if self._wanted_step and not error:
            try:
                self.go_to(step_index(self.steps, self._wanted_step))
            except MirvizError as missing:
                self.go_to(len(self.steps) - 1)
                error = missing
        if error:
            self.failed.emit(error)
        self.completed.emit()
