"""The nodes and edges that a picture of a scheduling region shows, before they are laid out."""

from collections.abc import Iterator
from typing import NamedTuple

from mirviz.draw.picture import Hit, LegendKey
from mirviz.draw.shapes import Box, Span, Spans
from mirviz.draw.syntax import instruction_spans, wrap
from mirviz.layout import Rect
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
_MOST_NODES = 150
_WRAP = 40


class DrawnNode(NamedTuple):
    site: Site | None
    #: The instruction, and then a line on its place in the schedule.
    lines: tuple[Spans, ...]
    is_moved: bool
    is_critical: bool
    reason: str
    #: None for the end of the region.
    latency: int | None = None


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


def drawn_region(viewpoint: Viewpoint, most: int = _MOST_NODES) -> DrawnRegion | None:
    """Return what is shown of the chosen region, with at most this many of its instructions."""
    if not (region := chosen_region(viewpoint)):
        return None
    end, shown = len(region.nodes), _shown_nodes(region, viewpoint, most)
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
    if len(shown) < end:
        places = [node.site.at for number, node in nodes.items() if node.site and number in shown]
        facts += f"; only {places[0]} to {places[-1]} are drawn"
    return DrawnRegion((Span(f"{first.at} to {last.at} ", bold=True), Span(facts, "muted")), nodes, edges)


def edge_style(key: LegendKey) -> tuple[str, float, bool, bool]:
    """Return an arrow's colour and thickness, and whether it is dashed and hollow."""
    return key.colour, 2.6 if key is CRITICAL else 1.2, key is _ORDER, key is _PREFERENCE


def node_box(node: DrawnNode, box: Rect, viewpoint: Viewpoint) -> Box:
    is_chosen = node.site is not None and node.site.id == viewpoint.selection.instruction
    colour = "chosen" if is_chosen else CRITICAL.colour if node.is_critical else "border"
    return Box(*box, f"{_MOVED.colour}/14" if node.is_moved else "card", colour, 2.4 if is_chosen else 1.2, 3)


def node_hit(node: DrawnNode, viewpoint: Viewpoint) -> Hit:
    assert node.site
    return Hit(Selection(viewpoint.function.by_number[node.site.at.block].id, node.site.id), node.reason)


def _shown_nodes(region: Region, viewpoint: Viewpoint, most: int) -> set[int]:
    """Of a long region, take those around the chosen instruction in the new order, or else around one with a note."""
    places = {region.nodes[node].instruction: at for at, node in enumerate(region.order)}
    wanted = (viewpoint.selection.instruction, *(each.subject.id for each in viewpoint.markup.annotations))
    middle = next((places[each] for each in wanted if each in places), 0)
    start = max(0, min(middle - most // 2, len(region.order) - most))
    return set(region.order[start : start + most])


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
        lines = (*_code(site, viewpoint), facts)
        yield number, DrawnNode(site, lines, site.id in moved, number in critical, reason, node.latency)


def _code(site: Site, viewpoint: Viewpoint) -> tuple[Spans, ...]:
    function = viewpoint.function
    spans = instruction_spans(site.instruction, function, viewpoint.exact, hide_classes=viewpoint.state.hide_classes)
    return wrap(spans, viewpoint.wrap or _WRAP)[0][:6]
