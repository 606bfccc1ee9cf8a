"""The chart of live ranges, the jump to the peak of pressure, and what is live at the selection."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from PySide6.QtWidgets import QWidget

from mirviz.app.actions import Action
from mirviz.app.panels.inspector import Line, Link, Section
from mirviz.app.thinking import Thinker
from mirviz.app.window import Window
from mirviz.draw.viewpoint import Selection, Viewpoint
from mirviz.mir import Site

_OVERLAYS = frozenset({"pressure", "live-sets", "live-ranges"})
_MOST_NAMES = 200


def describe_liveness(viewpoint: Viewpoint) -> Iterator[Section]:
    """For an instruction, only while an overlay shows that the user is looking at liveness."""
    function, block, site = viewpoint.function, viewpoint.block, viewpoint.site
    if not block or (site and _OVERLAYS.isdisjoint(viewpoint.overlays)):
        return
    from mirviz.analysis.liveness import Live, liveness
    from mirviz.draw.overlays.liveness import live_names
    from mirviz.draw.ranges.lives import against, lives_of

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


def peaks_of(viewpoint: Viewpoint) -> dict[Site, str]:
    """Each with what to say of it, first in the bank that is shortest of registers."""
    from mirviz.draw.ranges.lives import against, lives_of

    banks = lives_of(viewpoint).pressures.values() if viewpoint.function.blocks else ()
    found: dict[Site, str] = {}
    for bank in sorted(banks, key=lambda bank: -bank.highest / (bank.available or bank.highest or 1)):
        if bank.highest and (at := bank.peak):
            text = f"{bank.group}: the pressure peaks at {at}, with {against(bank, bank.highest)}."
            found.setdefault(viewpoint.function.site(at), text)
    return found


def install(window: Window) -> None:
    session, thinker = window.session, Thinker(window)

    def make() -> QWidget:
        from mirviz.app.panels.live_ranges import LiveRangesPanel

        return LiveRangesPanel(session)

    def go_to_peak() -> None:
        if viewpoint := session.viewpoint:
            thinker.ask(viewpoint.function, lambda: peaks_of(viewpoint), go_to_next)

    def go_to_next(peaks: dict[Site, str]) -> None:
        if not (viewpoint := session.viewpoint) or not peaks:
            window.tell("Nothing of a known register class is live in this function.")
            return
        sites, here = list(peaks), viewpoint.site
        site = sites[(sites.index(here) + 1) % len(sites) if here and here in peaks else 0]
        session.update(overlays=viewpoint.overlays | {"pressure"})
        session.select(Selection(instruction=site.id), reveal=True)
        window.tell(peaks[site])

    window.add_panel("Live ranges", "bottom", make, "Alt+4")
    window.commands.add(Action("Go", "Peak of register pressure", "Shift+P", go_to_peak))
    window.inspector_sections.append(describe_liveness)
