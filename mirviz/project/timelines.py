"""A function's timeline with the user's view of it, and the collection of them that a workspace holds."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from mirviz.output_file import Protected
from mirviz.project.input_files import IncludedFiles, given_files
from mirviz.project.opening import Opened, Request
from mirviz.timeline.step import Step
from mirviz.view.markup import Markup
from mirviz.view.transfer import ViewTransfer
from mirviz.view.viewpoint import Viewpoint

if TYPE_CHECKING:
    from mirviz.project.workspace.saved_lesson import SavedLesson
    from mirviz.project.workspace.schema import SavedPosition


@dataclass(frozen=True, eq=False)
class FunctionTimeline:
    """The steps of one function in one run, with the user's notes and place in them."""

    #: What makes the steps again. For steps from a workspace, it names the input that the workspace holds.
    request: Request
    opened: Opened
    viewpoint: Viewpoint
    #: Where the graph is panned and zoomed to; None if it is fitted to the window.
    position: "SavedPosition | None" = None
    #: False if the run was cancelled or left before its last step.
    is_whole: bool = True
    transfer: ViewTransfer = field(default_factory=ViewTransfer)

    @property
    def name(self) -> str:
        return self.opened.function

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.viewpoint.steps

    @property
    def has_markup(self) -> bool:
        return self.viewpoint.markup not in (Markup(), self.opened.markup)

    @cached_property
    def size(self) -> int:
        """The number of instructions and blocks in all the distinct functions of the steps."""
        return sum(1 + len(block.ids) for each in {step.function for step in self.steps} for block in each.blocks)

    @property
    def input_files(self) -> list[Protected]:
        """The files that the steps were made from, apart from a workspace."""
        origin, options, opened = self.request.input, self.request.options, self.opened
        listed = [*given_files(origin, options), *opened.source.paths]
        if opened.language.needs_clang and not opened.saved:  # nothing is run for a workspace
            listed.append(IncludedFiles(origin, replace(options, flags=opened.flags or options.flags), opened.language))
        return listed


def collect_timeline(request: Request, opened: Opened, later: Iterator[Step]) -> FunctionTimeline:
    """Return a new timeline of the opened function and its later steps, viewed at the first."""
    viewpoint = Viewpoint((opened.first, *later), source=opened.source, markup=opened.markup)
    return FunctionTimeline(replace(request, function=opened.function), opened, viewpoint)


@dataclass(frozen=True)
class Investigation:
    """All that a workspace holds: a timeline for each of some functions, and comparisons."""

    shown: FunctionTimeline
    others: tuple[FunctionTimeline, ...] = ()
    comparisons: tuple["ComparedRuns", ...] = ()
    #: The lesson that is being taken, with the student's answers.
    lesson: "SavedLesson | None" = None

    @property
    def timelines(self) -> tuple[FunctionTimeline, ...]:
        return (self.shown, *self.others)

    def every_timeline(self) -> list[FunctionTimeline]:
        """Return the timelines, and those of each comparison, in an order that does not depend on which is shown."""
        groups = (self, *(side for each in self.comparisons for side in each.sides))
        return [timeline for group in groups for timeline in sorted(group.timelines, key=lambda each: each.name)]


@dataclass(frozen=True)
class ComparedRuns:
    """Two runs side by side. Neither side has comparisons of its own."""

    titles: tuple[str, str]
    sides: tuple[Investigation, Investigation]
    #: The step in view, as `--step` names it; None for the first difference.
    step: str | None = None
