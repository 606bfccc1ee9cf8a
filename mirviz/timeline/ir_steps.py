"""The steps of the back end's IR passes. They come before selection, and share no ids with the machine code."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile

from mirviz.mir import At, Function, Instruction, Site
from mirviz.mir.ir_function import with_locations
from mirviz.mir.ir_instruction import debug_node
from mirviz.timeline.compare.diff import BlockDiff, DiffRow, RowKind, block_diffs
from mirviz.timeline.infer.match_ir import ir_renaming, with_matched_ids
from mirviz.timeline.step import Event, EventKind, Step
from mirviz.wording import listed, shortened

NEEDS_MACHINE_CODE = "This step is LLVM IR, and this needs machine code. Go to selection or a later step."
_LONGEST_QUOTE = 90


def ir_step_count(steps: Sequence[Step]) -> int:
    """Return the number of IR steps, which is the index of the first step of machine code."""
    return sum(1 for _ in takewhile(lambda step: step.function.is_ir, steps))


def with_ir_events(steps: Sequence[Step], selected: Function) -> list[Step]:
    """Give IR steps common ids, events and source locations. Steps that are alike must share one function."""
    functions: dict[Function, Function] = {}
    latest = None
    for step in steps:
        if step.function not in functions:
            latest = functions[step.function] = with_matched_ids(latest, step.function) if latest else step.function
    located = dict(zip(functions, _with_source_locations(list(functions.values()), selected), strict=True))
    done: list[Step] = []
    for step in steps:
        function = located[step.function]
        before = done[-1].function if done else function
        if before is function:
            done.append(replace(step, function=function))
            continue
        names = {name for line in function.instructions() for name in (each.name for each in line.defs)}
        lineage = {old: (new,) * (new in names) for old, new in ir_renaming(before, function).items()}
        events = tuple(_events(before, function))
        done.append(replace(step, function=function, events=events, changed=bool(events or lineage), lineage=lineage))
    return done


def locations_in(function: Function) -> dict[str, str]:
    """Map each metadata number, such as `!12`, to the source location that a dump spells out beside it."""
    return {node: line.comment for line in function.instructions() if line.comment and (node := debug_node(line))}


def _with_source_locations(functions: Sequence[Function], selected: Function) -> list[Function]:
    """Only machine dumps spell locations out. Metadata is renumbered, so they are traced back a step at a time."""
    located = [with_locations(functions[-1], locations_in(selected))]
    for function in reversed(functions[:-1]):
        later = {site.id: site.instruction.comment for site in located[-1].sites()}
        votes: dict[str, Counter[str]] = defaultdict(Counter)
        for _, identity, line in function.sites():
            if later.get(identity) and (node := debug_node(line)):
                votes[node][later[identity]] += 1
        located.append(with_locations(function, {node: max(each) for node, each in votes.items() if len(each) == 1}))
    return located[::-1]


def _events(before: Function, after: Function) -> Iterator[Event]:
    for diff in block_diffs(before, after):
        yield from _block_events(diff)
        for row in diff.rows:
            if (told := _row_event(row, before)) and (site := row.after or row.before):
                yield Event(told[0], site.at, told[1], site.id, inferred=True)


def _block_events(diff: BlockDiff) -> Iterator[Event]:
    block = diff.after or diff.before
    assert block
    told = []
    if not diff.before:
        told.append((EventKind.BLOCK_ADDED, f"The block %{block.label} is new."))
    elif not diff.after:
        told.append((EventKind.BLOCK_REMOVED, f"The block %{block.label} is gone."))
    elif diff.moved:
        told.append((EventKind.BLOCK_MOVED, f"The block %{block.label} has another place in the function."))
    return (Event(kind, At(block.number, 0), text, block.id, inferred=True) for kind, text in told)


def _row_event(row: DiffRow, before: Function) -> tuple[EventKind, str] | None:
    old, new = row.before, row.after
    if not (old and new):
        site = old or new
        assert site
        return (EventKind.ADDED, f"New: {_quoted(site)}") if new else (EventKind.REMOVED, f"Removed: {_quoted(site)}")
    if row.kind is RowKind.MOVED_IN:
        return EventKind.MOVED, f"Moved from {old.at} (%{before.by_number[old.at.block].label}): {_quoted(new)}"
    if row.kind is RowKind.CHANGED:
        return EventKind.CHANGED, f"{_quoted(new)} was {_quoted(old)}"
    if row.kind is RowKind.SAME and (change := _flag_change(old.instruction, new.instruction)):
        return EventKind.CHANGED, f"{_quoted(new)} {change}"
    return None


def _flag_change(old: Instruction, new: Instruction) -> str:
    sides: Mapping[str, list[str]] = {
        "lost": [flag for flag in old.flags if flag not in new.flags],
        "gained": [flag for flag in new.flags if flag not in old.flags],
    }
    return " and ".join(f"{verb} {listed(flags)}" for verb, flags in sides.items() if flags)


def _quoted(site: Site) -> str:
    return shortened(site.instruction.text.partition(", !")[0], _LONGEST_QUOTE)


def first_after_ir(selected: Step, ir: Function) -> Step:
    """Return the first step of machine code as it follows the last IR. No value of the IR goes on in it."""
    names = {each.name for line in ir.instructions() for each in (*line.defs, *line.uses)}
    return replace(selected, function=after_ir(selected.function, ir), changed=True, lineage=dict.fromkeys(names, ()))


def after_ir(selected: Function, ir: Function) -> Function:
    """Return a function with ids that follow those of the last IR."""
    shift = ir.next_id
    blocks = (replace(each, id=each.id + shift, ids=tuple(i + shift for i in each.ids)) for each in selected.blocks)
    return replace(selected, blocks=tuple(blocks), next_id=selected.next_id + shift)
