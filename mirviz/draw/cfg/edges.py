"""The CFG's edges: which there are, what kind each is, and how it is drawn."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from mirviz.analysis.flow import Flow
from mirviz.draw.picture import LegendKey
from mirviz.draw.shapes import Point, Shape, arrow, flattened, polyline, spline, spline_arrow
from mirviz.layout import Rect, Route
from mirviz.mir import Block, Function
from mirviz.mir.edges import falls_through, omitted_table_targets

TAKEN = LegendKey("taken", "taken", "arrow")
FALL_THROUGH = LegendKey("falls through", "fall-through", "hollow-arrow")
BACK = LegendKey("back edge", "loop", "thick-arrow")
OMITTED = LegendKey("in the jump table, not a successor", "muted", "dashed-arrow")
GUESSED = LegendKey("assumed: mirviz does not know the last opcode", "fall-through", "dashed-arrow")
UNNAMED = LegendKey("successor that no branch names", "muted", "arrow")
BUNDLED = LegendKey("many edges drawn as one", "faint", "thick-arrow")
_ARROW_REACH = 12


def edge_kinds(
    function: Function, block: Block, following: Block | None, shape: Flow
) -> dict[int, tuple[LegendKey, str]]:
    """Return the kind and label of each edge out of a block, by the number of its destination."""
    target, back_edges = function.target, shape.back_edges
    named = set(block.successors if block.is_ir else block.branch_targets)
    last = target.opcode(block.instructions[-1].opcode) if block.instructions else None
    chances: dict[int, float] = {}
    for number, chance in zip(block.successors, block.probabilities, strict=True):
        chances[number] = chances.get(number, 0) + chance
    kinds = dict.fromkeys(omitted_table_targets(function, block), (OMITTED, ""))
    for number, chance in chances.items():
        if (block.number, number) in back_edges:
            kind = BACK
        elif number in named or (last and last.indirect_branch):
            kind = TAKEN
        elif following and number == following.number and falls_through(block, target):
            is_guess = block.successors_inferred and last and not last.known and not function.is_exercise
            kind = GUESSED if is_guess else FALL_THROUGH
        else:
            kind = UNNAMED
        # An even split that nobody stated is LLVM's default, not a fact about the branch.
        kinds[number] = (kind, _percent(chance) if block.weights and len(chances) > 1 else "")
    return kinds


def edge_shapes(route: Route, kind: LegendKey, lit: str | None, detailed: bool) -> Iterator[Shape]:
    colour, dashed = lit or kind.colour, kind.style == "dashed-arrow"
    headed, plain = (spline_arrow, spline) if route.curved else (arrow, polyline)
    if detailed:
        thickness = 2.6 if lit else 2.2 if kind is BACK else 1.3
        yield from headed(route.points, colour, thickness, dashed, kind is FALL_THROUGH)
    else:
        yield plain(route.points, colour if lit or kind is BACK else "fall-through", 4 if lit else 1, dashed)


def visible_segments(points: Sequence[Point], area: Rect) -> tuple[tuple[Point, Point], ...]:
    """Return the horizontal and vertical segments of a line that may show in an area, cut off just outside it."""
    left, right = area.x - _ARROW_REACH, area.x + area.width + _ARROW_REACH
    top, bottom = area.y - _ARROW_REACH, area.y + area.height + _ARROW_REACH

    def clamped(x: float, y: float) -> Point:
        return min(max(x, left), right), min(max(y, top), bottom)

    return tuple(
        (clamped(x, y), clamped(to_x, to_y))
        for (x, y), (to_x, to_y) in pairwise(points)
        if not (x < left > to_x or x > right < to_x or y < top > to_y or y > bottom < to_y)
    )


def passes_near(route: Route, x: float, y: float, reach: float) -> bool:
    """Tell whether the route comes within `reach` of a point."""
    corners = (complex(*point) - complex(x, y) for point in (flattened(route.points) if route.curved else route.points))
    for start, end in pairwise(corners):
        share = (start / (start - end)).real if start != end else 0
        if abs(start + (end - start) * min(max(share, 0), 1)) <= reach:
            return True
    return False


def _percent(chance: float) -> str:
    return "<1%" if 0 < chance < 0.005 else ">99%" if 0.995 <= chance < 1 else f"{chance:.0%}"
