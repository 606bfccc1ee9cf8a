"""Check that every path to a use of a virtual register passes a def of it, and no `killed` or `dead` flag after.

In SSA form this is the same as saying that the def dominates the use. A PHI uses each arm where control
leaves that predecessor.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from mirviz.analysis.flow import Flow, flow, solve_data_flow
from mirviz.checks.paths import path_text, shortest_path
from mirviz.mir import At, Function, Instruction, Problem
from mirviz.mir.analyses import per_function
from mirviz.semantics.accesses import Access, virtual_accesses
from mirviz.semantics.control import asm_output_copies, departures, side_exits
from mirviz.targets import Target
from mirviz.wording import listed

_Edge = tuple[int, int]


class _Use(NamedTuple):
    name: str
    position: int
    operand: int | None
    #: For a PHI's arm, its block.
    edge: int | None = None
    #: The position at which the block itself has ended the value.
    ended: int | None = None


class _VirtualSummary(NamedTuple):
    #: The uses that no def in the block serves.
    uses: list[_Use]
    #: The values that the block leaves alive, and where it ends others.
    defined: set[str]
    ended: dict[str, int]


def check_virtual(function: Function, given: Collection[str] | None = None) -> Iterator[Problem]:
    """Yield the uses that some path reaches with no def. `given` is defined on entry; by default, the parameters."""
    if function.header.says("noVRegs") or function.target.quirks.code.forward_references:
        return
    shape = flow(function)
    blocks = {number: _summary_up_to(function, number) for number in shape.order}
    # Only values that cross a block's border get a bit.
    bit = {name: index for index, name in enumerate({use.name: 0 for each in blocks.values() for use in each.uses})}

    def bits(names: Iterable[str]) -> int:
        return sum(1 << bit[name] for name in names if name in bit)

    made = {number: (bits(each.defined), ~bits(each.ended)) for number, each in blocks.items()}
    exits = side_exits(function)
    entering: dict[int, int] = {}

    def leaving(source: int, successor: int) -> int:
        if source not in entering:
            return -1
        if source not in exits:
            return entering[source] & made[source][1] | made[source][0]
        held = -1
        for point in departures(function, source, successor):
            part = _summary_up_to(function, source, point)
            held &= entering[source] & ~bits(part.ended) | bits(part.defined)
        return held

    def update(number: int) -> Iterable[int]:
        held = bits(function.parameters if given is None else given) if number == shape.entry else -1
        for predecessor in shape.predecessors[number]:
            held &= leaving(predecessor, number)
        entering[number], old = held, entering.get(number)
        return shape.successors[number] if held != old else ()

    solve_data_flow(shape.order, update)
    for block in function.blocks:
        for use in blocks[block.number].uses if block.number in blocks else ():
            held = entering[block.number] if use.edge is None else leaving(use.edge, block.number)
            is_arm_of_no_edge = use.edge is not None and use.edge not in shape.predecessors[block.number]
            is_defined_here = use.ended is None and (held >> bit[use.name] & 1 or is_arm_of_no_edge)
            if not (is_defined_here or _is_pending_pic_base(function, use.name)):
                yield _describe_undefined_use(function, shape, block.number, use)


@per_function
def _is_pending_pic_base(function: Function, name: str) -> bool:
    """Return whether this is the base register of position-independent code, which the next pass defines."""
    wanted = function.target.quirks.code.pic_base_class
    if not (wanted and function.header.says("isSSA") and function.classes.get(name) == wanted):
        return False
    lines = list(function.instructions())
    is_defined = any(operand.name == name for line in lines for operand in line.defs)
    return not is_defined and any(re.search(function.target.quirks.code.pic_base_readers, line.text) for line in lines)


def _summary_up_to(function: Function, number: int, end: int | None = None) -> _VirtualSummary:
    block = function.by_number[number]
    lines = (*block.instructions[:end], *asm_output_copies(block, end - 1)) if end else block.instructions[:end]
    return _summary(lines, block.bundled, function.target)


@lru_cache(maxsize=1 << 15)
def _summary(instructions: tuple[Instruction, ...], bundled: frozenset[int], target: Target) -> _VirtualSummary:
    uses: list[_Use] = []
    defined: set[str] = set()
    ended: dict[str, int] = {}
    for position, line in enumerate(instructions):
        reads, ends, defs = _reads_kills_defs(line, target)
        for _, _, name, operand, _, edge in reads:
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
    return _VirtualSummary(uses, defined, ended)


@lru_cache(maxsize=1 << 16)
def _reads_kills_defs(line: Instruction, target: Target) -> tuple[tuple[Access, ...], tuple[str, ...], tuple[str, ...]]:
    """Return what the instruction reads, the values that its flags end, and those that it defines."""
    if "%" not in line.text:
        return (), (), ()
    reads, writes, _ = virtual_accesses(line, target)
    reads = () if line.opcode == "BUNDLE" else reads
    ends = [read.name for read in reads if read.edge is None and "killed" in line.operands[read.operand or 0].flags]
    defs: list[str] = []
    for write in writes:
        operand = line.operands[write.operand or 0]
        (ends if "dead" in operand.flags and not operand.subregister else defs).append(write.name)
    return reads, tuple(ends), tuple(defs)


def _describe_undefined_use(function: Function, shape: Flow, number: int, use: _Use) -> Problem:
    name, at = use.name, At(number, use.position)
    if use.ended is not None:
        return _describe_use_after_kill(function, use, at, At(number, use.ended), ())

    def summary_without_def(edge: _Edge) -> _VirtualSummary | None:
        """Return what the source has done by the time it takes the edge, unless that is to define the value."""
        parts = (_summary_up_to(function, edge[0], point) for point in departures(function, *edge))
        return next((part for part in parts if name not in part.defined), None)

    def edges_without_def(sources: Iterable[int], block: int) -> list[_Edge]:
        return [
            (source, block) for source in sources if source in shape.reachable and summary_without_def((source, block))
        ]

    def end_on(edge: _Edge) -> int | None:
        part = summary_without_def(edge)
        return part.ended.get(name) if part else None

    # The search starts from the use itself, since its own block may also lie on the path.
    here = (-1, -1)
    first = edges_without_def(shape.predecessors[number] if use.edge is None else [use.edge], number)
    back = shortest_path(
        here,
        lambda edge: first if edge == here else edges_without_def(shape.predecessors[edge[0]], edge[0]),
        lambda edge: edge != here and (edge[0] == shape.entry or end_on(edge) is not None),
    )
    path = (*(source for source, _ in back[:0:-1]), number)
    if back and (end := end_on(back[-1])) is not None:
        return _describe_use_after_kill(function, use, at, At(path[0], end), path)
    for source, successor in back[1:]:
        if name in _summary_up_to(function, source).defined:
            side = At(source, departures(function, source, successor)[0] - 1)
            message = f"{name} is undefined on the path {path_text(path)}: control leaves at {side}, before its def"
            return Problem(message, at, use.operand, path, side)
    defs = [site.at for site in function.sites() if any(op.name == name for op in site.instruction.defs)]
    if not defs:
        return Problem(f"{name} is used here, but nothing defines it", at, use.operand)
    route = f"on the path {path_text(path)}" if len(path) > 1 else "from the function's entry"
    if len(defs) == 1:
        message = f"{name} is undefined {route}: its def at {defs[0]} does not dominate this use"
    else:
        message = f"{name} is undefined {route}: none of its defs ({listed(defs)}) lies on it"
    return Problem(message, at, use.operand, path)


def _describe_use_after_kill(function: Function, use: _Use, at: At, end: At, path: tuple[int, ...]) -> Problem:
    is_dead = any(operand.name == use.name for operand in function[end].defs)
    how = f"its def at {end} is marked dead" if is_dead else f"it was killed at {end}"
    return Problem(f"{use.name} is used here, but {how}", at, use.operand, path, end)
