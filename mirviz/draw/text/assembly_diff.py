"""The assembly of two runs side by side, with long equal stretches folded away."""

from collections.abc import Sequence, Set

from mirviz.draw.overlays.changes import ADDED, CHANGED, REMOVED
from mirviz.draw.picture import Drawing, Hit
from mirviz.draw.shapes import CHAR, LINE, Box, label
from mirviz.draw.syntax import wrap
from mirviz.draw.text.assembly import assembly_spans
from mirviz.draw.text.rows import Rows, folded_row, lines_at
from mirviz.timeline.compare.assembly import AlignedLines, shown_rows
from mirviz.wording import counted

_CODE = 3 * CHAR


class AssemblyDiff(Rows):
    def __init__(self, rows: Sequence[AlignedLines], unfolded: Set[range] = frozenset()) -> None:
        """A click on a fold gives its range of rows, which `unfolded` takes."""
        self.items: list[AlignedLines | range] = []
        for is_shown, stretch in shown_rows(rows):
            is_open = is_shown or stretch in unfolded or len(stretch) in (1, len(rows))
            self.items += rows[stretch.start : stretch.stop] if is_open else [stretch]

    def __len__(self) -> int:
        return len(self.items)

    def row(self, index: int, width: float) -> Drawing:
        item, half = self.items[index], width / 2
        if isinstance(item, range):
            return folded_row(f"{counted(len(item), 'line')} the same", width, Hit(item, "Click to show them"))
        room = int((half - _CODE) / CHAR) - 2
        texts = [
            wrap(assembly_spans("  " * (not line.text.endswith(":")) + line.text), room)[0] if line else ()
            for line in item.lines
        ]
        drawing = Drawing(width, max(map(len, texts)) * LINE)
        key = CHANGED if all(item.lines) else REMOVED if item.lines[0] else ADDED
        for left, lines in zip((0, half), texts, strict=True):
            if item.differs:
                drawing.parts.append(Box(left, 0, half, drawing.height, f"{key.colour}/12" if lines else "page"))
                drawing.parts += [label(left + CHAR, 0, key.mark, key.colour, bold=True)] * bool(lines)
            drawing.parts += lines_at(left + _CODE, lines)
        drawing.parts.append(Box(half, 0, 1, drawing.height, "border/60"))
        return drawing
