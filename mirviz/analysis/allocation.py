"""The result of register allocation, just before virtual registers are rewritten."""

from collections.abc import Mapping
from dataclasses import dataclass

from mirviz.mir import Function, Operand
from mirviz.mir.analyses import Analyses


@dataclass(frozen=True, eq=False)
class Allocation:
    #: Still in virtual registers, with its splits and spill code. An instruction that survives rewriting keeps its id.
    function: Function
    #: The physical register of each virtual one. One that the input does not reveal is absent.
    registers: Mapping[str, str]
    #: The frame objects that hold spilled values, as in `%stack.3`.
    spill_slots: frozenset[str] = frozenset()
    #: The registers that the allocator was allowed to hand out, where that was limited.
    available: frozenset[str] | None = None

    @property
    def analyses(self) -> Analyses:
        return self.function.analyses

    def register_of(self, operand: Operand) -> str | None:
        """The physical register that an operand stands for, its sub-register index applied."""
        register = self.registers.get(operand.name) if operand.is_virtual else operand.name
        return register and self.function.target.subregister(register, operand.subregister)
