"""Greedy's state after a decision: its queue, and a track for each register with the live ranges that are in it.

The tracks run along the code that greedy began with. Of a long function they show the stretch in which the decision's
subject is live, and only the registers of its class.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable
from itertools import accumulate
from math import inf

from mirviz.analysis.frame import register_file
from mirviz.analysis.live_ranges import ranges
from mirviz.draw.picture import Drawing, Hit, LegendKey
from mirviz.draw.shapes import SMALL, Box, label, text_width
from mirviz.layout import Rect
from mirviz.mir import OperandKind
from mirviz.mir.analyses import per_function
from mirviz.regalloc.greedy.positions import Segments, overlap
from mirviz.regalloc.greedy.record import GreedyRound, LiveInterval, QueueState
from mirviz.regalloc.greedy.sentences import STAGE_NAMES, weight_text
from mirviz.timeline.decisions import Decision, DecisionKind
from mirviz.view.chosen_decision import selection_of_value
from mirviz.view.viewpoint import Viewpoint
from mirviz.wording import name_order, shortened

_ROW, _TEXT = 13.0, 10.5
_NAMES, _TRACK_WIDTH, _LEAST_WIDTH = 52.0, 450.0, 220.0
#: The queue's columns, and its width.
_QUEUE_COLUMNS, _QUEUE_WIDTH = {"value": 0.0, "weight": 42.0, "stage": 100.0, "hint": 176.0}, 212.0
#: A function of up to this many lines is shown whole. Of a longer one, at least this many are.
_FEW_LINES = 140
#: Of so few blocks, those with room for their name are labelled. Of more, one now and then.
_FEW_BLOCKS = 16
#: The rows of the queue: where any height will do, and at least.
_QUEUE_ROWS, _LEAST_QUEUE_ROWS = 8, 4
#: Where the tracks are too high for the room, only some have a whole row, and the others are thin.
_LEAST_WHOLE_ROWS, _THIN_ROW = 6, 3.5
_SECOND_ROWS = {DecisionKind.EVICT: "evicted", DecisionKind.SPLIT: "pieces", DecisionKind.SPILL: "at uses"}


def register_tracks_picture(decision: Decision, state: QueueState, chosen: Collection[str], view: Viewpoint) -> Drawing:
    return _Tracks(decision, state, chosen, view).drawing


class _Tracks:
    def __init__(self, decision: Decision, state: QueueState, chosen: Collection[str], viewpoint: Viewpoint) -> None:
        self._decision, self._state, self._record = decision, state, state.record
        self._chosen, self._viewpoint = set(chosen), viewpoint
        self._subject = state.interval(decision.values[0]) if decision.values else None
        self._first, self._last = self._stretch()
        is_stacked = viewpoint.max_width < _NAMES + _LEAST_WIDTH + _QUEUE_WIDTH + 120
        room = viewpoint.max_width - _NAMES - 24 - _QUEUE_WIDTH * (not is_stacked)
        has_height = viewpoint.max_height < inf
        self._width = max(min(_TRACK_WIDTH * (1 + has_height), room), _LEAST_WIDTH)
        self._keys: dict[LegendKey, None] = {}
        self.drawing = Drawing()
        rows = _registers(self._record, self._subject.register_class if self._subject else "")
        top = 18 + 2 * _ROW + 6
        below = _ROW + 4 + is_stacked * (26 + (_LEAST_QUEUE_ROWS + 1) * _ROW)
        whole = self._most_relevant(rows, viewpoint.max_height - top - below)
        heights = [_ROW if register in whole else _THIN_ROW for register in rows]
        bottom = top + sum(heights) + _ROW + 2
        self._draw_blocks(bottom)
        self._draw_subjects(18)
        for register, y, height in zip(rows, accumulate(heights, initial=top), heights, strict=False):
            self._draw_track(register, y, height)
        self._draw_memory(top + sum(heights))
        right = _NAMES + self._width + 16
        if is_stacked:
            count = int((viewpoint.max_height - bottom - 26) / _ROW) - 1 if has_height else _QUEUE_ROWS
            self.drawing.width = right
            self.drawing.height = self._draw_queue(6, bottom + 8, max(count, _LEAST_QUEUE_ROWS))
        else:
            end = self._draw_queue(right, 0, max(int((bottom - 18) / _ROW) - 1, _QUEUE_ROWS))
            self.drawing.width, self.drawing.height = right + _QUEUE_WIDTH, max(bottom, end) + 2
        self.drawing.keys = list(self._keys)

    def _most_relevant(self, registers: list[str], room: float) -> Collection[str]:
        """Return the registers that get a whole row: those named, then those that no call denies the subject."""
        if len(registers) * _ROW <= room:
            return registers
        subject, widest = self._subject or LiveInterval(""), self._record.function.target.widest
        named = set(map(widest, (self._decision.register or "", *subject.hints[:2])))

        def rank(register: str) -> tuple[bool, bool, bool]:
            calls = tuple((call, call) for call in _fixed_uses(self._record)[register][1])
            return register not in named, overlap(calls, subject.segments), register not in self._state.tracks

        count = int((room - len(registers) * _THIN_ROW) / (_ROW - _THIN_ROW))
        return sorted(registers, key=rank)[: max(count, _LEAST_WHOLE_ROWS)]

    def _stretch(self) -> tuple[float, float]:
        """The ends move in steps, so that neighbouring decisions often leave the picture still."""
        lines = self._record.positions.starts[-1]
        if lines <= _FEW_LINES or not (self._subject and self._subject.segments):
            return 0, max(lines, 1)
        start, end = self._subject.segments[0][0], self._subject.segments[-1][1]
        step = _FEW_LINES // 4
        first = max(0, min((start - 4) // step * step, lines - 2 * step))
        return first, min(lines, max(-(-(end + 4) // step) * step, first + 2 * step))

    def _x(self, position: float) -> float:
        share = (min(max(position, self._first), self._last) - self._first) / (self._last - self._first)
        return _NAMES + share * self._width

    def _spans(self, segments: Iterable[tuple[float, float]]) -> list[tuple[float, float]]:
        """Return the left and right end of each segment in view. Those less than a pixel apart are joined."""
        spans: list[tuple[float, float]] = []
        for start, end in segments:
            if end >= self._first and start <= self._last:
                left = self._x(start)
                right = max(self._x(end), left + 1.2)
                if spans and left - spans[-1][1] < 1:
                    left, right = spans[-1][0], max(right, spans.pop()[1])
                spans.append((left, right))
        return spans

    def _draw_blocks(self, bottom: float) -> None:
        positions, parts = self._record.positions, self.drawing.parts
        shown = range(positions.block_index(self._first), positions.block_index(self._last - 0.5) + 1)
        free = 0.0
        for index in shown if positions.function.blocks else ():
            left, right = self._x(positions.starts[index]), self._x(positions.starts[index + 1])
            if index % 2 and len(shown) * 6 < self._width:
                parts.insert(0, Box(left, 2, right - left, bottom - 2, "header"))
            name = positions.function.blocks[index].name
            fits = len(shown) > _FEW_BLOCKS or text_width(name, 10) + 4 < right - left
            if fits and left >= free and left + text_width(name, 10) <= _NAMES + self._width + 12:
                parts += (Box(left, 3, 0.8, 12, "faint"), label(left + 3, 2, name, "muted", 10))
                free = left + text_width(name, 10) + (0 if len(shown) <= _FEW_BLOCKS else 24)

    def _draw_subjects(self, y: float) -> None:
        decision = self._decision
        if self._subject:
            self.drawing.parts.append(label(4, y, shortened(self._subject.value, 7), "ink", _TEXT, bold=True))
            self._draw_bar(self._subject, y, "changed/60", "ink")
            self._explain(LegendKey("this decision", "changed"))
        others = decision.unassigned if decision.kind is DecisionKind.EVICT else decision.created
        if others:
            self.drawing.parts.append(label(4, y + _ROW, _SECOND_ROWS.get(decision.kind, "at uses"), "muted", _TEXT))
        for number, interval in enumerate(filter(None, map(self._state.interval, others))):
            colour = "removed" if decision.kind is DecisionKind.EVICT else f"series-{(0, 2, 3, 7)[number % 4]}"
            self._draw_bar(interval, y + _ROW, f"{colour}/45", colour)

    def _draw_track(self, register: str, y: float, height: float) -> None:
        parts, target = self.drawing.parts, self._record.function.target
        is_named = bool(self._decision.register and target.overlap(register, self._decision.register))
        if height == _ROW:
            name = _row_names(self._record)[register]
            parts.append(label(4, y, shortened(name, 7), "ink" if is_named else "physical", _TEXT, bold=is_named))
        else:
            parts.append(Box(6, y + 1, 14, 1.2, "physical/50"))
            self.drawing.targets.append(
                (Rect(0, y, _NAMES + self._width, height), Hit(None, _row_names(self._record)[register]))
            )
        parts.append(Box(_NAMES, y + height / 2, self._width, 0.6, "border/70"))
        fixed, calls = _fixed_uses(self._record)[register]
        for left, right in self._spans(fixed):
            parts.append(Box(left, y + height * 0.2, right - left, height * 0.7, "faint/70"))
            self._explain(LegendKey("fixed use", "faint", "text", "■"))
        for interval in self._state.tracks.get(register, ()):
            if self._subject and interval.value == self._subject.value:
                self._draw_bar(interval, y, "changed/60", "ink", height)
            elif self._subject and overlap(interval.segments, self._subject.segments):
                self._draw_bar(interval, y, "virtual/40", "virtual", height)
                self._explain(LegendKey("interferes", "virtual"))
            else:
                self._draw_bar(interval, y, "live/25", "live/60", height)
                self._explain(LegendKey("assigned", "live"))
        in_view = calls[bisect_left(calls, self._first) : bisect_right(calls, self._last)]
        for left, right in self._spans((call, call) for call in in_view):
            parts.append(Box(left, y, right - left, height, "problem/70"))
            self._explain(LegendKey("overwritten by a call", "problem", "text", "|"))

    def _draw_memory(self, y: float) -> None:
        spilled = list(filter(None, map(self._state.interval, self._state.spilled)))
        self.drawing.parts.append(label(4, y, "spilled", "spill" if spilled else "faint", _TEXT))
        for left, right in self._spans(sorted(segment for each in spilled for segment in each.segments)):
            self.drawing.parts.append(Box(left, y + 4, right - left, _ROW - 8, "spill/50"))

    def _draw_bar(self, interval: LiveInterval, y: float, fill: str, stroke: str, height: float = _ROW) -> None:
        if not (spans := self._spans(interval.segments)):
            return
        parts = self.drawing.parts
        if self._is_chosen(interval.value):
            fill, stroke = "chosen/50", "chosen"
        hit = self._hit(interval)
        for left, right in spans:
            if height < _ROW:
                parts.append(Box(left, y + 0.5, right - left, height - 1, f"{stroke.partition('/')[0]}/55"))
                continue
            is_wide = right - left > 4
            parts.append(
                Box(left, y + 1.5, right - left, _ROW - 2, *((fill, stroke, 0.8, 2) if is_wide else (stroke,)))
            )
            self.drawing.targets.append((Rect(left - 1, y, right - left + 2, _ROW), hit))
        left, right = max(spans, key=lambda span: span[1] - span[0])
        texts = (f"{interval.value} {weight_text(interval.weight)}", interval.value)
        if text := next((text for text in texts if text_width(text, SMALL) + 4 < right - left), "") * (height == _ROW):
            parts.append(label(left + 2, y + 0.4, text, size=SMALL))

    def _draw_queue(self, x: float, y: float, rows: int) -> float:
        """Return where it ends."""
        queue, parts = self._state.queue, self.drawing.parts
        parts.append(
            label(x, y + 2, f"Queue: {len(queue):,}, next first" if queue else "Queue: empty", "ink", _TEXT, True)
        )
        parts += (label(x + left, y + 18, title, "muted", _TEXT) for title, left in _QUEUE_COLUMNS.items() if queue)
        y += 18 + _ROW
        shown = queue if len(queue) <= rows else queue[: rows - 1]
        for interval in shown:
            is_new = interval.value in (*self._decision.values, *self._decision.created)
            colour = "chosen" if self._is_chosen(interval.value) else "ink"
            stage = STAGE_NAMES[interval.stage] if interval.stage else "?"
            cells = (interval.value, weight_text(interval.weight), stage, next(iter(interval.hints), ""))
            if is_new:
                parts.append(Box(x - 3, y, _QUEUE_WIDTH, _ROW, "changed/25", radius=2))
            parts += (
                label(x + left, y, text, colour, _TEXT)
                for text, left in zip(cells, _QUEUE_COLUMNS.values(), strict=True)
                if text
            )
            self.drawing.targets.insert(0, (Rect(x, y, _QUEUE_WIDTH, _ROW), self._hit(interval)))
            y += _ROW
        if len(shown) < len(queue):
            parts.append(label(x, y, f"and {len(queue) - len(shown):,} more", "muted", _TEXT))
            y += _ROW
        return y

    def _is_chosen(self, value: str) -> bool:
        return not self._chosen.isdisjoint(self._record.ancestry(value))

    def _hit(self, interval: LiveInterval) -> Hit:
        value = interval.value
        facts = (
            f"part of {interval.original}" if interval.original else "",
            interval.register_class,
            f"weight {weight_text(interval.weight)}",
            f"stage: {STAGE_NAMES[interval.stage]}" if interval.stage else "",
            f"hints: {' '.join(interval.hints)}" if interval.hints else "",
        )
        return Hit(selection_of_value(value, self._viewpoint), f"{value}: {', '.join(filter(None, facts))}")

    def _explain(self, key: LegendKey) -> None:
        self._keys[key] = None


@per_function
def _row_names(record: GreedyRound) -> dict[str, str]:
    """Name each track by the widest part of it that is ever assigned: `$zmm0` is `$xmm0` in code without AVX."""
    target = record.function.target
    assigned = {register for decision in record.decisions for _, register in decision.assigned}
    by_width = sorted(assigned, key=lambda register: (len(target.subregisters(register)), register))
    return {target.widest(register): register for register in by_width}


@per_function
def _registers(record: GreedyRound, register_class: str) -> list[str]:
    """Return the registers of a class that this run ever assigns; without a class, all that it does."""
    target = record.function.target
    used = set(_row_names(record))
    if known := target.classes.get(register_class.lower()):
        used &= set(map(target.widest, known.members))
    order = {register: index for index, register in enumerate(register_file(record.function))}
    return sorted(used, key=lambda register: (order.get(register, len(order)), name_order(register)))


@per_function
def _fixed_uses(record: GreedyRound) -> dict[str, tuple[Segments, list[int]]]:
    """Return, for each register, where the code itself keeps a value in it and where a call clobbers it."""
    function, target = record.function, record.function.target
    found: dict[str, tuple[Segments, list[int]]] = {}
    calls = [
        (record.positions.of(site.at), mask.clobbered_units)
        for site in function.sites()
        for operand in site.instruction.of_kind(OperandKind.MASK)
        if (mask := target.mask(operand.text, function.triple))
    ]
    for register in _registers(record, ""):
        live = tuple((start // 2, (end - 1) // 2) for start, end in ranges(function).segments(register))
        units = target.units(register)
        found[register] = live, [position for position, clobbered in calls if clobbered & units == units]
    return found
