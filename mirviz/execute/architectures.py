"""What differs between the processors that can be emulated: registers, a few instructions, and what to refuse."""

import re
import struct
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import unicorn
from unicorn import arm64_const as a64
from unicorn import x86_const as x86


@dataclass(frozen=True)
class Architecture:
    #: The architecture, mode and processor model, as Unicorn numbers them.
    unicorn: tuple[int, int, int]
    pc: int
    sp: int
    #: The register that holds the return address, or None if the stack does.
    link: int | None
    thread_pointer: int
    integer_arguments: tuple[int, ...]
    float_arguments: tuple[int, ...]
    integer_results: tuple[int, int]
    preserved: Mapping[str, int]
    scratch: tuple[int, ...]
    #: Code that overwrites the registers that a call may change, but for the results, and returns.
    clobber_and_return: bytes
    #: Makes a jump, given the distance from its own address.
    jump: Callable[[int], bytes]
    #: Matches the instructions that compilers emit to end a program.
    trap: re.Pattern[bytes]
    #: Matches instructions that Unicorn runs without complaint but not faithfully, each with its description.
    unfaithful: tuple[tuple[re.Pattern[bytes], str], ...] = ()


def _x86(names: str) -> tuple[int, ...]:
    return tuple(getattr(x86, f"UC_X86_REG_{name.upper()}") for name in names.split())


def _a64(prefix: str, numbers: range) -> dict[str, int]:
    return {f"{prefix}{number}": getattr(a64, f"UC_ARM64_REG_{prefix.upper()}{number}") for number in numbers}


_X86_PRESERVED = "rbx rbp r12 r13 r14 r15"
_X86_PREFIXES = rb"[\x26\x2e\x36\x3e\x64-\x67\xf2\xf3]*"

X86_64 = Architecture(
    unicorn=(unicorn.UC_ARCH_X86, unicorn.UC_MODE_64, x86.UC_CPU_X86_HASWELL),
    pc=x86.UC_X86_REG_RIP,
    sp=x86.UC_X86_REG_RSP,
    link=None,
    thread_pointer=x86.UC_X86_REG_FS_BASE,
    integer_arguments=_x86("rdi rsi rdx rcx r8 r9"),
    float_arguments=_x86("xmm0 xmm1 xmm2 xmm3 xmm4 xmm5 xmm6 xmm7"),
    integer_results=(x86.UC_X86_REG_RAX, x86.UC_X86_REG_RDX),
    preserved=dict(zip(_X86_PRESERVED.split(), _x86(_X86_PRESERVED), strict=True)),
    scratch=_x86("rcx rdx rsi rdi r8 r9 r10 r11"),
    clobber_and_return=b"".join(
        (
            # mov $imm32 to rcx, rsi, rdi and r8 to r11; pcmpeqd on xmm1 to xmm15; test %ecx, %ecx; ret
            *(bytes((0x48 | n >> 3, 0xC7, 0xC0 | n & 7, n, 0xAD, 0xDB, 0xBA)) for n in (1, 6, 7, 8, 9, 10, 11)),
            *(bytes((0x66, 0x45 if n > 7 else 0x40, 0x0F, 0x76, 0xC0 | (n & 7) * 9)) for n in range(1, 16)),
            b"\x85\xc9\xc3",
        )
    ),
    jump=lambda distance: struct.pack("<Bi", 0xE9, distance - 5),
    trap=re.compile(rb"\x0f\x0b|\x67?\x0f\xb9|\xcc"),
    unfaithful=(
        (re.compile(_X86_PREFIXES + rb"[\xc4\xc5\x62\xd5]"), "an AVX, BMI or APX instruction"),
        (
            re.compile(_X86_PREFIXES + rb"[\x40-\x4f]?\x0f(?:[\x01\x31\x33\xa2]|\xc7[\xf0-\xff])"),
            "an instruction that asks the processor about itself",
        ),
    ),
)

AARCH64 = Architecture(
    unicorn=(unicorn.UC_ARCH_ARM64, unicorn.UC_MODE_ARM, a64.UC_CPU_ARM64_MAX),
    pc=a64.UC_ARM64_REG_PC,
    sp=a64.UC_ARM64_REG_SP,
    link=a64.UC_ARM64_REG_LR,
    thread_pointer=a64.UC_ARM64_REG_TPIDR_EL0,
    integer_arguments=tuple(_a64("x", range(8)).values()),
    float_arguments=tuple(_a64("q", range(8)).values()),
    integer_results=(a64.UC_ARM64_REG_X0, a64.UC_ARM64_REG_X1),
    preserved=_a64("x", range(19, 30)) | _a64("d", range(8, 16)),
    scratch=tuple(_a64("x", range(19)).values()),
    clobber_and_return=struct.pack(
        "<41I",
        # movn on x2 to x17; movi of all ones on v1 to v7 and v16 to v31; cmp x2, #0; ret
        *(0x92800000 | (0xBAD0 + n) << 5 | n for n in range(2, 18)),
        *(0x6F07E7E0 | n for n in (*range(1, 8), *range(16, 32))),
        0xF100005F,
        0xD65F03C0,
    ),
    jump=lambda distance: struct.pack("<I", 0x14000000 | distance >> 2 & 0x3FFFFFF),
    trap=re.compile(rb"(?s:..)[\x20-\x3f]\xd4|(?s:..)\x00\x00"),
)

#: By the machine that an ELF header names.
ARCHITECTURES = {"EM_X86_64": X86_64, "EM_AARCH64": AARCH64}
