"""Workspaces: `.mirviz` files that hold an investigation. docs/workspaces.md describes them.

    schema     the records           archive    the ZIP file and its limits
    functions, steps, rounds, saved_view, timeline      each stores one part, and reads it back
    writing    puts the parts together                  source     reads a workspace as an input

Whatever a step newly holds gets a key in `SavedStep`, and a line each in the two halves of `steps`. Whatever belongs to
a whole run gets a key in `SavedRun`, and a line each in the two halves of `timeline`.
"""

from abc import abstractmethod

from mirviz.project.timelines import FunctionTimeline, Investigation
from mirviz.sources import Source


class SavedWork(Source):
    """What a workspace offers besides steps. The implementation, in `source`, is slow to import."""

    is_workspace = True

    @abstractmethod
    def timeline(self, function: str | None) -> FunctionTimeline:
        """Return a function's timeline with its saved view; by default, that of the function that was shown."""

    @abstractmethod
    def investigation(self, shown: FunctionTimeline) -> Investigation:
        """Return `shown` together with the other timelines and the comparisons that the workspace holds."""

    @abstractmethod
    def compared_runs(self) -> list[tuple[str, Source]]:
        """Return the title and the source of each side of the latest comparison; nothing if there is none."""
