"""Pass poison from an instruction's operands to its result.

Noise alone would not do: `icmp eq %x, poison` is false for nearly all noise, yet a compiler may fold it to true.
`undef` and `freeze` are treated like poison, which can only make fewer runs count.
"""

import re

from mirviz.execute.undefined.builder import CheckBuilder, value_of
from mirviz.ir.module import unquote
from mirviz.ir.types import NAME, IrType, TypeKind, split_operands

_LIKE_FIRST_OPERAND = (
    *("add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor"),
    *("fadd", "fsub", "fmul", "fdiv", "frem", "fneg", "freeze"),
)
_CASTS = (
    *("trunc", "zext", "sext", "fptrunc", "fpext", "fptoui", "fptosi", "uitofp", "sitofp"),
    *("ptrtoint", "inttoptr", "bitcast"),
)


def inherited_poison(builder: CheckBuilder, opcode: str, rest: str) -> tuple[IrType, list[str]] | None:
    """Return the type of the result, and the conditions under which an operand makes it poison."""
    if opcode == "call":
        return _from_arguments(builder, rest)
    if opcode not in (*_LIKE_FIRST_OPERAND, *_CASTS, "icmp", "fcmp", "select", "getelementptr", "extractvalue"):
        return _from_lanes(builder, opcode, rest) if opcode.endswith(("element", "vector")) else None
    _, type_, after = builder.types.find(rest)
    first, *others = (each for each in split_operands(after) if not each.startswith("!"))
    if opcode in _CASTS:
        given, _, target = first.rpartition(" to ")
        result = builder.types.split(target)[0]
        return result, [builder.poison_as(type_, given, result)]
    if opcode == "select":
        (result, if_true), (_, if_false) = map(builder.types.split, others)
        arms = ", ".join(f"{result.with_scalar('i1')} {builder.poison(each)}" for each in (if_true, if_false))
        return result, [builder.emit(f"select {type_.text} {first}, {arms}"), builder.poison_as(type_, first, result)]
    if opcode == "getelementptr":
        operands = [builder.types.split(each) for each in others]
        if operands[0][0].text != "ptr" or not all(each.bits for each, _ in operands):
            return None
        return operands[0][0], [builder.poison(value) for _, value in operands]
    if opcode == "extractvalue":
        result = type_
        for index in others:
            result = result.members[int(index) if result.kind is TypeKind.STRUCT else 0]
        return result, [builder.poison_as(type_, first, result)]
    result = builder.types.split(type_.with_scalar("i1"))[0] if opcode.endswith("cmp") else type_
    return result, [builder.poison(value) for value in (first, *others)]


def _from_lanes(builder: CheckBuilder, opcode: str, rest: str) -> tuple[IrType, list[str]] | None:
    """Move the lanes' conditions as the instruction moves the lanes."""
    *moved, (last, index) = (builder.types.split(each) for each in split_operands(rest) if not each.startswith("!"))
    vector = moved[0][0]
    if vector.kind is not TypeKind.VECTOR:
        return None
    if opcode == "shufflevector":
        result, index = builder.types.split(last.with_scalar(vector.scalar.text))[0], re.sub("undef|poison", "0", index)
        index = "zeroinitializer" if index == "0" else index
    else:
        result = vector if opcode == "insertelement" else vector.scalar
        builder.forbid_poison(last, index, "an index")
    conditions = ", ".join(f"{type_.with_scalar('i1')} {builder.poison(value)}" for type_, value in moved)
    return result, [builder.emit(f"{opcode} {conditions}, {last.text} {index}")]


def _from_arguments(builder: CheckBuilder, rest: str) -> tuple[IrType, list[str]] | None:
    site = builder.module.call_site(rest)
    callee = builder.module.functions.get(unquote(site.callee[1:])) if site else None
    if not site or (callee and callee.is_compiled):
        return None
    result = site.signature.result.type
    arguments = (each for each in site.signature.parameters if each.type.scalar.bits)
    return result, [builder.poison_as(each.type, value_of(each), result) for each in arguments]


def rewrite_phi(builder: CheckBuilder, result: str, _: str, rest: str) -> bool:
    _, type_, arms = builder.types.find(rest)
    pairs = [split_operands(arm[1:-1]) for arm in split_operands(arms) if arm.startswith("[")]
    if pairs and not rest.endswith(","):
        listed = ", ".join(f"[ {builder.poison(value)}, {block} ]" for value, block in pairs)
        builder.poisoned[result] = builder.emit(f"phi {type_.with_scalar('i1')} {listed}")
    return False


def rewrite_branch(builder: CheckBuilder, _result: str, _opcode: str, rest: str) -> bool:
    type_, after = builder.types.split(rest)
    if type_.bits and (condition := re.match(f"%{NAME}", after)):
        builder.forbid_poison(type_, condition[0], "a branch condition")
    return False


def rewrite_return(builder: CheckBuilder, _result: str, _opcode: str, rest: str) -> bool:
    type_, after = builder.types.split(rest)
    if type_.scalar.bits:
        byte = builder.emit(f"zext i1 {builder.poison_as(type_, split_operands(after)[0], builder.flag)} to i8")
        builder.lines.append(f"store i8 {byte}, {builder.returned_poison}")
    return False
