"""Apply ELF relocations. The numbers are those of each processor's ABI supplement."""

import struct
from collections.abc import Callable

from mirviz.execute.addresses import GOT, THREAD_POINTER
from mirviz.execute.architectures import AARCH64, X86_64
from mirviz.execute.outcome import NotRunnableError

#: Returns the address of an entry of the global offset table that holds these words.
GotEntry = Callable[..., int]

_NOP = 0xD503201F
#: The logarithm of the access size, for AArch64's relocations of the low 12 bits of an address.
_LOW_12 = {277: 0, 278: 0, 284: 1, 285: 2, 286: 3, 299: 4}


def _x86_64(code: bytearray, at: int, kind: int, symbol: int, addend: int, place: int, got: GotEntry) -> None:
    size = 4
    match kind:
        case 2 | 4:  # PC32, PLT32
            value = symbol + addend - place
        case 10 | 11:  # 32, 32S
            value = symbol + addend
        case 1:  # 64
            size, value = 8, symbol + addend
        case 24:  # PC64
            size, value = 8, symbol + addend - place
        case 9 | 41 | 42:  # GOTPCREL and its relaxable forms
            value = got(symbol) + addend - place
        case 19 | 20:  # TLSGD, TLSLD: `__tls_get_addr` returns the entry's second word
            value = got(0, symbol if kind == 19 else THREAD_POINTER) + addend - place
        case 21 | 23 | 17 | 18:  # DTPOFF32, TPOFF32, DTPOFF64, TPOFF64
            size, value = 4 if kind > 20 else 8, symbol + addend - THREAD_POINTER
        case 22:  # GOTTPOFF
            value = got(symbol - THREAD_POINTER) + addend - place
        case 25 | 31:  # GOTOFF64, PLTOFF64
            size, value = 8, symbol + addend - GOT
        case 26 | 29:  # GOTPC32, GOTPC64
            size, value = 4 if kind == 26 else 8, GOT + addend - place
        case 27:  # GOT64
            size, value = 8, got(symbol) + addend - GOT
        case 0:
            return
        case _:
            raise NotRunnableError(f"the code has a relocation of type {kind}, which mirviz cannot apply")
    code[at : at + size] = (value & ((1 << 8 * size) - 1)).to_bytes(size, "little")


def _aarch64(code: bytearray, at: int, kind: int, symbol: int, addend: int, place: int, got: GotEntry) -> None:
    target = symbol + addend
    if kind in (311, 312):  # the page and the low bits of a GOT entry
        target, kind = got(target), 275 if kind == 311 else 286
    elif kind in (541, 542):  # the same for the initial-exec model of thread-local storage
        target, kind = got(target - THREAD_POINTER), 275 if kind == 541 else 286
    offset = target - THREAD_POINTER
    if kind in (257, 260):  # ABS64, PREL64
        struct.pack_into("<q", code, at, target - place * (kind == 260))
        return
    (word,) = struct.unpack_from("<I", code, at)
    match kind:
        case 282 | 283:  # JUMP26, CALL26
            word |= (target - place) >> 2 & 0x3FFFFFF
        case 275 | 276:  # ADR_PREL_PG_HI21
            pages = (target >> 12) - (place >> 12)
            word |= (pages & 3) << 29 | (pages >> 2 & 0x7FFFF) << 5
        case _ if kind in _LOW_12:
            word |= (target & 0xFFF) >> _LOW_12[kind] << 10
        case 258 | 261 | 314:  # ABS32, PREL32, PLT32
            word = (target - place * (kind != 258)) & 0xFFFFFFFF
        case _ if 263 <= kind <= 269:  # MOVW_UABS_G0 to G3
            word |= (target >> (kind - 263) // 2 * 16 & 0xFFFF) << 5
        case 549 | 528:  # TLSLE_ADD_TPREL_HI12, TLSLD_ADD_DTPREL_HI12
            word |= (offset >> 12 & 0xFFF) << 10
        case 550 | 551 | 529 | 530:  # their low 12 bits
            word |= (offset & 0xFFF) << 10
        case 562:  # a TLS descriptor call becomes movz x0, movk x0, nop, nop, as a static linker makes it
            word = 0xD2A00000 | (offset >> 16 & 0xFFFF) << 5
        case 563:
            word = 0xF2800000 | (offset & 0xFFFF) << 5
        case 564 | 569:
            word = _NOP
        case 0:
            return
        case _:
            raise NotRunnableError(f"the code has a relocation of type {kind}, which mirviz cannot apply")
    struct.pack_into("<I", code, at, word)


#: By Unicorn's number for the architecture.
RELOCATE = {X86_64.unicorn[0]: _x86_64, AARCH64.unicorn[0]: _aarch64}
