"""Wrap a chart of live ranges that is too long for a figure's width into bands, one under another.

Each band has only the values that are live in it. If not all bands fit the height, the picture says what it shows.
"""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import chain
from math import ceil

from mirviz.draw.picture import LegendKey, Picture
from mirviz.draw.ranges.chart import LiveRangeChart
from mirviz.draw.ranges.step_ranges import ranges_in_view
from mirviz.draw.shapes import LINE, SMALL, Shape, label, shifted, text_width
from mirviz.layout import Rect
from mirviz.mir.three_address.printer import as_written
from mirviz.view.viewpoint import Selection, Viewpoint

_GAP = 8.0
_FEWEST_ROWS, _MOST_BANDS = 16, 40
#: Rows that are kept in hand, since a band's own names may take more room than the whole chart's.
_SPARE = 2
#: A chart shrinks to this scale, at which its names are 6 pt, before any of it is left out.
_LEAST_SCALE = 0.85


def banded(whole: LiveRangeChart, viewpoint: Viewpoint) -> Picture:
    """Return the chart itself if it fits, and else its bands. Shorter bands have fewer values, and so are less tall."""
    is_short = len(whole.span) <= max(whole.most_rows, _FEWEST_ROWS)
    rows = min(len(whole.span), max(whole.most_rows - _SPARE, _FEWEST_ROWS))
    uncut = whole if is_short else BandedChart(whole, viewpoint, rows, viewpoint.max_height / _LEAST_SCALE)
    if uncut.height * _LEAST_SCALE <= viewpoint.max_height and (isinstance(uncut, LiveRangeChart) or uncut.is_whole):
        return uncut
    best: Picture = whole if is_short else BandedChart(whole, viewpoint, rows, viewpoint.max_height)
    while best.height > viewpoint.max_height and (rows := rows * 2 // 3) >= _FEWEST_ROWS:
        shorter = BandedChart(whole, viewpoint, rows, viewpoint.max_height)
        best = shorter if shorter.height < best.height - 2 * LINE else best
    return best


class BandedChart(Picture):
    def __init__(self, whole: LiveRangeChart, viewpoint: Viewpoint, most_rows: int, max_height: float) -> None:
        spans = _cut(whole.span, whole.starts, most_rows)
        longest, focus = max(map(len, spans)), _focus(whole, viewpoint)
        first = next(number for number, span in enumerate(spans) if focus in span)
        charts: dict[int, LiveRangeChart] = {}
        height = 0.0
        for number in chain(range(first, len(spans)), range(first - 1, -1, -1)):
            chart = LiveRangeChart(viewpoint, spans[number], longest)
            height += chart.height + _GAP
            if charts and (height + LINE > max_height or len(charts) == _MOST_BANDS):
                break
            charts[number] = chart
        #: Each band with its top.
        self._bands: list[tuple[LiveRangeChart, float]] = []
        self.width, self.height = max(chart.width for chart in charts.values()), 0.0
        for _, chart in sorted(charts.items()):
            self._bands.append((chart, self.height))
            self.height += chart.height + _GAP
        self._remark: list[Shape] = []
        self.is_whole = len(charts) == len(spans)
        if not self.is_whole:
            ends = map(ranges_in_view(viewpoint).ranges.at, (spans[min(charts)][0], spans[max(charts)][-1]))
            start, end = (str(at) if at.position >= 0 else f"bb.{at.block}" for at in ends)
            text = as_written(f"Only {start} to {end} is shown.", viewpoint.function)
            for line in textwrap.wrap(text, int(self.width / text_width("x", SMALL))):
                self._remark.append(label(0, self.height - _GAP + 2, line, "muted", SMALL))
                self.height += LINE
        self.height -= _GAP

    def shapes(self, area: Rect, scale: float) -> Iterator[Shape]:
        for chart, top in self._bands:
            yield from (shifted(shape, 0, top) for shape in chart.all_shapes())
        yield from self._remark

    def places(self, selection: Selection) -> list[Rect]:
        return [place._replace(y=place.y + top) for chart, top in self._bands for place in chart.places(selection)]

    @property
    def legend(self) -> Sequence[LegendKey]:
        return list(dict.fromkeys(key for chart, _ in self._bands for key in chart.legend))


def _cut(span: range, starts: Sequence[int], most: int) -> list[range]:
    """Cut rows into as few bands as possible, of about one length, and between blocks where that costs no band."""
    bands, start = [], span.start
    while (count := ceil((span.stop - start) / most)) > 1:
        even = start + ceil((span.stop - start) / count)
        between = (row for row in starts if span.stop - (count - 1) * most <= row <= start + most)
        bands.append(range(start, start := min(between, key=lambda row: abs(row - even), default=even)))
    return [*bands, range(start, span.stop)]


def _focus(whole: LiveRangeChart, viewpoint: Viewpoint) -> int:
    """Return the row that matters most: the chosen one, or else that of the highest pressure."""
    if whole.cursor is not None:
        return whole.cursor
    banks = ranges_in_view(viewpoint).pressures.values()
    return max(whole.span, key=lambda row: sum(bank.by_row[row] for bank in banks))
