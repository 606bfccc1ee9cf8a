"""The `color` pass: rounds of graph colouring, until no value is spilled."""

from mirviz.analysis.counts import Totals, count
from mirviz.mir import Function
from mirviz.passes import Settings
from mirviz.passes.edit import Outcome
from mirviz.regalloc.color.allocator import Colouring
from mirviz.regalloc.color.bare_graph import BareGraphRound, graph_totals
from mirviz.regalloc.color.textbook import TextbookColouring
from mirviz.regalloc.common.rounds import AllocationRound, allocate_in_rounds
from mirviz.timeline.step import Step


def color(function: Function, settings: Settings) -> Outcome:
    if not (function.has_virtual_registers or function.is_bare_graph):
        return Outcome(function)
    return colour_from(first_round(function, settings))


def first_round(function: Function, settings: Settings) -> AllocationRound:
    return (BareGraphRound if function.is_bare_graph else AllocationRound).first(function, settings)


def colour_from(attempt: AllocationRound | Outcome) -> Outcome:
    """Colour this round and all that follow it."""
    return allocate_in_rounds(attempt, _colour_graph)


def totals_of(result: Outcome | Step) -> Totals:
    """Count what a finished colouring leaves, of code or of a bare graph."""
    return count(result.allocation).totals if result.allocation else graph_totals(result.decisions)


def start_colouring(attempt: AllocationRound) -> Colouring:
    return (TextbookColouring if attempt.allocatable.is_textbook else Colouring)(attempt)


def _colour_graph(attempt: AllocationRound) -> AllocationRound | Outcome:
    colouring = start_colouring(attempt)
    while not colouring.is_over:
        colouring.step()
    return attempt.conclude(colouring.selection.result, colouring.record)
