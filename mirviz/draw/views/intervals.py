"""The live intervals of linear-scan with its sweep line. Of a long function, the stretch around that line."""

from bisect import bisect_right
from collections.abc import Collection, Iterator
from functools import partial

from mirviz.draw.picture import Drawing, Hit, LegendKey
from mirviz.draw.shapes import SMALL, Box, Shape, centred, label, polyline, text_width
from mirviz.layout import Rect
from mirviz.mir.three_address.printer import as_written, shown_sentence
from mirviz.regalloc.linear_scan.state import ScanState, block_starts
from mirviz.view.chosen_decision import ChosenDecision, selection_of_value
from mirviz.view.viewpoint import Viewpoint

_MOST_POSITIONS = 140
#: All intervals are drawn if they are few. Of many, at least this many and the active ones.
_FEW, _LEAST_ROWS, _MOST_ROWS = 24, 13, 40
_WIDTH, _ROW, _TOP = 560.0, 19.0, 38.0
#: The room right of the bars, for each interval's register and state, and the least that is left for the bars.
_STATUS, _LEAST_WIDTH = 110.0, 120.0
_LONGEST = 22


def intervals_picture(now: ChosenDecision, chosen: Collection[str], viewpoint: Viewpoint) -> Drawing:
    state = now.state
    assert isinstance(state, ScanState)
    first, last = _stretch(state)
    shown = partial(shown_sentence, function=state.function)
    active = set(state.active)
    values = _rows(state, first, last, {*now.decision.values[:4], *chosen}, active, viewpoint.max_height)
    left = 22 + text_width("m" * min(max(map(len, values), default=0), _LONGEST))
    width = max(min(_WIDTH, viewpoint.max_width - left - _STATUS), _LEAST_WIDTH)
    unit, bottom = width / max(last - first, 1), _TOP + len(values) * _ROW + 4

    def x_of(position: float) -> float:
        return left + (min(max(position, first), last) - first) * unit

    drawing = Drawing(left + width + _STATUS, bottom + 22, list(_ruler(state, first, last, left, unit, bottom)))
    for row, value in enumerate(values):
        y, (start, end) = _TOP + row * _ROW, state.intervals[value]
        register, spilled = state.registers.get(value), value in state.spilled
        colour = now.colours[register] if register else "spill" if spilled else None
        fill = f"{colour}/{55 if value in active else 20}" if colour else "card"
        stroke, thickness = ("ink", 2.2) if value in now.decision.values else (colour or "faint", 1.0)
        bar = Box(x_of(start), y + 2, max(x_of(end) - x_of(start), 3), _ROW - 5, fill, stroke, thickness, 3, spilled)
        status = (
            "✕ spilled"
            if spilled
            else f"{shown(register)} {'active' if value in active else 'ended'}"
            if register
            else ""
        )
        drawing.parts += [
            label(8, y, shown(value)[:_LONGEST], "chosen" if value in chosen else "ink", bold=value in chosen),
            bar,
            label(left + width + 10, y + 1, status, "spill" if spilled else "ink" if value in active else "faint", 11),
        ]
        if start < first:
            drawing.parts.append(label(bar.x + 3, y + 2, f"← {start}", size=10))
        if end >= last:
            drawing.parts.append(label(left + width - text_width(f"{end} →", 10) - 3, y + 2, f"{end} →", size=10))
        hit = Hit(selection_of_value(value, viewpoint), f"{shown(value)} lives from {start} to {end}")
        drawing.targets.append((Rect(0, y, drawing.width, _ROW), hit))
    sweep = x_of(state.position)
    drawing.parts += [
        polyline(((sweep, _TOP - 4), (sweep, bottom + 2)), "live", 2),
        centred(sweep, bottom + 10, f"▲ {state.position}", "live", 11, bold=True),
    ]
    if len(values) < len(state.intervals):
        heading = f"{len(values)} of {len(state.intervals):,} shown"
        drawing.parts.append(label(left + width + 4, 19, heading, "muted", 10))
    drawing.keys = [
        LegendKey("sweep line", "live", "text", "▲"),
        LegendKey("this decision", "ink", "box"),
        LegendKey("still to come", "faint", "box"),
        LegendKey("one colour, one register", "series-0", mark=shown_sentence("$r", viewpoint.function)),
        *([LegendKey("spilled", "spill", mark="✕")] if state.spilled else []),
    ]
    return drawing


def _stretch(state: ScanState) -> tuple[int, int]:
    """Return the positions to show. They move half a width at a time, so most decisions leave the picture still."""
    half = _MOST_POSITIONS // 2
    first = max(0, min(state.position // half * half - half // 2, state.positions - _MOST_POSITIONS))
    return first, min(first + _MOST_POSITIONS, state.positions)


def _rows(
    state: ScanState, first: int, last: int, wanted: Collection[str], active: Collection[str], height: float
) -> list[str]:
    intervals = state.intervals
    near = [value for value, (start, end) in intervals.items() if (start < last and end >= first) or value in wanted]
    near.sort(key=lambda value: (value not in wanted, value not in active, abs(intervals[value][0] - state.position)))
    rows = _FEW if len(intervals) <= _FEW else min(max(_LEAST_ROWS, len(active) + 4), _MOST_ROWS)
    shown = set(near[: int(min(rows, max((height - _TOP - 26) / _ROW, len(active) + 4)))])
    return [value for value in intervals if value in shown]


def _ruler(state: ScanState, first: int, last: int, left: float, unit: float, bottom: float) -> Iterator[Shape]:
    """Draw the blocks as bands, and a scale of the positions that the decisions name."""
    starts = block_starts(state.function)
    for index in range(bisect_right(starts, first) - 1, bisect_right(starts, last - 1)):
        start, end, block = max(starts[index], first), min(starts[index + 1], last), state.function.blocks[index]
        x, width, name = left + (start - first) * unit, (end - start) * unit, as_written(block.name, state.function)
        yield Box(x, 2, width, bottom - 2, "header" if index % 2 else "card")
        if text_width(name, 11) + 4 < width:
            yield label(x + 4, 3, name, "muted", 11, bold=True)
    every = next((step for step in (2, 4, 10, 20) if step * unit > 22), 50)
    for position in range(-(-first // every) * every, last, every):
        x = left + (position - first) * unit
        yield Box(x, _TOP - 4, 0.6, bottom - _TOP + 4, "border/60")
        yield centred(x, _TOP - 11, str(position), "faint", SMALL)
