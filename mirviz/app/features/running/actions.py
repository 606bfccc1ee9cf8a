"""Add the Run panel, and the actions that start a run and step through it."""

from functools import partial

from mirviz.app.features.running.panel import RunPanel
from mirviz.app.features.running.runner import BackgroundRunner
from mirviz.app.shell.actions import Action
from mirviz.app.shell.window import Window


def install(window: Window) -> None:
    session, runner = window.session, BackgroundRunner(window.session)

    def ask_for_arguments() -> None:
        panel = window.show_panel("Run")
        assert isinstance(panel, RunPanel)
        panel.args.setFocus()
        panel.args.selectAll()

    def has_run() -> bool:
        return bool(session.viewpoint and session.viewpoint.trace and session.viewpoint.trace.instructions)

    window.add_panel("Run", "bottom", lambda: RunPanel(session, runner), "Alt+X")
    window.commands.add(
        Action(
            "Go",
            "Run this step…",
            "Shift+X",
            ask_for_arguments,
            enabled=lambda: bool(session.viewpoint),
            may_reveal=True,
        ),
        Action("Go", "Next instruction of the run", "Ctrl+Down", partial(runner.step_by, 1), enabled=has_run),
        Action("Go", "Previous instruction of the run", "Ctrl+Up", partial(runner.step_by, -1), enabled=has_run),
    )
