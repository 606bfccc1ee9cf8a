"""What one instruction does to physical registers and to memory. Registers are bit sets of the target's units."""

import re
from dataclasses import dataclass
from functools import lru_cache

from mirviz.mir import Instruction, Operand, OperandKind
from mirviz.targets import Target

_ORDERED = re.compile(r"\b(?:volatile|unordered|monotonic|acquire|release|acq_rel|seq_cst)\b")
_CONSTANT_MEMORY = re.compile(r"dereferenceable invariant|from (?:constant-pool|got|jump-table)\b")
# These mark a place in the code, though LLVM's tables give them no side effects.
_MARKERS = ("LABEL", "CFI_INSTRUCTION", "LIFETIME_", "LOCAL_ESCAPE", "FAKE_USE", "PSEUDO_PROBE", "INLINEASM", "BUNDLE")


@dataclass(frozen=True, slots=True)
class Effects:
    reads: int
    #: Through operands. A predicated instruction may leave them as they were.
    writes: int
    #: Through a call's mask; every unit where the mask is unknown.
    clobbers: int
    unknown_mask: bool
    predicated: bool
    #: Reads memory that something may write.
    loads: bool
    stores: bool
    calls: bool
    #: Must stay where it is even if nothing reads its results: a branch, a label, a volatile access, a possible trap.
    pinned: bool

    @property
    def overwrites(self) -> int:
        return self.writes | self.clobbers

    @property
    def removable(self) -> bool:
        """Whether nothing but its register results can be observed."""
        return not (self.stores or self.calls or self.pinned)


@lru_cache(maxsize=1 << 16)
def effects(instruction: Instruction, target: Target) -> Effects:
    reads = writes = clobbers = 0
    unknown_mask = False
    for operand in () if instruction.is_debug else instruction.operands:
        if not operand.is_register and is_mask(operand, target):
            mask = target.mask(operand.name)
            clobbers |= mask.clobbered_units if mask else -1
            unknown_mask |= mask is None
        elif operand.is_physical and operand.name not in target.constant:
            if operand.is_def:
                writes |= target.written_units(operand.name)
            elif operand.reads:
                reads |= target.units(operand.name)
    opcode, memory = target.opcode(instruction.opcode), instruction.memory
    # With no memory operand, LLVM has to take an access for a volatile one.
    ordered = (opcode.loads or opcode.stores) and (not memory or bool(_ORDERED.search(memory)))
    constant = bool(memory) and len(_CONSTANT_MEMORY.findall(memory)) == memory.count("load ") and not ordered
    assembly = instruction.opcode.startswith("INLINEASM")
    return Effects(
        reads,
        writes,
        clobbers,
        unknown_mask,
        opcode.predicable and target.is_predicated(instruction.opcode, [op.name for op in instruction.operands]),
        loads=(opcode.loads and not constant) or assembly,
        stores=opcode.stores or assembly,
        calls=opcode.call or bool(clobbers),
        pinned=opcode.side_effects
        or opcode.terminator
        or ordered
        or (opcode.fp_exception and "nofpexcept" not in instruction.flags)
        or instruction.is_debug
        or any(marker in instruction.opcode for marker in _MARKERS),
    )


def is_mask(operand: Operand, target: Target) -> bool:
    """Only the target knows the masks whose names look like any other word."""
    return operand.kind is OperandKind.MASK or (operand.kind is OperandKind.OTHER and target.is_mask_name(operand.name))


def ties(instruction: Instruction, target: Target) -> list[tuple[int, int]]:
    """The indexes of each def and use that must be in one register."""
    operands = instruction.operands
    pairs = [*target.opcode(instruction.opcode).ties]
    pairs += ((use.tied_to, index) for index, use in enumerate(operands) if use.tied_to is not None and not use.is_def)
    return [
        (result, use)
        for result, use in dict.fromkeys(pairs)
        if max(result, use) < len(operands) and operands[result].is_register and operands[use].is_register
    ]
