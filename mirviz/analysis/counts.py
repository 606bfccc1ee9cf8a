"""What an allocation costs: its copies, spills and reloads, counted by the rules of LLVM's greedy allocator.

They are counted just before virtual registers are rewritten, when it still shows which copies the allocator could
have avoided. The cost of each is its block's frequency.

    %1 = COPY %0        %0 in $x0, %1 in $x19     counted
    $x0 = COPY %2       %2 in $x0                 an identity, which the rewriter deletes
    $x1 = COPY $x2                                not counted: the allocator had no say
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property, lru_cache

from mirviz.analysis.allocation import Allocation
from mirviz.analysis.flow import Loop, flow
from mirviz.analysis.frame import saves
from mirviz.analysis.frequency import frequencies
from mirviz.mir import At, Function, Instruction, Operand, Site
from mirviz.semantics.copies import copy_operands
from mirviz.semantics.spills import memory_slots, spill_or_reload


class Kind(StrEnum):
    COPY = "copy"
    IDENTITY_COPY = "identity-copy"
    UNCOUNTED_COPY = "uncounted-copy"
    #: A copy of which it cannot be told whether it counts.
    UNKNOWN_COPY = "unknown-copy"
    SPILL = "spill"
    RELOAD = "reload"
    FOLDED_SPILL = "folded-spill"
    FOLDED_RELOAD = "folded-reload"
    ZERO_COST_FOLDED_RELOAD = "zero-cost-folded-reload"


COPIES = frozenset({Kind.COPY, Kind.IDENTITY_COPY, Kind.UNCOUNTED_COPY, Kind.UNKNOWN_COPY})
COSTLY = frozenset({Kind.COPY, Kind.SPILL, Kind.RELOAD, Kind.FOLDED_SPILL, Kind.FOLDED_RELOAD})

# For each of these, how many operands come before a call's arguments, and which of them says how many those are.
_STACK_MAPS = {"STACKMAP": (2, None), "PATCHPOINT": (5, 3), "STATEPOINT": (4, 2)}


@dataclass(frozen=True, slots=True)
class Counted:
    at: At
    id: int
    kind: Kind
    cost: float
    reason: str
    #: A physical register or a spill slot. None where there is none, as in a folded access, or it is not known.
    source: str | None = None
    destination: str | None = None


@dataclass(frozen=True)
class Totals:
    numbers: Mapping[Kind, int]
    costs: Mapping[Kind, float]

    @property
    def cost(self) -> float:
        return sum(self.costs.values())


@dataclass(frozen=True, eq=False)
class Counts:
    #: The code that the places refer to.
    function: Function
    #: In layout order. An instruction has one entry for each folded access.
    counted: tuple[Counted, ...]
    #: The kinds whose numbers cannot be known. They are absent from all totals, never zero.
    unknown: frozenset[Kind] = frozenset()
    #: Why not.
    notes: tuple[str, ...] = ()
    allocation: Allocation | None = None

    @cached_property
    def totals(self) -> Totals:
        return self._total(map(_alone, self.counted))

    @cached_property
    def loops(self) -> Mapping[Loop, Totals]:
        """Outer loops first. Each includes the loops inside it."""
        shape, parts = flow(self.function), defaultdict(list)
        for item in self.counted:
            parts[shape.innermost_loop.get(item.at.block)].append(_alone(item))
        found = {}
        for loop in reversed(shape.loops):
            found[loop] = self._total(parts[loop])
            parts[loop.parent].append(found[loop])
        return dict(reversed(found.items()))

    @property
    def costliest(self) -> list[Counted]:
        """All that have a cost, the dearest first."""
        return sorted((item for item in self.counted if item.kind in COSTLY), key=lambda item: -item.cost)

    def _total(self, parts: Iterable[Totals]) -> Totals:
        numbers, costs = dict.fromkeys(Kind, 0), dict.fromkeys(Kind, 0.0)
        for part in parts:
            for kind, number in part.numbers.items():
                numbers[kind] += number
                costs[kind] += part.costs[kind]
        for kind in self.unknown:
            del numbers[kind], costs[kind]
        return Totals(numbers, costs)


@lru_cache(maxsize=8)
def count(allocation: Allocation) -> Counts:
    counted = tuple(_counted(allocation, allocated=True))
    if missing := [item for item in counted if item.kind is Kind.UNKNOWN_COPY]:
        note = f"The input does not reveal the registers of the copy at {missing[0].at}, so copies cannot be counted."
        return Counts(allocation.function, counted, frozenset({Kind.COPY, Kind.IDENTITY_COPY}), (note,), allocation)
    return Counts(allocation.function, counted, allocation=allocation)


def count_without_assignment(function: Function, spill_slots: frozenset[str] | None, why: str) -> Counts:
    """Of code whose assignment is lost, or not yet made. Spill code can still be counted if its slots are known."""
    counted = tuple(_counted(Allocation(function, {}, spill_slots or frozenset()), allocated=False))
    return Counts(function, counted, COPIES if spill_slots is not None else frozenset(Kind), (why,))


def copies_before_llvm_16(function: Function) -> int:
    """What the remarks of those releases count: each COPY between virtual registers, be it an identity."""
    return sum(line.is_copy and all(side.is_virtual for side in line.operands[:2]) for line in function.instructions())


def _alone(item: Counted) -> Totals:
    return Totals({item.kind: 1}, {item.kind: item.cost})


def _counted(allocation: Allocation, allocated: bool) -> Iterator[Counted]:
    function = allocation.function
    runs, pushes = frequencies(function), {save.at for save in saves(function)}
    for block in function.blocks:
        for site in block.sites():
            found: Iterable[Counted] = ()
            if pair := copy_operands(site.instruction, function.target):
                found = [_copy(site, *pair, allocation, allocated, site.at.position in block.bundled)]
            elif "%stack." in site.instruction.text and not site.instruction.is_debug and site.at not in pushes:
                found = _spill_code(site, allocation) if site.at.position not in block.bundled else ()
            yield from (replace(item, cost=runs[block.number]) if item.kind in COSTLY else item for item in found)


def _copy(site: Site, to: Operand, source: Operand, allocation: Allocation, allocated: bool, inside: bool) -> Counted:
    written, read = allocation.register_of(to), allocation.register_of(source)
    if not allocated:
        kind, reason = Kind.UNKNOWN_COPY, "whether it counts depends on the assignment, which is not known here"
    elif not (to.is_virtual or source.is_virtual):
        kind, reason = Kind.UNCOUNTED_COPY, "not counted: both registers were fixed before allocation"
    elif inside:
        kind, reason = Kind.UNCOUNTED_COPY, "not counted: LLVM counts only the first copy of a bundle"
    elif not (written and read):
        kind, reason = Kind.UNKNOWN_COPY, f"the input does not reveal where {(source if written else to).value} is"
    elif written == read:
        kind, reason = Kind.IDENTITY_COPY, f"an identity: {source.value} and {to.value} are both {read}"
    else:
        homes = (f"{side.value} is in {home}" for side, home in ((source, read), (to, written)) if side.is_virtual)
        kind, reason = Kind.COPY, f"copies {read} to {written}: {' and '.join(homes)}"
    return Counted(site.at, site.id, kind, 0.0, reason, read, written)


def _spill_code(site: Site, allocation: Allocation) -> Iterator[Counted]:
    at, identity, instruction = site
    target, slots = allocation.function.target, allocation.spill_slots
    if (plain := spill_or_reload(instruction, target)) and plain[1] in slots:
        operand, slot = plain
        register = allocation.register_of(operand)
        value = f"{operand.name} ({register})" if register and operand.is_virtual else operand.name
        if operand.is_def:
            yield Counted(at, identity, Kind.RELOAD, 0.0, f"reloads {value} from {slot}", slot, register)
        else:
            yield Counted(at, identity, Kind.SPILL, 0.0, f"spills {value} to {slot}", register, slot)
        return
    accessed = memory_slots(instruction)
    loaded, stored = ([slot for verb, slot in accessed if wanted in verb] for wanted in ("load", "store"))
    free: list[str] = []
    if instruction.opcode in _STACK_MAPS and not slots.isdisjoint(loaded):
        loaded, free = _stack_map_slots(instruction, slots)
    for slot in free:
        reason = f"only records that a value is in {slot}; nothing is loaded"
        yield Counted(at, identity, Kind.ZERO_COST_FOLDED_RELOAD, 0.0, reason, slot)
    if free or not slots.isdisjoint(loaded):
        for slot in loaded:
            also = "; its write there is not counted again" if slot in stored else ""
            yield Counted(at, identity, Kind.FOLDED_RELOAD, 0.0, f"reads its operand from {slot}{also}", slot)
    elif not slots.isdisjoint(stored):
        for slot in stored:
            yield Counted(at, identity, Kind.FOLDED_SPILL, 0.0, f"writes its result to {slot}", None, slot)


def _stack_map_slots(instruction: Instruction, slots: frozenset[str]) -> tuple[list[str], list[str]]:
    """The spill slots that are passed to the call, and those that are only described to the runtime."""
    leading, count_at = _STACK_MAPS[instruction.opcode]
    operands = instruction.operands[instruction.result_count :]
    end = leading + ((operands[count_at].number or 0) if count_at and count_at < len(operands) else 0)
    passed = dict.fromkeys(operand.name for operand in operands[:end] if operand.name in slots)
    described = dict.fromkeys(operand.name for operand in operands[end:] if operand.name in slots)
    return list(passed), [slot for slot in described if slot not in passed]
