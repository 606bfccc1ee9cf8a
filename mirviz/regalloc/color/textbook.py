"""A round of iterated coalescing as chapter 11 of Appel's book works it by hand.

There is one K. A register that a value cannot take is a precoloured neighbour: it counts in the value's degree, and is
itself of high degree. Moves between two values are tried first, by Briggs's test, and then those to a precoloured node,
by George's. Each is tried again whenever the graph has changed around it.
"""

from heapq import heappop, heappush, nsmallest
from math import inf

from mirviz.analysis.frequency import LOOP_WEIGHT
from mirviz.regalloc.color import decision_text as texts
from mirviz.regalloc.color.allocator import Colouring
from mirviz.regalloc.common.rounds import AllocationRound
from mirviz.regalloc.common.textbook import accesses_by_depth
from mirviz.timeline.decisions import Decision, DecisionKind, SpillCandidate

#: Of a larger graph, a spill choice lists only the cheapest.
_MOST_CANDIDATES = 16


class TextbookColouring(Colouring):
    def __init__(self, attempt: AllocationRound) -> None:
        #: The register that each node was merged with.
        self._precoloured: dict[int, str] = {}
        #: A heap of the moves to try, each after whether it is to a register; and the same entries as a set.
        self._untried: list[tuple[bool, int]] = []
        self._queued: set[tuple[bool, int]] = set()
        self._postponed: set[Decision] = set()
        self._accesses = accesses_by_depth(attempt.function) if attempt.function.blocks else {}
        super().__init__(attempt)
        self._had_moves = {node for node, moves in self.move_list.items() if moves}
        for node in self._had_moves:
            self._enable_moves(node)

    def ends(self, copy: int) -> list[int]:
        return [node for node in super().ends(copy) if node not in self._precoloured]

    def register_end(self, copy: int) -> str:
        merged = (self._precoloured.get(node) for node in super().ends(copy))
        return next(filter(None, merged), super().register_end(copy))

    def _next_move(self) -> int | None:
        while self._untried:
            self._queued.remove(entry := heappop(self._untried))
            if entry[0] == (len(self.ends(entry[1])) < 2):  # otherwise it has become a move to a register since
                return entry[1]
        return None

    def _enable_moves(self, node: int) -> None:
        for entry in {(len(self.ends(copy)) < 2, copy) for copy in self.move_list[node]} - self._queued:
            self._queued.add(entry)
            heappush(self._untried, entry)

    def _node_to_freeze(self) -> int:
        return min(self._freeze_worklist)

    def _degrees_decreased(self, nodes: set[int]) -> None:
        super()._degrees_decreased(nodes)
        for node in nodes.union(*(self.graph.neighbours[node] & self._had_moves for node in nodes)):
            self._enable_moves(node)

    def step(self) -> None:
        """Take one step, but do not record again that a move fails its test for the same reason."""
        decisions = self.record.decisions
        known = len(decisions)
        super().step()
        if len(decisions) > known and decisions[-1].kind is DecisionKind.POSTPONE:
            if decisions[-1] in self._postponed:
                decisions.pop()
            else:
                self._postponed.add(decisions[-1])

    def coalesce(self, copy: int) -> None:
        ends = self.ends(copy)
        if not ends or copy not in self.move_list.get(ends[0], ()):
            return
        if len(ends) == 1:
            self._coalesce_with_register(copy, ends[0], self.register_end(copy))
            return
        graph, (kept, gone) = self.graph, sorted(ends)
        names = graph.names[gone], graph.names[kept]
        if kept in graph.neighbours[gone]:
            self._constrain(copy, names, interfere=True)
            return
        high = self._briggs(gone, kept) + graph.k - (graph.open[gone] & graph.open[kept]).bit_count()
        # Where there are precoloured nodes, Appel keeps George's test for them.
        orders = () if self.record.precoloured else ((gone, kept), (kept, gone))
        if high < graph.k:
            self.record.add(DecisionKind.BRIGGS, texts.briggs(*names[::-1], high, graph.k), names)
            self._merge(gone, kept)
        elif order := next((pair for pair in orders if self._george(*pair)), None):
            names = graph.names[order[0]], graph.names[order[1]]
            self.record.add(DecisionKind.GEORGE, texts.george_after_briggs(*names, high), names)
            self._merge(*order)
        else:
            text = texts.briggs(*names[::-1], high, graph.k, tried_george=bool(orders))
            self.record.add(DecisionKind.POSTPONE, text, names)

    def _coalesce_with_register(self, copy: int, node: int, register: str) -> None:
        graph, name, colour = self.graph, self.graph.names[node], self.selection.colour_of(register)
        blocking = [other for other in graph.neighbours[node] & self._spill_worklist if graph.open[other] >> colour & 1]
        if not graph.open[node] >> colour & 1:
            self._constrain(copy, (name, register), interfere=True)
        elif blocking:
            names = name, register, graph.names[min(blocking)]
            self.record.add(DecisionKind.POSTPONE, texts.george_fails_on_edge(*names), names)
        else:
            assigned = self.selection.assign(node, colour)
            self.record.add(DecisionKind.PRECOLOUR, texts.george_on_edges(name, register), (name, register), assigned)
            # Its other moves stay, as moves of the register.
            self._precoloured[node] = register
            self._enable_moves(node)
            self._merge_with_register(node, colour)

    def _cheapest(self) -> int:
        return min(self._spill_worklist, key=self._spill_priority)

    def _spill_priority(self, node: int) -> tuple[float, int, int]:
        return self.graph.costs[node] / max(self.graph.full_degree(node), 1), 0, node

    def _record_potential_spill(self, node: int, cheapest: bool) -> None:
        listed = {node, *nsmallest(_MOST_CANDIDATES, self._spill_worklist, key=self._spill_priority)}
        rows = {other: self._candidate(other) for other in listed}
        text = texts.spill_choice(rows[node], self.graph.k, cheapest)
        self.record.add(DecisionKind.POTENTIAL_SPILL, text, [rows[node].value], candidates=sorted(rows.values()))

    def _candidate(self, node: int) -> SpillCandidate:
        graph, counts = self.graph, dict[int, int]()
        for member in (each for each in graph.members[node] if self.record.costs[graph.names[each]] != inf):
            for depth, count in self._accesses.get(graph.names[member], {}).items():
                counts[depth] = counts.get(depth, 0) + count
        terms = (f"{LOOP_WEIGHT**depth:,}×" * bool(depth) + str(count) for depth, count in sorted(counts.items()))
        return SpillCandidate(graph.names[node], graph.costs[node], graph.full_degree(node), " + ".join(terms))
