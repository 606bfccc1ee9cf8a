"""Respect the vector configuration: the length and type that RISC-V's `vsetvli` sets for the instructions after it.

LLVM assigns the vector registers, inserts those instructions, and only then assigns the rest, since they need general
registers. The built-in allocators assign all at once, so the configuration must be in the code already. Even a copy of
a whole vector traps without a valid one, and there is none on entry or after a call.
"""

import re

from mirviz.analysis.flow import flow
from mirviz.mir import Function, Instruction, Site, parse_instruction
from mirviz.passes.edit import Edit, Outcome, Refusal
from mirviz.passes.lowering.interference import is_call
from mirviz.passes.lowering.preconditions import first_site
from mirviz.semantics.control import is_landing_pad
from mirviz.semantics.effects import effects
from mirviz.targets import Target


def require_vector_configuration(function: Function) -> None:
    target = function.target
    if not (setter := _setter(target)):
        return
    for line in dict.fromkeys(function.instructions()):
        needs_it = re.fullmatch(target.quirks.code.configured_vectors, line.opcode)
        if needs_it and not effects(line, target).reads & effects(setter, target).writes:
            passes = ",".join(f"llc:{name}" for name in target.quirks.passes.configure_vectors)
            reason = f"nothing sets the length and type of its vectors yet; run {passes} first"
            raise Refusal(reason, first_site(function, line))


def configure_vector_copies(function: Function) -> Outcome:
    """Set some configuration before each copy of a vector that may run without one. Registers must be assigned."""
    target = function.target
    if not (setter := _setter(target)) or not any(_copies_vector(line, target) for line in function.instructions()):
        return Outcome(function)
    edit, state = Edit(function), effects(setter, target).writes
    unset_on_entry = {function.blocks[0].number, *(block.number for block in function.blocks if is_landing_pad(block))}
    waiting, copies = list(function.blocks), dict[int, list[Site]]()
    while waiting:
        block = waiting.pop()
        is_set, copies[block.number] = block.number not in unset_on_entry, []
        for site in block.sites():
            line = site.instruction
            if is_call(line, target) or line.opcode.startswith("INLINEASM"):
                is_set = False
            elif effects(line, target).writes & state == state:
                is_set = True
            elif not is_set and _copies_vector(line, target):
                is_set = True
                copies[block.number].append(site)
        reached = set() if is_set else set(flow(function).successors[block.number]) - unset_on_entry
        unset_on_entry |= reached
        waiting += map(function.by_number.__getitem__, reached)
    for sites in copies.values():
        for site in sites:
            edit.insert(site.at, setter, "a vector cannot be copied without a valid configuration", related=[site])
    return edit.finish()


def _setter(target: Target) -> Instruction | None:
    text = target.quirks.code.any_vector_configuration
    return parse_instruction(text) if text else None


def _copies_vector(line: Instruction, target: Target) -> bool:
    found = target.classes.get(target.class_of(line.operands[0].name) or "") if line.is_copy else None
    return bool(found and found.stack_id)
