"""The counts that a comparison charts for each step: of the code as it stands, whether or not it is allocated."""

from typing import NamedTuple

from mirviz.analysis.counts import COSTLY, count_without_assignment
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
    #: Their sum, weighted by block frequency.
    spill_cost: float


@summary
def pass_counts(function: Function) -> PassCounts:
    size, slots = size_of(function), spill_slots(function)
    counted = count_without_assignment(function, slots, "").counted if slots else ()
    costs = [item.cost for item in counted if item.kind in COSTLY]
    return PassCounts(size.instructions, size.copies, len(costs), sum(costs))
