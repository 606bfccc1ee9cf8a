"""Register classes, and LLVM's questions about how they nest.

LLVM orders the classes so that each comes before its subclasses, and answers with the first class that fits.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from mirviz.targets.registers import Registers
from mirviz.targets.tables import ranges, remembered


@dataclass(frozen=True, eq=False)
class RegisterClass:
    """The lists of registers are decoded when they are first needed, since a target can have a million in all."""

    name: str
    allocatable: bool
    lanes: int
    size: int
    """In bits."""
    spill_size: int
    """In bytes, like `spill_align`."""
    spill_align: int
    spill: str
    """The instruction that spills it, with `{register}` and `{slot}` to fill in; empty if no single one does."""
    reload: str
    _members: Sequence[int] = field(repr=False)
    _order: Sequence[int] = field(repr=False)
    _subclasses: Sequence[int] = field(repr=False)
    _named: Callable[[Sequence[int]], list[str]] = field(repr=False)
    stack_id: str = ""
    """The kind of its spill slots, such as `scalable-vector`; empty for ordinary ones."""

    @cached_property
    def members(self) -> frozenset[str]:
        return frozenset(self._named(self._members))

    @cached_property
    def order(self) -> tuple[str, ...]:
        """The order of allocation, reserved registers still in it."""
        return tuple(self._named(self._order or self._members))

    @cached_property
    def numbers(self) -> list[range]:
        """LLVM's numbers of the members."""
        return ranges(self._members)

    @cached_property
    def subclasses(self) -> int:
        """One bit for each class that is this one or lies inside it, by position in `Target.classes`."""
        return sum(1 << position for run in ranges(self._subclasses) for position in run)


class Classes(Registers):
    """The register classes of a target, by their lower-case names in MIR."""

    @cached_property
    def classes(self) -> Mapping[str, RegisterClass]:
        classes = {}
        for name, members, order, allocatable, lanes, inside, storage in self._generated("classes"):
            facts: tuple[Any, ...] = (name, allocatable, int(lanes, 16), *storage, members, order, inside, self._named)
            classes[name] = self._with_hand_kept_spill_code(RegisterClass(*facts))
        return classes

    def _with_hand_kept_spill_code(self, found: RegisterClass) -> RegisterClass:
        for rule in self._hand_kept.get("spill_code", ()):
            if match := re.fullmatch(rule["classes"], found.name):
                spill, reload = (match.expand(rule.get(key, "")) for key in ("spill", "reload"))
                return replace(found, spill=spill, reload=reload, stack_id=rule.get("stack_id", ""))
        return found

    @cached_property
    def _spill_operands(self) -> Mapping[str, list[str]]:
        """The operands of each opcode of the classes' spill code, results first."""
        lines = {line for found in self.classes.values() for line in (found.spill, found.reload) if line}
        systems = (system.get("storage", {}).values() for system in self._generated("systems"))
        lines |= {line for storages in systems for storage in storages for line in storage[-2:] if line}
        worded = (re.sub(r"^(\S+) = (\w+)", r"\2 \1", line).replace(",", "").split() for line in lines)
        return {opcode: operands for opcode, *operands in worded}

    def spill_code_operands(self, opcode: str, operand_texts: Sequence[str]) -> tuple[int, int] | None:
        """The operands of the register and the slot, if some class is spilled or reloaded just so.

        LLVM's `isLoadFromStackSlot` misses x87's spill code, and all of LoongArch's.
        """
        wanted = self._spill_operands.get(opcode, [])
        fits = all(a[0] == "{" or a == b for a, b in zip(wanted, operand_texts, strict=False))
        is_whole = "{register}" in wanted and "{slot}" in wanted and len(wanted) <= len(operand_texts)
        return (wanted.index("{register}"), wanted.index("{slot}")) if fits and is_whole else None

    def _inside(self, *names: str) -> Iterator[RegisterClass]:
        """The classes inside all of the named ones, largest first."""
        common = -1
        for name in names:
            common &= self.classes[name].subclasses if name in self.classes else 0
        return (found for position, found in enumerate(self.classes.values()) if common >> position & 1)

    @remembered
    def common_subclass(self, a: str, b: str) -> str | None:
        """The largest class inside both (`getCommonSubClass`)."""
        return a if a == b else next((found.name for found in self._inside(a, b)), None)

    @remembered
    def _parts_of(self, name: str, index: str) -> frozenset[str | None]:
        return frozenset(self.subregister(member, index) for member in self.classes[name].members)

    @remembered
    def subclass_with(self, name: str, index: str | None) -> str | None:
        """The largest class inside this one whose registers all have that part (`getSubClassWithSubReg`)."""
        if not index:
            return name
        index = self._hand_kept.get("only_with_index", {}).get(index, index)
        if name in self.classes and None not in self._parts_of(name, index):
            return name
        return next((found.name for found in self._inside(name) if None not in self._parts_of(found.name, index)), None)

    @remembered
    def matching_superclass(self, whole: str, part: str, index: str) -> str | None:
        """The largest class inside `whole` whose parts at `index` are all in `part` (`getMatchingSuperRegClass`)."""
        if part not in self.classes:
            return None
        if index in self._hand_kept.get("only_with_index", ()):
            whole = self.subclass_with(whole, index) or ""
        wanted = self.classes[part].members
        return next((found.name for found in self._inside(whole) if self._parts_of(found.name, index) <= wanted), None)

    @remembered
    def class_of(self, register: str) -> str | None:
        """The largest allocatable class that holds a physical register at its full size."""
        number = self._numbers.get(register, 0)
        allocatable = (found for found in self.classes.values() if found.allocatable)
        holders = (found for found in allocatable if any(number in run for run in found.numbers))
        best = max(holders, key=lambda each: (bool(each.spill), each.size, sum(map(len, each.numbers))), default=None)
        return best.name if best else None
