"""The register file as a processor's manual draws it: banks of rows, each a register with its aliases inside."""

from dataclasses import dataclass, replace
from functools import cached_property

from mirviz.targets.registers import Registers
from mirviz.targets.tables import expand_register_list


@dataclass(frozen=True, slots=True)
class RegisterField:
    """A register, and the bits of its row that it covers."""

    register: str
    label: str
    offset: int
    size: int


@dataclass(frozen=True, slots=True)
class Bank:
    title: str
    rows: tuple[tuple[RegisterField, ...], ...]
    """Each row starts with its whole register; its aliases follow, widest first."""
    optional: bool
    """Only some CPUs have these registers, so they are worth drawing only where the code names one."""


class RegisterBanks(Registers):
    @cached_property
    def banks(self) -> tuple[Bank, ...]:
        return tuple(
            Bank(bank["title"], tuple(map(self._row, expand_register_list(bank["rows"]))), bank.get("optional", False))
            for bank in self._hand_kept.get("banks", ())
        )

    def rows(self, bank: Bank, system: str) -> tuple[tuple[RegisterField, ...], ...]:
        """A bank's rows on one system. The tables are RV64's, and RV32's integer registers are half as wide."""
        if not system.startswith("riscv32") or bank is not self.banks[0]:
            return bank.rows
        return tuple((replace(row[0], size=32), *(cell for cell in row if cell.size < 32)) for row in bank.rows)

    def label(self, register: str) -> str:
        """The register's name in a manual: X29 for $fp."""
        return str(self._hand_kept.get("labels", {}).get(register, register.lstrip("$").upper()))

    def _row(self, whole: str) -> tuple[RegisterField, ...]:
        cells = [RegisterField(whole, self.label(whole), 0, self.registers[whole].size or 32)]
        for index, part in self.parts(whole).items():
            if not self.registers[part].artificial and (bits := self.bits(index)):
                cells.append(RegisterField(part, self.label(part), bits.start, len(bits)))
        return tuple(sorted(cells, key=lambda cell: (-cell.size, cell.offset)))
