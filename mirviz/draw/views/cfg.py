"""The CFG, laid out here and now. The window has the slow part done in a worker process instead."""

from functools import lru_cache

from mirviz.draw.cfg.graph import GraphPicture
from mirviz.draw.cfg.listing import ListingPicture
from mirviz.draw.cfg.outline import outline_of
from mirviz.draw.layout import order
from mirviz.draw.picture import Picture, message
from mirviz.draw.viewpoint import Viewpoint

_order = lru_cache(maxsize=64)(order)


def cfg_picture(viewpoint: Viewpoint) -> Picture:
    if not viewpoint.function.blocks:
        return message(f"{viewpoint.function.name} has no body.")
    if viewpoint.listing:
        return ListingPicture(viewpoint)
    # Each shape is ordered after the one before, as in the window, so that an export is what the user saw.
    ordering, wanted = None, outline_of(viewpoint.function, viewpoint.markup).graph
    for graph in dict.fromkeys(
        outline_of(step.function, viewpoint.markup).graph for step in viewpoint.steps[: viewpoint.index + 1]
    ):
        ordering = _order(graph, ordering)
        if graph == wanted:
            break
    assert ordering is not None
    return GraphPicture(viewpoint, ordering)
