"""Draw one card, with less detail the smaller it is on screen."""

from collections.abc import Iterator
from itertools import groupby, islice

from mirviz.draw.cfg.card import BADGE_GAP, MARGIN, RIGHT, TITLE, Card, CardRow
from mirviz.draw.marks import Marks, RowPlace
from mirviz.draw.picture import LegendKey
from mirviz.draw.shapes import CHAR, LINE, Box, Shape, Span, Spans, Text, centred, label, polyline, text_width
from mirviz.layout import Rect

#: Below these scales lines become bars, and then vanish.
READABLE = 0.36
BARS = 0.16
BUNDLE = LegendKey("bundle", "muted", "text", "[")
_RADIUS = 6.0
_SEAM = 0.5  # tints overlap a little, or antialiasing would draw a line between them


def card_shapes(card: Card, box: Rect, area: Rect, scale: float, marks: Marks, in_loop: bool) -> Iterator[Shape]:
    identity = card.block.id
    outline = marks.outlines.get(identity)
    border = outline or ("loop/60" if in_loop else "border")
    if card.kind == "stub":
        yield Box(*box, "page", outline or "faint", 1, box.height / 2, dashed=True)
        yield Text(box.x + MARGIN, box.y + 2.5, card.title)
        return
    if card.kind == "region":
        yield from (Box(box.x + gap, box.y - gap, box.width, box.height, "card", border, 1, _RADIUS) for gap in (6, 3))
    if scale < READABLE:
        yield from _zoomed_out(card, box, area, scale, marks, border, in_loop)
        return
    x, y, width, height = box
    tint = marks.tints.get(identity)
    heading = f"{tint}/35" if tint else "loop/13" if in_loop else "header"
    yield Box(x, y, width, height, "card", radius=_RADIUS)
    yield Box(x, y, width, TITLE, heading, radius=_RADIUS)
    yield Box(x, y + TITLE - _RADIUS, width, _RADIUS, heading)
    yield Text(x + MARGIN, y + 3, card.title)
    if text_width(card.badge):
        yield Text(x + width - RIGHT - text_width(card.badge, 10.5), y + 4, card.badge, 10.5)
    if sign := marks.signs.get(identity):
        yield label(x + 6, y + 3, *sign, bold=True)

    in_view = card.rows_between(area.y - y - LINE, area.y + area.height - y + LINE)
    yield from _note_boxes(card, in_view, box)
    for index in in_view:
        yield from _row(card, card.row(index), x, y + card.tops[index], width, marks)
    for head, rows in card.bundles(in_view):
        top, bottom = y + card.tops[rows.start] + 1.5, y + card.tops[rows.stop] - 1.5
        yield from _bundle(x + card.indent - 6, top, x + width - 4, bottom, marks.tints.get(head, BUNDLE.colour))
    places = _places(card, y, in_view) if marks.layout.gutters else []
    left = x + MARGIN
    for gutter in marks.layout.gutters:
        yield from gutter.draw(card.block, left, y + TITLE, y + height, places)
        left += gutter.width(card.block)
    yield Box(x, y, width, height, None, border, 2 if outline else 1, _RADIUS)


def _bundle(left: float, top: float, right: float, bottom: float, colour: str) -> Iterator[Shape]:
    yield Box(left, top, right - left, bottom - top, None, f"{colour}/30", 0.8, 2)
    yield polyline(((left + 3.5, top), (left, top), (left, bottom), (left + 3.5, bottom)), colour, 1.5)


def _places(card: Card, top: float, in_view: range) -> list[RowPlace]:
    """Return the places of the instructions in view and of the nearest on either side, for the gutters."""

    def code(indexes: range) -> Iterator[RowPlace]:
        for index in indexes:
            if (row := card.rows[index]).position is not None:
                yield RowPlace(row.position, top + card.tops[index], card.tops[index + 1] - card.tops[index])

    above, below = range(in_view.start - 1, -1, -1), range(max(in_view.stop, in_view.start), len(card.rows))
    return [*islice(code(above), 1), *code(in_view), *islice(code(below), 1)]


def _note_boxes(card: Card, in_view: range, box: Rect) -> Iterator[Shape]:
    """Draw a frame around each of the user's notes, so that it does not pass for a changed line without colour."""

    def is_note(index: int) -> bool:
        row = card.rows[index]
        return row.instruction is None and bool(row.lines[0]) and row.lines[0][0].colour == "note"

    for indexes in (list(run) for is_one, run in groupby(in_view, is_note) if is_one):
        top, bottom = card.tops[indexes[0]] + 1, card.tops[indexes[-1] + 1] - 0.5
        yield Box(
            box.x + card.indent, box.y + top, box.width - card.indent - 4, bottom - top, "note-fill", "note", 0.9, 4
        )


def _row(card: Card, row: CardRow, x: float, top: float, width: float, marks: Marks) -> Iterator[Shape]:
    left, height = x + card.indent, len(row.lines) * LINE
    if row.instruction is None or row.id is None:
        yield from (Text(left, top + number * LINE, line) for number, line in enumerate(row.lines))
        return
    is_ghost = row.position is None
    tint = "removed" if is_ghost else marks.tints.get(row.id)
    if tint:
        yield Box(x, top, width, height + _SEAM, f"{tint}/{32 if tint == 'found' else 13}")
    if sign := (("−", "removed") if is_ghost else marks.signs.get(row.id)):
        yield label(x + 6, top, *sign, bold=True)
    lit = None if is_ghost else marks.highlights(row.id, row.instruction)
    for number, line in enumerate(row.lines):
        y = top + number * LINE
        if is_ghost:
            end = line.index(BADGE_GAP) if BADGE_GAP in line else len(line)
            text = "".join(span.text for span in line[:end])
            yield Text(left, y, (Span(text, "removed"), *line[end:]))
            yield Box(
                left + text_width(text) - text_width(text.lstrip()), y + 8.3, text_width(text.strip()), 0.9, "removed"
            )
            continue
        if lit:
            yield from _operand_boxes(line, left, y, lit)
        yield Text(left, y, line)
    if outline := marks.outlines.get(row.id):
        yield Box(x + 2, top, width - 4, height, None, outline, 1.4, 3)


def _operand_boxes(line: Spans, x: float, y: float, lit: dict[int, tuple[str, bool]]) -> Iterator[Shape]:
    for span in line:
        width = len(span.text) * CHAR
        if span.operand in lit and (span.colour != "faint" or span.text in ("$noreg", "_")):
            colour, outlined = lit[span.operand]
            yield Box(x - 1.5, y + 1.5, width + 3, LINE - 3, f"{colour}/26", colour if outlined else None, 1.2, 3)
        x += width


def _zoomed_out(
    card: Card, box: Rect, area: Rect, scale: float, marks: Marks, border: str, in_loop: bool
) -> Iterator[Shape]:
    x, y, width, height = box
    flag = marks.flags.get(card.block.id)
    if scale < BARS:
        yield Box(*box, f"{flag}/60" if flag else "loop/14" if in_loop else "card", flag or border)
    else:
        yield Box(*box, "loop/7" if in_loop else "card", flag or border, 5 if flag else 1)
        for index in card.rows_between(area.y - y, area.y + area.height - y):
            row = card.row(index)
            if row.instruction and row.id is not None:
                colour = "removed" if row.position is None else marks.tints.get(row.id)
                if colour is None and (lit := marks.operands.get(row.id)):
                    colour = next(iter(lit.values()))[0]
                elif colour is None and row.id in marks.layout.earlier:
                    colour = "changed"
                yield Box(x + card.indent, y + card.tops[index] + 5, row.length * CHAR, 7, colour or "faint/45")
    name = card.block.name
    size = min(11 / scale, width / text_width(name) * 11, height * 0.8)
    if size * scale >= 6.5:
        if scale >= BARS:  # clear the bars behind it
            across, down = min(text_width(name, size) + size / 2, width - 8), min(size * 1.3, height - 8)
            yield Box(x + (width - across) / 2, y + (height - down) / 2, across, down, "loop/7" if in_loop else "card")
        yield centred(x + width / 2, y + height / 2, name, "ink", round(size), bold=True)
