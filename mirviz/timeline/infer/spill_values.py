"""Infer which virtual register a spill or reload is for, once it names a physical one."""

from collections import Counter, defaultdict

from mirviz.mir import Function, Operand
from mirviz.semantics.spills import spill_or_reload
from mirviz.targets import Target
from mirviz.timeline.infer.pairing import UNPAIRED, Pairing

# Spill code stands close to the instruction that it serves.
_MOST_DISTANCE = 24


def virtual_register_of(pairing: Pairing, j: int, register: Operand, target: Target) -> str:
    """Return the virtual register that a new instruction's physical one stands for, or an empty string.

    If the instruction sets the register, the next one that names it tells; if it reads it, the one before does.
    """
    old, new = pairing.old, pairing.new
    span = new.spans[new.blocks[j].number]
    units = target.units(register.name)
    for k in (range(j + 1, span.stop) if register.is_def else range(j - 1, span.start - 1, -1))[:_MOST_DISTANCE]:
        named = [
            (operand.is_def == register.is_def, index)
            for index, operand in enumerate(new.lines[k].operands)
            if operand.is_physical and target.units(operand.name) & units
        ]
        if named:
            i, index = new.partners[k], min(named)[1]
            if i == UNPAIRED or index >= len(old.lines[i].operands) or not old.lines[i].operands[index].is_virtual:
                return ""
            return old.lines[i].operands[index].name
    return ""


def slot_owners(pairing: Pairing, function: Function) -> dict[str, Counter[str]]:
    """Count, for each slot, the virtual registers that its new spills and reloads stand next to."""
    owners: dict[str, Counter[str]] = defaultdict(Counter)
    new = pairing.new
    code = [
        (j, access)
        for j in new.free()
        if (access := spill_or_reload(new.lines[j], function.target)) and access[0].is_physical
    ]
    unspilled = _unspilled(pairing, function.target) if code else set()
    for j, (register, slot) in code:
        name = virtual_register_of(pairing, j, register, function.target)
        if name and name not in unspilled:
            owners[slot][name] += 1
    return owners


def _unspilled(pairing: Pairing, target: Target) -> set[str]:
    """Return the virtual registers that enter some block in a physical one, and so were not spilled."""
    old, new = pairing.old, pairing.new
    found = set()
    for span in new.spans.values():
        written = 0
        for j in span:
            line, i = new.lines[j], new.partners[j]
            if i != UNPAIRED and not line.is_debug and line.opcode == old.lines[i].opcode != "COPY":
                for was, now in zip(old.lines[i].uses, line.uses, strict=False):
                    if was.is_virtual and now.is_physical and now.reads and not target.units(now.name) & written:
                        found.add(was.name)
            written |= target.units_of(operand.name for operand in line.defs if operand.is_physical)
    return found
