"""Link object files, so that every function and global of a module has the same address in every build.

Each global is copied out of its section to a place that depends only on the module, and each function is reached
through a jump. That needs relocations which name their symbols: see `compilers.export_symbols`.
"""

import struct
from bisect import bisect_right
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from mirviz.execute import addresses
from mirviz.execute.elf import ElfSymbol, ObjectFile
from mirviz.execute.outcome import NotRunnableError
from mirviz.ir.module import IrModule

#: The prefix of a harness's function that stands in for an external one.
STUB = "mirviz.stub."

_GAP_BYTES = 64
#: The size of a global that the module only declares.
_EXTERNAL_BYTES = 1024


class Extent(NamedTuple):
    start: int
    size: int
    name: str


def align(number: int, alignment: int) -> int:
    return -(-number // alignment) * alignment


class Image:
    """Linked code and data. Of several definitions of a function, the last counts; of a global, the first.

    If functions are `chosen`, the last object contributes only those.
    """

    def __init__(self, module: IrModule, objects: Sequence[ObjectFile], chosen: Collection[str] | None = None) -> None:
        self.architecture = objects[0].architecture
        self.code, self.got, self.constants = bytearray(), bytearray(), bytearray()
        self.variables = bytearray(struct.pack("<Q", addresses.THREAD_POINTER).ljust(addresses.PAGE, b"\0"))
        #: The address by which code refers to each function and global.
        self.symbols = {"_GLOBAL_OFFSET_TABLE_": addresses.GOT, "_TLS_MODULE_BASE_": addresses.THREAD_POINTER}
        #: Where the code of each function lies, and any other symbol that an object defines.
        self.definitions: dict[str, Extent] = {}
        self.globals: list[Extent] = []
        #: The globals that are only declared.
        self.external: list[Extent] = []
        #: The name for each slot at `addresses.HOST`. The first is where the function under test returns to.
        self.host_names = ["", *module.functions]
        self._host_slots = {name: index for index, name in enumerate(self.host_names)}
        self._module, self._got_entries = module, dict[tuple[int, ...], int]()
        self._entry_of = {
            name: addresses.ENTRIES + index * addresses.SLOT_BYTES for index, name in enumerate(module.functions)
        }
        self.symbols |= self._entry_of
        owners = self._place_globals(objects)
        bases = [self._place_sections(file, None) for file in objects[:-1]]
        bases.append(self._place_sections(objects[-1], chosen))
        self._place_aliases(objects)
        for file, base in zip(objects, bases, strict=True):
            self._relocate(file, base, [symbol for owner, symbol in owners if owner is file])
        self.globals.sort()

    def host_address(self, name: str) -> int:
        if name not in self._host_slots:
            self._host_slots[name] = len(self.host_names)
            self.host_names.append(name)
        return addresses.HOST + self._host_slots[name] * addresses.SLOT_BYTES

    def entries(self) -> bytes:
        """Return the jumps that lie at `addresses.ENTRIES`."""
        jumps = []
        for name, entry in self._entry_of.items():
            own = self.definitions.get(name) or self.definitions.get(STUB + name)
            target = own.start if own else self.host_address(name)
            jumps.append(self.architecture.code.jump(target - entry).ljust(addresses.SLOT_BYTES, b"\0"))
        return b"".join(jumps)

    def global_at(self, address: int) -> Extent | None:
        """Return the global that holds an address or ends at it."""
        index = bisect_right(self.globals, address, key=lambda extent: extent.start) - 1
        found = self.globals[index] if index >= 0 else None
        return found if found and address <= found.start + found.size else None

    def _place_globals(self, objects: Sequence[ObjectFile]) -> list[tuple[ObjectFile, ElfSymbol]]:
        defined = {symbol.name: (file, symbol) for file in objects[::-1] for symbol in file.symbols if symbol.section}
        for each in sorted(self._module.globals.values(), key=lambda each: not each.is_thread_local):
            known = each.name in defined
            size = defined[each.name][1].size if known else _EXTERNAL_BYTES
            read_only = each.is_constant and known and not each.is_thread_local
            area, base = (self.constants, addresses.CONSTANTS) if read_only else (self.variables, addresses.VARIABLES)
            start = align(len(area) + _GAP_BYTES, min(max(each.alignment, _GAP_BYTES), 1 << 20))
            if start + size > addresses.CONSTANTS:
                raise NotRunnableError(f"the module has over {addresses.CONSTANTS >> 20} MB of data")
            area += bytes(start + size - len(area))
            self.symbols[each.name] = base + start
            self.globals.append(Extent(base + start, size, each.name))
            if not known:
                self.external.append(self.globals[-1])
        return [defined[name] for name in self._module.globals if name in defined]

    def _place_sections(self, file: ObjectFile, chosen: Collection[str] | None) -> dict[int, int]:
        bases = {}
        for index, section in file.sections.items():
            if not section.is_writable:
                start = align(len(self.code), section.alignment)
                self.code += bytes(start - len(self.code)) + section.data
                bases[index] = addresses.CODE + start
        if addresses.CODE + len(self.code) > addresses.GOT:
            raise NotRunnableError("the module is too large to be run")
        for symbol in file.symbols:
            wanted = symbol.name not in self._module.globals if chosen is None else symbol.name in chosen
            if wanted and symbol.section in bases:
                self.definitions[symbol.name] = Extent(bases[symbol.section] + symbol.offset, symbol.size, symbol.name)
        return bases

    def _place_aliases(self, objects: Sequence[ObjectFile]) -> None:
        for file in objects:
            aliases = [symbol for symbol in file.symbols if symbol.name in self._module.aliases and symbol.section]
            for alias in aliases:
                for symbol in file.symbols:
                    inside = 0 <= alias.offset - symbol.offset < max(symbol.size, 1)
                    if inside and symbol.section == alias.section and symbol.name in self.symbols:
                        self.symbols.setdefault(alias.name, self.symbols[symbol.name] + alias.offset - symbol.offset)

    def _relocate(self, file: ObjectFile, bases: Mapping[int, int], globals_: Collection[ElfSymbol]) -> None:
        relocate = self.architecture.code.relocate
        resolved: dict[int, int] = {}
        for index, section in file.sections.items():
            data = bytearray(section.data)
            moved = sorted((each.offset, each.size, each.name) for each in globals_ if each.section == index)
            for at, kind, number, addend in section.relocations:
                if number not in resolved:
                    resolved[number] = self._resolve(file.symbols[number], bases)
                place = bases.get(index, 0) + at
                if moved and (found := bisect_right(moved, (at + 1,))) and at < sum(moved[found - 1][:2]):
                    place = self.symbols[moved[found - 1][2]] + at - moved[found - 1][0]
                relocate(data, at, kind, resolved[number], addend, place, self._got_entry)
            if index in bases:
                start = bases[index] - addresses.CODE
                self.code[start : start + len(data)] = data
            for offset, size, name in moved:
                read_only = self.symbols[name] < addresses.VARIABLES
                area = self.constants if read_only else self.variables
                start = self.symbols[name] - (addresses.CONSTANTS if read_only else addresses.VARIABLES)
                area[start : start + size] = data[offset : offset + size]

    def _resolve(self, symbol: ElfSymbol, bases: Mapping[int, int]) -> int:
        if symbol.name in self.symbols:
            return self.symbols[symbol.name]
        if symbol.section in bases:
            return bases[symbol.section] + symbol.offset
        if symbol.section:
            raise NotRunnableError("the code uses a variable that its IR does not define")
        if symbol.name in ("__stack_chk_guard", ""):
            return addresses.THREAD_POINTER + 0x28
        return self.host_address(symbol.name)

    def _got_entry(self, *words: int) -> int:
        if words not in self._got_entries:
            self._got_entries[words] = addresses.GOT + len(self.got)
            self.got += struct.pack(f"<{len(words)}q", *words)
        return self._got_entries[words]
