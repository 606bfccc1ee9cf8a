"""What the register file shows at one moment, before it has a shape: its rows, their roles, and the values in them.

The moment is an instruction, the start of a block, or an assignment: the whole of one, or as far as an allocator got.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache

from mirviz.analysis.allocation import Allocation
from mirviz.analysis.occupancy import Holding, Moment, Resident, occupancy
from mirviz.analysis.wording import name_order
from mirviz.draw.decided import Decided, decided
from mirviz.draw.registers.rows import SLOTS, Code, Row, Stay, Tenant, empty_banks
from mirviz.draw.shapes import Span, Spans
from mirviz.draw.syntax import instruction_spans
from mirviz.draw.viewpoint import Viewpoint
from mirviz.mir import At, OperandKind
from mirviz.semantics.accesses import is_slot
from mirviz.timeline.allocators import LLVM_ALLOCATORS
from mirviz.timeline.choose import current_name
from mirviz.timeline.costs import assigning_step


@dataclass(frozen=True)
class Scene:
    heading: Spans
    #: Rows by the bank's title. The spill slots come last.
    banks: Mapping[str, tuple[Row, ...]]
    #: The rows that a copy, a spill or a reload leads from and to.
    copy: tuple[str, str] | None = None
    #: Values that are in no row, and what they have in common.
    homeless: tuple[str, ...] = ()
    homeless_title: str = ""
    remarks: tuple[str, ...] = ()
    #: Whether a row lists all the values that it is ever given, rather than those of one moment.
    is_assignment: bool = False
    #: Inside an allocator, the colours that its views give the rows.
    colours: Mapping[str, str] = field(default_factory=dict)


def code_of(viewpoint: Viewpoint) -> Code:
    """Until the allocator has run, its assignment is kept back, and only its limit shows."""
    steps, assigning = viewpoint.steps, assigning_step(viewpoint.steps)
    last, allocation = steps.index(assigning), assigning.allocation
    runs = [index for index in range(last) if current_name(steps[index].name) in LLVM_ALLOCATORS]
    if allocation and viewpoint.index < (runs[-1] if runs and assigning.origin else last):
        allocation = _limit_only(allocation)
    if allocation and _is_past_fault(viewpoint):
        return Code(viewpoint.function, _limit_only(allocation), False)
    return Code(viewpoint.function, allocation, viewpoint.step is assigning)


def _is_past_fault(viewpoint: Viewpoint) -> bool:
    """Whether the code is what a broken allocation left. Its names would say what a register should hold, not does."""
    steps, assigning = viewpoint.steps, assigning_step(viewpoint.steps)
    return bool(assigning.allocation and assigning.problems) and viewpoint.index >= steps.index(assigning)


@lru_cache(maxsize=2)
def _limit_only(allocation: Allocation) -> Allocation:
    return replace(allocation, registers={}, spill_slots=frozenset())


def chosen_place(viewpoint: Viewpoint) -> str | None:
    """The register or slot that was chosen as such, rather than as an operand."""
    name = viewpoint.selection.value
    return name if name and viewpoint.selection.operand is None and (name[0] == "$" or is_slot(name)) else None


def chosen_residents(viewpoint: Viewpoint) -> tuple[str, list[Resident]]:
    """The chosen register at its full width, or slot, and all that lives in it. Nothing does inside an allocator."""
    if not (place := chosen_place(viewpoint)):
        return "", []
    place = viewpoint.function.target.widest(place) if place[0] == "$" else place
    return place, _residents(code_of(viewpoint), place) if viewpoint.decision is None else []


@lru_cache(maxsize=2)
def _residents(code: Code, place: str) -> list[Resident]:
    return occupancy(*code).residents(place)


def scene_of(viewpoint: Viewpoint) -> Scene:
    """The function must have a body."""
    if so_far := decided(viewpoint):
        return _decision_scene(code_of(viewpoint), so_far, viewpoint.decision or 0)
    site, block = viewpoint.site, viewpoint.block
    scene = _scene_at(code_of(viewpoint), site.at if site else At(block.number, -1) if block else None)
    if _is_past_fault(viewpoint):
        remark = "The allocation has problems, so each value goes by the instruction that wrote it."
        return replace(scene, remarks=(remark, *scene.remarks))
    return scene


def _decision_scene(code: Code, so_far: Decided, index: int) -> Scene:
    state, new = so_far.state, dict(so_far.decision.assigned)
    active = set(state.active)
    stays = {name: Stay.NEW if name in new else Stay.HELD if name in active else Stay.OVER for name in state.registers}
    heading = Span(f"Round {state.round} ", "ink", True), Span(f"as assigned by decision {index + 1:,}", "muted")
    scene = _assignment(code, heading, state.registers, stays)
    colours = {code.function.target.widest(name): colour for name, colour in so_far.colours.items()}
    return replace(scene, colours=colours, homeless=tuple(state.spilled), homeless_title="Spilled in this round")


@lru_cache(maxsize=2)
def _scene_at(code: Code, cursor: At | None) -> Scene:
    """The cursor's position is -1 at the start of a block."""
    function, allocation, is_assigning = code
    if cursor is None and allocation and is_assigning:
        heading = Span("Assignment ", "ink", True), Span("of the whole function", "muted")
        return _assignment(code, heading, allocation.registers, {})
    at = cursor or At(function.blocks[0].number, -1)
    if not function.by_number[at.block].instructions:
        return Scene((Span(f"bb.{at.block} ", "ink", True), Span("has no instructions", "muted")), empty_banks(code))
    moment = occupancy(*code).at(At(at.block, max(at.position, 0)))
    if at.position < 0:
        heading = Span(f"bb.{at.block} ", "ink", True), Span("on entry", "muted")
        quiet = Moment(at, moment.before, moment.before, (), (), (), False, None, moment.unassigned)
        return _moment(code, heading, quiet)
    return _moment(
        code, (Span(f"{at} ", "muted"), *instruction_spans(function[at], function.target, function.triple)), moment
    )


def _moment(code: Code, heading: Spans, moment: Moment) -> Scene:
    function, target = code.function, code.function.target
    places = (*(holding.place for holding in (*moment.before, *moment.after)), *moment.reads, *moment.writes)
    banks = empty_banks(code, filter(is_slot, places))

    def overlap(one: str, other: str) -> bool:
        return one == other or (one[0] == other[0] == "$" and target.overlap(one, other))

    kept = {holding for holding in moment.after if not any(overlap(holding.place, w) for w in moment.writes)}
    staying = {holding.place for holding in kept}
    tenants = [Tenant(h, Stay.OVER) for h in moment.before if h.place not in staying]
    tenants += [Tenant(h, Stay.HELD if h in kept else Stay.NEW) for h in moment.after]

    operands = function[moment.at].of_kind(OperandKind.MASK) if moment.overwritten else ()
    masks = list(filter(None, (target.mask(operand.name) for operand in operands)))

    def is_lost(name: str, row: Row) -> bool:
        return row.name in moment.overwritten and not (masks and all(name in mask.preserved for mask in masks))

    def filled(row: Row) -> Row:
        return replace(
            row,
            tenants=tuple(tenant for tenant in tenants if overlap(row.name, tenant.holding.place)),
            read=tuple(place for place in moment.reads if overlap(row.name, place)),
            written=tuple(place for place in moment.writes if overlap(row.name, place)),
            overwritten=tuple(cell.register for cell in row.cells if is_lost(cell.register, row)),
        )

    banks = {title: tuple(map(filled, rows)) for title, rows in banks.items()}
    every = [row for rows in banks.values() for row in rows]
    sides = [next((row.name for row in every if overlap(row.name, place)), "") for place in moment.copy or ()]
    remarks = ["This call's mask is not known, so it may overwrite any register."] * moment.unknown_mask
    return Scene(
        heading,
        banks,
        (sides[0], sides[1]) if sides and all(sides) else None,
        tuple(sorted(moment.unassigned, key=name_order)),
        "Live, with no register yet",
        (*remarks, *_remarks(code)),
    )


def _assignment(code: Code, heading: Spans, registers: Mapping[str, str], stays: Mapping[str, Stay]) -> Scene:
    target, homes = code.function.target, defaultdict(list)
    rank = {Stay.NEW: 0, Stay.HELD: 1, Stay.OVER: 2}
    for name in sorted(registers, key=lambda name: (rank[stays.get(name, Stay.HELD)], name_order(name))):
        homes[registers[name], stays.get(name, Stay.HELD)].append(name)
    tenants = [Tenant(Holding(place, tuple(names), ()), stay) for (place, stay), names in homes.items()]

    def filled(row: Row) -> Row:
        own = tuple(tenant for tenant in tenants if target.overlap(tenant.holding.place, row.name))
        written = tuple(tenant.holding.place for tenant in own if tenant.stay is Stay.NEW)
        return replace(row, tenants=own, written=written)

    banks = {title: tuple(map(filled, rows)) for title, rows in empty_banks(code).items() if title != SLOTS}
    return Scene(heading, banks, remarks=_remarks(code), is_assignment=True)


def _remarks(code: Code) -> tuple[str, ...]:
    if code.function.target.banks or (code.allocation and code.allocation.available):
        return ()
    return ("There are no tables for this target, so only the registers that the code names are shown.",)
