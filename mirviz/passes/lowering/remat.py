"""Rematerialisation: find the values that can be computed again anywhere, instead of being copied or spilled."""

from mirviz.analysis.defs_uses import values
from mirviz.mir import Function, Instruction, Operand, build
from mirviz.passes.edit import Edit
from mirviz.semantics.effects import effects
from mirviz.targets import Target


def remat_instruction(function: Function, value: str) -> Instruction | None:
    """Return an instruction that computes the value wherever it is put, and changes nothing else."""
    origin = values(function).only_def(value)
    if origin is None or value in function.parameters:
        return None
    line, target = origin.instruction, function.target
    if substitute := target.quirks.code.rematerialized_as.get(line.opcode):
        line = build([line.operands[0].text], substitute[0], substitute[1:])
    opcode, does = target.opcode(line.opcode), effects(line, target)
    if not (opcode.rematerializable or line.is_copy) or opcode.not_duplicable or not does.removable or does.loads:
        return None
    fixed = all(use.name in target.constant or use.name == target.quirks.code.symbol_base for use in line.uses)
    return line if fixed and len(line.defs) == line.result_count == 1 and not line.defs[0].reads else None


def is_as_cheap_as_copy(line: Instruction, target: Target) -> bool:
    """Return whether it costs no more than a copy."""
    opcode = target.opcode(line.opcode)
    return opcode.cheap or opcode.move_immediate


def with_result(line: Instruction, result: str) -> Instruction:
    """Return the same computation with another result, and without its debug instruction number."""
    return build([result], " ".join((*line.flags, line.opcode)), (op.text for op in line.operands[1:]), line.memory)


def remat_for_copy(edit: Edit, line: Instruction, result: Operand) -> Instruction | None:
    """Return `line` rewritten to define a copy's result, or None. This may narrow that register's class."""
    target, own = edit.function.target, line.defs[0]
    made, part = edit.register_class(own.name) or "", own.subregister or result.subregister
    if made not in target.classes or (own.subregister and (result.subregister or result.is_physical)):
        return None
    if result.is_physical:
        return with_result(line, result.name) if result.name in target.allocation_order(made) else None
    wanted = edit.register_class(result.name) or ""
    if result.subregister:
        narrowed = target.matching_superclass(wanted, made, result.subregister)
    else:
        narrowed = target.common_subclass(wanted, made)
    if not narrowed or target.classes[narrowed].size != target.classes[wanted].size:
        return None
    if target.classes[narrowed].size != target.classes[made].size and not result.subregister:
        return None
    if len(target.allocation_order(narrowed)) + 1 < len(target.allocation_order(wanted)):
        return None
    edit.set_class(result.name, narrowed)
    flags = {"undef"} if own.subregister else set()
    return with_result(line, result.respell(subregister=part or "", register_class=narrowed, add=flags))
