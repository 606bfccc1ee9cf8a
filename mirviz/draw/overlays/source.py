"""Show the source line beside each instruction, and mark the instructions of a chosen source line."""

from functools import lru_cache
from pathlib import PureWindowsPath

from mirviz.analysis.debug_info import Location
from mirviz.draw.marks import Marks
from mirviz.draw.picture import LegendKey
from mirviz.draw.shapes import Span
from mirviz.sources.source_text import Provenance
from mirviz.view.source_map import SourceMap
from mirviz.view.viewpoint import Viewpoint
from mirviz.wording import shortened

_LONGEST = 44


def mark_source(viewpoint: Viewpoint, marks: Marks) -> None:
    """Add each instruction's source line. Consecutive instructions of one line repeat only its number."""
    source = viewpoint.source
    places = source.places(viewpoint.function)
    if not places:
        marks.add_key(LegendKey("no source lines: compile with -g", "muted", "text", "⚠"))
        return
    marks.add_key(LegendKey("source line", "muted", "text", ";"))
    if Provenance.UNVERIFIED in source.provenance.values():
        marks.add_key(LegendKey("source file not verified: no checksum", "muted", "text", "⚠"))
    if Provenance.MISMATCH in source.provenance.values():
        marks.add_key(LegendKey("source file left out: it is not the one compiled", "muted", "text", "⚠"))
    for block in viewpoint.function.blocks:
        previous = None
        for identity in block.ids:
            if place := places.get(identity):
                marks.layout.badges[identity].append(_badge(source, place.file, place.line, place[:2] != previous))
                previous = place[:2]


@lru_cache(maxsize=4096)
def _badge(source: SourceMap, file: str, line: int, whole: bool) -> Span:
    if not whole:
        return Span(f"; {line}", "faint")
    text = source.text(Location(file, line))
    where = line if text and file == next(iter(source.files)) else f"{PureWindowsPath(file).name}:{line}"
    return Span(f"; {where} {shortened(text, _LONGEST)}".rstrip(), "muted")


def chosen_line(viewpoint: Viewpoint) -> Location | None:
    chosen = viewpoint.state.source_line
    if chosen and chosen.instruction == viewpoint.selection.instruction:
        return Location(chosen.file, chosen.line)
    return None


def mark_chosen_line(viewpoint: Viewpoint, marks: Marks) -> None:
    if not (chosen := chosen_line(viewpoint)):
        return
    function = viewpoint.function
    for identity, place in viewpoint.source.places(function).items():
        if place[:2] == chosen[:2] and (site := function.find(identity)):
            marks.tints.setdefault(identity, "chosen")
            marks.signs.setdefault(identity, ("▸", "chosen"))
            marks.flags[function.by_number[site.at.block].id] = "chosen"
            marks.add_key(LegendKey(f"from line {chosen.line}", "chosen", mark="▸"))


def chosen_source_location(viewpoint: Viewpoint) -> Location | None:
    """Return the source location of the chosen instruction, even if this step has just removed it."""
    identity = viewpoint.selection.instruction
    for function in filter(None, (viewpoint.function, viewpoint.before)):
        if identity is not None and (site := function.find(identity)):
            return viewpoint.source.debug.location(site.instruction)
    return chosen_line(viewpoint)
