"""The record of a lesson that was being taken when a workspace was saved. The rules of `schema` hold for it."""

from typing import Annotated

from msgspec import Meta, field

from mirviz.project.workspace.schema import Name, Number, Record, SavedView

MOST_ANSWER = 4000
#: A move of the colouring game: the kind of its decision, and what it names.
_Move = Annotated[tuple[str, ...], Meta(min_length=1, max_length=3)]


class SavedLesson(Record, frozen=True):
    """A lesson with a student's answers, as `lesson.json` holds it. Marks and solutions are always computed anew."""

    file: Name
    #: The lesson's text under the name `file`, and each file that it names.
    contents: dict[str, bytes]
    page: Number = 0
    is_homework: bool = False
    #: These three go by the keys of the questions.
    answers: dict[str, Annotated[str, Meta(max_length=MOST_ANSWER)]] = field(default_factory=dict)
    games: dict[str, Annotated[tuple[_Move, ...], Meta(max_length=2000)]] = field(default_factory=dict)
    solutions_shown: tuple[str, ...] = ()
    #: The notes on each code, by the number of a page that shows it.
    notes: dict[Number, SavedView] = field(default_factory=dict)

    @property
    def work(self) -> object:
        """What the student is asked about before it is dropped: notes, and the answers to homework; or None."""
        work = (self.answers, self.games, self.notes) if self.is_homework else (self.notes,)
        return work if any(work) else None
