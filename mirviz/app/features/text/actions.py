"""Add the text panels and their actions to the window."""

from functools import partial
from pkgutil import resolve_name

from PySide6.QtWidgets import QWidget

from mirviz.app.shell.actions import Action
from mirviz.app.shell.window import Window
from mirviz.timeline.step_names import step_label


def install(window: Window) -> None:
    session = window.session

    def make(code: str) -> QWidget:
        panel: QWidget = resolve_name(f"mirviz.app.features.text.{code}")(session)
        return panel

    def compare_with(this_step: bool) -> None:
        if viewpoint := session.viewpoint:
            session.set_state(diff_base=step_label(viewpoint.steps, viewpoint.index) if this_step else None)
            window.show_panel("Text diff")

    def show_tabs() -> None:
        """Not before all steps have come, or the tab in use would go and come back with each function."""
        if viewpoint := session.viewpoint:
            window.set_panel_shown("Assembly", bool(viewpoint.steps[-1].assembly))
            window.set_panel_shown("Source", bool(viewpoint.source.files))

    window.commands.add(
        Action("Pipeline", "Diff against this step", "D", partial(compare_with, True)),
        Action("Pipeline", "Diff against the step before", "Shift+D", partial(compare_with, False)),
    )
    window.add_panel("Text diff", "bottom", partial(make, "diff_panel:TextDiffPanel"), "Alt+2")
    window.add_panel("Assembly", "bottom", partial(make, "assembly_panel:AssemblyPanel"), "Alt+8", shown=False)
    window.add_panel("Source", "bottom", partial(make, "source_panel:SourcePanel"), "Alt+9", shown=False)
    session.completed.connect(show_tabs)
