"""What the graph and the listing share: the cards of one step, the marks on them, and finding things among them."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mirviz.analysis.flow import Flow, flow
from mirviz.draw.cfg.card import Card, make_card
from mirviz.draw.cfg.card_shapes import card_shapes
from mirviz.draw.layout import Rect
from mirviz.draw.marks import Marks
from mirviz.draw.overlays import marks_for
from mirviz.draw.picture import Hit, Key, Picture
from mirviz.draw.shapes import CHAR, LINE, Point, Shape, curved_arrow
from mirviz.draw.viewpoint import Selection, Viewpoint
from mirviz.mir import Block, OperandKind
from mirviz.mir.printer import block_title

_BOW = 70.0
_MOST_ARROWS = 200


class Sheet(Picture):
    boxes: Mapping[int, Rect]
    cards: dict[int, Card]

    def __init__(self, viewpoint: Viewpoint, earlier: "Sheet | None", marks: Marks | None = None) -> None:
        """`earlier` lends its cards if they would come out the same, as they do when only the selection changed."""
        self.viewpoint = viewpoint
        self.marks = marks or marks_for(viewpoint)
        self.flow = flow(viewpoint.function)
        if earlier and earlier._measure == self._measure:
            self.cards = earlier.cards
        else:
            blocks, added = viewpoint.function.blocks, self.marks.added
            self.cards = {b.id: make_card(b, viewpoint, added, _remark(b.number, self.flow)) for b in blocks}

    @property
    def _measure(self) -> tuple[object, ...]:
        viewpoint = self.viewpoint
        return viewpoint.function, viewpoint.exact, viewpoint.listing, viewpoint.wrap, self.marks.added

    @property
    def room_for_arrows(self) -> float:
        return _BOW if self.marks.arrows else 0

    @cached_property
    def following(self) -> dict[int, Block]:
        blocks = self.viewpoint.function.blocks
        return {block.id: after for block, after in zip(blocks, blocks[1:], strict=False)}

    @cached_property
    def _corners(self) -> tuple[list[int], NDArray[np.float64]]:
        corners = np.array(list(self.boxes.values()), dtype=float).reshape(-1, 4)
        corners[:, 2:] += corners[:, :2]
        return list(self.boxes), corners

    def blocks_in(self, area: Rect) -> list[int]:
        identities, corners = self._corners
        return [identities[index] for index in np.flatnonzero(touching(corners, area)).tolist()]

    def card_shapes(self, area: Rect, scale: float) -> Iterator[Shape]:
        in_loops = self.flow.innermost_loop
        for identity in self.blocks_in(area):
            card = self.cards[identity]
            yield from card_shapes(card, self.boxes[identity], area, scale, self.marks, card.block.number in in_loops)

    def arrow_shapes(self, scale: float) -> Iterator[Shape]:
        """Arrows leave and enter at the right of the cards, where they cover no code of their own rows."""
        for each in self.marks.arrows[:_MOST_ARROWS]:
            start, end = self._right_of(each.start), self._right_of(each.end)
            if start and end:
                side = max(start[0], end[0]) + min(22 + abs(end[1] - start[1]) / 6, _BOW)
                thickness = max(1.5, 1.2 / scale)
                yield from curved_arrow(
                    start, (side, start[1]), (side, end[1]), end, each.colour, thickness, each.dashed
                )

    def _right_of(self, identity: int) -> Point | None:
        rect = self.locate(Selection(block=identity) if identity in self.cards else Selection(instruction=identity))
        return rect and (rect.x + rect.width, rect.y + LINE / 2)

    def locate(self, selection: Selection) -> Rect | None:
        home = selection.block
        if selection.instruction is not None:
            for function in filter(None, (self.viewpoint.function, self.viewpoint.before)):
                if site := function.find(selection.instruction):
                    home = function.by_number[site.at.block].id
                    break
        if home is None or home not in self.boxes:
            return None
        card, box = self.cards[home], self.boxes[home]
        index = None if selection.instruction is None else card.row_of(selection.instruction)
        if index is None:
            return box
        return Rect(box.x, box.y + card.tops[index], box.width, card.tops[index + 1] - card.tops[index])

    def hit(self, x: float, y: float) -> Hit | None:
        for identity in self.blocks_in(Rect(x, y, 0, 0)):
            card, box = self.cards[identity], self.boxes[identity]
            rows = card.rows_between(y - box.y, y - box.y)
            row = card.rows[rows[0]] if rows and y - box.y < card.tops[-1] else None
            if row is None or row.id is None:
                return Hit(
                    Selection(identity), "\n".join((block_title(card.block), *self.marks.tips.get(identity, ())))
                )
            tips = self.marks.tips.get(row.id, ())
            if row.instruction is None:
                return Hit(Selection(identity, row.id), "\n".join(tips))
            line = row.lines[min(int((y - box.y - card.tops[rows[0]]) // LINE), len(row.lines) - 1)]
            column, index = (x - box.x - card.indent) / CHAR, None
            for span in line:
                if 0 <= column < len(span.text):
                    index = span.operand
                column -= len(span.text)
            operand = None if index is None else row.instruction.operands[index]
            place = "removed" if row.position is None else f"{card.block.name}:{row.position}"
            tip = "\n".join((f"{place}  {row.instruction.text}", *tips))
            if operand and (operand.is_register or operand.kind is OperandKind.STACK):
                step = self.viewpoint.index - (row.position is None)  # a ghost speaks in the names of the step before
                return Hit(Selection(identity, row.id, index, operand.name, step), tip)
            return Hit(Selection(identity, row.id), tip)
        return None

    @property
    def legend(self) -> Sequence[Key]:
        return self.marks.legend


def touching(corners: NDArray[np.float64], area: Rect) -> NDArray[np.bool_]:
    """Which of the rectangles, given as left, top, right and bottom, meet the area."""
    left, top, right, bottom = corners.T
    meets: NDArray[np.bool_] = (
        (left <= area.x + area.width) & (right >= area.x) & (top <= area.y + area.height) & (bottom >= area.y)
    )
    return meets


def _remark(number: int, shape: Flow) -> str:
    if number not in shape.reachable:
        return "unreachable"
    if loop := shape.innermost_loop.get(number):
        depth = f", depth {loop.depth}" if loop.depth > 1 else ""
        return f"loop header{depth}" if loop.header == number else f"loop bb.{loop.header}"
    return "entry" if number == shape.entry else ""
