"""The action that asks for two runs and opens them side by side."""

from dataclasses import replace

from mirviz.app.features.module_table.actions import ModuleTable
from mirviz.app.features.opening.files import with_saved_tools
from mirviz.app.features.pipeline.dialogs import CompareDialog
from mirviz.app.shell.actions import Action
from mirviz.app.shell.window import Window
from mirviz.project.comparison import run_titles
from mirviz.project.opening import Request
from mirviz.sources import Options


def install(window: Window) -> None:
    session = window.session
    table = window.findChild(ModuleTable)

    def compare(a: Request, b: Request) -> None:
        from mirviz.app.features.comparing.window import SideBySide  # imported late, to start the window sooner

        if table and table.is_shown:  # the function behind the table is not one that the user chose
            a, b = replace(a, function=None), replace(b, function=None)
        SideBySide(window, a, b, run_titles(a, b)).show()

    def ask() -> None:
        options = session.request.options if session.request else with_saved_tools(window, Options())
        CompareDialog(window, session.request, session.opening, options, compare).open()

    window.commands.add(Action("Pipeline", "Compare two runs…", "Ctrl+K", ask))
