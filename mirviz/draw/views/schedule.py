"""The dependences of one scheduling region, with their latencies and the critical path."""

from dataclasses import replace
from math import inf

from mirviz.draw.layouts import Compute, compute_here
from mirviz.draw.picture import Drawing, Picture, message
from mirviz.draw.schedule.graph import graph_drawing
from mirviz.draw.schedule.listing import listing_drawing
from mirviz.draw.schedule.region import drawn_region
from mirviz.view.viewpoint import Viewpoint

NO_REGIONS = "No scheduling region is known at this step. LLVM's machine-scheduler and postmisched have them."
_USUAL_ROOM = (1000.0, 1200.0)
_SHORT_LINES = 27
#: A graph's smallest type is still 7 pt when it shrinks by this much.
_MOST_SHRINKING = 1.06


def schedule_picture(viewpoint: Viewpoint, compute: Compute = compute_here) -> Picture:
    """Draw the chosen region as a graph. In a figure that has no room for that, draw it as a list."""
    if not (graph := _graph(viewpoint, compute)):
        return message(NO_REGIONS)
    if not viewpoint.is_figure or _fits(graph, viewpoint):
        return graph
    narrower = _graph(replace(viewpoint, wrap=viewpoint.wrap or _SHORT_LINES), compute)
    return narrower if narrower and _fits(narrower, viewpoint) else listing_drawing(viewpoint)


def _fits(graph: Drawing, viewpoint: Viewpoint) -> bool:
    return max(graph.width / viewpoint.max_width, graph.height / viewpoint.max_height) <= _MOST_SHRINKING


def _graph(viewpoint: Viewpoint, compute: Compute) -> Drawing | None:
    """Draw the graph downwards or sideways, whichever shrinks less to fit a width and height."""
    if not (drawn := drawn_region(viewpoint)):
        return None
    width = min(viewpoint.max_width, _USUAL_ROOM[0]) if viewpoint.max_height == inf else viewpoint.max_width
    height = min(viewpoint.max_height, _USUAL_ROOM[1])
    drawings = (graph_drawing(drawn, viewpoint, compute, sideways, width) for sideways in (False, True))
    return min(drawings, key=lambda each: max(1, each.width / width, each.height / height))
