"""The result of layout: boxes and edge routes. The origin is top left, and y runs down."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mirviz.layout.graph import Flags, Floats, Ints

Point = tuple[float, float]
Sizes = Mapping[int, tuple[float, float]]
LABEL_WIDTH, LABEL_HEIGHT = 34.0, 13.0
BORDER = 8.0


class Rect(NamedTuple):
    x: float
    y: float
    width: float
    height: float


def bounds(rects: Sequence[Rect], margin: float = 0.0) -> Rect:
    """Return the smallest rectangle that holds these, with a margin on each side."""
    left, top = min(rect.x for rect in rects) - margin, min(rect.y for rect in rects) - margin
    right, bottom = max(rect.x + rect.width for rect in rects), max(rect.y + rect.height for rect in rects)
    return Rect(left, top, right + margin - left, bottom + margin - top)


class Route(NamedTuple):
    #: An orthogonal polyline or, if `curved`, a start and then three points for each cubic Bézier curve.
    points: tuple[Point, ...]
    #: The top left corner of the edge's label.
    label: Point
    curved: bool = False


def _every_route(numbers: Ints, top: float, bottom: float) -> Ints:
    return numbers


@dataclass(frozen=True, eq=False)
class Layout:
    """Edges are numbered as in the graph. After them come the trunks: the edges into and out of hubs."""

    width: float
    height: float
    boxes: Mapping[int, Rect]
    #: Gives the route of an edge or a trunk.
    route: Callable[[int], Route]
    #: The left, top, right and bottom of each route with its label.
    route_bounds: Floats
    #: Whether each route passes through a hub. Drawing the trunks draws all of those.
    bundled: Flags
    #: For each trunk, whether it ends at a box.
    trunks: Sequence[bool] = ()
    #: Given routes by number, a top and a bottom, leaves out those that between the two only repeat another's line.
    distinct_routes: Callable[[Ints, float, float], Ints] = _every_route
