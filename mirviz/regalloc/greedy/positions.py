"""Positions in the code that greedy began with, and LLVM's slot indexes for them.

A position counts the lines of that code: one for each block's label, and one for each instruction. An instruction that
the allocator inserts has a position between two lines.

LLVM numbers a new instruction halfway between its neighbours. Where no number is free, it renumbers those that follow,
so a printed index only has a meaning at the time of printing. `SlotIndexes` repeats each insertion to keep up.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping
from itertools import accumulate, pairwise

from mirviz.mir import At, Function

#: The positions from which and up to which a value is live, in order.
Segments = tuple[tuple[float, float], ...]

_SLOTS = 4
_SPACING = 16
_RENUMBERED_SPACING = 8
_LONGEST_GAP = 1000


class CodePositions:
    """Converts between positions and the blocks and instructions of a function."""

    def __init__(self, function: Function) -> None:
        self.function = function
        #: The position of each block's label, and then that of the function's end.
        self.starts = list(accumulate((len(block.ids) + 1 for block in function.blocks), initial=0))
        self._start_of = dict(zip((block.number for block in function.blocks), self.starts, strict=False))

    def of(self, at: At) -> int:
        return self._start_of[at.block] + 1 + at.position

    def block_index(self, position: float) -> int:
        """Return the place in layout order of the block that holds a position."""
        return min(max(bisect_right(self.starts, position), 1), len(self.function.blocks)) - 1

    def blocks(self, segments: Segments) -> list[int]:
        """Return the numbers of the blocks that the segments touch, in layout order."""
        spans = (
            range(self.block_index(start), self.block_index(max(start, end - 1e-6)) + 1) for start, end in segments
        )
        return [self.function.blocks[index].number for index in dict.fromkeys(i for span in spans for i in span)]


def overlap(one: Segments, other: Segments) -> bool:
    """Return whether two values are live at once. One may end at the instruction that defines the other."""
    i = j = 0
    while i < len(one) and j < len(other):
        if one[i][1] <= other[j][0]:
            i += 1
        elif other[j][1] <= one[i][0]:
            j += 1
        else:
            return True
    return False


def covers(segments: Segments, start: float, end: float) -> bool:
    """Return whether a value is live somewhere from `start` to `end`, both included."""
    index = bisect_left(segments, start, key=lambda segment: segment[1])
    return index < len(segments) and segments[index][0] <= end


def is_live_at(segments: Segments, position: float, is_def: bool) -> bool:
    """Return whether a value is the one that an instruction writes, or the one that it reads."""
    index = bisect_left(segments, position, key=lambda segment: segment[1])
    if is_def:
        return any(start <= position and (position < end or start == end) for start, end in segments[index : index + 2])
    return any(start < position for start, _ in segments[index : index + 1])


class SlotIndexes:
    """LLVM's list of slot indexes as it is now. `numbered` is its dump of the same code as `positions` has."""

    def __init__(self, numbered: Function, positions: CodePositions) -> None:
        entries = dict(_entries(numbered, positions))
        entries.setdefault(0, 0.0)
        entries[max(entries) + _SPACING] = float(positions.starts[-1])
        deleted = dict(_gaps(entries))
        #: The positions of deleted instructions. Their indexes stay in the list.
        self._deleted = set(deleted.values())
        self._numbers = sorted(entries | deleted)
        self._positions = sorted((entries | deleted).values())
        self._starts = {block.number: positions.starts[i] for i, block in enumerate(positions.function.blocks)}
        self._ends = dict(_terminators(positions))

    def position(self, number: int) -> float:
        return self._positions[self._find(number)]

    def number(self, position: float) -> int:
        return self._numbers[bisect_left(self._positions, position)]

    def delete(self, number: int) -> None:
        self._deleted.add(self.position(number))

    def insert_before(self, number: int, late: bool) -> float:
        """Insert an instruction before another. `late` puts it after the indexes of deleted ones between them."""
        return self._insert_at(self._find(number), late)

    def insert_after(self, number: int, late: bool) -> float:
        return self._insert_at(self._find(number) + 1, late)

    def insert_at_end(self, block: int, late: bool) -> float | None:
        """Insert an instruction before a block's terminators."""
        if block not in self._ends:
            return None
        return self._insert_at(bisect_left(self._positions, self._ends[block]), late)

    def insert_numbered(self, number: int, use: int | None = None) -> None:
        """Insert the instruction that LLVM has just given this number, before the one that now has the number `use`.

        The number may be halfway between two others, or else the first of a renumbering. The use tells which.
        """
        numbers, index = self._numbers, bisect_left(self._numbers, number)
        is_halfway = 0 < index < len(numbers) and _halfway(numbers[index - 1], numbers[index]) == number
        if numbers[max(index - 2, 0) : index] == [number - 2 * _SLOTS, number - _SLOTS]:
            later = (numbers[i] for i in range(index, len(numbers)) if self._positions[i] not in self._deleted)
            if not is_halfway or self._positions[index - 1] in self._deleted or use not in (None, next(later, use)):
                self._insert(index - 1)
                return
        self._insert(index) if is_halfway else self._find(number)

    def set_block_start(self, block: int, number: int) -> None:
        """Correct the list by a number that LLVM printed, in case an insertion left no line in the output."""
        if block not in self._starts:
            return
        numbers, index = self._numbers, bisect_left(self._positions, self._starts[block])
        if numbers[index] != number:
            numbers[index] = number
            self._renumber_after(index)
            while index and numbers[index - 1] >= numbers[index]:
                index -= 1
                numbers[index] = numbers[index + 1] - _SLOTS

    def _find(self, number: int) -> int:
        """Return the place of a number in the list. One that is not there belongs to an unreported insertion."""
        index = min(bisect_left(self._numbers, number), len(self._numbers) - 1)
        if index and self._numbers[index] > number:
            self._add(index, number)
        return index

    def _insert_at(self, index: int, late: bool) -> float:
        index = min(max(index, 1), len(self._numbers) - 1)
        while late and index < len(self._numbers) - 1 and self._positions[index] in self._deleted:
            index += 1
        while not late and index > 1 and self._positions[index - 1] in self._deleted:
            index -= 1
        return self._insert(index)

    def _insert(self, index: int) -> float:
        self._add(index, _halfway(self._numbers[index - 1], self._numbers[index]))
        self._renumber_after(index - 1)
        return self._positions[index]

    def _add(self, index: int, number: int) -> None:
        before, after = self._positions[index - 1], self._positions[index]
        # Halving for ever would use up a float's precision where a hundred copies stand before one call.
        step = (after - before) / 2
        if step < 1 / 64:
            step = (after - before) * (1 / 16 if after.is_integer() else 15 / 16 if before.is_integer() else 1 / 2)
        self._numbers.insert(index, number)
        self._positions.insert(index, before + step)

    def _renumber_after(self, index: int) -> None:
        numbers = self._numbers
        while index + 1 < len(numbers) and numbers[index + 1] <= numbers[index]:
            numbers[index + 1] = numbers[index] + _RENUMBERED_SPACING
            index += 1


def _halfway(before: int, after: int) -> int:
    return before + (after - before) // 2 // _SLOTS * _SLOTS


def _entries(numbered: Function, positions: CodePositions) -> Iterator[tuple[int, float]]:
    for dumped, block, start in zip(numbered.blocks, positions.function.blocks, positions.starts, strict=False):
        if dumped.slot is not None:
            yield dumped.slot, float(start)
        slots = (slot for slot, line in zip(dumped.slots, dumped.instructions, strict=False) if not line.is_debug)
        lines = (start + 1 + position for position, line in enumerate(block.instructions) if not line.is_debug)
        yield from ((slot, float(line)) for slot, line in zip(slots, lines, strict=False) if slot is not None)


def _gaps(entries: Mapping[int, float]) -> Iterator[tuple[int, float]]:
    """Yield the indexes of the instructions that earlier passes deleted."""
    for first, last in pairwise(sorted(entries)):
        start, length = entries[first], entries[last] - entries[first]
        numbers = range(first + _SPACING, last, _SPACING)[:_LONGEST_GAP]
        yield from ((number, start + length * (number - first) / (last - first)) for number in numbers)


def _terminators(positions: CodePositions) -> Iterator[tuple[int, int]]:
    """Yield each block's number with the position of its first terminator, or else of its end."""
    target = positions.function.target
    for block, start in zip(positions.function.blocks, positions.starts, strict=False):
        found = (i for i, line in enumerate(block.instructions) if target.opcode(line.opcode).terminator)
        yield block.number, start + 1 + next(found, len(block.ids))
