"""Check that each register which an allocator chose is one that it may use, and fits its instruction."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import NamedTuple

from mirviz.checks.allocation.alignment import InstructionRole
from mirviz.checks.allocation.claims import PairedBlock
from mirviz.checks.allocation.extents import register_extents
from mirviz.mir import At, Function, Instruction, Operand, Problem
from mirviz.passes import Settings
from mirviz.regalloc.common.allocatable import AllocatableRegisters
from mirviz.semantics.operands import is_early_clobber, ties
from mirviz.semantics.reserved import maybe_reserved
from mirviz.targets import Target
from mirviz.wording import counted, listed, name_order


class RegisterLimits(NamedTuple):
    """What an allocator was given. The fields are as in `Allocation`."""

    available: frozenset[str] | None = None
    call_preserved: frozenset[str] | None = None

    @classmethod
    def of(cls, function: Function, settings: Settings) -> "RegisterLimits":
        """Return the limits that the built-in allocators would have. Raises `Refusal` where they refuse the code."""
        allocatable = AllocatableRegisters(function, settings)
        for name in set(function.classes.values()):
            allocatable.choices(name)
        return cls(allocatable.available, allocatable.preserved_in_exercise)


def widest_registers(register: str, target: Target) -> set[str]:
    """Return the widest registers that a register is a part of: several for a tuple."""
    return {extent.place for extent in register_extents(register, target)}


def chosen_operands(before: Function, paired: Mapping[int, PairedBlock]) -> Iterator[tuple[At, int, Operand]]:
    """Yield each physical operand of the allocated code that the code before did not name, with its place."""
    target = before.target
    fixed = {widest for name in before.physical_registers for widest in widest_registers(name, target)}
    for number, block in paired.items():
        for old, new, position, *_ in block.rows:
            if not new or new.role is InstructionRole.NOTHING:
                continue
            was = old.instruction.operands if old else ()
            for index, operand in enumerate(new.instruction.operands):
                if not operand.is_physical:
                    continue
                if (
                    was[index].is_virtual
                    if index < len(was)
                    else not (operand.is_implicit or widest_registers(operand.name, target) <= fixed)
                ):
                    yield At(number, position), index, operand


def check_limits(before: Function, paired: Mapping[int, PairedBlock], limits: RegisterLimits) -> Iterator[Problem]:
    """Yield a problem for the first use of each register that is beyond K or reserved."""
    target = before.target
    offered = (
        None
        if limits.available is None
        else {widest for name in limits.available for widest in widest_registers(name, target)}
    )
    reserved = maybe_reserved(before) if target.known else frozenset()
    seen = set()
    for at, index, operand in chosen_operands(before, paired):
        if (name := operand.name) in seen:
            continue
        seen.add(name)
        if name in reserved:
            yield Problem(f"{name} is reserved, so it cannot hold a value", at, index)
        elif offered is not None and not widest_registers(name, target) <= offered:
            names = sorted(offered, key=name_order)
            there = f"the {counted(len(names), 'register')} that may be used: {listed(names, 8)}"
            yield Problem(f"{name} is not among {there}", at, index)


def check_operands(before: Function, paired: Mapping[int, PairedBlock]) -> Iterator[Problem]:
    """Yield the operands whose registers break a rule of their instruction: its classes, ties and early clobbers."""
    for number, block in paired.items():
        for old, new, position, *_ in block.rows:
            if old and new:
                found = _broken_rules(old.instruction, new.instruction, before)
            else:
                found = _unfinished_phi(new.instruction) if new and new.instruction.is_phi else iter(())
            yield from (Problem(message, At(number, position), index) for index, message in found)


def _broken_rules(old: Instruction, new: Instruction, before: Function) -> Iterator[tuple[int, str]]:
    target, was, now = before.target, old.operands, new.operands
    chosen = [index for index, operand in enumerate(was) if operand.is_virtual and now[index].is_physical]
    for index in chosen:
        wanted = target.classes.get(before.classes.get(was[index].name, ""))
        part = was[index].subregister
        if wanted and now[index].name not in (
            {target.subregister(r, part) for r in wanted.members} if part else wanted.members
        ):
            yield (
                index,
                f"{was[index].value} cannot be in {now[index].name}: its class is {before.classes[was[index].name]}",
            )
    tied = ties(old, target)
    for result, use in tied:
        if chosen and now[result].value != now[use].value:
            yield use, f"the result and this input are tied, but are in {now[result].value} and {now[use].value}"
    if len(old.defs) < 2 and not any(is_early_clobber(old, index, target) for index in chosen if was[index].is_def):
        return
    physical = [
        index for index, operand in enumerate(was) if now[index].is_physical and (operand.is_def or operand.reads)
    ]
    for i, j in combinations(physical, 2):
        if not (was[i].is_def and (i in chosen or j in chosen) and was[i].name != was[j].name and (i, j) not in tied):
            continue
        if target.overlap(now[i].name, now[j].name) and (was[j].is_def or is_early_clobber(old, i, target)):
            why = "this writes both" if was[j].is_def else f"this writes {was[i].name} before it reads {was[j].name}"
            yield i, f"{was[i].name} and {was[j].name} collide in {now[i].name}: {why}"


def _unfinished_phi(phi: Instruction) -> Iterator[tuple[int, str]]:
    result = phi.operands[0]
    if other := next((arm for arm, _ in phi.arms if arm.reads and arm.name != result.name), None):
        yield 0, f"no machine runs a PHI, so {other.name} must be copied to {result.name}; run phi-elim first"
