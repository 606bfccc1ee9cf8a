"""Which instructions can reach a stack slot through a pointer, once its address has been taken.

    %0 = LEA64r %stack.0, ...
    CALL @fill                      may read and write %stack.0
    %1 = MOV32rm %stack.0, ...

Pointers are not followed, so this is every later call, load and store that does not name some other object.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache

from mirviz.analysis.flow import flow
from mirviz.mir import At, Function, Instruction
from mirviz.mir.analyses import per_function
from mirviz.semantics.accesses import WHOLE, Access, accesses, is_slot
from mirviz.semantics.effects import effects
from mirviz.targets import Target

_TRACKED_BYTES = 64
_OTHER_OBJECT = re.compile(r"\b(?:from|into|on) (?:@|stack\b|constant-pool|got\b|jump-table)")


class Escapes:
    def __init__(self, function: Function) -> None:
        self._function = function
        taken: dict[str, list[At]] = defaultdict(list)
        named: set[str] = set()
        unnamed: set[str] = set()
        for block in function.blocks:
            for position, line in enumerate(block.instructions):
                if "stack." in line.text:
                    reads, writes, escapes = accesses(line, function.target)
                    for slot in escapes:
                        taken[slot].append(At(block.number, position))
                    for access in reads + writes:
                        (unnamed if access.operand is None else named).add(access.place)
        # Once offsets have replaced the names, the code no longer shows where a local variable's address is taken.
        for slot in unnamed - named - taken.keys():
            if slot.startswith("%stack.") and (item := function.header.frame.get(slot)) and item.is_spill_slot is False:
                taken[slot].append(At(function.blocks[0].number, -1))
        #: For each slot whose address is taken, the instructions that take it.
        self.taken: Mapping[str, list[At]] = dict(taken)
        self._exposed: dict[str, Mapping[int, int]] = {}

    def exposed(self, slot: str) -> Mapping[int, int]:
        """Return, for each block in which a pointer to the slot may exist, the first position at which it may."""
        if slot not in self._exposed:
            successors = flow(self._function).successors
            first = {at.block: at.position + 1 for at in reversed(self.taken.get(slot, ()))}
            work = list(first)
            for block in work:
                work += (successor for successor in successors[block] if successor not in first)
                first.update(dict.fromkeys(successors[block], 0))
            self._exposed[slot] = first
        return self._exposed[slot]

    def access(self, slot: str) -> Access:
        """Return the access that a pointer may make: to any of the slot's bytes."""
        item = self._function.header.frame.get(slot)
        parts = (1 << item.size) - 1 if item and item.size and 0 < item.size <= _TRACKED_BYTES else WHOLE
        return Access(slot, parts, slot, None, certain=False)

    def readers(self, slot: str) -> Iterator[At]:
        return self._among(self.loads, slot)

    def writers(self, slot: str) -> Iterator[At]:
        return self._among(self._stores, slot)

    @cached_property
    def loads(self) -> Mapping[int, list[int]]:
        """The positions in each block of the instructions that may load through a pointer."""
        return self._positions(stores=False)

    @cached_property
    def _stores(self) -> Mapping[int, list[int]]:
        return self._positions(stores=True)

    def _positions(self, stores: bool) -> Mapping[int, list[int]]:
        target = self._function.target
        return {
            block.number: [i for i, line in enumerate(block.instructions) if _uses_pointer(line, target, stores)]
            for block in self._function.blocks
        }

    def _among(self, positions: Mapping[int, list[int]], slot: str) -> Iterator[At]:
        for block, first in self.exposed(slot).items():
            yield from (At(block, position) for position in positions[block] if position >= first)


@per_function
def escapes(function: Function) -> Escapes:
    return Escapes(function)


@lru_cache(maxsize=1 << 16)
def _uses_pointer(instruction: Instruction, target: Target, stores: bool) -> bool:
    does = effects(instruction, target)
    if instruction.opcode == "BUNDLE" or not (does.calls or (does.stores if stores else does.loads)):
        return False
    if does.calls or instruction.opcode.startswith("INLINEASM"):
        return True
    reads, writes, _ = accesses(instruction, target)
    slots = sum(is_slot(access.place) for access in (writes if stores else reads))
    described = len(re.findall(r"\bstore\b" if stores else r"\bload\b", instruction.memory))
    return slots + len(_OTHER_OBJECT.findall(instruction.memory)) < max(described, 1)
