"""A card is one block's rows of text, measured, before it has a place."""

from bisect import bisect_right
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from mirviz.analysis.wording import counted, shortened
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
    #: `block`, `region` for several folded into one, or `stub` for some that are out of focus.
    kind: str = "block"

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

    hidden = frozenset(block.ids) if block.id in viewpoint.markup.folded else viewpoint.markup.hidden
    run = 0  # of hidden lines
    for position, (identity, instruction) in enumerate(zip(block.ids, block.instructions, strict=True)):
        if identity in ghosts and identity not in hidden:
            add_ghosts(identity)
        if not exact and is_hidden(instruction) and identity not in shown:
            continue
        if identity in hidden:
            run += 1
            rows[len(rows) - (run > 1) :] = [_plain_row(f"… {counted(run, 'line')}")]
            continue
        run = 0
        lines, length = instruction_lines(instruction, target, exact, width, shown.get(identity, _NONE))
        if identity in badges:
            tail = (Span(" "), *(part for badge in badges[identity] for part in (Span(" "), badge)))
            fits = columns(lines[-1]) + columns(tail) <= width + 12 or not viewpoint.wrap
            lines = (*lines[:-1], (*lines[-1], *tail)) if fits else (*lines, *wrap((Span("  "), *tail), width)[0])
            length = max(map(columns, lines))
        rows.append(Row(lines, length, identity, instruction, position))
        if identity in notes:
            add_notes(identity)
    if block.id in ghosts:
        add_ghosts(block.id)
    rows += [Row(*wrap(line, width)) for line in added.footers.get(block.id, ())]

    badge = (*badges.get(block.id, ()), Span(f" {remark}" * bool(remark), "loop" if "loop" in remark else "muted"))
    indent = MARGIN + sum(gutter.width(block) for gutter in added.gutters)
    return _measured(block, _own_title(block, viewpoint) or _title(block, exact, width), badge, rows, indent)


def region_card(blocks: list[Block], viewpoint: Viewpoint, added: Additions, is_loop: bool) -> Card:
    head = blocks[0]
    summary = f"{counted(len(blocks), 'block')}, {counted(sum(len(block.ids) for block in blocks), 'instruction')}"
    rows = [*(Row((line,), columns(line)) for line in added.notes.get(head.id, ())), _plain_row(f"… {summary}")]
    badge = (Span("folded loop", "loop") if is_loop else Span("folded region", "muted"),)
    return _measured(head, _own_title(head, viewpoint) or _title(head, False, 40), badge, rows, MARGIN, "region")


def stub_card(blocks: list[Block]) -> Card:
    title = (Span(blocks[0].name + (f" and {len(blocks) - 1} more" if blocks[1:] else ""), "muted"),)
    return Card(blocks[0], title, (), [], [TITLE], 0, columns(title) * CHAR + 2 * MARGIN, TITLE, "stub")


def _measured(block: Block, title: Spans, badge: Spans, rows: list[Row], indent: float, kind: str = "block") -> Card:
    text = max([row.length for row in rows], default=0) * CHAR
    heading = (columns(title) + columns(badge) + 1) * CHAR
    tops = list(accumulate([len(row.lines) * LINE for row in rows], initial=TITLE + PADDING))
    ports = 42 * (len(block.successors) + 1) if len(block.successors) <= 10 else 0  # room for the edges' labels
    width = max(indent + text, MARGIN + heading, 90, ports) + RIGHT
    return Card(block, title, badge, rows, tops, indent, width, tops[-1] + PADDING, kind)


def _plain_row(text: str) -> Row:
    return Row(((Span(text, "muted"),),), len(text))


def _own_title(block: Block, viewpoint: Viewpoint) -> Spans:
    """The user's label, with the name that branches know the block by."""
    for identity, text in viewpoint.markup.labels:
        if identity == block.id:
            return Span(text, "ink", True), Span(f" {block.name}", "muted")
    return ()


def _title(block: Block, exact: bool, width: int) -> Spans:
    name = block.label or next((part for part in block.attributes.split(", ") if part.startswith("%ir-block.")), "")
    if exact:
        rest = (f".{block.label}" if block.label else "") + (f" ({block.attributes})" if block.attributes else "")
    else:
        name = name.removeprefix("%ir-block.")
        rest = f" {name}" if name and not name.isdecimal() else ""
        rest += "".join(f" {word}" for word in ("landing-pad", "address-taken") if word in block.attributes)
    return Span(block.name, "ink", True), Span(shortened(rest, width), "muted")


def _live_ins(block: Block, exact: bool) -> list[Spans]:
    if not block.live_ins:
        return []
    names = block.live_ins if exact else block.live_in_registers
    text = ", ".join(names)
    return [(Span("liveins: ", "faint"), Span(text, value_colour(text) if exact else "muted"))]
