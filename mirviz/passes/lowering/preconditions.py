"""Refuse the code that lowering and allocation cannot handle.

A textbook exercise has made-up opcodes, no classes and no target. For real code, an opcode that is not in the tables
may have ties or be a branch, so nothing can safely be put around it.
"""

import re
from collections.abc import Collection
from difflib import get_close_matches

from mirviz.analysis.defs_uses import values
from mirviz.mir import At, Block, Function, Instruction, OperandKind, Site
from mirviz.mir.edges import is_barrier
from mirviz.passes.edit import Refusal
from mirviz.semantics.control import side_exits
from mirviz.semantics.operands import ties
from mirviz.targets import Target

_OWN_RULES = ("STATEPOINT", "PATCHPOINT", "FAULTING_OP", "CONVERGENCECTRL")
_BRANCH = re.compile(r"(?:C?B|J)(?:R|MP|UMP|N?Z|N?E|EQZ?|NEZ|[LG][TE]?)?(?<!^BL)|GOTO", re.IGNORECASE)
_BARE_BLOCK = re.compile(r"bb\.?\d")


def require_plain_code(function: Function) -> None:
    """Refuse what none of these passes can handle."""
    exercise = function.is_exercise
    for block in function.blocks:
        if block.bundled:
            raise Refusal(
                "it is in a bundle, whose instructions cannot be parted", [*block.sites()][min(block.bundled)]
            )
        for position in range(first_terminator(block, function.target)) if exercise else ():
            line = block.instructions[position]
            if not line.is_phi and line.of_kind(OperandKind.BLOCK):
                site = function.site(At(block.number, position))
                raise Refusal("a branch must end its block; start a new block after it", site)
    lines = dict.fromkeys(function.instructions())
    names = {operand.name for line in lines for operand in line.operands if operand.is_virtual} if exercise else ()
    for instruction in lines:
        if reason := _why_unsupported(instruction, function.target, exercise) or (
            exercise and _exercise_typo(instruction, names)
        ):
            raise Refusal(reason, first_site(function, instruction))
    if exercise and function.names_its_inputs:
        _require_defs(function)


def _require_defs(function: Function) -> None:
    named = values(function)
    for name, sites in named.uses.items():
        if (
            name[0] == "%"
            and name not in named.defs
            and any(op.name == name and op.reads for op in sites[0].instruction.uses)
        ):
            near = get_close_matches(name, named.defs, 1, 0.7)
            advice = f"did you mean {near[0]}?" if near else f"check its spelling, or add `{name} = INPUT`"
            raise Refusal(f"nothing defines {name}; {advice}", sites[0])


def _exercise_typo(instruction: Instruction, names: Collection[str]) -> str | None:
    """Describe a typo that would silently lose an edge, a use or a copy, since an exercise accepts any word."""
    if instruction.opcode.upper() in {"COPY", "PHI"} - {instruction.opcode}:
        return f"write {instruction.opcode.upper()} in capitals"
    for operand in instruction.operands:
        if f"%{operand.text}" in names or _BARE_BLOCK.match(operand.text):
            return f"write %{operand.text}; without its %, {operand.text} is only a word"
    words = [operand.text for operand in instruction.operands[-1:] if operand.text.isidentifier()]
    if words and _BRANCH.fullmatch(instruction.opcode) and not instruction.of_kind(OperandKind.BLOCK):
        return f"a branch names its block as in %bb.1; {words[0]} is only a word"
    return None


def _why_unsupported(instruction: Instruction, target: Target, exercise: bool) -> str | None:
    if instruction.fault:
        return instruction.fault[1]
    if instruction.opcode.startswith("G_") or any(operand.type for operand in instruction.operands):
        return "it is generic code; instructions must be selected first"
    if instruction.opcode.startswith(_OWN_RULES):
        return "its operands follow rules of their own, which the built-in passes do not know"
    if exercise or target.opcode(instruction.opcode).known:
        return None
    if target.known:
        return f"{target.name} has no such opcode in LLVM 22, so its constraints are not known"
    return "mirviz does not know this target; an exercise with made-up opcodes names no target and no classes"


def require_two_address_form(function: Function) -> None:
    require_plain_code(function)
    for instruction in dict.fromkeys(function.instructions()):
        operands = instruction.operands
        if instruction.is_phi:
            raise Refusal("run phi-elim first", first_site(function, instruction))
        if instruction.opcode in SUBREGISTER_OPCODES or any(
            operands[result].value != operands[use].value for result, use in ties(instruction, function.target)
        ):
            raise Refusal("run two-address first", first_site(function, instruction))


SUBREGISTER_OPCODES = frozenset({"REG_SEQUENCE", "INSERT_SUBREG", "EXTRACT_SUBREG", "SUBREG_TO_REG"})


def first_site(function: Function, instruction: Instruction) -> Site:
    return next(site for site in function.sites() if site.instruction is instruction)


def side_exit_targets(function: Function, at: At) -> list[int]:
    """Return the blocks that control may go to straight from this instruction, in the middle of its block."""
    return [successor for position, successor in side_exits(function).get(at.block, ()) if position == at.position]


def first_terminator(block: Block, target: Target) -> int:
    """Return the position of the branches that end a block; its length if there are none."""
    first = len(block.instructions)
    for position in reversed(range(first)):
        instruction = block.instructions[position]
        opcode = target.opcode(instruction.opcode)
        branches = not opcode.known and (instruction.of_kind(OperandKind.BLOCK) or is_barrier(instruction, target))
        if opcode.terminator or branches:
            first = position
        elif not instruction.is_debug:
            break
    return first
