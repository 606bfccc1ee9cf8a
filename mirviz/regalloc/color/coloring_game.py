"""Let a student colour the graph by hand, under the rules that `color` follows.

    game = ColoringGame(function, settings)   the function that `color` would get; raises `Refusal` as it does
    game.push("%a")                     or game.merge("%a", "%b"), while game.phase is Phase.SIMPLIFY
    game.assign("$r0")                  or game.spill(), for game.top, while it is Phase.SELECT
    game.hint().text                    what the allocator would do now; game.follow_hint() does it
    game.undo()
    game.score()                        once it is Phase.OVER

A move that breaks a rule raises `IllegalMove` with the reason, and changes nothing. A round that spilled leads into the
next by itself. `game.state` and `game.decisions` are what a finished step offers, so one view can
draw both.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from mirviz.analysis.counts import Totals
from mirviz.errors import MirvizError
from mirviz.mir import Function
from mirviz.passes import Settings
from mirviz.passes.edit import Outcome, Refusal
from mirviz.regalloc.color.allocator import Colouring
from mirviz.regalloc.color.rounds import color, first_round, start_colouring, totals_of
from mirviz.regalloc.color.state import GraphState
from mirviz.regalloc.common.rounds import AllocationRound
from mirviz.timeline.decisions import Decision, DecisionKind, Decisions
from mirviz.wording import listed

_Move = Callable[[Colouring], None]
#: Tests that a copy failed: the allocator records them, but they move nothing.
_NO_MOVE = (DecisionKind.POSTPONE, DecisionKind.INTERFERE, DecisionKind.NO_COMMON_REGISTER)


class IllegalMove(MirvizError):
    pass


class Phase(StrEnum):
    SIMPLIFY = "simplify"
    SELECT = "select"
    OVER = "over"


@dataclass(frozen=True)
class Score:
    """The copies, spills and reloads that the student and the allocator each left in the code."""

    student: Totals
    allocator: Totals


class ColoringGame:
    """One student's attempt at colouring a function."""

    def __init__(self, function: Function, settings: Settings) -> None:
        if not (function.has_virtual_registers or function.is_bare_graph):
            raise Refusal("there is no virtual register to colour")
        self._reference = color(function, settings)
        self._attempt = first_round(function, settings)
        #: This round's moves. A position is found again by replaying them.
        self._moves: tuple[_Move, ...] = ()
        self._earlier: list[tuple[AllocationRound, tuple[_Move, ...]]] = []
        self._colouring = self._replayed()
        #: The student's allocation, once the game is over.
        self.outcome: Outcome | None = None

    @property
    def phase(self) -> Phase:
        return Phase.OVER if self.outcome else Phase.SIMPLIFY if self._colouring.move_list else Phase.SELECT

    @property
    def decisions(self) -> Decisions:
        return Decisions((*self._attempt.rounds, self._colouring.record))

    @property
    def state(self) -> GraphState:
        record = self._colouring.record
        return record.state(self._attempt.number, len(record.decisions))

    @property
    def top(self) -> str | None:
        """The node that gets its register next."""
        return self._colouring.graph.names[self._colouring.stack[-1]] if self.phase is Phase.SELECT else None

    def push(self, value: str) -> None:
        """Simplify; or, if no node is of low degree, choose a potential spill. Its copies are given up."""
        node, graph = self._node_in_graph(value), self._colouring.graph
        easier = [graph.names[other] for other in self._colouring.move_list if graph.is_low(other)]
        if easier and not graph.is_low(node):
            risk = f"{graph.describe_degree(node)}, so it may find no register"
            raise IllegalMove(f"{risk}; {listed(easier)} can still be pushed safely")
        self._play(lambda colouring: colouring.push(node))

    def merge(self, value: str, other: str) -> None:
        """Coalesce along a copy. Either side may be a physical register."""
        colouring, sides = self._colouring, {value, other}
        nodes = {self._node_in_graph(side) for side in sides if not side.startswith("$")}
        fixed = {side for side in sides if side.startswith("$")}
        if len(nodes) + len(fixed) < 2:
            raise IllegalMove(f"{value} and {other} are one node already")
        for copy in sorted(copy for node in nodes for copy in colouring.move_list[node]):
            if set(colouring.ends(copy)) == nodes and fixed <= {colouring.register_end(copy)}:
                break
        else:
            raise IllegalMove(f"there is no open copy between {value} and {other}, so merging them would gain nothing")
        trial = self._replayed()
        trial.coalesce(copy)
        if (verdict := trial.record.decisions[-1]).kind in _NO_MOVE:
            raise IllegalMove(verdict.text)
        self._play(lambda colouring: colouring.coalesce(copy))

    def assign(self, register: str) -> None:
        """Pop the top node and give it this register, under any of its names."""
        node, graph = self._top_node(), self._colouring.graph
        name, offered = graph.names[node], graph.choices[node].registers
        colour = self._attempt.allocatable.colour_of(register)
        if colour not in offered:
            raise IllegalMove(f"{name} cannot be in {register}; it may have {listed(offered.values(), 8)}")
        if holders := [graph.names[other] for other in self._colouring.selection.holders(node, colour)]:
            raise IllegalMove(f"{name} interferes with {listed(holders)}, already in {register}")
        if not graph.open[node] >> colour & 1:
            needed = f"a call or a fixed use needs {register} while {name} is live"
            raise IllegalMove(f"{name} interferes with {register}" if graph.k else needed)
        self._play(lambda colouring: colouring.selection.select(colouring.stack.pop(), colour))

    def spill(self) -> None:
        """Pop the top node, which has no register left."""
        node, graph = self._top_node(), self._colouring.graph
        if free := self._colouring.selection.free(node):
            names = (name for colour, name in graph.choices[node].registers.items() if free >> colour & 1)
            raise IllegalMove(f"{graph.names[node]} need not be spilled: its neighbours leave it {listed(names)}")
        self._play(_allocators_move)

    def hint(self) -> Decision:
        trial = self._replayed()
        known = len(trial.record.decisions)
        self._apply(_allocators_move, trial)
        return next(decision for decision in trial.record.decisions[known:] if decision.kind not in _NO_MOVE)

    def follow_hint(self) -> None:
        self._play(_allocators_move)

    def undo(self) -> None:
        if not self._earlier:
            raise IllegalMove("there is no move to take back")
        self._attempt, self._moves = self._earlier.pop()
        self._colouring, self.outcome = self._replayed(), None

    def score(self) -> Score:
        if not self.outcome:
            raise IllegalMove("the game is not over yet")
        return Score(totals_of(self.outcome), totals_of(self._reference))

    def _node_in_graph(self, value: str) -> int:
        graph = self._colouring.graph
        if value not in graph.numbers:
            raise IllegalMove(f"there is no value {value} in this round")
        node = graph.node_of[graph.numbers[value]]
        if node not in self._colouring.move_list:
            raise IllegalMove(f"{value} has already left the graph")
        return node

    def _top_node(self) -> int:
        if self.phase is Phase.OVER:
            raise IllegalMove("the game is over")
        if left := [self._colouring.graph.names[node] for node in self._colouring.move_list]:
            raise IllegalMove(f"registers are handed out once the graph is empty, and it still holds {listed(left)}")
        return self._colouring.stack[-1]

    def _replayed(self) -> Colouring:
        colouring = start_colouring(self._attempt)
        for move in self._moves:
            move(colouring)
        return colouring

    def _apply(self, move: _Move, colouring: Colouring) -> AllocationRound | Outcome | None:
        if self.outcome:
            raise IllegalMove("the game is over")
        try:
            move(colouring)
            return self._attempt.conclude(colouring.selection.result, colouring.record) if colouring.is_over else None
        except Refusal as refusal:
            self._colouring = self._replayed()
            raise IllegalMove(f"this order leads nowhere, so undo and try another: {refusal}") from refusal

    def _play(self, move: _Move) -> None:
        following = self._apply(move, self._colouring)
        self._earlier.append((self._attempt, self._moves))
        self._moves += (move,)
        if isinstance(following, AllocationRound):
            self._attempt, self._moves = following, ()
            self._colouring = self._replayed()
        else:
            self.outcome = following


def _allocators_move(colouring: Colouring) -> None:
    decisions = colouring.record.decisions
    known = len(decisions)
    while len(decisions) == known or decisions[-1].kind in _NO_MOVE:
        colouring.step()
