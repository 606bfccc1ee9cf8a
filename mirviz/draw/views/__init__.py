"""A view is a function from a viewpoint to a picture. Panels and exports both take them from this table."""

from collections.abc import Callable

from mirviz.draw.annotated import annotated
from mirviz.draw.bare_names import bare_drawing
from mirviz.draw.picture import Drawing, Picture, message
from mirviz.draw.views.cfg import cfg_picture
from mirviz.draw.views.interference import interference_picture
from mirviz.draw.views.live_ranges import live_ranges_picture
from mirviz.draw.views.phi_web import phi_web_picture
from mirviz.draw.views.registers import registers_picture
from mirviz.draw.views.schedule import schedule_picture
from mirviz.draw.views.worksheet import dominators_picture, table_picture
from mirviz.regalloc.greedy.record import QueueState
from mirviz.regalloc.linear_scan.state import ScanState
from mirviz.timeline.ir_steps import NEEDS_MACHINE_CODE
from mirviz.view.chosen_decision import chosen_decision
from mirviz.view.viewpoint import Viewpoint

VIEWS: dict[str, Callable[[Viewpoint], Picture]] = {
    "cfg": cfg_picture,
    "phi-web": phi_web_picture,
    "live-ranges": live_ranges_picture,
    "interference": interference_picture,
    "registers": registers_picture,
    "schedule": schedule_picture,
    "dominators": dominators_picture,
    "table": table_picture,
}
_ON_IR = ("cfg", "dominators")
_TITLES = {"cfg": "Code", "phi-web": "PHI web", "interference": "Interference graph", "dominators": "Dominator tree"}
_IN_ALLOCATOR = {ScanState: "Live intervals", QueueState: "Assignments and queue"}


def view_title(view: str, viewpoint: Viewpoint | None = None) -> str:
    """Return a view's name for readers. Inside some allocators, another picture takes the graph's place."""
    now = viewpoint and view == "interference" and chosen_decision(viewpoint)
    return (now and _IN_ALLOCATOR.get(type(now.state))) or _TITLES.get(view, view.replace("-", " ").capitalize())


def picture_of(view: str, viewpoint: Viewpoint) -> Picture:
    if viewpoint.function.is_ir and view not in _ON_IR:
        return message(NEEDS_MACHINE_CODE)
    picture = VIEWS[view](viewpoint)
    if view in ("phi-web", "registers") and isinstance(picture, Drawing):
        picture = bare_drawing(picture, viewpoint.function)
    return annotated(picture, viewpoint)
