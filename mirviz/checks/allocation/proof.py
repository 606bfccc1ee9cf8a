"""Prove that a physical register or spill slot holds a virtual register's value where it is read.

The claim "$ecx holds %5" is followed back from the read, through the code before and after allocation at once. A copy,
spill or reload on either side renames that side of the claim. It is proved at an instruction that writes both sides,
and refuted at one that computes %5 and puts it elsewhere. At a join it must hold in every predecessor, so a register
holds the intersection of what they leave in it. Working backwards visits only the claims that some read needs, once
each, and a refuted one comes with its path.
"""

from collections.abc import Iterator, Mapping, Set
from itertools import islice

from mirviz.analysis.flow import flow
from mirviz.checks.allocation.alignment import (
    CheckedInstruction,
    InstructionRole,
    makes_another_value,
    may_be_rematerialised,
)
from mirviz.checks.allocation.claims import (
    BackwardPath,
    Claim,
    Collision,
    InstructionPair,
    PairedBlock,
    Place,
    claims_of,
)
from mirviz.checks.allocation.extents import corresponding_extents, preserved_bytes
from mirviz.mir import At, Function
from mirviz.semantics.control import departures, side_exits
from mirviz.semantics.conventions import maybe_call_saved

#: In place of a register: something else has overwritten the value, which is harmless only if it was undefined.
_LOST = "lost"
_MOST_MOVES = 32
_MOST_TRIES = 100


class Prover:
    """Proves or refutes claims about one function, and remembers those that it has proved."""

    def __init__(
        self,
        paired_blocks: Mapping[int, PairedBlock],
        function: Function,
        exact: bool,
        parameters: Set[str] = frozenset(),
    ) -> None:
        """`function` is the allocated code. Unless `exact`, which lets only moves come or go, folding is trusted."""
        self._paired_blocks, self._function, self._exact = paired_blocks, function, exact
        self._shape, self._target = flow(function), function.target
        self._side_exits = side_exits(function)
        self._parameters = parameters
        #: Where each of an exercise's `parameters` arrives, as its reads show, and what each such place holds.
        self.homes: dict[str, str] = {}
        self._arriving: dict[str, str] = {}
        self._maybe_saved = maybe_call_saved(function)
        self._proved: set[tuple[int, int, Claim]] = set()
        #: The instructions whose results some proved claim rests on.
        self.confirmed: set[At] = set()
        self._relied_on: list[At] = []
        #: Each instruction that was made again, with the one before allocation whose result it stands for.
        self.remade: list[tuple[CheckedInstruction, CheckedInstruction]] = []

    def refute(self, block: int, row: int, claims: list[Claim], confirms: bool = True) -> BackwardPath | None:
        """Return the path on which one of the claims fails just before a row, or None if all hold."""
        seen: set[tuple[int, int, Claim]] = set()
        self._relied_on = []
        waiting = [(row, claim, BackwardPath(block)) for claim in claims]
        for before, claim, path in waiting:
            paired = self._paired_blocks[path.block]
            index = paired.last_write(claim, before)
            key = (path.block, index, claim)
            if key in self._proved or key in seen:
                continue
            seen.add(key)
            if index >= 0:
                for earlier, passed in self._claims_before(paired.rows[index], index, claim, path):
                    if earlier is None:
                        return passed
                    waiting.append((index, earlier, passed))
                continue
            if path.block == self._shape.entry and self._parameters and (wrong := self._arrive(claim, path)):
                return wrong
            if paired.entered and isinstance(claim.value, str) and claim.value[0] == "$":
                if path.block == self._shape.entry and (claim.holder != claim.value or claim.shift):
                    return path
                continue
            if path.block == self._shape.entry and isinstance(claim.value, CheckedInstruction):
                return path  # the value was made on this path, but its holder is never written
            for source in self._shape.predecessors[path.block]:
                if source in self._paired_blocks:
                    onward = BackwardPath(source, path, *path[2:])
                    ends, arms = self._rows_before_edge(source, path.block), self._arms(paired, source, claim)
                    waiting += ((end, each, onward) for each in arms for end in ends)
        self._proved |= seen
        self.confirmed.update(self._relied_on if confirms else ())
        return None

    def collision(self, path: BackwardPath) -> Collision | None:
        """Return the collision behind a refuted claim: the value was in its holder, until another was written there."""
        waiting, on_entry = list(path.spoiled), path.on_entry
        for block, index, claim in islice(waiting, _MOST_TRIES):
            if not (isinstance(claim.value, str) and isinstance(claim.holder, str)):
                continue
            if not (earlier := self.refute(block, index, [claim], confirms=False)):
                return Collision(claim.holder, claim.value, At(block, self._paired_blocks[block].rows[index].position))
            waiting += (each for each in earlier.spoiled if each not in waiting)
            on_entry = on_entry or earlier.on_entry
        return on_entry

    def _arrive(self, claim: Claim, path: BackwardPath) -> BackwardPath | None:
        """Return the path if the claim fails on entry. A parameter may arrive anywhere, but in one place of its own."""
        value, holder = claim.value, claim.holder
        if not isinstance(value, str) or not (value in self._parameters or (value[0] == "$" and value == holder)):
            return None
        if not isinstance(holder, str) or holder == _LOST or self.homes.get(value, holder) != holder:
            return path
        if (first := self._arriving.setdefault(holder, value)) != value:
            return path._replace(on_entry=Collision(holder, first, None, value))
        self.homes[value] = holder
        return None

    def _arms(self, paired: PairedBlock, source: int, claim: Claim) -> list[Claim]:
        """Return what must hold at the end of a predecessor: a PHI's result is its arm there."""
        if source not in paired.phis:
            return [claim]
        return [
            Claim(value, claim.holder, shifted_bytes(part, moved), claim.shift - moved)
            for value, moved, part in self._sources(paired.phis[source], claim.value, claim.bytes)
            if value is not None
        ]

    def _rows_before_edge(self, source: int, successor: int) -> list[int]:
        """Return how many of a block's rows have run when control takes an edge, for each way to take it."""
        rows = self._paired_blocks[source].rows
        if source not in self._side_exits:
            return [len(rows)]
        ends = {row.position + 1: index + 1 for index, row in enumerate(rows) if row.new}
        ends[len(self._function.by_number[source].ids)] = len(rows)
        return [ends.get(point, len(rows)) for point in departures(self._function, source, successor)]

    def _claims_before(
        self, row: InstructionPair, row_index: int, claim: Claim, path: BackwardPath
    ) -> Iterator[tuple[Claim | None, BackwardPath]]:
        """Yield what must hold before a row for the claim to hold after it, and None for what cannot."""
        old, new, at = row.old, row.new, At(path.block, row.position)
        if old and new:
            for index, other in row.results.items():
                for made in claims_of(old.writes[index], new.writes[other]):
                    if (made.value, made.holder, made.shift) == (claim.value, claim.holder, claim.shift):
                        claim = claim._replace(bytes=claim.bytes & ~made.bytes)
                        # That the flags or another result are right says nothing of the first result.
                        if new.instruction.result_count == (other == 0):
                            self._relied_on.append(at)
        trusted = not (self._exact or (old and new))
        for value, moved, part in self._sources(old, claim.value, claim.bytes):
            if value is None:
                continue
            if value == _LOST and old and (trusted or _computes(claim.holder)):
                if trusted and not may_be_rematerialised(old, self._target):
                    continue  # a move between register files may have become a plain spill or reload
                value = old
            passed = path._replace(maker=at) if value != claim.value and new and not path.maker else path
            if value != claim.value and row.candidate_moves:
                passed = passed._replace(
                    moves=(*passed.moves[:_MOST_MOVES], *(At(at.block, each) for each in row.candidate_moves))
                )
            for holder, shifted, held in self._sources(new, claim.holder, shifted_bytes(part, claim.shift)):
                if holder is None and new and new.role is InstructionRole.MARKS:
                    holder = claim.holder  # it emits no code
                if holder == _LOST and new and (trusted or _computes(value)):
                    if trusted and not may_be_rematerialised(new, self._target):
                        continue
                    holder = new
                marked = passed._replace(overwriter=at) if holder != claim.holder and not passed.overwriter else passed
                if holder != claim.holder and isinstance(claim.value, str) and self._exact:
                    marked = marked._replace(spoiled=(*marked.spoiled[:_MOST_MOVES], (path.block, row_index, claim)))
                if holder != claim.holder and new and not old and new.role is not InstructionRole.COMPUTES:
                    marked = marked._replace(moves=(*marked.moves[:_MOST_MOVES], at))
                    self._relied_on.append(at)
                if isinstance(value, CheckedInstruction) and isinstance(holder, CheckedInstruction):
                    # One that has a partner is no clone of its like.
                    is_taken = old and holder is new and value is not old and not holder.instruction.memory
                    if makes_another_value(value, holder, self._exact) or (is_taken and _computes(value)):
                        yield None, marked
                    elif value.skeleton == holder.skeleton:
                        self.remade.append((holder, value))
                elif _computes(value) and holder in (None, _LOST):
                    continue
                elif value == _LOST or (isinstance(value, CheckedInstruction) and holder in (None, _LOST)):
                    yield None, marked
                elif not (isinstance(value, CheckedInstruction) and self._is_constant(holder)):
                    rest = shifted_bytes(held, moved - claim.shift)
                    yield Claim(value, holder or _LOST, rest, claim.shift + shifted - moved), marked

    def _is_constant(self, place: Place | None) -> bool:
        return any(place == self._target.widest(name) for name in self._target.constant)

    def _sources(
        self, line: CheckedInstruction | None, place: Place, wanted: int
    ) -> Iterator[tuple[Place | None, int, int]]:
        """Return `byte_sources`, with what a call's mask does to a physical register."""
        clobbered = 0
        if line and line.masks and isinstance(place, str) and place[0] == "$" and place not in self._maybe_saved:
            for mask in filter(None, map(self._target.mask, line.masks)):
                clobbered |= ~preserved_bytes(mask.preserved, self._target).get(place, 0)
        return byte_sources(line, place, wanted, clobbered)


def byte_sources(
    line: CheckedInstruction | None, place: Place, wanted: int, clobbered: int = 0
) -> Iterator[tuple[Place | None, int, int]]:
    """Yield where some bytes of a place were before a line, how far they were shifted, and which bytes those are.

    The place is None for bytes that the line leaves undefined or has `clobbered`, and lost for those that it computes.
    """
    if line and isinstance(place, str):
        is_move = line.role is InstructionRole.MOVES
        for moved in zip(line.writes.values(), line.reads.values(), strict=False) if is_move else ():
            for to, source in corresponding_extents(*moved):
                if to.place == place and (part := wanted & to.bytes):
                    wanted &= ~part
                    yield source.place, source.start - to.start, part
        for index, extents in line.writes.items():
            for extent in extents:
                if extent.place == place and (part := wanted & extent.bytes):
                    wanted &= ~part
                    yield _made_by(line, index), 0, part
        if undefined := wanted if place in line.renewed else wanted & clobbered:
            wanted &= ~undefined
            yield None, 0, undefined
    if wanted:
        yield place, 0, wanted


def _computes(place: Place | None) -> bool:
    return isinstance(place, CheckedInstruction) and place.role is InstructionRole.COMPUTES


def _made_by(line: CheckedInstruction, operand: int) -> Place | None:
    if line.role is InstructionRole.CONSTANT:
        return None if line.instruction.operands[operand].is_implicit else line
    return _LOST if line.role is InstructionRole.COMPUTES else None


def shifted_bytes(bits: int, distance: int) -> int:
    return bits << distance if distance >= 0 else bits >> -distance
