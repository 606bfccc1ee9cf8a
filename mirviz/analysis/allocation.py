"""The result of register allocation, just before virtual registers are rewritten."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from mirviz.mir import Function, Operand
from mirviz.mir.analyses import Analyses
from mirviz.targets import Target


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
    #: For an exercise, the registers that a CALL preserves. A real target's calls say so in their masks.
    call_preserved: frozenset[str] | None = field(default=None, kw_only=True)
    #: The rounds that were rewritten before this one, where a target allocates its register classes apart.
    #: A step's own allocation has none; `allocation_rounds.with_earlier_rounds` adds them.
    earlier: tuple["Allocation", ...] = ()

    @cached_property
    def all_registers(self) -> Mapping[str, str]:
        """The assignments of this round and the earlier ones."""
        return {name: register for each in (*self.earlier, self) for name, register in each.registers.items()}

    @property
    def is_rewritten(self) -> bool:
        """Whether `function` has physical registers already, as when a user's pass wrote its own spill code."""
        return bool(self.registers) and not self.function.has_virtual_registers

    @property
    def analyses(self) -> Analyses:
        return self.function.analyses

    def virtual_operands(self, instruction_id: int, register: str, written: bool) -> list[str]:
        """Return the virtual registers that an instruction defined, or else used, and that overlap `register` now."""
        if not (site := self.function.find(instruction_id)):
            return []
        operands = site.instruction.defs if written else site.instruction.uses
        assigned = ((each.name, self.register_of(each)) for each in operands if each.is_virtual)
        return [name for name, given in assigned if given and self.function.target.overlap(given, register)]

    def register_of(self, operand: Operand) -> str | None:
        """The physical register that an operand stands for, its sub-register index applied."""
        register = self.registers.get(operand.name) if operand.is_virtual else operand.name
        return register and self.function.target.subregister(register, operand.subregister)


def never_assigns(target: Target) -> str:
    """Return a sentence if the target's code is never given physical registers, and else an empty string."""
    if target.quirks.passes.assigns_registers:
        return ""
    return f"The {target.name} target never assigns registers: its code keeps virtual ones to the end."
