"""The picture of a function as a listing: frame objects, then the blocks in layout order with their slot indexes."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain

from mirviz.draw.bare_names import bare_spans
from mirviz.draw.cfg.code_picture import CodePicture
from mirviz.draw.marks import Gutter, RowPlace
from mirviz.draw.overlays import marks_for
from mirviz.draw.picture import Hit
from mirviz.draw.shapes import CHAR, LINE, Shape, Span, Spans, Text, label, text_width
from mirviz.layout import Rect
from mirviz.mir import Block, FrameObject
from mirviz.view.viewpoint import Selection, Viewpoint

_EDGE = 16.0
_GAP = 8.0


class ListingPicture(CodePicture):
    def __init__(self, viewpoint: Viewpoint, earlier: CodePicture | None = None) -> None:
        function = viewpoint.function
        marks = marks_for(viewpoint)
        numbers = (max(block.slot or 0, *filter(None, block.slots), len(block.ids)) for block in function.blocks)
        marks.layout.gutters.insert(0, _index_gutter(len(str(max(numbers, default=0))) + 1))
        for block in function.blocks:
            if block.slot is not None:
                marks.layout.badges[block.id].append(Span(f"{block.slot}B ", "faint"))
            if block.successors:
                marks.layout.footers[block.id].append(_successors(block))
        super().__init__(viewpoint, earlier, marks)

        self._frame = list(function.header.frame.values())
        self._frame_lines = [_describe(item) for item in self._frame]
        width = max(chain((card.width for card in self.cards.values()), map(text_width, self._frame_lines)), default=0)
        y = _EDGE + (len(self._frame) * LINE + _GAP if self._frame else 0)
        self.boxes = boxes = {}
        for identity, card in self.cards.items():
            if card.kind == "stub":
                continue
            boxes[identity] = Rect(_EDGE, y, width, card.height)
            y += card.height + _GAP
        self.width, self.height = width + 2 * _EDGE + self.room_for_arrows, y + _EDGE - _GAP

    def shapes(self, area: Rect, scale: float) -> Iterator[Shape]:
        for row, line in enumerate(self._frame_lines):
            if area.y - LINE <= _EDGE + row * LINE <= area.y + area.height:
                yield Text(_EDGE, _EDGE + row * LINE, bare_spans(line, self.viewpoint.function))
        yield from self.card_shapes(area, scale)
        yield from self.arrow_shapes(scale)

    def hit(self, x: float, y: float) -> Hit | None:
        if 0 <= (row := int((y - _EDGE) // LINE)) < len(self._frame):
            return Hit(Selection(value=self._frame[row].name, step=self.viewpoint.index))
        return super().hit(x, y)


@lru_cache
def _index_gutter(digits: int) -> Gutter:
    """Return a gutter that shows slot indexes where the block has them, and otherwise positions."""

    def draw(block: Block, left: float, top: float, bottom: float, rows: Sequence[RowPlace]) -> Iterator[Shape]:
        for row in rows:
            slot = block.slots[row.position] if block.slots else None
            text = f"{slot}B" if slot is not None else "" if block.slot is not None else str(row.position)
            yield label(left, row.top, text.rjust(digits), "faint")

    return Gutter(lambda block: (digits + 2) * CHAR, draw)


def _successors(block: Block) -> Spans:
    shares = [f" {chance:.0%}" if block.weights and len(block.weights) > 1 else "" for chance in block.probabilities]
    names = (f"bb.{number}{share}" for number, share in zip(block.successors, shares, strict=True))
    return (Span(f"→ {', '.join(names)}", "muted"),)


def _describe(item: FrameObject) -> Spans:
    facts = (
        "spill slot" if item.is_spill_slot else item.variable,
        item.size_text,
        f"align {item.alignment}" if item.alignment else "",
        f"at {item.offset:+}" if item.offset else "",
    )
    return Span(f"{item.name:<17}", "virtual"), Span(", ".join(filter(None, facts)), "muted")
