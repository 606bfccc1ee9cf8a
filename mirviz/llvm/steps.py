"""Make steps of snapshots. Reading a dump and matching it with the one before cost time, so each is done on demand."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from mirviz.llvm.dump import DumpReader, has_slots
from mirviz.llvm.failure import pinned
from mirviz.llvm.history import FAST_ALLOCATOR, REWRITER, SLOT_FLAGS, Snapshot
from mirviz.mir import Function, Problem
from mirviz.timeline.choose import current_name
from mirviz.timeline.infer import follow
from mirviz.timeline.step import Origin, Step

_NO_SLOTS = f"The log lacks the slot indexes that tell which value got which register. Add {' '.join(SLOT_FLAGS)}."
_NO_REWRITER = "The fast allocator has no slot indexes and no rewriter, so its assignment cannot be recovered; try -O1."


def followed(snapshots: Iterable[Snapshot], reader: DumpReader, origin: Origin) -> Iterator[Step]:
    """Every step, with its events."""
    previous: Step | None = None
    before = Snapshot("", "", "")
    for snapshot in snapshots:
        if previous and (snapshot.text, snapshot.spill_slots) == (before.text, before.spill_slots):
            function = previous.function
        else:
            function = reader.read(snapshot.text, snapshot.spill_slots)
        step = as_step(snapshot, function, origin)
        if _rewrites(snapshot) and not (has_slots(before.text) and has_slots(snapshot.text)):
            step = replace(step, notes=(*step.notes, _NO_SLOTS))
        previous, before = follow(previous, step), snapshot
        yield previous


def alone(snapshots: Sequence[Snapshot], index: int, reader: DumpReader, origin: Origin) -> Step:
    """One step, without events unless it is the rewriter's, whose allocation comes from matching."""
    start = max(index - 1, 0) if _rewrites(snapshots[index]) else index
    return [*followed(snapshots[start : index + 1], reader, origin)][-1]


def as_step(snapshot: Snapshot, function: Function, origin: Origin) -> Step:
    problems = tuple(pinned(snapshot.complaints, function))
    return Step(
        snapshot.name,
        function,
        origin=replace(origin, instance=snapshot.instance, title=snapshot.title),
        problems=problems or ((Problem(snapshot.stopped, from_llvm=True),) if snapshot.stopped else ()),
        stopped=snapshot.stopped,
        notes=(*snapshot.notes, _NO_REWRITER) if snapshot.name == FAST_ALLOCATOR else snapshot.notes,
        assembly=snapshot.assembly,
    )


def _rewrites(snapshot: Snapshot) -> bool:
    return current_name(snapshot.name) == REWRITER and not snapshot.stopped
