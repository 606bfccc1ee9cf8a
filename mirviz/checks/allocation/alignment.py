"""Pair the instructions of a block before allocation with those of the same block after it.

An allocator keeps the instructions that compute, in their order. It adds and deletes those that only move a value or
make a constant, and may fold a spill slot into a neighbour. Only what is certain is paired, so that a mistake here
cannot raise an alarm.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise

from mirviz.checks.allocation.extents import Extents, operand_extents, slot_extents
from mirviz.mir import Block, Function, Instruction, OperandKind
from mirviz.semantics.reserved import always_reserved
from mirviz.semantics.spills import memory_slots, spill_or_reload
from mirviz.targets import Target

_OFFSET = re.compile(r" [+-] \d+$")


class InstructionRole(Enum):
    COMPUTES = auto()
    MOVES = auto()
    #: Makes a value from no register, so that an allocator may do it again elsewhere.
    CONSTANT = auto()
    #: Makes a register live without giving it a value.
    MARKS = auto()
    NOTHING = auto()


@dataclass(frozen=True, slots=True, eq=False)
class CheckedInstruction:
    """An instruction as the checker sees it: its role, and the bytes that it reads and writes."""

    instruction: Instruction
    role: InstructionRole
    #: By operand. A move copies each that it reads to the one in the same position that it writes, all at once.
    reads: dict[int, Extents]
    writes: dict[int, Extents]
    #: The registers whose other bytes become undefined.
    renewed: tuple[str, ...]
    masks: tuple[str, ...]
    #: The instruction without its registers.
    skeleton: tuple[str, ...]


class BlockReader:
    """Reads one side's instructions. `slots` are the spill slots that the allocator has made; None before it."""

    def __init__(self, function: Function, slots: frozenset[str] | None, rematerialises: bool) -> None:
        self._function, self._slots, self._rematerialises = function, slots or frozenset(), rematerialises
        self._is_before = slots is None
        self._known: dict[Instruction, CheckedInstruction] = {}

    def lines(self, block: Block) -> list[CheckedInstruction]:
        known = self._known
        return [known.get(each) or known.setdefault(each, self.line(each)) for each in block.instructions]

    def line(self, instruction: Instruction) -> CheckedInstruction:
        function, target, opcode = self._function, self._function.target, instruction.opcode
        is_for_copy = instruction.text == target.quirks.code.any_vector_configuration
        if instruction.is_debug or opcode == "BUNDLE" or opcode.startswith("LIFETIME_") or is_for_copy:
            return CheckedInstruction(instruction, InstructionRole.NOTHING, {}, {}, (), (), ())
        reads: dict[int, Extents] = {}
        writes: dict[int, Extents] = {}
        renewed, masks, skeleton = [], [], [opcode]
        accessed = _slot_accesses(instruction, target) if self._slots else []
        for index, operand in enumerate(instruction.operands):
            if operand.kind is not OperandKind.REGISTER:
                skeleton.append(operand.name + "".join(_OFFSET.findall(operand.text)))
                if operand.kind is OperandKind.MASK:
                    masks.append(operand.name)
                elif operand.name in self._slots:
                    verb = " ".join(verb for verb, slot in accessed if slot == operand.name)
                    # A folded `ADD32mr` reads its slot, though LLVM describes only the store.
                    loads = "load" in verb or (verb and target.opcode(opcode).known and target.opcode(opcode).loads)
                    reads |= {index: slot_extents(operand.name)} if loads else {}
                    writes |= {index: slot_extents(operand.name)} if "store" in verb else {}
            elif not operand.is_def:
                reads |= {index: operand_extents(operand, function)} if operand.reads else {}
            elif _is_liveness_marker(instruction, index, function):
                renewed += [extent.place for extent in operand_extents(operand, function) if self._is_before]
            elif operand.name not in target.constant:
                writes[index] = operand_extents(operand, function)
                renewed += [operand.name] * (operand.is_virtual and not operand.reads)

        role, fixed = InstructionRole.COMPUTES, always_reserved(function)
        # x87's loads and stores also write its status word.
        written = ((index, instruction.operands[index]) for index in writes)
        moved = [index for index, operand in written if not (operand.is_implicit and operand.name in fixed)]
        if opcode in ("IMPLICIT_DEF", "KILL", "INIT_UNDEF"):
            role, reads = InstructionRole.MARKS, {}
        elif instruction.is_copy:
            role, reads, writes = InstructionRole.MOVES, _only(reads, 1), _only(writes, 0)
        elif self._slots & {slot for _, slot in accessed} and len(moved) == 1 and _is_spill_code(instruction, target):
            role, reads, writes = InstructionRole.MOVES, _only(reads, min(reads, default=0)), _only(writes, moved[0])
        elif self._rematerialises and all(
            instruction.operands[index].name in fixed or _keeps_other_parts(instruction, index, function)
            for index in reads
        ):
            stores_constant = any(instruction.operands[index].name in self._slots for index in writes)
            if stores_constant or (target.opcode(opcode).rematerializable and writes):
                role = InstructionRole.CONSTANT
        return CheckedInstruction(instruction, role, reads, writes, tuple(renewed), tuple(masks), tuple(skeleton))


def _slot_accesses(instruction: Instruction, target: Target) -> list[tuple[str, str]]:
    """Return `memory_slots`, also for spill code that was written by hand and has no memory operand."""
    if not instruction.memory and (plain := spill_or_reload(instruction, target)):
        return [("load" if plain.register.is_def else "store", plain.slot)]
    return memory_slots(instruction)


def _is_spill_code(instruction: Instruction, target: Target) -> bool:
    names = [operand.name for operand in instruction.operands]
    return bool(target.spill_code_operands(instruction.opcode, names) or spill_or_reload(instruction, target))


def _only(operands: dict[int, Extents], index: int) -> dict[int, Extents]:
    return {index: operands[index]} if index in operands else {}


def _is_liveness_marker(instruction: Instruction, index: int, function: Function) -> bool:
    """Return whether a def is the `implicit-def $rax` that tells liveness about a write to `$al`."""
    operand, target = instruction.operands[index], function.target
    if not operand.is_implicit or operand.name in target.opcode(instruction.opcode).implicit_defs:
        return False
    if operand.is_virtual:
        return any(other.name == operand.name and not other.is_implicit for other in instruction.defs)
    return any(other.name in target.subregisters(operand.name) for other in instruction.defs if not other.is_implicit)


def _keeps_other_parts(instruction: Instruction, index: int, function: Function) -> bool:
    """Return whether a use is the `implicit $q0_q1` that only keeps `$q0` live across a write to `$q1`."""
    use = instruction.operands[index]
    wholes = (i for i, other in enumerate(instruction.operands) if other.is_def and other.name == use.name)
    return use.is_implicit and use.is_physical and any(_is_liveness_marker(instruction, i, function) for i in wholes)


def pair_by_label(old: Sequence[int | None], new: Sequence[int | None]) -> list[tuple[int, int]]:
    """Pair the positions that have the same slot index."""
    positions = {label: position for position, label in enumerate(new) if label is not None}
    return [(position, positions[label]) for position, label in enumerate(old) if label in positions]


def pair_by_order(
    old: list[CheckedInstruction], new: list[CheckedInstruction], with_moves: bool, target: Target
) -> list[tuple[int, int]]:
    """Pair instructions by their order. `with_moves` also pairs moves, for a pass that adds none."""
    ours, theirs = ([i for i, line in enumerate(side) if line.role is InstructionRole.COMPUTES] for side in (old, new))
    pairs = list(zip(ours, theirs, strict=False))
    # The rewriter keeps every opcode, so there a changed slot or number does not hide which instruction it is.
    fits = (old[i].skeleton[0] == new[j].skeleton[0] if with_moves else may_become(old[i], new[j]) for i, j in pairs)
    if len(ours) != len(theirs) or not all(fits):
        pairs = sorted(_pair_equal_groups(old, ours, new, theirs))
    if not with_moves:  # a clone may have changed places with its like
        return [(i, j) for i, j in pairs if not _may_be_clone(old[i], new[j], target)]
    for (i, j), (next_i, next_j) in pairwise([(-1, -1), *pairs, (len(old), len(new))]):
        ours = [k for k in range(i + 1, next_i) if old[k].role is not InstructionRole.NOTHING]
        theirs = [k for k in range(j + 1, next_j) if new[k].role is not InstructionRole.NOTHING]
        if len(ours) == len(theirs):
            pairs += (
                (a, b) for a, b in zip(ours, theirs, strict=True) if old[a].role is new[b].role is InstructionRole.MOVES
            )
    return sorted(pairs)


def may_become(old: CheckedInstruction, new: CheckedInstruction) -> bool:
    """Return whether `new` is the same instruction as `old`, or a form of it with an operand in memory."""
    if old.instruction.opcode == new.instruction.opcode:
        return old.skeleton == new.skeleton or _is_longer(new, old)
    return bool(new.instruction.memory) and old.instruction.opcode[:2] == new.instruction.opcode[:2]


def may_be_rematerialised(line: CheckedInstruction, target: Target) -> bool:
    """Return whether an unpaired instruction can be a clone or have one, rather than be part of a folded spill."""
    return target.opcode(line.instruction.opcode).rematerializable and len(line.writes) == 1 and not uses_slot(line)


def uses_slot(line: CheckedInstruction) -> bool:
    return bool(line.instruction.memory) and any(word.startswith("%stack.") for word in line.skeleton)


def makes_another_value(old: CheckedInstruction, new: CheckedInstruction, is_strict: bool) -> bool:
    """Return whether `new` is certainly neither `old` made again, nor a form of it with an operand in memory.

    With `is_strict`, two opcodes make the same constant only from the same operands; one that has none makes zero.
    """
    ours, theirs = old.instruction, new.instruction
    are_constants = old.role is new.role is InstructionRole.CONSTANT
    if ours.opcode != theirs.opcode:  # a target may make a constant in several ways
        numbers = old.skeleton[1:] or ("0",), new.skeleton[1:] or ("0",)
        return numbers[0] != numbers[1] if are_constants and is_strict else not (are_constants or theirs.memory)
    if are_constants:
        return old.skeleton != new.skeleton
    return not _is_longer(new, old) and (old.skeleton != new.skeleton or ours.memory != theirs.memory)


def _is_longer(one: CheckedInstruction, other: CheckedInstruction) -> bool:
    return len(one.skeleton) > len(other.skeleton)


def _may_be_clone(old: CheckedInstruction, new: CheckedInstruction, target: Target) -> bool:
    """Return whether `new` may be another instruction's result made again, which always gets a new register."""
    ours, theirs = old.instruction, new.instruction
    is_cheap = target.opcode(theirs.opcode).rematerializable and (not theirs.memory or "invariant" in theirs.memory)
    ends_its_input = not {each.name for each in ours.defs}.isdisjoint(each.name for each in ours.uses if each.reads)
    return is_cheap and not ends_its_input and [each.name for each in ours.defs] != [each.name for each in theirs.defs]


def _pair_equal_groups(
    old: list[CheckedInstruction], ours: list[int], new: list[CheckedInstruction], theirs: list[int]
) -> Iterator[tuple[int, int]]:
    alike: dict[tuple[str, ...], tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, (lines, positions) in enumerate(((old, ours), (new, theirs))):
        for position in positions:
            alike[*lines[position].skeleton, lines[position].instruction.memory][side].append(position)
    for before, after in alike.values():
        if len(before) == len(after):
            yield from zip(before, after, strict=True)
