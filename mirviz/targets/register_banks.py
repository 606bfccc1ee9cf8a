"""The register file as a processor's manual draws it: banks of rows, each a register with its aliases inside.

Where the hand-kept file is silent, the rows are the widest allocatable registers that are not tuples. Those of the
general class make the first bank, and the others go together by their names: $f0 to $f31 are the bank F.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from mirviz.targets.classes import RegisterClass
from mirviz.targets.hand_kept import expand_register_list
from mirviz.targets.systems import Systems
from mirviz.targets.tables import remembered


@dataclass(frozen=True, slots=True)
class RegisterField:
    """A register, and the bits of its row that it covers."""

    register: str
    label: str
    offset: int
    size: int
    width: str = ""
    """The manual's name for its size, if each processor chooses that; `size` is then the least."""


@dataclass(frozen=True, slots=True)
class Bank:
    title: str
    rows: tuple[tuple[RegisterField, ...], ...]
    """Each row starts with its whole register; its aliases follow, widest first."""
    optional: bool = False
    """Only some CPUs have these registers, so they are worth drawing only where the code names one."""
    has_limit: bool = True
    """False if the tables cannot tell how many of them a function may use."""
    counts_as: str = ""
    """The title of the bank whose pressure they add to, where their classes do not show it."""
    width: str = ""
    """As for a `RegisterField`."""


class RegisterBanks(Systems):
    @cached_property
    def banks(self) -> tuple[Bank, ...]:
        return tuple(
            replace(bank, rows=tuple(self._row(whole, bank.width) for whole in wholes))
            for bank, wholes in self._bank_lists
        )

    @cached_property
    def _bank_lists(self) -> list[tuple[Bank, tuple[str, ...]]]:
        """Each bank, without its rows, and its whole registers."""
        if not self.quirks.passes.assigns_registers:
            return []
        if listed := self._hand_kept.get("banks"):
            found = [(Bank(**bank | {"rows": ()}), self._existing(bank["rows"])) for bank in listed]
        else:
            found = [(Bank(title, (), optional), wholes) for title, wholes, optional in self._derived_banks()]
        return [(bank, wholes) for bank, wholes in found if wholes]

    @cached_property
    def _containers(self) -> Collection[str]:
        listed = self._listed(self._hand_kept.get("containers", ""))
        return listed or {name for _, wholes in self._bank_lists for name in wholes}

    def _derived_banks(self) -> Iterator[tuple[str, tuple[str, ...], bool]]:
        general = self.classes.get(self.general_class or "")
        general_units = self.units_of(general.members) if general else 0
        first: list[str] = []
        by_stem: dict[str, list[str]] = {}
        for name in self._existing(self._hand_kept.get("containers", "")) or self._whole_registers(general):
            stem = re.sub(r"\d.*", "", name[1:]).upper()
            (first if self.units(name) & general_units else by_stem.setdefault(stem, [])).append(name)
        yield "General purpose", tuple(first), False
        families = sorted((item for item in by_stem.items() if len(item[1]) > 1), key=lambda item: -len(item[1]))
        yield from ((f"{stem} registers", tuple(rows), True) for stem, rows in families)
        yield "Special", tuple(rows[0] for rows in by_stem.values() if len(rows) == 1), True

    def _whole_registers(self, general: RegisterClass | None) -> list[str]:
        """Registers that cover the allocatable ones and do not overlap, in LLVM's order."""
        word = general.size if general else 32
        runs = {run for found in self.classes.values() if found.allocatable for run in found.numbers}
        numbers = set().union(*runs, [self._numbers.get(self.stack_pointer or "", 0)]) - {0}
        shapes = self._column("shape_numbers")
        examples = {shapes[number]: self._names[number] for number in numbers}
        tuples = {
            shape for shape, name in examples.items() if self.registers[name].size > word and self._has_halves(name)
        }
        names = [self._names[number] for number in sorted(numbers) if shapes[number] not in tuples]
        wholes, covered = set(), 0
        for name in sorted(names, key=lambda name: (-self.registers[name].size, -len(self.parts(name)))):
            if not self.units(name) & covered:
                wholes.add(name)
                covered |= self.units(name)
        return [name for name in names if name in wholes]

    def _has_halves(self, register: str) -> bool:
        """Whether a register is made of two or more that are allocated by themselves."""
        seen: list[int] = []
        for part in self.parts(register).values():
            if not self.registers[part].artificial and self.class_of(part):
                if any(not units & self.units(part) for units in seen):
                    return True
                seen.append(self.units(part))
        return False

    def rows(self, bank: Bank, system: str) -> tuple[tuple[RegisterField, ...], ...]:
        """A bank's rows on one system, whose general registers may be narrower than the tables' own."""
        general = self.class_on(self._fact("general_class", system) or "", system)
        if not general or general.size >= bank.rows[0][0].size or bank is not self.banks[0]:
            return bank.rows

        def narrowed(row: tuple[RegisterField, ...]) -> tuple[RegisterField, ...]:
            whole = next((cell for cell in row if cell.register in general.members), row[0])
            return replace(whole, size=general.size), *(cell for cell in row if cell.size < general.size)

        return tuple(map(narrowed, bank.rows))

    def label(self, register: str) -> str:
        """The register's name in a manual: X29 for $fp, and "x10 a0" where the ABI gives it a second name."""
        name = self.abi_name(register)
        usual = f"{register[1:].partition('_')[0]} {name}" if name else register.lstrip("$").upper()
        return self._names_in("labels").get(register, usual)

    def abi_name(self, register: str) -> str:
        """What assembly calls the register, or the one that holds it, if that is not its number: a0 for $x10."""
        return self._names_in("abi_names").get(self.widest(register), "")

    @remembered
    def _names_in(self, key: str) -> dict[str, str]:
        lists = (map(expand_register_list, pair) for pair in self._hand_kept.get(key, {}).items())
        return {register: name for registers, names in lists for register, name in zip(registers, names, strict=False)}

    def _row(self, whole: str, width: str) -> tuple[RegisterField, ...]:
        cells = [RegisterField(whole, self.label(whole), 0, self.registers[whole].size or 32, width)]
        undrawn = self._listed(self._hand_kept.get("undrawn", ""))
        for index, part in self.parts(whole).items():
            is_drawn = not self.registers[part].artificial and part not in undrawn
            if is_drawn and (bits := self.bits(index)):
                cells.append(RegisterField(part, self.label(part), bits.start, len(bits)))
        if cells[1:] and all(cell.size == 1 for cell in cells[1:]):  # a field of flags is as wide as they are
            cells[0] = replace(cells[0], size=max(cell.offset for cell in cells[1:]) + 1)
        return tuple(sorted(cells, key=lambda cell: (-cell.size, cell.offset)))
