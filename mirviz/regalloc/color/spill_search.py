"""Look for a colouring that is cheaper than `color`'s, by other choices of potential spills.

Every move is legal in the colouring game. The search is short and not exhaustive, so finding nothing proves nothing.
"""

from collections.abc import Collection
from contextlib import suppress
from itertools import chain, combinations, islice, product

from mirviz.passes.edit import Outcome, Refusal
from mirviz.regalloc.color.rounds import colour_from, start_colouring, totals_of
from mirviz.regalloc.common.rounds import AllocationRound

_MOST_CHOSEN = 3
#: The number of tries times the number of values.
_MOST_WORK = 3000


def is_within(cost: float, goal: float) -> bool:
    """Return whether a cost meets a goal, but for rounding error."""
    return round(cost - goal, 6) <= 0


def colouring_within(attempt: AllocationRound, cost: float) -> Outcome | None:
    """Return a colouring that costs no more than this, if one is found."""
    costs = attempt.constraints.costs
    values = sorted((value for value in costs if costs[value] <= cost), key=costs.__getitem__)
    choices = chain.from_iterable(combinations(values, size) for size in range(_MOST_CHOSEN + 1))
    tries = _MOST_WORK // max(len(costs), 1)
    for chosen, merges in islice(product(islice(choices, tries), (True, False)), tries):
        with suppress(Refusal):
            outcome = _colour(attempt, chosen, merges)
            if is_within(totals_of(outcome).cost, cost):
                return outcome
    return None


def _colour(attempt: AllocationRound, chosen: Collection[str], merges: bool) -> Outcome:
    """Colour as `color` does, but take the first round's potential spills from `chosen`, and perhaps merge nothing."""
    colouring = start_colouring(attempt)
    graph = colouring.graph
    while not colouring.is_over:
        low = [node for node in colouring.move_list if graph.is_low(node)]
        wanted = [node for node in colouring.move_list if graph.names[node] in chosen]
        if (low and not merges) or (wanted and not low):
            colouring.push((low or wanted)[0])
        else:
            colouring.step()
    return colour_from(attempt.conclude(colouring.selection.result, colouring.record))
