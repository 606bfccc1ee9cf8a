"""Add the Test panel, the line that offers a test's RUN: lines, and their actions."""

from mirviz.app.features.lit_test.panel import LitPanel
from mirviz.app.features.lit_test.results import PANEL, LitResults
from mirviz.app.features.lit_test.run_line_offer import RunLineOffer
from mirviz.app.shell.actions import Action
from mirviz.app.shell.window import Window

_HEIGHT = 290


def install(window: Window) -> None:
    results = LitResults(window)
    offer = RunLineOffer(window, results)
    window.add_bar(offer)

    window.commands.add(
        Action("Pipeline", "Run the test's own pipeline", "Ctrl+Shift+R", offer.follow, enabled=offer.is_possible),
        Action("Pipeline", "Run the test through FileCheck", "Ctrl+Shift+T", results.run, enabled=results.can_run),
    )
    window.add_panel(PANEL, "bottom", lambda: LitPanel(window.session, results), "Alt+T", offered=False, size=_HEIGHT)
