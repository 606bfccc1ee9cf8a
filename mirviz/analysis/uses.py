"""Follow a value forwards: the uses of a def, and whether the caller is still waiting for it at a return."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from mirviz.analysis.frame import kept_for_caller
from mirviz.analysis.reaching import Paths, Touch, reaching
from mirviz.mir import At, Function
from mirviz.semantics.accesses import UNITS, Access, whole


@dataclass(frozen=True, slots=True)
class Uses:
    """The uses that one def reaches."""

    at: At
    register: str
    #: Each with the register as it names it, which may be an alias, and the operand.
    reads: tuple[Touch, ...]
    paths: Paths

    @property
    def places(self) -> list[At]:
        return sorted({read.at for read in self.reads})


def uses_of(function: Function, at: At, register: str = "") -> Uses:
    """Of one register or slot that the instruction writes, by an operand or by its mask; by default of them all."""
    facts, target = reaching(function), function.target
    writes = list(facts.accesses[at.block][at.position].writes)
    if register:
        wanted = whole(register, target)
        overlapping = [w._replace(parts=w.parts & wanted.parts) for w in writes if w.place == wanted.place]
        writes = [write for write in writes if write.name == register] or overlapping
    start = At(at.block, at.position + 1)
    reads = {read for write in writes for read in ahead(function).reads(start, write) if read.access.name}
    in_order = sorted(reads, key=lambda read: (read.at, read.access.operand or 0))
    return Uses(at, register, tuple(in_order), facts.paths(in_order, at))


class Ahead:
    def __init__(self, function: Function) -> None:
        self._function = function
        self._reaching = reaching(function)

    @cached_property
    def _reads(self) -> dict[str, dict[int, list[Touch]]]:
        function = self._function
        reads = [read for site in function.sites() for read in self._reaching.reads_at(site.at)]
        reads += (Touch(at, at, Access(UNITS, units, "", None)) for at, units in kept_for_caller(function).items())
        found: dict[str, dict[int, list[Touch]]] = {}
        for read in sorted(reads, key=lambda read: read.when):
            found.setdefault(read.access.place, {}).setdefault(read.when.block, []).append(read)
        return found

    def reads(self, start: At, value: Access, stop: At | None = None) -> Iterator[Touch]:
        """What may read the value that a place holds just before `start`, nearest first, up to just before `stop`.

        A read with no name is the caller's, at a return, of a register that the function must preserve.
        """
        facts = self._reaching
        reads, writes = self._reads.get(value.place, {}), facts.writes.get(value.place, {})
        unseen = -1 if value.place == UNITS else sum(map(len, reads.values()))
        found: set[Touch] = set()
        entered: dict[int, int] = {}
        work = [(start, facts.parts(value))]
        for point, parts in work:
            end = stop if stop and stop.block == point.block and stop >= point else None
            ending = writes.get(point.block, ())
            passed = bisect_left(ending, (point,))
            here = reads.get(point.block, ())
            for index in range(bisect_left(here, (point,)), len(here)):
                read = here[index]
                while parts and passed < len(ending) and ending[passed].when < read.when:
                    parts &= _left_by(ending[passed])
                    passed += 1
                if not parts or (end and read.when >= end):
                    break
                if read.access.parts & parts and read not in found:
                    found.add(read)
                    yield read
            if len(found) == unseen:
                return
            while parts and passed < len(ending):
                parts &= _left_by(ending[passed])
                passed += 1
            for successor in () if end else facts.flow.successors[point.block]:
                if new := parts & ~entered.get(successor, 0):
                    entered[successor] = entered.get(successor, 0) | new
                    work.append((At(successor, 0), new))


@lru_cache(maxsize=4)
def ahead(function: Function) -> Ahead:
    return Ahead(function)


def _left_by(write: Touch) -> int:
    return ~write.access.parts if write.access.certain else -1
