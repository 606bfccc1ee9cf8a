"""The chart of live ranges, the jump to the peak of pressure, and what is live at the selection."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from mirviz.analysis.liveness import Live, liveness
from mirviz.app.background.background_thread import BackgroundTask
from mirviz.app.features.liveness.panel import LiveRangesPanel
from mirviz.app.features.liveness.worked_passes import add_worked_passes
from mirviz.app.shell.actions import Action
from mirviz.app.shell.window import Window
from mirviz.app.widgets.inspector import InspectorLink, InspectorSection, Line, for_machine_code
from mirviz.draw.overlays.liveness import live_names
from mirviz.draw.ranges.step_ranges import pressure_text, ranges_in_view
from mirviz.mir import Site
from mirviz.semantics.table_gaps import DependentAnswer, caveats
from mirviz.view.viewpoint import Selection, Viewpoint

_OVERLAYS = frozenset({"pressure", "live-sets", "live-after", "live-ranges"})
_MOST_NAMES = 200


def describe_liveness(viewpoint: Viewpoint) -> Iterator[InspectorSection]:
    """List what is live at the selected block, or at the selected instruction if a liveness overlay is on."""
    function, block, site = viewpoint.function, viewpoint.block, viewpoint.site
    if not block or (site and _OVERLAYS.isdisjoint(viewpoint.overlays)):
        return

    def listing(title: str, live: Live) -> Line:
        names = live_names(function, live)
        chosen = replace(viewpoint.selection, operand=None, step=viewpoint.index)
        links = (
            part for name in names[:_MOST_NAMES] for part in (" ", InspectorLink(name, replace(chosen, value=name)))
        )
        return f"{title} ({len(names):,}):", *links, " …" * (len(names) > _MOST_NAMES)

    facts = liveness(function)
    if not site:
        lines = [listing("Live in", facts.live_in(block.number)), listing("Live out", facts.live_out(block.number))]
        yield InspectorSection("Liveness", [*lines, *zip(caveats(function, DependentAnswer.LIVENESS))])
        return
    lines = [listing("Live before", facts.before(site.at)), listing("Live after", after := facts.after(site.at))]
    for bank in ranges_in_view(viewpoint).pressures.values():
        classes = Counter(function.classes.get(name, "no class") for name in after.values if name in bank.weights)
        split = ", ".join(f"{number} {name}" for name, number in classes.most_common())
        lines.append((f"{bank.group}: {pressure_text(bank, bank.at(site.at))}", f"; after it {split}" * bool(split)))
    yield InspectorSection("Liveness", [*lines, *zip(caveats(function, DependentAnswer.PRESSURE))])


def pressure_peaks(viewpoint: Viewpoint) -> dict[Site, str]:
    """Return each bank's peak of pressure with a message, starting with the bank that is shortest of registers."""
    banks = ranges_in_view(viewpoint).pressures.values() if viewpoint.function.blocks else ()
    found: dict[Site, str] = {}
    for bank in sorted(banks, key=lambda bank: -bank.highest / (bank.available or bank.highest or 1)):
        if bank.highest and (at := bank.peak):
            text = f"{bank.group}: the pressure peaks at {at}, with {pressure_text(bank, bank.highest)}."
            found.setdefault(viewpoint.function.site(at), text)
    return found


def install(window: Window) -> None:
    session, background = window.session, BackgroundTask(window)

    def go_to_peak() -> None:
        if viewpoint := session.viewpoint:
            background.run(viewpoint.function, lambda: pressure_peaks(viewpoint), go_to_next)

    def go_to_next(peaks: dict[Site, str]) -> None:
        if not (viewpoint := session.viewpoint) or not peaks:
            window.tell("Nothing of a known register class is live in this function.")
            return
        sites, here = list(peaks), viewpoint.site
        site = sites[(sites.index(here) + 1) % len(sites) if here and here in peaks else 0]
        session.update(overlays=viewpoint.overlays | {"pressure"})
        session.select(Selection(instruction=site.id), reveal=True)
        window.tell(peaks[site])

    window.add_panel("Live ranges", "right", lambda: LiveRangesPanel(session), "Alt+4")
    window.commands.add(Action("Go", "Peak of register pressure", "Shift+P", go_to_peak, may_reveal=True))
    add_worked_passes(window)
    window.inspector_sections.append(for_machine_code(describe_liveness))
