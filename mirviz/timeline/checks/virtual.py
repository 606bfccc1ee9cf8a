"""Every path to a use of a virtual register passes a def of it, and no `killed` or `dead` flag after that.

In SSA form this is the same as saying that the def dominates the use. A PHI uses each arm at the end of its block.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from mirviz.analysis.flow import Flow, flow, settle
from mirviz.analysis.wording import listed
from mirviz.mir import At, Function, Instruction, Problem
from mirviz.timeline.checks.paths import route_text, shortest_path

_FROM_BASE = {"x86": re.compile(r"target-flags\(x86-"), "x86-64": re.compile(r"target-flags\(x86-got(?:off)?\)")}


class _Use(NamedTuple):
    name: str
    position: int
    operand: int
    #: For a PHI's arm, its block.
    edge: int | None = None
    #: The position at which the block itself has ended the value.
    ended: int | None = None


class _Summary(NamedTuple):
    #: The uses that no def in the block serves.
    uses: list[_Use]
    #: The values that the block leaves alive, and where it ends others.
    defined: set[str]
    ended: dict[str, int]


def check_virtual(function: Function, given: Collection[str] | None = None) -> Iterator[Problem]:
    """`given` are the values that it starts with; by default, an exercise's parameters."""
    if function.header.says("noVRegs"):
        return
    shape = flow(function)
    blocks = {n: _summary(function.by_number[n].instructions, function.by_number[n].bundled) for n in shape.order}
    # Only values that cross a block's border get a bit.
    bit = {name: index for index, name in enumerate({use.name: 0 for each in blocks.values() for use in each.uses})}

    def bits(names: Iterable[str]) -> int:
        return sum(1 << bit[name] for name in names if name in bit)

    made = {number: (bits(each.defined), ~bits(each.ended)) for number, each in blocks.items()}
    entering: dict[int, int] = {}
    leaving: dict[int, int] = {}

    def update(number: int) -> Iterable[int]:
        held = bits(function.parameters if given is None else given) if number == shape.entry else -1
        for predecessor in shape.predecessors[number]:
            held &= leaving.get(predecessor, -1)
        entering[number], old = held, leaving.get(number)
        leaving[number] = held & made[number][1] | made[number][0]
        return shape.successors[number] if leaving[number] != old else ()

    settle(shape.order, update)
    for block in function.blocks:
        for use in blocks[block.number].uses if block.number in blocks else ():
            held = entering[block.number] if use.edge is None else leaving.get(use.edge, -1)
            is_arm_of_no_edge = use.edge is not None and use.edge not in shape.predecessors[block.number]
            is_served = use.ended is None and (held >> bit[use.name] & 1 or is_arm_of_no_edge)
            if not (is_served or _is_base_to_come(function, use.name)):
                yield _explained(function, shape, blocks, block.number, use)


@lru_cache(maxsize=64)
def _is_base_to_come(function: Function, name: str) -> bool:
    """For position-independent code, x86's selector uses a base register that only the next pass defines."""
    wanted = {"x86": "gr32_nosp", "x86-64": "gr64_nosp"}.get(function.target.name)
    if not (wanted and function.header.says("isSSA") and function.classes.get(name) == wanted):
        return False
    lines = list(function.instructions())
    is_defined = any(operand.name == name for line in lines for operand in line.defs)
    return not is_defined and any(_FROM_BASE[function.target.name].search(line.text) for line in lines)


@lru_cache(maxsize=1 << 15)
def _summary(instructions: tuple[Instruction, ...], bundled: frozenset[int]) -> _Summary:
    uses: list[_Use] = []
    defined: set[str] = set()
    ended: dict[str, int] = {}
    for position, line in enumerate(instructions):
        reads, ends, defs = _mentions(line)
        for name, operand, edge in reads:
            if edge is not None:
                uses.append(_Use(name, position, operand, edge))
            elif name not in defined:
                uses.append(_Use(name, position, operand, None, ended.get(name)))
        if bundled and (position in bundled or position + 1 in bundled):  # a flag there speaks of the whole bundle
            ends, defs = (), tuple(operand.name for operand in line.defs)
        for name in ends:
            defined.discard(name)
            ended[name] = position
        for name in defs:
            defined.add(name)
            ended.pop(name, None)
    return _Summary(uses, defined, ended)


@lru_cache(maxsize=1 << 16)
def _mentions(line: Instruction) -> tuple[tuple[tuple[str, int, int | None], ...], tuple[str, ...], tuple[str, ...]]:
    """What the instruction reads, with the operand and a PHI arm's block; what it ends; and what it defines."""
    reads: list[tuple[str, int, int | None]] = []
    ends: list[str] = []
    defs: list[str] = []
    operands, phi = line.operands, line.is_phi
    for index, operand in enumerate(() if line.is_debug or "%" not in line.text else operands):
        if not operand.is_virtual:
            continue
        if operand.reads and line.opcode != "BUNDLE":
            edge = operands[index + 1].number if phi and index + 1 < len(operands) else None
            reads.append((operand.name, index, edge))
        if operand.is_def:
            (ends if "dead" in operand.flags and not operand.subregister else defs).append(operand.name)
        elif "killed" in operand.flags and operand.reads and not phi:
            ends.append(operand.name)
    return tuple(reads), tuple(ends), tuple(defs)


def _explained(function: Function, shape: Flow, blocks: dict[int, _Summary], number: int, use: _Use) -> Problem:
    name, at = use.name, At(number, use.position)
    if use.ended is not None:
        return _after_its_end(function, use, at, At(number, use.ended), ())

    def unserved(candidates: Iterable[int]) -> list[int]:
        return [each for each in candidates if each in blocks and name not in blocks[each].defined]

    # The search starts from the use itself, since its own block may also lie on the path.
    here = -1
    first = unserved(shape.predecessors[number] if use.edge is None else [use.edge])
    back = shortest_path(
        here,
        lambda block: first if block == here else unserved(shape.predecessors[block]),
        lambda block: block != here and (block == shape.entry or name in blocks[block].ended),
    )
    path = (*back[:0:-1], number)
    if back and name in blocks[path[0]].ended:
        return _after_its_end(function, use, at, At(path[0], blocks[path[0]].ended[name]), path)
    defs = [site.at for site in function.sites() if any(op.name == name for op in site.instruction.defs)]
    if not defs:
        return Problem(f"{name} is used here, but nothing defines it", at, use.operand)
    route = f"on the path {route_text(path)}" if len(path) > 1 else "from the function's entry"
    if len(defs) == 1:
        message = f"{name} is undefined {route}: its def at {defs[0]} does not dominate this use"
    else:
        message = f"{name} is undefined {route}: none of its defs ({listed(defs)}) lies on it"
    return Problem(message, at, use.operand, path)


def _after_its_end(function: Function, use: _Use, at: At, end: At, path: tuple[int, ...]) -> Problem:
    is_dead = any(operand.name == use.name for operand in function[end].defs)
    how = f"its def at {end} is marked dead" if is_dead else f"it was killed at {end}"
    return Problem(f"{use.name} is used here, but {how}", at, use.operand, path, end)
