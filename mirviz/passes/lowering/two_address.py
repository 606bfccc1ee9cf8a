"""Make tied operands share a register, and spell out the instructions that build a register from parts.

    %2 = SUB %0, %1                       =>    %2 = COPY %0
                                                %2 = SUB %2, %1

    %2 = REG_SEQUENCE %0, lo, %1, hi      =>    undef %2.lo = COPY %0
                                                %2.hi = COPY %1

Where the operands of an instruction may change places, the one that dies there is tied, so that the copy can go.
"""

import re

from mirviz.analysis.defs_uses import values
from mirviz.analysis.liveness import liveness
from mirviz.mir import At, Function, Operand, OperandKind, Site, build
from mirviz.passes.edit import Edit, Outcome, Refusal
from mirviz.passes.lowering.emit import copy, leave_ssa, spell_def
from mirviz.passes.lowering.preconditions import (
    SUBREGISTER_OPCODES,
    first_terminator,
    require_plain_code,
    side_exit_targets,
)
from mirviz.semantics.operands import is_early_clobber, ties

# LLVM calls many more opcodes commutable, but changes a condition, a mask or the opcode itself when it swaps them.


def lower_two_address(function: Function, keeps_phis: bool = False) -> Outcome:
    require_plain_code(function)
    edit = Edit(function)
    commutes = _commutes_to_make(function)
    for site in function.sites():
        if site.instruction.is_phi and not keeps_phis:
            raise Refusal("run phi-elim first", site)
        if site.instruction.opcode in SUBREGISTER_OPCODES:
            _lower_subregister_opcode(edit, site)
            continue
        if reason := commutes.get(site.id):
            _, first, second, *_ = site.instruction.operands
            edit.replace(site, site.instruction.with_operands({1: second.text, 2: first.text}), reason)
        for result, use in ties(site.instruction, function.target):
            _tie(edit, site, result, use)
    leave_ssa(edit)
    return edit.finish()


def _tie(edit: Edit, site: Site, result_index: int, use_index: int) -> None:
    instruction, target = edit[site], edit.function.target
    result, use = instruction.operands[result_index], instruction.operands[use_index]
    if result.value == use.value:
        return
    if result.subregister:
        raise Refusal(f"{result.value} and {use.value} are tied, and the result is only a part of a register", site)
    block = edit.function.by_number[site.at.block]
    terminators = first_terminator(block, target)
    shared = result.name
    if result.is_physical:
        if any(other.is_physical and other.reads and target.overlap(other.name, shared) for other in instruction.uses):
            raise Refusal(f"{use.value} is tied to {shared}, which holds another of its inputs", site)
    elif any(other.name == result.name for other in instruction.uses):
        # Outside SSA form the result may be an input too, which a copy into it would destroy.
        if site.at.position >= terminators or side_exit_targets(edit.function, site.at):
            raise Refusal(f"{result.name} must be copied after this branch, where nothing can stand", site)
        shared = edit.new_register(edit.register_class(result.name), like=result.name)
        after = At(site.at.block, site.at.position + 1)
        edit.insert(after, copy(spell_def(edit, result.name), shared), f"{result.name} was still an input until here")
    if use.reads:
        if site.at.position > terminators:
            raise Refusal(f"{use.value} must be copied between two branches, where nothing can stand", site)
        because = f"{instruction.opcode} overwrites its input, so it works on a copy of {use.value}"
        edit.insert(site.at, copy(spell_def(edit, shared), use), because, related=[site])
    # Other reads of the same value take the copy too, or they would keep the original alive beside it.
    alike = not is_early_clobber(instruction, result_index, target) and use.reads and not use.subregister
    alike = alike and result.is_virtual and edit.register_class(use.name) == edit.register_class(shared)
    tied = {index for _, index in ties(instruction, target)}
    texts = {
        index: operand.respell(shared, subregister="", register_class="", drop={"killed"})
        for index, operand in enumerate(instruction.operands)
        if index == use_index or (alike and index not in tied and not operand.is_def and operand.value == use.value)
    }
    texts[result_index] = result.respell(shared, drop={"dead"} if shared != result.name else set())
    edit.replace(site, instruction.with_operands(texts), f"its result and its tied input are now both {shared}")


def _lower_subregister_opcode(edit: Edit, site: Site) -> None:
    instruction = site.instruction
    operands, opcode = instruction.operands, instruction.opcode
    if not operands or not operands[0].is_virtual or operands[0].subregister:
        raise Refusal("only a whole virtual register can be built from parts", site)
    result = operands[0].name
    if any(use.name == result for use in instruction.uses[opcode == "INSERT_SUBREG" :]):
        raise Refusal(f"{result} is built from itself", site)
    explicit = [operand for operand in operands[1:] if not operand.is_implicit]
    pairs = explicit if opcode in ("REG_SEQUENCE", "EXTRACT_SUBREG") else explicit[1:]
    parts = list(zip(pairs[::2], pairs[1::2], strict=False))
    if not parts or any(not part.is_register or i.kind is not OperandKind.SUBREGISTER_INDEX for part, i in parts):
        raise Refusal("expected registers, each followed by an index such as %subreg.sub_32", site)

    if opcode == "EXTRACT_SUBREG":
        whole, index = parts[0]
        if not whole.is_virtual or whole.subregister:
            raise Refusal("only a whole virtual register can be taken apart", site)
        lines = [copy(spell_def(edit, result), whole.respell(subregister=index.name, drop={"killed"}))]
    else:
        keeps_rest = opcode == "INSERT_SUBREG" and _has_value(edit.function, explicit[0])
        lines = [copy(spell_def(edit, result), explicit[0])] if keeps_rest else []
        for part, index in parts:
            # SUBREG_TO_REG promises something about the other bits, whatever its operand holds.
            if opcode == "SUBREG_TO_REG" or _has_value(edit.function, part):
                lines.append(copy(spell_def(edit, result, index.name, undef=not lines), part))
    *earlier, last = lines or [build([spell_def(edit, result)], "IMPLICIT_DEF")]
    because = f"{opcode} is no machine instruction: copies do its work, one for each part of {result} that it sets"
    for line in earlier:
        edit.insert(site.at, line, because, related=[site])
    edit.replace(site, last, because)


def _has_value(function: Function, operand: Operand) -> bool:
    origin = values(function).only_def(operand.name) if operand.is_virtual else None
    return operand.reads and not (origin and origin.instruction.opcode == "IMPLICIT_DEF")


def _commutes_to_make(function: Function) -> dict[int, str]:
    """Return the instructions that should tie their second input rather than their first, each with the reason."""
    swappable = {
        instruction
        for instruction in function.instructions()
        if re.fullmatch(function.target.quirks.code.commuting, instruction.opcode)
        and len(instruction.operands) > 2
        and all(operand.is_virtual for operand in instruction.operands[:3])
    }
    reasons = {}
    for block in function.blocks:
        for site, live in (
            () if swappable.isdisjoint(block.instructions) else liveness(function).backwards(block.number)
        ):
            if site.instruction not in swappable:
                continue
            result, first, second = (operand.name for operand in site.instruction.operands[:3])
            if second in live or first == result:
                continue
            if first in live:
                reasons[site.id] = f"its inputs change places: {second} dies here and {first} lives on"
            elif _flows_back(function, result, second) and not _flows_back(function, result, first):
                reasons[site.id] = f"its inputs change places: the result comes round the loop as {second}"
    return reasons


def _flows_back(function: Function, result: str, value: str) -> bool:
    """Return whether `value` is a PHI of `result`, or a copy of a register that `result` is copied to."""
    named = values(function)
    origin = named.only_def(value)
    if origin and origin.instruction.is_phi:
        return any(arm.name == result for arm, _ in origin.instruction.arms)
    if not origin or not origin.instruction.is_copy:
        return False
    carriers = (site.instruction for site in named.uses.get(result, ()))
    return any(line.is_copy and line.operands[0].name == origin.instruction.operands[1].name for line in carriers)
