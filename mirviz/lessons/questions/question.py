"""What all questions have in common. A solution is always computed, so a lesson's file holds none."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable
from typing import NamedTuple

from mirviz.analysis.counts import Totals
from mirviz.errors import MirvizError
from mirviz.mir import Function
from mirviz.mir.given_graph import given_graph
from mirviz.mir.three_address.printer import shown_sentence
from mirviz.view.viewpoint import Viewpoint
from mirviz.wording import listed, name_order, shortened

GRAPH_PANEL = "Interference"


class UnreadableAnswer(MirvizError):
    """An answer is not in the form that its question asks for."""


class Assessment(NamedTuple):
    #: The part of the marks that the answer earns, from 0 to 1.
    share: float
    reason: str
    #: For an allocation that was proved right.
    totals: Totals | None = None
    #: If not, the reason is about the answer's form, and may be told even where the solution is hidden.
    is_readable: bool = True


class Question(ABC):
    #: The question as a sentence, and how to write an answer.
    prompt: str
    form: str
    #: The view while the student works on it, and the view that shows the solution.
    asked: Viewpoint
    solved: Viewpoint
    solution: str
    #: The panels that the student needs.
    panels: tuple[str, ...] = ()
    #: Whether the panels and overlays of an analysis, such as the interference graph, would give the solution away.
    is_about_analysis = False

    def judge(self, answer: str) -> Assessment:
        """Judge an answer as the student typed it."""
        try:
            assessment = self._judge(answer)
        except UnreadableAnswer as error:
            assessment = Assessment(0, error.message, is_readable=False)
        return assessment._replace(reason=self.in_its_notation(assessment.reason))

    def in_its_notation(self, text: str) -> str:
        """Return a sentence with its names as the code shows them."""
        return shown_sentence(text, self.asked.function)

    @abstractmethod
    def _judge(self, answer: str) -> Assessment: ...

    @property
    def identity(self) -> Hashable:
        """Equal for two questions that ask the same of the same code."""
        return self.prompt, code_of(self.asked.function)


def code_of(function: Function) -> Hashable:
    """Return a value that is equal for functions with the same instructions, edges and weights, or the same graph."""
    return given_graph(function) or tuple(
        (block.number, block.successors, block.weights, tuple(line.text for line in block.instructions))
        for block in function.blocks
    )


def value_named(word: str, values: Collection[str]) -> str:
    """Return the value that a student means, who may leave out its `%`."""
    if (value := f"%{word.removeprefix('%')}") not in values:
        raise UnreadableAnswer(f"There is no value {shortened(word, 40)} here; there are {names_text(values)}.")
    return value


def names_text(values: Collection[str], conjunction: str = "and") -> str:
    return listed(sorted(values, key=name_order), 30, conjunction) or "none"
