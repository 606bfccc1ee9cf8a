"""Instrument calls, and the intrinsics that can be undefined or have more than one right result."""

import re
from collections.abc import Iterable, Iterator

from mirviz.execute.undefined.accesses import check_access
from mirviz.execute.undefined.arithmetic import inexact_conditions
from mirviz.execute.undefined.attributes import broken_attributes, require_attributes
from mirviz.execute.undefined.builder import COPY, LIFETIME, CheckBuilder, value_of
from mirviz.ir.module import Parameter, unquote
from mirviz.ir.types import TypeKind

#: Intrinsics whose results may differ from one build to the next.
_BUILD_DEPENDENT = re.compile(
    r"@llvm\.(?:objectsize|is\.constant|\w*address\b(?<!threadlocal.address)|addressofreturnaddress|sponentry|read\w*counter|read_\w*register"
    r"|powi|canonicalize|allow\.)"
)

_MIN_MAX = re.compile(r"@(?:llvm\.(?:min|max)(?:imum)?num\.|fm(?:in|ax)f?$)")


def rewrite_call(builder: CheckBuilder, result: str, opcode: str, rest: str) -> bool:
    site = builder.module.call_site(rest)
    if not site or site.callee.startswith("@llvm.dbg."):
        return False
    callee, arguments, returned = site.callee, site.signature.parameters, site.signature.result
    declared = builder.module.functions.get(unquote(callee[1:]))
    if callee.startswith("@llvm.lifetime."):
        builder.host(LIFETIME, builder.integer(arguments[-1].type, value_of(arguments[-1])), int(".start" in callee))
        return True
    if callee.startswith(("@llvm.memcpy.", "@llvm.memmove.", "@llvm.memset.")):
        size = builder.integer(arguments[2].type, value_of(arguments[2]))
        pointers = [each for each in arguments[:2] if each.type.kind is TypeKind.POINTER]
        filled = builder.poison(value_of(arguments[1])) if "memset" in callee else ""
        builder.forbid_poison(arguments[2].type, value_of(arguments[2]), "a length")
        for index, pointer in enumerate(pointers):
            check_access(builder, pointer, size, not index, site.attributes, filled)
        if not filled:
            ends = [builder.integer(each.type, value_of(each)) for each in pointers]
            builder.host(COPY, *ends, size, int("memmove" in callee))
            return True
    elif callee.startswith(("@llvm.va_start", "@llvm.va_copy")):
        builder.host(LIFETIME, builder.integer(arguments[0].type, value_of(arguments[0])), 1, 1)
    elif callee == "@llvm.assume":
        builder.forbid("an assumption that is false", builder.emit(f"xor i1 {value_of(arguments[0])}, true"))
    elif (
        declared
        and declared.is_compiled
        and _shape(declared.signature.parameters, declared.signature.convention)
        != _shape(arguments[: len(declared.signature.parameters)], site.signature.convention)
    ):
        builder.forbid("a call that does not match its callee")
    for argument in arguments if not callee.startswith("@llvm.") else ():
        value = value_of(argument)
        if argument.type.scalar.bits and not value.startswith("%mirviz."):  # a literal `poison` is never used
            builder.forbid_poison(argument.type, value, "an argument")
        require_attributes(builder, argument.type, value, argument.text.removesuffix(value), "an argument")
    if opcode == "invoke" or not result or not returned.type.scalar.bits:
        return False
    plain = re.sub(r"range\(i\d+ [^)]*\)|nofpclass\([^)]*\)|, !range !\d+", "", rest)
    type_, value = returned.type, builder.emit(f"call {plain}")
    promises = f"{returned.text} {declared.signature.result.text if declared else ''}"
    poisoned = list(broken_attributes(builder, type_, value, promises + "".join(re.findall(r" !range !\d+", rest))))
    if declared and declared.is_compiled:
        byte = builder.emit(f"load i8, {builder.returned_poison}")
        poisoned.append(builder.in_all_lanes(type_, builder.emit(f"trunc i8 {byte} to i1")))
    builder.define(result, type_, value, [*poisoned, *_open_results(builder, callee, returned, arguments, value)])
    return True


def _open_results(
    builder: CheckBuilder, callee: str, returned: Parameter, arguments: tuple[Parameter, ...], value: str
) -> Iterator[str]:
    """Yield the conditions under which an intrinsic or library function may give more than one result."""
    type_, given = returned.type, [value_of(each) for each in arguments]
    if _BUILD_DEPENDENT.match(callee):
        yield builder.always(type_)
    elif callee.startswith(("@llvm.ctlz.", "@llvm.cttz.", "@llvm.abs.")) and given[1] in ("true", "1"):
        yield builder.compare("icmp eq", type_, given[0], -1 << type_.scalar.bits - 1 if ".abs." in callee else 0)
    elif callee.startswith(("@llvm.sshl.sat", "@llvm.ushl.sat")):
        yield builder.compare("icmp uge", type_, given[1], type_.scalar.bits)
    elif type_.scalar.kind is TypeKind.FLOAT:
        yield from inexact_conditions(builder, returned.text, type_, value, given if _MIN_MAX.match(callee) else [])
        if _MIN_MAX.match(callee):  # either zero may come out
            yield builder.compare(
                "fcmp oeq", type_, builder.emit(f"fsub {type_.text} {given[0]}, {given[1]}"), "zeroinitializer"
            )
        # Each target either always fuses these or never does, but folding constants always fuses.
        is_fixed = type_.scalar.text in ("float", "double") and any(each.startswith("%") for each in given)
        if callee.startswith("@llvm.fmuladd.") and not is_fixed:
            fma, operands = callee.replace("fmuladd", "fma"), ", ".join(f"{type_.text} {each}" for each in given)
            if fma[1:] not in builder.module.functions:
                builder.tables.declarations.add(f"declare {type_.text} {fma}({', '.join([type_.text] * 3)})")
            apart = builder.emit(
                f"fadd {type_.text} {builder.emit(f'fmul {type_.text} {given[0]}, {given[1]}')}, {given[2]}"
            )
            yield builder.compare("fcmp une", type_, apart, builder.emit(f"call {type_.text} {fma}({operands})"))


def _shape(parameters: Iterable[Parameter], convention: str) -> tuple[object, ...]:
    return (convention, *((each.type.kind, each.type.bits) for each in parameters))
