"""The encodings and relocations of x86-64."""

import re
import struct

from mirviz.execute.addresses import GOT, THREAD_POINTER
from mirviz.execute.mir_text import has_virtual_registers
from mirviz.execute.outcome import NotRunnableError
from mirviz.execute.processors import GotEntry
from mirviz.execute.processors.push_sequences import with_explicit_pushes

CLOBBER_AND_RETURN = b"".join(
    (
        # mov $imm32 to rcx, rsi, rdi and r8 to r11; pcmpeqd on xmm1 to xmm15; test %ecx, %ecx; ret
        *(bytes((0x48 | n >> 3, 0xC7, 0xC0 | n & 7, n, 0xAD, 0xDB, 0xBA)) for n in (1, 6, 7, 8, 9, 10, 11)),
        *(bytes((0x66, 0x45 if n > 7 else 0x40, 0x0F, 0x76, 0xC0 | (n & 7) * 9)) for n in range(1, 16)),
        b"\x85\xc9\xc3",
    )
)


def jump(distance: int) -> bytes:
    return struct.pack("<Bi", 0xE9, distance - 5)


def runnable(function: str) -> str:
    if re.search(r"\$[re]?bpl?\b.* = ", function) and not has_virtual_registers(function):
        function = with_explicit_pushes(function)  # the frame pointer that the other way needs has been allocated
    pushes = re.search(r"ADJCALLSTACKDOWN64 \d+, 0, [1-9]|ADJCALLSTACKDOWN64 \d+, [1-9]", function)
    if not pushes or re.search(r"hasPushSequences: +true", function):
        return function
    # Calls that push their arguments need a frame with no area reserved for them, as this kind of object forces.
    stack = re.compile(r"^stack:(?: *\[\])?\n", re.MULTILINE)
    added = "stack:\n  - { id: 999999, type: variable-sized, alignment: 1 }\n"
    return stack.sub(added, function) if stack.search(function) else function.replace("\nbody:", f"\n{added}body:")


def final_passes(code: str, ir: str) -> tuple[str, ...]:
    return ()


def relocate(code: bytearray, at: int, kind: int, symbol: int, addend: int, place: int, got: GotEntry) -> None:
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
