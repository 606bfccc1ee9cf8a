"""Tooltips on code, in plain sentences: what an instruction reads and writes, and what an operand's flags mean."""

from collections.abc import Iterator

from mirviz.mir import Function, Instruction, Operand
from mirviz.mir.three_address.printer import shown_sentence
from mirviz.semantics.accesses import Access, accesses, is_slot
from mirviz.semantics.operands import is_predicated, ties
from mirviz.wording import listed

_MOST_NAMES = 8
_FLAGS = {
    "implicit": "the instruction reads it, though its assembly does not name it",
    "implicit-def": "the instruction writes it, though its assembly does not name it",
    "dead": "nothing reads the value that is written",
    "killed": "this is the last use of the value",
    "undef": "the value that it had does not matter",
    "early-clobber": "it is written before the inputs are read, so it cannot share a register with one",
    "internal": "the value comes from inside the same bundle",
}


def operand_tip(operand: Operand) -> str:
    lines = [f"{flag}: {meaning}." for flag, meaning in _FLAGS.items() if flag in operand.flags]
    if operand.register_class not in (None, "_") and not operand.type:
        lines.append(f"{operand.register_class}: its class, the registers that it may be given.")
    return "\n".join(lines)


def opcode_tip(instruction: Instruction, function: Function) -> str:
    """Return the sentences. There are none for a line of IR, a debug line, or one that could not be read."""
    if instruction.is_ir or instruction.is_debug or not instruction.opcode:
        return ""
    return shown_sentence(" ".join(_sentences(instruction, function)), function)


def _sentences(instruction: Instruction, function: Function) -> Iterator[str]:
    target, operands = function.target, instruction.operands
    opcode, found = target.opcode(instruction.opcode), accesses(instruction, target)
    subject = "This line" if function.is_three_address else instruction.opcode

    def names(side: tuple[Access, ...], has_memory: bool) -> str:
        slots = any(is_slot(access.name) for access in side)
        named = (each.name if each.operand is None else operands[each.operand].value for each in side if each.name)
        memory = ["memory"] * (has_memory and opcode.known and not slots)
        return listed([*memory, *dict.fromkeys(named)], _MOST_NAMES) or "no register"

    reads, writes = names(found.reads, opcode.loads), names(found.writes, opcode.stores)
    if instruction.is_phi:
        yield f"{subject} writes {writes}. It reads the value that is listed with the block that control came from."
        return
    yield f"{subject} reads {reads}. It writes {writes}."
    for result, use in ties(instruction, target)[:2]:
        if operands[result].name != operands[use].name:
            yield f"{operands[result].value} must get the same register as {operands[use].value}."
    if is_predicated(instruction, target):
        yield "It runs only if its condition holds."
    if opcode.call:
        yield "The function that it calls may use memory, and overwrite any register that a call need not preserve."
    elif opcode.returns:
        yield "It returns from the function."
    elif opcode.branch:
        yield "It always jumps." if opcode.barrier else "It may jump."
    elif not opcode.known and not function.is_exercise:
        yield "mirviz does not know this opcode, so it may do more."
    elif opcode.known and opcode.side_effects:
        yield "LLVM allows that it has other effects too."
