"""What each physical register and spill slot holds at an instruction, and what that instruction does to them.

A place holds a value while something will still read it. Where an allocation tells, the value goes by its virtual
register: directly in the code that was allocated, and through the ids of its defs and uses in later steps. Otherwise it
goes by the instructions that define it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from mirviz.analysis.allocation import Allocation
from mirviz.analysis.frame import named_registers, register_file
from mirviz.analysis.liveness import liveness, liveness_with_caller
from mirviz.analysis.reached_uses import ahead
from mirviz.analysis.reaching_defs import reaching
from mirviz.mir import At, Function, Operand
from mirviz.mir.analyses import per_function
from mirviz.semantics.accesses import UNITS, Access, is_slot, whole
from mirviz.semantics.bundles import write_position
from mirviz.semantics.conventions import callee_saved
from mirviz.semantics.copies import copy_operands
from mirviz.semantics.reserved import reserved, reserved_units
from mirviz.semantics.spills import spill_or_reload
from mirviz.wording import listed

ENTRY = "entry"


@dataclass(frozen=True, slots=True)
class HeldValue:
    #: A physical register, at the width at which it is used, or a spill slot.
    place: str
    #: The virtual registers whose value it is; several where paths join. Empty where no allocation tells.
    values: tuple[str, ...]
    defs: tuple[At, ...]
    from_entry: bool = False

    @property
    def label(self) -> str:
        return listed(self.values or (*self.defs, *[ENTRY] * self.from_entry), 1, "or") or "undefined"


@dataclass(frozen=True, slots=True)
class RegisterState:
    """One instruction, as the register file sees it."""

    at: At
    before: tuple[HeldValue, ...]
    after: tuple[HeldValue, ...]
    #: Physical registers and spill slots.
    reads: tuple[str, ...]
    writes: tuple[str, ...]
    #: By a call's mask, each at its full width. Empty if the mask is not known.
    overwritten: tuple[str, ...]
    unknown_mask: bool
    #: The source and the destination of a copy, a spill or a reload.
    copy: tuple[str, str] | None
    #: The live virtual registers that have no physical one at this step.
    unassigned: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Resident:
    """A value that lives in a register at some time."""

    holding: HeldValue
    uses: tuple[At, ...]


class Occupancy:
    def __init__(self, function: Function, allocation: Allocation | None = None, as_assigned: bool = False) -> None:
        """`as_assigned` says that the function is the allocation's own code, rewritten and not changed since."""
        self._function, self._target = function, function.target
        self._allocation = allocation
        # Until the code is rewritten, the callee-saved registers are the allocator's to hand out.
        self._liveness = (liveness if function.has_virtual_registers else liveness_with_caller)(function)
        is_allocated_code = allocation and _same_instructions(function, allocation.function)
        self._own = allocation if allocation and is_allocated_code else Allocation(function, {})
        self._unrewritten = allocation if as_assigned and not is_allocated_code else None
        self._slots = function.header.spill_slots | (allocation.spill_slots if allocation else set())

    def at(self, at: At) -> RegisterState:
        function, facts = self._function, reaching(self._function)
        instruction, (reads, writes, _) = function[at], facts.accesses[at.block][at.position]
        masks = [write.parts for write in writes if not write.name]
        overwritten = (name for name in register_file(function) if any(self._target.units(name) & m for m in masks))
        unknown_mask = any(mask < 0 for mask in masks)
        live = self._liveness.before(at)
        return RegisterState(
            at,
            self._holdings_around(at, 0),
            self._holdings_around(at, 1),
            self._places(at, reads),
            self._places(at, writes),
            () if unknown_mask else tuple(name for name in overwritten if name not in reserved(function)),
            unknown_mask,
            None if instruction.is_debug else self._copy(at),
            tuple(name for name in live.values if name not in self._own.registers),
        )

    def residents(self, place: str) -> list[Resident]:
        """All that lives in a physical register, its aliases included, or in a spill slot, in layout order."""
        function, facts, wanted = self._function, reaching(self._function), whole(place, self._target)
        found: dict[tuple[str, ...] | At | None, tuple[HeldValue, set[At]]] = {}
        if function.blocks and (uses := self._readers(start := At(function.blocks[0].number, 0), wanted)):
            found[None] = HeldValue(place, self._names(place, (), start), (), True), uses
        for site in function.sites():
            at, after = site.at, self._point(site.at, 1)
            for write in facts.accesses[at.block][at.position].writes:
                home = self._place(at, write)
                if home and (home == place or (not is_slot(place) and self._target.overlap(home, place))):
                    names = (write.name,) if write.name in self._own.registers else self._names(home, (at,), after)
                    home = self._own.registers.get(write.name, home)
                    holding, uses = found.get(names or at, (HeldValue(home, names, ()), set()))
                    holding = replace(holding, defs=tuple(dict.fromkeys((*holding.defs, at))))
                    found[names or at] = holding, uses | self._readers(after, write)
        return [Resident(holding, tuple(sorted(uses))) for holding, uses in found.values()]

    def _point(self, at: At, offset: int) -> At:
        """Return the point just before an instruction takes effect, or with an offset of 1, just after."""
        return At(at.block, write_position(self._function.by_number[at.block], at.position, self._target) + offset)

    def _readers(self, start: At, value: Access) -> set[At]:
        reads = ahead(self._function).reads(start, value)
        return {read.at for read in reads if read.access.name or not self._function.has_virtual_registers}

    def _holdings_around(self, at: At, offset: int) -> tuple[HeldValue, ...]:
        point = self._point(at, offset)
        holdings = {holding.place: holding for holding in self._holdings(point)}
        # Only the code before rewriting has the identity copies that give a value another name.
        if self._unrewritten and (site := self._unrewritten.function.find(self._function.site(at).id)):
            original = occupancy(self._unrewritten.function, self._unrewritten)
            named = [h for h in original._holdings(At(site.at.block, site.at.position + offset)) if h.values]
            units = self._target.units_of(holding.place for holding in named if not is_slot(holding.place))
            holdings = {
                name: h for name, h in holdings.items() if is_slot(name) or not self._target.units(name) & units
            }
            holdings |= {holding.place: self._holding(holding.place, point, holding.values) for holding in named}
        return tuple(holdings.values())

    def _holdings(self, point: At) -> Iterator[HeldValue]:
        function, target = self._function, self._target
        live = self._liveness.before(point)
        for name in filter(self._own.registers.__contains__, live.values):
            yield HeldValue(self._own.registers[name], (name,), reaching(function).defs_before(point, name).defs)
        left = live.units & ~reserved_units(function)
        for name in self._candidates:
            if not target.units(name) & ~left:
                left &= ~target.units(name)
                yield self._holding(self._as_written(name, point), point)
        yield from (self._holding(slot, point) for slot in live.slots if slot in self._slots)

    def _holding(self, place: str, point: At, values: tuple[str, ...] = ()) -> HeldValue:
        reach = reaching(self._function).defs_before(point, place)
        return HeldValue(place, values or self._names(place, reach.defs, point), reach.defs, reach.from_entry)

    @cached_property
    def _named_units(self) -> int:
        return self._target.units_of(named_registers(self._function))

    @cached_property
    def _candidates(self) -> list[str]:
        """The names by which live units can go, those that cover most first. A tuple goes by its members."""
        function, target = self._function, self._target
        rows = [target.units(name) for name in register_file(function)]
        names = dict.fromkeys((*callee_saved(function), *named_registers(function)))
        single = [name for name in names if sum(bool(target.units(name) & row) for row in rows) == 1]
        cells = [cell.register for bank in target.banks for row in bank.rows for cell in row]
        return sorted(dict.fromkeys((*single, *cells)), key=lambda name: -target.units(name).bit_count())

    def _as_written(self, register: str, point: At) -> str:
        """Units do not tell $eax from $rax, but the def does."""
        facts, units = reaching(self._function), self._target.units(register)
        for at in facts.defs_before(point, register).defs[:1]:
            writes = facts.accesses[at.block][at.position].writes
            return next((w.name for w in writes if w.name[:1] == "$" and self._target.units(w.name) == units), register)
        return register

    def _names(self, place: str, defs: Iterable[At], point: At) -> tuple[str, ...]:
        """The virtual registers that the defs wrote before rewriting, or else that the next use read."""
        names = [name for at in defs for name in self._virtual_operands(at, place, written=True)]
        is_rewritten = self._allocation and not self._own.registers and not self._function.has_virtual_registers
        if not names and is_rewritten and (is_slot(place) or self._target.units(place) & self._named_units):
            reads = islice(ahead(self._function).reads(point, whole(place, self._target)), 1)
            names = [name for read in reads for name in self._virtual_operands(read.at, place, written=False)]
        return tuple(dict.fromkeys(names))

    def _virtual_operands(self, at: At, place: str, written: bool) -> list[str]:
        if not (allocation := self._allocation):
            return []
        instruction_id = self._function.site(at).id
        if is_slot(place):
            sites = filter(None, (each.function.find(instruction_id) for each in (*allocation.earlier, allocation)))
            accesses = filter(None, (spill_or_reload(site.instruction, self._target) for site in sites))
            return [register.name for register, _ in accesses if register.is_virtual][:1]
        rewritten = (*allocation.earlier, *[allocation] * (not self._function.has_virtual_registers))
        return [name for each in rewritten for name in each.virtual_operands(instruction_id, place, written)]

    def _places(self, at: At, accesses: Iterable[Access]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, (self._place(at, access) for access in accesses))))

    def _place(self, at: At, access: Access) -> str | None:
        if is_slot(access.place):
            return access.place if access.place in self._slots else None
        if access.place == UNITS or access.operand is None:
            return access.name
        return self._own.register_of(self._function[at].operands[access.operand])

    def _copy(self, at: At) -> tuple[str, str] | None:
        instruction = self._function[at]
        ends: tuple[Operand | str, ...] = ()
        if pair := copy_operands(instruction, self._target):
            ends = pair[::-1]
        elif (plain := spill_or_reload(instruction, self._target)) and plain[1] in self._slots:
            ends = plain[::-1] if plain[0].is_def else plain
        places = [end if isinstance(end, str) else self._own.register_of(end) for end in ends]
        return (places[0], places[1]) if places and places[0] and places[1] else None


@per_function
def occupancy(function: Function, allocation: Allocation | None = None, as_assigned: bool = False) -> Occupancy:
    return Occupancy(function, allocation, as_assigned)


def _same_instructions(one: Function, other: Function) -> bool:
    """Debug lines aside, which LLVM takes out while it allocates."""
    first, second = ([line for line in each.instructions() if not line.is_debug] for each in (one, other))
    return one is other or first == second
