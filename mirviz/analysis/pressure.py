"""Register pressure: how many registers the live values need at each instruction, against how many there are.

Classes that share registers, such as gr32 and gr64, compete, so pressure is counted for each bank of the register
file. An instruction's pressure is the greater of that before it and that after it, dead results included.
Where the target tracks lanes, a tuple counts only its live members.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from math import ceil

from mirviz.analysis.live_ranges import LiveRanges, Segment, ranges
from mirviz.mir import At, Function
from mirviz.mir.analyses import per_function
from mirviz.semantics.reserved import reserved
from mirviz.targets import Bank, Target


@dataclass(frozen=True, eq=False)
class Pressure:
    #: The bank's title, or the class's name where the target does not tell its bank.
    group: str
    #: The registers that can be handed out, at their full width. Empty where the target does not tell.
    registers: tuple[str, ...]
    #: How many that is, or the limit. None where the target does not tell.
    available: int | None
    #: The virtual and physical registers that count here, each with how many registers it takes.
    weights: Mapping[str, float]
    #: For each row of `Ranges`.
    by_row: Sequence[int]
    ranges: LiveRanges

    def at(self, at: At) -> int:
        return self.by_row[self.ranges.row(at)]

    @property
    def highest(self) -> int:
        return max(self.by_row, default=0)

    @property
    def peak(self) -> At | None:
        """The first instruction at which the pressure is highest."""
        highest = self.highest
        places = (self.ranges.at(row) for row, level in enumerate(self.by_row) if level == highest)
        return next((at for at in places if at.position >= 0), None)


@per_function
def pressure(function: Function, limit: int | frozenset[str] | None = None) -> Mapping[str, Pressure]:
    """By group, for those that the function uses. `limit` is a number of registers, or `Allocation.available`."""
    target, live = function.target, ranges(function)
    members: dict[str, dict[str, float]] = {bank.title: {} for bank in target.banks}
    for name in live.values:
        group, weight = class_group(target, function.classes.get(name, "_"))
        members.setdefault(group, {})[name] = weight
    allowed = target.units_of(limit) if isinstance(limit, frozenset) else -1
    # Made-up registers, as in an exercise, go with the values whose class the target does not know.
    banks = {bank.title for bank in target.banks}
    made_up = next((group for group in members if group not in banks), class_group(target, "_")[0])
    for name in live.physical:
        if name not in reserved(function) and target.units(name) & allowed:
            if name not in target.registers:
                members.setdefault(made_up, {})[name] = 1
            elif name != target.flags_register and target.class_of(name) and (group := bank_of(target, name)):
                members[group][name] = 1
    handed_out = sorted(limit) if isinstance(limit, frozenset) else []
    found = {}
    for group, weights in members.items():
        if weights:
            offered = _registers(function, group, weights) if target.known else handed_out
            registers = tuple(name for name in offered if target.units(name) & allowed)
            counts = [count for count in (len(registers), limit) if isinstance(count, int) and count]
            lives = (life for name, weight in weights.items() for life in demands(live, name, weight))
            by_row = levels(lives, live.row_count)
            found[group] = Pressure(group, registers, min(counts, default=None), weights, by_row, live)
    return found


def demands(live: LiveRanges, name: str, weight: float) -> list[tuple[Iterable[Segment], float]]:
    """Return where a value needs registers and how many: for each member by itself, if a tuple's are tracked so."""
    function = live.function
    is_tracked = weight > 1 and function.target.quirks.code.tracks_lanes
    members = _member_lanes(function.target, function.classes[name]) if is_tracked else ()
    return [(live.where(name, lanes), 1) for lanes in members] or [(live.segments(name), weight)]


@cache
def _member_lanes(target: Target, register_class: str) -> tuple[int, ...]:
    parts, rows = target.parts(target.classes[register_class].order[0]), _rows(target)
    by_row: dict[str, int] = defaultdict(int)
    for index, part in parts.items():
        if (whole := target.widest(part)) in rows:
            by_row[whole] |= target.lanes(index)
    return tuple(by_row.values())


@cache
def _rows(target: Target) -> Mapping[str, Bank]:
    return {row[0].register: bank for bank in target.banks for row in bank.rows}


@cache
def _bank_units(target: Target) -> list[tuple[Bank, int]]:
    return [(bank, target.units_of(row[0].register for row in bank.rows)) for bank in target.banks]


@cache
def class_group(target: Target, register_class: str) -> tuple[str, float]:
    """A class's group, and how many of that bank's registers one value takes: 2 for a pair, a half for Arm's D."""
    found = target.classes.get(register_class)
    group = bank_of(target, found.order[0]) if found and found.order else ""
    if not found or not group:
        classless = "No class" if target.known else "Registers"
        return (classless if register_class == "_" else register_class), 1
    taken = [row for row in map(target.units, _rows(target)) if row & target.units(found.order[0])]
    if len(taken) != 1:
        return group, len(taken) or 1
    # A class may have several registers side by side in one of the bank's.
    covered = target.units_of(found.order) & taken[0]
    return group, min(1, target.units(found.order[0]).bit_count() / covered.bit_count())


@cache
def bank_of(target: Target, register: str) -> str:
    """Return the title of a register's bank.

    The bank that all CPUs have stands for its extensions: APX's registers are general-purpose ones.
    """
    own = next((bank for bank, units in _bank_units(target) if units & target.units(register)), None)
    if own and (own.counts_as or not own.has_limit):
        return own.counts_as or own.title
    home = target.classes.get(target.class_of(target.widest(register)) or "")
    wanted = target.units_of([register, *(home.order if home else ())])
    return next((bank.title for bank, units in _bank_units(target) if units & wanted), "")


def _registers(function: Function, group: str, values: Iterable[str]) -> list[str]:
    """An extension's registers count once the code names one, or a class that only the extension has."""
    target = function.target
    if not target.quirks.passes.assigns_registers or any(b.title == group and not b.has_limit for b in target.banks):
        return []
    if own := target.classes.get(group):  # a class outside all banks, such as x86's tiles
        return [name for name in own.order if own.allocatable and name not in reserved(function)]
    in_group = ((name, bank) for name, bank in _rows(target).items() if bank_of(target, name) == group)
    rows = [(name, bank) for name, bank in in_group if name not in reserved(function)]
    named = target.units_of(name for name in values if name[0] == "$")
    if target.quirks.code.classes_show_extensions and group != target.banks[0].title:
        classes = filter(None, map(target.classes.get, {function.classes.get(name, "") for name in values}))
        named |= target.units_of(name for found in classes for name in found.order)
    present = {bank.title for name, bank in rows if bank.title == group or target.units(name) & named}
    return [name for name, bank in rows if bank.title in present and name not in target.constant]


def levels(lives: Iterable[tuple[Iterable[Segment], float]], row_count: int) -> list[int]:
    """For each row, the most that is live at either of its ticks, given each value's segments and weight."""
    steps: dict[int, float] = defaultdict(float)
    for segments, weight in lives:
        for start, end in segments:
            steps[start] += weight
            steps[end] -= weight
    ticks = list(accumulate(steps.get(tick, 0.0) for tick in range(2 * row_count)))
    return [ceil(max(before, after) - 1e-6) for before, after in zip(ticks[::2], ticks[1::2], strict=True)]
