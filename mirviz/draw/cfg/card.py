"""A card is one block's rows of text, measured but not yet placed.

Formatting a line is most of the cost. So on the screen a very long block is measured by its raw text, which is no
shorter, and its lines are formatted as they come into view.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, count, repeat, takewhile
from math import inf
from operator import attrgetter
from typing import NamedTuple

from mirviz.draw.marks import LayoutMarks
from mirviz.draw.shapes import CHAR, LINE, Span, Spans, columns
from mirviz.draw.syntax import HIDDEN_OPCODES, block_heading, compact_names, instruction_lines, value_colour, wrap
from mirviz.mir import Block, Instruction
from mirviz.semantics.bundles import HEADER, bundle_at
from mirviz.view.viewpoint import Viewpoint
from mirviz.wording import counted

TITLE = 22.0
PADDING = 4.0
#: The margin that holds a line's sign.
MARGIN = 19.0
RIGHT = 10.0
#: What stands between a line's code and its badges.
BADGE_GAP = Span("  ", "faint")
#: By how many characters badges may pass the width at which code wraps.
_OVERHANG = 12
_BRACKET = 4.0
_WRAP = {"compact": 76, "exact": 110, "listing": 150}
_MANY_ROWS = 1000
#: Among many rows, raw text up to this long is left on one line.
_UNWRAPPED = 130
_LEFT_OUT = HIDDEN_OPCODES | {HEADER}
_NONE: frozenset[int] = frozenset()


class CardRow(NamedTuple):
    #: The id of the instruction that the row shows or is a note on.
    id: int | None = None
    #: None for a row that is not code.
    instruction: Instruction | None = None
    #: None for a ghost.
    position: int | None = None
    #: Empty for a line that is not formatted yet: see `Card.row`.
    lines: tuple[Spans, ...] = ()
    #: The length of the longest line, in characters.
    length: int = 0


@dataclass(frozen=True, slots=True)
class Card:
    block: Block
    title: Spans
    badge: Spans
    rows: list[CardRow]
    #: Each row's top from the card's top, and then the bottom of the last.
    tops: list[float]
    #: Where the code starts, from the card's left.
    indent: float
    width: float
    height: float
    #: `block`, `region` for several folded into one, or `stub` for some that are out of focus.
    kind: str = "block"
    format_row: Callable[[CardRow], CardRow] | None = None

    @property
    def is_long(self) -> bool:
        return len(self.rows) >= _MANY_ROWS

    def row(self, index: int) -> CardRow:
        """Return a row, and format its text if that has not been done."""
        row = self.rows[index]
        return self.format_row(row) if self.format_row and not row.lines else row

    def rows_between(self, top: float, bottom: float) -> range:
        return range(max(bisect_right(self.tops, top) - 1, 0), min(bisect_right(self.tops, bottom), len(self.rows)))

    def bundles(self, rows: range) -> Iterator[tuple[int, range]]:
        """Yield each bundle that has one of these rows: the id of its first instruction, and all its rows."""

        def code(indexes: range) -> Iterator[tuple[int, int]]:
            return ((index, position) for index in indexes if (position := self.rows[index].position) is not None)

        done = -1
        for index, position in code(rows) if self.block.bundled else ():
            if index > done and len(bundle := bundle_at(self.block.bundled, position)) > 1:
                first, done = (
                    [*takewhile(lambda row: row[1] in bundle, code(way))][-1][0]
                    for way in (range(index, -1, -1), range(index, len(self.rows)))
                )
                yield self.block.ids[bundle.start], range(first, done + 1)

    def row_of(self, identity: int) -> int | None:
        """Return the index of an instruction's row, or of its ghost's row if it was removed."""
        rows = [index for index, row in enumerate(self.rows) if row.id == identity and row.instruction]
        return rows[-1] if rows else None


def make_card(block: Block, viewpoint: Viewpoint, marks: LayoutMarks, remark: Span) -> Card:
    """Make a block's card. `remark` is shown at the right of the title."""
    exact = viewpoint.exact
    width = viewpoint.wrap or _WRAP["listing" if viewpoint.listing else "exact" if exact else "compact"]
    title = _own_title(block, viewpoint) or block_heading(block, viewpoint.function, exact, width)
    badge = (*marks.badges.get(block.id, ()), remark)
    indent = MARGIN + sum(gutter.width(block) for gutter in marks.gutters) + _BRACKET * bool(block.bundled)
    rows, format_row = list(_rows(block, viewpoint, marks, width)), partial(_formatted, viewpoint, marks)
    if len(rows) < _MANY_ROWS or viewpoint.wrap or viewpoint.is_figure:
        return _measured(block, title, badge, [row if row.lines else format_row(width, row) for row in rows], indent)
    raw = _raw_lengths(rows, exact)
    if marks.badges or max(raw) > _UNWRAPPED:
        for index, row in enumerate(rows):
            if raw[index] > _UNWRAPPED or (row.instruction and row.id in marks.badges):
                rows[index], raw[index] = format_row(width, row), 0
    # A little to spare, since a condition's name can be longer than its number.
    return _measured(
        block, title, badge, rows, indent, least=max(raw) + 2, format_row=partial(format_row, 2 * _UNWRAPPED)
    )


def _rows(block: Block, viewpoint: Viewpoint, marks: LayoutMarks, width: int) -> Iterator[CardRow]:
    """Yield a card's rows. The rows of instructions are not formatted yet."""
    ghosts, notes, shown = marks.ghosts, marks.notes, marks.shown
    hidden = frozenset(block.ids) if block.id in viewpoint.markup.folded else viewpoint.markup.hidden
    left_out = () if viewpoint.exact else _LEFT_OUT

    def text(lines: list[Spans] | tuple[Spans, ...], identity: int | None = None) -> list[CardRow]:
        return [CardRow(identity, None, None, *wrap(line, width)) for line in lines]

    def ghosts_before(identity: int) -> list[CardRow]:
        rows = []
        for ghost, instruction in ghosts[identity]:
            rows.append(_row_of((ghost, instruction, None, (), 0)))
            if ghost in notes and ghost != identity:
                rows += text(notes[ghost], ghost)
        return rows

    is_book_form = viewpoint.function.is_three_address and not viewpoint.exact
    yield from text((*(() if is_book_form else _live_ins(block, viewpoint)), *notes.get(block.id, ())))
    run = 0  # of hidden lines
    for line in zip(block.ids, block.instructions, count(), repeat(()), repeat(0)):
        identity = line[0]
        is_left_out = line[1].opcode in left_out and identity not in shown
        if is_left_out and line[1].opcode == HEADER:  # the bracket round its members stands for it
            is_left_out = line[2] + 1 in block.bundled and identity not in notes and identity not in marks.badges
        if identity in hidden:
            run += not is_left_out
            continue
        if run and (identity in ghosts or not is_left_out):
            yield _plain_row(f"… {counted(run, 'line')}")
            run = 0
        if identity in ghosts:
            yield from ghosts_before(identity)
        if not is_left_out:
            yield _row_of(line)
            if identity in notes:
                yield from text(notes[identity], identity)
    if run:
        yield _plain_row(f"… {counted(run, 'line')}")
    if block.id in ghosts:
        yield from ghosts_before(block.id)
    if block.id in marks.footers:
        yield from text(marks.footers[block.id])


# Without a call into Python.
_row_of: Callable[[tuple[object, ...]], CardRow] = partial(tuple.__new__, CardRow)


def _formatted(viewpoint: Viewpoint, marks: LayoutMarks, width: int, row: CardRow) -> CardRow:
    identity, instruction, position = row[:3]
    assert identity is not None and instruction
    whole = _NONE if position is None else marks.must_show(identity, instruction)
    function, hide_classes = viewpoint.function, viewpoint.state.hide_classes
    lines, length = instruction_lines(instruction, function, viewpoint.exact, width, whole, hide_classes)
    # The ghost of a line that was rewritten has the id of the new line, whose badges those are.
    if identity in marks.badges and (position is not None or not function.find(identity)):
        room = width + _OVERHANG - columns(lines[-1])
        tail = _badge_spans(marks.badges[identity], inf if viewpoint.is_figure else room)
        fits = columns(tail) <= room or not viewpoint.wrap or position is None
        lines = (*lines[:-1], (*lines[-1], *tail)) if fits else (*lines, *wrap((Span("  "), *tail), width)[0])
        length = max(map(columns, lines))
    return _row_of((identity, instruction, position, lines, length))


def _badge_spans(badges: list[Span], room: float) -> Spans:
    """Return a line's first badge, and as many others as there is room for. The line's tooltip has them all."""
    spans: Spans = (BADGE_GAP, *badges[:1])
    for badge in badges[1:]:
        if columns(spans) + 1 + len(badge.text) > room:
            return (*spans, Span(" …", "faint"))
        spans += (Span(" "), badge)
    return spans


def _raw_lengths(rows: list[CardRow], exact: bool) -> list[int]:
    lines = map(attrgetter("instruction"), rows)
    if exact:
        return [len(line.text) if line else 0 for line in lines]
    return [
        len(line.text) - len(line.memory) - len(line.comment) - 10 * line.text.count("renamable ") if line else 0
        for line in lines
    ]


def region_card(blocks: list[Block], viewpoint: Viewpoint, marks: LayoutMarks, is_loop: bool) -> Card:
    head = blocks[0]
    summary = f"{counted(len(blocks), 'block')}, {counted(sum(len(block.ids) for block in blocks), 'instruction')}"
    rows = [
        *(CardRow(lines=(line,), length=columns(line)) for line in marks.notes.get(head.id, ())),
        _plain_row(f"… {summary}"),
    ]
    badge = (Span("folded loop", "loop") if is_loop else Span("folded region", "muted"),)
    title = _own_title(head, viewpoint) or block_heading(head, viewpoint.function, False, 40)
    return _measured(head, title, badge, rows, MARGIN, "region")


def stub_card(blocks: list[Block]) -> Card:
    title = (Span(blocks[0].name + (f" and {len(blocks) - 1} more" if blocks[1:] else ""), "muted"),)
    return Card(blocks[0], title, (), [], [TITLE], 0, columns(title) * CHAR + 2 * MARGIN, TITLE, "stub")


def _measured(
    block: Block,
    title: Spans,
    badge: Spans,
    rows: list[CardRow],
    indent: float,
    kind: str = "block",
    least: int = 0,
    format_row: Callable[[CardRow], CardRow] | None = None,
) -> Card:
    text = max([least, *[row.length for row in rows]]) * CHAR
    heading = (columns(title) + columns(badge) + 1) * CHAR
    tops = list(accumulate([len(row.lines) * LINE or LINE for row in rows], initial=TITLE + PADDING))
    ports = 42 * (len(block.successors) + 1) if len(block.successors) <= 10 else 0  # room for the edges' labels
    width = max(indent + text, MARGIN + heading, 90, ports) + RIGHT
    return Card(block, title, badge, rows, tops, indent, width, tops[-1] + PADDING, kind, format_row)


def _plain_row(text: str) -> CardRow:
    return CardRow(lines=((Span(text, "muted"),),), length=len(text))


def _own_title(block: Block, viewpoint: Viewpoint) -> Spans:
    """Return the user's label with the block's name, or nothing if the block has no label."""
    for identity, text in viewpoint.markup.labels:
        if identity == block.id:
            return Span(text, "ink", True), Span(f" {block.name}", "muted")
    return ()


def _live_ins(block: Block, viewpoint: Viewpoint) -> list[Spans]:
    if not block.live_ins:
        return []
    exact, target = viewpoint.exact, viewpoint.function.target
    text = ", ".join(block.live_ins) if exact else compact_names(", ".join(block.live_in_registers), target)
    return [
        (
            Span("arguments: " if block.is_ir else "liveins: ", "faint"),
            Span(text, value_colour(text) if exact else "muted"),
        )
    ]
