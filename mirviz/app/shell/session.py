"""What the window has open, and the one viewpoint that all its panels show.

A new input replaces the old only once its first step has arrived, so a file that cannot be read costs nothing.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from mirviz.analysis.flow import flow
from mirviz.analysis.frame import register_file
from mirviz.app.background.background_thread import drawing_cost, free_in_background
from mirviz.app.background.jobs import Cancelled, Jobs
from mirviz.draw.cfg.visible_graph import visible_graph
from mirviz.draw.theme import Theme, theme_named
from mirviz.errors import MirvizError
from mirviz.output_file import Protected
from mirviz.project.opening import Opened, Request, open_timeline
from mirviz.project.worker import Worker
from mirviz.semantics.reserved import reserved
from mirviz.sources import FunctionEntry
from mirviz.sources.pass_descriptions import descriptions
from mirviz.timeline.sizes import size_of
from mirviz.timeline.step import Step
from mirviz.timeline.step_names import step_index, step_label
from mirviz.view.markup import Markup
from mirviz.view.transfer import ViewTransfer
from mirviz.view.viewpoint import Selection, Viewpoint

TIMELINE = "timeline"
_BATCH_MS = 60


class Session(QObject):
    #: Another timeline has replaced the one before; it may have only its first step yet.
    opened = Signal()
    #: More steps have arrived, or the rule for which are listed has changed.
    steps_changed = Signal()
    #: All steps that will come have come.
    completed = Signal()
    #: The viewpoint or the theme is another.
    changed = Signal()
    #: Panels should scroll to the selection.
    reveal_requested = Signal()
    failed = Signal(MirvizError)

    def __init__(self, parent: QObject, workers: dict[str, Worker] | None = None) -> None:
        super().__init__(parent)
        self.jobs = Jobs(self, workers)
        self.jobs.failed.connect(self.failed)
        self.request: Request | None = None
        #: The last request, even if it failed. While `may_leave` is asked, the one that is coming; None for closing.
        self.attempted: Request | None = None
        self.opening: Opened | None = None
        self.viewpoint: Viewpoint | None = None
        self.theme: Theme = theme_named("light")
        self.lists_all_steps = False
        #: Whether the timeline is the one before made again, so that panels should keep their place.
        self.is_rerun = False
        #: False while steps are still to come, and for good if that was cancelled or failed.
        self.is_whole = True
        #: Asked before other work replaces what is open; any that says no keeps it.
        self.may_leave: list[Callable[[], bool]] = []
        #: Each gives files that a feature has open, such as a lesson's. Nothing is written over them.
        self.open_files: list[Callable[[], Iterable[Protected]]] = []
        self._is_leaving = False
        self._carrier = ViewTransfer()
        self._arrived: list[Step] = []
        self._wanted_step: str | None = None
        self._batch = QTimer(self, singleShot=True, interval=_BATCH_MS)
        self._batch.timeout.connect(self._take_arrived)

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.viewpoint.steps if self.viewpoint else ()

    @property
    def entries(self) -> Sequence[FunctionEntry]:
        return self.opening.entries if self.opening else ()

    @property
    def is_loading(self) -> bool:
        return self.jobs.is_running(TIMELINE)

    def open(self, request: Request, rerun: bool = False) -> None:
        """A rerun replaces the timeline only when it is whole, so that the step in view can stay in view.

        So does a workspace, whose view may be of any step.
        """
        self.attempted = request
        if not rerun and not all(agrees() for agrees in self.may_leave):
            return
        held: list[Any] = []

        def received(result: Opened | Step) -> None:
            if rerun or held or (isinstance(result, Opened) and result.saved):
                held.append(result)
            elif isinstance(result, Opened):
                self._begin(request, result, (result.first,), rerun=False)
            else:
                self._arrived.append(result)
                if not self._batch.isActive():
                    self._batch.start()

        def ended(error: MirvizError | None) -> None:
            if held and not (error and (held[0].saved or isinstance(error, Cancelled))):
                self._begin(request, held[0], (held[0].first, *held[1:]), rerun)
            if not error:
                self.is_whole = True
            self._end(error)

        self._take_arrived()
        self._is_leaving = not rerun
        doing = f"Opening {request.function or Path(request.input.name).name}"
        self.jobs.run(TIMELINE, doing, open_timeline, request, on_result=received, on_end=ended, prepare=_prepare)

    def stay(self) -> None:
        """Give up an input that is being opened but is not on show yet: the user has gone on working here."""
        if self._is_leaving and self.is_loading:
            self.jobs.interrupt(TIMELINE)

    def open_function(self, name: str) -> None:
        if self.request:
            self.open(replace(self.request, function=name, step=None))

    def rerun(self, **changes: Any) -> None:
        """Make the timeline again, perhaps with another `input` or `options`, and come back to the same step."""
        if self.request and self.viewpoint:
            self.open(replace(self.request, **{"step": self._wanted_step, **changes}), rerun=True)

    def update(self, **changes: Any) -> None:
        """Change fields of the viewpoint."""
        if self.viewpoint:
            if changes.get("index", self.viewpoint.index) != self.viewpoint.index:
                self.viewpoint = self.viewpoint.at(changes["index"])
            self.viewpoint = replace(self.viewpoint, **changes)
            self.changed.emit()

    def set_state(self, **changes: Any) -> None:
        """Change fields of the viewpoint's `ViewState`."""
        if self.viewpoint:
            self.update(state=replace(self.viewpoint.state, **changes))

    def set_theme(self, name: str) -> None:
        self.theme = theme_named(name)
        self.changed.emit()

    def toggle_overlay(self, name: str) -> None:
        if self.viewpoint:
            self.update(overlays=self.viewpoint.overlays ^ {name})

    def select(self, selection: Selection, reveal: bool = False, step: int | None = None) -> None:
        self.update(selection=selection, **({} if step is None else {"index": step}))
        if reveal:
            self.reveal_requested.emit()

    def go_to(self, index: int) -> None:
        self._wanted_step = None
        if self.viewpoint and index != self.viewpoint.index:
            self.update(index=index)

    def listed_steps(self) -> list[int]:
        """The steps that the pass list shows and the keys stop at. A real pass must have done something."""
        last, current = len(self.steps) - 1, self.viewpoint.index if self.viewpoint else 0
        return [
            index
            for index, step in enumerate(self.steps)
            if self.lists_all_steps
            or index in (0, current)
            or (index == last and not self.is_loading)
            or step.origin is None
            or step.events
            or step.problems
            or step.stopped
        ]

    def list_all_steps(self, wanted: bool) -> None:
        self.lists_all_steps = wanted
        self.steps_changed.emit()

    def listed_step(self, distance: int) -> int:
        """The one that far from the step in view, or the last that there is in that direction."""
        listed = self.listed_steps()
        here = listed.index(self.viewpoint.index) if self.viewpoint else 0
        return listed[max(0, min(here + distance, len(listed) - 1))]

    def step_by(self, distance: int) -> None:
        if self.viewpoint:
            self.go_to(self.listed_step(distance))

    def _begin(self, request: Request, opening: Opened, steps: tuple[Step, ...], rerun: bool) -> None:
        if opening.saved:
            request = self.attempted = replace(opening.saved.request, step=request.step)
        self.request, self.opening = replace(request, function=opening.function), opening
        self.is_whole = self._is_leaving = False
        self.is_rerun, self._wanted_step, self._arrived = rerun, None if rerun else request.step, []
        old = self.viewpoint
        if old and rerun:
            index = len(steps) - 1
            with suppress(MirvizError):  # that pass no longer runs
                index = step_index(steps, request.step or step_label(old.steps, old.index))
            self.request = replace(self.request, step=step_label(steps, index))
            self.viewpoint = replace(self._carrier.carry(old, steps), state=old.state).at(index)
        elif old:
            self._carrier = ViewTransfer()
            self.viewpoint = Viewpoint(
                steps, overlays=old.overlays, exact=old.exact, listing=old.listing, layout=old.layout
            )
        else:
            self.viewpoint = Viewpoint(steps)
        self.viewpoint = replace(self.viewpoint, source=opening.source)
        if not rerun:
            self.viewpoint = replace(self.viewpoint, markup=opening.markup)
        if opening.saved and not rerun:
            self.viewpoint = opening.saved.restored(self.viewpoint)
        if old:
            free_in_background(old.steps)
        self.opened.emit()
        self.steps_changed.emit()
        self.changed.emit()
        for error in opening.errors[:1]:
            self.failed.emit(error)

    def _take_arrived(self) -> None:
        if self.viewpoint and self._arrived:
            # Panels are not told of a new viewpoint: the step in view is the same.
            self.viewpoint = replace(self.viewpoint, steps=(*self.steps, *self._arrived))
            self._arrived = []
            self.jobs.describe(TIMELINE, f"{self.viewpoint.function.name}: {len(self.steps)} steps so far")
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


def _prepare(result: Opened | Step) -> None:
    """What the window asks of every step is worked out on the thread that receives it."""
    function = (result.first if isinstance(result, Opened) else result).function
    if isinstance(result, Opened):  # these load their tables
        descriptions((result.first,))
        reserved(function)
        register_file(function)
    visible_graph(function, Markup())
    size_of(function)
    drawing_cost(function)
    _ = flow(function).innermost_loop
