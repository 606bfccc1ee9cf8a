"""The CFG view, laid out in the calling process. The window runs the slow part in a worker instead."""

from functools import lru_cache

from mirviz.draw.cfg.graph import GraphPicture
from mirviz.draw.cfg.listing import ListingPicture
from mirviz.draw.cfg.visible_graph import VisibleGraph, visible_graph
from mirviz.draw.picture import Picture, message
from mirviz.draw.views.interference import interference_picture
from mirviz.layout import Ordering, order
from mirviz.view.viewpoint import Viewpoint


@lru_cache(maxsize=64)
def _order(visible: VisibleGraph, previous: Ordering | None) -> Ordering:
    return order(visible.graph, previous)


def cfg_picture(viewpoint: Viewpoint) -> Picture:
    if viewpoint.function.is_bare_graph:
        return interference_picture(viewpoint)
    if not viewpoint.function.blocks:
        return message(f"{viewpoint.function.name} has no body.")
    if viewpoint.listing:
        return ListingPicture(viewpoint)
    # Each shape is ordered after the one before, as in the window, so that an export is what the user saw.
    ordering, wanted = None, visible_graph(viewpoint.function, viewpoint.markup)
    earlier = (visible_graph(step.function, viewpoint.markup) for step in viewpoint.steps[: viewpoint.index + 1])
    for visible in dict.fromkeys((*earlier, wanted)):
        ordering = _order(visible, ordering)
        if visible is wanted:
            break
    assert ordering is not None
    return GraphPicture(viewpoint, ordering)
