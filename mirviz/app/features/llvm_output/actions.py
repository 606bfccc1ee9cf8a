"""Add the panels of LLVM's output and of the scheduler, and their sections of the inspector."""

from collections.abc import Iterator
from functools import partial

from mirviz.app.features.allocator.greedy_loader import USE_EMBEDDED
from mirviz.app.features.llvm_output.output_panel import OutputPanel
from mirviz.app.features.llvm_output.reason_loader import ReasonLoader
from mirviz.app.features.llvm_output.schedule_panel import SchedulePanel
from mirviz.app.shell.window import Window
from mirviz.app.widgets.inspector import InspectorLink, InspectorSection, Line
from mirviz.project.pass_reasons import is_scheduler
from mirviz.view.chosen_region import chosen_region
from mirviz.view.viewpoint import Viewpoint
from mirviz.wording import counted

OUTPUT, SCHEDULE = "Output", "Schedule"


def describe_messages(viewpoint: Viewpoint) -> Iterator[InspectorSection]:
    site = viewpoint.site if viewpoint.decision is None else None
    if site and (said := [(each.text[:1000],) for each in viewpoint.step.messages if each.at == site.at]):
        yield InspectorSection("The compiler says", said, len(said))


def describe_pick(window: Window, viewpoint: Viewpoint) -> Iterator[InspectorSection]:
    region = chosen_region(viewpoint)
    for number, node in enumerate(region.nodes if region else ()):
        if region and node.instruction == viewpoint.selection.instruction:
            is_critical = any(number in (edge.source, edge.target) for edge in region.critical_path)
            times = f"SU({number}): latency {counted(node.latency, 'cycle')}, depth {node.depth}, height {node.height}"
            lines: list[Line] = [(times + ", on the critical path" * is_critical + ".",)]
            # A moved instruction's event has the reason already.
            if node.reason and not viewpoint.step.events_by_subject.get(node.instruction):
                lines.append((f"{node.reason[0].upper()}{node.reason[1:]}.",))
            link = InspectorLink("Show the dependence graph", action=window.commands.named(SCHEDULE).trigger)
            yield InspectorSection("Scheduling", [*lines, (link,)])


def describe_missing_reasons(loader: ReasonLoader, viewpoint: Viewpoint) -> Iterator[InspectorSection]:
    if error := loader.errors.get(viewpoint.index):
        offer = [(InspectorLink(USE_EMBEDDED, action=loader.use_embedded),)] * loader.offers_embedded(viewpoint.index)
        yield InspectorSection("LLVM's reasons", [(f"{error.message}.",), *offer])


def install(window: Window) -> None:
    session, loader = window.session, ReasonLoader(window.session)

    def show_tabs() -> None:
        window.offer_panel(OUTPUT, any(step.messages for step in session.steps))
        window.offer_panel(SCHEDULE, any(map(is_scheduler, session.steps)))

    window.add_panel(OUTPUT, "bottom", partial(OutputPanel, session), "Alt+M", offered=False)
    window.add_panel(SCHEDULE, "bottom", partial(SchedulePanel, window, loader), "Alt+D", offered=False, size=340)
    window.inspector_sections += [
        describe_messages,
        partial(describe_pick, window),
        partial(describe_missing_reasons, loader),
    ]
    session.completed.connect(show_tabs)
