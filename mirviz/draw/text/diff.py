"""Two steps' text side by side. What differs is marked by operand, and long stretches that do not are folded away."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from itertools import groupby, zip_longest
from typing import NamedTuple

from mirviz.draw.overlays.changes import ADDED, CHANGED, MOVED, REMOVED
from mirviz.draw.picture import Drawing, Hit, LegendKey
from mirviz.draw.shapes import CHAR, LINE, Box, Span, Spans, label
from mirviz.draw.syntax import instruction_lines, is_hidden, wrap
from mirviz.draw.text.rows import Rows, folded_row, lines_at
from mirviz.layout import Rect
from mirviz.mir import Block, Function, Site
from mirviz.mir.analyses import per_function
from mirviz.timeline.compare.diff import BlockDiff, DiffRow, RowKind, function_diff
from mirviz.timeline.infer.block_changes import block_attributes
from mirviz.timeline.infer.header_diff import EntryDiff
from mirviz.view.viewpoint import Selection, Viewpoint
from mirviz.wording import counted

RESPELLED = LegendKey("flags, classes or numbering", "live", mark="≈")
_KEYS = {
    RowKind.CHANGED: CHANGED,
    RowKind.ADDED: ADDED,
    RowKind.REMOVED: REMOVED,
    RowKind.MOVED_IN: MOVED,
    RowKind.MOVED_OUT: LegendKey("moved away", MOVED.colour, mark="↗"),
}
_CONTEXT = 2
_LONGEST_VALUE = 4000
#: A line's position and its sign stand left of it.
_SIGN, _CODE = 5.5 * CHAR, 7.5 * CHAR


class DiffLine(NamedTuple):
    #: The block that the line is in, or the header entry that it shows.
    block: BlockDiff | EntryDiff
    #: None for a block's title and for a header entry.
    row: DiffRow | None
    #: None if it is the same on both sides.
    key: LegendKey | None

    @property
    def subject(self) -> int | None:
        if isinstance(self.block, EntryDiff):
            return None
        either = (self.row.after or self.row.before) if self.row else (self.block.after or self.block.before)
        assert either
        return either.id


class Fold(NamedTuple):
    """Lines that are the same on both sides, by their indexes."""

    start: int
    stop: int


class TextDiff(Rows):
    def __init__(self, viewpoint: Viewpoint, steps: tuple[int, int], unfolded: Set[int] = frozenset()) -> None:
        """`steps` are the earlier and the later. `unfolded` holds the starts of the folds that were opened."""
        self.viewpoint, self.steps = viewpoint, steps
        before, after = (viewpoint.steps[index].function for index in steps)
        self._functions = before, after
        self.lines = _lines(before, after, viewpoint.exact)
        subject = viewpoint.selection.id
        chosen = [index for index, line in enumerate(self.lines) if subject is not None and line.subject == subject]
        self._chosen = [self.lines[index] for index in chosen]
        self.items: list[DiffLine | Fold] = []
        for item in _folded(before, after, viewpoint.exact):
            if not isinstance(item, Fold):
                self.items.append(item)
            elif any(item.start <= start < item.stop for start in unfolded):
                self.items += self.lines[item.start : item.stop]
            elif chosen and item.start <= (index := chosen[0]) < item.stop:  # what is chosen always shows
                parts = (Fold(item.start, index), self.lines[index], Fold(index + 1, item.stop))
                self.items += [part for part in parts if not isinstance(part, Fold) or part.start < part.stop]
            else:
                self.items.append(item)

    def __len__(self) -> int:
        return len(self.items)

    @property
    def differences(self) -> list[DiffLine]:
        return [line for line in self.lines if line.key and not (line.row and line.row.kind is RowKind.MOVED_OUT)]

    def first_difference(self) -> int | None:
        return next((index for index, item in enumerate(self.items) if isinstance(item, DiffLine) and item.key), None)

    def chosen_rows(self) -> list[int]:
        """Return the indexes of the rows that show the selection. A moved line has two."""
        chosen = set(map(id, self._chosen))
        return [index for index, item in enumerate(self.items) if id(item) in chosen] if chosen else []

    def selection_of(self, line: DiffLine) -> Selection:
        if isinstance(line.block, EntryDiff):
            return Selection()
        block = line.block.after or line.block.before
        assert block
        return Selection(block.id, line.subject if line.row else None)

    def text(self) -> str:
        """Return the visible rows as a unified diff, in exact MIR."""
        return "".join(f"{text}\n" for item in self.items for text in _plain(item))

    def row(self, index: int, width: float) -> Drawing:
        item, half = self.items[index], width / 2
        if isinstance(item, Fold):
            same = item.stop - item.start
            return folded_row(f"{counted(same, 'line')} the same", width, Hit(item, "Click to show them"))
        room = int((half - _CODE) / CHAR) - 2
        texts = [self._text(item, side, room) for side in (0, 1)]
        drawing = Drawing(width, max(map(len, texts)) * LINE)
        for side, lines in enumerate(texts):
            self._draw_half(drawing, item, side, lines)
        drawing.parts.append(Box(half, 0, 1, drawing.height, "border/60"))
        if any(item is line for line in self._chosen):
            drawing.parts.append(Box(1, 0.5, width - 2, drawing.height - 1, None, "chosen", 1.2, 2))
        return drawing

    def _text(self, line: DiffLine, side: int, room: int) -> tuple[Spans, ...]:
        if line.row is None:
            title = _title(line, side)
            return wrap(title, room)[0] if title else ()
        site, marked = _side(line.row, side)
        function = self._functions[side]
        exact, hide_classes = self.viewpoint.exact, self.viewpoint.state.hide_classes
        return instruction_lines(site.instruction, function, exact, room, marked, hide_classes)[0] if site else ()

    def _draw_half(self, drawing: Drawing, line: DiffLine, side: int, lines: Sequence[Spans]) -> None:
        left, width, key = side * drawing.width / 2, drawing.width / 2, line.key
        fill = "page" if not lines else f"{key.colour}/12" if key else None if line.row else "header"
        if fill:
            drawing.parts.append(Box(left, 0, width, drawing.height, fill))
        if not lines:
            return
        site, marked = _side(line.row, side) if line.row else (None, frozenset())
        selection = self.selection_of(line)
        tip = "\n".join(filter(None, (site and f"{site.at}  {site.instruction.text}", key and key.meaning)))
        drawing.targets.append((Rect(left, 0, width, drawing.height), Hit(selection, tip)))
        if key:
            drawing.parts.append(label(left + _SIGN, 0, key.mark, key.colour, bold=True))
        if site:
            drawing.parts.append(label(left, 0, f"{site.at.position:>5}", "faint"))
            for rect, index in _operand_boxes(left + _CODE, lines):
                operand = site.instruction.operands[index]
                if index in marked:
                    drawing.parts.append(Box(*rect, f"{(RESPELLED if key is RESPELLED else CHANGED).colour}/34"))
                if operand.holds_value:
                    value = replace(selection, operand=index, value=operand.name, step=self.steps[side])
                    drawing.targets.append((rect, Hit(value, tip)))
        drawing.parts += lines_at(left + _CODE, lines)


@per_function
def _lines(before: Function, after: Function, exact: bool) -> list[DiffLine]:
    """Return the lines of the diff. Compact text leaves out debug lines and ignores flags."""
    if before is after:
        return []
    found = function_diff(before, after)
    lines = [
        DiffLine(e, None, CHANGED if e.before and e.after else REMOVED if e.before else ADDED) for e in found.entries
    ]
    for block in found.blocks:
        lines.append(DiffLine(block, None, _block_key(block, exact)))
        for row in block.rows:
            site, key = row.after or row.before, _KEYS.get(row.kind)
            assert site
            if exact and not key and row.before and row.before.instruction.text != site.instruction.text:
                lines.append(DiffLine(block, _respelled(row.before, site), RESPELLED))
            elif exact or not (site.instruction.is_debug if key else is_hidden(site.instruction)):
                lines.append(DiffLine(block, row, key))
    return lines


@per_function
def _folded(before: Function, after: Function, exact: bool) -> list[DiffLine | Fold]:
    """Fold the unchanged lines, except for the block's title and a few lines around each difference."""
    lines, title = _lines(before, after, exact), 0
    kept: set[int] = set()
    for index, line in enumerate(lines):
        title = index if line.row is None else title
        if line.key:
            near = range(max(index - _CONTEXT, title), min(index + _CONTEXT + 1, len(lines))) if line.row else ()
            kept.update((title, *(each for each in near if lines[each].block is line.block)))
    items: list[DiffLine | Fold] = []
    for shown, run in groupby(range(len(lines)), kept.__contains__):
        indexes = list(run)
        start, stop = indexes[0], indexes[-1] + 1
        items += lines[start:stop] if shown or len(indexes) == 1 else [Fold(start, stop)]
    return items


def _block_key(block: BlockDiff, exact: bool) -> LegendKey | None:
    old, new = block.before, block.after
    if not old or not new:
        return REMOVED if old else ADDED
    if block.block_changed:
        return MOVED if block.moved else CHANGED
    return RESPELLED if exact and (old.number, old.live_ins) != (new.number, new.live_ins) else None


def _respelled(before: Site, after: Site) -> DiffRow:
    pairs = enumerate(zip_longest(*([operand.text for operand in s.instruction.operands] for s in (before, after))))
    marked = frozenset(index for index, (old, new) in pairs if old != new)
    return DiffRow(RowKind.SAME, before, after, marked, marked)


def _side(row: DiffRow, side: int) -> tuple[Site | None, frozenset[int]]:
    """Return one side's instruction and differing operands. A moved line has one side in each of its two rows."""
    if row.kind is (RowKind.MOVED_OUT if side else RowKind.MOVED_IN):
        return None, frozenset()
    return (row.after, row.after_marks) if side else (row.before, row.before_marks)


def _title(line: DiffLine, side: int) -> Spans:
    """Return a header entry, or a block's name with its attributes and successors."""
    block = line.block.after if side else line.block.before
    if not isinstance(block, Block):
        return (Span(block.name, bold=True), Span(f": {block.value[:_LONGEST_VALUE]}")) if block else ()
    attributes = ", ".join(block_attributes(block))
    successors = ", ".join(f"bb.{number}" for number in block.successors)
    rest = f" ({attributes})" * bool(attributes) + f" → {successors}" * bool(successors)
    rest += f"  liveins: {', '.join(block.live_ins)}" * (line.key is RESPELLED)
    return Span(block.name, bold=True), Span(rest, "muted")


def _operand_boxes(left: float, lines: Sequence[Spans]) -> Iterator[tuple[Rect, int]]:
    for number, line in enumerate(lines):
        x = left
        for index, spans in groupby(line, lambda span: span.operand):
            width = sum(len(span.text) for span in spans) * CHAR
            if index is not None:
                yield Rect(x, number * LINE, width, LINE), index
            x += width


def _plain(item: DiffLine | Fold) -> Iterator[str]:
    if isinstance(item, Fold):
        yield "@@"
        return
    for side, sign in enumerate("-+"):
        site = _side(item.row, side)[0] if item.row else None
        text = "" if item.row else "".join(span.text for span in _title(item, side))
        if (site or text) and (item.key or side):
            yield f"{sign if item.key else ' '}{'  ' + site.instruction.text if site else text}"
