"""A source file, with the number of instructions that each line has at the step in view."""

from collections.abc import Sequence
from typing import NamedTuple

from mirviz.draw.picture import Drawing, Hit
from mirviz.draw.shapes import Span
from mirviz.draw.text.rows import Rows, numbered_row, truncated
from mirviz.view.viewpoint import Viewpoint
from mirviz.wording import counted


class SourceLine(NamedTuple):
    """What a click on a line chooses."""

    file: str
    line: int
    #: The ids of its instructions, in layout order.
    instructions: Sequence[int]


class SourceText(Rows):
    def __init__(self, viewpoint: Viewpoint, file: str, chosen: int | None) -> None:
        self._file, self._chosen = file, chosen
        self._text = viewpoint.source.files.get(file)
        self.code: dict[int, list[int]] = {}
        for identity, place in viewpoint.source.places(viewpoint.function).items():
            if place.file == file:
                self.code.setdefault(place.line, []).append(identity)
        #: Of a file that was not found or is an excerpt, only the lines with code are listed.
        self.numbers: Sequence[int] = range(1, len(self._text) + 1) if self._text else sorted(self.code)
        if self._text and file in viewpoint.source.excerpts:
            self.numbers = [number for number, line in enumerate(self._text, 1) if line]

    def __len__(self) -> int:
        return len(self.numbers)

    def index_of(self, line: int | None) -> int | None:
        return self.numbers.index(line) if line is not None and line in self.numbers else None

    def row(self, index: int, width: float) -> Drawing:
        number = self.numbers[index]
        code = self.code.get(number, ())
        margin = Span(f"{number:>5} ", "faint"), Span(f"{f'● {len(code)}' if code else '':<6}", "live")
        text = Span(truncated(self._text[number - 1]) if self._text else "", "ink" if code else "muted")
        tip = f"{counted(len(code), 'instruction')} at this step" + ". Click for each in turn" * bool(code)
        fill = "chosen/16" if number == self._chosen else None
        return numbered_row(margin, (text,), width, fill, Hit(SourceLine(self._file, number, code), tip))
