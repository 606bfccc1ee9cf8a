"""A project: one input, its runs, and a timeline for each function that was opened."""

from collections.abc import Callable, Hashable, Iterator
from typing import Any, NamedTuple, TypeVar, cast

from mirviz.project.file_stamps import Stamp, are_current, stamp_of, tool_stamps
from mirviz.project.opening import Opened, Request, open_function
from mirviz.project.runs import open_run
from mirviz.project.timelines import FunctionTimeline, Investigation, collect_timeline
from mirviz.project.workspace import SavedWork
from mirviz.sources import Input, Options, Source
from mirviz.timeline.step import INPUT, Step
from mirviz.timeline.step_names import LAST

# A timeline with no notes can be made again, so only the latest are kept: this many, with this many instructions.
_MOST_SPARE_TIMELINES = 32
_MOST_SPARE_INSTRUCTIONS = 5_000_000

_Kept = TypeVar("_Kept")


class _Run(NamedTuple):
    options: Options
    source: Source
    #: The input and the programs, as they were before anything was read.
    stamps: dict[str, Stamp]
    #: The latest result of `kept_with_run`, by its key.
    kept: dict[Hashable, Any]


class Project:
    """The window, a script's `Timeline` and each worker process own one each.

    Only the input is pickled. A worker that receives a project uses its own for that input, which has read it already.
    """

    def __init__(self, origin: Input) -> None:
        self.input = origin
        #: By function, the least recently shown first. The window holds the one on show itself.
        self.timelines: dict[str, FunctionTimeline] = {}
        #: The functions that a workspace holds. Their timelines are never dropped, or the next save would lose them.
        self.saved_functions: set[str] = set()
        self._outdated: set[str] = set()
        self._run: _Run | None = None
        self._last_opened: str | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Project, (self.input,)

    def or_earlier(self, earlier: "Project | None") -> "Project":
        """Return `earlier` if it is a project of the same input, and otherwise this one."""
        return earlier if earlier and earlier.input == self.input else self

    def source(self, options: Options) -> Source:
        """Return the run with these options. The latest is reused, unless the input or a compiler has changed."""
        return self._current_run(options).source

    def kept_with_run(self, options: Options, key: Hashable, make: Callable[[Source], _Kept]) -> _Kept:
        """Return what `make` builds from a run. The latest is reused for the same key, and is freed with the run."""
        run = self._current_run(options)
        if key not in run.kept:
            run.kept.clear()
            run.kept[key] = make(run.source)
        return cast(_Kept, run.kept[key])

    def stream(self, options: Options, function: str | None) -> Iterator[Opened | Step | Investigation]:
        """Yield `Opened`, and then each later step as it is made. A workspace yields all that it holds, at once."""
        run = self._run_to_open(options)
        if isinstance(run.source, SavedWork):
            yield run.source.investigation(run.source.timeline(function))
            return
        if run.source.language.needs_clang and function and function == self._last_opened:
            self._run = None  # this is a reload, and the included headers have no stamps
            run = self._current_run(options)
        run.source.expect_one_function(INPUT)
        opened, later = open_function(run.source, function, run.stamps)
        self._last_opened = opened.function
        yield opened
        yield from later

    def timeline(self, options: Options, function: str | None = None, first_only: bool = False) -> FunctionTimeline:
        """Return all the steps of a function at once, viewed at the first step or as a workspace saved them.

        `first_only` leaves out every step but the first.
        """
        run = self._run_to_open(options)
        if isinstance(run.source, SavedWork):
            return run.source.timeline(function)
        run.source.expect_one_function(INPUT if first_only else LAST)
        opened, later = open_function(run.source, function, run.stamps)
        if first_only:
            later = iter(())
        return collect_timeline(Request(self.input, options), opened, later)

    def keep(self, timeline: FunctionTimeline) -> None:
        """Keep a timeline in place of its function's earlier one, and drop the oldest that can be made again."""
        self.timelines.pop(timeline.name, None)
        if timeline.is_whole or not self._is_spare(timeline):
            self.timelines[timeline.name] = timeline
        spare = list(filter(self._is_spare, self.timelines.values()))
        size = sum(each.size for each in spare)
        while len(spare) > _MOST_SPARE_TIMELINES or (spare[1:] and size > _MOST_SPARE_INSTRUCTIONS):
            size -= self.timelines.pop(spare.pop(0).name).size

    def take_out(self, timeline: FunctionTimeline) -> None:
        """Stop keeping a function that goes on show, and go on with its input, which may be an edited one."""
        self.timelines.pop(timeline.name, None)
        if timeline.request.input != self.input:
            self.input, self._run = timeline.request.input, None

    def note_run(self, request: Request, is_rerun: bool) -> None:
        """Record that a function was run. After a rerun, the other functions' steps are out of date.

        Steps from a workspace stay as they were saved, unless the input itself was edited.
        """
        is_edited = request.input != self.input
        if is_rerun or is_edited:
            self._outdated |= {name for name, each in self.timelines.items() if is_edited or not each.opened.saved}
        self._outdated.discard(request.function or "")

    def is_up_to_date(self, timeline: FunctionTimeline) -> bool:
        """Return whether a kept timeline can be shown as it is, without a new run."""
        is_finished = timeline.is_whole or timeline.opened.saved is not None
        return is_finished and timeline.name not in self._outdated and are_current(timeline.opened.stamps)

    def _is_spare(self, timeline: FunctionTimeline) -> bool:
        return not timeline.has_markup and timeline.name not in self.saved_functions

    def _run_to_open(self, options: Options) -> _Run:
        """Return the current run, after a look at the headers, which is too slow for every job."""
        if self._run and self._run.options == options and self._run.source.has_changed:
            self._run = None
        return self._current_run(options)

    def _current_run(self, options: Options) -> _Run:
        if not (self._run and self._run.options == options and are_current(self._run.stamps)):
            self._run = self._last_opened = None
            stamp = stamp_of(self.input.path)
            source = open_run(self.input, options)
            stamps = {self.input.name: stamp} if stamp else {}
            self._run = _Run(options, source, stamps | tool_stamps(options, source.language), {})
        return self._run
