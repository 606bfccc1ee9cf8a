"""The base class of the graph and the listing: the cards of one step, their marks, and hit testing."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from mirviz.analysis.flow import flow
from mirviz.draw.cfg.arrows import ROOM, Corners, route_arrows
from mirviz.draw.cfg.card import Card, CardRow
from mirviz.draw.cfg.card_cache import CardCache
from mirviz.draw.cfg.card_shapes import BARS, BUNDLE, card_shapes
from mirviz.draw.cfg.overview_blocks import OverviewBlocks, intersecting
from mirviz.draw.cfg.visible_graph import visible_graph
from mirviz.draw.code_tips import opcode_tip, operand_tip
from mirviz.draw.marks import Arrow, Marks
from mirviz.draw.overlays import marks_for
from mirviz.draw.picture import Hit, LegendKey, Picture
from mirviz.draw.shapes import CHAR, LINE, Box, Point, Shape, arrow
from mirviz.layout import Rect
from mirviz.mir import Block
from mirviz.mir.printer import block_title
from mirviz.view.viewpoint import Selection, Viewpoint

_MOST_ARROWS = 100
_MOST_CARDS = 1200  # in view; past that each is a plain rectangle


class CodePicture(Picture):
    #: By node of the visible graph, as are the cards.
    boxes: Mapping[int, Rect]

    def __init__(
        self,
        viewpoint: Viewpoint,
        earlier: "CodePicture | None",
        marks: Marks | None = None,
        is_wanted: Callable[[], bool] = lambda: True,
    ) -> None:
        """Cards of the `earlier` picture are reused where they would be the same. `is_wanted` is for `CardCache`."""
        self.viewpoint = viewpoint
        self.marks = marks or marks_for(viewpoint)
        self.flow = flow(viewpoint.function)
        self.visible = visible_graph(viewpoint.function, viewpoint.markup)
        self.card_cache: CardCache = CardCache(
            viewpoint, self.visible, self.marks.layout, earlier.card_cache if earlier else None, is_wanted
        )
        self.cards = self.card_cache.cards
        for block, region in self.visible.region_of.items():
            if block in self.marks.flags:
                self.marks.flags.setdefault(region, self.marks.flags[block])

    def prepared(self) -> Self:
        """Compute what the first painting needs, so that the window's thread need not, and return the picture."""
        _ = self.overview, self._arrow_routes, self.flow.innermost_loop
        return self

    @property
    def room_for_arrows(self) -> float:
        return ROOM if self.marks.arrows else 0

    @cached_property
    def following(self) -> dict[int, Block]:
        return {block.id: after for block, after in pairwise(self.viewpoint.function.blocks)}

    @cached_property
    def corners(self) -> tuple[list[int], Corners]:
        """The nodes, and the left, top, right and bottom of each."""
        flat = np.fromiter((value for box in self.boxes.values() for value in box), float, 4 * len(self.boxes))
        corners = flat.reshape(-1, 4)
        corners[:, 2:] += corners[:, :2]
        return list(self.boxes), corners

    def blocks_in(self, area: Rect) -> list[int]:
        nodes, corners = self.corners
        return [nodes[index] for index in np.flatnonzero(intersecting(corners, area)).tolist()]

    def card_shapes(self, area: Rect, scale: float) -> Iterator[Shape]:
        nodes, in_loops = self.blocks_in(area), self.flow.innermost_loop
        if len(nodes) > _MOST_CARDS and scale < BARS:
            yield from self.overview.shapes(area, scale, scale)
            return
        for node in nodes:
            card = self.cards[node]
            yield from card_shapes(card, self.boxes[node], area, scale, self.marks, card.block.number in in_loops)

    @cached_property
    def overview(self) -> OverviewBlocks:
        return OverviewBlocks(self.cards, *self.corners, self.marks)

    @cached_property
    def _arrow_routes(self) -> list[tuple[Arrow, list[Point]]]:
        ends = (
            (each, self._right_of(each.start), self._right_of(each.end)) for each in self.marks.arrows[:_MOST_ARROWS]
        )
        shown = [(each, (start, end)) for each, start, end in ends if start and end]
        routes = route_arrows((pair for _, pair in shown), self.corners[1])
        return [(each, route) for (each, _), route in zip(shown, routes, strict=True)]

    def arrow_shapes(self, scale: float) -> Iterator[Shape]:
        for each, points in self._arrow_routes:
            yield from arrow(points, each.colour, max(1.5, 1.2 / scale), each.dashed)
            yield Box(points[0][0] - 2.5, points[0][1] - 2.5, 5, 5, each.colour, radius=2.5)

    def _right_of(self, identity: int) -> Point | None:
        is_block = identity in self.viewpoint.function.by_id
        rect = self.locate(Selection(block=identity) if is_block else Selection(instruction=identity))
        return rect and (rect.x + rect.width, rect.y + LINE / 2)

    def node_of(self, selection: Selection) -> int | None:
        """Return the node whose box holds the selection, or held it before the step."""
        home = selection.block
        if selection.instruction is not None:
            for function in filter(None, (self.viewpoint.function, self.viewpoint.before)):
                if (site := function.find(selection.instruction)) and (
                    block := function.by_number[site.at.block].id
                ) in self.viewpoint.function.by_id:
                    home = block
                    break
        node = None if home is None else self.visible.region_of.get(home, home)
        return node if node in self.boxes else None

    def locate(self, selection: Selection) -> Rect | None:
        if (home := self.node_of(selection)) is None:
            return None
        card, box = self.cards[home], self.boxes[home]
        index = None if selection.instruction is None else card.row_of(selection.instruction)
        if index is None:
            return box
        return Rect(box.x, box.y + card.tops[index], box.width, card.tops[index + 1] - card.tops[index])

    def hit(self, x: float, y: float) -> Hit | None:
        for node in reversed(self.blocks_in(Rect(x, y, 0, 0))):
            card, box = self.cards[node], self.boxes[node]
            rows = card.rows_between(y - box.y, y - box.y)
            if rows and y - box.y < card.tops[-1] and (row := card.row(rows[0])).id is not None:
                return self._hit_row(
                    card, row, (x - box.x - card.indent) / CHAR, (y - box.y - card.tops[rows[0]]) / LINE
                )
            return Hit(Selection(card.block.id), "\n".join((block_title(card.block), *self.marks.tips_on(node))))
        return None

    def _hit_row(self, card: Card, row: CardRow, column: float, line: float) -> Hit:
        assert row.id is not None
        tips = self.marks.tips_on(row.id)
        if row.instruction is None:
            return Hit(Selection(card.block.id, row.id), "\n".join(tips))
        index = None
        for span in row.lines[min(int(line), len(row.lines) - 1)]:
            if 0 <= column < len(span.text):
                index = span.operand
            column -= len(span.text)
        operand = None if index is None else row.instruction.operands[index]
        place = "removed" if row.position is None else f"{card.block.name}:{row.position}"
        badges = [badge.text.strip() for badge in self.marks.layout.badges.get(row.id, ())]
        effect = operand_tip(operand) if operand else opcode_tip(row.instruction, self.viewpoint.function)
        parts = (f"{place}  {row.instruction.text}", effect, *tips, "  ".join(badges) if badges[1:] else "")
        tip = "\n".join(filter(None, parts))
        is_renamed_ghost = row.position is None and row.instruction.is_ir
        if operand and operand.holds_value and not is_renamed_ghost:
            step = self.viewpoint.index - (row.position is None)  # a ghost speaks in the names of the step before
            return Hit(Selection(card.block.id, row.id, index, operand.name, step), tip)
        return Hit(Selection(card.block.id, row.id), tip)

    @property
    def legend(self) -> Sequence[LegendKey]:
        more = len(self.marks.arrows) - _MOST_ARROWS
        return [
            *self.marks.legend,
            *[BUNDLE] * any(card.block.bundled for card in self.cards.values()),
            *([LegendKey(f"{more:,} more arrows are not drawn", "muted", "text", "…")] * (more > 0)),
        ]
