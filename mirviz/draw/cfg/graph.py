"""The picture of a function as a graph. Only what is in view is ever turned into shapes."""

import copy
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Self

import numpy as np

from mirviz.draw.cfg.card_shapes import BARS, READABLE
from mirviz.draw.cfg.code_picture import CodePicture
from mirviz.draw.cfg.dragging import dragged, rerouted
from mirviz.draw.cfg.edges import BUNDLED, TAKEN, edge_kinds, edge_shapes, passes_near, visible_segments
from mirviz.draw.cfg.overview_blocks import intersecting
from mirviz.draw.cfg.visible_graph import Edge
from mirviz.draw.layouts import Compute, compute_here, spline_layout
from mirviz.draw.picture import Hit, LegendKey
from mirviz.draw.shapes import LINE, Shape, arrow, label, polyline
from mirviz.layout import Layout, Ordering, Rect, Route, Sizes, place
from mirviz.view.viewpoint import DOT, Selection, Viewpoint

# Past this many edges in view, each is a sliver of a pixel; the longest still show the structure.
_MOST_DISTANT_EDGES = 700
# An edge that starts this far above or below the view may still show its label.
_EDGE_MARGIN = 2 * LINE
_MOST_LIT = 300
_LEGEND_FROM = 150  # edges; the rarer kinds explain themselves in their tooltips


class GraphPicture(CodePicture):
    layout: Layout
    #: What an orthogonal layout was made from.
    _placed: tuple[Ordering, Sizes] | None

    def __init__(
        self,
        viewpoint: Viewpoint,
        ordering: Ordering,
        earlier: CodePicture | None = None,
        compute: Compute = compute_here,
        is_wanted: Callable[[], bool] = lambda: True,
    ) -> None:
        super().__init__(viewpoint, earlier, is_wanted=is_wanted)
        self.graph = self.visible.graph
        self.ordering = ordering
        self._sizes = {node: (card.width, card.height) for node, card in self.cards.items()}
        # Slides hold the layout still by giving each box its largest size.
        for node, (width, height) in viewpoint.least_sizes.items():
            if own := self._sizes.get(node):
                self._sizes[node] = (max(own[0], width), max(own[1], height))
        splines = spline_layout(compute, self.graph, self._sizes) if viewpoint.layout == DOT else None
        #: Graphviz's own layout was chosen, but the graph is too large for it, or it was cancelled.
        self.lacks_splines = viewpoint.layout == DOT and splines is None
        self._placed = None if splines else (ordering, self._sizes)
        if splines:
            self.layout = splines
        elif isinstance(earlier, GraphPicture) and earlier._placed == self._placed:
            self.layout = earlier.layout
        else:
            self.layout = place(ordering, self._sizes)
        self._offsets = {node: (x, y) for node, x, y in viewpoint.markup.offsets if node in self.cards}
        self._boxes_as_placed = boxes = self.layout.boxes
        if viewpoint.least_sizes and not splines and not self.layout.trunks:
            # A block that has room to spare gets longer edges, and no blank rows.
            self._boxes_as_placed = {node: box._replace(height=self.cards[node].height) for node, box in boxes.items()}
        self.boxes = dragged(self._boxes_as_placed, self._offsets) if self._offsets else self._boxes_as_placed
        moved = [self.boxes[node] for node in self._offsets]
        self.width = max([self.layout.width, *(box.x + box.width + 20 for box in moved)]) + self.room_for_arrows
        self.height = max([self.layout.height, *(box.y + box.height + 24 for box in moved)])
        if isinstance(earlier, GraphPicture) and earlier.boxes is self.boxes:
            self.corners = earlier.corners
        self._kinds: dict[int, dict[int, tuple[LegendKey, str]]] = {}
        self._is_animation_frame = False

    def prepared(self) -> Self:
        _ = self._highlighted_edges, self.legend
        return super().prepared()

    def animation_frame(self, starts: dict[int, Rect], share: float) -> "GraphPicture":
        """Return an animation frame without edges, in which each block is `share` of the way from its start."""
        frame = copy.copy(self)
        for cached in ("corners", "overview"):
            frame.__dict__.pop(cached, None)
        frame._is_animation_frame = True
        frame.boxes = {
            node: Rect(start.x + (x - start.x) * share, start.y + (y - start.y) * share, width, height)
            for node, (x, y, width, height) in self.boxes.items()
            if (start := starts.get(node))
        }
        return frame

    def shapes(self, area: Rect, scale: float) -> Iterator[Shape]:
        if self._is_animation_frame:
            return self.card_shapes(area, scale)
        return chain(self._edge_shapes(area, scale), self.card_shapes(area, scale), self.arrow_shapes(scale))

    def kind(self, source: int, destination: int) -> tuple[LegendKey, str]:
        """Return an edge's kind and label. An edge that stands for several has the first's kind and no label."""
        originals = self.visible.originals.get((source, destination), [(source, destination)])
        plain = len(originals) == 1 and source not in self.visible.members
        function, (source, destination) = self.viewpoint.function, originals[0]
        if source not in self._kinds:
            self._kinds[source] = edge_kinds(function, function.by_id[source], self.following.get(source), self.flow)
        kind, text = self._kinds[source][function.by_id[destination].number]
        return kind, self.marks.edge_labels.get(originals[0], text) if plain else ""

    def route(self, number: int) -> Route:
        route, edge = self.layout.route(number), self.graph.edges[number]
        if spare := self.layout.boxes[edge[0]].height - self._boxes_as_placed[edge[0]].height:
            (x, y), *rest = route.points
            route = route._replace(points=((x, y - spare), *rest))
        if self._offsets.keys().isdisjoint(edge):
            return route
        was, now = ((boxes[edge[0]], boxes[edge[1]]) for boxes in (self._boxes_as_placed, self.boxes))
        return rerouted(route, was, now)

    @cached_property
    def _highlighted_edges(self) -> dict[int, str]:
        """The colours of highlighted edges, by edge number: the overlays' edges, and those of the selected block."""
        selection, lit = self.viewpoint.selection, self.marks.edges
        chosen = selection.block if selection.instruction is None else None
        if chosen is None and not lit:
            return {}
        found = {}
        for number, edge in enumerate(self.graph.edges):
            for original in self.visible.originals.get(edge) or (edge,):
                if original in lit:
                    found[number] = lit[original]
                elif chosen in original and (selection.edge_to is None or original == (chosen, selection.edge_to)):
                    found[number] = "chosen"
        # Hundreds of edges through one hub would light up the same trunks.
        bundled = [number for number in found if self.layout.bundled[number]]
        return found if len(bundled) <= _MOST_LIT else {n: found[n] for n in found.keys() - set(bundled)}

    def _edges_in(self, area: Rect) -> list[int]:
        """Return the edges and trunks in view, but not what a trunk stands for. A dragged block's may be anywhere."""
        in_view = intersecting(self.layout.route_bounds, area) & ~self.layout.bundled
        in_view[self._dragged_edges] = False
        numbers = np.flatnonzero(in_view)
        if len(numbers) > _MOST_DISTANT_EDGES:  # too many to route each
            numbers = self.layout.distinct_routes(numbers, area.y - _EDGE_MARGIN, area.y + area.height + _EDGE_MARGIN)
        return [*numbers.tolist(), *self._dragged_edges]

    @cached_property
    def _dragged_edges(self) -> list[int]:
        edges = self.graph.edges if self._offsets else ()
        return [number for number, edge in enumerate(edges) if not self._offsets.keys().isdisjoint(edge)]

    def _edge_shapes(self, area: Rect, scale: float) -> Iterator[Shape]:
        detailed, numbers = scale >= BARS * 1.5, self._edges_in(area)
        if not detailed and len(numbers) > _MOST_DISTANT_EDGES:
            bounds = self.layout.route_bounds[numbers]
            numbers = np.array(numbers)[np.argsort(bounds[:, 1] - bounds[:, 3])[:_MOST_DISTANT_EDGES]].tolist()
        drawn: set[object] = {()}
        for number in sorted(numbers, key=lambda number: number < len(self.graph.edges)):
            if (trunk := number - len(self.graph.edges)) >= 0:
                # A hub's trunks span much of the graph. Most miss the area, or run through it along the same line.
                if (segments := visible_segments(points := self.layout.route(number).points, area)) not in drawn:
                    drawn.add(segments)
                    line = (points, BUNDLED.colour, 2.2)
                    yield from arrow(*line) if detailed and self.layout.trunks[trunk] else [polyline(*line)]
                continue
            route, (kind, text) = self.route(number), self.kind(*self.graph.edges[number])
            # Edges to one block, such as a function's early exits, share most of their way.
            if (part := number if route.curved else (visible_segments(route.points, area), kind)) not in drawn:
                drawn.add(part)
                yield from edge_shapes(route, kind, None, detailed)
            if text and scale >= READABLE and -_EDGE_MARGIN < route.label[1] - area.y < area.height + _EDGE_MARGIN:
                colour = self._highlighted_edges.get(number) if self.marks.edge_labels else None
                yield label(*route.label, text, colour or "muted", 10, bool(colour))
        lit = np.fromiter(self._highlighted_edges, int, len(self._highlighted_edges))
        for number in lit if self._offsets else lit[intersecting(self.layout.route_bounds[lit], area)]:
            kind = BUNDLED if self.layout.bundled[number] else self.kind(*self.graph.edges[number])[0]
            yield from edge_shapes(self.route(int(number)), kind, self._highlighted_edges[number], detailed)

    def hit(self, x: float, y: float) -> Hit | None:
        if found := super().hit(x, y):
            return found
        for number in self._edges_in(Rect(x - 4, y - 4, 8, 8)):
            if number < len(self.graph.edges) and passes_near(self.route(number), x, y, 4):
                return self._hit_edge(self.graph.edges[number])
        return None

    def _hit_edge(self, edge: Edge) -> Hit:
        kind, text = self.kind(*edge)
        source, destination = self.visible.originals.get(edge, [edge])[0]
        names = " → ".join(self.viewpoint.function.by_id[end].name for end in (source, destination))
        return Hit(Selection(source, edge_to=destination), f"{names}: {kind.meaning} {text}".strip())

    @cached_property
    def legend(self) -> Sequence[LegendKey]:
        kinds = {self.kind(*edge)[0] for edge in self.graph.edges[:_LEGEND_FROM]}
        keys = [*super().legend, *sorted(kinds, key=lambda kind: (kind is not TAKEN, kind.meaning))]
        keys += [BUNDLED] * bool(self.layout.trunks)
        in_loops = (card.block.number in self.flow.innermost_loop for node, card in self.cards.items() if node >= 0)
        return keys + [LegendKey("block in a loop", "loop")] * (bool(self.flow.loops) and any(in_loops))
