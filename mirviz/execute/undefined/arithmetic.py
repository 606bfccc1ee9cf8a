"""Instrument arithmetic, casts, comparisons and vector lanes.

Each `rewrite_` function returns whether it wrote the instruction itself.
"""

import re
from collections.abc import Iterable, Iterator

from mirviz.execute.undefined.builder import UNDEF, CheckBuilder, splat
from mirviz.ir.types import IrType, TypeKind, split_operands

_FAST_MATH = re.compile(r"\b(?:fast|reassoc|nsz|arcp|afn|contract)\b")

_ARITHMETIC = ("fadd", "fsub", "fmul", "fdiv", "frem", "fpext", "fptrunc")


def rewrite_binary(builder: CheckBuilder, result: str, opcode: str, rest: str) -> bool:
    words, type_, operands = builder.types.find(rest)
    flags, (left, right) = words.split(), split_operands(operands)[:2]
    width, text = type_.scalar.bits, type_.text
    shifts = opcode in ("shl", "lshr", "ashr")
    if opcode.endswith(("div", "rem")):
        builder.forbid_poison(type_, right, "a divisor")
        builder.forbid("a division by zero", builder.compare("icmp eq", type_, right, 0), type_)
    if opcode in ("sdiv", "srem"):
        ends = builder.compare("icmp eq", type_, left, -1 << width - 1), builder.compare("icmp eq", type_, right, -1)
        builder.forbid(
            "a division that overflows", builder.emit(f"and {type_.with_scalar('i1')} {', '.join(ends)}"), type_
        )
    if not (result and width and (flags or shifts)):
        return False
    value = builder.emit(f"{opcode} {text} {left}, {right}")
    poisoned = [builder.compare("icmp uge", type_, right, width)] if shifts and width > 1 else []
    for flag in flags:
        if flag == "disjoint":
            poisoned.append(builder.compare("icmp ne", type_, builder.emit(f"and {text} {left}, {right}"), 0))
        elif shifts or flag == "exact":
            inverse = {"nsw": "ashr", "nuw": "lshr", "exact": "shl" if shifts else "mul"}[flag]
            poisoned.append(builder.compare("icmp ne", type_, builder.emit(f"{inverse} {text} {value}, {right}"), left))
        else:
            wide, extend = type_.with_scalar(f"i{2 * width}"), "sext" if flag == "nsw" else "zext"
            first, second, kept = [builder.emit(f"{extend} {text} {each} to {wide}") for each in (left, right, value)]
            poisoned.append(
                builder.emit(f"icmp ne {wide} {builder.emit(f'{opcode} {wide} {first}, {second}')}, {kept}")
            )
    builder.define(result, type_, value, poisoned)
    return True


def rewrite_cast(builder: CheckBuilder, result: str, opcode: str, rest: str) -> bool:
    words, source, operand = builder.types.find(rest)
    given, _, after = split_operands(operand)[0].rpartition(" to ")
    target = builder.types.split(after)[0]
    if opcode == "bitcast":
        builder.derived_from[result] = given
    if not result or not target.scalar.bits or opcode == "bitcast" or not (words or opcode.startswith("fp")):
        return False
    value, poisoned = builder.emit(f"{opcode} {source.text} {given} to {target.text}"), []
    if opcode in ("fptosi", "fptoui"):
        # The result fits if it converts back to within one of the operand, and was not clamped.
        back = builder.emit(f"{opcode[4]}itofp {target.text} {value} to {source.text}")
        error = builder.emit(f"fsub {source.text} {given}, {back}")
        if source.scalar.text not in ("half", "bfloat", "float", "double"):
            narrow = source.with_scalar("double")
            error, source = builder.emit(f"fptrunc {source.text} {error} to {narrow}"), builder.types.split(narrow)[0]
        square = builder.emit(f"fmul {source.text} {error}, {error}")
        poisoned.append(builder.compare("fcmp uge", source, square, splat(source, "1.0")))
        if target.scalar.bits > 8:
            poisoned.append(
                builder.compare("icmp eq", target, value, (1 << target.scalar.bits - (opcode == "fptosi")) - 1)
            )
    elif opcode in _ARITHMETIC:
        poisoned += inexact_conditions(builder, words, target, value, [])
    for flag in words.split():
        if flag == "nneg":
            poisoned.append(builder.compare("icmp slt", source, given, 0))
        elif flag in ("nsw", "nuw"):
            back = builder.emit(f"{'sext' if flag == 'nsw' else 'zext'} {target.text} {value} to {source.text}")
            poisoned.append(builder.compare("icmp ne", source, back, given))
    builder.define(result, target, value, poisoned)
    return True


def inexact_conditions(
    builder: CheckBuilder, flags: str, type_: IrType, value: str, operands: Iterable[str], nan: bool = True
) -> Iterator[str]:
    """Yield the conditions under which a floating-point result is not fixed bit for bit."""
    if builder.fast or _FAST_MATH.search(flags) or "ninf" in flags:
        yield builder.always(type_)
    elif nan or "nnan" in flags:
        yield from (builder.compare("fcmp uno", type_, each, each) for each in (value, *operands))


def rewrite_floating(builder: CheckBuilder, result: str, opcode: str, rest: str) -> bool:
    words, type_, operands = builder.types.find(rest)
    if opcode == "select":
        type_ = builder.types.split(split_operands(operands)[1])[0]
    if not result or type_.scalar.kind is not TypeKind.FLOAT:
        return False
    value = builder.emit(f"{opcode} {rest}")
    builder.define(
        result, type_, value, inexact_conditions(builder, words, type_, value, [], nan=opcode in _ARITHMETIC)
    )
    return True


def rewrite_comparison(builder: CheckBuilder, result: str, opcode: str, rest: str) -> bool:
    words, type_, operands = builder.types.find(rest)
    *flags, predicate = words.split()
    if not result or not type_.scalar.bits or not (flags or (builder.fast and opcode == "fcmp")):
        return False
    left, right = split_operands(operands)[:2]
    value = builder.compare(f"{opcode} {predicate}", type_, left, right)
    if opcode == "icmp":
        orders = [builder.compare(f"icmp {order}", type_, left, right) for order in ("slt", "ult")]
        poisoned = [builder.emit(f"xor {type_.with_scalar('i1')} {', '.join(orders)}")]
    else:  # x - x is a NaN for a NaN and for an infinity
        differences = [builder.emit(f"fsub {type_.text} {each}, {each}") for each in (left, right)]
        poisoned = [builder.compare("fcmp uno", type_, *differences)]
    builder.define(result, builder.types.split(type_.with_scalar("i1"))[0], value, poisoned)
    return True


def rewrite_lanes(builder: CheckBuilder, result: str, opcode: str, rest: str) -> bool:
    operands = [builder.types.split(each) for each in split_operands(rest) if not each.startswith("!")]
    (vector, _), (last, index) = operands[0], operands[-1]
    if vector.kind is not TypeKind.VECTOR:
        return False
    if opcode != "shufflevector":
        if not index.isdigit() or int(index) >= vector.count:
            beyond = builder.emit(f"icmp uge i64 {builder.integer(last, index)}, {vector.count}")
            builder.forbid("an index beyond the end of a vector", beyond)
        return False
    if not result or not UNDEF.search(index):
        return False
    lanes = split_operands(index[1:-1]) if index.startswith("<") else [index] * last.count
    unset = ", ".join(f"i1 {int(bool(UNDEF.search(lane)))}" for lane in lanes)
    type_ = builder.types.split(last.with_scalar(vector.scalar.text))[0]
    builder.define(result, type_, builder.emit(f"{opcode} {rest}"), [f"<{unset}>"])
    return True
