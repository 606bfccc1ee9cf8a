"""Reaching definitions, for virtual registers, register units and stack slots alike.

A def reaches a use if some path leads from one to the other on which part of what is read is not surely written again.
What is read is first cut into pieces that each def writes wholly or not at all. Each piece is then a data-flow problem
of its own, solved when it is asked for and only on the blocks between the use and its defs.
"""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mirviz.analysis.dominance import dominates
from mirviz.analysis.escapes import escapes
from mirviz.analysis.flow import flow, solve_data_flow
from mirviz.mir import At, Function
from mirviz.mir.analyses import per_function
from mirviz.semantics.accesses import UNITS, WHOLE, Access, Accesses, block_accesses, is_slot, whole
from mirviz.semantics.bundles import read_position, running_order
from mirviz.semantics.control import departures, entry_label, exception_registers, side_exits

#: Stands among the defs for the value that the function was entered with.
_ENTRY = At(-1, -1)


class PlacedAccess(NamedTuple):
    """An access, with the instruction that makes it."""

    #: Where it happens. A PHI reads where control leaves the predecessor; for bundles see `semantics.bundles`.
    when: At
    at: At
    access: Access


@dataclass(frozen=True, slots=True)
class Reach:
    """The defs that reach one use."""

    at: At
    register: str
    defs: tuple[At, ...]
    #: Some path from the function's entry leaves at least a part of it unwritten.
    from_entry: bool

    @property
    def unique(self) -> bool:
        return len(self.defs) == 1 and not self.from_entry


@dataclass(frozen=True, slots=True)
class Paths:
    """The blocks and edges along which a value travels."""

    blocks: frozenset[int] = frozenset()
    edges: frozenset[tuple[int, int]] = frozenset()


class ReachingDefs:
    """`register` may be a stack slot too. Where the instruction at `at` does not name it, all of it is meant."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.flow = flow(function)
        self.accesses = {block.number: block_accesses(block, function.target) for block in function.blocks}
        for block in function.blocks:
            if (label := entry_label(block)) is not None:
                unwound = (whole(name, function.target) for name in exception_registers(function, block))
                self.accesses[block.number][label] = Accesses((), tuple(unwound))
        self._writes: dict[str, dict[int, list[PlacedAccess]]] = {}
        for block in function.blocks:
            number, instructions = block.number, self.accesses[block.number]
            for turn, position in enumerate(running_order(block.instructions, block.bundled, function.target)):
                at = At(number, position)
                when = at if turn == position else At(number, turn)
                for write in instructions[position].writes:
                    by_block = self._writes.setdefault(write.place, {})
                    by_block.setdefault(number, []).append(PlacedAccess(when, at, write))
        self._with_pointers: set[str] = set()
        self._pieces: dict[tuple[str, int], list[_Piece]] = {}
        self._by_bits: dict[tuple[str, int], _Piece] = {}

    def writes(self, place: str) -> Mapping[int, list[PlacedAccess]]:
        """Return the writes in each block, in order. They include all that may write a stack slot through a pointer."""
        if is_slot(place) and place not in self._with_pointers:
            self._with_pointers.add(place)
            by_block, possible = self._writes.setdefault(place, {}), escapes(self.function).access(place)
            for at in escapes(self.function).writers(place):
                insort(by_block.setdefault(at.block, []), PlacedAccess(at, at, possible), key=lambda write: write.when)
        return self._writes.get(place, {})

    def reads_at(self, at: At) -> list[PlacedAccess]:
        block, target, found = self.function.by_number[at.block], self.function.target, []
        for instruction in self.accesses[at.block][at.position : at.position + 1]:
            for read in instruction.reads:
                if read.edge is None:
                    early = read_position(block.instructions, block.bundled, at.position, read.operand, target)
                    found.append(PlacedAccess(At(at.block, early), at, read))
                elif read.edge in self.accesses:
                    points = departures(self.function, read.edge, at.block)
                    found += (PlacedAccess(At(read.edge, point), at, read) for point in points)
        return found

    def defs(self, at: At, register: str, operand: int | None = None) -> Reach:
        """`operand` picks one arm of a PHI, or one sub-register, where the instruction names the register twice."""
        return self._reach(at, register, self._named(at, register, operand))

    def defs_before(self, at: At, register: str, lanes: int = WHOLE) -> Reach:
        """Of the register or some of its lanes, whatever stands at `at`. The position may be one past the last."""
        read = whole(register, self.function.target)
        return self._reach(at, register, [PlacedAccess(at, at, read._replace(parts=read.parts & lanes))])

    def every_use(self) -> Iterator[Reach]:
        """In layout order, once for each register or slot that an instruction reads."""
        for number, instructions in self.accesses.items():
            for position in range(len(instructions)):
                at, named = At(number, position), defaultdict(list)
                for read in self.reads_at(at):
                    named[read.access.name].append(read)
                for register, reads in named.items():
                    yield self._reach(at, register, reads)

    def paths_to(self, at: At, register: str, operand: int | None = None) -> Paths:
        """From the defs, and from the entry, to a use."""
        return self.paths(self._named(at, register, operand))

    def paths(self, reads: Sequence[PlacedAccess], source: At | None = None) -> Paths:
        """To some reads, from one def or else from all."""
        edges = {(read.when.block, read.at.block) for read in reads if read.access.edge is not None}
        starts: dict[_Piece, set[int]] = defaultdict(set)
        for read in reads:
            for piece in self._cut(read.access):
                if piece.local(read.when)[1]:
                    starts[piece].add(read.when.block)
        for piece, blocks in starts.items():
            edges |= piece.edges(blocks, source)
        blocks = {read.at.block for read in reads} | {block for edge in edges for block in edge}
        return Paths(frozenset(blocks), frozenset(edges))

    def parts(self, access: Access) -> int:
        """Without the lanes or bytes that the register or slot does not have."""
        if access.place == UNITS:
            return access.parts
        if is_slot(access.place):
            slot = self.function.header.frame.get(access.place)
            real = (1 << slot.size) - 1 if slot and slot.size and 0 < slot.size <= 64 else 0
        else:
            register_class = self.function.target.classes.get(self.function.classes.get(access.place, ""))
            real = register_class.lanes if register_class else 0
        return access.parts & real or access.parts

    def _named(self, at: At, register: str, operand: int | None) -> list[PlacedAccess]:
        reads = [read for read in self.reads_at(at) if read.access.name == register]
        chosen = [read for read in reads if read.access.operand == operand]
        return chosen or reads or [PlacedAccess(at, at, whole(register, self.function.target))]

    def _reach(self, at: At, register: str, reads: list[PlacedAccess]) -> Reach:
        found: set[At] = set()
        for read in reads:
            for piece in self._cut(read.access):
                found.update(piece.reaching(read.when))
        from_entry = _ENTRY in found
        found.discard(_ENTRY)
        return Reach(at, register, tuple(sorted(found)), from_entry)

    def _cut(self, read: Access) -> list["_Piece"]:
        key = read.place, read.parts
        if key not in self._pieces:
            writes, cut = self.writes(read.place), [self.parts(read)]
            for written in {write.access.parts for touches in writes.values() for write in touches}:
                cut = [half for bits in cut for half in (bits & written, bits & ~written) if half]
            self._pieces[key] = [
                self._by_bits.setdefault((read.place, bits), _Piece(bits, writes, self.function)) for bits in cut
            ]
        return self._pieces[key]


@per_function
def reaching(function: Function) -> ReachingDefs:
    return ReachingDefs(function)


class _Piece:
    """Some bits of a place that no def writes only in part."""

    def __init__(self, bits: int, writes: Mapping[int, list[PlacedAccess]], function: Function) -> None:
        self._bits, self._writes, self._function = bits, writes, function
        self._flow, self._side_exits = flow(function), side_exits(function)
        self._own: dict[int, list[PlacedAccess]] = {}
        #: The defs that reach the start of each block solved so far, as bits that index `_defs`.
        self._entering: dict[int, int] = {}
        self._defs = [_ENTRY]
        self._leaving: dict[tuple[int, int | None], tuple[int, bool]] = {}

    def local(self, when: At) -> tuple[list[At], bool]:
        """The defs in its own block that reach a point, and whether the value from the block's start does too."""
        if when.block not in self._writes:
            return [], True
        if (writes := self._own.get(when.block)) is None:
            writes = self._own[when.block] = [w for w in self._writes[when.block] if w.access.parts & self._bits]
        found = []
        for index in reversed(range(bisect_left(writes, (when,)))):
            found.append(writes[index].at)
            if writes[index].access.certain:
                return found, False
        return found, True

    def reaching(self, when: At) -> list[At]:
        found, exposed = self.local(when)
        if not exposed:
            return found
        if len(self._writes) == 1:
            # All of SSA form ends here, however long its live ranges are.
            (home,) = self._writes
            defs, passes = self.local(_end(home))
            if not passes and home != when.block and dominates(self._function, defs[0], when):
                return defs
        if when.block not in self._entering:
            self._solve(self._behind([when.block], self._entering))
        bits = self._entering[when.block]
        while bits:
            found.append(self._defs[top := bits.bit_length() - 1])
            bits ^= 1 << top
        return found

    def edges(self, starts: Iterable[int], source: At | None) -> set[tuple[int, int]]:
        """The edges by which the value of one def, or of any, gets to the start of those blocks."""
        behind = self._behind(starts, ())
        around = {before for block in behind for before in self._flow.predecessors[block]}
        work = []
        for block in [source.block] if source else around:
            for successor in filter(behind.__contains__, self._flow.successors[block]):
                defs, passes = self._on_edge(block, successor)
                if source in defs if source else defs or (passes and block == self._flow.entry):
                    work.append((block, successor))
        seen = set()
        for _, block in work:
            if block not in seen:
                seen.add(block)
                onward = filter(behind.__contains__, self._flow.successors[block])
                work += ((block, successor) for successor in onward if self._leaves(block, successor)[1])
        return set(work)

    def _on_edge(self, block: int, successor: int) -> tuple[list[At], bool]:
        """Return the block's own defs that reach an edge, and whether those from its start do too."""
        found = [self.local(At(block, point)) for point in departures(self._function, block, successor)]
        return [at for defs, _ in found for at in defs], any(passes for _, passes in found)

    def _leaves(self, block: int, successor: int) -> tuple[int, bool]:
        """Return `_on_edge`, with the defs as bits that index `_defs`."""
        if block not in self._writes:
            return 0, True
        key = block, successor if block in self._side_exits else None
        if key not in self._leaving:
            defs, passes = self._on_edge(block, successor)
            self._leaving[key] = ((1 << len(defs)) - 1) << len(self._defs), passes
            self._defs += defs
        return self._leaving[key]

    def _behind(self, starts: Iterable[int], solved: Container[int]) -> set[int]:
        """The blocks whose value on entry gets to the start of one of `starts`."""
        work = list(starts)
        seen = set(work)
        for block in work:
            for before in self._flow.predecessors[block]:
                if before not in seen and before not in solved and self._leaves(before, block)[1]:
                    seen.add(before)
                    work.append(before)
        return seen

    def _solve(self, blocks: set[int]) -> None:
        shape, entering = self._flow, self._entering
        entering.update(dict.fromkeys(blocks, 0))

        def update(block: int) -> Iterable[int]:
            bits = int(block == shape.entry)
            for before in shape.predecessors[block]:
                own, passes = self._leaves(before, block)
                bits |= own | entering[before] if passes else own
            old, entering[block] = entering[block], bits
            return shape.successors[block] if bits != old else ()

        solve_data_flow(sorted(blocks, key=lambda block: shape.rank.get(block, -1)), update)


def _end(block: int) -> At:
    return At(block, 1 << 62)
