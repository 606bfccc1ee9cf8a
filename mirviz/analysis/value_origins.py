"""Where the value that an operand reads was made, seen through copies. Equal origins are one value.

$x1 = COPY %0
%2 = COPY $x1
%3 = COPY %2.sub_32      the origin of %3 is %0.sub_32, as written by the def of %0
"""

from collections.abc import Iterator
from dataclasses import dataclass

from mirviz.analysis.defs_uses import values
from mirviz.analysis.dominance import runs_before
from mirviz.analysis.last_writes import LastWrites, Write, storage
from mirviz.mir import At, Function, Operand, Site
from mirviz.semantics.copies import copy_operands
from mirviz.semantics.effects import effects


@dataclass(frozen=True, slots=True)
class ValueOrigin:
    register: str
    subregister: str | None
    #: None for a constant register.
    write: Write | None
    undefined: bool = False

    def __str__(self) -> str:
        return f"{self.register}.{self.subregister}" if self.subregister else self.register


class ValueOrigins:
    def __init__(self, function: Function) -> None:
        self.writers = LastWrites(function)
        self._function = function
        self._target = function.target
        self._values = values(function)
        self._found: dict[ValueOrigin, ValueOrigin] = {}
        #: By id, the instructions that a pass has turned into copies, with the operand that each copies.
        self.made_copies: dict[int, Operand] = {}

    def of(self, operand: Operand, at: At) -> ValueOrigin:
        """The origin of what a register operand of the instruction at `at` reads."""
        if "undef" in operand.flags:
            return ValueOrigin(operand.name, operand.subregister, None, undefined=True)
        origin, chain = self._held(operand.name, operand.subregister, at), []
        # Each write strictly dominates the last, so the chain ends.
        while origin not in self._found and (source := self._copied_from(origin)):
            chain.append(origin)
            origin = source
        origin = self._found.get(origin, origin)
        self._found.update(dict.fromkeys(chain, origin))
        return origin

    def trail(self, operand: Operand, at: At) -> Iterator[ValueOrigin]:
        """Each register that the value passed through, from the operand back to its origin."""
        origin: ValueOrigin | None = self._held(operand.name, operand.subregister, at)
        while origin:
            yield origin
            origin = self._copied_from(origin)

    def _held(self, register: str, index: str | None, at: At) -> ValueOrigin:
        if register.startswith("$"):
            if part := self._target.subregister(register, index):
                register, index = part, None
            if register in self._target.constant:
                return ValueOrigin(register, index, None)
            return ValueOrigin(register, index, self.writers.last(storage(self._target.units(register)), at))
        if (only := self._values.only_def(register)) and runs_before(self._function, only.at, at):
            return ValueOrigin(register, index, Write(only.at, only))
        return ValueOrigin(register, index, self.writers.last(register, at))

    def _copied_from(self, origin: ValueOrigin) -> ValueOrigin | None:
        site = origin.write and origin.write.site
        if not site or not (source := self._source(site)):
            return None
        result, index = site.instruction.operands[0], origin.subregister
        if result.name != origin.register and not (
            index := self._target.subregister_index(result.name, origin.register)
        ):
            return None
        # On x86 a copy may go between a scalar and a vector. Widening makes bits up, and narrowing moves the parts.
        wide, narrow = self._size(source), self._size(result)
        if wide != narrow and (index or not wide or not narrow or wide < narrow):
            return None
        composed = self._target.compose(source.subregister, index)
        return None if index and not composed else self._held(source.name, composed, site.at)

    def _source(self, site: Site) -> Operand | None:
        """What the instruction copies, if it surely copies a register to the whole of its first operand."""
        if made := self.made_copies.get(site.id):
            return made
        instruction, bundled = site.instruction, self._function.by_number[site.at.block].bundled
        sides = copy_operands(instruction, self._target)
        if sides is None or effects(instruction, self._target).predicated:
            return None
        result, source = sides
        in_bundle = site.at.position in bundled or site.at.position + 1 in bundled
        whole = result.is_def and not result.subregister
        return source if whole and source.reads and not source.is_def and not in_bundle else None

    def _size(self, operand: Operand) -> int:
        """In bits, or 0 if it is not known."""
        if operand.subregister:
            return len(self._target.bits(operand.subregister) or ())
        facts = self._target.registers.get(operand.name) or self._target.classes.get(
            self._function.classes.get(operand.name, "")
        )
        return facts.size if facts else 0
