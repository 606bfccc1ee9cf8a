"""What the passes did to one instruction or block, and which passes those were."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from mirviz.mir import Function, Site
from mirviz.timeline.infer.block_changes import successor_ids
from mirviz.timeline.step import Event, EventKind, Step

_BLOCK_EVENTS = (EventKind.BLOCK_MOVED, EventKind.BLOCK_CHANGED, EventKind.JUMP_TABLE)


class HistoryKind(StrEnum):
    MADE = "made"
    CHANGED = "changed"
    REMOVED = "removed"
    LEFT_ALONE = "left-alone"


@dataclass(frozen=True, slots=True)
class HistoryEntry:
    """What one step did to an instruction."""

    #: An index into the steps.
    step: int
    kind: HistoryKind
    #: Where it stood and how it read after that step; for a removal, just before.
    site: Site
    #: Empty for what the first step already holds.
    events: tuple[Event, ...]


def acts_on(step: Step, identity: int) -> bool:
    return any(event.kind is not EventKind.LEFT_ALONE for event in step.events_by_subject.get(identity, ()))


def instruction_history(steps: Sequence[Step], instruction_id: int) -> list[HistoryEntry]:
    """Return an entry for each step that made, changed, moved, considered or removed an instruction."""
    entries: list[HistoryEntry] = []
    site: Site | None = None
    for index, step in enumerate(steps):
        was, events = site, step.events_by_subject.get(instruction_id, ())
        if index == 0 or step.function is not steps[index - 1].function:
            site = step.function.find(instruction_id) if instruction_id < step.function.next_id else None
        if was and not site:
            return [*entries, HistoryEntry(index, HistoryKind.REMOVED, was, events)]
        if site and not was:
            entries.append(HistoryEntry(index, HistoryKind.MADE, site, events))
        elif site and events:
            kind = HistoryKind.CHANGED if acts_on(step, instruction_id) else HistoryKind.LEFT_ALONE
            entries.append(HistoryEntry(index, kind, site, events))
    return entries


def steps_changing_instruction(steps: Sequence[Step], instruction_id: int) -> list[int]:
    """Return the indexes of the steps that make, change, move or remove an instruction."""
    return [
        entry.step for entry in instruction_history(steps, instruction_id) if entry.kind is not HistoryKind.LEFT_ALONE
    ]


def steps_changing_block(steps: Sequence[Step], block_id: int) -> list[int]:
    """Return the indexes of the steps that make, remove or move a block, or change its code, edges or attributes."""
    first = [0] if steps and block_id in steps[0].function.by_id else []
    return first + [index for index, before in changed_steps(steps) if _touches_block(before, steps[index], block_id)]


def changed_steps(steps: Sequence[Step]) -> Iterator[tuple[int, Function]]:
    """Yield the index of each step that has a new function, with the function before it."""
    for index in range(1, len(steps)):
        if steps[index].function is not steps[index - 1].function:
            yield index, steps[index - 1].function


def _touches_block(before: Function, step: Step, block_id: int) -> bool:
    old, new = before.by_id.get(block_id), step.function.by_id.get(block_id)
    if old is None or new is None:
        return old is not new
    return (
        old.ids != new.ids
        or any(event.kind in _BLOCK_EVENTS for event in step.events_by_subject.get(block_id, ()))
        or any(acts_on(step, identity) for identity in new.ids)
        or successor_ids(before, old) != successor_ids(step.function, new)
    )


def nearest_step(touching: Sequence[int], current: int, backwards: bool = False) -> int | None:
    """Return the nearest of the sorted step indexes after `current`, or before it."""
    index = bisect_left(touching, current) - 1 if backwards else bisect_right(touching, current)
    return touching[index] if 0 <= index < len(touching) else None
