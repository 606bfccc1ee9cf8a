"""Merge consecutive edits into one outcome."""

from collections.abc import Sequence
from dataclasses import replace

from mirviz.mir import At, Function
from mirviz.passes.edit import Outcome
from mirviz.timeline.step import Event, EventKind

_SPILL_CODE = (EventKind.SPILL, EventKind.RELOAD)


def compose_outcomes(function: Function, outcomes: Sequence[Outcome]) -> Outcome:
    """Merge the outcomes of consecutive edits of `function`.

    An instruction keeps its first change, or its last if it was removed or became spill code, and any near miss.
    """
    final = outcomes[-1].function
    subjects = {event.subject for outcome in outcomes for event in outcome.events}
    after = _places(final, subjects)
    before = _places(function, subjects.difference(after))
    events: dict[tuple[int, bool], Event] = {}
    for event in (event for outcome in outcomes for event in outcome.events):
        key = (event.subject, event.kind is EventKind.LEFT_ALONE)
        if key not in events or event.subject not in after or event.kind in _SPILL_CODE:
            events[key] = event
    located = ((event, after.get(event.subject) or before.get(event.subject)) for event in events.values())
    moved = (event if event.at == at else replace(event, at=at) for event, at in located if at)

    lineage: dict[str, tuple[str, ...]] = {}
    for outcome in reversed(outcomes):
        lineage |= {
            old: tuple(dict.fromkeys(last for name in names for last in lineage.get(name, (name,))))
            for old, names in outcome.lineage.items()
        }
    return Outcome(final, tuple(sorted(moved, key=lambda event: event.at)), lineage)


def _places(function: Function, ids: set[int]) -> dict[int, At]:
    return {
        identity: At(block.number, position)
        for block in function.blocks
        for position, identity in enumerate(block.ids)
        if identity in ids
    }
