"""Run the colouring game in the window.

While it lasts, the game stands in the timeline in place of the `color` step, so every panel shows the student's moves
just as it would show the allocator's.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from mirviz.app.session import Session
from mirviz.errors import MirvizError
from mirviz.mir.given_graph import given_graph
from mirviz.mir.three_address.printer import shown_sentence
from mirviz.passes import run_function
from mirviz.passes.edit import Refusal
from mirviz.regalloc.color.coloring_game import ColoringGame, IllegalMove, Phase
from mirviz.regalloc.color.state import CopyState
from mirviz.timeline.decisions import Decisions
from mirviz.timeline.notes import Note, NoteKind
from mirviz.timeline.step import Step
from mirviz.view.chosen_decision import mentions, selection_of_value
from mirviz.view.viewpoint import Selection
from mirviz.wording import counted

#: The game is played on the window's thread, and nobody colours more by hand.
MOST_VALUES, MOST_INSTRUCTIONS = 60, 300


class GameMove(NamedTuple):
    text: str
    play: Callable[[ColoringGame], None]


class GameSession(QObject):
    changed = Signal()

    def __init__(self, session: Session, index: int) -> None:
        """Start a game in place of the `color` step at `index`. Raises `MirvizError` if it cannot be played."""
        assert session.request
        given = session.steps[index - 1].function
        values = graph.nodes if (graph := given_graph(given)) else mentions(given)
        if len(values) > MOST_VALUES or sum(len(block.ids) for block in given.blocks) > MOST_INSTRUCTIONS:
            limit = f"{MOST_VALUES} values and {MOST_INSTRUCTIONS} instructions"
            raise MirvizError(f"{given.name} is too large to colour by hand; choose a function of at most {limit}")
        try:
            self.game = ColoringGame(given, session.request.options.settings)
        except Refusal as refusal:
            raise MirvizError(f"{given.name} cannot be coloured: {refusal}") from refusal
        super().__init__(session)
        self._session, self.index, self._allocator_step = session, index, session.steps[index]
        #: The answer to the last thing that the student did, and which kind it is: `move`, `refusal` or `hint`.
        self.feedback, self.kind = "", "move"
        self._show()

    @property
    def prompt(self) -> str:
        if self.game.phase is Phase.SIMPLIFY:
            return "Empty the graph: push a node by clicking it, or merge the two sides of a copy."
        if self.game.phase is Phase.SELECT:
            return self._shown(f"{self.game.top} is on top of the stack. Give it a register, or spill it.")
        score = self.game.score()
        if self._session.hides_solution:
            return f"Finished.\nYou: {score.student.text_with_cost}"
        lead = round(score.allocator.cost - score.student.cost, 6)
        verdict = "You beat the allocator." if lead > 0 else "The allocator did better." if lead else "A draw."
        return f"{verdict}\nYou: {score.student.text_with_cost}\ncolor: {score.allocator.text_with_cost}"

    @property
    def moves(self) -> list[GameMove]:
        """The moves on offer. Illegal ones are included, since their refusal explains the rule."""
        return [move._replace(text=self._shown(move.text)) for move in self._moves()]

    def _shown(self, text: str) -> str:
        return shown_sentence(text, self._allocator_step.function)

    def _moves(self) -> list[GameMove]:
        state, top = self.game.state, self.game.top
        if self.game.phase is Phase.OVER:
            return []
        if top:
            return [*map(_assign_move, state.allowed[top]), GameMove("spill", ColoringGame.spill)]
        copies = (copy for copy in state.copies if state.copy_state(copy) is CopyState.OPEN)
        pairs = dict.fromkeys(tuple(sorted(map(state.node_of, copy[:2]))) for copy in copies)
        pushes = [push_move(node) for node in state.nodes if state.in_graph(node)]
        return pushes + [_merge_move(*pair) for pair in pairs if any(map(state.in_graph, pair))]

    def play(self, move: Callable[[ColoringGame], None]) -> None:
        known = len(self.game.decisions)
        try:
            move(self.game)
        except IllegalMove as illegal:
            self._give_feedback(f"✕ {illegal}", "refusal")
            return
        made = self.game.decisions[known:]
        self.feedback, self.kind = ". ".join(decision.text for decision in made[-3:]), "move"
        if not made:
            self.feedback = f"Taken back. {counted(len(self.game.decisions) - 1, 'decision')} so far."
        self._show()

    def hint(self) -> None:
        try:
            self._give_feedback(f"Hint: {self.game.hint().text}", "hint")
        except IllegalMove as illegal:
            self._give_feedback(f"✕ {illegal}", "refusal")

    def resume(self) -> None:
        """Show the game's position, not the finished step, when the user comes back from another step."""
        viewpoint = self._session.viewpoint
        if viewpoint and viewpoint.index == self.index and viewpoint.decision is None and not self.game.outcome:
            self._session.set_state(decision=len(viewpoint.step.decisions) - 1)

    def restore_allocator_step(self) -> None:
        self._put(self._allocator_step, None)

    def _give_feedback(self, text: str, kind: str) -> None:
        self.feedback, self.kind = self._shown(text), kind
        self.changed.emit()

    def _show(self) -> None:
        game, session = self.game, self._session
        note = Note("These are your moves, not the allocator's.", NoteKind.OWN_MOVES)
        if game.outcome:
            outcome = replace(game.outcome, notes=(note,))
            step = run_function("color", lambda _: outcome, session.steps[self.index - 1].function)
        else:
            # The allocator's own result stands behind an unfinished game, for the steps that follow.
            step = replace(self._allocator_step, decisions=game.decisions, notes=(note,))
        if session.hides_solution:
            step = replace(step, decisions=_without_spill_tables(step.decisions))
        session.go_to(self.index)
        self._put(step, len(step.decisions) - 1)
        assert session.viewpoint
        session.select(selection_of_value(game.top, session.viewpoint) if game.top else Selection())
        self.changed.emit()

    def _put(self, step: Step, decision: int | None) -> None:
        session = self._session
        assert session.viewpoint
        steps = (*session.steps[: self.index], step, *session.steps[self.index + 1 :])
        session.update(steps=steps, state=replace(session.viewpoint.state, decision=decision))
        session.steps_changed.emit()


def _without_spill_tables(decisions: Decisions) -> Decisions:
    """Return the decisions without the tables that show which spill would have been the best."""
    rounds = decisions.rounds
    return Decisions([replace(r, decisions=[each._replace(candidates=()) for each in r.decisions]) for r in rounds])


def push_move(node: str) -> GameMove:
    return GameMove(f"push {node}", lambda game: game.push(node))


def _merge_move(one: str, other: str) -> GameMove:
    return GameMove(f"merge {one} {other}", lambda game: game.merge(one, other))


def _assign_move(register: str) -> GameMove:
    return GameMove(register, lambda game: game.assign(register))
