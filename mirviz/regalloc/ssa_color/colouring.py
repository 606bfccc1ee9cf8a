"""Give each value a register at its def, going through the blocks so that each comes after its dominators.

Any register that no neighbour has will do. The choice among them only saves copies: a value takes the register that its
PHI web or its copies have, and otherwise one that no neighbour is waiting for.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from mirviz.analysis.flow import flow
from mirviz.analysis.frequency import frequencies
from mirviz.analysis.liveness import liveness
from mirviz.mir import At, Block, Function
from mirviz.passes.lowering.interference import virtual_operands
from mirviz.regalloc.common.allocatable import colours_in
from mirviz.regalloc.common.rounds import AllocationRound, RoundResult, record_displacement
from mirviz.regalloc.ssa_color.spill_phis import what_to_spill
from mirviz.timeline.decisions import DecisionKind, Round
from mirviz.wording import listed, name_order

#: How many values of a web, and how many partners of each, are asked for their registers.
_MOST_ASKED = 24


def blocks_in_dominance_order(function: Function) -> list[Block]:
    """Return the blocks in reverse postorder, which has each after its dominators, and then the unreachable ones."""
    shape = flow(function)
    return [
        *map(function.by_number.__getitem__, shape.order),
        *(b for b in function.blocks if b.number not in shape.reachable),
    ]


def colour_in_dominance_order(attempt: AllocationRound, record: Round, most_live: int) -> RoundResult:
    colouring, seen = _Colouring(attempt, record, most_live), set()
    for value, at in _defs(attempt.function):
        if value not in seen:
            seen.add(value)
            colouring.colour(value, at)
    return colouring.result


def _defs(function: Function) -> Iterator[tuple[str, At | None]]:
    """Yield the parameters, each def, and last the values that are only named."""
    parameters = liveness(function).live_in(function.blocks[0].number).values
    yield from ((value, None) for value in sorted(parameters, key=name_order))
    sites = [site for block in blocks_in_dominance_order(function) for site in block.sites()]
    yield from ((value, at) for at, _, line in sites for value in virtual_operands(line, function.target).writes)
    yield from ((value, at) for at, _, line in sites for value in virtual_operands(line, function.target).named)


class _Colouring:
    def __init__(self, attempt: AllocationRound, record: Round, most_live: int) -> None:
        self._attempt, self._record, self._graph = attempt, record, attempt.graph
        self._choices, self._costs = attempt.constraints.choices, attempt.constraints.costs
        self._victims = what_to_spill(attempt)
        self.result = RoundResult()
        self._colours: dict[str, int] = {}
        #: For each value, the colours that no neighbour has taken so far.
        self._free = dict(attempt.constraints.open_colours)
        #: The colours that suffice if all values have the same choice. Only a hint or a lack leads beyond them.
        self._usual = sum(1 << c for bank in attempt.constraints.banks for c in islice(colours_in(bank), most_live))
        self._partners = defaultdict(list, attempt.constraints.partners())
        self._in_webs: set[str] = set()
        runs = frequencies(attempt.function)
        for phi in (line for line in attempt.function.instructions() if line.is_phi):
            for arm, source in phi.arms:
                if arm.reads:
                    self._partners[phi.operands[0].name].append((arm.name, runs[source]))
                    self._partners[arm.name].append((phi.operands[0].name, runs[source]))
                    self._in_webs |= {arm.name, phi.operands[0].name}
        for partners in self._partners.values():
            partners.sort(key=lambda partner: -partner[1])

    def colour(self, value: str, at: At | None) -> None:
        start = f"{value} is defined at {at}" if at else f"{value} is a parameter"
        if not self._free[value]:
            self._make_room(value, start)
            return
        hints, waited_for, needed = self._hints(value), *self._hints_of_neighbours(value)
        colour = min(
            colours_in(self._free[value]),
            key=lambda c: (
                needed >> c & 1,
                not (self._usual >> c & 1 or c in hints),
                waited_for[c] - hints.get(c, (0,))[0],
            ),
        )
        held = sorted(self._graph[value] & self._colours.keys(), key=name_order)
        beside = listed((f"{other} in {self.result.registers[other]}" for other in held), 4)
        register = self._assign(value, colour)
        if colour in hints:
            partner = hints[colour][1]
            link = "of its PHI web" if partner in self._in_webs else "to save a copy"
            why = f", like {partner} {link}" if partner[0] == "%" else ", to save a copy"
        else:
            is_first = colour == next(colours_in(self._free[value]))
            why = (
                ", the first that is free"
                if is_first
                else ", and leaves the earlier free ones to values that want them"
            )
        text = f"{start}{f', beside {beside}' if held else ''}: it takes {register}{why}"
        self._record.add(DecisionKind.ASSIGN, text, [value], [(value, register)])

    def _colour_of(self, name: str) -> int | None:
        return self._attempt.allocatable.colour_of(name) if name[0] == "$" else self._colours.get(name)

    def _hints(self, value: str) -> dict[int, tuple[float, str]]:
        """Return the colours in a value's web, each with how many copies it may save and the nearest that has it."""
        hints: dict[int, tuple[float, str]] = {}
        asked, seen = [(value, float("inf"))], {value}
        for member, most in islice(asked, _MOST_ASKED):
            for partner, runs in self._partners[member][:_MOST_ASKED]:
                if partner in self._graph[value]:
                    continue
                if (colour := self._colour_of(partner)) is not None:
                    weight, nearest = hints.get(colour, (0.0, partner))
                    hints[colour] = weight + min(runs, most), nearest
                elif partner not in seen:
                    seen.add(partner)
                    asked.append((partner, min(runs, most) / 2))
        return hints

    def _hints_of_neighbours(self, value: str) -> tuple[defaultdict[int, float], int]:
        """Return how many copies each colour would save the uncoloured neighbours, and those that are one's last."""
        savings: defaultdict[int, float] = defaultdict(float)
        needed = 0
        for other in sorted(self._graph[value].difference(self._colours)):
            free = self._free[other]
            needed |= free if free.bit_count() == 1 else 0
            for partner, runs in self._partners[other][:_MOST_ASKED]:
                if (colour := self._colour_of(partner)) is not None and free >> colour & 1:
                    savings[colour] += runs
        return savings, needed

    def _assign(self, value: str, colour: int) -> str:
        self._colours[value], rows = colour, self._choices[value].covers[colour]
        for other in self._graph[value]:
            self._free[other] = self._choices[other].clear_of(self._free[other], rows)
        register = self.result.registers[value] = self._choices[value].registers[colour]
        return register

    def _make_room(self, value: str, start: str) -> None:
        """Spill a value that finds no register, or the holders of one that it may take, whichever costs less."""
        attempt, victims, options = self._attempt, self._victims, []
        spilled = set(self.result.spilled)
        coloured = sorted(other for other in self._graph[value] if other in self._colours)
        for colour in colours_in(attempt.constraints.open_colours[value]):
            rows = self._choices[value].covers[colour]
            holders = [other for other in coloured if self._choices[other].covers[self._colours[other]] & rows]
            stuck = [other for other in holders if other not in victims]
            if not stuck or (value not in victims and all(attempt.can_displace(other, value) for other in stuck)):
                cost = sum(self._costs[victims[o]] for o in holders if o in victims and victims[o] not in spilled)
                options.append((len(stuck), cost, colour, holders))
        best = min(options, default=None)
        if value in victims and (not best or victims[value] in spilled or self._costs[victims[value]] <= best[1]):
            self._spill(value, f"{start}, but its neighbours have all the registers that it may take")
            return
        if not best:
            raise attempt.too_few_registers(value)
        *_, colour, holders = best
        register = self._choices[value].registers[colour]
        for other in holders:
            if other in victims:
                self._spill(other, f"{start}, and may take no free register, but {other} can give up {register}")
            else:
                self.result.displaced[other] = self._choices[value].covers[colour]
                record_displacement(self._record, value, [other], register)
            del self._colours[other], self.result.registers[other]
        self._assign(value, colour)
        self._record.add(DecisionKind.ASSIGN, f"{value} takes {register}", [value], [(value, register)])

    def _spill(self, value: str, why: str) -> None:
        victim = self._victims[value]
        self._record.add(DecisionKind.SPILL, f"{why}: spill {victim}", dict.fromkeys((victim, value)))
        if victim not in self.result.spilled:
            self.result.spilled.append(victim)
