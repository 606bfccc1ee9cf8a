"""Reaching definitions in the inspector, and pinning an instruction to ask about two places at once."""

from collections.abc import Iterator

from mirviz.app.actions import Action
from mirviz.app.features.inspecting import describe_value
from mirviz.app.panels.inspector import Section
from mirviz.app.window import Window
from mirviz.draw.viewpoint import Viewpoint


def install(window: Window) -> None:
    session = window.session

    def pin() -> None:
        from mirviz.draw.overlays.reaching import PINNED, pinned_site

        if not (viewpoint := session.viewpoint):
            return
        site, pinned = viewpoint.site, pinned_site(viewpoint)
        if site and site != pinned:
            extras = {**viewpoint.extras, PINNED: site.id}
            session.update(extras=extras, overlays=viewpoint.overlays | {"reaching-defs"})
            window.tell(f"Pinned {site.at}. Choose where it should go; Ctrl+M on it again unpins it.")
        else:
            session.set_extra(PINNED, None)
            window.tell("Unpinned." if pinned else "Choose an instruction first.")

    def describe(viewpoint: Viewpoint) -> Iterator[Section]:
        if viewpoint.block:
            from mirviz.app.panels.reaching_sections import reaching_sections

            yield from reaching_sections(viewpoint, pin)

    window.commands.add(Action("Edit", "Pin the instruction, to ask where it can move", "Ctrl+M", pin))
    # Above the lists of a value's defs and uses, which can be long.
    window.inspector_sections.insert(window.inspector_sections.index(describe_value), describe)
