"""A region as a dependence graph, laid out by Graphviz."""

from collections.abc import Iterator

from mirviz.draw.layouts import Compute, spline_layout
from mirviz.draw.picture import Drawing
from mirviz.draw.schedule.region import CRITICAL, DrawnNode, DrawnRegion, edge_style, node_box, node_hit
from mirviz.draw.shapes import LINE, Shape, Text, arrow, label, shifted, spline_arrow, text_width
from mirviz.layout import Graph, Rect, Sizes, order, place
from mirviz.view.viewpoint import Viewpoint

_SMALL = 10


def graph_drawing(drawn: DrawnRegion, viewpoint: Viewpoint, compute: Compute, sideways: bool, width: float) -> Drawing:
    sizes = {
        number: (16 + max(text_width(facts, _SMALL), *map(text_width, code), 0), (len(code) + 1) * LINE + 4)
        for number, (*code, facts) in ((number, node.lines) for number, node in drawn.nodes.items())
    }
    drawing, boxes = _dependent_part(drawn, sizes, compute, sideways)
    # Graphviz would put all the nodes that have no edge in one rank.
    right, x, y = max(drawing.width, width) - 8, 8.0, drawing.height
    for number in [number for number in drawn.nodes if number not in boxes]:
        if x > 8 and x + sizes[number][0] > right:
            x, y = 8, drawing.height
        boxes[number] = Rect(x, y, *sizes[number])
        x += sizes[number][0] + 8
        drawing.width, drawing.height = max(drawing.width, x), max(drawing.height, y + sizes[number][1] + 8)
    for number, node in drawn.nodes.items():
        drawing.parts += _node_shapes(node, boxes[number], viewpoint)
        if node.site:
            drawing.targets.append((boxes[number], node_hit(node, viewpoint)))
    drawing.parts.insert(0, Text(8, 4, drawn.heading))
    drawing.width, drawing.keys = max(drawing.width, text_width(drawn.heading) + 16), drawn.keys
    return drawing


def _dependent_part(
    drawn: DrawnRegion, sizes: Sizes, compute: Compute, sideways: bool
) -> tuple[Drawing, dict[int, Rect]]:
    """Return the edges, and the boxes of the nodes that have any. A graph too large for splines is orthogonal."""
    if not drawn.edges:
        return Drawing(0, LINE + 12), {}
    ends = {end for edge in drawn.edges for end in edge}
    graph = Graph(tuple(number for number in drawn.nodes if number in ends), tuple(drawn.edges))
    widths = tuple(text_width(text, _SMALL) + 6 for _, text in drawn.edges.values())
    splines = spline_layout(compute, graph, sizes, widths, sideways)
    layout = splines or place(compute(order, graph) or order(graph, use_dot=False), sizes)
    parts: list[Shape] = []
    for number, (key, text) in enumerate(drawn.edges.values()):
        route, ink = layout.route(number), key.colour if key is CRITICAL else "muted"
        parts += (spline_arrow if route.curved else arrow)(route.points, *edge_style(key))
        parts.append(label(route.label[0] + 3, route.label[1], text, ink, _SMALL))
    drawing = Drawing(layout.width, layout.height + LINE, [shifted(part, 0, LINE) for part in parts])
    return drawing, {number: box._replace(y=box.y + LINE) for number, box in layout.boxes.items()}


def _node_shapes(node: DrawnNode, box: Rect, viewpoint: Viewpoint) -> Iterator[Shape]:
    yield node_box(node, box, viewpoint)
    *code, facts = node.lines
    yield from (Text(box.x + 8, box.y + 3 + row * LINE, line) for row, line in enumerate(code))
    yield Text(box.x + 8, box.y + 4 + len(code) * LINE, facts, _SMALL)
