"""The actions that change the number of registers, the allocator and the code."""

from itertools import pairwise
from typing import Any

from mirviz.app.features.what_if.allocator_settings import AllocatorSettings
from mirviz.app.features.what_if.editor_panel import EditorPanel
from mirviz.app.features.what_if.jobs import hoisting_figures, register_rich_requests
from mirviz.app.features.what_if.panel import WhatIfPanel
from mirviz.app.features.what_if.register_limit import RegisterLimitControl
from mirviz.app.session import TimelineChange
from mirviz.app.shell.actions import Action
from mirviz.app.shell.window import Window
from mirviz.errors import MirvizError
from mirviz.files import SAMPLES
from mirviz.project.opening import Request
from mirviz.sources import Input, Language
from mirviz.timeline.step_names import LAST

PANEL, EDITOR = "What if", "Editor"


def install(window: Window) -> None:
    session, settings = window.session, AllocatorSettings(window)

    def change_registers(by: int) -> None:
        settings.set_registers(settings.limit + by)
        if not settings.why_unavailable:
            window.tell("All registers." if settings.means_all(settings.limit) else f"K = {settings.limit}.")

    def swap_allocator() -> None:
        following = dict(pairwise(settings.choices))
        settings.set_allocator(following.get(settings.allocator or "", settings.choices[0]))

    def compare_rich() -> None:
        from mirviz.app.features.comparing.window import SideBySide  # imported late, to start the window sooner

        if settings.why_unavailable or not session.request:
            window.tell(settings.why_unavailable)
            return
        titles = ("Not register-rich", "Register-rich: addresses are hoisted too, and past calls")
        SideBySide(window, *register_rich_requests(session.request, settings.passes), titles, hoisting_figures).show()

    def new_exercise() -> None:
        session.open(Request(Input("exercise.tac", (SAMPLES / "exercise.tac").read_bytes()), step=LAST))
        window.show_panel(EDITOR)

    def save_text() -> None:
        shown: Any = window.show_panel(EDITOR)
        shown.save_as()

    def offer_editor(error: MirvizError) -> None:
        asked, shown = session.attempted, session.request and session.request.input
        if (
            error.line
            and asked
            and asked.input != shown
            and asked.input.path
            and asked.input.path.suffix in (".mir", ".tac")
        ):
            window.tell("Ctrl+T shows the error in the editor.")

    def close_empty_editor() -> None:
        """Give the editor's room back when an input that it cannot edit is opened."""
        area, opening = window.dock_area, session.opening
        is_new = opening and opening.language is not Language.MIR and session.change is TimelineChange.INPUT
        if is_new and area.docks[EDITOR] in area.open_docks:
            window.layouts.replace_with_usual(EDITOR)

    session.opened.connect(close_empty_editor)
    session.failed.connect(offer_editor)
    window.commands.add(
        Action("File", "New exercise", "Ctrl+N", new_exercise),
        Action("File", "Save the edited MIR as…", "Alt+S", save_text, may_reveal=True),
        Action("Pipeline", "One register fewer", "J", lambda: change_registers(-1)),
        Action("Pipeline", "One register more", "Shift+J", lambda: change_registers(1)),
        Action("Pipeline", "Allocate with the next allocator", "F4", swap_allocator),
        Action("Pipeline", "Compare with a register-rich target", "F6", compare_rich),
    )
    window.status.insertPermanentWidget(0, RegisterLimitControl(window, settings))
    window.add_panel(PANEL, "bottom", lambda: WhatIfPanel(window, settings), "Alt+W")
    window.add_panel(EDITOR, "left-middle", lambda: EditorPanel(window), "Ctrl+T", size=430)
