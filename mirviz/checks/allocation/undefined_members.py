"""Find the members of a tuple that a read does not need, from the code before coalescing.

    undef %1.sub0 = COPY %0.sub0      coalescing     V_MAD_U64_U32 ..., %0
    V_MAD_U64_U32 ..., %1                 =>

The second form seems to read %0.sub1, but LLVM remembers that it was undefined, and may give its register away. A read
is traced to the earlier code by its opcode and block, since dumps have no common ids. Bytes count from the start of
the operand, which coalescing does not change.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, reduce
from operator import and_, or_
from typing import NamedTuple

from mirviz.analysis.flow import flow
from mirviz.checks.allocation.alignment import BlockReader, CheckedInstruction, InstructionRole
from mirviz.checks.allocation.extents import Extents, corresponding_extents, operand_bytes
from mirviz.checks.allocation.proof import byte_sources, shifted_bytes
from mirviz.mir import At, Function

#: These pass on or leave out parts of a value, and are not followed.
_ASSEMBLING = ("PHI", "REG_SEQUENCE", "INSERT_SUBREG", "EXTRACT_SUBREG", "SUBREG_TO_REG")


class UndefinedBytes(NamedTuple):
    """The bytes of an operand that hold no value, as sets of bits."""

    surely: int
    maybe: int


class UndefinedOperand(NamedTuple):
    """What may be undefined in an operand of later code, by the instructions that it may have been."""

    in_block: UndefinedBytes
    #: In any operand of that opcode: the coalescer may swap operands, and a scheduler may move an instruction.
    anywhere: int


class _Bytes(NamedTuple):
    """Some bytes of a register just before an instruction. The operand has them `shift` bytes higher."""

    at: At
    place: str
    bytes: int
    shift: int


class UncoalescedCode:
    """A function just before the coalescer."""

    def __init__(self, function: Function) -> None:
        self._function = function
        self._undefined: dict[tuple[At, int], UndefinedBytes] = {}

    def undefined_bytes(self, block: int, line: CheckedInstruction, operand: int) -> UndefinedOperand | None:
        """Return what was undefined in an operand of later code, or None if the instruction cannot be traced here."""
        places = self._places.get(line.instruction.opcode, [])
        if line.role is not InstructionRole.COMPUTES or not places:
            return None
        alike = [self._undefined_at(at, operand) for at in places if at.block == block] or [UndefinedBytes(0, 0)]
        surely, maybe = zip(*alike, strict=True)
        anywhere = (self._undefined_at(at, each).maybe for at in places for each in self._line(at).reads)
        return UndefinedOperand(UndefinedBytes(reduce(and_, surely), reduce(or_, maybe)), reduce(or_, anywhere, 0))

    @cached_property
    def _lines(self) -> dict[int, list[CheckedInstruction]]:
        reader = BlockReader(self._function, None, False)
        return {block.number: reader.lines(block) for block in self._function.blocks}

    @cached_property
    def _places(self) -> dict[str, list[At]]:
        found = defaultdict(list)
        for site in self._function.sites():
            found[site.instruction.opcode].append(site.at)
        return found

    def _line(self, at: At) -> CheckedInstruction:
        return self._lines[at.block][at.position]

    def _undefined_at(self, at: At, operand: int) -> UndefinedBytes:
        if (at, operand) not in self._undefined:
            read = self._line(at).reads.get(operand)
            self._undefined[at, operand] = self._follow_back(at, read) if read else UndefinedBytes(0, 0)
        return self._undefined[at, operand]

    def _follow_back(self, at: At, read: Extents) -> UndefinedBytes:
        """Follow each byte back through copies, to an instruction that computes it or to one that leaves it out."""
        defined = undefined = 0
        pieces = corresponding_extents(read, operand_bytes(read))
        work = [_Bytes(at, piece.place, piece.bytes, own.start - piece.start) for piece, own in pieces]
        seen = set(work)
        for followed in work:
            for earlier, part in self._step_back(followed):
                if isinstance(earlier, _Bytes):
                    work += [earlier] * (earlier not in seen)
                    seen.add(earlier)
                elif earlier:
                    defined |= shifted_bytes(part, followed.shift)
                else:
                    undefined |= shifted_bytes(part, followed.shift)
        return UndefinedBytes(undefined & ~defined, undefined)

    def _step_back(self, followed: _Bytes) -> Iterator[tuple[_Bytes | bool, int]]:
        """Yield where each part of some bytes was earlier, or else whether it has a value, with that part."""
        (block, position), place, wanted, shift = followed
        if place[0] == "$":
            yield True, wanted
            return
        lines, shape = self._lines[block], flow(self._function)
        writer = next((index for index in reversed(range(position)) if _may_write(lines[index], place)), None)
        if writer is None:
            ends = (At(before, len(self._lines[before])) for before in shape.predecessors[block])
            yield from ((followed._replace(at=end), wanted) for end in ends)
            yield from [(False, wanted)] * (block == shape.entry)
        elif lines[writer].instruction.opcode in _ASSEMBLING:
            yield from ((True, wanted), (False, wanted))
        else:
            for source, moved, part in byte_sources(lines[writer], place, wanted):
                if isinstance(source, str) and source[0] == "%":
                    yield _Bytes(At(block, writer), source, shifted_bytes(part, moved), shift - moved), part
                else:
                    yield source is not None, part


def _may_write(line: CheckedInstruction, place: str) -> bool:
    return place in line.renewed or any(extent.place == place for each in line.writes.values() for extent in each)
