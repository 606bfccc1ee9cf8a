"""Keep the side-by-side windows that belong to the open project, so that a workspace holds them and reopens them."""

from collections.abc import Callable

from PySide6.QtCore import QObject

from mirviz.app.features.comparing.window import SideBySide
from mirviz.app.shell.actions import Action
from mirviz.app.shell.window import Window
from mirviz.project.timelines import ComparedRuns


class ProjectComparisons(QObject):
    """A comparison belongs to the project that was open when it began, or when Save was chosen in its window."""

    def __init__(self, window: Window, save: Callable[[], None]) -> None:
        super().__init__(window)
        self._window, self._save = window, save
        self._open: list[SideBySide] = []
        #: As they were last saved. Closing such a window does not take its comparison out of the workspace.
        self._saved: dict[SideBySide, ComparedRuns] = {}
        window.comparison_opened.connect(self._add)

    def begin_project(self) -> None:
        """Forget the comparisons of the project before, and reopen those of a workspace."""
        for earlier in [each for each in self._open if each in self._saved]:
            earlier.close()
        self._open, self._saved = [], {}
        for runs in self._window.session.saved_comparisons:
            a, b = (side.shown.request for side in runs.sides)
            reopened = SideBySide(self._window, a, b, runs.titles, saved=runs)
            self._saved[reopened] = runs
            reopened.show()

    def current(self) -> dict["SideBySide", ComparedRuns]:
        """Return each comparison as it is now. One that is still running is as it was saved, or is left out."""
        return self._saved | {each: runs for each in self._open if (runs := each.compared_runs())}

    def mark_saved(self, comparisons: dict["SideBySide", ComparedRuns]) -> None:
        self._saved = comparisons

    def _add(self, comparison: SideBySide) -> None:
        self._open.append(comparison)
        comparison.closed.connect(lambda: self._open.remove(comparison) if comparison in self._open else None)
        self._window.status.messageChanged.connect(comparison.statusBar().showMessage)
        comparison.commands.add(Action("File", "Save the workspace", "Ctrl+S", lambda: self._save_with(comparison)))

    def _save_with(self, comparison: SideBySide) -> None:
        if not (runs := comparison.compared_runs()):
            self._window.tell("The comparison can be saved once both runs have finished.")
            return
        if not self._window.session.project:
            self._window.session.restore(runs.sides[0])
        if comparison not in self._open:
            self._open.append(comparison)
        self._save()
