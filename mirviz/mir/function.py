"""Blocks and functions. Both are immutable; a pass makes new ones and shares whatever it left alone.

A block's `number` and an instruction's position are what users read, and they change from step to step. Their `id`s
are what stays: the same id in two steps of a timeline is the same block or instruction.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from itertools import chain, count, repeat
from typing import Any, Final, NamedTuple

from mirviz.errors import MirvizError
from mirviz.mir.analyses import Analyses
from mirviz.mir.attributes import Attributes
from mirviz.mir.header import Header
from mirviz.mir.instruction import Instruction
from mirviz.mir.operand import OperandKind
from mirviz.mir.three_address.notation import REGISTER
from mirviz.targets import Target

PLACE = re.compile(r"%?bb\.(\d{1,9}):(\d{1,9})")
#: Header keys of an exercise that was written as three-address code: a mark, and the parameters that it lists.
THREE_ADDRESS, PARAMETERS = "isThreeAddress", "parameters"
#: The header key of an interference graph that stands in place of code.
GIVEN_GRAPH = "interferenceGraph"
# Makes a named tuple of a plain one, without a call into Python.
_made: Callable[[type, tuple[Any, ...]], Any] = tuple.__new__


class At(NamedTuple):
    """A place: a block's number and a position in it, counting debug and bundled instructions."""

    block: int
    position: int

    def __str__(self) -> str:
        return f"bb.{self.block}:{self.position}"

    @classmethod
    def parse(cls, text: str) -> "At":
        if match := PLACE.fullmatch(text):
            return cls(int(match[1]), int(match[2]))
        raise MirvizError(f"'{text}' is not a place; write a block and a position, as in bb.3:0")


class Site(NamedTuple):
    """An instruction where it stands."""

    at: At
    id: int
    instruction: Instruction


@dataclass(frozen=True, slots=True)
class Problem:
    """Something wrong with the code, as found by LLVM or by mirviz."""

    message: str
    at: At | None = None
    operand: int | None = None
    #: The blocks along which a value is lost, and the instruction that overwrote it.
    path: tuple[int, ...] = ()
    culprit: At | None = None
    from_llvm: bool = False


@dataclass(slots=True, unsafe_hash=True)
class Block:
    number: Final[int]
    id: Final[int]
    instructions: Final[tuple[Instruction, ...]] = ()
    ids: Final[tuple[int, ...]] = ()
    successors: Final[tuple[int, ...]] = ()
    #: One weight for each successor as LLVM writes it (0x80000000 is certain), or empty.
    weights: Final[tuple[int, ...]] = ()
    #: The file had no `successors:` line.
    successors_inferred: Final[bool] = False
    #: As written, so perhaps with a lane mask: `$q0:0x3`.
    live_ins: Final[tuple[str, ...]] = ()
    label: Final[str] = ""  # the `entry` of `bb.0.entry`
    attributes: Final[str] = ""  # what stands in brackets after the name
    #: The positions of the instructions that are bundled with the one before.
    bundled: Final[frozenset[int]] = frozenset()
    #: Slot indexes, where a dump gave them: the block's own, and one for each instruction (None for debug lines).
    slot: Final[int | None] = None
    slots: Final[tuple[int | None, ...]] = ()
    #: How often a profile saw this block run, if it is a header of an irreducible loop.
    header_weight: Final[int | None] = None

    @property
    def name(self) -> str:
        return f"bb.{self.number}"

    @property
    def is_ir(self) -> bool:
        return bool(self.instructions) and self.instructions[0].is_ir

    @property
    def probabilities(self) -> tuple[float, ...]:
        """One for each successor, summing to 1; even where the input gives no weights."""
        total = sum(self.weights)
        if not total or len(self.weights) != len(self.successors):
            return tuple(1 / len(self.successors) for _ in self.successors)
        return tuple(weight / total for weight in self.weights)

    @property
    def live_in_registers(self) -> tuple[str, ...]:
        return tuple(name.partition(":")[0].strip() for name in self.live_ins)

    @property
    def branch_targets(self) -> list[int]:
        """The blocks that this one's instructions name, PHIs aside."""
        return list(
            dict.fromkeys(
                operand.number or 0
                for instruction in self.instructions
                if "%bb." in instruction.text and not instruction.is_phi
                for operand in instruction.of_kind(OperandKind.BLOCK)
            )
        )

    def sites(self) -> Iterator[Site]:
        places = map(_made, repeat(At), zip(repeat(self.number), count()))
        return map(_made, repeat(Site), zip(places, self.ids, self.instructions, strict=False))

    def phis(self) -> list[Site]:
        return [site for site in self.sites() if site.instruction.is_phi]


@dataclass(frozen=True, eq=False, repr=False)
class Function:
    name: str
    target: Target
    #: In layout order; the first is the entry. Empty for a function with no body.
    blocks: tuple[Block, ...]
    header: Header = field(default_factory=Header)
    #: The triple, where the input names one. Reserved registers depend on it.
    triple: str = ""
    #: No block or instruction of this function, or of an earlier step, has an id this high.
    next_id: int = 0
    attributes: Attributes = field(default_factory=Attributes)

    def __repr__(self) -> str:
        return f"<function {self.name}: {len(self.blocks)} blocks, {self.target.name}>"

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return type(self), tuple(getattr(self, item.name) for item in fields(self))

    def __getitem__(self, at: At) -> Instruction:
        return self.by_number[at.block].instructions[at.position]

    def site(self, at: At) -> Site:
        block = self.by_number[at.block]
        return Site(at, block.ids[at.position], block.instructions[at.position])

    def sites(self) -> Iterator[Site]:
        return chain.from_iterable(map(Block.sites, self.blocks))

    def instructions(self) -> Iterator[Instruction]:
        return chain.from_iterable([block.instructions for block in self.blocks])

    def find(self, instruction_id: int) -> Site | None:
        block = self._block_of.get(instruction_id)
        if block is None:
            return None
        positions = self._positions.get(block.id)
        position = positions[instruction_id] if positions else block.ids.index(instruction_id)
        return Site(At(block.number, position), instruction_id, block.instructions[position])

    @cached_property
    def analyses(self) -> Analyses:
        return Analyses()

    @cached_property
    def _positions(self) -> Mapping[int, Mapping[int, int]]:
        """In each block that is too long to search."""
        return {block.id: dict(zip(block.ids, count())) for block in self.blocks if len(block.ids) > 100}

    @cached_property
    def _block_of(self) -> Mapping[int, Block]:
        return {identity: block for block in self.blocks for identity in block.ids}

    @cached_property
    def by_number(self) -> Mapping[int, Block]:
        return {block.number: block for block in self.blocks}

    @cached_property
    def by_id(self) -> Mapping[int, Block]:
        return {block.id: block for block in self.blocks}

    @cached_property
    def classes(self) -> Mapping[str, str]:
        """Each virtual register's class or bank, from the header and from the operands."""
        found = dict(self.header.classes)
        for instruction in set(self.instructions()):
            for operand in instruction.operands:
                if operand.register_class and (operand.register_class != "_" or operand.name not in found):
                    found[operand.name] = operand.register_class
        return found

    @property
    def physical_registers(self) -> set[str]:
        """The physical registers that the instructions name."""
        return {operand.name for line in set(self.instructions()) for operand in line.operands if operand.is_physical}

    @property
    def stack_objects(self) -> frozenset[str]:
        """The stack objects that the header lists or the code names. An exercise need not list its slots."""
        lines = (line for line in self.instructions() if "%stack." in line.text)
        return frozenset(self.header.frame).union(op.name for line in lines for op in line.of_kind(OperandKind.STACK))

    @cached_property
    def has_phis(self) -> bool:
        return any(instruction.is_phi for instruction in self.instructions())

    @cached_property
    def has_virtual_registers(self) -> bool:
        return any(operand.is_virtual for line in self.instructions() for operand in line.operands)

    @cached_property
    def in_ssa(self) -> bool:
        """Each virtual register has one whole def, and the header does not say that SSA form has been left."""
        if self.header.says("isSSA") is False:
            return False
        defined = [operand for line in self.instructions() for operand in line.defs if operand.is_virtual]
        names = {operand.name for operand in defined}.difference(self.parameters)
        return len(names) == len(defined) and not any(operand.subregister for operand in defined)

    @property
    def is_ir(self) -> bool:
        """Whether this is LLVM IR, from before selection, and not machine code."""
        return bool(self.blocks) and self.blocks[0].is_ir

    @property
    def is_exercise(self) -> bool:
        """A textbook's code: made-up opcodes, no classes and no target."""
        return not self.target.known and not self.triple and not self.classes and not self.is_ir

    @cached_property
    def is_three_address(self) -> bool:
        """Whether this is an exercise that was written, and is shown, as `a = b + 1`."""
        return bool(self.header.says(THREE_ADDRESS)) and self.is_exercise

    @cached_property
    def needs_no_target(self) -> bool:
        """Whether this is surely an exercise. Allocated code of an unknown target differs only by its registers."""
        names = (operand.name for line in self.instructions() for operand in line.operands if operand.is_physical)
        return self.is_exercise and (self.has_virtual_registers or all(REGISTER.fullmatch(name[1:]) for name in names))

    @property
    def is_bare_graph(self) -> bool:
        """Whether this is an exercise that has an interference graph and no code."""
        return not self.blocks and GIVEN_GRAPH in self.header.values and self.is_exercise

    @property
    def has_bare_names(self) -> bool:
        """Whether values and registers are shown without `%` and `$`, as they were written."""
        return self.is_three_address or self.is_bare_graph

    @cached_property
    def names_its_inputs(self) -> bool:
        """Whether an exercise in MIR has INPUT lines, which then give all the values that it starts with."""
        return not self.is_three_address and any(line.opcode.upper() == "INPUT" for line in self.instructions())

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        """The values that an exercise starts with: some path reads them before it sets them.

        An exercise that has INPUT lines has named them all, so any other such value is a slip. So is, in SSA form, one
        that has a def.
        """
        if not self.is_exercise or self.names_its_inputs:
            return ()
        defined = {operand.name for line in self.instructions() for operand in line.defs} if self.has_phis else ()
        return tuple(name for name in self.read_before_set if name[0] == "%" and name not in defined)

    @cached_property
    def read_before_set(self) -> tuple[str, ...]:
        """The registers of an exercise that some path reads before it sets them, in the order of their first reads."""
        read: dict[int, dict[str, None]] = {block.number: {} for block in self.blocks}
        written: dict[int, set[str]] = {block.number: set() for block in self.blocks}
        for block in self.blocks:
            for line in block.instructions:
                names = (operand.name for operand in line.operands if operand.reads and not line.is_phi)
                read[block.number].update((name, None) for name in names if name not in written[block.number])
                written[block.number].update(operand.name for operand in line.defs)
        for line in self.instructions():
            for value, source in line.arms if line.is_phi else ():
                if value.reads and source in read and value.name not in written[source]:
                    read[source][value.name] = None
        # The names that may still be unset where each block begins.
        unset = {block.number: {name for names in read.values() for name in names} for block in self.blocks[:1]}
        work = list(unset)
        while work:
            leaving = unset[number := work.pop()] - written[number]
            for successor in self.by_number[number].successors:
                if successor in read and not leaving <= unset.setdefault(successor, set()):
                    unset[successor] |= leaving
                    work.append(successor)
        return tuple({name: None for block, names in read.items() for name in names if name in unset.get(block, ())})
