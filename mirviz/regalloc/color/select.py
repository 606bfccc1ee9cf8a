"""The select phase of `color`: give each popped node a colour that its neighbours do not hold.

Among the free colours it prefers one that makes a copy vanish (biased colouring).
"""

from collections import defaultdict
from math import inf

from mirviz.regalloc.color import decision_text as texts
from mirviz.regalloc.color.graph import ColoringGraph
from mirviz.regalloc.common.allocatable import colours_in
from mirviz.regalloc.common.rounds import AllocationRound, RoundResult, record_displacement
from mirviz.timeline.decisions import DecisionKind, Round


class SelectPhase:
    def __init__(self, attempt: AllocationRound, graph: ColoringGraph, record: Round) -> None:
        self.attempt, self.graph, self.record = attempt, graph, record
        self.colours: dict[int, int] = {}
        self.result = RoundResult()
        #: For each value, the rows of the register file that its node covers so far.
        self._rows = [0] * len(graph.names)
        self._partners = attempt.constraints.partners()

    def colour_of(self, register: str) -> int:
        return self.attempt.allocatable.colour_of(register)

    def free(self, node: int) -> int:
        taken = 0
        for member in self.graph.members[node]:
            for other in self.graph.edges[member]:
                taken |= self._rows[other]
        return self.graph.colours_clear_of(node, taken)

    def holders(self, node: int, colour: int) -> list[int]:
        """Return the neighbours that keep a node from this colour."""
        rows = self.graph.choices[node].covers[colour]
        return sorted(other for other in self.graph.interfering(node) if self._rows[other] & rows)

    def select(self, node: int, chosen: int | None = None) -> None:
        graph, name = self.graph, self.graph.names[node]
        free = self.free(node) or self._evict_neighbours(node)
        partner = None
        if free and chosen is None:
            chosen, partner = (next(colours_in(free)), None) if graph.k else self._preferred(node, free)
        # In a textbook's working, precoloured neighbours hold the registers that a node cannot take.
        offered = graph.choices[node].registers
        counted = sum(1 << colour for colour in offered) if graph.k else graph.open[node]
        taken = tuple(offered[colour] for colour in colours_in(counted & ~free))
        barred = len(offered) - counted.bit_count()
        if chosen is None:
            spilled = self._spill(node)
            self.record.add(DecisionKind.SPILL, texts.spill(name, spilled, taken, barred), spilled)
            return
        assigned = self.assign(node, chosen)
        if partner:
            text = texts.select_hint(name, assigned[0][1], partner, free.bit_count())
            self.record.add(DecisionKind.SELECT_HINT, text, (name, partner), assigned)
        else:
            text = texts.select(name, assigned[0][1], taken, barred, free.bit_count())
            self.record.add(DecisionKind.SELECT, text, [name], assigned)

    def assign(self, node: int, colour: int) -> tuple[tuple[str, str], ...]:
        self.colours[node] = colour
        for member in self.graph.members[node]:
            self._rows[member] = self.graph.choices[node].covers[colour]
        assigned = tuple(self.graph.registers(node, colour))
        self.result.registers.update(assigned)
        return assigned

    def _preferred(self, node: int, free: int) -> tuple[int, str | None]:
        """Return the colour that saves the most copying, and the other side of such a copy."""
        graph = self.graph
        savings: dict[int, float] = defaultdict(float)
        partners = {}
        shared = free
        for member in graph.members[node]:
            for partner, runs in self._partners.get(graph.names[member], ()):
                other = graph.node_of[graph.numbers[partner]] if partner[0] == "%" else None
                colour = self.colour_of(partner) if other is None else self.colours.get(other)
                if colour is not None and free >> colour & 1:
                    savings[colour] += runs
                    partners[colour] = partner
                elif colour is None and other is not None and other != node:
                    # The other side is still on the stack: take a colour that it may be able to follow.
                    shared = shared & self.free(other) or shared
        if not savings:
            return next(colours_in(shared)), None
        best = max(savings, key=savings.__getitem__)
        return best, partners[best]

    def _evict_neighbours(self, node: int) -> int:
        """Free a colour for a node that spilling would not help, and return its free colours."""
        graph = self.graph
        if graph.costs[node] != inf:
            return 0
        name, candidates = graph.names[node], []
        for colour in colours_in(graph.open[node]):
            holders = self.holders(node, colour)
            unspillable = [other for other in holders if not self._spillable(other)]
            if all(
                self.attempt.can_displace(graph.names[m], name) for other in unspillable for m in graph.members[other]
            ):
                candidates.append((len(unspillable), sum(graph.costs[other] for other in holders), colour, holders))
        if self._spillable(node) and (not candidates or min(candidates)[1] == inf):
            return 0
        if not candidates:
            raise self.attempt.too_few_registers(name)
        *_, colour, holders = min(candidates)
        register, rows = graph.choices[node].registers[colour], graph.choices[node].covers[colour]
        for other in holders:
            if self._spillable(other):
                spilled = self._spill(other)
                text = texts.evict(name, spilled, register)
                self.record.add(DecisionKind.EVICT, text, (name, *spilled), register=register)
            else:
                self._release(other)
                members = [graph.names[member] for member in graph.members[other]]
                self.result.displaced.update(dict.fromkeys(members, rows))
                record_displacement(self.record, name, members, register)
        return self.free(node)

    def _spillable(self, node: int) -> list[str]:
        return list(filter(self.attempt.can_spill, (self.graph.names[member] for member in self.graph.members[node])))

    def _release(self, node: int) -> None:
        self.colours.pop(node, None)
        for member in self.graph.members[node]:
            self._rows[member] = 0

    def _spill(self, node: int) -> list[str]:
        self._release(node)
        spillable = self._spillable(node)
        values = [value for value in spillable if self.attempt.constraints.costs[value] != inf] or spillable
        self.result.spilled.extend(values)
        return values
