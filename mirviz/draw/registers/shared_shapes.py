"""What the two drawings of the register file share: a row's values, marks and tip, the arrow, and the legend."""

import textwrap
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from mirviz.analysis.register_contents import HeldValue
from mirviz.draw.picture import Drawing, Hit, LegendKey
from mirviz.draw.registers.contents import chosen_register_or_slot
from mirviz.draw.registers.rows import RegisterFileContents, RegisterRole, RegisterRow, ValueStatus
from mirviz.draw.shapes import SMALL, Box, Shape, Span, Spans, Text, centred, columns, label, text_width
from mirviz.draw.syntax import wrap
from mirviz.layout import Rect
from mirviz.semantics.accesses import is_slot
from mirviz.view.chosen_value import chosen_names, chosen_operands
from mirviz.view.viewpoint import Selection, Viewpoint
from mirviz.wording import listed, numbered_range, shortened

SIZE = 10.5
ROLES = {
    RegisterRole.ARGUMENT: LegendKey("argument", "argument", mark="a"),
    RegisterRole.CALLER_SAVED: LegendKey("caller-saved", "fall-through", mark="t"),
    RegisterRole.CALLEE_SAVED: LegendKey("callee-saved", "callee-saved", mark="s"),
    RegisterRole.RESERVED: LegendKey("reserved", "taken", mark="■"),
    RegisterRole.NONE: LegendKey("", "faint"),
}
READ = LegendKey("read", "read", mark="R")
WRITTEN = LegendKey("written", "written", mark="W")
OVERWRITTEN = LegendKey("the call overwrites it", "removed", "text", "✕")
PARTLY_OVERWRITTEN = LegendKey("the call overwrites its upper part", "removed", "text", "½")
BY_DEF = LegendKey("the value written at that line", "muted", "text", "bb.1:2")
FROM_ENTRY = LegendKey("the caller's value", "muted", "text", "entry")
LAST_USE = LegendKey("no longer needed", "faint", "text", "(%1)")
OFFERED = LegendKey("the allocator may use it", "ink", "text", "•")
_STATUS_COLOURS = {ValueStatus.HELD: "virtual", ValueStatus.NEW: "written", ValueStatus.OVER: "faint"}
_MOST_UNASSIGNED = 60


@dataclass(eq=False)
class RegisterFileDrawing(Drawing):
    """A drawing of the register file. It locates any selection at the rows that the instruction accesses."""

    accessed_area: Rect | None = None

    def locate(self, selection: Selection) -> Rect | None:
        return self.accessed_area

    def set_accessed_area(self, rows: Iterable[RegisterRow], places: Mapping[str, Rect]) -> None:
        if rects := [
            places[row.name] for row in rows if (row.read or row.written) and row.role is not RegisterRole.RESERVED
        ]:
            top, bottom = min(rect.y for rect in rects), max(rect.y + rect.height for rect in rects)
            self.accessed_area = Rect(0, top - 3, self.width, bottom - top + 6)


class RegisterSelection:
    """The window's selection, as the register file sees it."""

    def __init__(self, viewpoint: Viewpoint) -> None:
        self._viewpoint, self.names = viewpoint, chosen_names(viewpoint)
        operands = chosen_operands(viewpoint)
        self._defs = {site.at for site, index in operands if site.instruction.operands[index].is_def}
        self._place = chosen_register_or_slot(viewpoint)

    def includes(self, row: RegisterRow) -> bool:
        if self._place:
            return self._place in row.members or any(cell.register == self._place for cell in row.cells)
        return any(self._is(value.holding) for value in row.row_values)

    def _is(self, holding: HeldValue) -> bool:
        if holding.place in self.names and (is_slot(holding.place) or not self._defs.isdisjoint(holding.defs)):
            return True
        return not self.names.isdisjoint(holding.values) or self._viewpoint.selection.value in holding.values

    def selecting(self, name: str) -> Selection:
        """Return the selection of a register or value, at the instruction that is selected now."""
        return replace(self._viewpoint.selection, operand=None, value=name, step=self._viewpoint.index, edge_to=None)


def alias_in_use(row: RegisterRow) -> str:
    """Return the alias by which the row is now held or accessed, or a default name if that is not unique."""
    held = [value.holding.place for value in row.row_values if value.status is not ValueStatus.OVER]
    names = set(held or row.written or row.read) & {cell.register for cell in row.cells}
    return names.pop() if len(names) == 1 else row.name if names else row.name_in_use or row.name


def value_spans(row: RegisterRow, room: int, is_assignment: bool) -> Spans:
    """Return the row's values in at most `room` characters. Dead values are the first to be left out."""
    labels = {cell.register: cell.label for cell in row.cells}
    present = [value for value in row.row_values if value.status is not ValueStatus.OVER]
    apart = len({value.holding.place for value in present}) > 1
    words = []
    for holding, status, number in sorted(row.row_values, key=lambda value: value.status is ValueStatus.OVER):
        names = holding.values or (*map(str, holding.defs), *["entry"] * holding.from_entry) or ("undef",)
        colour = "muted" if status is ValueStatus.HELD and not holding.values else _STATUS_COLOURS[status]
        if not is_assignment:
            part = f"{labels.get(holding.place, '')}:" if apart and status is not ValueStatus.OVER else ""
            names = (part + ("|".join(names) if len("|".join(names)) <= room else f"{names[0]}|…"),)
            if number:
                named = f"{names[0]}={number}" if holding.values else part + number
                names, colour = (named if len(named) <= room else part + number,), "run"
        words += [
            Span(f"({name})" if status is ValueStatus.OVER else name, colour, status is ValueStatus.NEW)
            for name in names
        ]
    spans: list[Span] = []
    for index, word in enumerate(words):
        left = len(words) - index
        more = "" if not is_assignment and index >= len(present) else f"+{left}"
        if spans and columns(tuple(spans)) + len(word.text) + (len(more) + 1) * (left > 1 and bool(more)) > room:
            return *spans, Span(more, "muted")
        spans += word._replace(text=shortened(word.text, room)), Span(" ")
    return tuple(spans)


def actions_of(row: RegisterRow) -> list[LegendKey]:
    loss = OVERWRITTEN if len(row.overwritten) == len(row.cells) else PARTLY_OVERWRITTEN
    done = ((READ, row.read), (WRITTEN, row.written), (loss, () if row.written else row.overwritten))
    return [key for key, happens in done if happens]


def field_fill(row: RegisterRow, contents: RegisterFileContents) -> str:
    if row.name in contents.colours:
        return f"{contents.colours[row.name]}/26"
    return (
        "removed/8" if row.overwritten and all(value.status is ValueStatus.OVER for value in row.row_values) else "card"
    )


def action_shapes(row: RegisterRow, right: float, middle: float) -> Iterator[Shape]:
    for index, key in enumerate(reversed(actions_of(row))):
        x = right - 12 - index * 13
        if key.style == "text":
            yield centred(x + 6, middle, key.mark, key.colour, SIZE, True)
        else:
            yield Box(x, middle - 6, 12, 12, key.colour, radius=3)
            yield centred(x + 6, middle, key.mark, "card", SMALL, True)


def row_tip(row: RegisterRow) -> str:
    facts = dict.fromkeys(filter(None, (row.role, *row.purpose.split(", "))))
    name = numbered_range(row.members) if row.members[1:] else row.name
    lines = [name + (f": {', '.join(facts)}" if facts else "")]
    for holding, status, number in row.row_values:
        sources = (*holding.defs, *["the function's entry"] * holding.from_entry)
        origin = f", from {listed(sources)}" if sources else ""
        place = name if row.members[1:] else holding.place
        lines.append(
            f"{place} {status} {listed(holding.values, 30) or 'a value'}{origin}" + f": {number}" * bool(number)
        )
    lines += [f"{verb} as {listed(names)}" for verb, names in (("read", row.read), ("written", row.written)) if names]
    lines += [f"the call does not preserve {listed(row.overwritten)}"] if row.overwritten else []
    if row.offered is not None:
        lines.append(
            "the allocator may use it"
            if row.offered
            else "the allocator may not use it, since you limited the number of registers"
        )
    return "\n".join((*lines, "Click for all that lives in it."))


def copy_key(copy: tuple[str, str]) -> LegendKey:
    kind = "reload" if is_slot(copy[0]) else "spill" if is_slot(copy[1]) else "copy"
    return LegendKey(kind, kind, "arrow")


def keys_of(contents: RegisterFileContents, rows: list[RegisterRow]) -> list[LegendKey]:
    roles = {role for row in rows for role in row.roles}
    keys = [key for role, key in ROLES.items() if role and role in roles]
    actions = {key for row in rows for key in actions_of(row)}
    keys += filter(actions.__contains__, (READ, WRITTEN, OVERWRITTEN, PARTLY_OVERWRITTEN))
    nameless = [holding for row in rows for holding, _, number in row.row_values if not (holding.values or number)]
    keys += [BY_DEF] * any(holding.defs for holding in nameless) + [FROM_ENTRY] * any(h.from_entry for h in nameless)
    keys += [LAST_USE] * any(value.status is ValueStatus.OVER for row in rows for value in row.row_values)
    keys += [OFFERED] * any(row.offered for row in rows)
    return [*keys, copy_key(contents.copy)] if contents.copy else keys


def add_heading(
    drawing: Drawing, contents: RegisterFileContents, x: float, y: float, width: float, size: float, most: int
) -> None:
    lines, _ = wrap(contents.heading, int(width / text_width("x", size)) - 1)
    for number, line in enumerate(lines[:most]):
        cut = (Span("…", "muted"),) if number == most - 1 and lines[most:] else ()
        drawing.parts.append(Text(x, y + number * size * 1.35, (*line, *cut), size))


def add_unassigned(
    drawing: Drawing, contents: RegisterFileContents, selection: RegisterSelection, x: float, y: float, width: float
) -> float:
    """Draw the values that have no register, and return the y below them."""
    if not contents.unassigned:
        return y
    drawing.parts.append(
        label(x, y, f"{contents.unassigned_title} ({len(contents.unassigned):,})", "muted", SIZE, True)
    )
    left, y = x, y + 18
    for name in contents.unassigned[:_MOST_UNASSIGNED] + ("…",) * (len(contents.unassigned) > _MOST_UNASSIGNED):
        number = contents.unassigned_numbers.get(name)
        text = shortened(f"{name} = {number}", int(width / text_width("x", SIZE)) - 2) if number else name
        rect = Rect(left, y, text_width(text, SIZE) + 8, 16)
        if left > x and left + rect.width > x + width:
            rect = rect._replace(x=x, y=(y := y + 19))
        outline = "chosen" if name in selection.names else None
        drawing.parts += (
            Box(*rect, "live/16", outline, 1.6, 3),
            centred(rect.x + rect.width / 2, y + 8, text, "virtual", SIZE),
        )
        drawing.targets += [(rect, Hit(selection.selecting(name), name))] * (name != "…")
        left = rect.x + rect.width + 3
    return y + 24


def add_remarks(drawing: Drawing, remarks: tuple[str, ...], x: float, y: float, width: float) -> float:
    lines = [line for remark in remarks for line in textwrap.wrap(remark, int(width / text_width("x", SIZE)))]
    drawing.parts += (label(x, y + number * 14, line, "muted", SIZE) for number, line in enumerate(lines))
    return y + len(lines) * 14 + 4 * bool(lines)
