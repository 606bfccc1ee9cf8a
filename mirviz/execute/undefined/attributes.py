"""Check what attributes and metadata say of a value: `range`, `nonnull`, `align`, `nofpclass` and `noalias`."""

import re
from collections.abc import Iterator
from functools import reduce
from itertools import count

from mirviz.execute.undefined.builder import DISJOINT, CheckBuilder, alignment_in, splat
from mirviz.ir.types import NAME, IrType, TypeKind


def broken_attributes(builder: CheckBuilder, type_: IrType, value: str, text: str) -> Iterator[str]:
    """Yield the conditions under which a value breaks its attributes or metadata."""
    if type_.scalar.kind is TypeKind.INTEGER:
        tagged = re.search(r"!range !(\d+)", text)
        listed = (
            [[int(each) for each in re.findall(r" (-?\d+)", builder.tables.metadata.get(tagged[1], ""))]]
            if tagged
            else []
        )
        for bounds in (
            *listed,
            *([int(low), int(high)] for low, high in re.findall(r"range\(i\d+ (-?\d+), (-?\d+)\)", text)),
        ):
            outside = [
                builder.compare(
                    "icmp uge", type_, builder.emit(f"sub {type_.text} {value}, {splat(type_, low)}"), high - low
                )
                for low, high in zip(bounds[::2], bounds[1::2], strict=False)
            ]
            if outside:
                yield reduce(
                    lambda left, right: builder.emit(f"and {type_.with_scalar('i1')} {left}, {right}"), outside
                )
    elif type_.kind is TypeKind.POINTER:
        if re.search(r"\bnonnull\b|\bdereferenceable\(", text):
            yield builder.compare("icmp eq", type_, value, "null")
        tagged = re.search(r"!align !(\d+)", text)
        alignment = (
            builder.tables.metadata.get(tagged[1], "1").split()[-1]
            if tagged
            else "!" not in text and alignment_in(text)
        )
        if alignment:
            yield builder.emit(
                f"icmp ne i64 {builder.emit(f'and i64 {builder.integer(type_, value)}, {int(alignment) - 1}')}, 0"
            )
    elif type_.scalar.kind is TypeKind.FLOAT and "nofpclass" in text:
        if re.search(r"nofpclass\([^)]*(?:zero|sub|norm|all)", text):
            yield builder.always(type_)
        difference = builder.emit(f"fsub {type_.text} {value}, {value}")
        yield builder.compare("fcmp uno", type_, difference, difference)


def require_attributes(builder: CheckBuilder, type_: IrType, value: str, text: str, what: str) -> None:
    for broken in broken_attributes(builder, type_, value, text):
        builder.forbid(f"{what} that breaks its attributes", broken, type_)


def check_parameters(builder: CheckBuilder) -> None:
    unnamed, pointers = count(), []
    for parameter in builder.function.signature.parameters:
        named = re.search(rf"(?:^| )(%{NAME})$", parameter.text)
        name = named[1] if named else f"%{next(unnamed)}"
        if named and name[1:].isdigit():
            unnamed = count(int(name[1:]) + 1)
        attributes = parameter.text.removesuffix(name)
        require_attributes(builder, parameter.type, name, attributes, "an argument")
        if parameter.type.kind is TypeKind.POINTER:
            pointers.append((builder.integer(parameter.type, name), "noalias" in attributes))
    for pointer, is_noalias in pointers:
        for other, _ in pointers if is_noalias else ():
            builder.host(DISJOINT, pointer, other if other != pointer else 0)
