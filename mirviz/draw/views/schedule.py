"""The dependence graph of one scheduling region, laid out by Graphviz, with its latencies and its critical path."""

from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from mirviz.draw.layouts import Compute, compute_here, spline_layout
from mirviz.draw.picture import Drawing, Hit, LegendKey, Picture, message
from mirviz.draw.shapes import LINE, Box, Shape, Span, Spans, Text, arrow, label, shifted, spline_arrow, text_width
from mirviz.draw.syntax import instruction_spans, wrap
from mirviz.layout import Graph, Rect, Sizes, order, place
from mirviz.mir import Site
from mirviz.timeline.schedule import EXIT, Dependence, Region
from mirviz.timeline.step import EventKind
from mirviz.view.chosen_region import chosen_region
from mirviz.view.viewpoint import Selection, Viewpoint
from mirviz.wording import counted

CRITICAL = LegendKey("critical path", "spill", "thick-arrow")
_DATA = LegendKey("data, with its latency", "taken", "arrow")
_ORDER = LegendKey("order only", "fall-through", "dashed-arrow")
_PREFERENCE = LegendKey("preferred order", "fall-through", "hollow-arrow")
_MOVED = LegendKey("moved", "moved")
NO_REGIONS = "No scheduling region is known at this step. LLVM's machine-scheduler and postmisched have them."
_MOST_NODES = 150
_WRAP, _SMALL = 40, 10
_USUAL_ROOM = (1000.0, 1200.0)


class DrawnNode(NamedTuple):
    site: Site | None
    #: The instruction, and then a line on its place in the schedule.
    lines: tuple[Spans, ...]
    is_moved: bool
    is_critical: bool
    reason: str


class DrawnRegion(NamedTuple):
    """What a picture of a region shows, before it is laid out. The end of the region has the highest number."""

    heading: Spans
    nodes: dict[int, DrawnNode]
    #: Each edge's style and label.
    edges: dict[tuple[int, int], tuple[LegendKey, str]]

    @property
    def keys(self) -> list[LegendKey]:
        used = {key for key, _ in self.edges.values()} | {_MOVED for node in self.nodes.values() if node.is_moved}
        return [key for key in (CRITICAL, _DATA, _ORDER, _PREFERENCE, _MOVED) if key in used]


def drawn_region(viewpoint: Viewpoint) -> DrawnRegion | None:
    if not (region := chosen_region(viewpoint)):
        return None
    end, shown = len(region.nodes), _shown_nodes(region, viewpoint.selection.instruction)
    edges = {
        (source, end if target == EXIT else target): style
        for (source, target), style in _styled_edges(region).items()
        if source in shown and (target in shown or target == EXIT)
    }
    nodes = dict(_nodes(region, shown, viewpoint))
    if any(target == end for _, target in edges):
        site = None if region.boundary is None else viewpoint.function.find(region.boundary)
        lines = (*(_code(site, viewpoint) if site else ()), (Span("end of the region", "muted"),))
        nodes[end] = DrawnNode(site, lines, False, any(edge.target == EXIT for edge in region.critical_path), "")
    first, last = (viewpoint.function.find(region.nodes[region.order[at]].instruction) for at in (0, -1))
    assert first and last
    facts = f"{counted(end, 'instruction')}, critical path {counted(region.critical_length, 'cycle')}"
    facts += f"; the {len(shown)} nearest to the choice are drawn" if len(shown) < end else ""
    return DrawnRegion((Span(f"{first.at} to {last.at} ", bold=True), Span(facts, "muted")), nodes, edges)


def _shown_nodes(region: Region, chosen: int | None) -> set[int]:
    """Of a very long region, take those around the chosen instruction in the new order."""
    middle = next((at for at, node in enumerate(region.order) if region.nodes[node].instruction == chosen), 0)
    start = max(0, min(middle - _MOST_NODES // 2, len(region.order) - _MOST_NODES))
    return set(region.order[start : start + _MOST_NODES])


def _styled_edges(region: Region) -> dict[tuple[int, int], tuple[LegendKey, str]]:
    """Give two nodes one edge. An ordering without latency is left out where other edges imply it."""
    import networkx as nx  # it would add 0.1 s to the start of the window and of every export

    between: dict[tuple[int, int], list[Dependence]] = {}
    for edge in region.edges:
        between.setdefault((edge.source, edge.target), []).append(edge)
    binding = nx.DiGraph([pair for pair, edges in between.items() if not all(edge.is_preference for edge in edges)])
    is_small = len(region.nodes) <= 4 * _MOST_NODES and nx.is_directed_acyclic_graph(binding)
    needed = nx.transitive_reduction(binding) if is_small else binding
    critical = {(edge.source, edge.target) for edge in region.critical_path}
    styles = {}
    for pair, edges in between.items():
        edge = max(edges, key=lambda each: (each.latency, each.kind == "data", not each.is_preference))
        is_data = any(each.kind == "data" for each in edges)
        if pair in critical or is_data or edge.latency or edge.is_preference or needed.has_edge(*pair):
            key = CRITICAL if pair in critical else _DATA if is_data else _PREFERENCE if edge.is_preference else _ORDER
            kind = "" if edge.kind == "data" or (edge.kind, edge.target) == ("artificial", EXIT) else edge.kind
            styles[pair] = key, f"{edge.latency if edge.latency or not kind else ''} {kind}".strip()
    return styles


def _nodes(region: Region, shown: set[int], viewpoint: Viewpoint) -> Iterator[tuple[int, DrawnNode]]:
    moved = {event.subject for event in viewpoint.step.events if event.kind is EventKind.MOVED}
    critical = {end for edge in region.critical_path for end in (edge.source, edge.target)}
    for number in filter(shown.__contains__, region.order):
        node = region.nodes[number]
        site = viewpoint.function.find(node.instruction)
        assert site
        facts = (Span(f"{site.at}  SU({number})  latency {node.latency}", "muted"),)
        reason = f"Depth {node.depth}, height {node.height}" + f"; {node.reason}" * bool(node.reason)
        yield number, DrawnNode(site, (*_code(site, viewpoint), facts), site.id in moved, number in critical, reason)


def _code(site: Site, viewpoint: Viewpoint) -> tuple[Spans, ...]:
    function = viewpoint.function
    spans = instruction_spans(site.instruction, function, viewpoint.exact, hide_classes=viewpoint.state.hide_classes)
    return wrap(spans, viewpoint.wrap or _WRAP)[0][:6]


def schedule_picture(viewpoint: Viewpoint, compute: Compute = compute_here) -> Picture:
    """Draw the chosen region downwards or sideways, whichever shrinks less to fit a width and height."""
    if not (drawn := drawn_region(viewpoint)):
        return message(NO_REGIONS)
    width = min(viewpoint.max_width, _USUAL_ROOM[0]) if viewpoint.max_height == inf else viewpoint.max_width
    height = min(viewpoint.max_height, _USUAL_ROOM[1])
    drawings = (_laid_out(drawn, viewpoint, compute, sideways, width) for sideways in (False, True))
    return min(drawings, key=lambda each: max(1, each.width / width, each.height / height))


def _laid_out(drawn: DrawnRegion, viewpoint: Viewpoint, compute: Compute, sideways: bool, width: float) -> Drawing:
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
            selection = Selection(viewpoint.function.by_number[node.site.at.block].id, node.site.id)
            drawing.targets.append((boxes[number], Hit(selection, node.reason)))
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
        style = (key.colour, 2.6 if key is CRITICAL else 1.2, key is _ORDER, key is _PREFERENCE)
        parts += (spline_arrow if route.curved else arrow)(route.points, *style)
        parts.append(label(route.label[0] + 3, route.label[1], text, ink, _SMALL))
    drawing = Drawing(layout.width, layout.height + LINE, [shifted(part, 0, LINE) for part in parts])
    return drawing, {number: box._replace(y=box.y + LINE) for number, box in layout.boxes.items()}


def _node_shapes(node: DrawnNode, box: Rect, viewpoint: Viewpoint) -> Iterator[Shape]:
    is_chosen = node.site is not None and node.site.id == viewpoint.selection.instruction
    colour = "chosen" if is_chosen else CRITICAL.colour if node.is_critical else "border"
    yield Box(*box, f"{_MOVED.colour}/14" if node.is_moved else "card", colour, 2.4 if is_chosen else 1.2, 3)
    *code, facts = node.lines
    yield from (Text(box.x + 8, box.y + 3 + row * LINE, line) for row, line in enumerate(code))
    yield Text(box.x + 8, box.y + 4 + len(code) * LINE, facts, _SMALL)
