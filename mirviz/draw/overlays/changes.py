"""What the step did: ghosts of what it removed, marks on what it made, changed, moved or left alone."""

from collections.abc import Mapping, Sequence

from mirviz.draw.marks import Ghost, Marks
from mirviz.draw.picture import Key
from mirviz.draw.syntax import is_hidden
from mirviz.draw.viewpoint import Viewpoint
from mirviz.mir import Function, Instruction
from mirviz.timeline.diff import changed_operands
from mirviz.timeline.step import Event, Kind

REMOVED = Key("removed", "removed", mark="−")
ADDED = Key("new", "added", mark="+")
CHANGED = Key("changed", "changed", mark="~")
MOVED = Key("moved here", "moved", mark="↕")
LEFT_ALONE = Key("looked at, left alone", "muted", "text", "◇")

_KEYS = {
    Kind.LEFT_ALONE: LEFT_ALONE,
    **dict.fromkeys((Kind.MOVED, Kind.HOISTED), MOVED),
    **dict.fromkeys((Kind.ADDED, Kind.BLOCK_ADDED, Kind.SPILL, Kind.RELOAD, Kind.CSEL_CREATED), ADDED),
    **dict.fromkeys((Kind.REMOVED, Kind.BLOCK_REMOVED, Kind.PHI_REMOVED, Kind.PHI_LOWERED, Kind.COALESCED), REMOVED),
}


def key_of(event: Event) -> Key:
    return _KEYS.get(event.kind, CHANGED)


def mark_changes(viewpoint: Viewpoint, marks: Marks) -> None:
    function, before = viewpoint.function, viewpoint.before
    if before is None or not viewpoint.step.events:
        return
    old, now = _lines_by_id(before), _lines_by_id(function)
    events = _in_focus(viewpoint, before)
    if not viewpoint.exact:
        events = _without_debug(events, old | now)
    _place_ghosts(before, function, {event.subject for event in events} - now.keys(), marks)
    used: dict[Key, None] = {}
    for event in events:
        key, subject = key_of(event), event.subject
        marks.tips[subject].append(f"{event.text} (inferred)" if event.inferred else event.text)
        line, earlier = now.get(subject), old.get(subject)
        if line is None:
            if event.kind is Kind.BLOCK_ADDED:
                marks.outlines[subject] = marks.flags[subject] = ADDED.colour
                marks.signs[subject] = (ADDED.mark, ADDED.colour)
                used[ADDED] = None
            continue
        if key is LEFT_ALONE:
            marks.signs.setdefault(subject, (key.mark, key.colour))
            used[key] = None
            continue
        if earlier is None:
            key = ADDED
        elif earlier.opcode != line.opcode:
            key = CHANGED
            marks.added.ghosts[subject].append(Ghost(subject, earlier))
            used[REMOVED] = None
        elif earlier is not line:
            key = MOVED if key is MOVED else CHANGED
            operands = changed_operands(earlier, line)
            marks.operands[subject] = dict.fromkeys(operands, (CHANGED.colour, False))
            if any(line.operands[index].is_implicit for index in operands):
                marks.added.show(subject, operands)
        used[key] = None
        if event.kind is not Kind.ASSIGNED:  # that is nearly every line, and would drown the rest
            marks.tints[subject], marks.signs[subject] = key.colour, (key.mark, key.colour)
            marks.flags.setdefault(function.by_number[event.at.block].id, key.colour)
        if is_hidden(line):
            marks.added.show(subject)
    for key in used:
        marks.explain(key)


def _lines_by_id(function: Function) -> dict[int, Instruction]:
    return {i: line for block in function.blocks for i, line in zip(block.ids, block.instructions, strict=True)}


def _in_focus(viewpoint: Viewpoint, before: Function) -> Sequence[Event]:
    function, events = viewpoint.function, viewpoint.step.events
    if not (only := viewpoint.markup.only.intersection(function.by_id)):
        return events
    blocks = (block for each in (before, function) for block in each.blocks if block.id in only)
    subjects = {identity for block in blocks for identity in (block.id, *block.ids)}
    return [event for event in events if event.subject in subjects]


def _without_debug(events: Sequence[Event], lines: Mapping[int, Instruction]) -> Sequence[Event]:
    """Debug and CFI lines would drown the rest. They stay if they are the only lines that the step touched."""
    kept = [event for event in events if event.subject not in lines or not is_hidden(lines[event.subject])]
    return kept if any(event.subject in lines for event in kept) else events


def _place_ghosts(before: Function, function: Function, removed: set[int], marks: Marks) -> None:
    """Each goes above the next line that stayed with it, or else under the last that did."""
    for block in before.blocks:
        if removed.isdisjoint(block.ids):
            continue
        # A block that was merged into another lives on where its lines went.
        heirs = (function.by_number[site.at.block] for site in map(function.find, block.ids) if site)
        home = function.by_id.get(block.id) or next(heirs, None)
        if home is None:
            continue
        positions = {identity: position for position, identity in enumerate(home.ids)}
        waiting: list[Ghost] = []
        after = 0
        for identity, instruction in zip(block.ids, block.instructions, strict=True):
            if identity in removed:
                waiting.append(Ghost(identity, instruction))
            elif identity in positions:
                after = positions[identity] + 1
                if waiting:
                    marks.added.ghosts[identity] += waiting
                    waiting = []
        if waiting:
            marks.added.ghosts[(*home.ids, home.id)[after]] += waiting
        marks.flags[home.id] = REMOVED.colour
        marks.explain(REMOVED)


def mark_reasons(viewpoint: Viewpoint, marks: Marks) -> None:
    """Each event's reason under its line, for figures that have no events panel beside them."""
    for event in viewpoint.step.events if viewpoint.before else ():
        if event.kind not in (Kind.ASSIGNED, Kind.CHANGED):
            marks.added.note(event.subject, event.text + " (inferred)" * event.inferred, key_of(event).colour)
