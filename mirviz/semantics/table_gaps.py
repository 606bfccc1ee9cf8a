"""Find what a function names that its target's tables lack, and say which answers that puts in doubt."""

from dataclasses import dataclass
from enum import Enum
from functools import lru_cache
from itertools import repeat

from mirviz.mir import Function, Instruction
from mirviz.mir.analyses import per_function
from mirviz.targets import Target
from mirviz.wording import listed

OFFER = "`mirviz targets add --llvm-config PATH` reads the target from your own LLVM."
_NAME_THE_TARGET = "--target names it."


class DependentAnswer(Enum):
    """An answer that is worked out from the tables, under the words for it."""

    REACHING_DEFS = "Reaching definitions"
    LIVENESS = "Liveness and interference"
    PRESSURE = "Register pressure"
    COUNTS = "The counts"
    CHECKS = "The checks"


@dataclass(frozen=True)
class TableGap:
    target: Target
    opcodes: tuple[str, ...] = ()
    registers: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()

    @property
    def missing(self) -> str:
        """What is missing, as a clause."""
        if not (tables := self.target.tables):
            name = self.target.name
            return "the target is not known" if name == "unknown" else unknown_target(name)
        names = listed((*self.registers, *self.opcodes, *self.classes), 3)
        return f"mirviz knows {self.target.name} as of LLVM {tables.release}, which lacks {names}"

    @property
    def remedy(self) -> str:
        return _NAME_THE_TARGET if self.target.name == "unknown" else OFFER

    def __str__(self) -> str:
        subject = self.missing.capitalize() if self.target.name == "unknown" else self.missing  # never "Mirviz"
        return f"{subject}. {self.remedy}"

    def assumptions(self, answer: DependentAnswer) -> list[str]:
        """Return what is assumed in place of the tables, as far as it bears on an answer."""
        found = []
        if self.registers or not self.target.known:
            found.append("registers with different names are taken not to overlap")
        if self.opcodes and answer in (DependentAnswer.COUNTS, DependentAnswer.CHECKS):
            found.append("an unknown opcode is not recognized as a copy, a branch or a call")
        elif self.opcodes and not found:
            found.append("an unknown opcode is taken to read and write just what it names")
        if self.classes and answer is DependentAnswer.PRESSURE:
            found.append("an unknown class is counted by itself")
        return found


def unknown_target(name: str) -> str:
    """Return the clause that says that a target has no tables."""
    return f"mirviz does not know the registers and instructions of {name}"


@per_function
def table_gap(function: Function) -> TableGap | None:
    """Return what the tables lack; None if they lack nothing, or the code is of no real target."""
    target = function.target
    if function.is_exercise or function.is_ir or not function.blocks:
        return None
    is_all_known = target.known and all(_is_known(block.instructions, target) for block in function.blocks)
    if is_all_known and all(name in target.classes for name in function.header.classes.values()):
        return None
    lines = set(function.instructions())
    unknown = {name for line in lines for name in _unknown_names(line, target)}
    registers = {name for name in unknown if name.startswith("$")}
    # Until GlobalISel has selected the instructions, a register has a bank or `_` in place of a class.
    has_banks = function.header.says("regBankSelected") and not function.header.says("selected")
    is_generic = has_banks or any(line.opcode.startswith("G_") for line in lines)
    classes = set() if is_generic else set(function.classes.values()) - target.classes.keys() - {"_", ""}
    if target.known and not (unknown or classes):
        return None
    return TableGap(target, tuple(sorted(unknown - registers)), tuple(sorted(registers)), tuple(sorted(classes)))


@lru_cache(maxsize=1 << 15)
def _is_known(block: tuple[Instruction, ...], target: Target) -> bool:
    """Return whether the tables have every name in a block. Steps share most blocks, and nearly all are known."""
    return all(map(_is_known_line, block, repeat(target)))


@lru_cache(maxsize=1 << 16)
def _is_known_line(line: Instruction, target: Target) -> bool:
    classes, registers = target.classes, target.registers
    for operand in line.operands:
        if (operand.is_physical and operand.name not in registers) or (
            operand.register_class and operand.register_class not in classes
        ):
            return False
    return target.opcode(line.opcode).known


@lru_cache(maxsize=1 << 16)
def _unknown_names(line: Instruction, target: Target) -> tuple[str, ...]:
    named = (operand.name for operand in line.operands if operand.is_physical)
    registers = (name for name in named if name not in target.registers and target.units(name))
    return (*[line.opcode] * bool(line.opcode and not line.fault and not target.opcode(line.opcode).known), *registers)


def caveats(function: Function, answer: DependentAnswer) -> tuple[str, ...]:
    """Return the sentences to give with an answer, if missing tables or the target's own rules may make it wrong."""
    gap = table_gap(function)
    if not gap or not (assumed := gap.assumptions(answer)):
        return tuple(f"{answer.value} {doubt}." for doubt in _forward_references(function, answer))
    return (f"{answer.value} may be wrong: {gap.missing}, so {', and '.join(assumed)}. {gap.remedy}",)


def short_caveat(function: Function, answer: DependentAnswer) -> str:
    """Return the same in a few words, for a legend; empty if there is nothing to say."""
    gap = table_gap(function)
    if gap and gap.assumptions(answer):
        return f"may be wrong: {gap.missing}"
    return "".join(_forward_references(function, answer))


def _forward_references(function: Function, answer: DependentAnswer) -> list[str]:
    follows_paths = answer not in (DependentAnswer.COUNTS, DependentAnswer.CHECKS)
    if function.is_ir or not (follows_paths and function.target.quirks.code.forward_references):
        return []
    return [f"may be wrong: {function.target.name} code may name a value before its def"]


def older_tables(target: Target, release: int) -> tuple[str, ...]:
    """Return a sentence if the target's tables are older than the release of LLVM that compiles the code."""
    if not target.tables or release <= target.tables.release:
        return ()
    known = f"mirviz knows the registers and instructions of {target.name} as of LLVM {target.tables.release}"
    return (f"{known}, older than this LLVM {release}. {OFFER}",)
