"""The `color` pass: rounds of graph colouring, until no value is spilled."""

from mirviz.mir import Function
from mirviz.passes import Settings
from mirviz.passes.edit import Outcome
from mirviz.regalloc.color.allocator import Colouring
from mirviz.regalloc.color.bare_graph import BareGraphRound
from mirviz.regalloc.color.state import GraphRound
from mirviz.regalloc.color.textbook import TextbookColouring
from mirviz.regalloc.common.allocatable import AllocatableRegisters
from mirviz.regalloc.common.rounds import AllocationRound, RoundResult, allocate_in_rounds


def color(function: Function, settings: Settings) -> Outcome:
    if not function.is_bare_graph:
        return allocate_in_rounds(function, settings, _colour_graph)
    attempt = BareGraphRound(function, AllocatableRegisters(function, settings))
    return attempt.conclude(*_colour_graph(attempt))


def start_colouring(attempt: AllocationRound) -> Colouring:
    return (TextbookColouring if attempt.allocatable.is_textbook else Colouring)(attempt)


def _colour_graph(attempt: AllocationRound) -> tuple[RoundResult, GraphRound]:
    colouring = start_colouring(attempt)
    while not colouring.is_over:
        colouring.step()
    return colouring.selection.result, colouring.record
