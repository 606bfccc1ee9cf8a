"""Counted copies, spills and reloads: their panel, the way to the costliest, and what the inspector says of one."""

from collections.abc import Iterator

from PySide6.QtWidgets import QWidget

from mirviz.app.actions import Action
from mirviz.app.features.inspecting import describe_instruction
from mirviz.app.panels.inspector import Line, Section
from mirviz.app.thinking import Thinker
from mirviz.app.window import Window
from mirviz.draw.shapes import Span
from mirviz.draw.viewpoint import Viewpoint


def describe_count(viewpoint: Viewpoint) -> Iterator[Section]:
    identity, function, site = viewpoint.selection.instruction, viewpoint.function, viewpoint.site
    if identity is None:
        return
    from mirviz.analysis.counts import COSTLY
    from mirviz.analysis.wording import cost_text
    from mirviz.app.panels.reaching_sections import linked
    from mirviz.draw.tally import KEYS, tally_of
    from mirviz.semantics.copies import copy_operands

    is_copy = site and copy_operands(site.instruction, function.target)
    if site and not is_copy and "%stack." not in site.instruction.text:
        return
    tally = tally_of(viewpoint)
    lines: list[Line] = []
    for item in tally.by_id.get(identity, ()):
        key, cost = KEYS[item.kind], f"; cost {cost_text(item.cost)}" * (item.kind in COSTLY)
        lines.append((Span(f"{key.mark} {key.meaning}", key.colour, True), f": {item.reason}{cost}"))
        if cause := tally.cause(item):
            lines.append(("Likely cause: ", *linked(function, cause)))
    if is_copy and not lines and tally.counts.allocation:
        lines.append((tally.why_absent(),))
    if lines:
        title = f"As {tally.counted_at} leaves it" if tally.counts.allocation else "Counts"
        yield Section(title, [*lines, *((note,) for note in tally.counts.notes)])


def install(window: Window) -> None:
    session, thinker = window.session, Thinker(window)

    def make() -> QWidget:
        from mirviz.app.panels.counts import CountsPanel

        return CountsPanel(session)

    def go_to_costliest() -> None:
        from mirviz.app.panels import counts

        if viewpoint := session.viewpoint:
            thinker.ask(
                viewpoint.function,
                lambda: counts.by_cost(viewpoint),
                lambda found: window.tell(counts.go_to_next(session, *found)),
            )

    def recount() -> None:
        """The step that assigns registers may have arrived since the overlay was drawn."""
        if session.viewpoint and not session.viewpoint.overlays.isdisjoint({"copies", "pressure"}):
            session.update()

    window.add_panel("Counts", "bottom", make, "Alt+6")
    window.commands.add(Action("Go", "Costliest copy or spill, then the next", "Shift+C", go_to_costliest))
    window.inspector_sections.insert(window.inspector_sections.index(describe_instruction) + 1, describe_count)
    session.completed.connect(recount)
