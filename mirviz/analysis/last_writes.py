"""The last write of a register or of memory before a place, for passes that ask if two reads see the same value.

Each answer is one point that dominates the question: an instruction, or the start of a block where paths with
different writes meet. So if one place dominates another and both get the same answer, nothing wrote in between.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from mirviz.analysis.flow import flow
from mirviz.mir import At, Function, Instruction, Site
from mirviz.semantics.accesses import accesses
from mirviz.semantics.control import departures, side_exits
from mirviz.semantics.effects import effects
from mirviz.semantics.reserved import global_units

#: A virtual register's name, or a bit set made of `MEMORY` and `storage(units)`.
Storage = int | str
MEMORY = 1
# A join with more blocks than this between it and its dominator counts as a write, which keeps the work linear.
_REGION_LIMIT = 500


def storage(units: int) -> int:
    return units << 1


@dataclass(frozen=True, slots=True)
class Write:
    """At position -1 it is the start of a block."""

    at: At
    #: The instruction that wrote, or one of several. None at the entry, and where the search gave up.
    culprit: Site | None = field(default=None, compare=False)

    @property
    def site(self) -> Site | None:
        return self.culprit if self.at.position >= 0 else None


class LastWrites:
    def __init__(self, function: Function) -> None:
        self._function = function
        self._flow = flow(function)
        self._written: dict[Instruction, int] = {}
        self._positions: dict[tuple[Storage, int], list[int]] = {}
        self._on_entry: dict[tuple[Storage, int], Write] = {}
        self._dead_on_entry: dict[str, set[int]] = defaultdict(set)

    def last(self, what: Storage, at: At) -> Write:
        """The last write before the instruction at `at`."""
        passed = []
        block, write = at.block, self._in_block(what, at)
        while write is None:
            passed.append(block)
            source = self._on_entry.get((what, block)) or self._at_join(what, block)
            if isinstance(source, Write):
                write = source
            else:
                block, write = source.block, self._in_block(what, source)
        self._on_entry.update(((what, number), write) for number in passed)
        return write

    def in_block(self, what: Storage, at: At) -> Site | None:
        """The last instruction of the block before `at` that writes any of it."""
        if (positions := self._positions.get((what, at.block))) is None:
            lines = self._function.by_number[at.block].instructions
            positions = self._positions[what, at.block] = [
                i for i, line in enumerate(lines) if self._writes(line, what)
            ]
        count = bisect_left(positions, at.position)
        return self._function.site(At(at.block, positions[count - 1])) if count else None

    def end(self, block: int) -> At:
        return At(block, len(self._function.by_number[block].ids))

    def readers(self, register: str, start: At) -> Iterator[Site]:
        """The instructions from `start` on that may read what a physical register holds there."""
        target = self._function.target
        units, work, seen = target.units(register), [start], set()
        dead, found = self._dead_on_entry[register], False
        while work:
            number, first = work.pop()
            lines = self._function.by_number[number].instructions
            for position in range(first, len(lines)):
                does = effects(lines[position], target)
                if does.reads & units:
                    found = True
                    yield self._function.site(At(number, position))
                if not (does.predicated or does.unknown_mask or units & ~does.overwrites):
                    exits = side_exits(self._function).get(number, ())
                    onward = [side.successor for side in exits if first <= side.position + 1 <= position]
                    break
            else:
                onward = list(self._flow.successors[number])
            ahead = [block for block in onward if block not in seen and block not in dead]
            work += (At(block, 0) for block in ahead)
            seen.update(ahead)
        if not found:
            dead.update(seen)

    def _in_block(self, what: Storage, at: At) -> Write | None:
        site = self.in_block(what, at)
        return site and Write(site.at, site)

    def _at_join(self, what: Storage, block: int) -> Write | At:
        """Return the block's start, or if it receives just what its immediate dominator leaves, where that leaves."""
        if (dominator := self._flow.immediate_dominators.get(block)) is None:
            return Write(At(block, -1))
        work, seen = [block], {dominator}
        points: set[int] = set()
        while work:
            for before in self._flow.predecessors[number := work.pop()]:
                if before == dominator:
                    points.update(departures(self._function, dominator, number))
                elif before not in seen:
                    if (culprit := self.in_block(what, self.end(before))) or len(seen) > _REGION_LIMIT:
                        return Write(At(block, -1), culprit)
                    seen.add(before)
                    work.append(before)
        culprit = self.in_block(what, At(dominator, max(points)))
        if culprit and culprit.at.position >= min(points):  # it lies between two ways out of the dominator
            return Write(At(block, -1), culprit)
        return At(dominator, min(points))

    def _writes(self, instruction: Instruction, what: Storage) -> bool:
        if isinstance(what, str):
            return any(write.place == what for write in accesses(instruction, self._function.target).writes)
        if (written := self._written.get(instruction)) is None:
            written = self._written[instruction] = self._may_write(instruction)
        return bool(written & what)

    def _may_write(self, instruction: Instruction) -> int:
        does, opcode = effects(instruction, self._function.target), self._function.target.opcode(instruction.opcode)
        if not opcode.known or (does.calls and not does.clobbers):
            return -1
        # After a volatile or atomic load, or a fence, another thread's store may have come into view.
        orders = (opcode.side_effects and not opcode.terminator) or (does.loads and does.pinned)
        unseen = global_units(self._function) if does.calls or instruction.opcode.startswith("INLINEASM") else 0
        return storage(does.overwrites | unseen) | (MEMORY if does.stores or does.calls or orders else 0)
