"""Find the points at which more values are live than there are registers, and choose the values to spill.

Values differ in the registers that they may take: a float, or one that lives across a call, has a set of its own. So a
point is crowded if, for some such set, the values that are confined to it outnumber it. There the value to spill is the
one with the least cost for each crowded point that it lives through.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from functools import cache, reduce
from operator import or_
from typing import NamedTuple

from mirviz.analysis.liveness import liveness
from mirviz.mir import At
from mirviz.passes.lowering.interference import virtual_operands
from mirviz.regalloc.common.allocatable import ClassRegisters, colours_in
from mirviz.regalloc.common.rounds import AllocationRound
from mirviz.regalloc.ssa_color.colouring import blocks_in_dominance_order
from mirviz.regalloc.ssa_color.spill_phis import what_to_spill
from mirviz.timeline.decisions import DecisionKind, Round
from mirviz.wording import cost_text, counted, listed, name_order


class _LivePoint(NamedTuple):
    #: As in `after bb.1:2`.
    where: str
    live: frozenset[str]
    #: The instruction's own operands, which need a register here even if they are spilled.
    pinned: Collection[str] = ()


class CrowdedPoints:
    def __init__(self, attempt: AllocationRound) -> None:
        self._attempt, self._constraints = attempt, attempt.constraints
        found, rows_of = self._constraints, cache(_rows)
        #: For each value, the rows of the register file that it may take, and how many of them it needs.
        self._needs = {v: (rows_of(choice, found.open_colours[v]), choice.width) for v, choice in found.choices.items()}
        self._excess = cache(self._outnumbered)
        #: The most values that are live at once.
        self.highest = 0
        self.crowded: list[_LivePoint] = []
        for point in self._points():
            self.highest = max(self.highest, len(point.live))
            if self._overfull(point.live) is not None:
                self.crowded.append(point)

    def _points(self) -> Iterator[_LivePoint]:
        """Yield each block's start, and the points at which an instruction reads and writes, in dominance order."""
        function, values = self._attempt.function, frozenset(self._needs)
        live_sets = liveness(function)
        for block in blocks_in_dominance_order(function):
            points, phis = [], sum(line.is_phi for line in block.instructions)
            for site, live in live_sets.backwards(block.number):
                _, reads, writes, early, _ = virtual_operands(site.instruction, function.target)
                if site.instruction.is_phi or not (reads or writes):
                    continue
                after = values.intersection(live.parts)
                if writes:
                    points.append(_LivePoint(f"after {site.at}", after.union(writes), writes))
                if reads:
                    points.append(
                        _LivePoint(f"before {site.at}", after.difference(writes).union(reads, early), reads + early)
                    )
            entering = live_sets.before(At(block.number, phis))
            yield _LivePoint(f"at the start of {block.name}", values.intersection(entering.parts))
            yield from reversed(points)

    def _overfull(self, live: Collection[str]) -> int | None:
        """Return the smallest set of rows that the live values outnumber, if there is one."""
        return self._excess(frozenset(Counter(map(self._needs.__getitem__, live)).items()))

    def _outnumbered(self, demand: frozenset[tuple[tuple[int, int], int]]) -> int | None:
        sets = {rows for (rows, _), _ in demand}.union(self._constraints.banks)
        for limit in sorted(sets, key=lambda rows: (rows.bit_count(), rows)):
            if sum(width * number for (rows, width), number in demand if not rows & ~limit) > limit.bit_count():
                return limit
        return None

    def choose_spills(self, record: Round) -> list[str]:
        """Return values whose spilling leaves no point crowded, as far as that shows before the spill code is there."""
        victims, costs = what_to_spill(self._attempt), self._constraints.costs
        relieved = Counter(v for point in self.crowded for v in point.live if v in victims and v not in point.pinned)
        spilled: dict[str, None] = {}
        for point in self.crowded:
            live = {value for value in point.live if value in point.pinned or victims.get(value) not in spilled}
            while (limit := self._overfull(live)) is not None:
                rivals = sorted((value for value in live if not self._needs[value][0] & ~limit), key=name_order)
                if not (candidates := [value for value in rivals if value in victims and value not in point.pinned]):
                    live.difference_update(rivals)  # a later round, or the colouring, will see to these
                    continue
                chosen = min(candidates, key=lambda value: costs[victims[value]] / relieved[value])
                victim = victims[chosen]
                spilled[victim] = None
                live = {value for value in live if value in point.pinned or victims.get(value) != victim}
                why = f"{self._crowd(point, rivals, limit)}. {_reason(chosen, victim, costs, relieved[chosen])}"
                record.add(DecisionKind.SPILL, why, [victim])
        return list(spilled)

    def _crowd(self, point: _LivePoint, rivals: list[str], limit: int) -> str:
        are = f"{listed(rivals, 5)} {'is' if len(rivals) == 1 else 'are'} live {point.where}"
        if any(limit == bank for bank in self._constraints.banks):
            return (
                f"{are}, and there {'is' if limit.bit_count() == 1 else 'are'} {counted(limit.bit_count(), 'register')}"
            )
        left = counted(limit.bit_count(), "register") if limit else "no register"
        return f"{are}, and calls, fixed registers or classes leave {'it' if len(rivals) == 1 else 'them'} {left}"


def _reason(chosen: str, victim: str, costs: Mapping[str, float], points: int) -> str:
    if chosen != victim:
        return f"Spill {victim}, so that {chosen} need not wait in a register for its PHI"
    share = f"{cost_text(costs[victim])} for {counted(points, 'crowded point')}"
    return f"Spill {victim}, which costs least: {share}"


def _rows(choice: ClassRegisters, colours: int) -> int:
    return reduce(or_, (choice.covers[colour] for colour in colours_in(colours)), 0)
