"""Find the spill slots among the frame objects of a dump, which does not mark them."""

import re
from dataclasses import replace

from mirviz.mir import Function, OperandKind
from mirviz.semantics.spills import spill_or_reload
from mirviz.wording import name_order

_IN_MEMORY = re.compile(r"(?:from|into|on) (%stack\.\d+)(?![\w.]| \+)")


# These name a slot as a place, without a memory operand for it.
_DESCRIBE_SLOTS = ("STATEPOINT", "STACKMAP", "PATCHPOINT")


def spill_slots(function: Function, unallocated: Function | None = None) -> frozenset[str]:
    """Return the frame objects that the allocator made.

    A dump does not mark them. They come last in the frame, and every access has a memory operand that names the slot
    rather than a variable. Only a temporary of instruction selection can look the same, and `unallocated` rules it out.
    """
    frame = function.header.frame
    marked = set(function.header.spill_slots)
    unknown = [name for name, item in frame.items() if item.is_spill_slot is None and name.startswith("%stack.")]
    if not unknown:
        return frozenset(marked)
    accessed: set[str] = set()
    variables = set(unallocated.header.frame) if unallocated else set()
    for instruction in set(function.instructions()):
        if "%stack." in instruction.text and not instruction.is_debug:
            named = {operand.name for operand in instruction.of_kind(OperandKind.STACK)}
            in_memory = set(_IN_MEMORY.findall(instruction.memory))
            if unallocated and not instruction.memory and spill_or_reload(instruction, function.target):
                in_memory = named  # some targets give their spill code no memory operand
            accessed |= named & in_memory
            if instruction.opcode not in _DESCRIBE_SLOTS:
                variables |= named - in_memory
    for name in sorted(unknown, key=name_order, reverse=True):
        if name in variables:
            break
        if name in accessed:
            marked.add(name)
    return frozenset(marked)


def with_spill_slots(before: Function, after: Function, allocates: bool) -> Function:
    """Return `after` with its spill slots marked: those known before, and those that an allocator has just made."""
    entries = after.header.entries("stack")
    known = {name: item.is_spill_slot for name, item in before.header.frame.items() if item.is_spill_slot is not None}
    if before.header.says("isSSA") and after.header.says("isSSA") is False:
        known = dict.fromkeys(before.header.frame, False) | known  # no allocator has run yet
    if not (known or allocates) or all(entry.get("type") != "unknown" for entry in entries):
        return after
    if allocates:
        made = spill_slots(after, before)
        known = {name: name in made for name in after.header.frame} | known
    typed = [
        entry | {"type": "spill-slot" if known[name] else "default"}
        if entry.get("type") == "unknown" and (name := f"%stack.{entry.get('id')}") in known
        else entry
        for entry in entries
    ]
    return replace(after, header=after.header.with_value("stack", typed))
