"""Physical registers, and how they overlap.

As in LLVM, a register is a set of units, and two registers overlap when they share one. A set of units is an `int`.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import count

from mirviz.targets.tables import TargetFiles, expand_register_list, remembered


@dataclass(frozen=True, slots=True)
class Register:
    name: str
    size: int
    """In bits; the least size for a scalable register, and 0 where LLVM gives none."""
    artificial: bool
    """A part that no instruction can name, such as the upper half of $x0."""


class Registers(TargetFiles):
    """The registers of a target, spelled as in MIR: `$w0`."""

    @cached_property
    def _rows(self) -> dict[str, tuple[str, str]]:
        return {row[0]: (row[3], row[4]) for row in self._generated("registers").get("registers", ())}

    @cached_property
    def registers(self) -> Mapping[str, Register]:
        """In LLVM's order."""
        return {row[0]: Register(*row[:3]) for row in self._generated("registers").get("registers", ())}

    @cached_property
    def constant(self) -> frozenset[str]:
        """Registers that always hold the same value, whatever is written to them."""
        return frozenset(self._generated("registers").get("constant", "").split())

    @cached_property
    def all_units(self) -> int:
        """The units of all known registers."""
        units = " ".join(row[0] for row in self._rows.values()).split()
        return (1 << max(map(int, set(units)), default=-1) + 1) - 1

    @cached_property
    def _fresh_units(self) -> "count[int]":
        return count(self.all_units.bit_length())

    @remembered
    def units(self, register: str) -> int:
        """The units that a read of the register needs. An unknown register overlaps no other."""
        if row := self._rows.get(register):
            return sum(1 << int(unit) for unit in row[0].split())
        return 0 if register in ("$noreg", "_") else 1 << next(self._fresh_units)

    def units_of(self, registers: Iterable[str]) -> int:
        units = 0
        for register in registers:
            units |= self.units(register)
        return units

    def overlap(self, a: str, b: str) -> bool:
        return bool(self.units(a) & self.units(b))

    @remembered
    def parts(self, register: str) -> Mapping[str, str]:
        """The register's sub-registers by index, artificial ones too."""
        words = self._rows.get(register, ("", ""))[1].split()
        return dict(zip(words[::2], words[1::2], strict=True))

    def subregister(self, register: str, index: str | None) -> str | None:
        """The part of the register that the index names; with no index, the register itself."""
        return self.parts(register).get(index) if index else register

    def subregister_index(self, register: str, part: str) -> str | None:
        return next((index for index, name in self.parts(register).items() if name == part), None)

    @remembered
    def subregisters(self, register: str) -> tuple[str, ...]:
        """All that lie inside the register, without itself and without artificial ones."""
        return tuple(part for part in self.parts(register).values() if not self.registers[part].artificial)

    @remembered
    def superregisters(self, register: str) -> tuple[str, ...]:
        """All that hold the register, narrowest first, tuples of registers too."""
        word = f" {register} "
        holders = (name for name, row in self._rows.items() if word in f"{row[1]} ")
        return tuple(sorted(holders, key=lambda name: self.registers[name].size))

    @remembered
    def aliases(self, registers: tuple[str, ...]) -> frozenset[str]:
        """These registers at every width, and the tuples that hold one of them. Unknown names are left out."""
        wholes = [self.widest(name) for name in registers if name in self._rows]
        parts = {part for whole in wholes for part in (whole, *self.subregisters(whole))}
        return frozenset(parts.union(*map(self.superregisters, parts)))

    @cached_property
    def _containers(self) -> frozenset[str]:
        return frozenset(expand_register_list(self._hand_kept.get("containers", "")))

    @remembered
    def widest(self, register: str) -> str:
        """The register that a manual would draw this one inside: $x0 for $w0, $rax for $ah, $q0 for $s0."""
        if register in self._containers:
            return register
        return next((name for name in self.superregisters(register) if name in self._containers), register)

    @remembered
    def written_units(self, register: str) -> int:
        """The units that a write defines: all of $x0 for $w0, but only those of $al for $al."""
        for rule in self._hand_kept.get("whole_writes", ()):
            if register in self._listed(rule["to"]):
                whole = self._listed(rule["defines"])
                return self.units_of([register, *(name for name in self.superregisters(register) if name in whole)])
        return self.units(register)

    @remembered
    def _listed(self, names: str) -> frozenset[str]:
        return frozenset(expand_register_list(names))

    @cached_property
    def _indexes(self) -> dict[str, tuple[int, int, int]]:
        return {row[0]: (row[1], row[2], row[3]) for row in self._generated("registers").get("indexes", ())}

    def lanes(self, index: str | None) -> int:
        """The lane mask of a sub-register index. No index, or an unknown one, covers every lane."""
        return self._indexes[index][0] if index in self._indexes and index else (1 << 64) - 1

    def bits(self, index: str) -> range | None:
        """The bits of a register that the index names, where they are known and lie together."""
        _, offset, size = self._indexes.get(index, (0, -1, -1))
        return range(offset, offset + size) if offset >= 0 and size > 0 else None

    @remembered
    def compose(self, outer: str | None, inner: str | None) -> str | None:
        """The index of part `inner` of part `outer`, or None if no register has such a part."""
        if not outer or not inner:
            return outer or inner
        for register, row in self._rows.items():
            if outer in row[1] and (part := self.subregister(register, outer)) and inner in self.parts(part):
                return self.subregister_index(register, self.parts(part)[inner])
        return None
