"""Iterated register coalescing (George and Appel): colour the interference graph with K registers.

    simplify   push a node that has fewer than K neighbours: it will find a colour whatever they get
    coalesce   merge the two sides of a copy, where Briggs's or George's test shows that this is safe
    freeze     when neither can go on, give up the copies of one node, so that it can be pushed
    spill      when every node has K neighbours or more, push the cheapest and hope
    select     pop the nodes and colour them; spill any that find no colour, and start again

Each node has its own K: the registers of its class that no call or fixed register takes while it lives.
`textbook` has the variant with one K.
"""

from heapq import heappop, heappush

from mirviz.regalloc.color import decision_text as texts
from mirviz.regalloc.color.graph import ColoringGraph
from mirviz.regalloc.color.select import SelectPhase
from mirviz.regalloc.color.state import GraphRound
from mirviz.regalloc.common.exercise_registers import named_registers
from mirviz.regalloc.common.rounds import AllocationRound
from mirviz.timeline.decisions import DecisionKind


class Colouring:
    """One round, with George and Appel's worklists. A copy is its index in `copies`, the most often run first."""

    def __init__(self, attempt: AllocationRound) -> None:
        self.graph = graph = ColoringGraph(attempt)
        self.copies = attempt.constraints.copies
        self.record = attempt.new_record(GraphRound, neighbours=graph.edges, precoloured=_precoloured_nodes(attempt))
        self.selection = SelectPhase(attempt, graph, self.record)
        self.stack: list[int] = []
        #: Each node that is still in the graph, with the copies that it may yet be merged along.
        self.move_list: dict[int, set[int]] = {node: set() for node in range(len(graph.names))}
        for copy in range(len(self.copies)):
            for node in self.ends(copy):
                self.move_list[node].add(copy)
        self._worklist_moves = list(range(len(self.copies)))
        self._active_moves: set[int] = set()
        self._simplify_worklist: list[int] = []
        self._freeze_worklist: dict[int, None] = {}
        self._spill_worklist: set[int] = set()
        self._spill_heap: list[tuple[float, int, int]] = []
        for node in self.move_list:
            self._update_worklists(node)
        edges = sum(map(len, graph.edges)) // 2 + sum(graph.k - limit for limit in graph.limit if graph.k)
        text = texts.start(attempt.number, len(graph.names), edges, len(self.copies))
        self.record.add(DecisionKind.START, text + texts.one_k(graph.k, self.record.precoloured))

    @property
    def is_over(self) -> bool:
        return not self.move_list and not self.stack

    def step(self) -> None:
        if not self.move_list:
            self.selection.select(self.stack.pop())
        elif self._simplify_worklist:
            node = heappop(self._simplify_worklist)
            if node in self.move_list and not self.move_list[node] and self.graph.is_low(node):
                self.push(node)
        elif (copy := self._next_move()) is not None:
            self.coalesce(copy)
        elif self._freeze_worklist:
            self.freeze(self._node_to_freeze())
        else:
            self.push(self._cheapest(), cheapest=True)

    def push(self, node: int, cheapest: bool = False) -> None:
        graph = self.graph
        if graph.is_low(node):
            self.record.add(DecisionKind.SIMPLIFY, f"{graph.describe_degree(node)}: push it", [graph.names[node]])
        else:
            self._record_potential_spill(node, cheapest)
        self._freeze_moves(*self.move_list[node])
        self._remove_from_worklists(node)
        self.stack.append(node)
        self._degrees_decreased(graph.remove(node))

    def _record_potential_spill(self, node: int, cheapest: bool) -> None:
        text = texts.potential_spill(self.graph.describe_degree(node), self.graph.costs[node], cheapest)
        self.record.add(DecisionKind.POTENTIAL_SPILL, text, [self.graph.names[node]])

    def freeze(self, node: int) -> None:
        text = texts.freeze(self.graph.describe_degree(node), len(self.move_list[node]))
        self.record.add(DecisionKind.FREEZE, text, [self.graph.names[node]])
        self._freeze_moves(*self.move_list[node])

    def coalesce(self, copy: int) -> None:
        ends = self.ends(copy)
        if copy not in self.move_list.get(ends[0], ()):
            return
        if len(ends) == 1:
            self._coalesce_with_register(copy, ends[0], self.register_end(copy))
            return
        graph = self.graph
        gone, kept = sorted(ends, key=lambda node: (len(graph.neighbours[node]), -node))
        names = (graph.names[gone], graph.names[kept])
        shared = graph.open[gone] & graph.open[kept]
        if kept in graph.neighbours[gone] or not shared:
            self._constrain(copy, names, interfere=bool(shared))
        elif shared == graph.open[kept] and self._george(gone, kept):
            self.record.add(DecisionKind.GEORGE, texts.george(*names, len(graph.neighbours[gone])), names)
            self._merge(gone, kept)
        elif (high := self._briggs(gone, kept)) < shared.bit_count():
            self.record.add(DecisionKind.BRIGGS, texts.briggs(*names, high, shared.bit_count()), names)
            self._merge(gone, kept)
        else:
            self.record.add(DecisionKind.POSTPONE, texts.briggs(*names, high, shared.bit_count()), names)
            self._active_moves.add(copy)

    def _constrain(self, copy: int, names: tuple[str, str], interfere: bool) -> None:
        kind = DecisionKind.INTERFERE if interfere else DecisionKind.NO_COMMON_REGISTER
        self.record.add(kind, texts.constrained(*names, interfere), names, copy=self.copies[copy][:2])
        self._freeze_moves(copy)

    def _briggs(self, a: int, b: int) -> int:
        """Count the merged node's neighbours of high degree. A neighbour of both nodes loses an edge in the merge."""
        graph, of_a, of_b = self.graph, self.graph.neighbours[a], self.graph.neighbours[b]
        high = (of_a | of_b) & self._spill_worklist
        return sum(
            graph.choices[n].width for n in high if graph.degree(n) - (n in of_a and n in of_b) >= graph.limit[n]
        )

    def _george(self, gone: int, kept: int) -> bool:
        return self.graph.neighbours[gone] & self._spill_worklist <= self.graph.neighbours[kept]

    def _merge(self, gone: int, kept: int) -> None:
        self.move_list[kept] ^= self.move_list[gone]  # a copy that both had is now inside the node
        self._remove_from_worklists(gone)
        self._degrees_decreased(self.graph.merge(gone, kept))
        self._enable_moves(kept)
        self._update_worklists(kept)

    def _coalesce_with_register(self, copy: int, node: int, register: str) -> None:
        graph, name = self.graph, self.graph.names[node]
        colour = self.selection.colour_of(register)
        if not graph.open[node] >> colour & 1:
            self._constrain(copy, (name, register), interfere=False)
        elif blocking := [
            n
            for n in graph.neighbours[node] & self._spill_worklist
            if graph.colours_clear_of(n, 1 << colour) != graph.open[n]
        ]:
            names = name, register, graph.names[min(blocking)]
            self.record.add(DecisionKind.POSTPONE, texts.george_fails(*names), names)
            self._active_moves.add(copy)
        else:
            assigned = self.selection.assign(node, colour)
            text = texts.george(name, register, len(graph.neighbours[node]))
            self.record.add(DecisionKind.PRECOLOUR, text, (name, register), assigned)
            self._freeze_moves(*self.move_list[node])
            self._merge_with_register(node, colour)

    def _merge_with_register(self, node: int, colour: int) -> None:
        self._remove_from_worklists(node)
        others = self.graph.remove(node)
        for other in others:
            self.graph.restrict(other, self.graph.colours_clear_of(other, 1 << colour))
        self._degrees_decreased(others)

    def _cheapest(self) -> int:
        """Return the node of high degree with the least spill cost for each neighbour. Heap entries may be stale."""
        while True:
            entry = heappop(self._spill_heap)
            node = entry[-1]
            if node in self._spill_worklist:
                if self._spill_priority(node) <= entry:
                    return node
                heappush(self._spill_heap, self._spill_priority(node))

    def _spill_priority(self, node: int) -> tuple[float, int, int]:
        """Return a node's key in the heap. Of unspillable ones, that with the fewest registers is pushed last."""
        return self.graph.costs[node] / max(self.graph.degree(node), 1), -self.graph.limit[node], node

    # The work lists.

    def ends(self, copy: int) -> list[int]:
        """Return the nodes on the two sides of a copy. A physical register is not a node."""
        return [self.graph.node_of[self.graph.numbers[side]] for side in self.copies[copy][:2] if side[0] == "%"]

    def register_end(self, copy: int) -> str:
        """Return the register of a copy that has only one node."""
        return self.copies[copy].other

    def _next_move(self) -> int | None:
        return heappop(self._worklist_moves) if self._worklist_moves else None

    def _node_to_freeze(self) -> int:
        return next(iter(self._freeze_worklist))

    def _update_worklists(self, node: int) -> None:
        self._freeze_worklist.pop(node, None)
        self._spill_worklist.discard(node)
        if not self.graph.is_low(node):
            self._spill_worklist.add(node)
            heappush(self._spill_heap, self._spill_priority(node))
        elif self.move_list[node]:
            self._freeze_worklist[node] = None
        else:
            heappush(self._simplify_worklist, node)

    def _remove_from_worklists(self, node: int) -> None:
        del self.move_list[node]
        self._freeze_worklist.pop(node, None)
        self._spill_worklist.discard(node)

    def _freeze_moves(self, *copies: int) -> None:
        for copy in sorted(copies):
            for node in self.ends(copy):
                self.move_list[node].discard(copy)
                if not self.move_list[node]:
                    self._update_worklists(node)

    def _degrees_decreased(self, nodes: set[int]) -> None:
        """Update nodes that lost a neighbour. Once one is of low degree, the copies around it may pass their tests."""
        for node in sorted(nodes):
            if self.graph.is_low(node) == (node in self._spill_worklist):
                self._update_worklists(node)
                for other in (node, *self.graph.neighbours[node]) if self._active_moves else ():
                    self._enable_moves(other)

    def _enable_moves(self, node: int) -> None:
        for copy in self.move_list[node] & self._active_moves:
            self._active_moves.remove(copy)
            heappush(self._worklist_moves, copy)


def _precoloured_nodes(attempt: AllocationRound) -> tuple[str, ...]:
    """Return the registers that a textbook draws: those that are named, and those that some value cannot take."""
    if not attempt.allocatable.is_textbook:
        return ()
    named, open_colours = named_registers(attempt.function), set(attempt.constraints.open_colours.values())
    registers = attempt.allocatable.choices(None).registers.items()
    return tuple(name for c, name in registers if name in named or not all(each >> c & 1 for each in open_colours))
