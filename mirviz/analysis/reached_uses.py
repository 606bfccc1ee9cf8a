"""The uses that a def reaches, and whether the caller reads it after a return."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mirviz.analysis.escapes import escapes
from mirviz.analysis.frame import kept_for_caller
from mirviz.analysis.reaching_defs import Paths, PlacedAccess, reaching
from mirviz.mir import At, Function
from mirviz.mir.analyses import per_function
from mirviz.semantics.accesses import UNITS, Access, is_slot, whole
from mirviz.semantics.bundles import write_position
from mirviz.semantics.control import leaves_at_end, side_exits


@dataclass(frozen=True, slots=True)
class Uses:
    """The uses that one def reaches."""

    at: At
    register: str
    #: Each with the register as it names it, which may be an alias, and the operand.
    reads: tuple[PlacedAccess, ...]
    paths: Paths

    @property
    def places(self) -> list[At]:
        return sorted({read.at for read in self.reads})


def uses_of(function: Function, at: At, register: str = "") -> Uses:
    """Of one register or slot that the instruction writes, by an operand or by its mask; by default of them all."""
    facts, target = reaching(function), function.target
    writes = list(facts.accesses[at.block][at.position].writes)
    for slot in [register] if register else escapes(function).taken:
        if is_slot(slot):
            writes += (w.access for w in facts.writes(slot).get(at.block, ()) if w.at == at and w.access not in writes)
    if register:
        wanted = whole(register, target)
        overlapping = [w._replace(parts=w.parts & wanted.parts) for w in writes if w.place == wanted.place]
        writes = [write for write in writes if write.name == register] or overlapping
    start = At(at.block, write_position(function.by_number[at.block], at.position, target) + 1)
    reads = {read for write in writes for read in ahead(function).reads(start, write) if read.access.name}
    in_order = sorted(reads, key=lambda read: (read.at, read.access.operand or 0))
    return Uses(at, register, tuple(in_order), facts.paths(in_order, at))


class LaterReads:
    def __init__(self, function: Function) -> None:
        self._function = function
        self._reaching = reaching(function)
        self._side_exits = side_exits(function)
        #: The reads of each place in each block, in order, and those of PHIs on each edge.
        self._in_blocks: dict[str, dict[int, list[PlacedAccess]]] = defaultdict(dict)
        self._on_edges: dict[str, dict[tuple[int, int], list[PlacedAccess]]] = defaultdict(dict)
        reads = [read for site in function.sites() for read in self._reaching.reads_at(site.at)]
        reads += (
            PlacedAccess(at, at, Access(UNITS, units, "", None)) for at, units in kept_for_caller(function).items()
        )
        for read in sorted(reads, key=lambda read: read.when):
            if read.access.edge is None:
                self._in_blocks[read.access.place].setdefault(read.when.block, []).append(read)
            else:
                self._on_edges[read.access.place].setdefault((read.when.block, read.at.block), []).append(read)
        self._with_pointers: set[str] = set()

    def reads(self, start: At, value: Access, stop: At | None = None) -> Iterator[PlacedAccess]:
        """What may read the value that a place holds just before `start`, nearest first, up to just before `stop`.

        A side exit just before `start` is followed too, since it takes the results of its own instruction along. With
        a `stop` it is not. A read with no name is the caller's, at a return, of a register that must be preserved.
        """
        return self._search(value, [(start, self._reaching.parts(value))], stop, start if stop else None)

    def reads_on_edges(self, source: int, successors: Sequence[int], value: Access) -> Iterator[PlacedAccess]:
        """Yield what may read the value that a place holds as control takes one of these edges."""
        parts, on_edges = self._reaching.parts(value), self._on_edges[value.place]
        yield from (read for to in successors for read in on_edges.get((source, to), ()) if read.access.parts & parts)
        yield from self._search(value, [(At(to, 0), parts) for to in successors], None, None)

    def _reads(self, place: str) -> dict[int, list[PlacedAccess]]:
        by_block = self._in_blocks[place]
        if is_slot(place) and place not in self._with_pointers:
            self._with_pointers.add(place)
            for at in escapes(self._function).readers(place):
                possible = PlacedAccess(at, at, escapes(self._function).access(place))
                insort(by_block.setdefault(at.block, []), possible, key=lambda read: read.when)
        return by_block

    def _search(
        self, value: Access, work: list[tuple[At, int]], stop: At | None, past: At | None
    ) -> Iterator[PlacedAccess]:
        """Follow some parts from each point in `work`. A side exit just before `past` is not taken from there."""
        reads, on_edges = self._reads(value.place), self._on_edges[value.place]
        writes = self._reaching.writes(value.place)
        unseen = -1 if value.place == UNITS else sum(map(len, (*reads.values(), *on_edges.values())))
        found: set[PlacedAccess] = set()
        entered: dict[int, int] = {}
        for point, parts in work:
            end = stop if stop and stop.block == point.block and stop >= point else None
            ending, here = writes.get(point.block, ()), reads.get(point.block, ())
            left = _PartsLeft(ending, point, parts)
            for index in range(bisect_left(here, (point,)), len(here)):
                read = here[index]
                if not left.before(read.when) or (end and read.when >= end):
                    break
                if read.access.parts & left.parts and read not in found:
                    found.add(read)
                    yield read
            left = _PartsLeft(ending, point, parts) if point.block in self._side_exits else left
            for position, successor, is_side_exit in self._ways_out(point.block):
                leaving = At(point.block, position)
                if leaving < point or (is_side_exit and leaving == point == past):
                    continue
                if end and (leaving > end or not is_side_exit):
                    continue
                carried = left.before(leaving)
                for read in on_edges.get((point.block, successor), ()):
                    if read.access.parts & carried and read not in found:
                        found.add(read)
                        yield read
                if new := carried & ~entered.get(successor, 0):
                    entered[successor] = entered.get(successor, 0) | new
                    work.append((At(successor, 0), new))
            if len(found) == unseen:
                return

    def _ways_out(self, block: int) -> list[tuple[int, int, bool]]:
        """Return the point at which each edge leaves, its successor, and whether it is a side exit, in order."""
        exits, end = self._side_exits.get(block, ()), len(self._reaching.accesses[block])
        ways = [(side.position + 1, side.successor, True) for side in exits]
        successors = self._reaching.flow.successors[block]
        return ways + [(end, to, False) for to in successors if not exits or leaves_at_end(self._function, block, to)]


class _PartsLeft:
    """The parts of a value that survive a block's writes, asked for at later and later points."""

    def __init__(self, writes: Sequence[PlacedAccess], start: At, parts: int) -> None:
        self._writes, self._passed, self.parts = writes, bisect_left(writes, (start,)), parts

    def before(self, point: At) -> int:
        while self.parts and self._passed < len(self._writes) and (write := self._writes[self._passed]).when < point:
            self.parts &= ~write.access.parts if write.access.certain else -1
            self._passed += 1
        return self.parts


@per_function
def ahead(function: Function) -> LaterReads:
    return LaterReads(function)
