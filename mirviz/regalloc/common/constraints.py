"""The constraints on each value: the registers that it may take, the copies that it is in, and its spill cost.

A physical register that the code names, or that a call overwrites, is a precoloured neighbour in the textbook. Here it
simply strikes that colour from the value's set.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property, reduce
from math import inf
from operator import or_

from mirviz.analysis.frequency import frequencies
from mirviz.analysis.liveness import liveness
from mirviz.mir import Function, Instruction
from mirviz.passes.edit import Refusal
from mirviz.passes.lowering.interference import virtual_operands
from mirviz.passes.lowering.preconditions import first_site
from mirviz.passes.lowering.remat import remat_instruction
from mirviz.regalloc.common.allocatable import AllocatableRegisters, ClassRegisters, colours_in
from mirviz.regalloc.common.spill import SpillState
from mirviz.semantics.control import is_landing_pad
from mirviz.semantics.copies import is_plain_copy
from mirviz.semantics.effects import effects
from mirviz.timeline.decisions import WeightedCopy

#: What making a constant again costs, where a reload costs 1.
_REMAT_COST = 0.1


@dataclass(frozen=True, eq=False)
class ValueConstraints:
    #: Every value, in the order in which the code first names them.
    choices: Mapping[str, ClassRegisters]
    open_colours: Mapping[str, int]
    #: How many loads and stores would run if it were spilled. Infinite where spilling would free no register.
    costs: Mapping[str, float]
    #: Those that vanish if both sides get one colour, the most often run first.
    copies: tuple[WeightedCopy, ...]

    def allowed_registers(self) -> dict[str, tuple[str, ...]]:
        """Return the names of the registers that each value may take."""
        keys = {value: (choice, self.open_colours[value]) for value, choice in self.choices.items()}
        names = {key: tuple(key[0].registers[colour] for colour in colours_in(key[1])) for key in set(keys.values())}
        return {value: names[key] for value, key in keys.items()}

    @cached_property
    def banks(self) -> dict[int, set[str]]:
        """The values that may want the same registers, by the set of those colours."""
        by_choice = defaultdict(set)
        for value, choice in self.choices.items():
            by_choice[choice].add(value)
        found: dict[int, set[str]] = {}
        for choice, values in by_choice.items():
            rows = reduce(or_, choice.covers.values(), 0)
            met = [other for other in found if other & rows or other == rows]
            values.update(*map(found.pop, met))
            found[reduce(or_, met, rows)] = values
        return found

    def partners(self) -> Mapping[str, list[tuple[str, float]]]:
        """Return, for each value, the other side of each of its copies and how often that runs."""
        found = defaultdict(list)
        for value, other, runs in self.copies:
            found[value].append((other, runs))
            found[other].append((value, runs))
        return found


def find_constraints(
    function: Function, allocatable: AllocatableRegisters, spill_state: SpillState
) -> ValueConstraints:
    choices = _choices(function, allocatable)
    taken, crossed, long_lived = _scan_liveness(function, allocatable, choices)
    open_colours = {
        value: allocatable.open_colours(
            choice, taken.get(value, 0), frozenset(m for m in crossed if value in crossed[m])
        )
        for value, choice in choices.items()
    }
    costs = _costs(function, spill_state, choices)
    costs |= {value: inf for value in choices if value in spill_state.unspillable or value not in long_lived}
    return ValueConstraints(choices, open_colours, costs, _copies(function, allocatable))


def _choices(function: Function, allocatable: AllocatableRegisters) -> dict[str, ClassRegisters]:
    target, found = function.target, {}
    for line in dict.fromkeys(function.instructions()):
        lowering = target.quirks.passes.lowers_flag_copies
        if lowering and line.is_copy and any(side.name == target.flags_register for side in line.operands[:2]):
            raise Refusal(f"{target.name} cannot copy its flags; run llc:{lowering} first", first_site(function, line))
        for value in virtual_operands(line, target).named:
            name = function.classes.get(value)
            if name is None and target.owns(line.opcode):
                raise Refusal(f"{value} has no register class", first_site(function, line))
            if value not in found:
                if name is not None and (not target.allocation_order(name) or name.startswith("tile")):
                    raise Refusal(f"no register of class {name} can be handed out", first_site(function, line))
                found[value] = allocatable.choices(name)
    return found


def _scan_liveness(
    function: Function, allocatable: AllocatableRegisters, choices: Mapping[str, ClassRegisters]
) -> tuple[dict[str, int], dict[str, set[str]], set[str]]:
    """Return the units that each value meets, the values live across each mask, and those that outlive a line."""
    target, live_sets = function.target, liveness(function)
    allocatable_units = target.units_of(name for choice in set(choices.values()) for name in choice.registers.values())
    taken: dict[str, int] = defaultdict(int)
    crossed: dict[str, set[str]] = defaultdict(set)
    long_lived: set[str] = set()
    for block in function.blocks:
        for (_, _, line), live in live_sets.backwards(block.number):
            named, _, writes, early, masks = virtual_operands(line, target)
            does = effects(line, target)
            through = live.parts.keys() - writes
            long_lived |= through
            for mask in masks:
                crossed[mask] |= through
            if written := does.writes & allocatable_units:
                for value in (through - {_coalescable_source(line, function, allocatable)}).union(writes):
                    taken[value] |= written
                if any("early-clobber" in result.flags for result in line.defs if result.is_physical):
                    for value in named:
                        taken[value] |= written
            if units := (live.units | does.reads) & allocatable_units:
                for value in writes:
                    taken[value] |= units if value in early else live.units & allocatable_units
        entering = live_sets.live_in(block.number)
        long_lived.update(entering.parts)
        if is_landing_pad(block) and (unwinder := target.usual_mask(function.triple)):
            # Whatever the convention of the call that threw, the unwinder restores only what C's convention saves.
            crossed[unwinder].update(entering.parts)
        if units := (entering.units | target.units_of(block.live_in_registers)) & allocatable_units:
            for value in entering.parts:
                taken[value] |= units
    return taken, crossed, long_lived


def _coalescable_source(line: Instruction, function: Function, allocatable: AllocatableRegisters) -> str | None:
    """Return the value that may stay in the physical register which this instruction writes."""
    return line.operands[1].name if is_plain_copy(line) and allocatable.is_coalescable(line, function.classes) else None


def _costs(function: Function, spill_state: SpillState, values: Collection[str]) -> dict[str, float]:
    runs, costs = frequencies(function), dict.fromkeys(values, 0.0)
    for block in function.blocks:
        for line in block.instructions:
            _, reads, writes, _, _ = virtual_operands(line, function.target)
            for value in (*reads, *writes):
                # A piece of a spilled value that is spilled in turn no longer needs its own loads and stores.
                costs[value] += -runs[block.number] if spill_state.is_transfer(line, value) else runs[block.number]
    return {
        value: max(cost, 0) * (_REMAT_COST if remat_instruction(function, value) else 1)
        for value, cost in costs.items()
    }


def _copies(function: Function, allocatable: AllocatableRegisters) -> tuple[WeightedCopy, ...]:
    runs = frequencies(function)
    found: dict[tuple[str, str], float] = defaultdict(float)
    for block in function.blocks:
        for line in filter(is_plain_copy, block.instructions):
            value, other = sorted((side.name for side in line.operands), reverse=True)  # % sorts after $
            if value[0] == "%" and value != other and allocatable.is_coalescable(line, function.classes):
                found[value, other] += runs[block.number]
    return tuple(sorted((WeightedCopy(*pair, total) for pair, total in found.items()), key=lambda copy: -copy.runs))
