"""Register classes, and LLVM's questions about how they nest.

LLVM orders the classes so that each comes before its subclasses, and answers with the first class that fits.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from mirviz.targets.registers import Registers
from mirviz.targets.tables import remembered


@dataclass(frozen=True, slots=True)
class RegisterClass:
    name: str
    members: frozenset[str]
    order: tuple[str, ...]
    """The order of allocation, reserved registers still in it."""
    size: int
    """In bits."""
    spill_size: int
    """In bytes, like `spill_align`."""
    spill_align: int
    allocatable: bool
    lanes: int
    subclasses: int
    """One bit for each class that is this one or lies inside it, by position in `Target.classes`."""
    spill: str
    """The instruction that spills it, with `{register}` and `{slot}` to fill in; empty if no single one does."""
    reload: str


class Classes(Registers):
    """The register classes of a target, by their lower-case names in MIR."""

    @cached_property
    def classes(self) -> Mapping[str, RegisterClass]:
        classes = {}
        for name, members, order, size, spill_size, align, allocatable, lanes, inside, *code in self._generated(
            "classes"
        ):
            names = members.split()
            in_order = tuple(order.split() or names)
            classes[name] = RegisterClass(
                name, frozenset(names), in_order, size, spill_size, align, allocatable, lanes, int(inside, 16), *code
            )
        return classes

    @cached_property
    def _spill_operands(self) -> Mapping[str, list[str]]:
        """The operands of each opcode of the classes' spill code, results first."""
        lines = {line for found in self.classes.values() for line in (found.spill, found.reload) if line}
        worded = (re.sub(r"^(\S+) = (\w+)", r"\2 \1", line).replace(",", "").split() for line in lines)
        return {opcode: operands for opcode, *operands in worded}

    def is_spill_code(self, opcode: str, operand_texts: Sequence[str]) -> bool:
        """Whether some class is spilled or reloaded just so. LLVM's `isLoadFromStackSlot` misses x87's, for one."""
        wanted = self._spill_operands.get(opcode)
        return wanted is not None and all(a[0] == "{" or a == b for a, b in zip(wanted, operand_texts, strict=False))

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
        if (self.name, index) == ("x86", "sub_8bit"):
            # In 32-bit mode only the registers that have a high byte have a low one.
            index = "sub_8bit_hi"
        inside = [found.name for found in self._inside(name) if None not in self._parts_of(found.name, index)]
        return name if name in inside else next(iter(inside), None)

    @remembered
    def matching_superclass(self, whole: str, part: str, index: str) -> str | None:
        """The largest class inside `whole` whose parts at `index` are all in `part` (`getMatchingSuperRegClass`)."""
        if part not in self.classes:
            return None
        if (self.name, index) == ("x86", "sub_8bit"):
            whole = self.subclass_with(whole, index) or ""
        wanted = self.classes[part].members
        return next((found.name for found in self._inside(whole) if self._parts_of(found.name, index) <= wanted), None)

    @remembered
    def class_of(self, register: str) -> str | None:
        """The largest allocatable class that holds a physical register at its full size."""
        holders = [found for found in self.classes.values() if found.allocatable and register in found.members]
        best = max(holders, key=lambda found: (bool(found.spill), found.size, len(found.members)), default=None)
        return best.name if best else None
