"""Encodings and relocations for each processor that can be emulated. Plain facts are in its `target.toml`."""

from collections.abc import Callable
from importlib import import_module
from typing import Protocol, cast

from mirviz.targets import Target

#: Returns the address of an entry of the global offset table that holds these words.
GotEntry = Callable[..., int]


class ProcessorCode(Protocol):
    #: Code that overwrites the registers that a call may change, but for the results, and returns.
    CLOBBER_AND_RETURN: bytes

    def jump(self, distance: int) -> bytes:
        """Encode a jump, given the distance from its own address."""

    def relocate(
        self, code: bytearray, at: int, kind: int, symbol: int, addend: int, place: int, got: GotEntry
    ) -> None:
        """Apply an ELF relocation. The numbers are those of the processor's ABI supplement."""

    def runnable(self, function: str) -> str:
        """Rewrite a function of a .mir file so that it runs right without the state which that format leaves out."""

    def final_passes(self, code: str, ir: str) -> tuple[str, ...]:
        """Return the optional passes that must run as the code is emitted, for the same reason."""


def processor_code(target: Target) -> ProcessorCode:
    return cast(ProcessorCode, import_module(f"{__name__}.{target.quirks.finishing.processor}"))
