"""Recover LLVM's register assignment, which no dump prints.

The rewriter keeps each instruction's slot index, so the dumps before and after it line up exactly:

    16B  %5:gr64 = COPY $rdi          16B  $rbx = COPY $rdi        %5 is in $rbx
    32B  %6:gr64 = COPY %5                                         deleted as an identity, so %6 is too
    48B  TEST8ri %7.sub_8bit, 3       48B  TEST8ri $cl, 3          %7 is in $rcx, if its class is gr64
"""

from collections import defaultdict
from collections.abc import Iterator

from mirviz.analysis.allocation import Allocation
from mirviz.mir import Block, Function, Instruction, Operand
from mirviz.timeline.infer.spill_slots import spill_slots

NO_SLOT_INDEXES = (
    "The register assignment cannot be recovered, because these dumps have no slot indexes and do not line up. "
    "Add -print-before=virtregrewriter -print-after=virtregrewriter, which only the old pass manager prints them for."
)
FAST_NOT_COUNTED = (
    "The fast allocator has no slot indexes and no rewriter, so its assignment cannot be recovered and its copies "
    "cannot be counted. Compile with -O1 or higher, or add -regalloc=greedy -optimize-regalloc."
)
MAY_COUNT_OTHERWISE = (
    "Copies are counted by the rule of LLVM 16 and later, and this code may come from an earlier release, whose "
    "remarks count every COPY between two virtual registers and no other."
)


def has_slot_indexes(function: Function) -> bool:
    return any(block.slots or block.slot is not None for block in function.blocks)


def recover_allocation(before: Function, after: Function) -> Allocation | None:
    """Return the assignment between the dumps around the rewriter, or None if either lacks slot indexes."""
    if not (has_slot_indexes(before) and has_slot_indexes(after)):
        return None
    registers: dict[str, str] = {}
    parts: list[tuple[Operand, str]] = []
    deleted: list[Instruction] = []
    for block in before.blocks:
        rewritten = after.by_number.get(block.number)
        partners = dict(pair_by_slot_index(block, rewritten)) if rewritten else {}
        for position, old in enumerate(block.instructions):
            if rewritten and position in partners:
                for was, now in zip(old.operands, rewritten.instructions[partners[position]].operands, strict=False):
                    if was.name not in registers and was.is_virtual and now.is_physical:
                        if was.subregister:
                            parts.append((was, now.name))
                        else:
                            registers[was.name] = now.name
            elif rewritten and old.is_copy and not {position, position + 1} & block.bundled:
                deleted.append(old)
    for operand, part in parts:
        if operand.name not in registers and (whole := whole_register(before, operand, part)):
            registers[operand.name] = whole
    _spread_over_identities(before, deleted, registers)
    return Allocation(before, registers, spill_slots(before))


def pair_by_slot_index(old: Block, new: Block) -> Iterator[tuple[int, int]]:
    """Pair the positions of the instructions with the same slot index. A bundle has one for all that is in it."""
    positions = {slot: position for position, slot in enumerate(new.slots) if slot is not None}
    for i, slot in enumerate(old.slots):
        j = positions.get(slot) if slot is not None else None
        if j is None or i in old.bundled:
            continue
        if i + 1 in old.bundled and old.instructions[i].is_copy:
            continue  # the rewriter takes a bundle of copies apart, and may reorder it
        while new.instructions[j].opcode in (old.instructions[i].opcode, "KILL"):
            yield i, j
            i, j = i + 1, j + 1
            if i not in old.bundled or j not in new.bundled:
                break


def whole_register(function: Function, operand: Operand, part: str) -> str | None:
    """Return the register of the operand's class that has `part` where the operand's sub-register is."""
    if not operand.subregister:
        return part
    target = function.target
    found = target.classes.get(function.classes.get(operand.name, ""))
    holders = [
        name
        for name in target.superregisters(part)
        if target.subregister(name, operand.subregister) == part and (not found or name in found.members)
    ]
    return holders[0] if len(holders) == 1 else None


def _spread_over_identities(function: Function, deleted: list[Instruction], registers: dict[str, str]) -> None:
    """Give both sides of each copy that the rewriter deleted the same register."""
    across: dict[str, list[tuple[Operand, Operand]]] = defaultdict(list)
    for copy in deleted:
        to, source = copy.operands[:2]
        across[to.name].append((to, source))
        across[source.name].append((source, to))
    known = [name for name in across if name in registers or name[0] == "$"]
    for name in known:
        for here, there in across[name]:
            if there.is_virtual and there.name not in registers:
                part = function.target.subregister(registers.get(name, name), here.subregister)
                if part and (whole := whole_register(function, there, part)):
                    registers[there.name] = whole
                    known.append(there.name)
