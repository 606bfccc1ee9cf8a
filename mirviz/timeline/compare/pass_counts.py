"""The counts that a comparison charts for each step: of the code as it stands, whether or not it is allocated."""

from typing import NamedTuple

from mirviz.analysis.counts import COPIES, COSTLY, count_without_assignment
from mirviz.analysis.frequency import frequencies
from mirviz.mir import Function
from mirviz.mir.analyses import summary
from mirviz.timeline.infer.spill_slots import spill_slots
from mirviz.timeline.sizes import size_of


class PassCounts(NamedTuple):
    instructions: int
    #: Every copy instruction, including those that allocation may yet remove.
    copies: int
    #: Spills and reloads, including the folded ones.
    spill_code: int
    #: The copies and the spill code, weighted by block frequency.
    cost: float


@summary
def pass_counts(function: Function) -> PassCounts:
    size, runs = size_of(function), frequencies(function)
    counted = count_without_assignment(function, spill_slots(function), "").counted
    spill_costs = [item.cost for item in counted if item.kind in COSTLY]
    cost = sum(runs[item.at.block] for item in counted if item.kind in COPIES) + sum(spill_costs)
    return PassCounts(size.instructions, size.copies, len(spill_costs), float(cost))
