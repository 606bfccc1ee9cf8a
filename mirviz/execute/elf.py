"""Read the sections, symbols and relocations of an ELF object file."""

import struct
from dataclasses import dataclass
from io import BytesIO
from typing import NamedTuple

from elftools.common.exceptions import ELFError
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from mirviz.execute.architectures import Architecture, architecture_for
from mirviz.execute.outcome import NotRunnableError
from mirviz.targets import emulated_titles

_MAX_SECTION_BYTES = 256 << 20
#: Tables that only an unwinder or the start-up code reads.
_UNUSED = (".eh_frame", ".gcc_except_table", ".init_array", ".fini_array", ".ctors", ".dtors", ".note")


class ElfSymbol(NamedTuple):
    name: str
    #: The index of its section; 0 if it is undefined.
    section: int
    offset: int
    size: int
    is_local: bool


class Relocation(NamedTuple):
    offset: int
    kind: int
    symbol: int
    addend: int


@dataclass(frozen=True)
class ElfSection:
    data: bytes
    alignment: int
    is_writable: bool
    relocations: list[Relocation]


@dataclass(frozen=True, eq=False)
class ObjectFile:
    architecture: Architecture
    #: Those that a running program needs, by index.
    sections: dict[int, ElfSection]
    symbols: list[ElfSymbol]
    #: The whole file.
    data: bytes


def read_object(data: bytes) -> ObjectFile:
    try:
        file = ELFFile(BytesIO(data))
    except ELFError:
        raise NotRunnableError("only code for ELF systems can be run, so compile it for Linux with --target") from None
    if not (architecture := architecture_for(file["e_machine"])) or file.elfclass != 64 or not file.little_endian:
        raise NotRunnableError(f"only 64-bit little-endian code for {emulated_titles()} can be run")
    headers = list(file.iter_sections())
    sections, symbols = {}, []
    for index, header in enumerate(headers):
        if header["sh_flags"] & SH_FLAGS.SHF_ALLOC and not header.name.startswith(_UNUSED):
            if header["sh_size"] > _MAX_SECTION_BYTES:
                raise NotRunnableError(f"the module has over {_MAX_SECTION_BYTES >> 20} MB of data")
            writable = bool(header["sh_flags"] & SH_FLAGS.SHF_WRITE) and not header.name.startswith(".data.rel.ro")
            sections[index] = ElfSection(header.data(), max(header["sh_addralign"], 16), writable, [])
    # pyelftools takes thirty times as long as `struct` for each entry of these tables.
    for header in headers:
        if header["sh_type"] == "SHT_RELA" and header["sh_info"] in sections:
            entries = struct.iter_unpack("<QIIq", header.data())
            sections[header["sh_info"]].relocations.extend(map(Relocation._make, entries))
        elif header["sh_type"] == "SHT_SYMTAB":
            names = headers[header["sh_link"]].data()
            for start, info, _, section, offset, size in struct.iter_unpack("<IBBHQQ", header.data()):
                name = names[start : names.index(0, start)].decode(errors="replace")
                symbols.append(ElfSymbol(name, section, offset, size, is_local=not info >> 4))
    return ObjectFile(architecture, sections, symbols, data)
