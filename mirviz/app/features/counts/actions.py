"""Add the Counts panel, the jump to the costliest copy or spill, and the inspector's section on one."""

from collections.abc import Iterator

from mirviz.analysis.counts import COSTLY
from mirviz.app.background.background_thread import BackgroundTask
from mirviz.app.features.allocator.sections import may_be_counted
from mirviz.app.features.counts.panel import CountsPanel, by_cost, go_to_next
from mirviz.app.features.inspector.selection import describe_instruction
from mirviz.app.features.reaching_defs.sections import link_places
from mirviz.app.shell.actions import Action
from mirviz.app.shell.window import Window
from mirviz.app.widgets.inspector import InspectorSection, Line, for_machine_code
from mirviz.draw.counts.at_step import KEYS, counts_in_view
from mirviz.draw.shapes import Span
from mirviz.semantics.copies import copy_operands
from mirviz.view.viewpoint import Viewpoint
from mirviz.wording import cost_text


def describe_count(viewpoint: Viewpoint) -> Iterator[InspectorSection]:
    identity, function, site = viewpoint.selection.instruction, viewpoint.function, viewpoint.site
    if identity is None or not may_be_counted(viewpoint):
        return
    is_copy = site and copy_operands(site.instruction, function.target)
    step_counts = counts_in_view(viewpoint)
    lines: list[Line] = []
    for item in step_counts.by_id.get(identity, ()):
        key, cost = KEYS[item.kind], f"; cost {cost_text(item.cost)}" * (item.kind in COSTLY)
        lines.append((Span(f"{key.mark} {key.meaning}", key.colour, True), f": {item.reason}{cost}"))
        reasons = step_counts.reasons(item)
        if not (reasons and reasons.cause) and (cause := step_counts.inferred_cause(item)):
            lines.append(("Likely cause: ", *link_places(function, cause)))
    if is_copy and not lines and step_counts.counts.allocation:
        lines.append((step_counts.why_absent(),))
    if lines:
        title = f"As {step_counts.counted_at} leaves it" if step_counts.counts.allocation else "Counts"
        yield InspectorSection(title, [*lines, *((note,) for note in step_counts.counts.notes)])


def install(window: Window) -> None:
    session, background = window.session, BackgroundTask(window)

    def go_to_costliest() -> None:
        if viewpoint := session.viewpoint:
            background.run(
                viewpoint.function,
                lambda: by_cost(viewpoint),
                lambda found: window.tell(go_to_next(session, *found)),
            )

    def recount() -> None:
        """Redraw the overlays that need the allocation, which may have arrived since they were drawn."""
        if session.viewpoint and not session.viewpoint.overlays.isdisjoint({"copies", "pressure"}):
            session.update()

    window.add_panel("Counts", "right", lambda: CountsPanel(window), "Alt+6")
    window.commands.add(
        Action("Go", "Costliest copy or spill, then the next", "Shift+C", go_to_costliest, may_reveal=True)
    )
    window.inspector_sections.insert(
        window.inspector_sections.index(describe_instruction) + 1, for_machine_code(describe_count)
    )
    session.completed.connect(recount)
