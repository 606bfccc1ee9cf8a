"""Instrument addresses, stack variables, loads and stores."""

import re

from mirviz.execute.undefined.attributes import broken_attributes
from mirviz.execute.undefined.builder import ACCESS, ALLOCA, AccessSite, CheckBuilder, alignment_in, value_of
from mirviz.ir.module import Parameter
from mirviz.ir.types import NAME, TypeKind, split_operands


def rewrite_address(builder: CheckBuilder, result: str, opcode: str, rest: str) -> bool:
    words, element, after = builder.types.find(rest)
    (pointer, base), *indices = (builder.types.split(each) for each in split_operands(after)[1:] if each[0] != "!")
    builder.derived_from[result] = base
    if not (result and words) or any(not type_.bits for type_, _ in ((pointer, base), *indices)):
        return False
    if pointer.text != "ptr":  # the result's type is not written
        return False
    value, word = builder.emit(f"{opcode} {element.text}{after}"), builder.types.split("i64")[0]
    distance = builder.emit(f"sub i64 {builder.integer(pointer, value)}, {builder.integer(pointer, base)}")
    variable = [builder.integer(type_, index) for type_, index in indices if index.startswith("%")]
    # No object here is as large as this, so a longer step leaves its object.
    poisoned = [
        builder.compare("icmp uge", word, builder.emit(f"add i64 {each}, {1 << 30}"), 1 << 31)
        for each in (distance, *variable)
    ]
    if "nuw" in words:
        poisoned += (builder.compare("icmp slt", word, each, 0) for each in variable)
    builder.define(result, pointer, value, poisoned)
    return True


def rewrite_alloca(builder: CheckBuilder, result: str, _: str, rest: str) -> bool:
    words, type_, after = builder.types.find(rest)
    if words or not result or type_.kind is TypeKind.OTHER:
        return False
    counts = [builder.types.split(each) for each in split_operands(after)[1:] if re.match(r"i\d", each)]
    number = builder.integer(*counts[0]) if counts else 1
    address = builder.host(ALLOCA, builder.size(type_), number, alignment_in(after) or 16)
    builder.lines.append(f"{result} = inttoptr i64 {address} to {builder.module.pointer_to(type_.text)}")
    return True


def check_access(
    builder: CheckBuilder, pointer: Parameter, size: str | int, writes: bool, text: str, stored: str = ""
) -> str:
    """Check an access whose metadata is in `text`, and return the condition under which it reads undefined bytes.

    `stored` is the condition under which the value that it writes is poison.
    """
    type_, value = pointer.type, value_of(pointer)
    if type_.kind is not TypeKind.POINTER:
        builder.forbid("an access to another address space")
        return "false"
    builder.forbid_poison(type_, value, "an address")
    base = value
    while base in builder.derived_from and builder.derived_from[base] != base:
        base = builder.derived_from[base]
    if not base.startswith("%") and (named := re.search(f"@{NAME}", base)):
        base = named[0]
    # With typed pointers, the type of the base is not known.
    start = builder.integer(type_, base if type_.text == "ptr" else value)
    tag = re.search(r"!tbaa !(\d+)", text)
    scoped = bool(re.search(r"!(?:noalias|alias\.scope|invariant\.load) ", text))
    sites = builder.tables.sites
    sites.append(
        AccessSite(writes, alignment_in(pointer.text) or 1, int(tag[1]) if tag else None, scoped, bool(stored))
    )
    flag = builder.emit(f"zext i1 {stored} to i64") if stored else 0
    answer = builder.host(ACCESS, builder.integer(type_, value), start, size, len(sites) - 1, flag)
    return builder.emit(f"trunc i64 {answer} to i1")


def rewrite_access(builder: CheckBuilder, result: str, opcode: str, rest: str) -> bool:
    first, second = (builder.types.find(each)[1:] for each in split_operands(rest)[:2])
    (type_, value), (pointer, address) = (first, second) if opcode in ("load", "store") else (second, first)
    address = re.sub(r" (?:syncscope\(.*\) )?(?:unordered|monotonic|acquire|release|seq_cst)$", "", address)
    bits = type_.scalar.bits * max(type_.count, 1) if type_.scalar.bits else 0
    size = (bits + 7) // 8
    aligned = Parameter(pointer, f"align {alignment_in(rest) or 1 << max(size - 1, 0).bit_length()} {address}")
    stored = builder.poison_as(type_, value, builder.flag) if opcode == "store" else ""
    unset = check_access(builder, aligned, size or builder.size(type_), opcode != "load", rest, stored)
    if type_.kind is TypeKind.VECTOR and bits % 8:
        builder.forbid("an access to a vector that does not fill its last byte")
    elif opcode == "load" and bits % 8:
        whole, bytes_ = builder.module.pointer_to(f"i{8 * size}"), f"i{8 * size}"
        cast = builder.emit(f"bitcast {pointer.text} {address} to {whole}")
        padded = builder.emit(
            f"icmp uge {bytes_} {builder.emit(f'load {bytes_}, {whole} {cast}, align 1')}, {1 << bits}"
        )
        builder.forbid(f"a load of an {type_.text} that was not stored as one", padded)
    if opcode != "load" or not result or not bits:
        return False
    value = builder.emit(f"load {rest.partition(', !')[0]}")
    metadata = "".join(re.findall(r", !.*", rest))
    broken = broken_attributes(builder, type_, value, metadata)
    builder.define(result, type_, value, [builder.in_all_lanes(type_, unset), *broken])
    return True
