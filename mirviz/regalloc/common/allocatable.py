"""The registers that an allocator may hand out.

A *colour* is a row of the register file: $al, $eax and $rax are one colour, and each class has its own name for it.
That is all that the allocators know of aliases. A set of colours is an `int`, and lower bits are preferred. A tuple of
registers covers several rows, and goes by the colour of its first.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

from mirviz.mir import Function, Instruction, Operand
from mirviz.passes import Settings
from mirviz.passes.edit import Refusal
from mirviz.passes.lowering.interference import virtual_operands
from mirviz.regalloc.common.exercise_registers import exercise_registers, named_registers
from mirviz.regalloc.common.frame import pushes_arguments
from mirviz.regalloc.common.vector_configuration import require_vector_configuration
from mirviz.semantics.conventions import callee_saved, saved_by_c_functions
from mirviz.semantics.reserved import has_funclets, maybe_reserved
from mirviz.targets import SpillCode, Target, all_quirks
from mirviz.timeline.notes import Note, NoteKind
from mirviz.wording import listed

_EXERCISE_SPILL = SpillCode("SPILL {register}, {slot}", "{register} = RELOAD {slot}", 4, 4)


@dataclass(frozen=True, eq=False)
class ClassRegisters:
    """The registers that one class may be given, by colour."""

    registers: Mapping[int, str]
    covers: Mapping[int, int]
    width: int

    @property
    def may_overlap(self) -> bool:
        """Whether two of the registers share a row, as tuples do that may start anywhere."""
        return self.width > 1 and sum(self.covers.values()).bit_count() < self.width * len(self.covers)

    def clear_of(self, colours: int, rows: int) -> int:
        """Return those of the colours whose registers touch none of these rows."""
        if self.width == 1:
            return colours & ~rows
        return colours & sum(1 << colour for colour, covered in self.covers.items() if not covered & rows)


def colours_in(colours: int) -> Iterator[int]:
    while colours:
        yield (colours & -colours).bit_length() - 1
        colours &= colours - 1


class AllocatableRegisters:
    """The registers that an allocator may use in one function, given its target and the settings."""

    def __init__(self, function: Function, settings: Settings) -> None:
        self.target, self.settings, self._system = function.target, settings, function.triple
        self.is_exercise, self.is_textbook = function.is_exercise, settings.is_textbook(function)
        self._colours: dict[str, int] = {}
        self._choices: dict[str | None, ClassRegisters] = {}
        self._open: dict[tuple[ClassRegisters, int, frozenset[str]], int] = {}
        self._coalescable: dict[tuple[object, ...], bool] = {}
        is_wide = re.compile(self.target.quirks.code.wide_vector_opcodes).match
        self._has_wide_vectors = any(map(is_wide, {line.opcode for line in function.instructions()}))
        self._aligns_slots = "no-realign-stack" not in function.attributes
        self.limit = settings.registers
        if self.is_exercise:
            self._set_up_exercise(function)
        else:
            self._set_up_target(function)

    def _set_up_exercise(self, function: Function) -> None:
        self._has_calls = any(virtual_operands(line, self.target).masks for line in function.instructions())
        names, named = exercise_registers(function, self.limit), named_registers(function)
        self.limit, self._beyond_limit = len(names), named[len(names) :]
        if self._beyond_limit and self.is_textbook:
            raise Refusal(f"the exercise names {len(named)} registers ({listed(named)}), and K is only {self.limit}")
        self._call_preserved = frozenset(names[self.limit - self._preserved_count(self.limit) :])
        self._choices[None] = self._as_choices(names)

    def _set_up_target(self, function: Function) -> None:
        target = self.target
        if not target.quirks.code.vector_classes:
            supported = ", ".join(name for name, quirks in all_quirks().items() if quirks.code.vector_classes)
            reason = f"the built-in allocators support {supported} and exercises with no target, not {target.name}"
            sites = (site for site in function.sites() if any(op.is_virtual for op in site.instruction.operands))
            raise Refusal(reason, next(sites, None))
        if has_funclets(function):
            raise Refusal("it has exception funclets, on entry to which no register holds its value")
        if function.header.frame_says("isCalleeSavedInfoValid") and function.has_virtual_registers:
            raise Refusal("its prologue has been inserted, so no more registers can be saved and no slot added")
        require_vector_configuration(function)
        self._reserved = maybe_reserved(function)
        if pushes_arguments(function):  # the rewriter will say that the frame varies in size
            self._reserved |= target.aliases((target.base_pointer,))
        # The link register is saved by the callee, but the call itself overwrites it.
        self._saved = {row for name in callee_saved(function) for row in _rows_of(name, target)}
        usual = {row for name in saved_by_c_functions(function) for row in _rows_of(name, target)}
        self._call_preserved = frozenset(usual - {target.quirks.code.link_register})
        self._within_limit: set[str] = set()
        for bank in self._banks:
            rows = [_rows_of(name, target)[0] for name in self._order(bank)]
            self._colours |= {row: len(self._colours) + index for index, row in enumerate(rows)}
            self._within_limit.update(self._first_k(rows, self.limit) if self.limit else rows)

    @property
    def _banks(self) -> tuple[str, ...]:
        """A class for each bank of registers."""
        return self.target.general_class or "", *self.target.quirks.code.vector_classes

    def _order(self, register_class: str) -> list[str]:
        """Return a class's usable registers. As in LLVM, those that would have to be saved come last."""
        target = self.target
        order = target.allocation_order(register_class, self._system)
        free = (name for name in order if name not in self._reserved)
        return sorted(free, key=lambda name: not self._saved.isdisjoint(_rows_of(name, target)))

    def _preserved_count(self, limit: int) -> int:
        return min(1 if self.settings.preserved is None else self.settings.preserved, limit)

    def _first_k(self, rows: list[str], limit: int) -> list[str]:
        """Choose K rows. Those that pass arguments and results come first, so that copies to them can be coalesced."""
        names = {*self.target.argument_registers(self._system), *self.target.return_registers(self._system)}
        passing = {_rows_of(name, self.target)[0] for name in names}
        survivors = [row for row in rows if row in self._call_preserved]
        others = sorted((row for row in rows if row not in self._call_preserved), key=lambda row: row not in passing)
        results = (_rows_of(name, self.target)[0] for name in self.target.return_registers(self._system))
        first_result = next((row for row in results if row in others), None)
        others.sort(key=lambda row: row != first_result)
        kept = self._preserved_count(limit)
        return (survivors[:kept] + others + survivors[kept:])[:limit]

    def choices(self, register_class: str | None) -> ClassRegisters:
        if register_class not in self._choices:
            order = self._order(register_class or self.target.general_class or "")
            if self.limit and self.settings.stress:
                order = order[: self.limit]
            elif self.limit:
                # A class that has none of the K registers, such as x87's, hands out K of its own.
                inside = [name for name in order if self._within_limit.issuperset(_rows_of(name, self.target))]
                apart = order and _rows_of(order[0], self.target)[0] not in self._within_limit
                order = inside or (order[: self.limit] if apart and len(_rows_of(order[0], self.target)) == 1 else [])
            self._choices[register_class] = self._as_choices(order)
        return self._choices[register_class]

    def _as_choices(self, order: list[str]) -> ClassRegisters:
        registers: dict[int, str] = {}
        covers = {}
        for name in order:
            colours = [self._colours.setdefault(row, len(self._colours)) for row in _rows_of(name, self.target)]
            if registers.setdefault(colours[0], name) == name:
                covers[colours[0]] = sum(1 << colour for colour in colours)
        return ClassRegisters(registers, covers, max((rows.bit_count() for rows in covers.values()), default=1))

    def colour_of(self, register: str) -> int:
        return self._colours.setdefault(_rows_of(register, self.target)[0], len(self._colours))

    def open_colours(self, choices: ClassRegisters, taken_units: int, masks: frozenset[str]) -> int:
        """Return the colours left to a value that lives beside these physical registers and across these calls."""
        key = (choices, taken_units, masks)
        if key not in self._open:
            self._open[key] = sum(
                1 << colour
                for colour, name in choices.registers.items()
                if not self.target.units(name) & taken_units and all(self._is_preserved(name, mask) for mask in masks)
            )
        return self._open[key]

    def _is_preserved(self, register: str, mask: str) -> bool:
        if self.is_exercise:
            return register in self._call_preserved
        known = self.target.mask(mask)
        return known is not None and register in known.preserved

    def is_coalescable(self, copy: Instruction, classes: Mapping[str, str]) -> bool:
        """Return whether the two sides of a copy can have one colour, and are then the very same register."""
        sides = copy.operands[:2]
        key = tuple((classes.get(side.name) if side.is_virtual else side.name, side.subregister) for side in sides)
        if key not in self._coalescable:
            result, source = (self._named_by_colour(side, classes) for side in sides)
            shared = result.keys() & source.keys()
            self._coalescable[key] = bool(shared) and all(result[colour] == source[colour] for colour in shared)
        return self._coalescable[key]

    def _named_by_colour(self, side: Operand, classes: Mapping[str, str]) -> Mapping[int, str | None]:
        if side.is_physical:
            return {self.colour_of(side.name): side.name}
        choices = self.choices(classes.get(side.name))
        names = choices.registers.items() if choices.width == 1 or not (side.subregister or choices.may_overlap) else ()
        return {colour: self.target.subregister(name, side.subregister) for colour, name in names}

    def spill_code(self, register_class: str | None) -> SpillCode | None:
        if self.is_exercise:
            return _EXERCISE_SPILL
        code = self.target.spill_code(register_class or self.target.general_class or "", self._system)
        quirks = self.target.quirks.code
        rules = {
            **({} if self._aligns_slots else quirks.unaligned_spills),
            **(quirks.wide_vector_spills if self._has_wide_vectors else {}),
        }
        for old, new in rules.items():
            code = code and replace(code, spill=re.sub(old, new, code.spill), reload=re.sub(old, new, code.reload))
        return code

    @property
    def available(self) -> frozenset[str] | None:
        """The registers that the classes met so far hand out, under all their names; None if there is no limit."""
        if not self.limit:
            return None
        banks = () if self.is_exercise else self._banks
        every = [*map(self.choices, banks), *self._choices.values()]
        return frozenset(name for choices in every for name in choices.registers.values())

    @property
    def preserved_in_exercise(self) -> frozenset[str] | None:
        return self._call_preserved if self.is_exercise else None

    @property
    def note(self) -> Note:
        if self.is_exercise:
            survivors = ", ".join(sorted(self._call_preserved)) or "no register"
            calls = f"; a call preserves {survivors}" if self._has_calls else ""
            more = f" The code also names {listed(self._beyond_limit)}, beyond K." if self._beyond_limit else ""
            return Note(f"K = {self.limit}: {listed(self.choices(None).registers.values(), 8)}{calls}.{more}")
        if self.limit and self.settings.stress:
            text = f"Each class hands out the {self.limit} registers that LLVM's -stress-regalloc={self.limit} leaves."
            return Note(text, NoteKind.STRESS_REGALLOC)
        if self.limit:
            return Note(f"Each class hands out at most {self.limit} registers; those that the code names itself stay.")
        return Note(
            f"{self.target.frame_pointer(self._system)} is kept back, in case the function needs a frame pointer."
        )


@lru_cache(maxsize=4096)
def _rows_of(register: str, target: Target) -> tuple[str, ...]:
    """Return the rows of the register file that a register covers, each named by its widest register."""
    smallest = [part for part in target.subregisters(register) if not target.subregisters(part)]
    return tuple(dict.fromkeys(map(target.widest, smallest or [register])))
