"""Work out what a real pass did, from the snapshots before and after it."""

from dataclasses import replace
from itertools import count

from rapidfuzz.distance import Indel

from mirviz.timeline.step import Event, Kind, Step


def follow(previous: Step | None, snapshot: Step) -> Step:
    """`snapshot` with the ids of the step before it, and with inferred events."""
    if previous is None or previous.function is snapshot.function:
        return snapshot
    before, after = previous.function, snapshot.function
    fresh = count(before.next_id)
    blocks = []
    for block in after.blocks:
        old = before.by_number.get(block.number)
        ids = {}
        if old:
            for run in Indel.opcodes(old.instructions, block.instructions).as_matching_blocks():
                ids.update(zip(range(run.b, run.b + run.size), old.ids[run.a :], strict=False))
        kept = tuple(ids[i] if i in ids else next(fresh) for i in range(len(block.instructions)))
        blocks.append(replace(block, id=old.id if old else next(fresh), ids=kept))
    function = replace(after, blocks=tuple(blocks), next_id=next(fresh))
    events = [Event(Kind.ADDED, s.at, "added", s.id, (), True) for s in function.sites() if s.id >= before.next_id]
    return replace(snapshot, function=function, events=tuple(events), changed=function.blocks != before.blocks)
