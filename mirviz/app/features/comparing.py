"""Compare two runs, side by side in a window of their own."""

from mirviz.app.actions import Action
from mirviz.app.features.files import own_tools
from mirviz.app.opening import Request
from mirviz.app.window import Window
from mirviz.sources import Options


def install(window: Window) -> None:
    session = window.session

    def compare(a: Request, b: Request) -> None:
        from mirviz.app.run_dialogs import titles
        from mirviz.app.side_by_side import SideBySide

        SideBySide(window, a, b, titles(a, b)).show()

    def ask() -> None:
        from mirviz.app.run_dialogs import CompareDialog

        options = session.request.options if session.request else own_tools(window, Options())
        CompareDialog(window, session.request, session.opening, options, compare).open()

    window.commands.add(Action("Pipeline", "Compare two runs…", "Ctrl+K", ask))
