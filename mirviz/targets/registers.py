"""Physical registers, and how they overlap.

As in LLVM, a register is a set of units, and two registers overlap when they share one. A set of units is an `int`.

The table gives each register a shape, which holds its units and parts relative to itself. Thousands of tuples share
one shape, and a shape is decoded only when it is needed.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any

from mirviz.targets.hand_kept import expand_register_list
from mirviz.targets.tables import TargetFiles, ranges, remembered


@dataclass(frozen=True, slots=True)
class Register:
    size: int
    """In bits; the least size for a scalable register, and 0 where LLVM gives none."""
    artificial: bool
    """A part that no instruction can name, such as the upper half of $x0."""


class Registers(TargetFiles):
    """The registers of a target, spelled as in MIR: `$w0`."""

    def _column(self, key: str) -> Any:
        return self._generated("registers").get(key, ())

    @cached_property
    def _names(self) -> list[str]:
        """By LLVM's numbers, which begin with $noreg."""
        return str(self._column("names") or "").split()

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return dict(zip(self._names[1:], count(1)))

    def _named(self, runs: Sequence[int]) -> list[str]:
        """Decode a generated list of registers."""
        names = self._names
        return [names[number] for run in ranges(runs) for number in run]

    @cached_property
    def registers(self) -> Mapping[str, Register]:
        """In LLVM's order."""
        kinds = [Register(size, artificial) for size, artificial, *_ in self._column("shapes")]
        return dict(zip(self._names[1:], (kinds[shape] for shape in self._column("shape_numbers")[1:]), strict=True))

    @cached_property
    def constant(self) -> frozenset[str]:
        """Registers that always hold the same value, whatever is written to them."""
        return frozenset(self._named(self._column("constant")))

    @cached_property
    def all_units(self) -> int:
        """The units of all known registers."""
        return (1 << int(self._column("unit_count") or 0)) - 1

    @remembered
    def _shape_units(self, shape: int) -> int:
        return sum(1 << int(unit) for unit in self._column("shapes")[shape][2].split())

    @remembered
    def _shape_parts(self, shape: int) -> dict[str, int]:
        """The distance in register numbers to each part, by its index."""
        numbers, indexes = list(map(int, self._column("shapes")[shape][3].split())), self._column("indexes")
        return {indexes[index][0]: distance for index, distance in zip(numbers[::2], numbers[1::2], strict=True)}

    @cached_property
    def _fresh_units(self) -> "count[int]":
        return count(self.all_units.bit_length())

    @remembered
    def units(self, register: str) -> int:
        """The units that a read of the register needs. An unknown register overlaps no other."""
        if number := self._numbers.get(register):
            return self._shape_units(self._column("shape_numbers")[number]) << int(self._column("first_units")[number])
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
        if not (number := self._numbers.get(register)):
            return {}
        distances = self._shape_parts(self._column("shape_numbers")[number])
        return {index: self._names[number + distance] for index, distance in distances.items()}

    def subregister(self, register: str, index: str | None) -> str | None:
        """The part of the register that the index names; with no index, the register itself."""
        if not index:
            return register
        number = self._numbers.get(register)
        distance = number and self._shape_parts(self._column("shape_numbers")[number]).get(index)
        return self._names[number + distance] if number and distance else None

    def subregister_index(self, register: str, part: str) -> str | None:
        return next((index for index, name in self.parts(register).items() if name == part), None)

    @remembered
    def subregisters(self, register: str) -> tuple[str, ...]:
        """All that lie inside the register, without itself and without artificial ones."""
        return tuple(part for part in self.parts(register).values() if not self.registers[part].artificial)

    @cached_property
    def _by_first_unit(self) -> dict[int, dict[int, list[int]]]:
        """The registers' numbers, by their units counted from the first, and then by that first unit."""
        found: dict[int, dict[int, list[int]]] = {}
        by_shape = [found.setdefault(self._shape_units(shape), {}) for shape in range(len(self._column("shapes")))]
        for number, shape, first in zip(count(), self._column("shape_numbers"), self._column("first_units")):
            by_shape[shape].setdefault(first, []).append(number)
        return found

    @remembered
    def _holding_unit(self, unit: int) -> list[int]:
        return sorted(
            number
            for units, by_first in self._by_first_unit.items()
            for offset in _set_bits(units)
            for number in by_first.get(unit - offset, ())
        )

    @remembered
    def _shape_distances(self, shape: int) -> frozenset[int]:
        return frozenset(map(int, self._column("shapes")[shape][3].split()[1::2]))

    @remembered
    def superregisters(self, register: str) -> tuple[str, ...]:
        """All that hold the register, narrowest first, tuples of registers too."""
        if not (number := self._numbers.get(register)):
            return ()
        shapes, sharing = self._column("shape_numbers"), self._holding_unit(self.units(register).bit_length() - 1)
        holders = (self._names[other] for other in sharing if number - other in self._shape_distances(shapes[other]))
        return tuple(sorted(holders, key=lambda name: self.registers[name].size))

    @remembered
    def aliases(self, registers: tuple[str, ...]) -> frozenset[str]:
        """These registers at every width, and the tuples that hold one of them. Unknown names are left out."""
        wholes = [self.widest(name) for name in registers if name in self._numbers]
        parts = {part for whole in wholes for part in (whole, *self.subregisters(whole))}
        return frozenset(parts.union(*map(self.superregisters, parts)))

    @cached_property
    def _containers(self) -> Collection[str]:
        """The registers that others are drawn inside. `RegisterBanks` derives them if the hand-kept file is silent."""
        return self._listed(self._hand_kept.get("containers", ""))

    @remembered
    def widest(self, register: str) -> str:
        """The register that a manual would draw this one inside: $x0 for $w0, $rax for $ah, $q0 for $s0."""
        if register in self._containers:
            return register
        return next((name for name in self.superregisters(register) if name in self._containers), register)

    @property
    def has_whole_writes(self) -> bool:
        """Whether a write to some part of a register also defines the rest."""
        return "whole_writes" in self._hand_kept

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
        return frozenset(self._existing(names))

    def _existing(self, names: str) -> tuple[str, ...]:
        """The registers of a hand-kept list, without those that these tables' release of LLVM lacks."""
        return tuple(name for name in expand_register_list(names) if name in self._numbers)

    @cached_property
    def _indexes(self) -> dict[str, tuple[int, int, int]]:
        return {name: (int(lanes, 16), offset, size) for name, lanes, offset, size in self._column("indexes")}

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
        for register in self._one_of_each_shape:
            if (part := self.subregister(register, outer)) and (inside := self.subregister(part, inner)):
                return self.subregister_index(register, inside)
        return None

    @cached_property
    def _one_of_each_shape(self) -> list[str]:
        return list(dict(zip(self._column("shape_numbers"), self._names, strict=True)).values())


@remembered
def _set_bits(number: int) -> list[int]:
    return [position for position, digit in enumerate(reversed(f"{number:b}")) if digit == "1"]
