"""Tell several edits, each of the function that the last one left, as one step."""

from collections.abc import Sequence
from dataclasses import replace

from mirviz.mir import Function
from mirviz.timeline.edit import Outcome
from mirviz.timeline.step import Event, Kind


def chained(function: Function, outcomes: Sequence[Outcome]) -> Outcome:
    """An instruction keeps the first event that says why it is as it is. A removed one keeps its last."""
    final = outcomes[-1].function
    before = {site.id: site.at for site in function.sites()}
    after = {site.id: site.at for site in final.sites()}
    events: dict[int, Event] = {}
    for event in (event for outcome in outcomes for event in outcome.events):
        earlier = events.get(event.subject)
        if not earlier or earlier.kind is Kind.LEFT_ALONE or event.subject not in after or event.kind in _SPILL_CODE:
            events[event.subject] = event
    located = ((event, after.get(subject) or before.get(subject)) for subject, event in events.items())

    lineage: dict[str, tuple[str, ...]] = {}
    for outcome in reversed(outcomes):
        lineage |= {
            old: tuple(dict.fromkeys(last for name in names for last in lineage.get(name, (name,))))
            for old, names in outcome.lineage.items()
        }
    return Outcome(final, tuple(e if e.at == at else replace(e, at=at) for e, at in located if at), lineage)


_SPILL_CODE = (Kind.SPILL, Kind.RELOAD)
