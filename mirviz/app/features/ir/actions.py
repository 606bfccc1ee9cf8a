"""Add the IR panel, and the switch that makes the back end's IR passes steps."""

from dataclasses import replace
from functools import partial

from mirviz.app.features.ir.panel import IrPanel
from mirviz.app.shell.actions import Action
from mirviz.app.shell.window import Window
from mirviz.sources import Language

_PANEL = "IR"


def install(window: Window) -> None:
    session = window.session

    def offer_panel() -> None:
        if viewpoint := session.viewpoint:
            window.offer_panel(_PANEL, bool(viewpoint.source.ir.text))

    def is_on() -> bool:
        return bool(session.request and session.request.options.ir)

    def applies() -> bool:
        opened = session.opening
        return is_on() or bool(opened and opened.language is not Language.MIR and opened.passes is None)

    def toggle() -> None:
        assert session.request
        session.rerun(options=replace(session.request.options, ir=not is_on()))

    window.commands.add(Action("Pipeline", "IR passes as steps", "Ctrl+Shift+I", toggle, is_on, applies))
    window.add_panel(_PANEL, "right", partial(IrPanel, session), "Alt+L", offered=False)
    session.opened.connect(offer_panel)
