"""An overlay is a function that adds marks for a viewpoint. Later rows of the table are drawn over earlier ones."""

from dataclasses import dataclass
from pkgutil import resolve_name

from mirviz.draw.marks import Marks
from mirviz.view.viewpoint import Viewpoint


@dataclass(frozen=True)
class Overlay:
    name: str
    #: `module:function` within this package; it takes the viewpoint and the marks.
    code: str
    #: Its menu entry and key. An overlay with no title is always on.
    title: str = ""
    key: str = ""
    in_toolbar: bool = False


OVERLAYS = (
    Overlay("phi-webs", "phi_webs:mark_webs", "PHI webs", "W", in_toolbar=True),
    Overlay("reaching-defs", "reaching:mark_reaching", "Reaching defs", "R", in_toolbar=True),
    Overlay("copies", "copies:mark_copies", "Copies", "C", in_toolbar=True),
    Overlay("pressure", "liveness:mark_pressure", "Pressure", "P", in_toolbar=True),
    Overlay("live-sets", "liveness:mark_live_sets", "Live-in and live-out sets", "Shift+V"),
    Overlay("live-ranges", "liveness:mark_live_ranges", "Live ranges", "V"),
    Overlay("source", "source:mark_source", "Source lines", "S"),
    Overlay("changes", "changes:mark_changes", "Changes", "G"),
    Overlay("reasons", "changes:mark_reasons", "Reasons", "Y"),
    Overlay("differences", "differences:mark_differences"),
    Overlay("source-line", "source:mark_chosen_line"),
    Overlay("register-accesses", "register_accesses:mark_register_accesses"),
    Overlay("decision", "decision:mark_decision"),
    Overlay("problems", "problems:mark_problems"),
    Overlay("annotations", "annotations:mark_annotations"),
    Overlay("search", "search:mark_matches"),
    Overlay("selection", "selection:mark_selection"),
)


def marks_for(viewpoint: Viewpoint) -> Marks:
    marks = Marks()
    for overlay in OVERLAYS:
        if not overlay.title or overlay.name in viewpoint.overlays:
            resolve_name(f"{__name__}.{overlay.code}")(viewpoint, marks)
    return marks
