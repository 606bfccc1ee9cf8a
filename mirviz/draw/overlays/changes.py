"""Mark what the step did: struck-out lines for what it removed, and signs on what it added, changed or moved."""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from itertools import chain, count

from mirviz.draw.marks import Ghost, Marks
from mirviz.draw.picture import LegendKey
from mirviz.draw.syntax import HIDDEN_OPCODES, compact_text
from mirviz.mir import Function, Instruction
from mirviz.mir.analyses import per_function
from mirviz.mir.ir_instruction import renamed
from mirviz.timeline.infer.block_changes import renumbering
from mirviz.timeline.step import BLOCK_KINDS, STRUCTURE_KINDS, Event, EventKind
from mirviz.view.viewpoint import Viewpoint

REMOVED = LegendKey("removed", "removed", mark="−")
ADDED = LegendKey("new", "added", mark="+")
CHANGED = LegendKey("changed", "changed", mark="~")
MOVED = LegendKey("moved here", "moved", mark="↕")
LEFT_ALONE = LegendKey("looked at, left alone", "muted", "text", "◇")
#: Among a viewpoint's overlays, this makes `changes` show what each changed line was, struck out above it.
OLD_LINES = "old-lines"

_KEYS = {
    EventKind.LEFT_ALONE: LEFT_ALONE,
    EventKind.DISCARDED: REMOVED,
    **dict.fromkeys((EventKind.MOVED, EventKind.HOISTED, EventKind.BLOCK_MOVED), MOVED),
    **dict.fromkeys(
        (EventKind.ADDED, EventKind.BLOCK_ADDED, EventKind.SPILL, EventKind.RELOAD, EventKind.CSEL_CREATED), ADDED
    ),
    **dict.fromkeys(
        (EventKind.REMOVED, EventKind.BLOCK_REMOVED, EventKind.PHI_REMOVED, EventKind.PHI_LOWERED, EventKind.COALESCED),
        REMOVED,
    ),
}
_SIGNS = {key.mark: (key.mark, key.colour) for key in (REMOVED, ADDED, CHANGED, MOVED, LEFT_ALONE)}
_ASSIGNED = EventKind.ASSIGNED
_MOST_NOTES_IN_A_BLOCK = 3


def key_of(event: Event) -> LegendKey:
    return _KEYS.get(event.kind, CHANGED)


def mark_changes(viewpoint: Viewpoint, marks: Marks) -> None:
    function, before = viewpoint.function, viewpoint.before
    if before is None or not (events := _in_focus(viewpoint, before)):
        return
    old, now = _lines_by_id(before), _lines_by_id(function)
    if not viewpoint.exact:
        events = _without_debug(events, old, now)
    marks.events = events
    _place_ghosts(before, function, {event.subject for event in events} - now.keys(), marks)
    # This loop may run ten thousand times for one press of a key.
    tints, signs, earlier_lines, last = marks.tints, marks.signs, marks.layout.earlier, None
    names = renumbering(before, function) if function.is_ir else {}
    flags: dict[int, str] = {}
    has_old_lines = OLD_LINES in viewpoint.overlays
    of_blocks: dict[int, list[Event]] = defaultdict(list)
    for event in events:
        key, subject = _KEYS.get(event.kind, CHANGED), event.subject
        line, earlier = now.get(subject), old.get(subject)
        if line is None:
            if event.kind in BLOCK_KINDS and subject in function.by_id:
                of_blocks[subject].append(event)
            continue
        if key is LEFT_ALONE:
            marks.signs.setdefault(subject, _SIGNS[key.mark])
            marks.add_key(key)
            continue
        if earlier is None:
            key = ADDED
        elif earlier.opcode != line.opcode:
            key = ADDED if event.kind in (EventKind.SPILL, EventKind.RELOAD) else CHANGED  # it replaced a copy
            _show_old_line(subject, earlier, marks)
        elif earlier is not line:
            key = MOVED if key is MOVED else CHANGED
            earlier_lines[subject] = renamed(earlier, names) if names else earlier
            if has_old_lines and _differ(earlier_lines[subject], line, viewpoint):
                _show_old_line(subject, earlier, marks)
        if key is not last:
            marks.add_key(last := key)
        if has_old_lines or event.kind is not _ASSIGNED:  # that is nearly every line, and would drown the rest
            signs[subject] = sign = _SIGNS[key.mark]
            tints[subject] = sign[1]
            if event.at[0] not in flags:
                flags[event.at[0]] = sign[1]
        if line.opcode in HIDDEN_OPCODES:
            marks.layout.show(subject)
    for ghosts in marks.layout.ghosts.values() if names else ():  # their old numbers now name other values
        ghosts[:] = [(identity, renamed(line, names)) for identity, line in ghosts]
    for number, colour in flags.items():
        marks.flags.setdefault(function.by_number[number].id, colour)
    # No line shows a structural change, so it is written out. Spill code and prologues do show their frame objects.
    kinds = STRUCTURE_KINDS - {EventKind.FRAME_OBJECT} if flags else STRUCTURE_KINDS
    for block, own in of_blocks.items():
        _mark_block(block, own, kinds, marks)


def _differ(one: Instruction, other: Instruction, viewpoint: Viewpoint) -> bool:
    """Return whether two lines read differently as they are shown."""
    function = viewpoint.function
    return one != other if viewpoint.exact else compact_text(one, function) != compact_text(other, function)


def _show_old_line(subject: int, line: Instruction, marks: Marks) -> None:
    if (subject, line) not in marks.layout.ghosts[subject]:
        marks.layout.ghosts[subject].append((subject, line))
        marks.add_key(REMOVED)


def _events_since(viewpoint: Viewpoint, before: Function) -> list[Event]:
    """Return the events of several steps as those of one: for each subject that ends up different, its last."""
    function = viewpoint.function
    old, now = _lines_by_id(before), _lines_by_id(function)
    steps = viewpoint.steps[(viewpoint.changes_since or 0) + 1 : viewpoint.index + 1]
    events = []
    for event in {
        each.subject: each for step in steps for each in step.events if key_of(each) is not LEFT_ALONE
    }.values():
        site = function.find(event.subject) or before.find(event.subject)
        if site and (old.get(site.id) != now.get(site.id) or key_of(event) is MOVED):
            kind = event.kind if event.kind is not _ASSIGNED or site.id in old else EventKind.ADDED
            events.append(Event(kind, site.at, event.text, site.id, event.related, event.inferred))
        elif event.subject in function.by_id:
            events.append(event)
    return events


def _mark_block(block: int, events: Sequence[Event], written_out: Set[EventKind], marks: Marks) -> None:
    if events[0].kind in (EventKind.BLOCK_ADDED, EventKind.BLOCK_MOVED, EventKind.BLOCK_CHANGED):
        key = key_of(events[0])
        marks.outlines[block] = marks.flags[block] = key.colour
        marks.signs[block] = _SIGNS[key.mark]
        marks.add_key(key)
    written = [event for event in events if event.kind in written_out]
    for event in written[:_MOST_NOTES_IN_A_BLOCK]:
        key = key_of(event)
        marks.layout.note(block, event.text, key.colour, key.mark)
        marks.flags.setdefault(block, key.colour)
        marks.add_key(key)
    if more := len(written[_MOST_NOTES_IN_A_BLOCK:]):
        marks.layout.note(block, f"and {more:,} more", "muted", " ")


@per_function
def _lines_by_id(function: Function) -> dict[int, Instruction]:
    return dict(zip(chain.from_iterable(block.ids for block in function.blocks), function.instructions(), strict=True))


def _in_focus(viewpoint: Viewpoint, before: Function) -> Sequence[Event]:
    function, is_one_step = viewpoint.function, viewpoint.changes_since in (None, viewpoint.index - 1)
    events = viewpoint.step.events if is_one_step else _events_since(viewpoint, before)
    if not (only := viewpoint.markup.only.intersection(function.by_id)):
        return events
    blocks = (block for each in (before, function) for block in each.blocks if block.id in only)
    subjects = {identity for block in blocks for identity in (block.id, *block.ids)}
    return [event for event in events if event.subject in subjects]


def _without_debug(events: Sequence[Event], *sides: Mapping[int, Instruction]) -> Sequence[Event]:
    """Drop the events on debug and CFI lines, unless those are the only lines that the step changed."""
    hidden = {identity for lines in sides for identity, line in lines.items() if line.opcode in HIDDEN_OPCODES}
    kept = [event for event in events if event.subject not in hidden] if hidden else events
    return kept if any(event.subject in lines for event in kept for lines in sides) else events


def _place_ghosts(before: Function, function: Function, removed: set[int], marks: Marks) -> None:
    """Place each removed line above the next surviving line and any new lines before that, or else at the end."""
    old = _lines_by_id(before)
    for block in before.blocks:
        if removed.isdisjoint(block.ids):
            continue
        # A block that was merged into another lives on where its lines went.
        new_blocks = (function.by_number[site.at.block] for site in map(function.find, block.ids) if site)
        home = function.by_id.get(block.id) or next(new_blocks, None)
        if home is None:
            continue
        positions = dict(zip(home.ids, count()))
        waiting: list[Ghost] = []
        after = 0
        for identity, instruction in zip(block.ids, block.instructions, strict=True):
            if identity in removed:
                waiting.append((identity, instruction))
            elif identity in positions:
                after = positions[identity] + 1
                if waiting:
                    place = after - 1
                    while place and home.ids[place - 1] not in old:
                        place -= 1
                    marks.layout.ghosts[home.ids[place]] += waiting
                    waiting = []
        if waiting:
            marks.layout.ghosts[(*home.ids, home.id)[after]] += waiting
        marks.flags[home.id] = REMOVED.colour
        marks.add_key(REMOVED)


def mark_reasons(viewpoint: Viewpoint, marks: Marks) -> None:
    """Write each event's reason under its line, for figures, which have no events panel."""
    skipped = {EventKind.ASSIGNED, EventKind.CHANGED, *(STRUCTURE_KINDS if "changes" in viewpoint.overlays else ())}
    for event in viewpoint.step.events if viewpoint.before else ():
        if event.kind not in skipped:
            marks.layout.note(event.subject, event.display_text, key_of(event).colour)
