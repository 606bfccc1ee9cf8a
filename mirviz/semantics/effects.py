"""A summary of an instruction's accesses to physical registers, as bit sets of units, and of its other effects."""

import re
from dataclasses import dataclass
from functools import lru_cache

from mirviz.mir import Instruction
from mirviz.semantics.accesses import UNITS, WHOLE, accesses
from mirviz.semantics.operands import is_predicated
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
    accessed = accesses(instruction, target)
    reads = writes = clobbers = 0
    for read in accessed.reads:
        if read.place == UNITS:
            reads |= read.parts
    for write in accessed.writes:
        if write.place == UNITS and write.name:
            writes |= write.parts
        elif write.place == UNITS:
            clobbers |= write.parts
    opcode, memory = target.opcode(instruction.opcode), instruction.memory
    # With no memory operand, LLVM has to take an access for a volatile one.
    ordered = (opcode.loads or opcode.stores) and (not memory or bool(_ORDERED.search(memory)))
    constant = bool(memory) and len(_CONSTANT_MEMORY.findall(memory)) == memory.count("load ") and not ordered
    assembly = instruction.opcode.startswith("INLINEASM")
    return Effects(
        reads,
        writes,
        clobbers,
        clobbers == WHOLE,
        is_predicated(instruction, target),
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
