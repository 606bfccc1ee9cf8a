"""Follow one value through a timeline: its splits, its spill slots and its registers.

A virtual register holds one value, so it is followed by name, through each step's lineage. A physical register or a
spill slot holds many, so from allocation on the value is a set of operands, which are followed by instruction id.
The value is first traced back to where it began and then forward, so that one piece of a split leads to the others.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mirviz.analysis.debug_info import DebugInfo
from mirviz.mir import Function, Instruction, Operand
from mirviz.semantics.accesses import is_slot
from mirviz.semantics.spills import spill_or_reload
from mirviz.timeline.history.instructions import acts_on, changed_steps
from mirviz.timeline.infer.instruction_keys import keys_of
from mirviz.timeline.step import BLOCK_KINDS, Step
from mirviz.wording import name_order

#: An instruction's id and the index of one of its operands.
OperandId = tuple[int, int]


class ValueLocation(NamedTuple):
    """Where the value is in one step. Both are empty where it does not exist."""

    names: frozenset[str] = frozenset()
    operands: frozenset[OperandId] = frozenset()


@dataclass(frozen=True)
class ValueHistory:
    """Where one value is at each step of a timeline."""

    #: One for each step.
    locations: tuple[ValueLocation, ...]
    #: The indexes of the steps that act on an instruction that has the value as an operand.
    changing_steps: tuple[int, ...]

    def __getitem__(self, step_index: int) -> ValueLocation:
        return self.locations[step_index]

    @property
    def names(self) -> list[str]:
        """Every name that it ever has, in order of appearance."""
        in_order = (sorted(held.names, key=name_order) for held in self.locations)
        return list(dict.fromkeys(name for names in in_order for name in names))

    def variable(self, steps: Sequence[Step], debug: DebugInfo) -> str:
        """Return the source variable, where debug lines or the frame name one."""
        first = next((index for index, held in enumerate(self.locations) if held.names), 0)
        variables, held = debug.variables(steps[first].function), self[first]
        keys: tuple[str | OperandId, ...] = (*sorted(held.names), *sorted(held.operands))
        return next((variables[key] for key in keys if key in variables), "")


def value_history(steps: Sequence[Step], step_index: int, name: str, instruction_id: int | None = None) -> ValueHistory:
    """Trace the value that `name` holds in a step.

    Of a physical register or a slot, `instruction_id` chooses the one value that this instruction has there (its
    result, if it has two). Without it, all values that the name holds in that step are followed.
    """
    function = steps[step_index].function
    chosen = _operands_naming(function, frozenset({name}))
    site = function.find(instruction_id) if instruction_id is not None else None
    if site and not _holds_one_value(name, function) and (here := sorted(p for p in chosen if p[0] == site.id)):
        chosen = frozenset(here[:1])
    seeds = {step_index: ValueLocation(frozenset({name}), chosen)}
    for index in range(step_index, 0, -1):
        earlier = _trace_back(steps[index - 1].function, steps[index], seeds[index])
        if not earlier.operands:
            break
        seeds[index - 1] = earlier
    first = min(seeds)
    if name[0] == "$" and not any(_holds_one_value(each, steps[i].function) for i in seeds for each in seeds[i].names):
        # Nothing says which virtual register it was, so take the operands that a def links to it.
        seeds[step_index] = _location_of(function, _with_chains(function, chosen))

    locations = [ValueLocation()] * first + [seeds[first]]
    for index in range(first + 1, len(steps)):
        held = _trace_forward(steps[index - 1].function, steps[index], locations[-1])
        seed = seeds.get(index, held)
        if not seed.operands <= held.operands:
            held = ValueLocation(held.names | seed.names, held.operands | seed.operands)
        locations.append(held)
    touching = [0] if locations[0].operands else []
    for index, _ in changed_steps(steps):
        if any(
            acts_on(steps[index], identity)
            for held in locations[index - 1 : index + 1]
            for identity, _ in held.operands
        ):
            touching.append(index)
    return ValueHistory(tuple(locations), tuple(touching))


def _holds_one_value(name: str, function: Function) -> bool:
    """Return whether the name holds one value only. Slots are shared only after allocation."""
    return name[0] == "%" and (not is_slot(name) or function.has_virtual_registers)


def _operands_naming(function: Function, names: frozenset[str]) -> frozenset[OperandId]:
    if not names:
        return frozenset()
    found = []
    for block in function.blocks:
        for position, each in enumerate(map(keys_of, block.instructions)):
            if not names.isdisjoint(each.names):
                operands = enumerate(block.instructions[position].operands)
                found += [(block.ids[position], index) for index, operand in operands if operand.name in names]
    return frozenset(found)


def _operands(function: Function, places: frozenset[OperandId]) -> Iterator[tuple[OperandId, Instruction, Operand]]:
    for place in places:
        if site := function.find(place[0]):
            yield place, site.instruction, site.instruction.operands[place[1]]


def _location_of(function: Function, places: frozenset[OperandId], own: frozenset[str] = frozenset()) -> ValueLocation:
    places |= _operands_naming(function, own)
    operands = _operands(function, places)
    names = (operand.name for place, line, operand in operands if not _addresses_slot(function, line, place[1]))
    return ValueLocation(frozenset(names), places)


def _addresses_slot(function: Function, line: Instruction, index: int) -> bool:
    """Return whether an operand is part of a slot's address, once the frame is laid out, and so not the value."""
    in_frame = "%stack." in line.memory and "%stack." not in keys_of(line).exact
    return in_frame and index in function.target.opcode(line.opcode).address


def _same_operands(
    source: Function, destination: Function, places: frozenset[OperandId]
) -> Iterator[tuple[OperandId, Operand]]:
    """Yield the same operands in a neighbouring step."""
    for (identity, index), line, operand in _operands(source, places):
        if other := destination.find(identity):
            for found in _same_operand(line, index, operand, other.instruction, source):
                yield (identity, found), other.instruction.operands[found]


def _same_operand(line: Instruction, index: int, operand: Operand, other: Instruction, function: Function) -> list[int]:
    if line is other:
        return [index]
    alike = [at for at, each in enumerate(other.operands) if each.is_def == operand.is_def and each.holds_value]
    in_place = line.opcode == other.opcode or {line.opcode, other.opcode} == {"COPY", "KILL"}
    if in_place and index in alike and other.operands[index].name == operand.name:
        return [index]
    if in_place and index in alike and other.operands[index].name not in (use.name for use in line.uses):
        return [index]
    named = [at for at in alike if other.operands[at].name == operand.name]
    if not named and operand.is_physical:
        overlap = function.target.overlap
        named = [
            at for at in alike if other.operands[at].is_physical and overlap(other.operands[at].name, operand.name)
        ]
    return named or ([index] if index in alike and (in_place or operand.is_def) else [])


def _trace_forward(before: Function, step: Step, held: ValueLocation) -> ValueLocation:
    after = step.function
    if after is before or not held.operands:
        return held
    own = {name for name in held.names if _holds_one_value(name, before)}
    new_names = frozenset(new_name for name in own for new_name in step.lineage.get(name, (name,)))
    places = {
        place
        for place, operand in _same_operands(before, after, held.operands)
        # A virtual register's operands come from its name; so this is for those that lose their name or had none.
        if not operand.is_virtual and not (_holds_one_value(operand.name, after) and operand.name not in new_names)
    }
    slots = frozenset(name for name in new_names if is_slot(name))
    places |= _operands_naming(after, slots)
    if step.allocation and step.allocation.function is not before:
        places |= _spill_code(after, slots)
    if not after.has_virtual_registers:
        places |= _new_operands(step, frozenset(places), before.next_id)
    return _location_of(
        after, frozenset(places), frozenset(name for name in new_names if _holds_one_value(name, after))
    )


def _spill_code(function: Function, slots: frozenset[str]) -> set[OperandId]:
    """Return the registers that an allocator spills to these slots or reloads from them."""
    return {
        (place[0], line.operands.index(access[0]))
        for place, line, _ in _operands(function, _operands_naming(function, slots))
        if (access := spill_or_reload(line, function.target))
    }


def _new_operands(step: Step, places: frozenset[OperandId], first_new_id: int) -> set[OperandId]:
    """Return the value's operands in instructions that a late pass added: duplicates, or on the same def-use chain."""
    function, found = step.function, set()
    by_id: dict[int, list[int]] = defaultdict(list)
    for identity, index in places:
        by_id[identity].append(index)
    blocks = {site.at.block for identity in by_id if (site := function.find(identity))}
    grown = set()
    for event in step.events if function.next_id > first_new_id else ():
        if event.subject >= first_new_id and event.kind not in BLOCK_KINDS:
            grown.add(event.at.block)
            original = function.find(event.related[0]) if event.related and event.related[0] in by_id else None
            if original and keys_of(original.instruction).exact == keys_of(function[event.at]).exact:
                found |= {(event.subject, index) for index in by_id[original.id]}
    for number in blocks & grown:
        for run in _chains(function, number):
            if not places.isdisjoint(run):
                found |= {place for place in run if place[0] >= first_new_id}
    return found


def _chains(function: Function, number: int) -> Iterator[list[OperandId]]:
    """Yield the operands in a block that have one value: a def of a physical register, and its uses up to the next."""
    target, block = function.target, function.by_number[number]
    runs: dict[str, list[OperandId]] = defaultdict(list)
    for identity, line in zip(block.ids, block.instructions, strict=True):
        operands = enumerate(line.operands)
        registers = [(i, each) for i, each in operands if each.is_physical and not _addresses_slot(function, line, i)]
        for index, operand in registers:
            if not operand.is_def:
                runs[target.widest(operand.name)].append((identity, index))
        for name in {target.widest(operand.name) for operand in line.defs}:
            yield runs.pop(name, [])
        for index, operand in registers:
            if operand.is_def:
                runs[target.widest(operand.name)].append((identity, index))
    yield from runs.values()


def _with_chains(function: Function, places: frozenset[OperandId]) -> frozenset[OperandId]:
    blocks = {site.at.block for identity, _ in places if (site := function.find(identity))}
    return places.union(*(run for number in blocks for run in _chains(function, number) if not places.isdisjoint(run)))


def _trace_back(before: Function, step: Step, held: ValueLocation) -> ValueLocation:
    after = step.function
    if after is before:
        return held
    own = {name for name in held.names if _holds_one_value(name, after)}
    places = held.operands
    carried = list(_same_operands(after, before, places))
    if not carried and not own:
        # The instruction is new: go by the slot that it spills or reloads, or else by the operands around it.
        accesses = [spill_or_reload(line, after.target) for _, line, _ in _operands(after, places)]
        own = {access.slot for access in accesses if access} if step.allocation else set()
        carried = [] if own else list(_same_operands(after, before, _with_chains(after, places)))
    names = {old for old, new_names in step.lineage.items() if not own.isdisjoint(new_names)}
    names |= {name for name in own if name not in step.lineage}
    # Where a virtual register is known by name, the operands that it stands in say nothing more.
    kept = [(place, operand) for place, operand in carried if not own or not _holds_one_value(operand.name, before)]
    if any(not is_slot(name) for name in own):
        kept = []
    names |= {operand.name for _, operand in kept}
    own_before = frozenset(name for name in names if _holds_one_value(name, before))
    return _location_of(before, frozenset(place for place, _ in kept), own_before)
