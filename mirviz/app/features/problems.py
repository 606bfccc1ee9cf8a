"""From a failing compile to the instruction at fault, and from there to a small test."""

from collections.abc import Iterator

from PySide6.QtWidgets import QWidget

from mirviz.app.actions import Action
from mirviz.app.inquiry import PANEL, Inquiry
from mirviz.app.panels.inspector import Line, Link, Section, site_line
from mirviz.app.window import Window
from mirviz.draw.overlays.problems import site_at
from mirviz.draw.viewpoint import Selection, Viewpoint


def describe_problems(viewpoint: Viewpoint) -> Iterator[Section]:
    site, function = viewpoint.site, viewpoint.function
    lines: list[Line] = []
    for problem in viewpoint.step.problems:
        if problem.at == (site.at if site else None) and viewpoint.decision is None:
            lines.append(("LLVM: " * problem.from_llvm + problem.message,))
            if culprit := site_at(function, problem.culprit):
                lines.append(site_line(function, culprit))
            if blocks := [function.by_number[number] for number in problem.path if number in function.by_number]:
                lines.append(("Path", *(part for b in blocks[:60] for part in (" ", Link(b.name, Selection(b.id))))))
    if lines:
        yield Section("Problem", lines)


def install(window: Window) -> None:
    session, inquiry = window.session, Inquiry(window)

    def save() -> None:
        from mirviz.app.small_tests import save_reproducer

        save_reproducer(window)

    def reduce() -> None:
        from mirviz.app.small_tests import reduce_input

        reduce_input(window)

    def make() -> QWidget:
        from mirviz.app.panels.problems import ProblemsPanel

        buttons = {"Check all functions": inquiry.check_all, "Save reproducer…": save, "Reduce…": reduce}
        return ProblemsPanel(session, inquiry, buttons)

    def is_open() -> bool:
        return session.viewpoint is not None

    window.add_panel(PANEL, "bottom", make, "Alt+7")
    window.commands.add(
        Action("Go", "Next problem", "F8", lambda: inquiry.visit(1), enabled=is_open),
        Action("Go", "Previous problem", "Shift+F8", lambda: inquiry.visit(-1), enabled=is_open),
        Action("Pipeline", "Check all functions", "Ctrl+F8", inquiry.check_all, enabled=is_open),
        Action("Pipeline", "Save a reproducer of this step…", "F9", save, enabled=is_open),
        Action("Pipeline", "Reduce the input…", "Shift+F9", reduce, enabled=is_open),
    )
    window.inspector_sections.insert(0, describe_problems)
