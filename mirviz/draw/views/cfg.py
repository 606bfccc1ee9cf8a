"""The CFG, laid out here and now. The window has the slow part done in a worker process instead."""

from functools import lru_cache

from mirviz.draw.cfg.graph import GraphPicture
from mirviz.draw.cfg.listing import ListingPicture
from mirviz.draw.cfg.outline import Outline, outline_of
from mirviz.draw.picture import Picture, message
from mirviz.draw.viewpoint import Viewpoint
from mirviz.layout import Ordering, order


@lru_cache(maxsize=64)
def _order(outline: Outline, previous: Ordering | None) -> Ordering:
    return order(outline.graph, previous)


def cfg_picture(viewpoint: Viewpoint) -> Picture:
    if not viewpoint.function.blocks:
        return message(f"{viewpoint.function.name} has no body.")
    if viewpoint.listing:
        return ListingPicture(viewpoint)
    # Each shape is ordered after the one before, as in the window, so that an export is what the user saw.
    ordering, wanted = None, outline_of(viewpoint.function, viewpoint.markup)
    earlier = (outline_of(step.function, viewpoint.markup) for step in viewpoint.steps[: viewpoint.index + 1])
    for outline in dict.fromkeys((*earlier, wanted)):
        ordering = _order(outline, ordering)
        if outline is wanted:
            break
    assert ordering is not None
    return GraphPicture(viewpoint, ordering)
