"""What the proof of an allocation works on: two blocks side by side, and claims about where a value is."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from mirviz.checks.allocation.alignment import (
    CheckedInstruction,
)
from mirviz.checks.allocation.extents import Extents, corresponding_extents
from mirviz.mir import At

_CALLS = "calls"
#: A side of a claim is a place, or the instruction that made what an allocator may have made again elsewhere.
Place = str | CheckedInstruction


class InstructionPair(NamedTuple):
    """An instruction before allocation, after it, or both. `position` is in the block after."""

    old: CheckedInstruction | None
    new: CheckedInstruction | None
    position: int
    #: For a pair, the operand after that stands for each written operand before.
    results: Mapping[int, int]
    #: For a move that has no partner, the positions of the moves after allocation that it may have become.
    candidate_moves: tuple[int, ...] = ()


class Claim(NamedTuple):
    """The claim that `holder`, after allocation, holds some bytes of `value`, from before it."""

    value: Place
    holder: Place
    #: Of the value, as a set of bits; the holder has them `shift` bytes higher.
    bytes: int
    shift: int


class Collision(NamedTuple):
    """Two values that were given one register or slot."""

    place: str
    #: The value that was there, and was still needed.
    value: str
    #: The instruction that writes the other value; None if both are there when the function is entered.
    at: At | None
    #: The other value, where it is not that instruction's result.
    other: str = ""


class BackwardPath(NamedTuple):
    """What has been passed on the way back from the read."""

    block: int
    later: "BackwardPath | None" = None
    #: The last instruction before the read to write the holder without the value, and the value without the holder.
    overwriter: At | None = None
    maker: At | None = None
    #: The moves that carried the value, or may have been meant to.
    moves: tuple[At, ...] = ()
    #: The rows that write the holder without the value, by block and index, each with the claim just after it.
    spoiled: tuple[tuple[int, int, Claim], ...] = ()
    on_entry: Collision | None = None

    @property
    def blocks(self) -> tuple[int, ...]:
        """From here to the read."""
        found, link = [self.block], self
        while link.later:
            link = link.later
            found.append(link.block)
        return tuple(found)


@dataclass
class PairedBlock:
    """One block's instruction pairs, and for each place the pairs that write it before and after allocation."""

    rows: list[InstructionPair]
    #: Physical registers get their values from outside: it is the entry, or a landing pad.
    entered: bool
    #: For each predecessor, the PHIs from before allocation as one move.
    phis: Mapping[int, CheckedInstruction] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.writers: tuple[dict[Place, list[int]], ...] = (defaultdict(list), defaultdict(list))
        for index, row in enumerate(self.rows):
            for line, writers in zip(row[:2], self.writers, strict=True):
                if isinstance(line, CheckedInstruction):
                    for place in {extent.place for extents in line.writes.values() for extent in extents}:
                        writers[place].append(index)
                    if line.masks:
                        writers[_CALLS].append(index)

    def last_write(self, claim: Claim, before: int) -> int:
        """Return the last row before an index that may write either side; -1 if there is none."""
        last = -1
        for place, writers in ((claim.value, self.writers[0]), (claim.holder, self.writers[1])):
            for key in (place, _CALLS) if isinstance(place, str) and place[0] == "$" else (place,):
                if (rows := writers.get(key)) and (count := bisect_left(rows, before)):
                    last = max(last, rows[count - 1])
        return last


def claims_of(value: Extents, holder: Extents) -> list[Claim]:
    return [Claim(a.place, b.place, a.bytes, b.start - a.start) for a, b in corresponding_extents(value, holder)]
