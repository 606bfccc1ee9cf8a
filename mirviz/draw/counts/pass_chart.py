"""A chart of two runs' counts, pass by pass: one plot for each count, with a line for each run.

The runs often differ by far less than a pass changes both, so bars under each plot show the gap on its own scale.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mirviz.draw.picture import Drawing, Hit
from mirviz.draw.shapes import LINE, Box, Point, Shape, Span, Text, label, polyline, text_width
from mirviz.draw.text.rows import Rows
from mirviz.layout import Rect
from mirviz.timeline.compare.pass_counts import PassCounts
from mirviz.wording import cost_text

_TITLES = ("Instructions", "Copies", "Spills and reloads", "Cost of copies, spills and reloads")
_COLOURS = ("chosen", "changed")
_LEFT, _RIGHT, _PLOT_HEIGHT, _GAP_HEIGHT, _SMALL = 104.0, 16.0, 60.0, 42.0, 10.5


class ChartedPass(NamedTuple):
    #: What a click on it gives.
    row: int
    name: str
    counts: tuple[PassCounts, PassCounts]
    #: What is written above it, such as `first difference`.
    mark: str = ""


class PassChart(Rows):
    """The first row names the marked passes, and each later row is one plot."""

    def __init__(self, passes: Sequence[ChartedPass], current: int) -> None:
        self.passes = passes
        self._current = next((index for index, each in enumerate(passes) if each.row == current), 0)

    def __len__(self) -> int:
        return len(_TITLES) + 1

    def row(self, index: int, width: float) -> Drawing:
        pitch = (width - _LEFT - _RIGHT) / len(self.passes)
        return self._plot(index - 1, width, pitch) if index else self._marks(width, pitch)

    def _marks(self, width: float, pitch: float) -> Drawing:
        marked = [(index, each) for index, each in enumerate(self.passes) if each.mark]
        drawing = Drawing(width, 6 + len(marked) * LINE)
        for line, (index, each) in enumerate(marked):
            x, text = _LEFT + (index + 0.5) * pitch, f"{each.mark}: {each.name}"
            fits = x + 8 + text_width(text) < width
            drawing.parts.append(label(x + 6 if fits else x - 6 - text_width(text), 4 + line * LINE, text, "muted"))
            drawing.parts.append(polyline([(x, 6 + line * LINE), (x, 4 + (line + 1) * LINE)], "muted"))
        return drawing

    def _plot(self, count: int, width: float, pitch: float) -> Drawing:
        top = LINE + 8
        bottom = top + _PLOT_HEIGHT
        series = [[each.counts[side][count] for each in self.passes] for side in (0, 1)]
        least, most = min(map(min, series)), max(map(max, series))

        def height(value: float) -> float:
            return bottom - 3 - (_PLOT_HEIGHT - 6) * (value - least) / ((most - least) or 1)

        drawing = Drawing(width, bottom + _GAP_HEIGHT + 6)
        drawing.parts.append(Box(_LEFT, top, pitch * len(self.passes), _PLOT_HEIGHT, "page"))
        drawing.parts.append(Box(_LEFT + self._current * pitch, top, pitch, _PLOT_HEIGHT + _GAP_HEIGHT, "chosen/22"))
        for index, (each, a, b) in enumerate(zip(self.passes, *series, strict=True)):
            left = _LEFT + index * pitch
            if each.mark:
                drawing.parts.append(
                    polyline([(left + pitch / 2, top), (left + pitch / 2, bottom)], "faint", dashed=True)
                )
            tip = f"{each.name}\nA {_figure(a)}, B {_figure(b)}"
            drawing.targets.append((Rect(left, top, pitch, _PLOT_HEIGHT + _GAP_HEIGHT), Hit(each.row, tip)))
        for side, values in enumerate(series):
            points = list(_staircase(map(height, values), pitch))
            drawing.parts.append(polyline(points, _COLOURS[side], 1.7, dashed=bool(side)))
        for value in {least, most}:
            text = _figure(value)
            drawing.parts.append(label(_LEFT - 6 - text_width(text, _SMALL), height(value) - 8, text, "muted", _SMALL))
        drawing.parts += _gap_bars([b - a for a, b in zip(*series, strict=True)], bottom + _GAP_HEIGHT / 2, pitch)
        drawing.parts.append(self._heading(count, *(values[self._current] for values in series)))
        return drawing

    def _heading(self, count: int, a: float, b: float) -> Shape:
        change = f"  {'+' if b > a else '-'}{_figure(abs(b - a))}" * (a != b)
        spans = (
            Span(_TITLES[count], bold=True),
            Span(f" after {self.passes[self._current].name}:  ", "muted"),
            Span(f"── A {_figure(a)}   ", _COLOURS[0]),
            Span(f"- - B {_figure(b)}", _COLOURS[1]),
            Span(change, _gap_colour(a, b), bold=True),
        )
        return Text(_LEFT, 5, spans)


def _gap_bars(gaps: Sequence[float], middle: float, pitch: float) -> Iterator[Shape]:
    """Draw B's count less A's for each pass, upwards from `middle` where B has more."""
    widest = max(gaps, key=abs)
    yield Box(_LEFT, middle, pitch * len(gaps), 1, "border")
    for index, gap in enumerate(gaps):
        if length := gap and max(1.0, abs(gap / widest) * (_GAP_HEIGHT / 2 - 3)):
            yield Box(_LEFT + index * pitch + 1, middle - length * (gap > 0), pitch - 2, length, _gap_colour(0, gap))
    text = f"B-A ±{_figure(abs(widest))}" if widest else "B = A"
    yield label(_LEFT - 6 - text_width(text, _SMALL), middle - 7, text, "muted", _SMALL)


def _staircase(heights: Iterator[float], pitch: float) -> Iterator[Point]:
    for index, y in enumerate(heights):
        yield _LEFT + index * pitch, y
        yield _LEFT + (index + 1) * pitch, y


def _gap_colour(a: float, b: float) -> str:
    return "removed" if b > a else "added"


def _figure(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else f"{value:.3g}" if value >= 1e8 else cost_text(value)
