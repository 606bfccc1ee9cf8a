"""Sort a step's events so that the most important come first."""

from collections.abc import Iterable, Sequence

from mirviz.timeline.step import Event, EventKind, Step

_RANKS = {EventKind.LEFT_ALONE: 1, EventKind.CHANGED: 2, EventKind.FRAME_OBJECT: 2, EventKind.ASSIGNED: 3}


def sort_by_importance(events: Iterable[Event], steps: Sequence[Step], index: int) -> list[Event]:
    """Sort events: what the pass did, what it left alone, knock-on changes, mere renaming, and then debug lines."""
    return sorted(events, key=lambda event: (is_about_debug_line(event, steps, index), _RANKS.get(event.kind, 0)))


def is_about_debug_line(event: Event, steps: Sequence[Step], index: int) -> bool:
    if not (index and event.inferred) or event.kind not in (
        EventKind.ADDED,
        EventKind.REMOVED,
        EventKind.CHANGED,
        EventKind.MOVED,
    ):
        return False
    block = steps[index - 1 if event.kind is EventKind.REMOVED else index].function.by_number.get(event.at.block)
    # The place may come from a workspace that was edited by hand.
    return bool(block and any(line.is_debug for line in block.instructions[event.at.position : event.at.position + 1]))
