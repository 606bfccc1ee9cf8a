"""The chart of live ranges, the jump to the peak of pressure, and what is live at the selection."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from PySide6.QtWidgets import QWidget

from mirviz.app.actions import Action
from mirviz.app.panels.inspector import Line, Link, Section
from mirviz.app.window import Window
from mirviz.draw.viewpoint import Selection, Viewpoint

_OVERLAYS = frozenset({"pressure", "live-sets", "live-ranges"})
_MOST_NAMES = 200


def describe_liveness(viewpoint: Viewpoint) -> Iterator[Section]:
    """For an instruction, only while an overlay shows that the user is looking at liveness."""
    function, block, site = viewpoint.function, viewpoint.block, viewpoint.site
    if not block:
        return
    from mirviz.analysis.liveness import Live, liveness
    from mirviz.app.panels.registers import is_quick
    from mirviz.draw.overlays.liveness import live_names
    from mirviz.draw.ranges.lives import against, lives_of

    if _OVERLAYS.isdisjoint(viewpoint.overlays) and (site or not is_quick(function)):
        return

    def listing(title: str, live: Live) -> Line:
        names = live_names(function, live)
        chosen = replace(viewpoint.selection, operand=None, step=viewpoint.index)
        links = (part for name in names[:_MOST_NAMES] for part in (" ", Link(name, replace(chosen, value=name))))
        return f"{title} ({len(names):,}):", *links, " …" * (len(names) > _MOST_NAMES)

    facts = liveness(function)
    if not site:
        lines = [listing("Live in", facts.live_in(block.number)), listing("Live out", facts.live_out(block.number))]
        yield Section("Liveness", lines)
        return
    lines = [listing("Live before", facts.before(site.at)), listing("Live after", after := facts.after(site.at))]
    for bank in lives_of(viewpoint).pressures.values():
        classes = Counter(function.classes.get(name, "no class") for name in after.values if name in bank.weights)
        split = ", ".join(f"{number} {name}" for name, number in classes.most_common())
        lines.append((f"{bank.group}: {against(bank, bank.at(site.at))}", f"; after it {split}" * bool(split)))
    yield Section("Liveness", lines)


def install(window: Window) -> None:
    session = window.session

    def make() -> QWidget:
        from mirviz.app.panels.live_ranges import LiveRangesPanel

        return LiveRangesPanel(session)

    def go_to_peak() -> None:
        """First in the bank that is shortest of registers; asked again, in the next."""
        from mirviz.draw.ranges.lives import against, lives_of

        viewpoint = session.viewpoint
        banks = lives_of(viewpoint).pressures.values() if viewpoint and viewpoint.function.blocks else ()
        by_need = sorted(banks, key=lambda bank: bank.highest / (bank.available or bank.highest or 1))
        peaks = {peak: bank for bank in by_need if bank.highest and (peak := bank.peak)}
        if not viewpoint or not peaks:
            window.tell("Nothing of a known register class is live in this function.")
            return
        places, function, site = [*reversed(peaks)], viewpoint.function, viewpoint.site
        at = places[(places.index(site.at) + 1) % len(places) if site and site.at in peaks else 0]
        session.update(overlays=viewpoint.overlays | {"pressure"})
        session.select(Selection(function.by_number[at.block].id, function.site(at).id), reveal=True)
        window.tell(f"{peaks[at].group}: the pressure peaks at {at}, with {against(peaks[at], peaks[at].highest)}.")

    window.add_panel("Live ranges", "bottom", make, "Alt+4")
    window.commands.add(Action("Go", "Peak of register pressure", "Shift+P", go_to_peak))
    window.inspector_sections.append(describe_liveness)
