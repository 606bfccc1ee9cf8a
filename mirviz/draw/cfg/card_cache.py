"""Cache the cards between pictures. A step changes few blocks, so most cards are reused."""

from collections.abc import Callable
from concurrent.futures import CancelledError

from mirviz.analysis.flow import Flow, flow
from mirviz.draw.cfg.card import Card, make_card, region_card, stub_card
from mirviz.draw.cfg.visible_graph import VisibleGraph
from mirviz.draw.marks import LayoutMarks
from mirviz.draw.shapes import Span
from mirviz.view.viewpoint import Viewpoint


class CardCache:
    def __init__(
        self,
        viewpoint: Viewpoint,
        visible: VisibleGraph,
        marks: LayoutMarks,
        earlier: "CardCache | None",
        is_wanted: Callable[[], bool] = lambda: True,
    ) -> None:
        """Raises `CancelledError` as soon as `is_wanted` returns False."""
        function, markup = viewpoint.function, viewpoint.markup
        look = (
            function.target,
            viewpoint.exact,
            viewpoint.state.hide_classes,
            viewpoint.listing,
            viewpoint.wrap,
            marks.gutters,
        )
        self._style: object = (look, markup.folded, markup.hidden, markup.labels)
        self._code, self._marks = (function, visible), marks
        #: The cards that no overlay added to, with their remarks.
        self._plain: dict[int, tuple[Card, Span]] = {}
        self.cards: dict[int, Card] = {}
        if earlier and earlier._style != self._style:
            earlier = None
        # Choosing another line changes at most a few marks.
        remarked = marks.differing_subjects(earlier._marks) if earlier and earlier._code == self._code else None
        if earlier and remarked == set():
            self.cards, self._plain = earlier.cards, earlier._plain
            return

        shape, spare, touched = flow(function), earlier._plain if earlier else {}, marks.subjects
        for node in visible.graph.nodes:
            if members := visible.members.get(node):
                blocks = [function.by_id[member] for member in members]
                is_loop = (loop := shape.innermost_loop.get(blocks[0].number)) and loop.header == blocks[0].number
                self.cards[node] = (
                    stub_card(blocks) if node < 0 else region_card(blocks, viewpoint, marks, bool(is_loop))
                )
                continue
            block = function.by_id[node]
            remark = _remark(block.number, shape)
            plain = node not in touched and touched.isdisjoint(block.ids) and not marks.gutters
            card, old_remark = spare.get(node, (None, None))
            if earlier and remarked and node not in remarked and remarked.isdisjoint(block.ids):
                card = earlier.cards[node]
            elif not (plain and card and remark == old_remark and (card.block is block or card.block == block)):
                if not is_wanted():
                    raise CancelledError
                card = make_card(block, viewpoint, marks, remark)
            self.cards[node] = card
            if plain:
                self._plain[node] = (card, remark)


def _remark(number: int, shape: Flow) -> Span:
    if number not in shape.reachable:
        return Span(" unreachable", "muted")
    if loop := shape.innermost_loop.get(number):
        depth = f", depth {loop.depth}" if loop.depth > 1 else ""
        return Span(f" loop header{depth}" if loop.header == number else f" loop bb.{loop.header}", "loop")
    return Span(" entry" if number == shape.entry else "", "muted")
