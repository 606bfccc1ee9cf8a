"""Ask for a set of blocks: a block's dominance frontier, or where a variable needs PHIs."""

import re
from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import replace

from mirviz.analysis.dominance import dominance_frontiers
from mirviz.analysis.flow import flow
from mirviz.analysis.liveness import liveness
from mirviz.errors import MirvizError
from mirviz.lessons.questions.question import Assessment, Question, UnreadableAnswer, names_text, value_named
from mirviz.mir import Function
from mirviz.mir.three_address.printer import as_written, with_block_number
from mirviz.view.chosen_decision import mentions, selection_of_value
from mirviz.view.viewpoint import Selection, Viewpoint
from mirviz.wording import shortened


class BlockSetQuestion(Question):
    form = "Their names, or none"
    is_about_analysis = True

    def __init__(self, viewpoint: Viewpoint, prompt: str, blocks: Iterable[int]) -> None:
        self.asked = self.solved = viewpoint
        self._blocks, function = frozenset(blocks), viewpoint.function
        self.prompt = as_written(prompt, function)
        self.solution = names_text([as_written(f"bb.{block}", function) for block in self._blocks])

    def _judge(self, answer: str) -> Assessment:
        function = self.asked.function
        words = (with_block_number(word, function) for word in re.findall(r"[^\s,;{}∅]+", answer))
        given = {_block_named(word, function) for word in words if word.lower() not in ("none", "and")}
        if wrong := self._blocks - given or given - self._blocks:
            return Assessment(0, as_written(self._reason(min(wrong)), function))
        return Assessment(1, "")

    @abstractmethod
    def _reason(self, block: int) -> str:
        """Say why a block is in the set, or why it is not."""


class FrontierQuestion(BlockSetQuestion):
    def __init__(self, place: str, viewpoint: Viewpoint) -> None:
        function = viewpoint.function
        self._of = _block_named(with_block_number(place, function), function)
        if self._of not in dominance_frontiers(function):
            raise MirvizError(f"{place} cannot be reached, so it has no frontier")
        chosen = replace(viewpoint, selection=Selection(function.by_number[self._of].id))
        prompt = f"Which blocks are in the dominance frontier of bb.{self._of}?"
        super().__init__(chosen, prompt, dominance_frontiers(function)[self._of])

    def _reason(self, block: int) -> str:
        shape, name, of = flow(self.asked.function), f"bb.{block}", f"bb.{self._of}"
        below = [source for source in shape.predecessors[block] if shape.dominates(self._of, source)]
        if block in self._blocks:
            return f"{name} is in it too: {of} dominates its predecessor bb.{below[0]}, but not strictly {name}."
        return f"{name} is not in it: {of} {'strictly dominates it' if below else 'dominates no predecessor of it'}."


class PhiQuestion(BlockSetQuestion):
    """The PHIs are those of pruned SSA form."""

    def __init__(self, variable: str, viewpoint: Viewpoint) -> None:
        function = viewpoint.function
        if function.has_phis:
            raise MirvizError("the code has PHIs already at this step; choose an earlier one")
        self._variable = variable = value_named(variable, mentions(function))
        frontiers = dominance_frontiers(function)
        work = [site.at.block for site in function.sites() if variable in (each.name for each in site.instruction.defs)]
        #: For each block of the iterated frontier, one whose frontier it is in.
        self._joins: dict[int, int] = {}
        for block in work:
            new = [join for join in frontiers.get(block, ()) if join not in self._joins]
            self._joins |= dict.fromkeys(new, block)
            work += new
        live = (join for join in self._joins if variable in liveness(function).live_in(join))
        chosen = replace(viewpoint, selection=selection_of_value(variable, viewpoint))
        super().__init__(chosen, f"Which blocks need a PHI for {variable}?", live)

    def _reason(self, block: int) -> str:
        if block in self._blocks:
            return f"bb.{block} needs one too: it is in the frontier of bb.{self._joins[block]}."
        if block in self._joins:
            return f"bb.{block} needs none: {self._variable} is not live into it."
        return f"bb.{block} needs none: it is in the frontier of no block that assigns {self._variable} or has its PHI."


def _block_named(word: str, function: Function) -> int:
    numbers = {f"bb.{block.number}": block.number for block in function.blocks}
    if word not in numbers:
        names = names_text([as_written(name, function) for name in numbers])
        raise UnreadableAnswer(f"There is no block {shortened(word, 40)} here; there are {names}.")
    return numbers[word]
