"""What an allocation costs: its copies, spills and reloads, counted by the rules of LLVM's greedy allocator.

They are counted just before virtual registers are rewritten, when it still shows which copies the allocator could
have avoided. The cost of each is its block's frequency.

    %1 = COPY %0        %0 in $x0, %1 in $x19     counted
    $x0 = COPY %2       %2 in $x0                 an identity, which the rewriter deletes
    $x1 = COPY $x2                                not counted: the allocator had no say

RISC-V and AMDGPU allocate some register classes, rewrite them, and go on to the next. The counts cover all such rounds.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from mirviz.analysis.allocation import Allocation
from mirviz.analysis.flow import Loop, flow
from mirviz.analysis.frame import saves
from mirviz.analysis.frequency import frequencies
from mirviz.mir import At, Function, Instruction, Operand, Site
from mirviz.mir.analyses import per_function
from mirviz.semantics.copies import copy_operands, swap_sources
from mirviz.semantics.spills import memory_slots, spill_or_reload
from mirviz.semantics.table_gaps import DependentAnswer, caveats
from mirviz.wording import cost_text


class CountKind(StrEnum):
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


COPIES = frozenset({CountKind.COPY, CountKind.IDENTITY_COPY, CountKind.UNCOUNTED_COPY, CountKind.UNKNOWN_COPY})
COSTLY = frozenset({CountKind.COPY, CountKind.SPILL, CountKind.RELOAD, CountKind.FOLDED_SPILL, CountKind.FOLDED_RELOAD})
#: The kinds that totals are reported for, each with its name in the plural.
REPORTED = {
    CountKind.COPY: "copies",
    CountKind.IDENTITY_COPY: "identity copies",
    CountKind.SPILL: "spills",
    CountKind.RELOAD: "reloads",
    CountKind.FOLDED_SPILL: "folded spills",
    CountKind.FOLDED_RELOAD: "folded reloads",
    CountKind.ZERO_COST_FOLDED_RELOAD: "zero-cost folded reloads",
}
#: The name of each reported kind in JSON.
KEYS = {kind: name.replace(" ", "_").replace("-", "_") for kind, name in REPORTED.items()}
FOLDED = (CountKind.FOLDED_SPILL, CountKind.FOLDED_RELOAD, CountKind.ZERO_COST_FOLDED_RELOAD)

_NOT_IN_REMARKS = (
    "llc's remarks leave out these spills and reloads, because the {} back end does not mark them as stack accesses."
)
# For each of these, how many operands come before a call's arguments, and which of them says how many those are.
_STACK_MAPS = {"STACKMAP": (2, None), "PATCHPOINT": (5, 3), "STATEPOINT": (4, 2)}


@dataclass(frozen=True, slots=True)
class Counted:
    at: At
    id: int
    kind: CountKind
    cost: float
    reason: str
    #: A physical register or a spill slot. None where there is none, as in a folded access, or it is not known.
    source: str | None = None
    destination: str | None = None
    #: The round of allocation that it is counted in, from 1, and that round's result, whose code `at` refers to.
    round: int = 1
    allocation: Allocation | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True)
class Totals:
    numbers: Mapping[CountKind, int]
    costs: Mapping[CountKind, float]

    @property
    def cost(self) -> float:
        return sum(self.costs.values())

    def text_of(self, *kinds: CountKind, with_cost: bool = True) -> str:
        """Return the number and the cost of some kinds together, as in `3 (cost 60)`."""
        if any(kind not in self.numbers for kind in kinds):
            return "not known"
        number, cost = (sum(table[kind] for kind in kinds) for table in (self.numbers, self.costs))
        has_cost = with_cost and number and not COSTLY.isdisjoint(kinds)
        return f"{number:,} (cost {cost_text(cost)})" if has_cost else f"{number:,}"

    @property
    def text(self) -> str:
        """All that there is, as in `copies 3 (cost 60), spills 1 (cost 20)`."""
        return self._listed(REPORTED)

    @property
    def text_with_cost(self) -> str:
        """Only what has a cost, and the sum."""
        return f"{self._listed(kind for kind in REPORTED if kind in COSTLY)}; total cost {cost_text(self.cost)}"

    def _listed(self, kinds: Iterable[CountKind]) -> str:
        shown = (
            kind
            for kind in kinds
            if self.numbers.get(kind, kind in (CountKind.COPY, CountKind.SPILL, CountKind.RELOAD))
        )
        return ", ".join(f"{REPORTED[kind]} {self.text_of(kind)}" for kind in shown) or "no copies, spills or reloads"


def totals_record(totals: Totals) -> dict[str, float | None]:
    """Return the numbers and costs by their names in JSON. What is not known is None."""
    numbers: dict[str, float | None] = {key: totals.numbers.get(kind) for kind, key in KEYS.items()}
    return numbers | {f"{key}_cost": totals.costs.get(kind) for kind, key in KEYS.items() if kind in COSTLY}


@dataclass(frozen=True, eq=False)
class Counts:
    #: The code before the last round's rewriting.
    function: Function
    #: By round, and in layout order. An instruction has one entry for each folded access.
    counted: tuple[Counted, ...]
    #: The kinds whose numbers cannot be known. They are absent from all totals, never zero.
    unknown: frozenset[CountKind] = frozenset()
    #: Why not, and why the others may be wrong.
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
        numbers, costs = dict.fromkeys(CountKind, 0), dict.fromkeys(CountKind, 0.0)
        for part in parts:
            for kind, number in part.numbers.items():
                numbers[kind] += number
                costs[kind] += part.costs[kind]
        for kind in self.unknown:
            del numbers[kind], costs[kind]
        return Totals(numbers, costs)


class CountedRound(NamedTuple):
    """One run of an allocator and its rewriter."""

    allocation: Allocation
    #: The code after rewriting, with the same ids.
    rewritten: Function | None = None
    number: int = 1


@per_function
def count(allocation: Allocation) -> Counts:
    return count_rounds([CountedRound(allocation)])


def count_rounds(rounds: Sequence[CountedRound]) -> Counts:
    """Count each instruction once: spill code in the round that made its slot, and a copy in that which settled it."""
    last = rounds[-1].allocation
    counted: list[Counted] = []
    old_slots: frozenset[str] = frozenset()
    for allocation, rewritten, number in rounds:
        settled = {item.id for item in counted if item.kind in COPIES}
        left_over = set() if allocation is last else {CountKind.UNKNOWN_COPY, CountKind.UNCOUNTED_COPY}
        for item in _counted(replace(allocation, spill_slots=allocation.spill_slots - old_slots), True, rewritten):
            if item.kind not in left_over and not (item.kind is CountKind.UNCOUNTED_COPY and item.id in settled):
                counted.append(replace(item, round=number, allocation=allocation))
        old_slots |= allocation.spill_slots
    doubts = caveats(last.function, DependentAnswer.COUNTS)
    if last.function.target.quirks.passes.remarks_miss_spills and any(item.kind not in COPIES for item in counted):
        doubts += (_NOT_IN_REMARKS.format(last.function.target.name),)
    if missing := [item for item in counted if item.kind is CountKind.UNKNOWN_COPY]:
        note = f"The input does not reveal the registers of the copy at {missing[0].at}, so copies cannot be counted."
        unknown = frozenset({CountKind.COPY, CountKind.IDENTITY_COPY})
        return Counts(last.function, tuple(counted), unknown, (note, *doubts), last)
    return Counts(last.function, tuple(counted), notes=doubts, allocation=last)


def count_without_assignment(
    function: Function, spill_slots: frozenset[str] | None, why: str, unknown: Iterable[CountKind] = COPIES
) -> Counts:
    """Count code whose assignment is lost, or not yet made. Spill code can still be counted if its slots are known."""
    counted = tuple(_counted(Allocation(function, {}, spill_slots or frozenset()), allocated=False))
    notes = (why, *caveats(function, DependentAnswer.COUNTS))
    return Counts(function, counted, frozenset(unknown if spill_slots is not None else CountKind), notes)


def copies_before_llvm_16(function: Function) -> int:
    """What the remarks of those releases count: each COPY between virtual registers, be it an identity."""
    return sum(line.is_copy and all(side.is_virtual for side in line.operands[:2]) for line in function.instructions())


def _alone(item: Counted) -> Totals:
    return Totals({item.kind: 1}, {item.kind: item.cost})


def _counted(allocation: Allocation, allocated: bool, rewritten: Function | None = None) -> Iterator[Counted]:
    function = allocation.function
    runs, pushes = frequencies(function), {save.at for save in saves(function)}
    for block in function.blocks:
        for site in block.sites():
            found: Sequence[Counted] = ()
            if swap_sources(site.instruction, function.target):
                one, other = (allocation.register_of(each) for each in site.instruction.operands[:2])
                found = [Counted(site.at, site.id, CountKind.COPY, 0.0, f"swaps {one} and {other}", other, one)]
            elif pair := copy_operands(site.instruction, function.target):
                found = [_copy(site, *pair, allocation, allocated, site.at.position in block.bundled)]
                if rewritten and found[0].kind is CountKind.UNKNOWN_COPY:
                    found = [_as_rewritten(found[0], rewritten)]
            elif "%stack." in site.instruction.text and not site.instruction.is_debug and site.at not in pushes:
                found = list(_spill_code(site, allocation)) if site.at.position not in block.bundled else ()
            yield from (replace(item, cost=runs[block.number]) if item.kind in COSTLY else item for item in found)


def _copy(site: Site, to: Operand, source: Operand, allocation: Allocation, allocated: bool, inside: bool) -> Counted:
    written, read = allocation.register_of(to), allocation.register_of(source)
    if not allocated:
        kind, reason = CountKind.UNKNOWN_COPY, "whether it counts depends on the assignment, which is not known here"
    elif not (to.is_virtual or source.is_virtual or allocation.is_rewritten):
        kind, reason = CountKind.UNCOUNTED_COPY, "not counted: both registers were fixed before allocation"
    elif inside:
        kind, reason = CountKind.UNCOUNTED_COPY, "not counted: LLVM counts only the first copy of a bundle"
    elif not (written and read):
        kind, reason = CountKind.UNKNOWN_COPY, f"the input does not reveal where {(source if written else to).value} is"
    elif written == read:
        kind, reason = CountKind.IDENTITY_COPY, f"an identity: {source.value} and {to.value} are both {read}"
    else:
        spill_state = (
            f"{side.value} is in {home}" for side, home in ((source, read), (to, written)) if side.is_virtual
        )
        kind, reason = CountKind.COPY, f"copies {read} to {written}: {' and '.join(spill_state)}".removesuffix(": ")
    return Counted(site.at, site.id, kind, 0.0, reason, read, written)


def _as_rewritten(copy: Counted, rewritten: Function) -> Counted:
    """Judge a copy by what the rewriter made of it, for targets whose sub-registers are not known."""
    site = rewritten.find(copy.id)
    if not site or site.instruction.opcode == "KILL":
        return replace(copy, kind=CountKind.IDENTITY_COPY, reason="an identity: the rewriter deleted it")
    pair = copy_operands(site.instruction, rewritten.target)
    if not pair or any(side.is_virtual for side in pair):
        return copy
    written, read = (side.name for side in pair)
    kind = CountKind.IDENTITY_COPY if written == read else CountKind.COPY
    return replace(copy, kind=kind, reason=f"copies {read} to {written}", source=read, destination=written)


def _spill_code(site: Site, allocation: Allocation) -> Iterator[Counted]:
    at, identity, instruction = site
    target, slots = allocation.function.target, allocation.spill_slots
    # Spill code that a target's `isLoadFromStackSlot` does not know is counted as folded, by its memory operand.
    opcode = target.opcode(instruction.opcode)
    counts_as_folded = opcode.known and opcode.slot_operand is None and instruction.memory
    if not counts_as_folded and (plain := spill_or_reload(instruction, target)) and plain[1] in slots:
        operand, slot = plain
        register = allocation.register_of(operand)
        value = f"{operand.name} ({register})" if register and operand.is_virtual else operand.name
        if operand.is_def:
            yield Counted(at, identity, CountKind.RELOAD, 0.0, f"reloads {value} from {slot}", slot, register)
        else:
            yield Counted(at, identity, CountKind.SPILL, 0.0, f"spills {value} to {slot}", register, slot)
        return
    accessed = memory_slots(instruction)
    loaded, stored = ([slot for verb, slot in accessed if wanted in verb] for wanted in ("load", "store"))
    free: list[str] = []
    if instruction.opcode in _STACK_MAPS and not slots.isdisjoint(loaded):
        loaded, free = _stack_map_slots(instruction, slots)
    for slot in free:
        reason = f"only records that a value is in {slot}; nothing is loaded"
        yield Counted(at, identity, CountKind.ZERO_COST_FOLDED_RELOAD, 0.0, reason, slot)
    if free or not slots.isdisjoint(loaded):
        for slot in loaded:
            also = "; its write there is not counted again" if slot in stored else ""
            yield Counted(at, identity, CountKind.FOLDED_RELOAD, 0.0, f"reads its operand from {slot}{also}", slot)
    elif not slots.isdisjoint(stored):
        for slot in stored:
            yield Counted(at, identity, CountKind.FOLDED_SPILL, 0.0, f"writes its result to {slot}", None, slot)


def _stack_map_slots(instruction: Instruction, slots: frozenset[str]) -> tuple[list[str], list[str]]:
    """The spill slots that are passed to the call, and those that are only described to the runtime."""
    leading, count_at = _STACK_MAPS[instruction.opcode]
    operands = instruction.operands[instruction.result_count :]
    end = leading + ((operands[count_at].number or 0) if count_at and count_at < len(operands) else 0)
    passed = dict.fromkeys(operand.name for operand in operands[:end] if operand.name in slots)
    described = dict.fromkeys(operand.name for operand in operands[end:] if operand.name in slots)
    return list(passed), [slot for slot in described if slot not in passed]
