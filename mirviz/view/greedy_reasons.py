"""Find LLVM's reasons for a copy, a spill or a value among the steps that have greedy's decisions."""

from collections.abc import Sequence
from typing import NamedTuple

from mirviz.analysis.counts import COSTLY, Counted
from mirviz.mir import Site
from mirviz.mir.analyses import per_function
from mirviz.regalloc.greedy.positions import is_live_at
from mirviz.regalloc.greedy.record import GreedyRound, greedy_round
from mirviz.regalloc.greedy.story import Story, instruction_story, value_story
from mirviz.timeline.step import Step
from mirviz.view.chosen_decision import mentions


class GreedyRun(NamedTuple):
    #: The index of its step.
    step: int
    record: GreedyRound


class Reasons(NamedTuple):
    run: GreedyRun
    story: Story

    @property
    def cause(self) -> str:
        """The sentence of the decision that made the instruction necessary; empty if none did."""
        return "" if self.story.reason is None else self.run.record.decisions[self.story.reason].text


def greedy_runs(steps: Sequence[Step]) -> tuple[GreedyRun, ...]:
    records = ((index, greedy_round(step.decisions)) for index, step in enumerate(steps) if step.decisions)
    return tuple(GreedyRun(index, record) for index, record in records if record)


def reasons_for_item(runs: Sequence[GreedyRun], item: Counted) -> Reasons | None:
    """Return the story of a copy, spill or reload that has a cost."""
    for run in runs if item.kind in COSTLY else ():
        if item.allocation and (story := instruction_story(run.record, item.allocation, item.at)):
            return Reasons(run, story)
    return None


def reasons_for_value(runs: Sequence[GreedyRun], value: str, step: int) -> Reasons | None:
    """Return the story of a virtual register, as it is named at a step from greedy's input on."""
    found = (run for run in runs if step >= run.step - 1 and value in run.record.by_value)
    return next((Reasons(run, value_story(run.record, value)) for run in found), None)


@per_function
def operands_in_input(record: GreedyRound) -> dict[str, list[tuple[Site, int]]]:
    """Return each value's operands in the code that greedy began with. A piece has those at which it is live."""
    places = dict(mentions(record.function))
    for value in record.parents:
        segments = record.intervals[value][0][1].segments
        parent = places.get(record.parents[value].value, ())
        places[value] = [
            (site, index)
            for site, index in parent
            if is_live_at(segments, record.positions.of(site.at), site.instruction.operands[index].is_def)
        ]
    return places
