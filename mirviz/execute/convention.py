"""The C calling convention for plain signatures, which is alike on both processors, and the harness's mailbox."""

from collections.abc import Iterable, Iterator, Sequence

from unicorn.unicorn_py3.unicorn import Uc

from mirviz.execute.addresses import MAILBOX, MAILBOX_SLOT_BYTES
from mirviz.execute.architectures import Architecture
from mirviz.execute.memory import Memory
from mirviz.execute.values import signed
from mirviz.ir.module import Parameter
from mirviz.ir.types import IrType, TypeKind

WORD = (1 << 64) - 1
#: The ABI leaves the upper half of a register undefined when it holds a narrower value.
_UPPER_HALF = 0x5EED_F00D << 32


class Machine:
    """The registers and memory, as a caller or a callee sees them at the moment of a call."""

    def __init__(self, emulator: Uc, architecture: Architecture, memory: Memory) -> None:
        self.emulator, self.architecture, self.memory = emulator, architecture, memory

    def register(self, number: int) -> int:
        return int(self.emulator.reg_read(number))

    def integer(self, index: int) -> int:
        """Return an integer argument that is passed in a register."""
        return self.register(self.architecture.integer_arguments[index])

    def integers(self, count: int) -> list[int]:
        return list(self.emulator.reg_read_batch(self.architecture.integer_arguments[:count]))

    def float_bits(self, index: int) -> int:
        return self.register(self.architecture.float_arguments[index])

    def return_integer(self, value: int) -> None:
        """Set a result of up to 128 bits."""
        low, high = self.architecture.integer_results
        self.emulator.reg_write(low, value & WORD)
        self.emulator.reg_write(high, value >> 64 & WORD)

    def return_float_bits(self, bits: int) -> None:
        self.emulator.reg_write(self.architecture.float_arguments[0], bits)

    def result(self, type_: IrType) -> int:
        is_float = type_.kind is TypeKind.FLOAT
        return self.float_bits(0) if is_float else self.register(self.architecture.integer_results[0])

    def arguments(self, types: Sequence[IrType]) -> Iterator[int]:
        """Yield the bits of each argument, on entry to a function."""
        slot = 0 if self.architecture.link else 8
        for register in self._registers(types):
            if register:
                yield self.register(register)
            else:
                yield int.from_bytes(self.memory.read(self.register(self.architecture.sp) + slot, 8), "little")
                slot += 8

    def pass_arguments(self, parameters: Sequence[Parameter], values: Iterable[int]) -> bytes:
        """Set the registers that hold arguments. Return the arguments that go on the stack."""
        stacked = b""
        registers = self._registers([parameter.type for parameter in parameters])
        for parameter, register, bits in zip(parameters, registers, values, strict=True):
            if register:
                self.emulator.reg_write(register, extended(parameter, bits))
            else:
                stacked += extended(parameter, bits).to_bytes(8, "little")
        return stacked

    def write_mailbox(self, scalars: Iterable[int]) -> None:
        self.emulator.mem_write(MAILBOX, b"".join(bits.to_bytes(MAILBOX_SLOT_BYTES, "little") for bits in scalars))

    def read_mailbox(self) -> Iterator[int]:
        address = MAILBOX
        while True:
            yield int.from_bytes(self.emulator.mem_read(address, MAILBOX_SLOT_BYTES), "little")
            address += MAILBOX_SLOT_BYTES

    def _registers(self, types: Sequence[IrType]) -> list[int | None]:
        integers, floats = iter(self.architecture.integer_arguments), iter(self.architecture.float_arguments)
        return [next(floats if type_.kind is TypeKind.FLOAT else integers, None) for type_ in types]


def extended(value: Parameter, bits: int) -> int:
    """Return what a register holds when it passes these bits."""
    if value.type.bits > 32:
        return bits
    return (signed(bits, value.type.bits) & 0xFFFFFFFF if "signext" in value.text else bits) | _UPPER_HALF
