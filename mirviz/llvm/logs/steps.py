"""Turn snapshots into steps. Parsing a dump and matching it with the one before are slow, so both are on demand."""

from collections.abc import Iterable, Iterator, Sequence

from mirviz.analysis.debug_info import DebugInfo
from mirviz.llvm.logs.dump import DumpReader, without_blocks
from mirviz.llvm.logs.failure import located_problems, placed_error
from mirviz.llvm.logs.messages import located_messages
from mirviz.llvm.logs.snapshots import Snapshot
from mirviz.mir import Function, Problem
from mirviz.timeline.allocators import REWRITER
from mirviz.timeline.infer.allocator_steps import with_allocator_events
from mirviz.timeline.infer.next_step import infer_step
from mirviz.timeline.infer.spill_slots import with_spill_slots
from mirviz.timeline.ir_steps import first_after_ir
from mirviz.timeline.step import PassOrigin, Step
from mirviz.timeline.step_names import current_name

#: A pass before the allocator that every pipeline has, and that -print-after can name.
BEFORE_ALLOCATION = "twoaddressinstruction"


def steps_with_events(
    snapshots: Iterable[Snapshot], reader: DumpReader, origin: PassOrigin, ir: Function | None = None
) -> Iterator[Step]:
    """Every step, with its events. `ir` is the function of the last IR step, if any come before these."""
    return with_allocator_events(_followed(snapshots, reader, origin, ir))


def _followed(
    snapshots: Iterable[Snapshot], reader: DumpReader, origin: PassOrigin, ir: Function | None
) -> Iterator[Step]:
    previous: Step | None = None
    text = ""
    for snapshot in snapshots:
        function = previous.function if previous and snapshot.text == text else reader.read(snapshot.text)
        previous, text = infer_step(previous, as_step(snapshot, function, origin)), snapshot.text
        if ir:
            previous, ir = first_after_ir(previous, ir), None
        yield previous


def step_without_events(snapshots: Sequence[Snapshot], index: int, reader: DumpReader, origin: PassOrigin) -> Step:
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
        return infer_step(None, step)
    return infer_step(read(snapshots[index - 1]), step, explained=False)


def _precedes_allocation(snapshot: Snapshot) -> bool:
    return current_name(snapshot.name) == BEFORE_ALLOCATION or "IsSSA" in snapshot.text[: snapshot.text.find("\n")]


def allocation_rounds(snapshots: Sequence[Snapshot], last: int, reader: DumpReader, origin: PassOrigin) -> list[Step]:
    """The rewriter's steps up to the snapshot `last`, without events. An instruction has the same id in all."""
    rewriters = (index for index in range(1, last) if current_name(snapshots[index].name) == REWRITER)
    first, *later = *(index for index in rewriters if snapshots[index].text != snapshots[index - 1].text), last
    steps = [step_without_events(snapshots, first, reader, origin)]
    for index in later:
        allocated = with_spill_slots(steps[-1].function, reader.read(snapshots[index - 1].text), True)
        before = infer_step(steps[-1], Step(f"before-{REWRITER}", allocated), explained=False)
        rewritten = as_step(snapshots[index], reader.read(snapshots[index].text), origin)
        steps.append(infer_step(before, rewritten, explained=False))
    return steps


def as_step(snapshot: Snapshot, function: Function, origin: PassOrigin) -> Step:
    problems = tuple(located_problems(snapshot.complaints, function)) if snapshot.complaints else ()
    problems += tuple([placed_error(error.text, error.line, function) for error in snapshot.errors])
    return Step(
        snapshot.name,
        function,
        origin=PassOrigin(origin.command, snapshot.instance, snapshot.title, origin.replay),
        problems=problems or ((Problem(snapshot.stopped, from_llvm=True),) if snapshot.stopped else ()),
        stopped=snapshot.stopped,
        notes=snapshot.notes,
        assembly=snapshot.assembly,
        messages=snapshot.messages and located_messages(snapshot.messages, function, DebugInfo()),
    )
