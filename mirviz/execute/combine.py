"""Make one ELF object file from two builds of a module, with some functions from one and the rest from the other.

Sections are appended and symbols resolved by name. No relocation is applied, so this works for every target and needs
no linker. Both builds must come from IR without local symbols (`export_symbols`), or calls would have no relocations.
"""

import struct
from bisect import bisect_right
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from elftools.elf.constants import SH_FLAGS, SHN_INDICES

from mirviz.execute.outcome import NotRunnableError

_SYMTAB, _STRTAB, _RELA, _NOTE, _NOBITS, _REL, _GROUP = 2, 3, 4, 7, 8, 9, 17
#: LLVM's tables of significant addresses and of call counts, which only guide a linker's optimizations.
_LINKER_HINTS = (0x6FFF4C03, 0x6FFF4C09)
#: The sections that a program needs once for each module, such as its list of constructors.
_ONCE = (b".init_array", b".fini_array", b".preinit_array", b".ctors", b".dtors", b".MIPS.", b".reginfo")
_FUNCTION, _VISIBILITY = 2, 3
_MIPS, _ARM = 8, 40


@dataclass(slots=True)
class _Section:
    name: bytes
    kind: int
    flags: int
    size: int
    link: int
    info: int
    alignment: int
    entry_size: int
    data: bytes


class _Symbol(NamedTuple):
    name: bytes
    info: int
    other: int
    section: int
    value: int
    size: int

    @property
    def is_local(self) -> bool:
        return not self.info >> 4


def is_elf(data: bytes) -> bool:
    return data.startswith(b"\x7fELF")


class Relocatable:
    """An ELF object file of any class and byte order."""

    def __init__(self, data: bytes) -> None:
        self.is_wide, self.order = data[4] == 2, "<" if data[5] == 1 else ">"
        word = "Q" if self.is_wide else "I"
        self.header_format = struct.Struct(f"{self.order}16sHHI3{word}I6H")
        self.section_format = struct.Struct(f"{self.order}II4{word}II2{word}")
        self.symbol_format = struct.Struct(self.order + ("IBBHQQ" if self.is_wide else "IIIBBH"))
        self.header = self.header_format.unpack_from(data)
        start, count, names = self.header[6], self.header[12], self.header[13]
        if not 0 < count < SHN_INDICES.SHN_LORESERVE // 2:
            raise NotRunnableError("the object file has too many sections")
        rows = list(self.section_format.iter_unpack(data[start : start + count * self.section_format.size]))
        self.sections = [
            _Section(_string(data, rows[names][4] + name), kind, flags, size, link, info, alignment, entry, contents)
            for name, kind, flags, _, offset, size, link, info, alignment, entry in rows
            for contents in [data[offset : offset + size * (kind != _NOBITS)]]
        ]
        self.symbols = [symbol for each in self.sections if each.kind == _SYMTAB for symbol in self._symbols(each)]
        self.defined = {each.name for each in self.symbols if each.section and not each.is_local}

    def _symbols(self, table: _Section) -> Iterator[_Symbol]:
        for name, *fields in self.symbol_format.iter_unpack(table.data):
            yield _Symbol(_string(self.sections[table.link].data, name), *(fields if self.is_wide else _wide(fields)))

    def with_aliases(self, names: Collection[bytes]) -> set[bytes]:
        """Return those of the names that are defined here, and the other names of those functions."""
        defined = [each for each in self.symbols if each.section and not each.is_local]
        places = {(each.section, each.value) for each in defined if each.name in names and self.is_code(each)}
        return {each.name for each in defined if each.name in names or (each.section, each.value) in places}

    def code_of(self, name: str) -> list[bytes]:
        """Return the bytes of the function with this name, if there is one."""
        found = (each for each in self.symbols if each.name == name.encode() and self.is_code(each))
        return [self.sections[each.section].data[each.value : each.value + each.size] for each in found]

    def is_code(self, symbol: _Symbol) -> bool:
        is_function = symbol.info & 15 == _FUNCTION and 0 < symbol.section < len(self.sections) and symbol.size > 0
        return is_function and bool(self.sections[symbol.section].flags & SH_FLAGS.SHF_EXECINSTR)

    def relocations(self, table: _Section, symbols: Mapping[int, int], erased: list[int]) -> bytes:
        """Renumber the symbols of a table. `erased` lists the starts and ends of the code that is left out."""
        entry = struct.Struct(self.order + ("Q" if self.is_wide else "I") * (3 if table.kind == _RELA else 2))
        # Little-endian MIPS64 keeps the symbol in the low half of the field.
        shift = 8 if not self.is_wide else 0 if (self.header[2], self.order) == (_MIPS, "<") else 32
        mask = 0xFFFF_FFFF << shift
        return b"".join(
            entry.pack(offset, info & ~mask | symbols.get((info & mask) >> shift, 0) << shift, *addend)
            for offset, info, *addend in entry.iter_unpack(table.data)
            if not bisect_right(erased, offset) % 2
        )


def combine(
    base: Relocatable,
    other: Relocatable | None = None,
    chosen: Collection[str] = (),
    private: Collection[str] = (),
    public: Collection[str] = (),
) -> bytes:
    """Return `base` with the `chosen` definitions of `other`. The code that this leaves unused is erased.

    `private` symbols get a suffix, so that they clash with no other file's. `public` ones get default visibility.
    """
    # What only `other` defines, such as a thunk that its compiler made, comes along.
    taken = other.with_aliases({name.encode() for name in chosen} | (other.defined - base.defined)) if other else set()
    parts = [_Part(base, taken, is_base=True), *([_Part(other, taken, is_base=False)] if other else [])]
    sections = [base.sections[0]]
    for part in parts:
        part.add_sections(sections)
    symbols, shared = [_Symbol(b"", 0, 0, 0, 0, 0)], dict[bytes, _Symbol]()
    for part in parts:
        part.add_symbols(symbols, shared)
    first_global = len(symbols)
    numbers = {name: number for number, name in enumerate(shared, first_global)}
    for part in parts:
        part.renumber(sections, numbers)
    for name, symbol in shared.items():
        text = name.decode(errors="replace")
        visibility = symbol.other & ~_VISIBILITY if text in public else symbol.other
        symbols.append(symbol._replace(name=name + b".static" * (text in private), other=visibility))
    return _written(base, sections, symbols, first_global)


class _Part:
    """What one of the two files gives to the result."""

    def __init__(self, file: Relocatable, taken: set[bytes], is_base: bool) -> None:
        self._file, self._taken, self._is_base = file, taken, is_base
        #: The new number of each section and of each local symbol.
        self._sections: dict[int, int] = {}
        self._symbols: dict[int, int] = {}
        thumb_bit = int(file.header[2] == _ARM)
        code = (each for each in file.symbols if self._is_replaced(each) and file.is_code(each))
        unused = {(each.section, each.value & ~thumb_bit, each.size) for each in code}
        self._erased: dict[int, list[int]] = {}
        for section, start, size in sorted(unused):
            self._erased.setdefault(section, []).extend((start, start + size))

    def _is_replaced(self, symbol: _Symbol) -> bool:
        return not symbol.is_local and (symbol.name in self._taken) == self._is_base

    def _keeps(self, section: _Section) -> bool:
        if section.kind in (_REL, _RELA):
            return self._keeps(self._file.sections[section.info])
        if self._is_base:
            return section.kind not in (0, _SYMTAB, _STRTAB, *_LINKER_HINTS)
        return bool(section.flags & SH_FLAGS.SHF_ALLOC) and section.kind != _NOTE and not section.name.startswith(_ONCE)

    def add_sections(self, sections: list[_Section]) -> None:
        for index, section in enumerate(self._file.sections):
            if self._keeps(section):
                data, erased = bytearray(section.data), self._erased.get(index, [])
                for start, end in zip(erased[::2], erased[1::2], strict=True):
                    data[start:end] = bytes(end - start)
                flags = section.flags if self._is_base else section.flags & ~SH_FLAGS.SHF_GROUP
                self._sections[index] = len(sections)
                sections.append(replace(section, flags=flags, data=bytes(data)))

    def add_symbols(self, local: list[_Symbol], shared: dict[bytes, _Symbol]) -> None:
        for index, symbol in enumerate(self._file.symbols[1:], 1):
            is_special = not 0 < symbol.section < SHN_INDICES.SHN_LORESERVE
            moved = symbol._replace(section=symbol.section if is_special else self._sections.get(symbol.section, 0))
            if symbol.is_local:
                if moved.section or is_special:
                    self._symbols[index] = len(local)
                    local.append(moved)
            elif not symbol.section:
                shared.setdefault(symbol.name, moved)
            elif not self._is_replaced(symbol):
                shared[symbol.name] = moved

    def renumber(self, sections: list[_Section], numbers: Mapping[bytes, int]) -> None:
        file = self._file
        symbols = self._symbols | {i: numbers[each.name] for i, each in enumerate(file.symbols) if not each.is_local}
        for number in self._sections.values():
            section = sections[number]
            if section.kind in (_REL, _RELA):
                section.data = file.relocations(section, symbols, self._erased.get(section.info, []))
                section.size, section.link, section.info = (
                    len(section.data),
                    len(sections),
                    self._sections[section.info],
                )
            elif section.kind == _GROUP:
                flags, *members = struct.unpack(f"{file.order}{len(section.data) // 4}I", section.data)
                kept = [self._sections[each] for each in members if each in self._sections]
                section.data = struct.pack(f"{file.order}{len(kept) + 1}I", flags, *kept)
                section.size, section.link, section.info = len(section.data), len(sections), symbols[section.info]
            else:
                section.link = self._sections.get(section.link, 0)


def _written(like: Relocatable, sections: list[_Section], symbols: list[_Symbol], first_global: int) -> bytes:
    strings, offsets = bytearray(), dict[bytes, int]()
    for name in dict.fromkeys((b"", b".symtab", b".strtab", *(s.name for s in sections), *(s.name for s in symbols))):
        offsets[name] = len(strings)
        strings += name + b"\0"
    table = b"".join(
        like.symbol_format.pack(offsets[name], *(fields if like.is_wide else _narrow(fields)))
        for name, *fields in symbols
    )
    sections = [
        *sections,
        _Section(
            b".symtab", _SYMTAB, 0, len(table), len(sections) + 1, first_global, 8, like.symbol_format.size, table
        ),
        _Section(b".strtab", _STRTAB, 0, len(strings), 0, 0, 1, 0, bytes(strings)),
    ]
    body, rows = bytearray(like.header_format.size), []
    for each in sections:
        body += bytes(-len(body) % max(8, each.alignment))
        place = (len(body) * bool(each.kind), each.size, each.link, each.info, each.alignment, each.entry_size)
        rows.append(like.section_format.pack(offsets[each.name], each.kind, each.flags, 0, *place))
        body += each.data
    body += bytes(-len(body) % 8)
    header = (*like.header[:6], len(body), *like.header[7:12], len(sections), len(sections) - 1)
    like.header_format.pack_into(body, 0, *header)
    return bytes(body) + b"".join(rows)


def _wide(fields: list[int]) -> list[int]:
    """Put the fields of a 32-bit symbol in the order of a 64-bit one."""
    return fields[2:] + fields[:2]


def _narrow(fields: list[int]) -> list[int]:
    return fields[3:] + fields[:3]


def _string(data: bytes, start: int) -> bytes:
    return data[start : data.index(0, start)]
