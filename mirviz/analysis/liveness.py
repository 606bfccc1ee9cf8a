"""Which values are still needed at each point: a place is live where some path reads it before writing it.

It is worked out from the instructions alone; `liveins:` lists and `killed` flags are not trusted. A PHI reads its arm
at the end of that predecessor, and its result is not live into its block. Only places that are live into some block
get bits in the data flow's sets.

What a side exit needs is live at that exit. As in LLVM it stays live to the block's end, unless it is written again.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple

from mirviz.analysis.escapes import escapes
from mirviz.analysis.flow import flow, solve_data_flow
from mirviz.analysis.frame import kept_for_caller
from mirviz.mir import At, Block, Function, Instruction, Site
from mirviz.mir.analyses import per_function
from mirviz.semantics.accesses import (
    UNITS,
    WHOLE,
    Access,
    Accesses,
    block_accesses,
    is_slot,
    virtual_accesses,
)
from mirviz.semantics.bundles import read_position, running_order
from mirviz.semantics.control import departures, exception_registers, side_exits
from mirviz.semantics.operands import is_predicated
from mirviz.targets import Target

#: No real lane. A def of one sub-register reads this, so that the register stays occupied up to it, as in LLVM.
_KEPT = -1 << 64
_SPARSE = 32


@dataclass(slots=True)
class Live:
    """What is live at one point."""

    #: Each live place with its live parts, as `accesses` names them.
    parts: dict[str, int] = field(default_factory=dict)

    @property
    def units(self) -> int:
        """Of physical registers."""
        return self.parts.get(UNITS, 0)

    @property
    def values(self) -> list[str]:
        """The virtual registers."""
        return [place for place in self.parts if place != UNITS and not is_slot(place)]

    @property
    def slots(self) -> list[str]:
        return [place for place in self.parts if is_slot(place)]

    def __contains__(self, place: str) -> bool:
        return place in self.parts

    def step_back(self, instruction: Accesses) -> None:
        """From just after an instruction to just before it."""
        parts = self.parts
        for write in instruction.writes:
            if write.certain and write.place in parts:
                if left := parts[write.place] & ~write.parts:
                    parts[write.place] = left
                else:
                    del parts[write.place]
        for read in instruction.reads:
            parts[read.place] = parts.get(read.place, 0) | read.parts


class _Exit(NamedTuple):
    """One way out of a block that has side exits. The sets are those of `_Fields`."""

    #: How many of the block's instructions have run.
    point: int
    successor: int
    #: All but the registers that the unwinder writes.
    passed_on: int
    killed_before: int
    killed_after: int


class Liveness:
    """Each `Live` that it returns is the caller's to change."""

    def __init__(self, function: Function, unnamed_reads: Mapping[At, int] | None = None) -> None:
        """`unnamed_reads` holds the units that some instructions need besides those that they name."""
        self.function = function
        #: For each block, what each instruction does to the live set, in running order.
        self.accesses = {block.number: _for_liveness(block, function) for block in function.blocks}
        for (number, position), units in (unnamed_reads or {}).items():
            reads, writes, _ = self.accesses[number][position]
            self.accesses[number][position] = Accesses((*reads, Access(UNITS, units, "", None)), writes)
        _add_pointer_reads(function, self.accesses)
        exposed, killed = {}, {}
        for number, instructions in self.accesses.items():
            exposed[number], killed[number] = _summary(instructions)
        on_edges = _phi_reads(function)
        self._fields = _Fields([*exposed.values(), *on_edges.values()], killed.values())
        encode = self._fields.encode
        self._in = {number: encode(parts) for number, parts in exposed.items()}
        self._out = dict.fromkeys(exposed, 0)
        self._phi_reads = {edge: encode(parts) for edge, parts in on_edges.items()}
        self._exits = {number: list(self._exits_of(number)) for number in side_exits(function)}
        self._solve({number: ~encode(parts) for number, parts in killed.items()})
        self._add_exit_reads()

    def _exits_of(self, number: int) -> Iterator[_Exit]:
        function, lines, encode = self.function, self.accesses[number], self._fields.encode
        for successor in flow(function).successors[number]:
            unwound = function.target.units_of(exception_registers(function, function.by_number[successor]))
            for point in departures(function, number, successor):
                before, after = (encode(_summary(part)[1]) for part in (lines[:point], lines[point:]))
                yield _Exit(point, successor, ~encode({UNITS: unwound}), before, after)

    def _needed(self, number: int, way: _Exit) -> int:
        return self._in[way.successor] & way.passed_on | self._phi_reads.get((number, way.successor), 0)

    def _add_exit_reads(self) -> None:
        """Let the instruction after a side exit read what the exit needs and the rest of the block overwrites."""
        for number, ways in self._exits.items():
            for way in ways:
                if lost := self._needed(number, way) & way.killed_after:
                    reads, writes, _ = self.accesses[number][way.point]
                    needed = (Access(place, parts, "", None) for place, parts in self._fields.decode(lost).items())
                    self.accesses[number][way.point] = Accesses((*reads, *needed), writes)

    def _solve(self, survives: Mapping[int, int]) -> None:
        shape = flow(self.function)
        order = [*reversed(shape.order), *(block for block in reversed(survives) if block not in shape.reachable)]
        live_in, live_out = self._in, self._out

        for (block, _), bits in self._phi_reads.items():
            live_out[block] |= 0 if block in self._exits else bits

        def update(block: int) -> Iterable[int]:
            old = live_in[block]
            if block in self._exits:
                for way in self._exits[block]:
                    needed = self._needed(block, way)
                    live_in[block] |= needed & ~way.killed_before
                    live_out[block] |= needed & ~way.killed_after
            else:
                for successor in shape.successors[block]:
                    live_out[block] |= live_in[successor]
                live_in[block] |= live_out[block] & survives[block]
            return shape.predecessors[block] if live_in[block] != old else ()

        solve_data_flow(order, update)

    def live_in(self, block: int) -> Live:
        return Live(self._fields.decode(self._in[block]))

    def live_out(self, block: int) -> Live:
        return Live(self._fields.decode(self._out[block]))

    def changes(self, earlier: int, later: int) -> Mapping[str, int]:
        """The places that differ between one block's end and another's start, with their parts at that end."""
        return self._fields.decode(self._out[earlier], among=self._out[earlier] ^ self._in[later])

    def backwards(self, block: int) -> Iterator[tuple[Site, Live]]:
        """Each instruction, last first, with what is live just after it. The one `Live` is updated as it goes."""
        live = self.live_out(block)
        sites = list(self.function.by_number[block].sites())
        for site, instruction in zip(reversed(sites), reversed(self.accesses[block]), strict=True):
            yield site, live
            live.step_back(instruction)

    def before(self, at: At) -> Live:
        """The position may be one past the block's last instruction."""
        live = self.live_out(at.block)
        for instruction in reversed(self.accesses[at.block][at.position :]):
            live.step_back(instruction)
        return live

    def after(self, at: At) -> Live:
        return self.before(At(at.block, at.position + 1))


@per_function
def liveness(function: Function) -> Liveness:
    return Liveness(function)


@per_function
def liveness_with_caller(function: Function) -> Liveness:
    """With the callee-saved registers that hold the caller's values live up to each return."""
    return Liveness(function, kept_for_caller(function))


def _for_liveness(block: Block, function: Function) -> list[Accesses]:
    target, is_tracked = function.target, function.header.says("tracksRegLiveness")
    found = block_accesses(block, target)
    for position, (instruction, (reads, writes, _)) in enumerate(zip(block.instructions, found, strict=True)):
        if reads and reads[0].edge is not None:
            found[position] = Accesses((), writes)
            continue
        if is_tracked and writes and not writes[0].certain:
            writes = _with_predicates_ignored(instruction, writes, target)
            found[position] = Accesses(reads, writes)
        if any(result.subregister for result in instruction.defs) and writes:
            own = virtual_accesses(instruction, target)
            kept = (read for read in own.reads if read in own.writes)
            found[position] = Accesses((*reads, *(Access(w.place, _KEPT, w.name, None) for w in kept)), writes)
    return _in_running_order(block, found, target) if block.bundled else found


def _with_predicates_ignored(
    instruction: Instruction, writes: tuple[Access, ...], target: Target
) -> tuple[Access, ...]:
    """Let a predicated def start a live range, as in LLVM: where the old value is needed, an operand reads it."""
    if not is_predicated(instruction, target):
        return writes
    return tuple(write._replace(certain=True) if write.name and not is_slot(write.name) else write for write in writes)


def _in_running_order(block: Block, found: list[Accesses], target: Target) -> list[Accesses]:
    reads: list[list[Access]] = [[] for _ in found]
    for position, line in enumerate(found):
        for read in line.reads:
            reads[read_position(block.instructions, block.bundled, position, read.operand, target)].append(read)
    order = running_order(block.instructions, block.bundled, target)
    return [Accesses(tuple(own), found[position].writes) for own, position in zip(reads, order, strict=True)]


def _summary(instructions: list[Accesses]) -> tuple[dict[str, int], dict[str, int]]:
    """What a block reads before it writes it, and what it surely writes."""
    exposed: dict[str, int] = {}
    killed: dict[str, int] = {}
    for reads, writes, _ in instructions:
        for read in reads:
            if parts := read.parts & ~killed.get(read.place, 0):
                exposed[read.place] = exposed.get(read.place, 0) | parts
        for write in writes:
            if write.certain:
                killed[write.place] = killed.get(write.place, 0) | write.parts
    return exposed, killed


def _add_pointer_reads(function: Function, accesses: Mapping[int, list[Accesses]]) -> None:
    """Add the reads of slots whose address is taken. Only the last before a write or a block's end matters."""
    facts = escapes(function)
    added: dict[At, list[Access]] = defaultdict(list)
    stores: dict[tuple[str, int], list[int]] = defaultdict(list)
    for number, lines in accesses.items() if facts.taken else ():
        for position, line in enumerate(lines):
            for write in line.writes:
                if write.place in facts.taken:
                    stores[write.place, number].append(position)
    for slot in facts.taken:
        read = facts.access(slot)
        for number, first in facts.exposed(slot).items():
            loads = facts.loads[number]
            for end in (*stores.get((slot, number), ()), len(accesses[number])) if loads else ():
                if (count := bisect_right(loads, end)) and loads[count - 1] >= first:
                    added[At(number, loads[count - 1])].append(read)
    for (number, position), reads in added.items():
        line = accesses[number][position]
        accesses[number][position] = line._replace(reads=(*line.reads, *reads))


def _phi_reads(function: Function) -> dict[tuple[int, int], dict[str, int]]:
    found: dict[tuple[int, int], dict[str, int]] = defaultdict(dict)
    predecessors = flow(function).predecessors
    for block in function.blocks if function.has_phis else ():
        sources = set(predecessors[block.number])
        for instruction in block_accesses(block, function.target):
            for read in instruction.reads:
                if read.edge is not None and read.edge in sources:
                    parts = found[read.edge, block.number]
                    parts[read.place] = parts.get(read.place, 0) | read.parts
    return found


class _Fields:
    """Packs the parts of many places into one integer. Each field is signed: its top bit is all the higher parts."""

    def __init__(self, read: list[dict[str, int]], written: Iterable[dict[str, int]]) -> None:
        widths = {place: 1 for parts in read for place in parts}
        for accessed in (*read, *written):
            for place, parts in accessed.items():
                if parts != WHOLE and place in widths:
                    widths[place] = max(widths[place], parts.bit_length() + 1)
        #: The place that each bit belongs to.
        self._owners: list[str] = []
        self._fields: dict[str, tuple[int, int]] = {}
        for place, width in widths.items():
            self._fields[place] = len(self._owners), (1 << width) - 1
            self._owners += [place] * width
        self._wide = {place for place, width in widths.items() if width > 1}

    def encode(self, accessed: Mapping[str, int]) -> int:
        bits = 0
        for place, parts in accessed.items():
            if found := self._fields.get(place):
                bits |= (parts & found[1]) << found[0]
        return bits

    def decode(self, bits: int, among: int | None = None) -> dict[str, int]:
        """The places that have a bit in `among`, by default in `bits`."""
        found = dict.fromkeys(self._places_in(bits if among is None else among), WHOLE)
        for place in found.keys() & self._wide if among is None else found:
            start, ones = self._fields[place]
            parts = bits >> start & ones
            found[place] = parts | ~ones if parts > ones >> 1 else parts
        return found

    def _places_in(self, bits: int) -> Iterable[str]:
        """Lowest first. Where few bits are set, going from one to the next beats looking at all."""
        if bits.bit_count() * _SPARSE > bits.bit_length():
            return compress(self._owners, f"{bits:b}".encode().replace(b"0", b"\0")[::-1])
        places = []
        while bits:
            places.append(self._owners[bits.bit_length() - 1])
            bits &= (1 << self._fields[places[-1]][0]) - 1
        return reversed(places)
