"""The actions that step through an allocator's decisions and start the colouring game."""

from collections.abc import Callable
from functools import partial

from mirviz.app.features.allocator.coloring_game import GameSession
from mirviz.app.features.allocator.decision_stepper import DecisionStepper
from mirviz.app.features.allocator.panel import InterferencePanel
from mirviz.app.features.allocator.sections import PANEL, describe_reasons, may_be_counted
from mirviz.app.features.inspector.selection import describe_instruction
from mirviz.app.shell.actions import Action
from mirviz.app.shell.window import Window
from mirviz.app.widgets.inspector import for_machine_code
from mirviz.timeline.allocation_counts import is_allocated

YOUR_TURN, TAKE_BACK = "Your turn", "Take back a move"
HINTS = ("Hint", "Follow the hint")


def install(window: Window) -> None:
    stepper = DecisionStepper(window)

    def game_action(text: str, key: str, run: Callable[[GameSession], None]) -> Action:
        return Action(
            "Go",
            text,
            key,
            lambda: run(stepper.game_session) if stepper.game_session else None,
            enabled=lambda: bool(stepper.game_session),
        )

    def load_reasons() -> None:
        viewpoint = window.session.viewpoint
        if viewpoint and viewpoint.step.origin and may_be_counted(viewpoint) and is_allocated(viewpoint.step):
            stepper.loader.request()

    window.commands.add(
        Action("Go", "Next decision", ".", lambda: stepper.with_decisions(stepper.step_by, 1)),
        Action("Go", "Previous decision", ",", lambda: stepper.with_decisions(stepper.step_by, -1)),
        Action("Go", "Next spill or round", ">", lambda: stepper.with_decisions(stepper.jump, 1)),
        Action("Go", "Previous spill or round", "<", lambda: stepper.with_decisions(stepper.jump, -1)),
    )
    window.commands.add(
        Action("Go", YOUR_TURN, "Q", stepper.toggle_game, lambda: bool(stepper.game_session)),
        game_action(HINTS[0], "Shift+Q", lambda session: session.hint()),
        game_action(HINTS[1], "Alt+Q", lambda session: session.play(lambda game: game.follow_hint())),
        game_action(TAKE_BACK, "Backspace", lambda session: session.play(lambda game: game.undo())),
    )
    window.add_panel(PANEL, "right", lambda: InterferencePanel(window, stepper), "Alt+5")
    window.session.changed.connect(load_reasons)
    stepper.loader.changed.connect(window.session.changed)
    place = window.inspector_sections.index(describe_instruction) + 1
    window.inspector_sections.insert(place, for_machine_code(partial(describe_reasons, window, stepper.loader)))
