"""Check that a virtual register has one def, and that a PHI has one arm for each predecessor of its block."""

from collections.abc import Iterator
from functools import lru_cache

from mirviz.analysis.flow import flow
from mirviz.mir import At, Function, Instruction, Problem


def check_single_defs(function: Function) -> Iterator[Problem]:
    if not is_meant_as_ssa(function):
        return
    names = [name for block in function.blocks for name in _defined(block.instructions)]
    if len(set(names)) == len(names):
        return
    first: dict[str, At] = {}
    for at, _, line in function.sites():
        for index, operand in enumerate(() if line.opcode == "BUNDLE" else line.operands):
            if operand.is_def and operand.is_virtual and first.setdefault(operand.name, at) != at:
                message = f"{operand.name} has two defs in SSA form: here and at {first[operand.name]}"
                yield Problem(message, at, index, culprit=first[operand.name])


def is_meant_as_ssa(function: Function) -> bool:
    """Return whether the function claims SSA form. If its header does not say, PHIs decide."""
    stated = function.header.says("isSSA")
    return function.has_phis if stated is None else stated


@lru_cache(maxsize=1 << 15)
def _defined(instructions: tuple[Instruction, ...]) -> tuple[str, ...]:
    return tuple(op.name for line in instructions for op in line.defs if op.name[0] == "%")


def check_phis(function: Function) -> Iterator[Problem]:
    shape = flow(function)
    for block in function.blocks:
        for position, arms, misplaced in _phis(block.instructions):
            at, predecessors = At(block.number, position), shape.predecessors[block.number]
            if misplaced:
                yield Problem("this PHI stands after an instruction that is not one", at)
            if arms.keys() == set(predecessors):
                continue
            for number in arms.keys() - set(predecessors):
                message = f"this PHI has an arm for bb.{number}, which is not a predecessor of {block.name}"
                yield Problem(message, at, arms[number])
            for number in predecessors if block.number in shape.reachable else ():
                if number not in arms:
                    message = f"this PHI has no arm for its predecessor bb.{number}"
                    yield Problem(message, at, 0, path=(number, block.number))


@lru_cache(maxsize=1 << 15)
def _phis(instructions: tuple[Instruction, ...]) -> list[tuple[int, dict[int, int], bool]]:
    """Return each PHI's position, the operand that names each of its blocks, and whether other code comes before it."""
    found, begun = [], False
    for position, line in enumerate(instructions):
        if line.is_phi:
            found.append((position, {number: 2 * arm + 2 for arm, (_, number) in enumerate(line.arms)}, begun))
        else:
            begun |= not line.is_debug
    return found
