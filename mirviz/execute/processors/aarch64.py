"""The encodings and relocations of AArch64."""

import re
import struct

from mirviz.execute.addresses import THREAD_POINTER
from mirviz.execute.outcome import NotRunnableError
from mirviz.execute.processors import GotEntry

CLOBBER_AND_RETURN = struct.pack(
    "<41I",
    # movn on x2 to x17; movi of all ones on v1 to v7 and v16 to v31; cmp x2, #0; ret
    *(0x92800000 | (0xBAD0 + n) << 5 | n for n in range(2, 18)),
    *(0x6F07E7E0 | n for n in (*range(1, 8), *range(16, 32))),
    0xF100005F,
    0xD65F03C0,
)
_NOP = 0xD503201F
#: The logarithm of the access size, for the relocations of the low 12 bits of an address.
_LOW_12 = {277: 0, 278: 0, 284: 1, 285: 2, 286: 3, 299: 4}


def jump(distance: int) -> bytes:
    return struct.pack("<I", 0x14000000 | distance >> 2 & 0x3FFFFFF)


def runnable(function: str) -> str:
    # The file does not say how the jump tables were compressed, so that is done again.
    return re.sub(r"JumpTableDest(?:8|16)\b", "JumpTableDest32", function)


def final_passes(code: str, ir: str) -> tuple[str, ...]:
    """A .mir file lacks the size of a jump table's entries. Only the pass that compresses them sets it again."""
    if "JumpTableDest" not in code:
        return ()
    if "INLINEASM" in code or "+force-32bit-jump-tables" in ir:
        raise NotRunnableError("llc cannot read back its jump tables")
    return ("aarch64-jump-tables",)


def relocate(code: bytearray, at: int, kind: int, symbol: int, addend: int, place: int, got: GotEntry) -> None:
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
