"""Move among a step's decisions, and start and stop the colouring game."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QTimer

from mirviz.app.features.allocator.coloring_game import GameSession, push_move
from mirviz.app.features.allocator.greedy_loader import GreedyLoader
from mirviz.app.features.allocator.sections import PANEL
from mirviz.app.shell.layouts import PRESENT
from mirviz.app.shell.window import Window
from mirviz.draw.overlays.decision import place_of_decision
from mirviz.errors import MirvizError
from mirviz.regalloc.color.coloring_game import Phase
from mirviz.timeline.decisions import Decisions
from mirviz.view.chosen_decision import filled_table, next_with_decisions
from mirviz.view.viewpoint import Selection, Viewpoint


class DecisionStepper:
    """Steps through a pass's decisions. The finished step comes after the last and before the first."""

    def __init__(self, window: Window) -> None:
        self._window, self._session = window, window.session
        self.game_session: GameSession | None = None
        self.loader = GreedyLoader.of(self._session)
        self._followed: object = None
        self._session.opened.connect(self._drop_game)
        self._session.changed.connect(self._follow)
        window.cfg.take_node_click = self.push_clicked
        window.layouts.changed.connect(lambda: QTimer.singleShot(0, window, self._follow_again))

    @property
    def game_in_view(self) -> GameSession | None:
        viewpoint = self._session.viewpoint
        return (
            self.game_session
            if self.game_session and viewpoint and viewpoint.index == self.game_session.index
            else None
        )

    def choose(self, index: int) -> None:
        if viewpoint := self._session.viewpoint:
            wanted = index if 0 <= index < len(viewpoint.step.decisions) else None
            if wanted != viewpoint.decision:
                self._session.set_state(decision=wanted)

    def with_decisions(self, move: Callable[[int], None], distance: int) -> None:
        """Move at once or, where greedy's decisions have to be fetched first, when they have come."""
        if any(step.decisions for step in self._session.steps) or not self.loader.may_find_some:
            move(distance)
        else:
            self._window.show_panel(PANEL)
            self.loader.request(partial(move, distance))

    def step_by(self, distance: int) -> None:
        if found := self._enter():
            decisions, index = found
            self.choose(max(index + distance, 0) if index is not None else 0 if distance > 0 else len(decisions) - 1)

    def jump(self, distance: int) -> None:
        """Go to the next or previous decision that starts a round or spills a value."""
        if found := self._enter():
            decisions, index = found
            last = len(decisions) - 1
            if distance > 0:
                ahead = range(0 if index is None else index + 1, last + 1)
            else:
                ahead = range(last if index is None else index - 1, -1, -1)
            marks = (row for row in ahead if row in decisions.starts or decisions[row].unassigned)
            self.choose(next(marks, last if distance > 0 else 0))

    def toggle_game(self) -> None:
        if game_session := self.game_session:
            self._drop_game()
            game_session.restore_allocator_step()
            return
        steps = self._session.steps
        index = next((index for index, step in enumerate(steps) if step.name == "color" and not step.origin), None)
        if index is None or self._session.is_loading:
            self._window.tell("Your turn takes the place of the color pass. F4 allocates with it.")
            return
        try:
            self.game_session = GameSession(self._session, index)
        except MirvizError as error:
            self._window.report(error)
            return
        panel: Any = self._window.show_panel(PANEL)
        self.game_session.changed.connect(panel.invalidate)
        panel.refresh(self._session.viewpoint)
        panel.controls.moves.setFocus()
        self._window.commands.refresh(self._session.theme)

    def push_clicked(self, subject: object) -> bool:
        """Push a node that was clicked while the game's graph is being emptied. Return whether that was a move."""
        game_session, value = self.game_in_view, subject.value if isinstance(subject, Selection) else None
        if not (game_session and value and game_session.game.phase is Phase.SIMPLIFY):
            return False
        game_session.play(push_move(value).play)
        return True

    def _enter(self) -> tuple[Decisions, int | None] | None:
        session, window = self._session, self._window
        if not (window.cfg.shows_bare_graph and window.layouts.current == PRESENT):  # the panel would add nothing
            window.show_panel(PANEL)
        if session.viewpoint and not session.viewpoint.step.decisions:
            index = next_with_decisions(session.viewpoint)
            session.go_to(session.viewpoint.index if index is None else index)
        if session.viewpoint and session.viewpoint.step.decisions:
            return session.viewpoint.step.decisions, session.viewpoint.decision
        if not self.loader.error:  # the panel shows that
            self._window.tell("No step here has decisions: F4 runs an allocator, and the Pipeline menu has others.")
        return None

    def _drop_game(self) -> None:
        if self.game_session:
            self.game_session.deleteLater()
        self.game_session = None

    def _follow_again(self) -> None:
        """Bring the decision back into view once the panels of another layout have their sizes."""
        if (viewpoint := self._session.viewpoint) and viewpoint.decision is not None and not viewpoint.selection:
            self._followed = None
            self._follow()

    def _follow(self) -> None:
        """Scroll the CFG to the instruction or block that the chosen decision is about."""
        if self.game_session:
            self.game_session.resume()
        viewpoint, cfg = self._session.viewpoint, self._window.cfg
        if viewpoint and cfg.code_picture and self._followed != (now := (id(viewpoint.step), viewpoint.decision)):
            self._followed = now
            if (subject := _subject_of_decision(viewpoint)) and (rect := cfg.code_picture.locate(subject)):
                cfg.canvas.reveal(rect, 0.5)


def _subject_of_decision(viewpoint: Viewpoint) -> Selection:
    if site := place_of_decision(viewpoint):
        return Selection(instruction=site.id)
    table, function = filled_table(viewpoint), viewpoint.function
    subjects = table.decision.subjects if table and table.decision else ()
    lines = [Selection(instruction=each) for each in subjects if function.find(each)]
    return [*lines, *(Selection(block=each) for each in subjects), Selection()][0]
