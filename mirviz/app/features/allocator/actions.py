"""The actions that step through an allocator's decisions and start the colouring game."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import QWidget

from mirviz.app.background.background_thread import BackgroundTask, is_very_large
from mirviz.app.features.allocator.greedy_loader import GreedyLoader
from mirviz.app.features.allocator.sections import PANEL, describe_reasons, may_be_counted
from mirviz.app.features.inspector.selection import describe_instruction
from mirviz.app.shell.actions import Action
from mirviz.app.shell.window import Window
from mirviz.draw.overlays.decision import place_of_decision
from mirviz.errors import MirvizError
from mirviz.timeline.allocation_counts import is_allocated
from mirviz.timeline.decisions import Decisions
from mirviz.view.viewpoint import Selection

if TYPE_CHECKING:
    from mirviz.app.features.allocator.coloring_game import GameSession

_SLOW_TO_IMPORT = (
    "mirviz.regalloc.color.coloring_game",
    "mirviz.app.features.what_if.jobs",
    "mirviz.draw.views.interference",
)
YOUR_TURN = "Your turn"


class DecisionStepper:
    """The finished step stands after the last decision, and before the first."""

    def __init__(self, window: Window) -> None:
        self._window, self._session = window, window.session
        self.turn: GameSession | None = None
        self.loader = GreedyLoader.of(self._session)
        self._followed: object = None
        self._session.opened.connect(self._drop_turn)
        self._session.changed.connect(self._follow)

    @property
    def turn_in_view(self) -> "GameSession | None":
        viewpoint = self._session.viewpoint
        return self.turn if self.turn and viewpoint and viewpoint.index == self.turn.index else None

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
        """To the next or the last start of a round, or decision that a value goes to memory."""
        if found := self._enter():
            decisions, index = found
            last = len(decisions) - 1
            if distance > 0:
                ahead = range(0 if index is None else index + 1, last + 1)
            else:
                ahead = range(last if index is None else index - 1, -1, -1)
            marks = (row for row in ahead if row in decisions.starts or decisions[row].unassigned)
            self.choose(next(marks, last if distance > 0 else 0))

    def toggle_turn(self) -> None:
        from mirviz.app.features.allocator.coloring_game import GameSession

        if turn := self.turn:
            self._drop_turn()
            turn.give_back()
            return
        steps = self._session.steps
        index = next((index for index, step in enumerate(steps) if step.name == "color" and not step.origin), None)
        if index is None or self._session.is_loading:
            self._window.tell("Your turn takes the place of the color pass. F4 allocates with it.")
            return
        try:
            self.turn = GameSession(self._session, index)
        except MirvizError as error:
            self._window.report(error)
            return
        panel: Any = self._window.show_panel(PANEL)
        self.turn.changed.connect(panel.invalidate)
        panel.refresh(self._session.viewpoint)
        panel.controls.moves.setFocus()
        self._window.commands.refresh(self._session.theme)

    def _enter(self) -> tuple[Decisions, int | None] | None:
        session = self._session
        self._window.show_panel(PANEL)
        if session.viewpoint and not session.viewpoint.step.decisions:
            session.go_to(next((i for i, step in enumerate(session.steps) if step.decisions), session.viewpoint.index))
        if session.viewpoint and session.viewpoint.step.decisions:
            return session.viewpoint.step.decisions, session.viewpoint.decision
        if not self.loader.error:  # the panel shows that
            self._window.tell("No step here has decisions: color, linear-scan and greedy have them. F4 runs one.")
        return None

    def _drop_turn(self) -> None:
        if self.turn:
            self.turn.deleteLater()
        self.turn = None

    def _follow(self) -> None:
        """The code scrolls to what a decision is about."""
        if self.turn:
            self.turn.resume()
        viewpoint, cfg = self._session.viewpoint, self._window.cfg
        if viewpoint and cfg.code_picture and self._followed != (now := (id(viewpoint.step), viewpoint.decision)):
            self._followed = now
            if (site := place_of_decision(viewpoint)) and (
                rect := cfg.code_picture.locate(Selection(instruction=site.id))
            ):
                cfg.canvas.reveal(rect, 0.5)


def install(window: Window) -> None:
    inside = DecisionStepper(window)

    def panel() -> QWidget:
        from mirviz.app.features.allocator.panel import InterferencePanel

        return InterferencePanel(window, inside)

    def in_turn(text: str, key: str, run: Callable[["GameSession"], None]) -> Action:
        return Action(
            "Go", text, key, lambda: run(inside.turn) if inside.turn else None, enabled=lambda: bool(inside.turn)
        )

    def load_ahead() -> None:
        """An import is slow while the other thread is at work, as it is on a very large function."""
        if (viewpoint := window.session.viewpoint) and is_very_large(viewpoint.function):
            importer.ask(viewpoint.function, lambda: list(map(import_module, _SLOW_TO_IMPORT)), lambda _: None)

    def load_reasons() -> None:
        viewpoint = window.session.viewpoint
        if viewpoint and viewpoint.step.origin and may_be_counted(viewpoint) and is_allocated(viewpoint.step):
            inside.loader.request()

    importer = BackgroundTask(window)
    window.commands.add(
        Action("Go", "Next decision", ".", lambda: inside.with_decisions(inside.step_by, 1)),
        Action("Go", "Previous decision", ",", lambda: inside.with_decisions(inside.step_by, -1)),
        Action("Go", "Next spill or round", ">", lambda: inside.with_decisions(inside.jump, 1)),
        Action("Go", "Previous spill or round", "<", lambda: inside.with_decisions(inside.jump, -1)),
    )
    window.commands.add(
        Action("Go", YOUR_TURN, "Q", inside.toggle_turn, lambda: bool(inside.turn)),
        in_turn("Hint", "Shift+Q", lambda turn: turn.hint()),
        in_turn("Follow the hint", "Alt+Q", lambda turn: turn.play(lambda game: game.follow_hint())),
        in_turn("Take back a move", "Backspace", lambda turn: turn.play(lambda game: game.undo())),
    )
    window.add_panel(PANEL, "bottom", panel, "Alt+5")
    window.session.completed.connect(load_ahead)
    window.session.changed.connect(load_reasons)
    inside.loader.changed.connect(window.session.changed)
    place = window.inspector_sections.index(describe_instruction) + 1
    window.inspector_sections.insert(place, partial(describe_reasons, window, inside.loader))
