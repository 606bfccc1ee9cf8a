"""The picture of a function as a graph. Only what is in view is ever turned into shapes."""

import copy
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain

import numpy as np

from mirviz.analysis.flow import flow
from mirviz.draw.cfg.card_shapes import BARS, READABLE
from mirviz.draw.cfg.edges import TAKEN, edge_kinds, edge_shapes, graph_of
from mirviz.draw.cfg.sheet import Sheet, touching
from mirviz.draw.layout import Layout, Ordering, Rect, place
from mirviz.draw.picture import Hit, Key
from mirviz.draw.shapes import Shape, arrow, label, polyline
from mirviz.draw.viewpoint import Selection, Viewpoint

# Past this many edges in view, each is a sliver of a pixel; the longest still show the structure.
_MOST_DISTANT_EDGES = 1500
_LEGEND_FROM = 300  # blocks


class GraphPicture(Sheet):
    layout: Layout

    def __init__(self, viewpoint: Viewpoint, ordering: Ordering, earlier: Sheet | None = None) -> None:
        super().__init__(viewpoint, earlier)
        self.graph = graph_of(viewpoint.function)
        self.ordering = ordering
        if isinstance(earlier, GraphPicture) and earlier.cards is self.cards and earlier.ordering is ordering:
            self.layout = earlier.layout
        else:
            self.layout = place(
                ordering, {identity: (card.width, card.height) for identity, card in self.cards.items()}
            )
        self.boxes = self.layout.boxes
        self.width, self.height = self.layout.width + self.room_for_arrows, self.layout.height
        self._kinds: dict[int, dict[int, tuple[Key, str]]] = {}
        self._gliding = False

    def gliding_from(self, starts: dict[int, Rect], share: float) -> "GraphPicture":
        """This picture on its way: blocks that have a start are `share` of the way here, and edges are left out."""
        frame = copy.copy(self)
        frame.__dict__.pop("_corners", None)
        frame._gliding = True
        frame.boxes = {
            identity: box._replace(x=start.x + (box.x - start.x) * share, y=start.y + (box.y - start.y) * share)
            for identity, box in self.boxes.items()
            if (start := starts.get(identity))
        }
        return frame

    def shapes(self, area: Rect, scale: float) -> Iterator[Shape]:
        if self._gliding:
            return self.card_shapes(area, scale)
        return chain(self._edge_shapes(area, scale), self.card_shapes(area, scale), self.arrow_shapes(scale))

    def kind(self, source: int, destination: int) -> tuple[Key, str]:
        function = self.viewpoint.function
        if source not in self._kinds:
            self._kinds[source] = edge_kinds(function, function.by_id[source], self.following.get(source))
        return self._kinds[source][function.by_id[destination].number]

    @cached_property
    def _lit(self) -> dict[tuple[int, int], str]:
        """Besides the overlays' edges, those of a chosen block: in a tangle they show where each one leads."""
        selection = self.viewpoint.selection
        chosen = selection.block if selection.instruction is None else None
        own = (edge for edge in self.graph.edges if chosen in edge) if chosen is not None else ()
        return dict.fromkeys(own, "chosen") | self.marks.edges

    def _edge_shapes(self, area: Rect, scale: float) -> Iterator[Shape]:
        layout, detailed = self.layout, scale >= BARS * 1.5
        numbers = np.flatnonzero(touching(layout.route_bounds, area) & ~layout.bundled)
        if not detailed and len(numbers) > _MOST_DISTANT_EDGES:
            bounds = layout.route_bounds[numbers]
            numbers = numbers[np.argsort(bounds[:, 1] - bounds[:, 3])[:_MOST_DISTANT_EDGES]]
        for trunk in layout.trunks:
            (left, top), (right, bottom) = (
                map(min, zip(*trunk.points, strict=True)),
                map(max, zip(*trunk.points, strict=True)),
            )
            if (
                left <= area.x + area.width + 8
                and right >= area.x - 8
                and top <= area.y + area.height
                and bottom >= area.y
            ):
                yield from (
                    arrow(trunk.points, "taken")
                    if trunk.arrives and detailed
                    else [polyline(trunk.points, "taken", 1.3)]
                )
        for number in numbers.tolist():
            edge, route = self.graph.edges[number], layout.routes.at(number)
            kind, text = self.kind(*edge)
            yield from edge_shapes(route.points, kind, None, detailed)
            if text and scale >= READABLE:
                yield label(*route.label, text, "muted", 10)
        for edge, colour in self._lit.items():
            if (
                edge[0] in self.cards
                and self.viewpoint.function.by_id[edge[1]].number in self.cards[edge[0]].block.successors
            ):
                yield from edge_shapes(layout.routes[edge].points, self.kind(*edge)[0], colour, detailed)

    def hit(self, x: float, y: float) -> Hit | None:
        """A click on an edge chooses the end that is farther away."""
        if found := super().hit(x, y):
            return found
        near = touching(self.layout.route_bounds, Rect(x - 4, y - 4, 8, 8)) & ~self.layout.bundled
        for number in np.flatnonzero(near).tolist():
            points, edge = self.layout.routes.at(number).points, self.graph.edges[number]
            for (x1, y1), (x2, y2) in zip(points, points[1:], strict=False):
                if min(x1, x2) - 4 <= x <= max(x1, x2) + 4 and min(y1, y2) - 4 <= y <= max(y1, y2) + 4:
                    kind, text = self.kind(*edge)
                    names = " → ".join(self.cards[end].block.name for end in edge)
                    far = edge[abs(y - points[0][1]) < abs(y - points[-1][1])]
                    return Hit(Selection(far), f"{names}: {kind.meaning} {text}".strip())
        return None

    @property
    def legend(self) -> Sequence[Key]:
        first = set(self.graph.nodes[:_LEGEND_FROM])
        kinds = dict.fromkeys(self.kind(*edge)[0] for edge in self.graph.edges[: 4 * _LEGEND_FROM] if edge[0] in first)
        loops = [Key("block in a loop", "loop")] if flow(self.viewpoint.function).loops else []
        return [*self.marks.legend, *sorted(kinds, key=lambda kind: (kind is not TAKEN, kind.meaning)), *loops]
