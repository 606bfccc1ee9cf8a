"""Add the text panels and their actions to the window."""

from functools import partial

from mirviz.app.features.text.assembly_panel import AssemblyPanel
from mirviz.app.features.text.diff_panel import TextDiffPanel
from mirviz.app.features.text.source_panel import SourcePanel
from mirviz.app.shell.actions import Action
from mirviz.app.shell.window import Window
from mirviz.timeline.step_names import step_label


def install(window: Window) -> None:
    session = window.session

    def compare_with(this_step: bool) -> None:
        if viewpoint := session.viewpoint:
            session.set_state(diff_base=step_label(viewpoint.steps, viewpoint.index) if this_step else None)
            window.show_panel("Text diff")

    def offer_panels() -> None:
        """Offer the panels that apply. This waits for all steps, or a panel would close with each function."""
        if viewpoint := session.viewpoint:
            window.offer_panel("Assembly", bool(viewpoint.steps[-1].assembly))
            window.offer_panel("Source", bool(viewpoint.source.files))

    window.commands.add(
        Action("Pipeline", "Diff against this step", "D", partial(compare_with, True)),
        Action("Pipeline", "Diff against the step before", "Shift+D", partial(compare_with, False)),
    )
    window.add_panel("Text diff", "bottom", partial(TextDiffPanel, session), "Alt+2", size=280)
    window.add_panel("Assembly", "right", partial(AssemblyPanel, session), "Alt+8", offered=False)
    window.add_panel("Source", "right", partial(SourcePanel, session), "Alt+9", offered=False)
    session.completed.connect(offer_panels)
