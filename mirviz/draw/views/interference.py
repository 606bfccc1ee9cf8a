"""The interference graph: an allocator's, just after the chosen decision, or else the one that liveness gives.

A small graph is drawn whole, and its nodes stay where they are for a round. Of a large one, one value is drawn with its
neighbours around it. In a figure, a matrix shows a graph that has no room. Inside linear-scan the intervals take its
place.
"""

import math
import textwrap
from bisect import bisect
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from itertools import accumulate

from mirviz.draw.caveats import caveat_keys
from mirviz.draw.interference.curved_edges import curved_edges
from mirviz.draw.interference.graph import InterferenceGraph, interference_graph_at
from mirviz.draw.interference.matrix import MOST_IN_MATRIX, MatrixNode, matrix_drawing
from mirviz.draw.interference.positions import LONGEST_NAME, name_room, node_width, star_boxes, whole_graph_boxes
from mirviz.draw.interference.spill_table import add_spill_table
from mirviz.draw.picture import Drawing, Hit, LegendKey, Picture, message
from mirviz.draw.shapes import LINE, Box, Path, Shape, centred, label, shifted, text_width
from mirviz.draw.views.intervals import intervals_picture
from mirviz.draw.views.register_tracks import register_tracks_picture
from mirviz.layout import Rect, bounds
from mirviz.mir.three_address.printer import shown_sentence
from mirviz.passes.edit import Refusal
from mirviz.regalloc.greedy.record import QueueState
from mirviz.regalloc.linear_scan.state import ScanState
from mirviz.semantics.table_gaps import DependentAnswer
from mirviz.view.chosen_decision import chosen_decision, register_colours, selection_of_value
from mirviz.view.chosen_value import chosen_names
from mirviz.view.viewpoint import Viewpoint
from mirviz.wording import cost_text, counted, listed, name_order, shortened

_MOST_AROUND, _MOST_STACKED = 24, 12
_MARGIN, _STACK_ROW = 14.0, 19.0
#: The most that the nodes are spread across. In a room that is less wide for its height, the stack lies under them.
_WIDEST, _WIDE = 900.0, 1.7
_INTERFERES = LegendKey("cannot share a register", "taken", "text", "──")
_COPY = LegendKey("copy", "copy", "text", "- -")
_GIVEN_UP = LegendKey("copy given up", "faint", "text", "···")
_THIS_DECISION = LegendKey("this decision", "ink", "box")
#: A graph of so few nodes is never a matrix. A larger one is in a paper's column, or where it overflows by more.
_FEW, _MOST_OVERFLOW = 16, 1.06


def interference_picture(viewpoint: Viewpoint) -> Picture:
    chosen = {viewpoint.selection.value or "", *chosen_names(viewpoint)}
    now = chosen_decision(viewpoint)
    if now and isinstance(now.state, ScanState):
        return intervals_picture(now, chosen, viewpoint)
    if now and isinstance(now.state, QueueState):
        return register_tracks_picture(now.decision, now.state, chosen, viewpoint)
    try:
        graph = interference_graph_at(viewpoint)
    except Refusal as refusal:
        return message(f"There is too much to draw: {refusal}")
    if graph is None:
        return message("There are no virtual registers at this step. Go to the allocator, or to a step before it.")
    drawing = _GraphDrawer(graph, now.decision.values if now else (), chosen, viewpoint).drawing
    if now and now.decision.candidates:
        add_spill_table(drawing, now.decision, viewpoint)
    return drawing


class _GraphDrawer:
    def __init__(
        self,
        graph: InterferenceGraph,
        subjects: Sequence[str],
        chosen: Collection[str],
        viewpoint: Viewpoint,
    ) -> None:
        self._graph, self._state, self._viewpoint = graph, graph.state, viewpoint
        self._shown = partial(shown_sentence, function=viewpoint.function)
        known = set(graph.names)
        self._subjects = list(dict.fromkeys(graph.node_of(name) for name in subjects if name in known))
        self._chosen = sorted({graph.node_of(name) for name in chosen if name in known and name[0] == "%"})
        fixed = [name for name in graph.names if name[0] == "$"] if viewpoint.function.is_exercise else ()
        self._colours = register_colours((*graph.registers.values(), *fixed), viewpoint.function.target)
        self._depths = {node: depth for depth, node in enumerate(self._state.stack if self._state else (), 1)}
        self.drawing = Drawing()
        self._stack_width = max(map(node_width, graph.names[:100]), default=0) + 14
        width, height = min(viewpoint.max_width, _WIDEST) - 2 * _MARGIN, viewpoint.max_height - 2 * _MARGIN
        is_wide = width > _WIDE * height if height < math.inf else not viewpoint.is_narrow
        # The stack's place is kept even without one, so that the nodes stay still when the decisions begin.
        self._room = (width - self._stack_width - 24, height) if is_wide else (width, height - _STACK_ROW - _MARGIN)
        places = whole_graph_boxes(graph, self._room)
        if matrix := self._matrix(places, self._room[0] if is_wide and self._state else viewpoint.max_width):
            self.drawing = matrix
        elif places:
            self._boxes = {name: box for name, box in places.items() if graph.node_of(name) == name}
            order = {node: index for index, node in enumerate(self._boxes)}
            edges = [(a, b) for a in order for b in sorted(graph.neighbours(a)) if order[a] < order[b]]
            self._draw(edges, graph.links(order), places, "")
        else:
            self._draw_around(self._focus())
        if self._state:
            (self._draw_upright_stack if is_wide else self._draw_lying_stack)(self._state.stack)

    def _matrix(self, places: Mapping[str, Rect] | None, width: float) -> Drawing | None:
        """Return the matrix, if this is a figure with a width, and the matrix fits where the graph does not."""
        graph, viewpoint = self._graph, self._viewpoint
        if not viewpoint.is_figure or viewpoint.max_width == math.inf or len(graph.names) > MOST_IN_MATRIX:
            return None
        if places:
            extent = bounds([*places.values()])
            overflow = max(extent.width / self._room[0], extent.height / self._room[1])
            is_tangled = viewpoint.is_narrow and not self._state
            if len(places) <= _FEW or (overflow <= _MOST_OVERFLOW and not is_tangled):
                return None
        elif self._chosen or self._subjects:  # the figure is about that value and its neighbours
            return None
        names, keys = [name for name in graph.names if graph.node_of(name) == name], []
        nodes = []
        for name in names:
            status, colour, key = self._status(name)
            outline = "ink" if name in self._subjects else "chosen" if name in self._chosen else None
            keys += [key] * bool(key and colour) + [_THIS_DECISION] * (name in self._subjects)
            ink = "faint" if name in self._depths else "physical" if name[0] == "$" else "ink"
            fill = f"{colour}/32" if colour else None
            nodes.append(MatrixNode(name, self._title(name), status, ink, fill, outline, self._hit(name)))
        copies = {frozenset(link[:2]): link.open for link in graph.links(set(names))}
        matrix = matrix_drawing(nodes, graph.neighbours, self._cell_colour, copies, width)
        matrix.keys = [*caveat_keys(viewpoint.function, DependentAnswer.LIVENESS), *matrix.keys, *filter(None, keys)]
        fits = max(matrix.width / viewpoint.max_width, matrix.height / viewpoint.max_height) <= 1
        return matrix if fits else None

    def _cell_colour(self, one: str, other: str) -> str:
        return self._edge_style(*sorted((one, other)))[0]

    def _focus(self) -> str:
        graph = self._graph
        values = [node for node in (*self._chosen, *self._subjects) if node[0] == "%"] or self._subjects
        return values[0] if values else graph.node_of(_busiest(graph))

    def _draw_around(self, focus: str) -> None:
        graph = self._graph
        neighbours = set(graph.neighbours(focus))
        sides = ({graph.node_of(one), graph.node_of(other)} for one, other in graph.copies)
        partners = {node for pair in sides if focus in pair for node in pair}
        # One holder of each register tells more than many of the same.
        holders = {graph.register(node): node for node in sorted(neighbours) if graph.register(node)}.values()
        informative = {*holders, *partners}
        around = sorted(
            (neighbours | partners | set(self._subjects[:3])) - {focus},
            key=lambda node: (
                node not in self._subjects,
                node not in informative,
                not graph.in_graph(node),
                len(node),
                node,
            ),
        )
        shown = sorted(around[:_MOST_AROUND], key=name_order)
        self._boxes = star_boxes(focus, shown, (self._room[0], self._room[1] - 2 * LINE))
        edges = [(focus, node) for node in shown if node in neighbours]
        part = f"{len(edges)} of its" if len(edges) < len(neighbours) else "its"
        heading = f"{focus} and {part} {counted(len(neighbours), 'neighbour')}, without the edges among them."
        self._draw(
            edges, [link for link in graph.links(self._boxes) if focus in link], self._boxes, self._shown(heading)
        )

    def _draw(
        self,
        edges: Sequence[tuple[str, str]],
        links: Sequence[tuple[str, str, bool]],
        room: Mapping[str, Rect],
        heading: str,
    ) -> None:
        order = {node: index for index, node in enumerate(room)}
        pairs = tuple((order[one], order[other]) for one, other in (*edges, *(link[:2] for link in links)))
        styles = [self._edge_style(*edge) for edge in edges]
        styles += [("copy", 1.8, True) if is_open else ("faint", 1.0, True) for _, _, is_open in links]
        lines = sorted(zip(styles, curved_edges(tuple(room.values()), pairs), strict=True), key=lambda pair: pair[0][1])
        shapes: list[Shape] = [Path(c.start, ((*c.control, *c.end),), *style) for style, c in lines]
        for node, box in self._boxes.items():
            shapes += self._node(node, box)
        # Only a line that ends at a box has a dot there.
        dots = (("faint" if style[0].startswith("border") else style[0], curve) for style, curve in lines)
        shapes += (Box(x - 2, y - 2, 4, 4, dot, radius=2) for dot, c in dots for x, y in (c.start, c.end))

        corners = [corner for box in room.values() for corner in (box[:2], (box.x + box.width, box.y + box.height))]
        left, top = (min(corner[axis] for corner in corners) - _MARGIN for axis in (0, 1))
        caption = textwrap.wrap(heading, max(int(self._room[0] / text_width("m", 11)), 20))
        top -= LINE * len(caption)
        drawing = self.drawing
        drawing.parts = [shifted(shape, -left, -top) for shape in shapes]
        drawing.parts += (label(_MARGIN, 4 + row * LINE, line, "muted", 11) for row, line in enumerate(caption))
        drawing.width = max(
            max(x for x, _ in corners) - left + _MARGIN, text_width(max(caption, key=len, default=""), 11) + 2 * _MARGIN
        )
        drawing.height = max(y for _, y in corners) - top + _MARGIN
        drawing.targets = [(b._replace(x=b.x - left, y=b.y - top), self._hit(n)) for n, b in self._boxes.items()]
        drawing.keys = [_INTERFERES, *(_COPY if is_open else _GIVEN_UP for _, _, is_open in links), *drawing.keys]
        drawing.keys[:0] = caveat_keys(self._viewpoint.function, DependentAnswer.LIVENESS)

    def _counts_in_degree(self, node: str) -> bool:
        return node[0] == "%" or bool(self._state and node in self._state.precoloured)

    def _is_present(self, node: str) -> bool:
        return node not in self._depths and node not in self._graph.spilled

    def _edge_style(self, one: str, other: str) -> tuple[str, float, bool]:
        """Return an edge's colour, thickness and dashing. Edges that decided the choice are bold; removed ones fade."""
        for node, end in ((one, other), (other, one)):
            if (
                node in self._subjects[:1]
                and self._is_present(end)
                and (self._counts_in_degree(end) or node not in self._depths)
            ):
                return "ink", 2.2, False
        if one in self._chosen or other in self._chosen:
            return "chosen" if self._is_present(one) and self._is_present(other) else "chosen/40", 1.6, False
        return (
            ("taken/75", 1.1, False) if self._is_present(one) and self._is_present(other) else ("border/60", 1, False)
        )

    def _status(self, node: str) -> tuple[str, str | None, LegendKey | None]:
        """Return the second line of a node, its colour if it has one, and the legend key for that colour."""
        graph = self._graph
        if node[0] == "$":
            meaning = "fixed register" + ", without its edges" * (not graph.has_register_edges)
            mark = "r" if self._viewpoint.function.has_bare_names else "$"
            return "fixed", self._colours.get(node), LegendKey(meaning, "physical", "box", mark)
        if register := graph.register(node):
            return (
                self._shown(register),
                self._colours[register],
                LegendKey("one colour, one register", "series-0", mark=self._shown("$r")),
            )
        if node in graph.spilled:
            return "✕ spilled", "spill", LegendKey("spilled", "spill", mark="✕")
        if node in self._depths:
            return "on stack", None, None
        return f"degree {graph.degree(node)}", None, None

    def _node(self, node: str, box: Rect) -> Iterator[Shape]:
        status, colour, key = self._status(node)
        self.drawing.keys += [key] if key else []
        is_on_stack, fixed = node in self._depths, node[0] == "$"
        stroke, thickness = colour or ("physical" if fixed else "faint" if is_on_stack else "taken"), 1.2
        if node in self._subjects:
            stroke, thickness = "ink", 2.4
            self.drawing.keys.append(_THIS_DECISION)
        radius = 2 if fixed else 11
        if node in self._chosen:
            yield Box(box.x - 4, box.y - 4, box.width + 8, box.height + 8, None, "chosen", 2, radius + 4)
        yield Box(
            *box,
            f"{colour}/32" if colour else "page" if is_on_stack else "card",
            stroke,
            thickness,
            radius,
            is_on_stack,
        )
        middle = box.x + box.width / 2
        yield centred(
            middle, box.y + 11, self._title(node), "faint" if is_on_stack and stroke != "ink" else "ink", bold=True
        )
        yield centred(middle, box.y + 24.5, status, "faint" if is_on_stack else "ink" if colour else "muted", 10)

    def _title(self, node: str) -> str:
        members = self._graph.members(node)
        whole, short = self._shown(" ".join(members[:5])), shortened(self._shown(node), LONGEST_NAME)
        return whole if len(whole) <= name_room(node) else f"{short}+{len(members) - 1}" if members[1:] else short

    def _hit(self, node: str) -> Hit:
        members = self._graph.members(node)
        tip = [f"{listed(members, 12)}: merged" if members[1:] else node]
        tip.append(f"Interferes with {listed(sorted(self._graph.neighbours(node)), 12) or 'nothing'}")
        if self._state and node[0] == "%":
            cost = self._state.costs[node]
            tip.append(f"{node} may have {listed(self._state.allowed[node], 8, 'or') or 'no register'}")
            tip.append(f"Spilling {node} " + ("would not help" if cost == math.inf else f"costs {cost_text(cost)}"))
        return Hit(selection_of_value(node, self._viewpoint), self._shown("\n".join(tip)))

    def _draw_upright_stack(self, stack: Sequence[str]) -> None:
        """Draw the simplify stack to the right. Of a deep stack only the top shows."""
        drawing, width, rows = self.drawing, self._stack_width, min(len(self._graph.names), _MOST_STACKED)
        x, floor = drawing.width + 10, max(drawing.height - _MARGIN - LINE, rows * _STACK_ROW + _MARGIN)
        for height, node in enumerate(stack[-rows:], 1):
            self._draw_stacked(node, Rect(x, floor - height * _STACK_ROW, width, _STACK_ROW - 2))
        words = f"+{len(stack) - rows:,} below" if len(stack) > rows else "stack"
        drawing.parts += (
            Box(x - 4, floor, width + 8, 1.5, "muted"),
            centred(x + width / 2, floor + 11, words, "muted", 11),
        )
        drawing.width, drawing.height = x + width + _MARGIN, floor + LINE + _MARGIN

    def _draw_lying_stack(self, stack: Sequence[str]) -> None:
        """Draw the simplify stack under the graph, with its top on the right. Of a deep stack only the top shows."""
        drawing, y = self.drawing, self.drawing.height
        drawing.width = max(drawing.width, min(self._room[0], 280))
        x = _MARGIN + text_width(f"stack +{len(self._graph.names)}", 11) + 8
        widths = [text_width(self._stacked_title(node), 11) + 14 for node in stack[::-1][: 3 * _MOST_STACKED]]
        count = bisect(list(accumulate(widths)), drawing.width - x - 4)
        words = f"stack +{len(stack) - count}" if len(stack) > count else "stack"
        drawing.parts.append(label(x - 8 - text_width(words, 11), y + 1, words, "muted", 11))
        drawing.parts.append(Box(x - 4, y - 3, 1.5, _STACK_ROW + 4, "muted"))
        for node, width in zip(stack[len(stack) - count :], widths[:count][::-1], strict=True):
            self._draw_stacked(node, Rect(x, y, width - 2, _STACK_ROW - 2))
            x += width
        drawing.height = y + _STACK_ROW + _MARGIN

    def _is_optimistic(self, node: str) -> bool:
        return bool(self._state and node in self._state.optimistic)

    def _stacked_title(self, node: str) -> str:
        return self._title(node) + " ?" * self._is_optimistic(node)

    def _draw_stacked(self, node: str, box: Rect) -> None:
        drawing, is_optimistic = self.drawing, self._is_optimistic(node)
        stroke = "ink" if node in self._subjects else "spill" if is_optimistic else "border"
        drawing.parts.append(Box(*box, "spill/12" if is_optimistic else "card", stroke, 1 + (stroke == "ink"), 3))
        drawing.parts.append(centred(box.x + box.width / 2, box.y + 8.5, self._stacked_title(node), size=11))
        drawing.targets.insert(0, (box, self._hit(node)))
        drawing.keys += [LegendKey("may have to be spilled", "spill", "box", "?")] if is_optimistic else []


def _busiest(graph: InterferenceGraph) -> str:
    """Return the value with the most neighbours, among a sample that is spread over the function."""
    values = [name for name in graph.names if name[0] == "%"]
    return max(values[:: len(values) // 100 + 1], key=lambda name: len(graph.first_neighbours(name)))
