"""PHI webs as graphs of their own, flowing left to right. A web that lost PHIs in this step shows them as ghosts."""

from collections.abc import Iterator
from itertools import product
from math import inf

from mirviz.analysis.phi_webs import PhiWeb, phi_webs
from mirviz.draw.layouts import Compute, compute_here, spline_layout
from mirviz.draw.overlays.phi_webs import chosen_webs
from mirviz.draw.picture import Drawing, Hit, LegendKey, Picture, message
from mirviz.draw.shapes import LINE, Box, Shape, Span, Text, arrow, label, shifted, spline_arrow, text_width
from mirviz.layout import Graph, Rect, Sizes, order, place
from mirviz.layout.graph import Edge
from mirviz.mir import Site
from mirviz.mir.three_address.printer import as_written, statement_text
from mirviz.view.chosen_value import chosen_names
from mirviz.view.viewpoint import DOT, Selection, Viewpoint
from mirviz.wording import counted

_KEYS = (
    LegendKey("PHI", "phi", mark="φ"),
    LegendKey("copy", "muted", "box"),
    LegendKey("value from outside", "virtual"),
)
_MOST_NODES = 80
_ROW_WIDTH = 1100.0
#: A right-hand side of so few characters never gets a line of its own.
_SHORT = 3
_ARM = 17.0  # the height that each arm's label needs
#: The edges of a web with their labels, and where its boxes go.
_Placed = tuple[Drawing, dict[int, Rect]]


def phi_web_picture(viewpoint: Viewpoint, compute: Compute = compute_here) -> Picture:
    function, before = viewpoint.function, viewpoint.before
    shrunk = [web for web in (phi_webs(before) if before else ()) if any(not function.find(s.id) for s in web.phis)]
    drawn = {site.id for web in shrunk for site in web.phis}
    numbers = {web: number for number, web in enumerate(phi_webs(function), 1)}
    webs = [*shrunk, *(web for web in numbers if drawn.isdisjoint(site.id for site in web.phis))]
    if not webs:
        return message("There are no PHIs at this step.")

    drawing = Drawing(keys=[*_KEYS, *([LegendKey("removed", "removed", "dashed-box")] if shrunk else [])])
    room = viewpoint.max_width if viewpoint.max_width < inf else None
    crowded = sum(web.size for web in webs) > _MOST_NODES
    x = y = 8.0
    nodes = shown = 0
    for web in (crowded and chosen_webs(viewpoint, webs)) or webs:
        if nodes > _MOST_NODES:
            break
        part = _fitted_web(web, numbers.get(web), viewpoint, compute)
        if x > 8 and x + part.width > (room or _ROW_WIDTH):
            x, y = 8, drawing.height + 8
        drawing.add(part, x, y)
        drawing.width = max(drawing.width, x + part.width + 8)
        x += part.width + 24
        nodes, shown = nodes + web.size, shown + 1
    if shown < len(webs):
        hint = "" if viewpoint.is_figure else " Choose a PHI or a value to see its web."
        text = f"{shown} of {len(webs)} webs are shown.{hint}"
        drawing.parts.append(label(16, drawing.height + 4, text, "muted"))
        drawing.width, drawing.height = max(drawing.width, text_width(text) + 32), drawing.height + 2 * LINE
    return drawing


def _fitted_web(web: PhiWeb, number: int | None, viewpoint: Viewpoint, compute: Compute) -> Drawing:
    """Draw a web sideways, or downwards, or with narrower boxes: the first that fits, or else the narrowest."""
    tried = []
    for is_narrow, sideways in product((False, True)[: 1 + viewpoint.is_figure], (True, False)):
        tried.append(_draw_web(web, number, viewpoint, compute, sideways, is_narrow))
        if tried[-1].width <= viewpoint.max_width:
            break
    return min(tried, key=lambda each: each.width)


def _draw_web(
    whole: PhiWeb, number: int | None, viewpoint: Viewpoint, compute: Compute, sideways: bool, is_narrow: bool
) -> Drawing:
    web, heading = whole, _heading(whole, number, viewpoint)
    if whole.size > _MOST_NODES:
        centre = _centre(whole, viewpoint)
        web = whole.around(centre, _MOST_NODES // 2)
        heading += (Span(f"; of its {whole.size} nodes, the {web.size} nearest to {centre}", "muted"),)
    sites = {**web.feeds, **web.members}
    node = {name: index for index, name in enumerate(sites)}
    texts = {(node[a], node[b]): as_written(text, viewpoint.function) for (a, b), text in _arm_labels(web).items()}
    lines = {name: _lines(name, site, viewpoint, is_narrow) for name, site in sites.items()}
    graph = Graph(tuple(node.values()), tuple(texts))
    sizes = {node[name]: (20 + max(map(text_width, own)), len(own) * LINE + 6) for name, own in lines.items()}
    with_splines = viewpoint.layout == DOT and _spline_edges(graph, sizes, texts, sideways, compute)
    drawing, boxes = with_splines or _orthogonal_edges(graph, sizes, texts, sideways, compute)
    if viewpoint.layout == DOT and not with_splines:
        heading += (Span("; drawn without splines", "muted"),)
    drawing.width = max(drawing.width, text_width(heading) + 16)
    drawing.parts.insert(0, Text(8, 4, heading))
    for name, site in sites.items():
        rect = boxes[node[name]]
        drawing.parts += _node(name, site, lines[name], rect, web, viewpoint)
        step = viewpoint.index - (number is None)
        selection = Selection(None, site.id if site else None, None, name.partition(".")[0], step)
        drawing.targets.append((rect, Hit(selection, site.instruction.text if site else name)))
    return drawing


def _spline_edges(
    graph: Graph, sizes: Sizes, texts: dict[Edge, str], sideways: bool, compute: Compute
) -> _Placed | None:
    widths = tuple(text_width(text, 10) + 6 if text else 0 for text in texts.values())
    if (layout := spline_layout(compute, graph, sizes, widths, sideways)) is None:
        return None
    parts: list[Shape] = []
    for number, text in enumerate(texts.values()):
        route = layout.route(number)
        parts += spline_arrow(route.points, "phi" if text else "muted")
        parts += [label(route.label[0] + 3, route.label[1], text, "muted", 10)] if text else []
    drawing = Drawing(layout.width, layout.height + LINE, [shifted(part, 0, LINE) for part in parts])
    return drawing, {node: box._replace(y=box.y + LINE) for node, box in layout.boxes.items()}


def _orthogonal_edges(graph: Graph, sizes: Sizes, texts: dict[Edge, str], sideways: bool, compute: Compute) -> _Placed:
    arms: dict[int, list[float]] = {node: [] for node in graph.nodes}  # the widths of the labels into each node
    for (_, result), text in texts.items():
        arms[result].append(text_width(text, 10) + 12 if text else 0)
    # Each box is laid out with a lead-in for its arms' labels. The layout runs top to bottom, so to flow sideways it
    # is given the boxes on their side and its result is mirrored.
    lead = {node: max(widths, default=0) if sideways else 26 * any(widths) for node, widths in arms.items()}
    padded = {}
    for node, (width, height) in sizes.items():
        ports = len(arms[node]) + 1
        across = max(height, ports * _ARM) if sideways else max(width, (ports - 1) * max(arms[node], default=0))
        padded[node] = (across, lead[node] + (width if sideways else height))
    layout = place(compute(order, graph) or order(graph, use_dot=False), padded)

    def turned(across: float, along: float, down: float = LINE) -> tuple[float, float]:
        return (along, across + down) if sideways else (across, along + down)

    drawing = Drawing(*turned(layout.width, layout.height))
    arrivals = dict.fromkeys(graph.nodes, 0)
    routes = {edge: layout.route(number).points for number, edge in enumerate(graph.edges)}
    for edge, text in sorted(texts.items(), key=lambda item: routes[item[0]][-1]):
        *way, (across, along) = routes[edge]
        if not sideways and lead[edge[1]]:  # fan the arms out, so that each has room for its label
            way.append((across, along - 6))
            box, arrivals[edge[1]] = layout.boxes[edge[1]], arrivals[edge[1]] + 1
            across = box.x + box.width * (arrivals[edge[1]] - 0.65) / len(arms[edge[1]])
            way.append((across, along + 6))
        x, y = turned(across, along + lead[edge[1]])
        drawing.parts += arrow([*(turned(*point) for point in way), (x, y)], "phi" if text else "muted")
        if text:
            spot = (x - text_width(text, 10) - 10, y - 14) if sideways else (x + 6, y - 17)
            drawing.parts.append(label(*spot, text, "muted", 10))
    return drawing, {
        node: Rect(*turned(box.x, box.y + lead[node]), *turned(box.width, box.height - lead[node], 0))
        for node, box in layout.boxes.items()
    }


def _centre(web: PhiWeb, viewpoint: Viewpoint) -> str:
    """Return the node to centre a large web on: the selected one, else a removed PHI, else the first."""
    names, chosen = chosen_names(viewpoint), viewpoint.selection.instruction
    sites = {**web.members, **web.feeds}
    return min(
        sites,
        key=lambda name: (
            name not in names,
            not (site := sites[name]) or site.id != chosen,
            not _is_gone(site, viewpoint),
        ),
    )


def _arm_labels(web: PhiWeb) -> dict[tuple[str, str], str]:
    blocks: dict[tuple[str, str], list[str]] = {}
    for source, result, block in web.links:
        blocks.setdefault((source, result), []).extend([] if block is None else [f"bb.{block}"])
    return {edge: ", ".join(names[:2]) + (f" +{len(names) - 2}" if names[2:] else "") for edge, names in blocks.items()}


def _is_gone(site: Site | None, viewpoint: Viewpoint) -> bool:
    return site is not None and viewpoint.function.find(site.id) is None


def _lines(name: str, site: Site | None, viewpoint: Viewpoint, is_narrow: bool) -> tuple[str, ...]:
    """Return a node's definition, on two lines if it is to be narrow, and then its place."""
    if site is None:
        return name, "no single def"
    now = viewpoint.step.lineage.get(name, ()) if _is_gone(site, viewpoint) else ()
    function, is_phi = viewpoint.function, site.instruction.is_phi
    what = "φ" if is_phi else site.instruction.opcode
    if function.is_three_address and not is_phi:
        what = statement_text(site.instruction, function).partition(" = ")[2] or what
    where = as_written(f"now {', '.join(now)}" if now else f"in bb.{site.at.block}", function)
    is_split = is_narrow and not is_phi and len(what) > _SHORT
    return (f"{name} =", what, where) if is_split else (f"{name} = {what}", where)


def _node(
    name: str, site: Site | None, lines: tuple[str, ...], rect: Rect, web: PhiWeb, viewpoint: Viewpoint
) -> Iterator[Shape]:
    gone, is_phi = _is_gone(site, viewpoint), bool(site and site.instruction.is_phi and name in web.members)
    colour = "removed" if gone else "phi" if is_phi else "muted" if name in web.members else "virtual"
    chosen = name in chosen_names(viewpoint) or (site is not None and site.id == viewpoint.selection.instruction)
    fill = "card" if colour == "muted" else f"{colour}/14"
    yield Box(*rect, fill, "chosen" if chosen else colour, 2.4 if chosen else 1.1, 14 if is_phi else 3, gone)
    x, y = rect.x + 10, rect.y + (rect.height - len(lines) * LINE) / 2 + 1
    for line in lines[:-1]:
        yield label(x, y, line, "ink" if colour == "muted" else colour, bold=True)
        yield from [Box(x, y + 8.3, text_width(line), 0.9, "removed")] * gone
        y += LINE
    yield label(x, y, lines[-1], "muted", 10.5)


def _heading(web: PhiWeb, number: int | None, viewpoint: Viewpoint) -> tuple[Span, ...]:
    phis = web.phis
    count = counted(len(phis), "PHI")
    fed = f"one value, {web.single_value}" if web.single_value else f"{len(web.feeds)} values"
    if number is not None:
        return Span(f"φ{number}: ", "phi", True), Span(f"{count}, fed by {fed}", "muted")
    gone = sum(_is_gone(site, viewpoint) for site in phis)
    return Span(f"{gone} of {count} removed ", "removed", True), Span(f"(fed by {fed})", "muted")
