"""Where a student is in a lesson, with their answers and notes. A workspace holds this, and the lesson itself."""

from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from mirviz.lessons.folder import LessonFolder
from mirviz.lessons.game_moves import Moves
from mirviz.lessons.hiding import PageView, page_view
from mirviz.lessons.model import Lesson, LessonPage
from mirviz.lessons.reader import WindowNames, read_lesson
from mirviz.project.timelines import FunctionTimeline
from mirviz.project.workspace.saved_lesson import SavedLesson
from mirviz.project.workspace.saved_view import restore_view, saved_view
from mirviz.project.workspace.schema import SavedView
from mirviz.view.transfer import ViewTransfer, transfer_view
from mirviz.view.viewpoint import Viewpoint


def read_saved_lesson(saved: SavedLesson, names: WindowNames | None = None) -> Lesson:
    """Read the copy of a lesson that a workspace holds."""
    name = PureWindowsPath(saved.file.replace("\0", "")).name
    return read_lesson(LessonFolder(Path(name), saved.contents), names)


class Progress:
    def __init__(self, lesson: Lesson, number: int = 0) -> None:
        self.lesson, self.number = lesson, number
        #: By the keys of the questions: what was typed, the moves of a game, and whose solutions were asked for.
        self.answers: dict[str, str] = {}
        self.games: dict[str, Moves] = {}
        self.solutions_shown: set[str] = set()
        #: For each code that has notes, the timeline on which they were last seen, and their saved form.
        self._notes: dict[Hashable, tuple[FunctionTimeline, SavedView]] = {}

    @classmethod
    def restored(cls, lesson: Lesson, saved: SavedLesson) -> "Progress":
        progress = cls(lesson, min(saved.page, len(lesson.pages) - 1))
        progress.answers, progress.games = dict(saved.answers), dict(saved.games)
        progress.solutions_shown = set(saved.solutions_shown)
        for number, view in saved.notes.items():
            if number < len(lesson.pages):
                page = lesson.pages[number]
                viewpoint = replace(page.viewpoint, markup=restore_view(view, page.viewpoint).markup)
                progress._notes[page.code] = replace(page.timeline, viewpoint=viewpoint, transfer=ViewTransfer()), view
        return progress

    @property
    def page(self) -> LessonPage:
        return self.lesson.pages[self.number]

    @property
    def has_notes_elsewhere(self) -> bool:
        return bool(self._noted().keys() - {self.page.code})

    def shows_solution(self, page: LessonPage) -> bool:
        return page.key in self.solutions_shown and not page.hides_solution

    def view(self, page: LessonPage) -> PageView:
        """Return what is to be shown of a page, with the notes that were made on its code."""
        view, transfer = page_view(page, self.shows_solution(page)), ViewTransfer()
        viewpoint = view.timeline.viewpoint
        if page.code in self._notes:
            noted = self._notes[page.code][0]
            transfer = noted.transfer
            viewpoint = replace(viewpoint, markup=transfer.carry(noted.viewpoint, viewpoint.steps).markup)
        return view._replace(timeline=replace(view.timeline, viewpoint=viewpoint, transfer=transfer))

    def keep_notes(self, shown: FunctionTimeline) -> bool:
        """Remember the notes on the current page's code, and return whether they have changed."""
        page, kept = self.page, self._notes.get(self.page.code)
        if shown.name != page.timeline.name:
            return False
        if (kept[0].viewpoint.markup if kept else page.viewpoint.markup) == shown.viewpoint.markup:
            self._notes |= {page.code: (shown, kept[1])} if kept else {}
            return False
        steps = self.lesson.pages[self._longest_page(page.code)].timeline.steps
        markup = replace(transfer_view(shown.viewpoint, steps).markup, folded=frozenset(), regions=(), only=frozenset())
        self._notes[page.code] = shown, saved_view(Viewpoint(steps, markup=markup))
        return True

    def change_lesson(self, lesson: Lesson) -> None:
        """Go on with an edited lesson. A page is found again by its question or its caption, or else by its number."""
        old, pages = self.page, lesson.pages
        same = [n for n, page in enumerate(pages) if (page.key, page.caption) == (old.key, old.caption)]
        nearest = min(same, key=lambda number: abs(number - self.number), default=min(self.number, len(pages) - 1))
        codes = {page.code for page in pages}
        if old.code not in codes and old.code in self._notes:  # the code itself was edited
            self._notes.setdefault(pages[nearest].code, self._notes[old.code])
        self._notes = {code: kept for code, kept in self._notes.items() if code in codes}
        self.lesson, self.number = lesson, nearest

    def saved(self) -> SavedLesson:
        return SavedLesson(
            file=self.lesson.path.name,
            contents=dict(self.lesson.contents),
            page=self.number,
            is_homework=self.lesson.is_homework,
            answers={key: answer for key, answer in self.answers.items() if answer.strip()},
            games={key: moves for key, moves in self.games.items() if moves},
            solutions_shown=tuple(sorted(self.solutions_shown)),
            notes={self._longest_page(code): view for code, view in self._noted().items()},
        )

    def _noted(self) -> dict[Hashable, SavedView]:
        return {code: view for code, (_, view) in self._notes.items() if view != SavedView()}

    def _longest_page(self, code: Hashable) -> int:
        """Return the page of this code that has the most steps, on which its notes are saved."""
        pages = self.lesson.pages
        return max((n for n, page in enumerate(pages) if page.code == code), key=lambda n: len(pages[n].timeline.steps))
