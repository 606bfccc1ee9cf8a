"""Reaching definitions in the inspector, and pinning an instruction to ask about two places at once."""

from collections.abc import Iterator

from mirviz.app.features.inspector.selection import describe_value
from mirviz.app.features.reaching_defs.sections import reaching_sections
from mirviz.app.shell.actions import Action
from mirviz.app.shell.window import Window
from mirviz.app.widgets.inspector import InspectorSection, for_machine_code
from mirviz.draw.overlays.reaching import pinned_site
from mirviz.mir import Site
from mirviz.view.viewpoint import Viewpoint


def install(window: Window) -> None:
    session = window.session

    def pin(site: Site | None) -> None:
        if viewpoint := session.viewpoint:
            overlays = viewpoint.overlays | {"reaching-defs"} if site else viewpoint.overlays
            session.update(state=viewpoint.with_state(pinned=site and site.id).state, overlays=overlays)
            window.tell(f"Pinned {site.at}. Choose where it should go." if site else "No instruction is pinned.")

    def pin_chosen() -> None:
        """Pin the selected instruction, or unpin if it is the pinned one or nothing is selected."""
        if viewpoint := session.viewpoint:
            pin(None if viewpoint.site == pinned_site(viewpoint) else viewpoint.site)

    def describe(viewpoint: Viewpoint) -> Iterator[InspectorSection]:
        if viewpoint.block:
            yield from reaching_sections(viewpoint, pin)

    window.commands.add(
        Action("Edit", "Pin the instruction, to ask where it can move", "Shift+M", pin_chosen, may_reveal=True)
    )
    # Above the lists of a value's defs and uses, which can be long.
    window.inspector_sections.insert(window.inspector_sections.index(describe_value), for_machine_code(describe))
