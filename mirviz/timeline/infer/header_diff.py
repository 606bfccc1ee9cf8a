"""Compare what two functions hold besides their blocks: constant pools, jump tables, frame objects and properties."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from mirviz.mir import Function, Header
from mirviz.mir.header import FrameObject
from mirviz.timeline.infer.renames import names_in
from mirviz.timeline.step import EventKind

_UNIFORM_VECTOR = re.compile(r"<(\w+ [-+\w.]+)(?:, \1)*>")
# These reach the assembly. Only a .mir file states them.
_PROPERTIES = {
    "frameInfo": ("stackSize", "maxAlignment"),
    "jumpTable": ("kind",),
    "machineFunctionInfo": None,
}


@dataclass(frozen=True, slots=True)
class HeaderEntry:
    name: str  # %const.0, %jump-table.1, %stack.2, alignment
    value: str

    def __str__(self) -> str:
        return f"{self.name}: {self.value}"


@dataclass(frozen=True, slots=True)
class EntryDiff:
    kind: EventKind
    before: HeaderEntry | None
    after: HeaderEntry | None

    @property
    def name(self) -> str:
        either = self.after or self.before
        assert either
        return either.name


def header_diff(before: Function, after: Function, renumbered: Callable[[], Mapping[str, str]]) -> list[EntryDiff]:
    """Return the entries that differ in more than numbering. A block must have the same id in both functions.

    `renumbered` gives the new names of frame objects. It is slow, and is called only if it is needed.
    """
    found = list(_jump_tables(before, after))
    old, new = before.header, after.header
    if old is not new:
        if old.values.get("constants") != new.values.get("constants"):
            found += _constants(old, new)
        found += _properties(old, new)
    if any(old.values.get(key) != new.values.get(key) for key in ("stack", "fixedStack")):
        found += _frame_objects(before, after, renumbered())
    return found


def _is_from_dump(header: Header) -> bool:
    return not header.texts and "fixedStack" in header.values


def _constants(old: Header, new: Header) -> Iterator[EntryDiff]:
    if any(_is_from_dump(side) and "constants" not in side.values for side in (old, new)):
        return  # a workspace may have been saved without the pool

    def entry(row: Mapping[str, Any] | None) -> HeaderEntry | None:
        if row is None:
            return None
        alignment = f", align {row['alignment']}" if row.get("alignment") else ""
        return HeaderEntry(f"%const.{row.get('id')}", f"{row.get('value', '')}{alignment}")

    was, now = ({str(row.get("id")): row for row in side.entries("constants")} for side in (old, new))
    # A dump leaves out the type that a .mir file puts before the value.
    typed_alike = _is_from_dump(old) == _is_from_dump(new)
    for number in was | now:
        a, b = was.get(number), now.get(number)
        if a and b and not _stated_unequal(a.get("alignment"), b.get("alignment")):
            values = [str(a.get("value")), str(b.get("value"))]
            if any("splat (" in value for value in values):  # older releases spell out every element
                values = [_UNIFORM_VECTOR.sub(r"splat (\1)", value) for value in values]
            short, long = sorted(values, key=len)
            if short == long or (not typed_alike and long.endswith(f" {short}")):
                continue
        yield EntryDiff(EventKind.CONSTANT, entry(a), entry(b))


def _jump_tables(before: Function, after: Function) -> Iterator[EntryDiff]:
    """Yield the jump tables that differ. LLVM deletes a table by emptying it."""

    def targets(function: Function, number: int) -> list[int | None]:
        blocks = map(function.by_number.get, function.header.jump_tables.get(number, ()))
        return [block.id if block else None for block in blocks]

    def entry(function: Function, number: int) -> HeaderEntry | None:
        blocks = function.header.jump_tables.get(number)
        return HeaderEntry(f"%jump-table.{number}", " ".join(f"bb.{block}" for block in blocks)) if blocks else None

    for number in {**before.header.jump_tables, **after.header.jump_tables}:
        if targets(before, number) != targets(after, number):
            yield EntryDiff(EventKind.JUMP_TABLE, entry(before, number), entry(after, number))


def _properties(old: Header, new: Header) -> Iterator[EntryDiff]:
    was, now = _stated_properties(old), _stated_properties(new)
    for name, value in was.items():
        if _stated_unequal(value, now.get(name)):
            yield EntryDiff(EventKind.PROPERTY, HeaderEntry(name, value), HeaderEntry(name, now[name]))


def _stated_properties(header: Header) -> dict[str, str]:
    found = {"alignment": header.values.get("alignment")}
    for key, wanted in _PROPERTIES.items():
        if isinstance(section := header.values.get(key), dict):
            found |= {f"{key}.{name}": section.get(name) for name in wanted or section}
    return {name: value for name, value in found.items() if isinstance(value, str)}


def _frame_objects(before: Function, after: Function, renumbered: Mapping[str, str]) -> Iterator[EntryDiff]:
    # A dump counts offsets from another place than a .mir file does.
    with_offsets = _is_from_dump(before.header) == _is_from_dump(after.header)

    def same(a: FrameObject, b: FrameObject) -> bool:
        fields = [(a.size, b.size), (a.alignment, b.alignment), *[(a.offset, b.offset)] * with_offsets]
        return not any(_stated_unequal(*pair) for pair in fields)

    def entry(item: FrameObject | None, placed: bool) -> HeaderEntry | None:
        if item is None:
            return None
        parts = ["spill slot"] * bool(item.is_spill_slot)
        parts += ["variable size" if item.size is None else f"size {item.size}"]
        parts += [f"align {item.alignment}"] * (item.alignment is not None)
        parts += [f"offset {item.offset}"] * (item.offset is not None and (placed or "fixed" in item.name))
        return HeaderEntry(item.name, ", ".join(parts))

    # A variable's offset means nothing until the frame is laid out, after which no operand names an object.
    was_placed, is_placed = (names_in(side).isdisjoint(side.header.frame) for side in (before, after))
    for a, b in _paired_objects(before, after, renumbered):
        if not (a and b and same(a, b)):
            old, new = entry(a, was_placed), entry(b, is_placed)
            if old and new and old.value == new.value:
                old, new = entry(a, True), entry(b, True)
            yield EntryDiff(EventKind.FRAME_OBJECT, old, new)


def _paired_objects(
    before: Function, after: Function, renumbered: Mapping[str, str]
) -> Iterator[tuple[FrameObject | None, FrameObject | None]]:
    """Pair frame objects by the instructions that name them, or else by contents, since numbers may change."""
    old, new = dict(before.header.frame), dict(after.header.frame)
    named_before, named_after = names_in(before), names_in(after)
    for name in [name for name in old if name in named_before]:
        if (new_name := renumbered.get(name, name)) in new and new_name in named_after:
            yield old.pop(name), new.pop(new_name)
    keys: tuple[Callable[[FrameObject], object], ...] = (
        lambda item: (item.name, item.size, item.alignment, item.offset),
        lambda item: (item.name.startswith("%fixed"), item.size, item.alignment, item.offset),
        lambda item: item.name,
    )
    for key in keys:
        waiting: dict[object, list[str]] = {}
        for item in reversed(new.values()):
            waiting.setdefault(key(item), []).append(item.name)
        for item in list(old.values()):
            if waiting.get(found := key(item)):
                yield old.pop(item.name), new.pop(waiting[found].pop())
    yield from ((item, None) for item in old.values())
    yield from ((None, item) for item in new.values())


def _stated_unequal(a: object, b: object) -> bool:
    """Return whether both are stated and differ. A hand-written file leaves out what it does not care about."""
    return a is not None and b is not None and a != b
