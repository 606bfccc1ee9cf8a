"""A card is one block's rows of text, measured, before it has a place."""

from bisect import bisect_right
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from mirviz.draw.marks import Additions
from mirviz.draw.shapes import CHAR, LINE, Span, Spans, columns
from mirviz.draw.syntax import instruction_lines, is_hidden, value_colour, wrap
from mirviz.draw.viewpoint import Viewpoint
from mirviz.mir import Block, Instruction

TITLE = 22.0
PADDING = 4.0
#: The margin that holds a line's sign.
MARGIN = 19.0
RIGHT = 10.0
_WRAP = {"compact": 76, "exact": 110, "listing": 150}
_NONE: frozenset[int] = frozenset()


class Row(NamedTuple):
    lines: tuple[Spans, ...]
    #: The length of the longest line, in characters.
    length: int
    #: The id of the instruction that the row shows or is a note on.
    id: int | None = None
    #: None for a row that is not code.
    instruction: Instruction | None = None
    #: None for a ghost.
    position: int | None = None


@dataclass(frozen=True, slots=True)
class Card:
    block: Block
    title: Spans
    badge: Spans
    rows: list[Row]
    #: Each row's top from the card's top, and then the bottom of the last.
    tops: list[float]
    #: Where the code starts, from the card's left.
    indent: float
    width: float
    height: float

    def rows_between(self, top: float, bottom: float) -> range:
        return range(max(bisect_right(self.tops, top) - 1, 0), min(bisect_right(self.tops, bottom), len(self.rows)))

    def row_of(self, identity: int) -> int | None:
        """An instruction's own row or, if it has none, its ghost's."""
        rows = [index for index, row in enumerate(self.rows) if row.id == identity and row.instruction]
        return rows[-1] if rows else None


def make_card(block: Block, viewpoint: Viewpoint, added: Additions, remark: str) -> Card:
    """`remark` stands at the right of the title."""
    target, exact = viewpoint.function.target, viewpoint.exact
    width = viewpoint.wrap or _WRAP["listing" if viewpoint.listing else "exact" if exact else "compact"]
    ghosts, notes, badges, shown = added.ghosts, added.notes, added.badges, added.shown
    rows = [Row(*wrap(line, width)) for line in (*_live_ins(block, exact), *notes.get(block.id, ()))]

    def add_notes(identity: int) -> None:
        rows.extend(Row(*wrap(line, width), identity) for line in notes.get(identity, ()))

    def add_ghosts(before: int) -> None:
        for ghost in ghosts[before]:
            rows.append(Row(*instruction_lines(ghost.instruction, target, exact, width, _NONE), *ghost))
            if ghost.id != before:
                add_notes(ghost.id)

    for position, (identity, instruction) in enumerate(zip(block.ids, block.instructions, strict=True)):
        if identity in ghosts:
            add_ghosts(identity)
        if not exact and is_hidden(instruction) and identity not in shown:
            continue
        lines, length = instruction_lines(instruction, target, exact, width, shown.get(identity, _NONE))
        if identity in badges:
            last = (*lines[-1], Span(" "), *(part for badge in badges[identity] for part in (Span(" "), badge)))
            lines, length = (*lines[:-1], last), max(length, columns(last))
        rows.append(Row(lines, length, identity, instruction, position))
        if identity in notes:
            add_notes(identity)
    if block.id in ghosts:
        add_ghosts(block.id)
    rows += [Row(*wrap(line, width)) for line in added.footers.get(block.id, ())]

    title = _title(block, exact, width)
    badge = (
        *badges.get(block.id, ()),
        *([Span(f" {remark}", "loop" if "loop" in remark else "muted")] if remark else []),
    )
    indent = MARGIN + sum(gutter.width(block) for gutter in added.gutters)
    text = max([row.length for row in rows], default=0) * CHAR
    heading = (columns(title) + (columns(badge) + 1 if badge else 0)) * CHAR
    tops = list(accumulate([len(row.lines) * LINE for row in rows], initial=TITLE + PADDING))
    return Card(
        block, title, badge, rows, tops, indent, max(indent + text, MARGIN + heading, 90) + RIGHT, tops[-1] + PADDING
    )


def _title(block: Block, exact: bool, width: int) -> Spans:
    name = block.label or next((part for part in block.attributes.split(", ") if part.startswith("%ir-block.")), "")
    if exact:
        rest = (f".{block.label}" if block.label else "") + (f" ({block.attributes})" if block.attributes else "")
    else:
        name = name.removeprefix("%ir-block.")
        rest = f" {name}" if name and not name.isdecimal() else ""
        rest += "".join(f" {word}" for word in ("landing-pad", "address-taken") if word in block.attributes)
    return Span(block.name, "ink", True), Span(rest if len(rest) <= width else rest[: width - 1] + "…", "muted")


def _live_ins(block: Block, exact: bool) -> list[Spans]:
    if not block.live_ins:
        return []
    names = block.live_ins if exact else block.live_in_registers
    text = ", ".join(names)
    return [(Span("liveins: ", "faint"), Span(text, value_colour(text) if exact else "muted"))]
