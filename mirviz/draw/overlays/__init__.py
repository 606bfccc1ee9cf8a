"""An overlay is a function that adds marks for a viewpoint. Later rows of the table are drawn over earlier ones."""

from collections.abc import Callable
from dataclasses import dataclass

from mirviz.draw.caveats import caveat_keys
from mirviz.draw.marks import Marks
from mirviz.draw.overlays.annotations import mark_annotations
from mirviz.draw.overlays.changes import mark_changes, mark_reasons
from mirviz.draw.overlays.copies import mark_copies
from mirviz.draw.overlays.decision import mark_decision
from mirviz.draw.overlays.differences import mark_differences
from mirviz.draw.overlays.liveness import mark_live_after, mark_live_ranges, mark_live_sets, mark_pressure
from mirviz.draw.overlays.messages import mark_messages
from mirviz.draw.overlays.phi_webs import mark_webs
from mirviz.draw.overlays.problems import mark_problems
from mirviz.draw.overlays.reaching import mark_reaching
from mirviz.draw.overlays.register_accesses import mark_register_accesses
from mirviz.draw.overlays.run import mark_run
from mirviz.draw.overlays.search import mark_matches
from mirviz.draw.overlays.selection import mark_selection
from mirviz.draw.overlays.source import mark_chosen_line, mark_source
from mirviz.draw.overlays.worksheet import mark_worksheet
from mirviz.draw.picture import LegendKey
from mirviz.semantics.table_gaps import DependentAnswer
from mirviz.view.viewpoint import Viewpoint


@dataclass(frozen=True)
class Overlay:
    name: str
    mark: Callable[[Viewpoint, Marks], None]
    #: Its menu entry and key. An overlay with no title is always on.
    title: str = ""
    key: str = ""
    in_toolbar: bool = False
    #: What it shows, if that is worked out from the target's tables.
    answer: DependentAnswer | None = None
    #: What it shows, for the tooltip of its menu entry.
    tip: str = ""


OVERLAYS = (
    Overlay(
        "phi-webs", mark_webs, "PHI webs", "W", in_toolbar=True, tip="Number each web, and join its members by arrows."
    ),
    Overlay(
        "reaching-defs",
        mark_reaching,
        "Reaching defs",
        "R",
        in_toolbar=True,
        answer=DependentAnswer.REACHING_DEFS,
        tip="Click a register to see where its value comes from, or where it goes.",
    ),
    Overlay(
        "copies",
        mark_copies,
        "Copies",
        "C",
        in_toolbar=True,
        answer=DependentAnswer.COUNTS,
        tip="Tag each copy, spill and reload with its cost. Click one to see its cause.",
    ),
    Overlay(
        "pressure",
        mark_pressure,
        "Pressure",
        "P",
        in_toolbar=True,
        answer=DependentAnswer.PRESSURE,
        tip="Show how many registers each line needs. 13/15 means 13 needed, and 15 available.",
    ),
    Overlay("live-sets", mark_live_sets, "Live-in and live-out sets", "Shift+V", answer=DependentAnswer.LIVENESS),
    Overlay("live-after", mark_live_after, "Live set after each instruction", "Alt+A", answer=DependentAnswer.LIVENESS),
    Overlay("live-ranges", mark_live_ranges, "Live ranges", "V", answer=DependentAnswer.LIVENESS),
    Overlay("source", mark_source, "Source lines", "S"),
    Overlay("changes", mark_changes, "Changes", "G", tip="Mark what this pass added, removed, changed or moved."),
    Overlay("reasons", mark_reasons, "Reasons", "Y", tip="Write under each changed line why the pass changed it."),
    Overlay("differences", mark_differences),
    Overlay("source-line", mark_chosen_line),
    Overlay("register-accesses", mark_register_accesses),
    Overlay("decision", mark_decision),
    Overlay("worksheet", mark_worksheet),
    Overlay("run", mark_run),
    Overlay("messages", mark_messages),
    Overlay("problems", mark_problems),
    Overlay("annotations", mark_annotations),
    Overlay("search", mark_matches),
    Overlay("selection", mark_selection),
)

#: The overlays that mean something at an IR step.
_ON_IR = frozenset(
    {"source", "changes", "reasons", "differences", "source-line", "problems", "annotations", "search", "selection"}
)


def marks_for(viewpoint: Viewpoint) -> Marks:
    marks = Marks()
    for overlay in OVERLAYS:
        if overlay.title and overlay.name not in viewpoint.overlays:
            continue
        if overlay.name in _ON_IR or not viewpoint.function.is_ir:
            overlay.mark(viewpoint, marks)
            for key in caveat_keys(viewpoint.function, overlay.answer) if overlay.answer else ():
                marks.legend[:] = dict.fromkeys((key, *marks.legend))  # first, since a legend may be cut short
        elif overlay.title:
            marks.add_key(LegendKey(f"{overlay.title}: only for machine code", "muted", "text", "×"))
    return marks
