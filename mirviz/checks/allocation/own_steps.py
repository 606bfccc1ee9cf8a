"""Find the steps in which a built-in allocator or a user's pass assigns registers, and check them with `strict`."""

from contextlib import suppress
from dataclasses import replace

from mirviz.analysis.allocation import Allocation
from mirviz.checks.allocation.chosen_registers import RegisterLimits
from mirviz.checks.allocation.extents import UnknownLayoutError
from mirviz.checks.allocation.same_code import ChangedCodeError
from mirviz.checks.allocation.strict import prove_code
from mirviz.mir import Function, Problem
from mirviz.passes import PASSES, Settings
from mirviz.passes.edit import Refusal
from mirviz.regalloc.ssa_color.prepare import lower_all_but_phis
from mirviz.timeline.allocators import SSA_ALLOCATORS
from mirviz.timeline.step import Step


def allocates(before: Function, step: Step) -> bool:
    """Return whether a step that LLVM did not make puts some virtual register in a physical one."""
    if step.origin or step.stopped or not before.has_virtual_registers:
        return False
    if step.allocation or step.name in PASSES:
        return step.allocation is not None
    return not step.function.has_virtual_registers or bool(_assigned_in_place(before, step.function))


def as_allocated(before: Function, step: Step) -> Function:
    """Return the code that a step gave registers to. An allocator that takes SSA form lowers tied operands first."""
    return lower_all_but_phis(before).function if step.name in SSA_ALLOCATORS and not before.is_exercise else before


def check_own_step(before: Function, step: Step, gaps: list[str]) -> list[Problem]:
    """Return the problems of a step that `allocates`. What cannot be checked is added to `gaps`."""
    allocation, unchecked = step.allocation, f"The allocation in {step.name} is not checked: "
    limits = RegisterLimits(allocation.available, allocation.call_preserved) if allocation else RegisterLimits()
    if not allocation and not step.function.has_virtual_registers:
        gaps.append(f"It is not known how many registers {step.name} was given, so that limit is not checked.")
    try:
        named = [allocation.function] if allocation else []
        return list(prove_code(as_allocated(before, step), step.function, limits, named).problems)
    except ChangedCodeError as error:
        if not step.function.has_virtual_registers:
            return [error.problem]
        gaps.append(unchecked + "it makes other changes too.")
    except Refusal as refusal:
        gaps.append(unchecked + str(refusal))
    except UnknownLayoutError as error:
        gaps.append(f"{unchecked}{error}.")
    return []


def with_allocation(before: Function, step: Step, settings: Settings) -> Step:
    """Give the step of a user's pass the allocation that its code shows, if it assigns registers."""
    if step.allocation or not allocates(before, step):
        return step
    after, limits = step.function, RegisterLimits()
    found, homes = _assigned_in_place(before, after), {}
    with suppress(Refusal):
        limits = RegisterLimits.of(before, settings)
    with suppress(ChangedCodeError, UnknownLayoutError):
        proof = prove_code(before, after, limits)
        found, homes = {**found, **proof.registers}, dict(proof.homes)
    found |= {value: (home,) for value, home in homes.items() if value not in found}
    registers = {value: names[0] for value, names in found.items() if names[0][0] == "$"}
    lineage = {**found, **step.lineage, **{value: (home,) for value, home in homes.items()}}
    # The code before shows the allocation only if the pass did no more than give each value one register.
    is_plain = _opcodes(before) == _opcodes(after) and all(len(names) == 1 for names in found.values())
    allocation = Allocation(
        before if is_plain else after,
        registers,
        after.stack_objects - before.stack_objects,
        limits.available,
        call_preserved=limits.call_preserved,
    )
    return replace(step, allocation=allocation, lineage=lineage)


def _opcodes(function: Function) -> list[tuple[int, str]]:
    return [(site.id, site.instruction.opcode) for site in function.sites()]


def _assigned_in_place(before: Function, after: Function) -> dict[str, tuple[str, ...]]:
    """Return the physical registers that stand where a value stood, in the instructions that kept their ids."""
    found: dict[str, dict[str, None]] = {}
    for site in after.sites():
        if (old := before.find(site.id)) and old.instruction.opcode == site.instruction.opcode:
            for was, now in zip(old.instruction.operands, site.instruction.operands, strict=False):
                if was.is_virtual and now.is_physical and not was.subregister and now.name not in after.target.constant:
                    found.setdefault(was.name, {})[now.name] = None
    return {value: tuple(names) for value, names in found.items()}
