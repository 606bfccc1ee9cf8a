"""Live ranges as a chart: the code runs left to right in layout order, under a strip of pressure for each bank."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import groupby
from math import inf

from mirviz.analysis.live_ranges import RangeMark
from mirviz.analysis.pressure import Pressure
from mirviz.draw.bare_names import bare_shapes
from mirviz.draw.caveats import caveat_keys
from mirviz.draw.picture import Hit, LegendKey, Picture
from mirviz.draw.ranges.step_ranges import (
    OVER,
    chosen_ranges,
    exceeds_limit,
    mark_shape,
    pressure_text,
    ranges_in_view,
    segments_between,
)
from mirviz.draw.ranges.tracks import NAME_SIZE, Bar, Track, bars_in, tracks_of
from mirviz.draw.shapes import SMALL, Box, Shape, centred, label, text_width
from mirviz.draw.syntax import compact_text, value_colour
from mirviz.layout import Rect
from mirviz.mir.three_address.printer import as_written
from mirviz.semantics.accesses import is_slot
from mirviz.semantics.table_gaps import DependentAnswer
from mirviz.view.viewpoint import Selection, Viewpoint
from mirviz.wording import counted

_HEAD, _STRIP, _TRACK = 19.0, 26.0, 14.0
_ROOM, _NAMES, _RIGHT = 1250.0, 110.0, 50.0
_NAME_REACH = 1100.0
#: In a band that would be taller, values share their tracks.
_TALLEST_BAND = 440.0
#: On a narrow page, the margins give way to the bars.
_NARROW_NAMES, _NARROW_RIGHT, _NAMED_RIGHT = 72.0, 4.0, 32.0
#: The width of half a line in a figure: the least at which marks have their full size, and the least of all.
_ROOMY_TICK, _LEAST_TICK = 2.5, 1.4


def _drawn_limit(bank: Pressure) -> int:
    """Return the register limit to draw, or 0 if it is so far above the peak that it would flatten the strip."""
    return bank.available if bank.available and bank.available <= 2 * bank.highest else 0


class LiveRangeChart(Picture):
    def __init__(self, viewpoint: Viewpoint, band: range | None = None, band_rows: int = 0) -> None:
        """Chart the blocks that are shown, or one `band` of their rows at the scale of a band of `band_rows`."""
        self._viewpoint, self._step_ranges = viewpoint, ranges_in_view(viewpoint)
        self._ranges = self._step_ranges.ranges
        shown = [i for i, block in enumerate(viewpoint.function.blocks) if block.id in viewpoint.markup.only]
        #: The rows that it covers.
        self.span = band or range(*(self.starts[at] for at in ((shown[0], shown[-1] + 1) if shown else (0, -1))))
        self._scaled_rows = band_rows or len(self.span)
        room = viewpoint.max_width if viewpoint.max_width < inf else _ROOM
        banks = self._step_ranges.pressures.values()
        self._banks = [bank for bank in banks if any(bank.by_row[self.span.start : self.span.stop])]
        self._peaks = [max(bank.by_row[self.span.start : self.span.stop]) for bank in self._banks]
        self._chosen = chosen_ranges(viewpoint)
        self.top = _HEAD + _STRIP * len(self._banks) + 3
        tracks_for = partial(tracks_of, self._step_ranges, self.span)
        is_fitted = viewpoint.is_figure and viewpoint.max_width < inf
        is_tight = is_fitted and room - _NAMES - _RIGHT < 2 * _ROOMY_TICK * self._scaled_rows
        tick = self._tick_in(room - _NAMES - _RIGHT)
        tallest = min(viewpoint.max_height, _TALLEST_BAND if band else inf)
        fits = self.top + _TRACK * len(tracks_for(tick, False)) + 6 <= tallest
        titles = [track.title for track in tracks_for(tick, not fits)]
        names, right = (_NARROW_NAMES, _NARROW_RIGHT) if viewpoint.is_narrow or is_tight else (_NAMES, _RIGHT)
        right = right if all(titles) else _NAMED_RIGHT if is_fitted else _RIGHT
        peaks = [f"{bank.highest}, peak {pressure_text(bank, bank.highest)}" for bank in self._banks if viewpoint.block]
        #: The width of the column of names, and the height of the blocks and the pressure.
        self.left = max([names, *(text_width(text[:28], NAME_SIZE) + 16 for text in (*titles, *peaks))])
        self._tick = self._tick_in(room - (self.left if all(titles) or is_fitted else names) - right)
        self.tracks = tracks_for(self._tick, not fits)
        # On a shared track, a bar's name stands after its end.
        last = (track.bars[-1] for track in self.tracks if not track.title)
        ends = (self._x(bar.segments[-1].end) + text_width(bar.title, NAME_SIZE) + 8 for bar in last)
        self.width = max([self._x(2 * self.span.stop) + right, *ends])
        self._right = right
        self._caveats = caveat_keys(viewpoint.function, DependentAnswer.PRESSURE)
        self._keys = self._step_ranges.keys
        self.height = self.top + _TRACK * len(self.tracks) + 6

    @property
    def most_rows(self) -> int:
        """How many rows a figure of this width has room for."""
        return int((self._viewpoint.max_width - self.left - self._right) / (2 * _LEAST_TICK))

    def _tick_in(self, room: float) -> float:
        """Return the width of half a line. A chart that has to scroll anyway is not squeezed."""
        tick, viewpoint = min(17, room / (2 * self._scaled_rows)), self._viewpoint
        if viewpoint.is_figure:
            return max(_LEAST_TICK if viewpoint.max_width < inf else 5, tick)
        return tick if tick >= 2.5 else 5

    def _x(self, tick: float) -> float:
        return self.left + (tick - 2 * self.span.start) * self._tick

    def _extent(self, first: int, last: int) -> tuple[float, float]:
        """Return the left and the right of those of some rows that the chart covers."""
        return self._x(2 * max(first, self.span.start)), self._x(2 * min(last, self.span.stop))

    def _tick_at(self, x: float) -> float:
        return (x - self.left) / self._tick + 2 * self.span.start

    def _rows(self, area: Rect) -> range:
        first, last = (self._tick_at(x) // 2 for x in (area.x, area.x + area.width))
        return range(max(int(first) - 1, self.span.start), min(int(last) + 2, self.span.stop))

    def _tracks_in(self, area: Rect) -> range:
        first, last = (int((y - self.top) // _TRACK) for y in (area.y, area.y + area.height))
        return range(max(first, 0), min(last + 1, len(self.tracks)))

    def _blocks(self, rows: range) -> Iterator[tuple[int, int, int]]:
        """Yield each block in these rows: its layout index, its label's row, and the row past its last."""
        starts = self.starts
        for index in range(max(bisect_right(starts, rows.start) - 1, 0), bisect_right(starts, rows.stop - 1)):
            yield index, starts[index], starts[index + 1]

    @cached_property
    def starts(self) -> list[int]:
        """The first row of each block, and then the row past the last."""
        return [*self._ranges.label_rows.values(), self._ranges.row_count]

    @cached_property
    def cursor(self) -> int | None:
        """The row of the chosen instruction or block."""
        site, block = self._viewpoint.site, self._viewpoint.block
        row = self._ranges.row(site.at) if site else self._ranges.label_rows[block.number] if block else -1
        return row if row in self.span else None

    def shapes(self, area: Rect, scale: float) -> Iterator[Shape]:
        yield from bare_shapes(self._shapes(area, scale), self._viewpoint.function)

    def _shapes(self, area: Rect, scale: float) -> Iterator[Shape]:
        rows = self._rows(area)
        for index, first, last in self._blocks(rows):
            left, right = self._extent(first, last)
            yield Box(left, 0, right - left, self.height, "page" if index % 2 else "card")
        if self.cursor is not None:
            yield Box(self._x(2 * self.cursor), 0, 2 * self._tick, self.height, "chosen/16")
        # A name stands right of its bar, which may itself be out of view.
        wide = self._rows(area._replace(x=area.x - 200, width=area.width + 200))
        for index in self._tracks_in(area):
            track, y = self.tracks[index], self.top + (index + 0.5) * _TRACK
            for bar in bars_in(track, 2 * wide.start, 2 * wide.stop):
                yield from self._bar(bar, y, wide, not track.title, scale >= 0.45)
        yield from self.frame(area._replace(x=0, y=0, width=area.x + area.width, height=area.y + area.height), area)

    def frame(self, corner: Rect, area: Rect) -> Iterator[Shape]:
        """Draw the names and the heading for `area` at `corner`. The window keeps them in view while it scrolls."""
        x, y, rows = corner.x, corner.y, self._rows(area)
        if area.y < y + self.top:
            yield Box(area.x, y, min(area.width, self.width - area.x), self.top - 2, "card")
            for index, first, last in self._blocks(rows):
                yield from self._block_head(index, first, last, x, y)
            for number, bank in enumerate(self._banks):
                yield from self._strip(bank, rows, y + _HEAD + (number + 1) * _STRIP)
            if self.cursor is not None:
                yield Box(self._x(2 * self.cursor), y + _HEAD, 2 * self._tick, self.top - _HEAD - 2, None, "chosen")
        if area.x < x + self.left:
            yield Box(x, y, self.left - 2, self.height - y, "header")
            for index in self._tracks_in(area):
                track, top = self.tracks[index], self.top + index * _TRACK
                if top > y + self.top - 7 and (bar := self._named(track, x)):
                    is_chosen, more = bar.name in self._chosen, " …" * (bar is not track.bars[-1])
                    colour = "chosen" if is_chosen else "muted" if bar.lane else value_colour(bar.name)
                    yield label(
                        x + 8,
                        top,
                        bar.title[: int((self.left - 24) / text_width("x", NAME_SIZE)) + 2] + more,
                        colour,
                        NAME_SIZE,
                        is_chosen,
                    )
            for number, bank in enumerate(self._banks):
                peak = self._peaks[number]
                top, colour = y + _HEAD + number * _STRIP, OVER.colour if exceeds_limit(bank, peak) else "muted"
                fits = text_width(bank.group, SMALL) + 12 < self.left
                yield label(x + 8, top + 2, bank.group if fits else bank.group.split()[0], "ink", SMALL, True)
                here = "" if self.cursor is None else f"{bank.by_row[self.cursor]}, "
                yield label(x + 8, top + 13, f"{here}peak {pressure_text(bank, peak)}", colour, SMALL)

    def _named(self, track: Track, scrolled: float) -> Bar | None:
        """Return the bar whose name labels a track: on a shared track, the first that is in view."""
        first = self._tick_at(self.left + scrolled)
        return next(iter(track.bars if track.title else bars_in(track, first, first + _NAME_REACH / self._tick)), None)

    def _block_head(self, index: int, first: int, last: int, x: float, y: float) -> Iterator[Shape]:
        left, right = self._extent(first, last)
        yield Box(left + 1, y + 1, right - left - 2, _HEAD - 3, "header", radius=3)
        function, left = self._viewpoint.function, max(left, x + self.left)
        name = as_written(function.blocks[index].name, function)
        name = name if text_width(name, NAME_SIZE) + 4 <= right - left else str(function.blocks[index].number)
        if text_width(name, NAME_SIZE) + 2 <= right - left:
            yield label(left + 3, y + 2, name, "ink", NAME_SIZE, True)
        for row in range(first + 1, min(last, self.span.stop)) if self._tick >= 8 else ():
            if self._x(2 * row + 1) - 6 > left + 3 + text_width(name, NAME_SIZE):
                yield centred(self._x(2 * row + 1), y + 9, str(row - first - 1), "muted", SMALL)

    def _strip(self, bank: Pressure, rows: range, bottom: float) -> Iterator[Shape]:
        highest, limit = bank.highest, _drawn_limit(bank)
        unit, row = (_STRIP - 4) / max(highest, limit), rows.start
        middle = bottom - 6 - (limit * unit if limit * unit < 11 else 0)  # of the numbers, clear of the limit's line
        first, last = rows.start - (rows.start == self.span.start), rows.stop + (rows.stop == self.span.stop)
        for level, run in groupby(bank.by_row[rows.start : rows.stop]):
            count, colour = len(list(run)), OVER.colour if exceeds_limit(bank, level) else "live"
            is_whole = row > first and row + count < last
            yield Box(self._x(2 * row), bottom - level * unit, 2 * count * self._tick, level * unit, f"{colour}/40")
            if level and 2 * count * self._tick >= 20 and is_whole:
                yield centred(
                    self._x(2 * row + count), middle, f"{level}{OVER.mark * exceeds_limit(bank, level)}", "ink", SMALL
                )
            row += count
        if limit:
            yield Box(self._x(2 * rows.start), bottom - limit * unit, 2 * len(rows) * self._tick, 0.9, "ink")

    def _bar(self, bar: Bar, y: float, rows: range, is_named: bool, in_detail: bool) -> Iterator[Shape]:
        colour, half = "chosen" if bar.name in self._chosen else "live", 2 if bar.lane else 4.5
        first, last = 2 * rows.start, 2 * rows.stop
        start, end = max(bar.segments[0].start, first), min(bar.segments[-1].end, last)
        if bar.name[0] != "$" and len(bar.segments) > 1 and start < end:
            yield Box(self._x(start), y - 0.4, (end - start) * self._tick - 2, 0.9, f"{colour}/60")
        segments = segments_between(bar.segments, first, last)
        for start, end in segments:
            yield Box(self._x(start), y - half, (end - start) * self._tick - 1, 2 * half, f"{colour}/48", radius=2)
        if not in_detail:
            return
        for start, end in segments if bar.name[0] == "$" else ():
            if name := self._step_ranges.value_written(bar.name, start):
                reach = (start | 1) + (text_width(name, SMALL) + 12) / self._tick
                if reach <= end and not self._step_ranges.marks(bar.name, range(start // 2 + 1, int(reach) // 2 + 1)):
                    yield label(self._x(start | 1) + self._tick / 2 + 6, y - 6.6, name, "ink", SMALL)
        if is_named:
            yield label(self._x(bar.segments[-1].end) + 3, y - 6.8, bar.title, value_colour(bar.name), NAME_SIZE)
        fills = (RangeMark.DEF, RangeMark.SPILL if is_slot(bar.name) else RangeMark.RELOAD)
        for row, mark in () if bar.lane else self._step_ranges.marks(bar.name, rows):
            if here := segments_between(bar.segments, 2 * row, 2 * row + 2):
                writes = mark in fills or (mark is RangeMark.SPLIT and here[0].start > 2 * row)
                size = 1 if self._tick >= _ROOMY_TICK else 0.7
                yield mark_shape(mark, self._x(2 * row + 0.5 + writes), y, colour, size)

    def _track_at(self, y: float) -> Track | None:
        index = int((y - self.top) // _TRACK)
        return self.tracks[index] if 0 <= index < len(self.tracks) else None

    def hit_name(self, scrolled: float, y: float) -> Hit | None:
        bar = self._named(track, scrolled) if (track := self._track_at(y)) else None
        return bar and Hit(Selection(value=bar.name, step=self._viewpoint.index), self._about(bar))

    def hit(self, x: float, y: float) -> Hit | None:
        function, track, tick = self._viewpoint.function, self._track_at(y), self._tick_at(x)
        if x < self.left:
            return self.hit_name(0, y)
        if tick >= 2 * self.span.stop:
            return None
        at = self._ranges.at(int(tick // 2))
        site = function.site(at) if at.position >= 0 else None
        lines = [f"{at}  {compact_text(site.instruction, function)}" if site else f"bb.{at.block}"]
        lines += (f"{bank.group}: {pressure_text(bank, bank.by_row[int(tick // 2)])}" for bank in self._banks)
        bar = next(iter(bars_in(track, tick - 1, tick + 1)), None) if track else None
        chosen = Selection(
            function.by_number[at.block].id, site and site.id, None, bar and bar.name, self._viewpoint.index
        )
        return Hit(chosen, "\n".join([self._about(bar), *lines] if bar else lines))

    def _about(self, bar: Bar) -> str:
        whole = self._step_ranges.lanes(bar.name).get(bar.lane) or self._step_ranges.segments(bar.name)
        ends = (self._ranges.at(tick // 2) for tick in (whole[0].start, whole[-1].end - 1))
        start, end = (str(at) if at.position >= 0 else f"the start of bb.{at.block}" for at in ends)
        holes = f", with {counted(len(whole) - 1, 'hole')}" if whole[1:] else ""
        home = self._step_ranges.allocation.all_registers.get(bar.name) if self._step_ranges.allocation else None
        return f"{bar.title} is live from {start} to {end}{holes}" + (f"; it gets {home}" if home else "")

    def locate(self, selection: Selection) -> Rect | None:
        """Return the cursor's column at the chosen value's track. It has no height if no value is chosen."""
        bars = ((i, bar) for i, track in enumerate(self.tracks if self._chosen else ()) for bar in track.bars)
        index, bar = next(((i, bar) for i, bar in bars if bar.name in self._chosen), (0, None))
        row = bar.segments[0].start // 2 if bar and self.cursor is None else self.cursor
        if row is None:
            return None
        return Rect(self._x(2 * row), self.top + index * _TRACK, 2 * self._tick, _TRACK if bar else 0)

    def places(self, selection: Selection) -> list[Rect]:
        def stretch(start: int, end: int, top: float, height: float) -> list[Rect]:
            start, end = max(start, 2 * self.span.start), min(end, 2 * self.span.stop)
            return [Rect(self._x(start), top, (end - start) * self._tick, height)] if start < end else []

        function = self._viewpoint.function
        if selection.value is not None:
            return [  # on a shared track, with the name that follows the bar
                place._replace(width=place.width + (0 if track.title else text_width(bar.title, NAME_SIZE) + 4))
                for index, track in enumerate(self.tracks)
                for bar in track.bars
                if bar.name == selection.value and not bar.lane
                for place in stretch(bar.segments[0].start, bar.segments[-1].end, self.top + index * _TRACK + 4, 6)
            ]
        if selection.instruction is not None:
            row = self._ranges.row(site.at) if (site := function.find(selection.instruction)) else -1
            return stretch(2 * row, 2 * row + 2, _HEAD + 5, self.height - _HEAD - 12)
        own = (
            (first, last) for at, first, last in self._blocks(self.span) if function.blocks[at].id == selection.block
        )
        return [place for first, last in own for place in stretch(2 * first + 1, 2 * last - 1, 6, _HEAD - 10)]

    @property
    def legend(self) -> Sequence[LegendKey]:
        keys = [LegendKey("live", "live"), LegendKey("hole", "live", "text", "──"), *self._keys]
        keys += [LegendKey("registers available", "ink", "text", "──")] * any(map(_drawn_limit, self._banks))
        return self._caveats + keys + [OVER] * any(map(exceeds_limit, self._banks, self._peaks))
