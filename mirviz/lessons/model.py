"""A lesson as it has been read: a title, and pages that each hold a view, a caption and perhaps a question."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from pathlib import Path

from mirviz.lessons.questions.question import Question
from mirviz.project.file_stamps import Stamp
from mirviz.project.opening import Request
from mirviz.project.timelines import FunctionTimeline
from mirviz.view.viewpoint import Viewpoint

#: A page may name this as a panel. The window shows it in the panel of decisions.
TREE_PANEL = "Dominator tree"


@dataclass(frozen=True, eq=False)
class LessonPage:
    #: In Markdown.
    caption: str
    #: Viewed as the page says, with the solution. `hiding` gives what a student sees before that.
    timeline: FunctionTimeline
    panels: tuple[str, ...] = ()
    layout: str | None = None
    question: Question | None = None
    #: What the answer is saved under: the words after `ask`, with a number if an earlier page has the same.
    key: str = ""
    marks: int = 1
    #: The solution is never shown, and an answer is judged only by the lecturer.
    hides_solution: bool = False
    hints: bool = True
    #: Only what the page names may be shown: it hides its solution, or has the code of a question that does.
    is_guarded: bool = False

    @property
    def request(self) -> Request:
        return self.timeline.request

    @property
    def viewpoint(self) -> Viewpoint:
        return self.timeline.viewpoint

    @property
    def code(self) -> Hashable:
        """Equal for pages that show the same function of the same text."""
        return self.request.input.data, self.request.function


@dataclass(frozen=True, eq=False)
class Lesson:
    #: Only a name, if the lesson came out of a workspace.
    path: Path
    title: str
    pages: tuple[LessonPage, ...]
    #: The lesson's own text under its file's name, and each file that it names.
    contents: Mapping[str, bytes]
    #: The files on disk that it was read from.
    stamps: Mapping[str, Stamp]

    @property
    def questions(self) -> dict[str, LessonPage]:
        """The pages that ask something, by their keys."""
        return {page.key: page for page in self.pages if page.question}

    @property
    def marked_questions(self) -> dict[str, LessonPage]:
        """Those that hide their solutions or, in a lesson that has none such, all."""
        return {key: page for key, page in self.questions.items() if page.hides_solution} or self.questions

    @property
    def is_homework(self) -> bool:
        return any(page.hides_solution for page in self.questions.values())
