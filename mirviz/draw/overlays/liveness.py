"""Liveness on the CFG: the sets at each block's ends, live ranges beside the code, and register pressure."""

from collections.abc import Iterator, Sequence

from mirviz.analysis.frame import named_registers, register_file
from mirviz.analysis.liveness import Live, liveness
from mirviz.analysis.pressure import Pressure
from mirviz.draw.bare_names import bare_spans
from mirviz.draw.marks import Gutter, Marks, RowPlace
from mirviz.draw.picture import LegendKey
from mirviz.draw.ranges.bars import RangeBars, RangeBarsWidth, bar_keys
from mirviz.draw.ranges.step_ranges import OVER, chosen_ranges, exceeds_limit, pressure_text, ranges_in_view
from mirviz.draw.shapes import LINE, Box, Shape, Span, Spans, label
from mirviz.draw.syntax import value_colour
from mirviz.mir import Block, Function
from mirviz.mir.analyses import per_function
from mirviz.mir.three_address.printer import shown_sentence
from mirviz.semantics.reserved import reserved
from mirviz.view.viewpoint import Viewpoint
from mirviz.wording import name_order

_MOST_LISTED, _MOST_BESIDE, _MOST_ANNOTATED = 24, 10, 1500
_PER_LINE = 60  # characters
_METER = 46.0


def live_names(function: Function, live: Live) -> list[str]:
    """Return the names of what is live. A physical register gets the narrowest name in the code that covers it."""
    target, names = function.target, []
    for row, aliases in _aliases(function).items():
        if units := target.units(row) & live.units:
            names.append(next((name for name in aliases if not units & ~target.units(name)), row))
    return [*sorted(live.values, key=name_order), *names, *sorted(live.slots, key=name_order)]


@per_function
def _aliases(function: Function) -> dict[str, list[str]]:
    target, named = function.target, named_registers(function)
    named = tuple(sorted(named, key=lambda name: target.units(name).bit_count()))
    rows = (row for row in register_file(function) if row not in reserved(function))
    found = {row: [name for name in named if target.overlap(name, row)] for row in rows}
    return {
        row: [name for name in names if not target.units(name) & ~target.units(row)]
        for row, names in found.items()
        if names
    }


def mark_live_sets(viewpoint: Viewpoint, marks: Marks) -> None:
    for identity, (entering, leaving) in _live_sets(viewpoint.function).items():
        marks.layout.notes[identity] += entering
        marks.layout.footers[identity] += leaving
    marks.add_key(LegendKey("live in", "live", "text", "in"))
    marks.add_key(LegendKey("live out", "live", "text", "out"))


@per_function
def _live_sets(function: Function) -> dict[int, tuple[list[Spans], list[Spans]]]:
    facts = liveness(function)
    return {
        block.id: (
            _set_lines("in ", function, facts.live_in(block.number)),
            _set_lines("out", function, facts.live_out(block.number)),
        )
        for block in function.blocks
    }


def _set_lines(title: str, function: Function, live: Live) -> list[Spans]:
    names = live_names(function, live)
    words = [Span(f" {name}", value_colour(name)) for name in names[:_MOST_LISTED]] or [Span(" nothing", "faint")]
    words += [Span(f" and {len(names) - _MOST_LISTED:,} more", "muted")] if names[_MOST_LISTED:] else []
    lines, length = [[Span(title, "live", True)]], 0
    for word in words:
        if length and length + len(word.text) > _PER_LINE:
            lines.append([Span(" " * len(title))])
            length = 0
        lines[-1].append(word)
        length += len(word.text)
    return [bare_spans(tuple(line), function) for line in lines]


def mark_live_after(viewpoint: Viewpoint, marks: Marks) -> None:
    """Write beside each instruction what is live after it. In a large function, only in the chosen block."""
    function, blocks = viewpoint.function, viewpoint.function.blocks
    if sum(len(block.ids) for block in blocks) > _MOST_ANNOTATED:
        blocks = tuple(block for block in [viewpoint.block] if block and len(block.ids) <= _MOST_ANNOTATED)
        text = f"live sets: only in a chosen block of up to {_MOST_ANNOTATED:,} lines"
        marks.add_key(LegendKey(text, "muted", "text", "·"))
    for identity, text in _live_after(function, tuple(block.number for block in blocks)).items():
        marks.layout.badges[identity].append(Span(text, "live"))
    marks.add_key(LegendKey("live after the instruction", "live", "text", "{}"))


@per_function
def _live_after(function: Function, blocks: tuple[int, ...]) -> dict[int, str]:
    found = {}
    for site, live in (pair for block in blocks for pair in liveness(function).backwards(block)):
        if not site.instruction.is_debug:
            names = live_names(function, live)
            more = f" +{len(names) - _MOST_BESIDE}" * (len(names) > _MOST_BESIDE)
            found[site.id] = shown_sentence(f"{{{', '.join(names[:_MOST_BESIDE])}{more}}}", function)
    return found


def mark_live_ranges(viewpoint: Viewpoint, marks: Marks) -> None:
    step_ranges = ranges_in_view(viewpoint)
    step_ranges.marks("", range(0))  # the first question is slow, and must not be left to the painting
    marks.layout.gutters.append(Gutter(RangeBarsWidth(step_ranges), RangeBars(step_ranges, chosen_ranges(viewpoint))))
    for key in (*bar_keys(step_ranges), *step_ranges.keys):
        marks.add_key(key)


def mark_pressure(viewpoint: Viewpoint, marks: Marks) -> None:
    function, banks = (
        viewpoint.function,
        [bank for bank in ranges_in_view(viewpoint).pressures.values() if bank.highest],
    )
    for bank in banks:
        marks.layout.gutters.append(Gutter(_meter(function, bank).width, _meter(function, bank).draw))
        meaning = f"{bank.group}: peak needed" + " / available" * (bank.available is not None)
        marks.add_key(LegendKey(meaning, "live", mark=pressure_text(bank, bank.highest)))
        for block in function.blocks:
            if not (level := _meter(function, bank).by_block[block.number]):
                continue
            is_high = exceeds_limit(bank, level)
            # With no limit beside it, a total needs its bank's name.
            name = f" {bank.group}" * (bank.available is None and len(banks) > 1)
            marks.layout.badges[block.id].append(
                Span(f"{pressure_text(bank, level)}{name} ", "spill" if is_high else "live", is_high)
            )
            marks.tips[block.id].append(f"{bank.group}: at most {pressure_text(bank, level)} registers needed")
            if is_high:
                marks.flags[block.id] = OVER.colour
                marks.add_key(OVER)
        if peak := bank.peak:
            colour = OVER.colour if exceeds_limit(bank, bank.highest) else "live"
            marks.layout.note(function.site(peak).id, f"peak: {pressure_text(bank, bank.highest)} {bank.group}", colour)
    if not banks:
        marks.add_key(LegendKey("no pressure: nothing of a known register class is live", "muted", "text", "·"))


class _Meter:
    """A gutter with a pressure bar for each instruction, and a line at the number of available registers."""

    def __init__(self, bank: Pressure) -> None:
        self._bank, self._highest, starts = bank, bank.highest, bank.ranges.label_rows
        self.by_block = {
            block.number: max(bank.by_row[starts[block.number] : starts[block.number] + len(block.ids) + 1])
            for block in bank.ranges.function.blocks
        }

    def width(self, block: Block) -> float:
        return _METER + 6 if self.by_block[block.number] else 0

    def draw(self, block: Block, left: float, top: float, bottom: float, rows: Sequence[RowPlace]) -> Iterator[Shape]:
        if not self.width(block):
            return
        bank, first = self._bank, self._bank.ranges.label_rows[block.number] + 1
        unit = _METER / max(self._highest, bank.available or 0)
        limit = (bank.available or 0) * unit
        start = left + 2 + (limit if limit < _METER / 2 else 0)  # of the numbers, clear of the line
        for row in rows:
            level = bank.by_row[first + row.position]
            colour, mark = (OVER.colour, OVER.mark) if exceeds_limit(bank, level) else ("live", "")
            yield Box(left, row.top + 1.5, _METER, LINE - 3, "live/7")
            yield Box(left, row.top + 1.5, level * unit, LINE - 3, f"{colour}/34")
            yield label(start, row.top + 1.5, f"{level}{mark}", "ink", 10, level == self._highest)
        if bank.available:
            yield Box(left + limit - 0.5, top + 3, 1, bottom - top - 6, "muted")


# The same meter each time, so that the graph is not laid out again when only the selection changes.
@per_function
def _meter(function: Function, bank: Pressure) -> _Meter:
    return _Meter(bank)
