"""What a page can ask. A new kind of question is one file here, and one row of the table."""

from collections.abc import Callable

from mirviz.errors import MirvizError
from mirviz.lessons.questions.block_set import FrontierQuestion, PhiQuestion
from mirviz.lessons.questions.colouring import ColouringQuestion
from mirviz.lessons.questions.live_set import LiveSetQuestion
from mirviz.lessons.questions.question import Question
from mirviz.lessons.questions.spill_choice import SpillQuestion
from mirviz.passes import Settings
from mirviz.view.viewpoint import Viewpoint
from mirviz.wording import listed

#: By the word after `ask`. Each takes the words that follow, the page's view and its settings.
QUESTIONS: dict[str, Callable[[str, Viewpoint, Settings], Question]] = {
    "live-in": lambda place, viewpoint, _: LiveSetQuestion(place, viewpoint, is_after=False),
    "live-out": lambda place, viewpoint, _: LiveSetQuestion(place, viewpoint, is_after=True),
    "frontier": lambda place, viewpoint, _: FrontierQuestion(place, viewpoint),
    "phis": lambda variable, viewpoint, _: PhiQuestion(variable, viewpoint),
    "spill": lambda words, viewpoint, _: SpillQuestion(words, viewpoint),
    "colouring": ColouringQuestion,
    "coloring": ColouringQuestion,
}


def read_question(text: str, viewpoint: Viewpoint, settings: Settings) -> Question:
    kind, words = (*text.split(maxsplit=1), "", "")[:2]
    if kind not in QUESTIONS:
        raise MirvizError(f"ask takes {listed(QUESTIONS, 10, 'or')}")
    return QUESTIONS[kind](words, viewpoint, settings)
