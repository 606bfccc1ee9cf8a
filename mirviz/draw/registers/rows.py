"""The rows of a function's register file, each with its aliases and its role in the calling convention."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from mirviz.analysis.allocation import Allocation
from mirviz.analysis.frame import named_registers, register_file
from mirviz.analysis.reaching_defs import reaching
from mirviz.analysis.register_contents import HeldValue
from mirviz.draw.shapes import Spans
from mirviz.mir import Function
from mirviz.mir.analyses import Analyses, per_function
from mirviz.mir.three_address.notation import bare_name
from mirviz.semantics.accesses import is_slot
from mirviz.semantics.conventions import callee_saved
from mirviz.semantics.reserved import reserved
from mirviz.targets import RegisterField
from mirviz.wording import listed, name_order

SLOTS = "Spill slots"
_MOST_INVENTED = 64


class RegisterRole(StrEnum):
    ARGUMENT = "argument"
    CALLER_SAVED = "caller-saved"
    CALLEE_SAVED = "callee-saved"
    RESERVED = "reserved"
    #: Flags, spill slots, and the registers of a target that has no tables.
    NONE = ""


class ValueStatus(StrEnum):
    HELD = "holds"
    NEW = "now holds"
    OVER = "is done with"


class RowValue(NamedTuple):
    holding: HeldValue
    status: ValueStatus = ValueStatus.HELD
    #: What the value is in the run that is shown; empty if there is none, or it does not tell.
    number: str = ""


@dataclass(frozen=True)
class RegisterRow:
    #: The whole register or slot, then its aliases.
    cells: tuple[RegisterField, ...]
    #: One for each cell: AArch64 preserves D8 but not the rest of V8.
    roles: tuple[RegisterRole, ...]
    #: What else a manual would say of it, such as "argument 1, result".
    purpose: str = ""
    #: The widest of its names that the code uses, or that the allocator hands out; empty if it is not in use.
    name_in_use: str = ""
    #: Whether a limited allocator may hand it out; None where there is no limit.
    offered: bool | None = None
    row_values: tuple[RowValue, ...] = ()
    #: The aliases by which the instruction reads and writes it.
    read: tuple[str, ...] = ()
    written: tuple[str, ...] = ()
    #: The aliases that a call's mask does not preserve.
    overwritten: tuple[str, ...] = ()
    #: In a large bank, the neighbouring registers that this row stands for.
    members: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.cells[0].register

    @property
    def is_busy(self) -> bool:
        """Whether it is accessed, or holds more than the caller's value in an untouched callee-saved register."""
        holds = (holding.defs or holding.values or is_slot(self.name) for holding, *_ in self.row_values)
        return bool(self.read or self.written or (self.name_in_use and self.row_values)) or any(holds)

    @property
    def role(self) -> RegisterRole:
        return RegisterRole.CALLEE_SAVED if RegisterRole.CALLEE_SAVED in self.roles else self.roles[0]


@dataclass(frozen=True)
class RegisterFileContents:
    heading: Spans
    #: Rows by the bank's title. The spill slots come last.
    banks: Mapping[str, tuple[RegisterRow, ...]]
    #: The rows that a copy, a spill or a reload leads from and to.
    copy: tuple[str, str] | None = None
    #: Values that are in no row, and what they have in common.
    unassigned: tuple[str, ...] = ()
    unassigned_title: str = ""
    remarks: tuple[str, ...] = ()
    #: Whether a row lists all the values that it is ever given, rather than those of one moment.
    is_assignment: bool = False
    #: Inside an allocator, the colours that its views give the rows.
    colours: Mapping[str, str] = field(default_factory=dict)
    #: In a run, what each of `unassigned` is.
    unassigned_numbers: Mapping[str, str] = field(default_factory=dict)
    #: All the rows of each bank that is drawn as a grid. See `large_banks`.
    grids: Mapping[str, tuple[RegisterRow, ...]] = field(default_factory=dict)


class AllocatedCode(NamedTuple):
    """The parts of a timeline that the register file is computed from."""

    function: Function
    allocation: Allocation | None
    is_assigning: bool

    @property
    def analyses(self) -> Analyses:
        return self.function.analyses


def empty_banks(code: AllocatedCode, slots: Iterable[str] = ()) -> Mapping[str, tuple[RegisterRow, ...]]:
    """Return empty rows by bank title, spill slots last. `slots` are included even if the frame lacks them."""
    function, allocation, is_assigning = code
    names = set(function.header.spill_slots)
    names |= allocation.spill_slots if allocation and is_assigning else set()
    # A push does not say which slot it fills, and such a slot would seem to be empty.
    names = {*slots, *filter(reaching(function).writes, names)}
    banks = {**_register_banks(code), SLOTS: tuple(_slot_row(function, name) for name in sorted(names, key=name_order))}
    return {title: rows for title, rows in banks.items() if rows}


@per_function
def _register_banks(code: AllocatedCode) -> Mapping[str, tuple[RegisterRow, ...]]:
    function, allocation, _ = code
    target, present = function.target, register_file(function)
    offered = allocation.available if allocation else None
    assigned = set(allocation.all_registers.values()) if allocation else set()
    named = {*named_registers(function), *assigned}
    used = target.units_of(named)
    offered_units = target.units_of(offered or ())
    invented = {*present, *assigned, *sorted(offered or (), key=name_order)[:_MOST_INVENTED]}
    layout = {
        bank.title: target.rows(bank, function.triple)
        for bank in target.banks
        if not bank.optional or any(target.units(row[0].register) & used for row in bank.rows)
    }
    layout["Other" if layout else "Registers"] = tuple(
        (RegisterField(name, bare_name(name) if function.has_bare_names else target.label(name), 0, 0),)
        for name in sorted(invented, key=name_order)
        if name not in target.registers
    )

    def row_of(cells: tuple[RegisterField, ...], in_use: int) -> RegisterRow:
        units, roles = target.units(cells[0].register), _roles(function, cells)
        is_limited = offered is not None and (
            roles[0] not in (RegisterRole.RESERVED, RegisterRole.NONE)
            if target.known
            else not invented.issubset(offered)  # a mark on every register would tell nothing
        )
        limited = bool(units & offered_units) if is_limited else None
        name_in_use = [cell for cell in cells if cell.register in named] or [
            c for c in cells if c.register in (offered or ())
        ]
        name = name_in_use[0].register if name_in_use and not name_in_use[0].offset else cells[0].register
        return RegisterRow(cells, roles, _purpose(function, cells), name if units & in_use else "", limited)

    banks = {}
    for title, rows in layout.items():
        is_needed = target.units_of(row[0].register for row in rows) & used or not target.known
        banks[title] = tuple(row_of(row, used | offered_units if is_needed else used) for row in rows)
    return banks


def _slot_row(function: Function, name: str) -> RegisterRow:
    slot = function.header.frame.get(name)
    size = slot.size_text if slot and slot.size else ""
    label = bare_name(name) if function.has_bare_names else name.lstrip("%").replace("-stack", "")
    return RegisterRow((RegisterField(name, label, 0, 0),), (RegisterRole.NONE,), size)


def _roles(function: Function, cells: tuple[RegisterField, ...]) -> tuple[RegisterRole, ...]:
    target, system = function.target, function.triple
    saved = {part for name in callee_saved(function) for part in (name, *target.subregisters(name))}
    kept_bits = {bit for cell in cells if cell.register in saved for bit in range(cell.offset, cell.offset + cell.size)}
    saved |= {cells[0].register} if kept_bits and len(kept_bits) == cells[0].size else set()
    arguments = target.units_of(target.argument_registers(system))

    def role(name: str) -> RegisterRole:
        if name == target.flags_register or name not in target.registers:
            return RegisterRole.NONE
        if name in reserved(function) or name in target.constant:
            return RegisterRole.RESERVED
        if name in saved:
            return RegisterRole.CALLEE_SAVED
        return RegisterRole.ARGUMENT if target.units(name) & arguments else RegisterRole.CALLER_SAVED

    return tuple(role(cell.register) for cell in cells)


def _purpose(function: Function, cells: tuple[RegisterField, ...]) -> str:
    target, system, name = function.target, function.triple, cells[0].register
    if name not in target.registers:
        return ""
    special = {
        target.stack_pointer: "stack pointer",
        target.flags_register: "flags",
        target.frame_pointer(system) if name in reserved(function) else None: "frame pointer",
        target.quirks.code.link_register: "return address",
        target.quirks.code.program_counter: "program counter",
    }
    if name in target.constant:
        return "zero"
    if name in special:
        return special[name]
    roles = _roles(function, cells)
    if RegisterRole.CALLEE_SAVED in roles[1:] and roles[0] is not RegisterRole.CALLEE_SAVED:
        saved = [cell for cell, role in zip(cells, roles, strict=True) if role is RegisterRole.CALLEE_SAVED]
        return f"callee saves {listed(cell.label for cell in saved if cell.size == saved[0].size)}"
    is_result = any(target.overlap(name, result) for result in target.return_registers(system))
    if roles[0] is RegisterRole.ARGUMENT:
        return "argument, result" if is_result else "argument"
    return "result" if is_result and roles[0] is RegisterRole.CALLER_SAVED else roles[0]
