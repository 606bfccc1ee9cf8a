"""The contents of the register file at one instruction: its rows, their roles and the values in them.

The moment is an instruction, the start of a block, or an assignment: the whole of one, or as far as an allocator got.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from mirviz.analysis.allocation import Allocation, never_assigns
from mirviz.analysis.register_contents import HeldValue, RegisterState, Resident, occupancy
from mirviz.draw.registers.numbers import with_numbers
from mirviz.draw.registers.rows import (
    SLOTS,
    AllocatedCode,
    RegisterFileContents,
    RegisterRow,
    RowValue,
    ValueStatus,
    empty_banks,
)
from mirviz.draw.shapes import Span, Spans
from mirviz.draw.syntax import instruction_spans
from mirviz.mir import At, OperandKind
from mirviz.mir.analyses import per_function
from mirviz.semantics.accesses import is_slot
from mirviz.timeline.allocation_rounds import round_at, with_earlier_rounds
from mirviz.timeline.allocators import LLVM_ALLOCATORS
from mirviz.timeline.step_names import current_name
from mirviz.view.chosen_decision import ChosenDecision, chosen_decision
from mirviz.view.chosen_run import position_of_selection
from mirviz.view.viewpoint import Viewpoint
from mirviz.wording import name_order


def allocated_code(viewpoint: Viewpoint) -> AllocatedCode:
    """Return the code in view with its allocation, less the assignments that are yet to be made."""
    steps, assigning = viewpoint.steps, round_at(viewpoint.steps, viewpoint.index)
    last, allocation = steps.index(assigning), with_earlier_rounds(assigning, steps)
    runs = [index for index in range(last) if current_name(steps[index].name) in LLVM_ALLOCATORS]
    if allocation and viewpoint.index < (runs[-1] if runs and assigning.origin else last):
        allocation = _unassigned(allocation, allocation.earlier)
    if allocation and _is_past_fault(viewpoint):
        return AllocatedCode(viewpoint.function, _unassigned(allocation, ()), False)
    return AllocatedCode(viewpoint.function, allocation, viewpoint.step is assigning)


def _is_past_fault(viewpoint: Viewpoint) -> bool:
    """Return whether the code comes from a wrong allocation, whose names would not say what registers hold."""
    return any(step.allocation and step.problems for step in viewpoint.steps[: viewpoint.index + 1])


@per_function
def _unassigned(allocation: Allocation, earlier: tuple[Allocation, ...]) -> Allocation:
    return replace(allocation, registers={}, spill_slots=frozenset(), earlier=earlier)


def chosen_register_or_slot(viewpoint: Viewpoint) -> str | None:
    """Return the register or slot that was selected in the register file, rather than as an operand."""
    name = viewpoint.selection.value
    return name if name and viewpoint.selection.operand is None and (name[0] == "$" or is_slot(name)) else None


def chosen_residents(viewpoint: Viewpoint) -> tuple[str, list[Resident]]:
    """Return the chosen register's widest name, or the slot, and its values. Inside an allocator it has none."""
    if not (place := chosen_register_or_slot(viewpoint)):
        return "", []
    place = viewpoint.function.target.widest(place) if place[0] == "$" else place
    return place, _residents(allocated_code(viewpoint), place) if viewpoint.decision is None else []


@per_function
def _residents(code: AllocatedCode, place: str) -> list[Resident]:
    return occupancy(*code).residents(place)


def register_file_contents(viewpoint: Viewpoint) -> RegisterFileContents:
    """Return the register file at the selection or the chosen decision. The function must have a body."""
    if so_far := chosen_decision(viewpoint):
        return _at_decision(allocated_code(viewpoint), so_far, viewpoint.decision or 0)
    site, block = viewpoint.site, viewpoint.block
    cursor = site.at if site else At(block.number, -1) if block else None
    trace, position = viewpoint.trace, position_of_selection(viewpoint)
    if trace and position is not None:
        contents = _at_cursor(allocated_code(viewpoint), trace.instructions[position].at)
        contents = with_numbers(contents, trace, viewpoint.function, position)
    else:
        contents = _at_cursor(allocated_code(viewpoint), cursor)
    if _is_past_fault(viewpoint):
        remark = "The allocation has problems, so each value goes by the instruction that wrote it."
        return replace(contents, remarks=(remark, *contents.remarks))
    return contents


def _at_decision(code: AllocatedCode, so_far: ChosenDecision, index: int) -> RegisterFileContents:
    state, new = so_far.state, dict(so_far.decision.assigned)
    active = set(state.active)
    statuses = {
        name: ValueStatus.NEW if name in new else ValueStatus.HELD if name in active else ValueStatus.OVER
        for name in state.registers
    }
    # LLVM's allocator never starts again, so it has no rounds.
    title, spilled = ("Registers", "Spilled") if state.made_by else (f"Round {state.round}", "Spilled in this round")
    heading = Span(f"{title} ", "ink", True), Span(f"as assigned by decision {index + 1:,}", "muted")
    contents = _assignment(code, heading, state.registers, statuses)
    colours = {code.function.target.widest(name): colour for name, colour in so_far.colours.items()}
    return replace(contents, colours=colours, unassigned=tuple(state.spilled), unassigned_title=spilled)


@per_function
def _at_cursor(code: AllocatedCode, cursor: At | None) -> RegisterFileContents:
    """Return the register file at an instruction, or at a block's start if the cursor's position is -1."""
    function, allocation, is_assigning = code
    if cursor is None and allocation and is_assigning:
        extent = "so far" if function.has_virtual_registers else "of the whole function"
        heading = Span("Assignment ", "ink", True), Span(extent, "muted")
        return _assignment(code, heading, allocation.all_registers, {})
    at = cursor or At(function.blocks[0].number, -1)
    if not function.by_number[at.block].instructions:
        return RegisterFileContents(
            (Span(f"bb.{at.block} ", "ink", True), Span("has no instructions", "muted")), empty_banks(code)
        )
    moment = occupancy(*code).at(At(at.block, max(at.position, 0)))
    if at.position < 0:
        heading = Span(f"bb.{at.block} ", "ink", True), Span("on entry", "muted")
        quiet = RegisterState(at, moment.before, moment.before, (), (), (), False, None, moment.unassigned)
        return _from_state(code, heading, quiet)
    return _from_state(code, (Span(f"{at} ", "muted"), *instruction_spans(function[at], function)), moment)


def _from_state(code: AllocatedCode, heading: Spans, moment: RegisterState) -> RegisterFileContents:
    function, target = code.function, code.function.target
    places = (*(holding.place for holding in (*moment.before, *moment.after)), *moment.reads, *moment.writes)
    banks = empty_banks(code, filter(is_slot, places))

    def overlap(one: str, other: str) -> bool:
        return one == other or (one[0] == other[0] == "$" and target.overlap(one, other))

    kept = {holding for holding in moment.after if not any(overlap(holding.place, w) for w in moment.writes)}
    staying = {holding.place for holding in kept}
    row_values = [RowValue(h, ValueStatus.OVER) for h in moment.before if h.place not in staying]
    row_values += [RowValue(h, ValueStatus.HELD if h in kept else ValueStatus.NEW) for h in moment.after]

    operands = function[moment.at].of_kind(OperandKind.MASK) if moment.overwritten else ()
    masks = list(filter(None, (target.mask(operand.name) for operand in operands)))

    lost = set(moment.overwritten)

    def is_lost(name: str, row: RegisterRow) -> bool:
        return target.widest(row.name) in lost and not (masks and all(name in mask.preserved for mask in masks))

    def filled(row: RegisterRow) -> RegisterRow:
        return replace(
            row,
            row_values=tuple(value for value in row_values if overlap(row.name, value.holding.place)),
            read=tuple(place for place in moment.reads if overlap(row.name, place)),
            written=tuple(place for place in moment.writes if overlap(row.name, place)),
            overwritten=tuple(cell.register for cell in row.cells if is_lost(cell.register, row)),
        )

    banks = {title: tuple(map(filled, rows)) for title, rows in banks.items()}
    every = [row for rows in banks.values() for row in rows]
    sides = [next((row.name for row in every if overlap(row.name, place)), "") for place in moment.copy or ()]
    remarks = ["This call's mask is not known, so it may overwrite any register."] * moment.unknown_mask
    return RegisterFileContents(
        heading,
        banks,
        (sides[0], sides[1]) if sides and all(sides) else None,
        tuple(sorted(moment.unassigned, key=name_order)),
        "Live" if never_assigns(target) else "Live, with no register yet",
        (*remarks, *_remarks(code)),
    )


def _assignment(
    code: AllocatedCode, heading: Spans, registers: Mapping[str, str], statuses: Mapping[str, ValueStatus]
) -> RegisterFileContents:
    target, by_register = code.function.target, defaultdict(list)
    rank = {ValueStatus.NEW: 0, ValueStatus.HELD: 1, ValueStatus.OVER: 2}
    for name in sorted(registers, key=lambda name: (rank[statuses.get(name, ValueStatus.HELD)], name_order(name))):
        by_register[registers[name], statuses.get(name, ValueStatus.HELD)].append(name)
    row_values = [
        RowValue(HeldValue(place, tuple(names), ()), status) for (place, status), names in by_register.items()
    ]

    def filled(row: RegisterRow) -> RegisterRow:
        own = tuple(value for value in row_values if target.overlap(value.holding.place, row.name))
        written = tuple(value.holding.place for value in own if value.status is ValueStatus.NEW)
        return replace(row, row_values=own, written=written)

    banks = {title: tuple(map(filled, rows)) for title, rows in empty_banks(code).items() if title != SLOTS}
    return RegisterFileContents(heading, banks, remarks=_remarks(code), is_assignment=True)


def _remarks(code: AllocatedCode) -> tuple[str, ...]:
    if never := never_assigns(code.function.target):
        return (never,)
    if code.function.target.banks or code.function.needs_no_target or (code.allocation and code.allocation.available):
        return ()
    return ("mirviz does not know this target's registers, so it shows only those that the code names.",)
