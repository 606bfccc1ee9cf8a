"""Make the step of a real pass from the step before it and the dump after it."""

from dataclasses import fields, replace
from itertools import count
from operator import attrgetter

from mirviz.mir import Block, Function
from mirviz.timeline.allocators import FAST_ALLOCATOR, LLVM_ALLOCATORS, REWRITER
from mirviz.timeline.infer.assignment import FAST_NOT_COUNTED, NO_SLOT_INDEXES, recover_allocation
from mirviz.timeline.infer.assignment_by_order import LinedUp, line_up, without_slots
from mirviz.timeline.infer.event_text import EventText
from mirviz.timeline.infer.events import EventBuilder
from mirviz.timeline.infer.fast_allocator import match_fast_allocation
from mirviz.timeline.infer.lineage import Lineage
from mirviz.timeline.infer.match_instructions import Match, match_functions
from mirviz.timeline.infer.pairing import UNPAIRED
from mirviz.timeline.infer.spill_slots import with_spill_slots
from mirviz.timeline.infer.structure_events import discard_event, structure_events
from mirviz.timeline.notes import NoteKind
from mirviz.timeline.step import INPUT, Step
from mirviz.timeline.step_names import current_name
from mirviz.wording import listed

# All that a block has after its number, code and ids. `replace` is too slow for every block of every step.
_other_fields = attrgetter(*(item.name for item in fields(Block)[4:]))
_SLOTS_GUESSED = (
    "No dump shows the frame before allocation, so the spill slots are inferred from how they are used, and a "
    "temporary may be among them. Add -print-after=twoaddressinstruction."
)
_SELECTION_FAILED = "GlobalISel failed in this pass. Its later passes skip the function."


def infer_step(previous: Step | None, snapshot: Step, explained: bool = True) -> Step:
    """Return `snapshot`, whose ids are arbitrary, as the step after `previous`: with ids, lineage and events."""
    name = current_name(snapshot.name)
    if name == FAST_ALLOCATOR:
        snapshot = snapshot.noted(FAST_NOT_COUNTED)
    if previous is None or previous.function is snapshot.function:
        return snapshot.noted(NO_SLOT_INDEXES) if name == REWRITER and previous is None else snapshot
    before = previous.function
    if before.blocks and not snapshot.function.blocks:
        empty = replace(snapshot.function, next_id=before.next_id)
        return replace(snapshot, function=empty, events=(discard_event(before),), changed=True)
    if snapshot.function.header.says("failedISel") and not before.header.says("failedISel"):
        snapshot = snapshot.noted(_SELECTION_FAILED)
    after = with_spill_slots(before, snapshot.function, name in LLVM_ALLOCATORS)
    allocation = recover_allocation(before, after) if name == REWRITER else None
    is_adjacent = not snapshot.notes_of(NoteKind.SPARSE_LOG) or previous.name in (
        *LLVM_ALLOCATORS,
        INPUT,
        f"before-{REWRITER}",
    )
    if name == REWRITER and allocation is None and is_adjacent and (lined_up := line_up(before, after)):
        return _infer_with_made_up_slots(previous, snapshot, lined_up, explained)
    if name == REWRITER and allocation is None:
        snapshot = snapshot.noted(NO_SLOT_INDEXES)

    if allocation and previous.name == INPUT and allocation.spill_slots - before.header.spill_slots:
        snapshot = snapshot.noted(_SLOTS_GUESSED)

    fast = match_fast_allocation(before, after) if name == FAST_ALLOCATOR else None
    found = fast.match if fast else match_functions(before, after, slots_hold=allocation is not None)
    function, ids = carry_ids(found)
    if allocation:
        event_text = EventText(
            before, function, {old: (new,) for old, new in allocation.registers.items()}, frozenset()
        )
    else:
        traced = fast or Lineage(found)
        event_text = EventText(before, function, traced.new_names(), traced.displaced)
    events = EventBuilder(found, function, ids, event_text).events() if explained else ()
    if explained:
        events += structure_events(before, function, events, True, lambda: found.renumbered)
    changed = bool(events) or list(map(_compared_fields, before.blocks)) != list(map(_compared_fields, after.blocks))
    return replace(
        snapshot, function=function, events=events, changed=changed, lineage=event_text.lineage, allocation=allocation
    )


def _infer_with_made_up_slots(previous: Step, snapshot: Step, lined_up: LinedUp, explained: bool) -> Step:
    """Infer the step with made-up slot indexes, and then remove them so that they are not shown."""
    step = infer_step(
        replace(previous, function=lined_up.before), replace(snapshot, function=lined_up.after), explained
    )
    allocation = step.allocation and replace(step.allocation, function=previous.function)
    guess = (
        f"These dumps have no slot indexes, and only copies name {listed(lined_up.guessed)}. "
        "Which of those copies was deleted is inferred."
    )
    step = replace(step, function=without_slots(step.function), allocation=allocation)
    return step.noted(guess) if lined_up.guessed else step


def _compared_fields(block: Block) -> tuple[object, ...]:
    """Return a block's fields without its slot indexes, which depend on the way of printing and not on the pass."""
    return (
        block.number,
        block.instructions,
        block.successors,
        block.weights,
        block.live_ins,
        block.attributes,
        block.bundled,
    )


def carry_ids(found: Match) -> tuple[Function, list[int]]:
    """Return the new function with the old one's ids, and the ids of the instructions that the match lists."""
    before, old, new = found.before, found.old, found.new
    fresh = count(before.next_id)
    old_ids = [identity for number in old.spans for identity in before.by_number[number].ids]
    ids = [next(fresh) if i == UNPAIRED else old_ids[i] for i in new.partners]
    blocks = []
    for block in found.after.blocks:
        was = before.by_number.get(found.old_numbers.get(block.number, UNPAIRED))
        span = new.spans.get(block.number)
        if was and span is None and was.number == block.number and _other_fields(was) == _other_fields(block):
            blocks.append(was)  # sharing saves memory, and lets a painter know an untouched block at a glance
            continue
        own = found.same[block.number].ids if span is None else tuple(ids[span.start : span.stop])
        blocks.append(
            Block(block.number, was.id if was else next(fresh), block.instructions, own, *_other_fields(block))
        )
    return replace(found.after, blocks=tuple(blocks), next_id=next(fresh)), ids
