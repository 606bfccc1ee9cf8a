"""Add the Problems panel, its actions, and the inspector's section on a problem."""

from collections.abc import Iterator

from PySide6.QtWidgets import QWidget

from mirviz.app.features.problems.background_check import PANEL, BackgroundCheck
from mirviz.app.features.problems.panel import ProblemsPanel
from mirviz.app.features.problems.user_test import UserTestSearch
from mirviz.app.shell.actions import Action
from mirviz.app.shell.window import Window
from mirviz.app.widgets.inspector import InspectorLink, InspectorSection, Line, site_line
from mirviz.draw.overlays.problems import site_at
from mirviz.view.viewpoint import Selection, Viewpoint


def describe_problems(viewpoint: Viewpoint) -> Iterator[InspectorSection]:
    site, function = viewpoint.site, viewpoint.function
    lines: list[Line] = []
    for problem in viewpoint.step.problems:
        if problem.at == (site.at if site else None) and viewpoint.decision is None:
            lines.append(("LLVM: " * problem.from_llvm + problem.message,))
            if culprit := site_at(function, problem.culprit):
                lines.append(site_line(function, culprit))
            if blocks := [function.by_number[number] for number in problem.path if number in function.by_number]:
                lines.append(
                    ("Path", *(part for b in blocks[:60] for part in (" ", InspectorLink(b.name, Selection(b.id)))))
                )
    if lines:
        yield InspectorSection("Problem", lines)


def install(window: Window) -> None:
    session, checker = window.session, BackgroundCheck(window)
    user_test = UserTestSearch(window, checker)

    def save() -> None:
        from mirviz.app.features.problems.test_cases import save_reproducer  # imported late, to start the window sooner

        save_reproducer(window, user_test.command)

    def reduce() -> None:
        from mirviz.app.features.problems.test_cases import reduce_input

        reduce_input(window, user_test.command)

    def make() -> QWidget:
        buttons = {
            "Check all functions": checker.check_all,
            "Your test…": user_test.ask,
            "Save reproducer…": save,
            "Reduce…": reduce,
        }
        return ProblemsPanel(session, checker, buttons)

    def is_open() -> bool:
        return session.viewpoint is not None

    window.add_panel(PANEL, "bottom", make, "Alt+7")
    window.commands.add(
        Action("Go", "Next problem", "F8", lambda: checker.visit(1), enabled=is_open, may_reveal=True),
        Action("Go", "Previous problem", "Shift+F8", lambda: checker.visit(-1), enabled=is_open, may_reveal=True),
        Action("Pipeline", "Check all functions", "Ctrl+F8", checker.check_all, enabled=is_open),
        Action(
            "Pipeline",
            "Run the code when checking",
            "Ctrl+Shift+F8",
            checker.toggle_running,
            checked=lambda: checker.runs_code,
        ),
        Action("Pipeline", "Check with your test…", "Ctrl+F9", user_test.ask, enabled=is_open),
        Action("Pipeline", "Save a reproducer of this step…", "F9", save, enabled=is_open),
        Action("Pipeline", "Reduce the input…", "Shift+F9", reduce, enabled=is_open),
    )
    window.inspector_sections.insert(0, describe_problems)
