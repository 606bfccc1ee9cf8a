"""Open a lesson, turn its pages, and keep the student's progress in step with the window."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from mirviz.app.features.lessons.game_answers import GameAnswers
from mirviz.app.features.lessons.restrictions import Restrictions
from mirviz.app.features.pipeline.file_watcher import POLL_MS, is_watching
from mirviz.app.session import TimelineChange
from mirviz.app.shell.layouts import LAYOUTS, LESSON, PRESENT
from mirviz.app.shell.window import Window
from mirviz.app.widgets.canvas import Canvas
from mirviz.errors import MirvizError
from mirviz.files import SAMPLES
from mirviz.lessons.folder import LessonFolder, lesson_paths
from mirviz.lessons.hiding import PageView
from mirviz.lessons.model import TREE_PANEL, Lesson
from mirviz.lessons.named_code import named_code
from mirviz.lessons.progress import Progress, read_saved_lesson
from mirviz.lessons.questions.question import GRAPH_PANEL
from mirviz.lessons.reader import WindowNames, read_lesson
from mirviz.project.file_stamps import Stamp, stamp_of
from mirviz.project.opening import Request
from mirviz.project.workspace.saved_lesson import SavedLesson
from mirviz.sources import Input

_QUEUE = "lesson"
#: A lesson's few lines of code may fill the room that they have.
_LARGEST_FIT = 1.5


@cache
def course() -> dict[Path, str]:
    """Return the title of each bundled lesson by its path, in order."""
    paths = lesson_paths(SAMPLES / "lessons")
    return {path: path.read_text("utf-8").partition("\n")[0].removeprefix("# ") for path in paths}


class LessonPlayer(QObject):
    page_shown = Signal()
    ended = Signal()
    #: The colouring game has written the answer.
    answered = Signal()

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window, self._session = window, window.session
        self.progress: Progress | None = None
        self.restrictions, self._games = Restrictions(window), GameAnswers(window, self.answered.emit)
        #: The page that is waiting for the user to agree that what is open may go.
        self._coming: tuple[Progress, int, PageView] | None = None
        #: The lesson's files as they were last read, and at the last poll.
        self._read: Mapping[str, Stamp] = {}
        self._seen: Mapping[str, Stamp] = {}
        #: A lesson that did not open. Its files are watched, so that it opens once the mistake is mended.
        self._refused: Path | None = None
        self._layout: str | None = None
        self._timer = QTimer(self, interval=POLL_MS)
        self._timer.timeout.connect(self._poll)
        self._session.opened.connect(self._opened)
        self._session.completed.connect(lambda: self._games.follow(self.progress))
        self._session.changed.connect(self._keep_notes)
        self._session.open_files.append(lambda: map(Path, self._read))

    def open(self, path: Path, page: int = 0) -> None:
        """Open a lesson. Another copy of the open one, such as a corrected one, keeps the answers and the page."""

        def read(result: tuple[Lesson | MirvizError, Mapping[str, Stamp]]) -> None:
            lesson, stamps = result
            if isinstance(lesson, MirvizError):
                self._window.report(lesson)
                if not self.progress:
                    self._refused = path
                    self._watch(stamps)
            elif self.progress and self.progress.lesson.is_homework and self.progress.lesson.title == lesson.title:
                self._go_on_with(lesson)
            else:
                self._turn_to(Progress(lesson), page % len(lesson.pages))

        self._session.jobs.run(_QUEUE, f"Reading {path.name}", _read_with_stamps, path, self._names(), on_result=read)

    def turn_by(self, distance: int) -> None:
        """Turn the page. Past either end of a bundled lesson, open the neighbouring lesson."""
        if self.progress and self._has_page(distance):
            self._turn_to(self.progress, self.progress.number + distance)
        elif path := self._neighbour(distance):
            self.open(path, 0 if distance > 0 else -1)

    def can_turn(self, distance: int) -> bool:
        return self._has_page(distance) or self._neighbour(distance) is not None

    def answer(self, text: str) -> None:
        if self.progress:
            self.progress.answers[self.progress.page.key] = text
            self._session.lesson_changed.emit()

    def show_solution(self) -> None:
        if (progress := self.progress) and not progress.page.hides_solution:
            progress.solutions_shown.add(progress.page.key)
            self._turn_to(progress, progress.number)

    def close(self) -> None:
        """Close the lesson. Its code stays on show, unless that would uncover a solution or drop unsaved work."""
        if progress := self.progress:
            if progress.page.is_guarded or progress.lesson.is_homework or progress.has_notes_elsewhere:
                self._session.open(Request(Input(str(SAMPLES / "exercise.mir"))))
            else:
                self._session.find_lesson = lambda: None
                self._end()
                self._session.lesson_changed.emit()

    def _names(self) -> WindowNames:
        return WindowNames([*self._window.dock_area.docks, TREE_PANEL], list(LAYOUTS))

    def _has_page(self, distance: int) -> bool:
        return self.progress is not None and 0 <= self.progress.number + distance < len(self.progress.lesson.pages)

    def _neighbour(self, distance: int) -> Path | None:
        paths, path = list(course()), self.progress and self.progress.lesson.path
        place = paths.index(path) + distance if path and path in paths else -1
        return paths[place] if 0 <= place < len(paths) else None

    def _turn_to(self, progress: Progress, number: int) -> None:
        view = progress.view(progress.lesson.pages[number])
        viewpoint = view.timeline.viewpoint
        if old := self._session.viewpoint:  # these switches belong to the window
            viewpoint = replace(viewpoint, exact=old.exact, listing=old.listing, layout=old.layout)
        self._coming = progress, number, view
        self._window.status.clearMessage()  # it was about the page before
        self._session.open_page(
            replace(view.timeline, viewpoint=viewpoint), progress.saved(), progress is self.progress
        )

    def _opened(self) -> None:
        """Show the page that was waited for. Other code closes the lesson, but a rerun of the page's own does not."""
        session, (coming, self._coming) = self._session, (self._coming, None)
        if self._refused and session.change is TimelineChange.INPUT:
            self._refused = None
            self._watch({})
        if coming and session.steps is coming[2].timeline.steps:
            self._show(*coming)
        elif session.change is TimelineChange.INPUT:
            self._end()
            if saved := session.find_lesson():
                self._resume(saved)

    def _resume(self, saved: SavedLesson) -> None:
        """Go on with the lesson that a workspace holds. The workspace's own steps and view stay."""

        def read(lesson: Lesson) -> None:
            if self._session.find_lesson() is saved:
                progress = Progress.restored(lesson, saved)
                view = progress.view(progress.page)
                self._show(progress, progress.number, view)
                self._games.follow(progress)
                if view.is_restricted and view.timeline.opened.saved:  # greedy's decisions are always saved whole
                    self._turn_to(progress, progress.number)

        self._session.jobs.run(_QUEUE, "Reading the lesson", read_saved_lesson, saved, self._names(), on_result=read)

    def _show(self, progress: Progress, number: int, view: PageView) -> None:
        window, page = self._window, progress.lesson.pages[number]
        if progress is not self.progress:
            self._watch(progress.lesson.stamps)
        self.progress, progress.number = progress, number
        self._session.find_lesson = progress.saved
        shows_tree = TREE_PANEL in view.panels
        view = view._replace(panels=tuple(GRAPH_PANEL if title == TREE_PANEL else title for title in view.panels))
        window.offer_panel(LESSON, True)
        self.restrictions.apply(page, view)
        # A bare graph stands in the place of the code, so its panel is not needed until the student starts the game.
        is_shown = page.question and view.timeline.viewpoint.function.is_bare_graph
        self._arrange(page.layout, tuple(title for title in view.panels if not (is_shown and title == GRAPH_PANEL)))
        if page.question:  # even a presentation needs the box for the answer
            window.show_panel(LESSON)
        if GRAPH_PANEL in view.panels:
            decisions: Any = window.panel(GRAPH_PANEL)
            decisions.decision_list.tree.setChecked(shows_tree)
        self.page_shown.emit()
        self._session.lesson_changed.emit()
        QTimer.singleShot(0, self, self._frame)

    def _arrange(self, layout: str | None, panels: tuple[str, ...]) -> None:
        """Show the lesson with a page's panels and those of its layout. A presentation that the user began goes on."""
        layouts = self._window.layouts
        if (layouts.current == PRESENT) != (layout == PRESENT) and PRESENT in (layout, self._layout):
            layouts.toggle_presenting()
        self._layout = layout
        layouts.show_lesson((*LAYOUTS[layout].panels, *panels) if layout else panels)

    def _frame(self) -> None:
        """Bring into view what the page selects and what its caption names."""
        if self.progress and (viewpoint := self._session.viewpoint):
            self._session.reveal_requested.emit()
            self._window.cfg.canvas.largest_fit = _LARGEST_FIT
            named = named_code(self.progress.page.caption, viewpoint.function)
            self._window.cfg.show_all([viewpoint.selection, *named])

    def _end(self) -> None:
        if self.progress:
            self.progress = None
            self._watch({})
            self._games.follow(None)
            self.restrictions.lift()
            self._window.cfg.canvas.largest_fit = Canvas.largest_fit
            self._arrange(None, ())
            self._window.offer_panel(LESSON, False)
            self._window.layouts.suggest(self._window.layouts.fitting(self._session.timeline))
            self._window.commands.refresh(self._session.theme)
            self.ended.emit()

    def _keep_notes(self) -> None:
        if self.progress and (shown := self._session.timeline) and self.progress.keep_notes(shown):
            self._session.lesson_changed.emit()

    def _watch(self, stamps: Mapping[str, Stamp]) -> None:
        self._read = self._seen = stamps
        self._timer.start() if stamps else self._timer.stop()

    def _poll(self) -> None:
        """Read the lesson again once its files have changed and then stayed the same for one poll."""
        now, before = {name: stamp_of(Path(name)) for name in self._read}, self._seen
        self._seen, progress, session = now, self.progress, self._session
        is_busy = session.is_loading or session.jobs.is_running(_QUEUE)
        if now == self._read or now != before or is_busy or not is_watching(self._window.settings):
            return
        self._read = now
        if not progress:
            assert self._refused
            self.open(self._refused)
            return

        def read(result: tuple[Lesson | MirvizError, Mapping[str, Stamp]]) -> None:
            if progress is self.progress and isinstance(result[0], MirvizError):
                self._watch({**now, **result[1]})
                self._window.report(result[0])
            elif progress is self.progress and isinstance(result[0], Lesson):
                self._go_on_with(result[0])

        path = progress.lesson.path
        session.jobs.run(_QUEUE, f"Reading {path.name}", _read_with_stamps, path, self._names(), on_result=read)

    def _go_on_with(self, lesson: Lesson) -> None:
        assert self.progress
        self.progress.change_lesson(lesson)
        self._watch(lesson.stamps)
        self._turn_to(self.progress, self.progress.number)


def _read_with_stamps(path: Path, names: WindowNames) -> tuple[Lesson | MirvizError, Mapping[str, Stamp]]:
    """Return a lesson or its mistake, with the files to watch, which include any that only the new text names."""
    folder = LessonFolder(path)
    try:
        return read_lesson(folder, names), folder.stamps
    except MirvizError as error:
        return error, folder.stamps
