"""An excerpt of code that is too large for its page: the marked lines in columns, with as much around them as fits."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from itertools import accumulate, groupby, product
from typing import NamedTuple

import numpy as np

from mirviz.analysis.flow import flow
from mirviz.draw.cfg.arrows import route_arrows
from mirviz.draw.cfg.card import MARGIN, PADDING, RIGHT, TITLE, Card, CardRow, make_card
from mirviz.draw.cfg.card_shapes import card_shapes
from mirviz.draw.marks import Marks
from mirviz.draw.overlays import marks_for
from mirviz.draw.picture import Drawing, LegendKey
from mirviz.draw.shapes import CHAR, LINE, Span, arrow, columns, label, shifted, text_width
from mirviz.export.arrangement import Size
from mirviz.export.block_map import MAP_WIDTH, block_map
from mirviz.export.folding import CHANGED, REMARKED, marked_subjects
from mirviz.layout import Rect
from mirviz.mir import Block, Function
from mirviz.mir.three_address.printer import block_labels
from mirviz.view.viewpoint import Viewpoint
from mirviz.wording import counted

#: The least width of a column in characters, and the least where many lines have to wrap.
_WRAPS = (20, 36)
_MOST_COLUMNS = 3
_MOST_BLOCKS = 16
#: Of code with no changes, this many rows are enough.
_SOME_ROWS = 20
_GAP, _ARROWS = 10.0, 30.0
#: After the marked rows come the rows beside them, the rest of their blocks, and then other blocks.
_BESIDE, _SAME_BLOCK, _OTHER = range(REMARKED + 1, REMARKED + 4)
#: A row: its block's id, and its index in that block's card.
_RowKey = tuple[int, int]


class _Choice(NamedTuple):
    #: The pieces of cards in each column.
    columns: list[list[Card]]
    size: Size
    is_whole: bool
    #: How many rows are shown, and how many are marked as changed or pointed at.
    rows: int
    changes: int


@dataclass(eq=False)
class Excerpt(Drawing):
    is_whole: bool = False
    #: It is whole, or it has changes and shows them all.
    is_enough: bool = False
    #: The ids of the blocks and lines that it shows.
    subjects: Set[int] = frozenset()


def excerpt_picture(viewpoint: Viewpoint, room: Size, scales: Sequence[float], has_map: bool = False) -> Excerpt:
    """Draw an excerpt that fills `room` at one of `scales`, with a map of the blocks at its left if asked.

    It takes the first scale at which all the code fits, or else all the changes, or else the most of them.
    """
    marks, function = marks_for(viewpoint), viewpoint.function
    marked = marked_subjects(viewpoint, marks)
    blocks = blocks_by_importance(viewpoint, marks, marked)
    left = MAP_WIDTH + _GAP if has_map and function.blocks[1:] else 0
    gap = _ARROWS if marks.arrows else _GAP
    tried = []
    for scale, count in product(scales, range(1, _MOST_COLUMNS + 1)):
        size = (room[0] / scale - left + _GAP) / count - gap, room[1] / scale - LINE
        indent = MARGIN + max(sum(gutter.width(block) for gutter in marks.layout.gutters) for block in blocks)
        wrap = int((size[0] - indent - RIGHT) / CHAR) - 1
        if count > 1 and wrap < _WRAPS[0]:
            continue
        wrapped = replace(viewpoint, wrap=min(viewpoint.wrap or wrap, max(wrap, _WRAPS[0])))
        cards = {block.id: make_card(block, wrapped, marks.layout, _successors(block, function)) for block in blocks}
        heights = [len(row.lines) for card in cards.values() for row in card.rows]
        if count == 1 or wrap >= _WRAPS[1] or sum(heights) <= 1.2 * len(heights):
            tried.append(_select(cards, viewpoint, marked, size, count))
    best = max(tried, key=lambda each: (each.is_whole, min(each.rows, each.changes or _SOME_ROWS)))
    drawing = _drawn(best, viewpoint, marks, left, gap)
    shown = {card.block.id for column in best.columns for card in column}
    more = sum(block not in shown for block in marks.flags)
    drawing.is_whole, drawing.is_enough = best.is_whole, best.is_whole or (0 < best.changes <= best.rows and not more)
    if len(shown) < len(function.blocks) or best.rows < best.changes:
        kind = "changes" if marks.events else "marks"
        text = f"{len(shown)} of {counted(len(function.blocks), 'block')}" + f"; {kind} in {more:,} more" * bool(more)
        text += "; not all changes" * (best.rows < best.changes and not more)
        drawing.parts.append(label(left, drawing.height, text, "muted", 11))
        drawing.width, drawing.height = max(drawing.width, left + text_width(text, 11)), drawing.height + LINE
    if left:
        outline = block_map(viewpoint, set() if best.is_whole else shown, marks.flags, best.size[1] + LINE)
        drawing.parts += (shifted(shape, (MAP_WIDTH - outline.width) / 2, 0) for shape in outline.parts)
        drawing.height, drawing.keys = max(drawing.height, outline.height), [*drawing.keys, *outline.keys]
    return drawing


def blocks_by_importance(viewpoint: Viewpoint, marks: Marks, marked: Mapping[int, int]) -> list[Block]:
    """Return the blocks to choose from: those with the most marks that matter most, and then the nearest to them."""
    only, ghosts = viewpoint.markup.only, marks.layout.ghosts
    blocks = [block for block in viewpoint.function.blocks if block.id in only] or list(viewpoint.function.blocks)
    weights = {}
    for block in blocks:
        subjects = (block.id, *block.ids)
        ranks = [marked[each] for each in subjects if each in marked]
        ranks += [marked[ghost] for each in subjects if each in ghosts for ghost, _ in ghosts[each]]
        weights[block.id] = (min(ranks, default=_OTHER), -sum(rank <= CHANGED for rank in ranks))
    first = min(range(len(blocks)), key=lambda at: weights[blocks[at].id])
    order = sorted(range(len(blocks)), key=lambda at: (weights[blocks[at].id], abs(at - first)))
    return [blocks[at] for at in order[:_MOST_BLOCKS]]


def _select(
    cards: Mapping[int, Card], viewpoint: Viewpoint, marked: Mapping[int, int], size: Size, count: int
) -> _Choice:
    """Take rows in the order of their importance, for as long as they fit in `count` columns of this size."""
    ranks = {(block, at): rank for block, card in cards.items() for at, rank in enumerate(_ranks(card, marked))}
    rows = sorted(ranks, key=ranks.__getitem__)
    in_layout = [cards[block.id] for block in viewpoint.function.blocks if block.id in cards]

    def flowed(taken: int, height: float = size[1]) -> list[list[Card]]:
        return _flowed(in_layout, frozenset(rows[:taken]), height)

    most = min(len(rows), int(count * size[1] / LINE))
    taken = max(bisect_left(range(1, most + 1), True, key=lambda each: len(flowed(each)) > count), 1)
    changes = sum(rank <= CHANGED for rank in ranks.values())
    is_whole = taken == len(rows) and len(cards) == len(viewpoint.markup.only or viewpoint.function.blocks)
    # The lowest height that needs no more columns makes them even.
    heights = range(int(size[1]) // count, int(size[1]), 8)
    even = bisect_left(heights, True, key=lambda height: len(flowed(taken, height)) <= count)
    return _Choice(flowed(taken, min([size[1], *heights[even + 2 :]])), size, is_whole, taken, changes)


def _ranks(card: Card, marked: Mapping[int, int]) -> list[int]:
    """Return how much each row matters. A card with no rows counts as one."""
    own = [marked.get(card.block.id if row.id is None else row.id) for row in card.rows] or [None]
    is_marked = card.block.id in marked or any(rank is not None for rank in own)
    ranks = []
    for at, rank in enumerate(own):
        is_beside = any(other is not None for other in own[max(at - 1, 0) : at + 2])
        rank = marked.get(card.block.id) if rank is None and at == 0 else rank
        ranks.append(rank if rank is not None else _BESIDE if is_beside else _SAME_BLOCK if is_marked else _OTHER)
    return ranks


def _flowed(cards: Sequence[Card], taken: Set[_RowKey], height: float) -> list[list[Card]]:
    """Fill columns with the cards that have a row taken. A card is cut only if it is long."""
    result: list[list[Card]] = [[]]
    used, blocks = 0.0, {block for block, _ in taken}
    for card in (card for card in cards if card.block.id in blocks):
        rows = list(_rows(card, taken))
        while True:
            piece, free = _piece(card, rows), height - used - PADDING
            fitting = len(rows) if piece.height <= height - used else bisect_left(piece.tops, free) - 1
            if fitting == len(rows) or (fitting >= 4 and len(rows) - fitting >= 3) or not used:
                result[-1].append(piece := _piece(card, rows[: max(fitting, 1)]))
                used, rows = used + piece.height + _GAP, rows[max(fitting, 1) :]
                if not rows:
                    break
                card = replace(card, badge=(Span("continued", "muted"),))
            result.append([])
            used = 0
    return result


def _rows(card: Card, taken: Set[_RowKey]) -> Iterator[CardRow]:
    for is_taken, run in groupby(range(len(card.rows)), lambda at: (card.block.id, at) in taken):
        rows = [card.rows[at] for at in run]
        if is_taken or (len(rows) == 1 and len(rows[0].lines) == 1):
            yield from rows
        else:
            lines = sum(row.instruction is not None for row in rows) or len(rows)
            yield CardRow(lines=((Span(f"… {counted(lines, 'line')}", "muted"),),))


def _successors(block: Block, function: Function) -> Span:
    labels = block_labels(function) if function.is_three_address else {}
    names = [labels.get(number, f"bb.{number}") for number in block.successors]
    more = f" +{len(names) - 2}" * (len(names) > 2)
    return Span(f" → {', '.join(names[:2])}{more}" if names else "", "muted")


def _piece(card: Card, rows: list[CardRow]) -> Card:
    tops = list(accumulate((len(row.lines) * LINE for row in rows), initial=TITLE + PADDING))
    return replace(card, rows=rows, tops=tops, height=tops[-1] + PADDING)


def _width(card: Card) -> float:
    text = max((columns(line) for row in card.rows for line in row.lines), default=0) * CHAR
    return max(card.indent + text, MARGIN + (columns(card.title) + columns(card.badge) + 1) * CHAR) + RIGHT


def _drawn(choice: _Choice, viewpoint: Viewpoint, marks: Marks, left: float, gap: float) -> Excerpt:
    drawing, loops = Excerpt(left, keys=list(marks.legend)), flow(viewpoint.function).innermost_loop
    boxes, places = [], {}
    for column in choice.columns:
        x, y, width = drawing.width + 1, 1.0, max(map(_width, column))
        for card in column:
            boxes.append(box := Rect(x, y, width, card.height))
            drawing.parts += card_shapes(card, box, box, 1, marks, card.block.number in loops)
            drawing.keys += [LegendKey("block in a loop", "loop")] * (card.block.number in loops)
            places[card.block.id] = (x + width, y + LINE / 2)
            for row, top in zip(card.rows, card.tops, strict=False):
                if row.instruction and row.id is not None:
                    places[row.id] = (x + width, y + top + LINE / 2)
            y += card.height + _GAP
        drawing.width, drawing.height = x + width + gap, max(drawing.height, y - _GAP + 2)
    drawing.subjects = places.keys()
    arrows = [each for each in marks.arrows if each.start in places and each.end in places]
    corners = np.array([(x, y, x + width, y + height) for x, y, width, height in boxes])
    routes = route_arrows(((places[each.start], places[each.end]) for each in arrows), corners)
    for each, route in zip(arrows, routes, strict=True):
        drawing.parts += arrow(route, each.colour, 1.5, each.dashed)
        drawing.width = max(drawing.width, *(x + 2 for x, _ in route))
    return drawing
