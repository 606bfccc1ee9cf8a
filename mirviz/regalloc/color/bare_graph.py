"""The one round of colouring a graph that has no code: there is nothing to rewrite, so spilled nodes stay spilled."""

from functools import cached_property

from mirviz.analysis.counts import REPORTED, CountKind, Totals
from mirviz.mir.given_graph import GivenGraph, given_graph
from mirviz.passes.edit import Outcome, Refusal
from mirviz.regalloc.common.constraints import ValueConstraints
from mirviz.regalloc.common.rounds import AllocationRound, RoundResult
from mirviz.regalloc.common.textbook import one_class_constraints
from mirviz.timeline.decisions import DecisionKind, Decisions, Round, WeightedCopy
from mirviz.timeline.notes import Note, NoteKind
from mirviz.wording import counted, listed


class BareGraphRound(AllocationRound):
    @property
    def _graph(self) -> GivenGraph:
        if not (graph := given_graph(self.function)):
            raise Refusal("its interference graph is damaged")
        return graph

    @cached_property
    def constraints(self) -> ValueConstraints:
        costs = {name: cost for name, cost in self._graph.nodes if name[0] == "%"}
        ends = (sorted(move, reverse=True) for move in self._graph.moves)  # % sorts after $
        moves = tuple(WeightedCopy(value, other, 1.0) for value, other in ends if value in costs)
        return one_class_constraints(self.allocatable, costs, self._graph.neighbours(), moves)

    def conclude(self, result: RoundResult, record: Round) -> Outcome:
        used = counted(len({*result.registers.values(), *self._graph.precoloured}), "register is", "registers are")
        spilled = f"{listed(result.spilled)} got no register, and there is no code to rewrite. Every other node"
        record.add(DecisionKind.DONE, f"{spilled if result.spilled else 'Every node'} has a register, and {used} used")
        lineage = {node: (register,) for node, register in result.registers.items()}
        notes = (self.allocatable.note, Note(f"{record.decisions[-1].text}.", NoteKind.OUTCOME))
        return Outcome(self.function, lineage=lineage, decisions=Decisions([record]), notes=notes)


def graph_totals(decisions: Decisions) -> Totals:
    """Count the moves that stay, at 1 each, and the spilled nodes, at their costs."""
    state = decisions.state(-1)
    homes = ({state.registers.get(side, side) for side in copy[:2]} for copy in state.copies)
    moves = sum(len(each) > 1 for each in homes)
    costs = {CountKind.COPY: float(moves), CountKind.SPILL: sum(state.costs[node] for node in state.spilled)}
    numbers = {CountKind.COPY: moves, CountKind.SPILL: len(state.spilled)}
    return Totals(dict.fromkeys(REPORTED, 0) | numbers, dict.fromkeys(REPORTED, 0.0) | costs)
