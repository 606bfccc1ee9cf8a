"""Add the register file's panel, and the inspector's list of the values that a chosen register holds."""

from collections.abc import Iterator
from dataclasses import replace
from typing import cast

from PySide6.QtWidgets import QWidget

from mirviz.app.features.registers.panel import RegistersPanel
from mirviz.app.shell.actions import Action
from mirviz.app.shell.window import Window
from mirviz.app.widgets.inspector import InspectorLink, InspectorSection, Line, for_machine_code
from mirviz.draw.registers.contents import chosen_residents, register_file_contents
from mirviz.draw.shapes import Span
from mirviz.mir import At
from mirviz.view.viewpoint import Selection, Viewpoint

TITLE = "Registers"
_MOST_PLACES = 8


def describe_register(viewpoint: Viewpoint) -> Iterator[InspectorSection]:
    if viewpoint.selection.value is None:
        return
    function, (place, residents) = viewpoint.function, chosen_residents(viewpoint)
    if not place:
        return
    if viewpoint.decision is not None:
        yield _assigned_so_far(viewpoint, place)
        return

    def links(title: str, places: tuple[At, ...], name: str) -> Iterator[str | InspectorLink]:
        """Yield a link to each place. The register stays selected, so that the list stays while it is used."""
        yield title if places else ""
        for at in places[:_MOST_PLACES]:
            chosen = Selection(function.by_number[at.block].id, function.site(at).id, None, name, viewpoint.index)
            yield from (" ", InspectorLink(str(at), chosen))
        yield f" and {len(places) - _MOST_PLACES:,} more" if places[_MOST_PLACES:] else ""

    lines: Iterator[Line] = (
        (
            Span(" ".join(held.values), "virtual", True),
            " in " * bool(held.values),
            Span(held.place, "physical"),
            " from the entry" * held.from_entry,
            *links(", written at", held.defs, held.place),
            *links(", read at", uses, held.place),
            ", never read" * (not uses),
        )
        for held, uses in ((resident.holding, resident.uses) for resident in residents)
    )
    empty = [("Nothing lives in it at this step.",)]
    yield InspectorSection(
        f"All that lives in {place} ({len(residents):,})", lines if residents else empty, len(residents)
    )


def _assigned_so_far(viewpoint: Viewpoint, place: str) -> InspectorSection:
    rows = (row for rows in register_file_contents(viewpoint).banks.values() for row in rows)
    row_values = [
        value for row in rows if any(cell.register == place for cell in row.cells) for value in row.row_values
    ]
    names = [name for value in row_values for name in value.holding.values]
    links = [part for name in names for part in (InspectorLink(name, replace(viewpoint.selection, value=name)), " ")]
    return InspectorSection(f"Assigned to {place} so far ({len(names):,})", [links or ["Nothing yet."]])


def install(window: Window) -> None:
    area = window.dock_area

    def make() -> QWidget:
        panel = RegistersPanel(window.session)
        panel.canvas.clicked.connect(lambda subject: subject and window.show_panel("Inspector"))
        return panel

    def toggle_whole() -> None:
        """Switch between the compact and the whole register file, and resize the column to suit."""
        panel = cast(RegistersPanel, window.show_panel(TITLE))
        if panel.is_whole == (area.enlarged is area.docks[TITLE]):
            area.toggle_enlarged(area.docks[TITLE])
        panel.show_whole(not panel.is_whole)
        window.session.reveal_requested.emit()

    def is_whole() -> bool:
        return any(panel.is_whole for panel in area.docks[TITLE].findChildren(RegistersPanel))

    window.add_panel(TITLE, "left-middle", make, "Alt+R")
    window.commands.add(Action("View", "Whole register file", "Shift+R", toggle_whole, is_whole, may_reveal=True))
    window.inspector_sections.insert(0, for_machine_code(describe_register))
