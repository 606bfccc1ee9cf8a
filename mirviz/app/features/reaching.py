"""Reaching definitions in the inspector, and pinning an instruction to ask about two places at once."""

from collections.abc import Iterator

from mirviz.app.actions import Action
from mirviz.app.features.inspecting import describe_value
from mirviz.app.panels.inspector import Section
from mirviz.app.window import Window
from mirviz.draw.viewpoint import Viewpoint
from mirviz.mir import Site


def install(window: Window) -> None:
    session = window.session

    def pin(site: Site | None) -> None:
        if viewpoint := session.viewpoint:
            overlays = viewpoint.overlays | {"reaching-defs"} if site else viewpoint.overlays
            session.update(state=viewpoint.with_state(pinned=site and site.id).state, overlays=overlays)
            window.tell(f"Pinned {site.at}. Choose where it should go." if site else "No instruction is pinned.")

    def pin_chosen() -> None:
        """On the pinned instruction, or on none, it unpins."""
        from mirviz.draw.overlays.reaching import pinned_site

        if viewpoint := session.viewpoint:
            pin(None if viewpoint.site == pinned_site(viewpoint) else viewpoint.site)

    def describe(viewpoint: Viewpoint) -> Iterator[Section]:
        if viewpoint.block:
            from mirviz.app.panels.reaching_sections import reaching_sections

            yield from reaching_sections(viewpoint, pin)

    window.commands.add(Action("Edit", "Pin the instruction, to ask where it can move", "Ctrl+M", pin_chosen))
    # Above the lists of a value's defs and uses, which can be long.
    window.inspector_sections.insert(window.inspector_sections.index(describe_value), describe)
