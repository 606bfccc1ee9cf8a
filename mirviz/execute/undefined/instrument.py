"""Rewrite a module instruction by instruction, and replace `undef` and `poison` by noise."""

import re
from collections.abc import Callable

from mirviz.execute.undefined.accesses import rewrite_access, rewrite_address, rewrite_alloca
from mirviz.execute.undefined.arithmetic import (
    rewrite_binary,
    rewrite_cast,
    rewrite_comparison,
    rewrite_floating,
    rewrite_lanes,
)
from mirviz.execute.undefined.attributes import check_parameters
from mirviz.execute.undefined.builder import UNDEF, CheckBuilder, CheckTables
from mirviz.execute.undefined.calls import rewrite_call
from mirviz.execute.undefined.propagation import inherited_poison, rewrite_branch, rewrite_phi, rewrite_return
from mirviz.ir.module import IrModule
from mirviz.ir.types import NAME, TypeKind, split_operands

_INSTRUCTION = re.compile(rf"\s*(?:(%{NAME}) = )?(?:(?:tail|musttail|notail) )?([a-z_]+)\b ?(.*)")

_COMMENT = re.compile(r'("[^"\n]*")|;.*')


def instrument(module: IrModule, fast_math: bool) -> tuple[str, CheckTables]:
    """Return the instrumented IR. `fast_math` is whether the compiler's flags allow it everywhere."""
    tables = CheckTables(module)
    text = module.with_bodies(lambda function: _body(CheckBuilder(module, function, tables, fast_math)))
    return "\n".join((text, *sorted(tables.declarations))), tables


def _body(builder: CheckBuilder) -> str:
    code = _COMMENT.sub(lambda found: found[1] or "", builder.function.body or "")
    if re.search(r"\bnaked\b", builder.function.attributes):
        return code
    check_parameters(builder)
    builder.entry, builder.lines = builder.lines, []
    for line in filter(str.strip, re.sub(rf"(?m)^[ \t]*({NAME}:)", r"\1\n", code).splitlines()):
        found = _INSTRUCTION.fullmatch(line.rstrip())
        if found and not line.rstrip().endswith(":"):
            _rewrite(builder, found[1] or "", found[2], found[3])
        else:
            builder.lines.append(line)
    return builder.text()


def _rewrite(builder: CheckBuilder, result: str, opcode: str, rest: str) -> None:
    if UNDEF.search(rest):
        rest = _without_undef(builder, opcode, rest)
    inherited = inherited_poison(builder, opcode, rest) if result else None
    if inherited and not (inherited[0].scalar.bits or ".with.overflow." in rest):
        inherited = None
    own = builder.new_name() if inherited else result
    rewrite = _REWRITES.get(opcode)
    if not rewrite or not rewrite(builder, own, opcode, rest):
        builder.lines.append(f"{own}{' = ' * bool(own)}{opcode} {rest}")
    if inherited:
        builder.define(result, inherited[0], own, [builder.poison(own), *inherited[1]])
        if own in builder.derived_from:
            builder.derived_from[result] = builder.derived_from[own]


def _without_undef(builder: CheckBuilder, opcode: str, rest: str) -> str:
    if "@llvm.dbg." in rest:
        return rest
    mask = ""
    if opcode == "shufflevector":
        first, second, *masks = split_operands(rest)
        rest, mask = f"{first}, {second}", ", " + ", ".join(masks)
    own = builder.types.find(rest)[1]

    def replacement(found: re.Match[str]) -> str:
        before = rest[: found.start()].rstrip()
        if opcode == "phi" and before.endswith("["):
            return builder.noise(own, at_entry=True)
        stated = re.search(
            r"(?:[<{[][^<>{}[\]]*[]}>]|[%\w.]+)\**$",
            re.sub(r"(?: (?:noundef|signext|zeroext|nonnull))+$", "", before),
        )
        type_ = builder.types.split(stated[0])[0] if stated else own
        if before.count("<") + before.count("{") > before.count(">") + before.count("}"):
            # A constant cannot hold noise. Any value that the plain build did not choose shows a dependence.
            return {TypeKind.INTEGER: "-1", TypeKind.FLOAT: "-2.5"}.get(type_.kind, found[0])
        if type_.kind is TypeKind.OTHER or (before.endswith(",") and opcode in ("call", "invoke")):
            builder.forbid("an undefined operand")
            return found[0]
        return builder.noise(type_)

    return UNDEF.sub(replacement, rest) + mask


def _rewrite_unreachable(builder: CheckBuilder, *_: str) -> bool:
    builder.forbid("an unreachable instruction")
    return False


_REWRITES: dict[str, Callable[[CheckBuilder, str, str, str], bool]] = {
    **dict.fromkeys(("add", "sub", "mul", "shl", "lshr", "ashr", "or", "udiv", "sdiv", "urem", "srem"), rewrite_binary),
    **dict.fromkeys(("trunc", "zext", "uitofp", "fptosi", "fptoui", "fpext", "fptrunc", "bitcast"), rewrite_cast),
    **dict.fromkeys(("fadd", "fsub", "fmul", "fdiv", "frem", "fneg", "select"), rewrite_floating),
    **dict.fromkeys(("icmp", "fcmp"), rewrite_comparison),
    **dict.fromkeys(("extractelement", "insertelement", "shufflevector"), rewrite_lanes),
    **dict.fromkeys(("load", "store", "atomicrmw", "cmpxchg"), rewrite_access),
    **dict.fromkeys(("call", "invoke"), rewrite_call),
    "getelementptr": rewrite_address,
    "phi": rewrite_phi,
    "br": rewrite_branch,
    "switch": rewrite_branch,
    "ret": rewrite_return,
    "alloca": rewrite_alloca,
    "unreachable": _rewrite_unreachable,
}
