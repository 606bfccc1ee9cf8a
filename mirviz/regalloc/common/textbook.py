"""The constraints on an exercise's values as a textbook works them out.

A register interferes with a value as another value would: where one is written while the other is live, unless by a
move between the two. A spill costs 1 for each use and def, times 10 for each loop around it.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from math import inf

from mirviz.analysis.flow import flow
from mirviz.analysis.frequency import loop_weight
from mirviz.analysis.liveness import liveness
from mirviz.mir import Function
from mirviz.passes.lowering.interference import virtual_operands
from mirviz.regalloc.common.allocatable import AllocatableRegisters
from mirviz.regalloc.common.constraints import ValueConstraints
from mirviz.regalloc.common.spill import SpillState
from mirviz.semantics.copies import is_plain_copy
from mirviz.timeline.decisions import WeightedCopy


def textbook_constraints(
    function: Function, allocatable: AllocatableRegisters, spill_state: SpillState
) -> ValueConstraints:
    counts = accesses_by_depth(function)
    costs = {
        value: inf if value in spill_state.unspillable else sum(n * loop_weight(depth) for depth, n in own.items())
        for value, own in counts.items()
    }
    barred = defaultdict(set)
    for value, register in _edges_to_registers(function, allocatable):
        barred[value].add(register)
    return one_class_constraints(allocatable, costs, barred, _moves(function, allocatable))


def one_class_constraints(
    allocatable: AllocatableRegisters,
    costs: Mapping[str, float],
    neighbours: Mapping[str, set[str]],
    moves: tuple[WeightedCopy, ...],
) -> ValueConstraints:
    """Let each value take any of the K registers that is not among its neighbours."""
    choice = allocatable.choices(None)
    open_colours = {
        value: sum(1 << colour for colour, name in choice.registers.items() if name not in neighbours[value])
        for value in costs
    }
    return ValueConstraints(dict.fromkeys(costs, choice), open_colours, costs, moves)


def accesses_by_depth(function: Function) -> dict[str, dict[int, int]]:
    """Count each value's uses and defs at each loop depth. An instruction that reads a value twice uses it once."""
    shape, counts = flow(function), dict[str, dict[int, int]]()
    for block in function.blocks:
        for line in block.instructions:
            named, reads, writes, _, _ = virtual_operands(line, function.target)
            for value in named:
                own = counts.setdefault(value, defaultdict(int))
                own[shape.depth(block.number)] += (value in reads) + (value in writes)
    return counts


def _edges_to_registers(function: Function, allocatable: AllocatableRegisters) -> Iterator[tuple[str, str]]:
    target, live_sets = function.target, liveness(function)
    registers = list(allocatable.choices(None).registers.values())
    units = {name: target.units(name) for name in registers}
    overwritten = [name for name in registers if name not in (allocatable.preserved_in_exercise or ())]
    for block in function.blocks:
        for (_, _, line), live in live_sets.backwards(block.number):
            named, _, writes, early, is_call = virtual_operands(line, target)
            source = line.operands[1].name if is_plain_copy(line) else None
            through = live.parts.keys() - writes
            yield from ((value, name) for name in (overwritten if is_call else ()) for value in through)
            for result in (each for each in line.defs if each.is_physical):
                others = named if "early-clobber" in result.flags else writes
                yield from ((value, result.name) for value in (*through, *others) if value != source)
            held = [name for name in registers if units[name] & live.units and name != source]
            yield from ((value, name) for value in writes for name in held)
            yield from ((value, use.name) for value in early for use in line.uses if use.is_physical)
    entry = function.blocks[0]
    given = live_sets.live_in(entry.number)
    arriving = [name for name in registers if units[name] & given.units or name in entry.live_in_registers]
    yield from ((value, name) for value in given.parts for name in arriving)


def _moves(function: Function, allocatable: AllocatableRegisters) -> tuple[WeightedCopy, ...]:
    """Return the moves in the order of the code."""
    shape, registers = flow(function), allocatable.available or ()
    found: dict[tuple[str, str], float] = defaultdict(float)
    for block in function.blocks:
        for line in filter(is_plain_copy, block.instructions):
            value, other = sorted((side.name for side in line.operands), reverse=True)  # % sorts after $
            if value[0] == "%" and value != other and (other[0] == "%" or other in registers):
                found[value, other] += loop_weight(shape.depth(block.number))
    return tuple(WeightedCopy(*pair, weight) for pair, weight in found.items())
