"""Make steps of snapshots. Reading a dump and matching it with the one before cost time, so each is done on demand."""

from collections.abc import Iterable, Iterator, Sequence

from mirviz.llvm.dump import DumpReader, without_blocks
from mirviz.llvm.failure import pinned, placed_error
from mirviz.llvm.history import Snapshot
from mirviz.mir import Function, Problem
from mirviz.timeline.allocator_steps import with_allocator_events
from mirviz.timeline.allocators import REWRITER
from mirviz.timeline.choose import current_name
from mirviz.timeline.infer import follow
from mirviz.timeline.spill_slots import with_spill_slots
from mirviz.timeline.step import Origin, Step

#: A pass before the allocator that every pipeline has, and that -print-after can name.
BEFORE_ALLOCATION = "twoaddressinstruction"


def followed(snapshots: Iterable[Snapshot], reader: DumpReader, origin: Origin) -> Iterator[Step]:
    """Every step, with its events."""
    return with_allocator_events(_followed(snapshots, reader, origin))


def _followed(snapshots: Iterable[Snapshot], reader: DumpReader, origin: Origin) -> Iterator[Step]:
    previous: Step | None = None
    text = ""
    for snapshot in snapshots:
        function = previous.function if previous and snapshot.text == text else reader.read(snapshot.text)
        previous, text = follow(previous, as_step(snapshot, function, origin)), snapshot.text
        yield previous


def alone(snapshots: Sequence[Snapshot], index: int, reader: DumpReader, origin: Origin) -> Step:
    """One step, without events. The rewriter's has its allocation, which comes from matching."""
    # The frame as it was before the allocator tells spill slots from variables and temporaries.
    unallocated = next((each for each in reversed(snapshots[:index]) if _precedes_allocation(each)), None)

    def read(snapshot: Snapshot) -> Step:
        function = reader.read(snapshot.text)
        if unallocated and "fi#" in snapshot.text:
            function = with_spill_slots(reader.read(without_blocks(unallocated.text)), function, True)
        return as_step(snapshot, function, origin)

    step = read(snapshots[index])
    if not index or current_name(step.name) != REWRITER:
        return follow(None, step)
    return follow(read(snapshots[index - 1]), step, explained=False)


def _precedes_allocation(snapshot: Snapshot) -> bool:
    return current_name(snapshot.name) == BEFORE_ALLOCATION or "IsSSA" in snapshot.text[: snapshot.text.find("\n")]


def allocation_rounds(snapshots: Sequence[Snapshot], last: int, reader: DumpReader, origin: Origin) -> list[Step]:
    """The rewriter's steps up to the snapshot `last`, without events. An instruction has the same id in all."""
    rewriters = (index for index in range(1, last) if current_name(snapshots[index].name) == REWRITER)
    first, *later = *(index for index in rewriters if snapshots[index].text != snapshots[index - 1].text), last
    steps = [alone(snapshots, first, reader, origin)]
    for index in later:
        allocated = with_spill_slots(steps[-1].function, reader.read(snapshots[index - 1].text), True)
        before = follow(steps[-1], Step(f"before-{REWRITER}", allocated), explained=False)
        rewritten = as_step(snapshots[index], reader.read(snapshots[index].text), origin)
        steps.append(follow(before, rewritten, explained=False))
    return steps


def as_step(snapshot: Snapshot, function: Function, origin: Origin) -> Step:
    problems = tuple(pinned(snapshot.complaints, function)) if snapshot.complaints else ()
    problems += tuple([placed_error(error.text, error.line, function) for error in snapshot.errors])
    return Step(
        snapshot.name,
        function,
        origin=Origin(origin.command, snapshot.instance, snapshot.title, origin.replay),
        problems=problems or ((Problem(snapshot.stopped, from_llvm=True),) if snapshot.stopped else ()),
        stopped=snapshot.stopped,
        notes=snapshot.notes,
        assembly=snapshot.assembly,
    )
