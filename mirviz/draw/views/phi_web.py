"""PHI webs as graphs of their own, flowing left to right. A web that lost PHIs in this step shows them as ghosts."""

from collections.abc import Iterator
from functools import lru_cache

from mirviz.analysis.phi_webs import Web, phi_webs
from mirviz.draw.chosen import chosen_names
from mirviz.draw.layout import Rect, place, rough_order
from mirviz.draw.layout import Shape as Graph
from mirviz.draw.overlays.changes import REMOVED
from mirviz.draw.overlays.phi_webs import chosen_webs
from mirviz.draw.picture import Drawing, Hit, Key, Picture, message
from mirviz.draw.shapes import LINE, Box, Shape, Span, Text, arrow, label, shifted, text_width
from mirviz.draw.viewpoint import Selection, Viewpoint
from mirviz.mir import Site

_MOST_NODES = 150
_ROW_WIDTH = 1100.0
_ARM = 17.0  # the height that each arm's label needs
_order = lru_cache(maxsize=256)(rough_order)


def phi_web_picture(viewpoint: Viewpoint) -> Picture:
    function, before = viewpoint.function, viewpoint.before
    shrunk = [web for web in (phi_webs(before) if before else ()) if any(not function.find(s.id) for s in web.phis)]
    drawn = {site.id for web in shrunk for site in web.phis}
    numbers = {web: number for number, web in enumerate(phi_webs(function), 1)}
    webs = [*shrunk, *(web for web in numbers if drawn.isdisjoint(site.id for site in web.phis))]
    if not webs:
        return message("There are no PHIs at this step.")

    drawing = Drawing(
        keys=[Key("PHI", "phi", mark="φ"), Key("copy", "muted", "box"), Key("value from outside", "virtual")]
    )
    drawing.keys += [REMOVED] if shrunk else []
    crowded = sum(len(web.members) + len(web.feeds) for web in webs) > _MOST_NODES
    x = y = 8.0
    nodes = shown = 0
    for web in (crowded and chosen_webs(viewpoint, webs)) or webs:
        if nodes > _MOST_NODES:
            break
        part = _draw_web(web, numbers.get(web), viewpoint)
        if x > 8 and x + part.width > _ROW_WIDTH:
            x, y = 8, drawing.height + 8
        drawing.parts += (shifted(shape, x, y) for shape in part.parts)
        drawing.targets += ((rect._replace(x=rect.x + x, y=rect.y + y), hit) for rect, hit in part.targets)
        drawing.width, drawing.height = max(drawing.width, x + part.width + 8), max(drawing.height, y + part.height)
        x += part.width + 24
        nodes, shown = nodes + len(web.members) + len(web.feeds), shown + 1
    if shown < len(webs):
        text = f"{shown} of {len(webs)} webs are shown. Choose a PHI or a value to see its web."
        drawing.parts.append(label(16, drawing.height + 4, text, "muted"))
        drawing.width, drawing.height = max(drawing.width, text_width(text) + 32), drawing.height + 2 * LINE
    return drawing


def _draw_web(web: Web, number: int | None, viewpoint: Viewpoint) -> Drawing:
    sites = {**web.feeds, **web.members}
    node = {name: index for index, name in enumerate(sites)}
    labels: dict[tuple[int, int], list[str]] = {}
    for link in web.links:
        labels.setdefault((node[link.source], node[link.result]), []).extend(
            [f"bb.{link.block}"] if link.block is not None else []
        )
    texts = {
        edge: ", ".join(names[:2]) + (f" +{len(names) - 2}" if names[2:] else "") for edge, names in labels.items()
    }
    lines = {name: _lines(name, site, web, viewpoint) for name, site in sites.items()}
    lead = dict.fromkeys(node.values(), 0.0)  # room left of a node for its arms' labels
    arms = dict.fromkeys(node.values(), 0)
    for (_, result), text in texts.items():
        lead[result], arms[result] = max(lead[result], (text and text_width(text, 10) + 12) or 0), arms[result] + 1
    # The layout runs top to bottom, so it is given the boxes on their side and its result is mirrored.
    sizes = {
        node[name]: (
            max(2 * LINE + 6, (arms[node[name]] + 1) * _ARM),
            lead[node[name]] + 20 + max(map(text_width, pair)),
        )
        for name, pair in lines.items()
    }
    layout = place(_order(Graph(tuple(node.values()), tuple(labels))), sizes)

    heading = _heading(web, number, viewpoint)
    drawing = Drawing(max(layout.height, text_width(heading) + 16), layout.width + LINE, [Text(8, 4, heading)])
    for edge, text in texts.items():
        points = [(y, x + LINE) for x, y in layout.routes[edge].points]
        points[-1] = (points[-1][0] + lead[edge[1]], points[-1][1])
        drawing.parts += arrow(points, "phi" if text else "muted")
        if text:
            drawing.parts.append(
                label(points[-1][0] - text_width(text, 10) - 10, points[-1][1] - 14, text, "muted", 10)
            )
    for name, site in sites.items():
        box = layout.boxes[node[name]]
        rect = Rect(box.y + lead[node[name]], box.x + LINE, box.height - lead[node[name]], box.width)
        drawing.parts += _node(name, site, lines[name], rect, web, viewpoint)
        step = viewpoint.index - (number is None)
        selection = Selection(None, site and site.id, None, name.partition(".")[0], step)
        drawing.targets.append((rect, Hit(selection, site.instruction.text if site else name)))
    return drawing


def _is_gone(site: Site | None, viewpoint: Viewpoint) -> bool:
    return site is not None and viewpoint.function.find(site.id) is None


def _lines(name: str, site: Site | None, web: Web, viewpoint: Viewpoint) -> tuple[str, str]:
    if site is None:
        return name, "no single def"
    now = viewpoint.step.lineage.get(name, ()) if _is_gone(site, viewpoint) else ()
    what = "φ" if site.instruction.is_phi else site.instruction.opcode
    return f"{name} = {what}", f"now {', '.join(now)}" if now else f"in bb.{site.at.block}"


def _node(
    name: str, site: Site | None, lines: tuple[str, str], rect: Rect, web: Web, viewpoint: Viewpoint
) -> Iterator[Shape]:
    gone, is_phi = _is_gone(site, viewpoint), bool(site and site.instruction.is_phi and name in web.members)
    colour = "removed" if gone else "phi" if is_phi else "muted" if name in web.members else "virtual"
    chosen = name in chosen_names(viewpoint) or (site is not None and site.id == viewpoint.selection.instruction)
    fill = "card" if colour == "muted" else f"{colour}/14"
    yield Box(*rect, fill, "chosen" if chosen else colour, 2.4 if chosen else 1.1, 14 if is_phi else 3, gone)
    x, y = rect.x + 10, rect.y + rect.height / 2 - LINE + 1
    yield label(x, y, lines[0], "ink" if colour == "muted" else colour, bold=True)
    yield label(x, y + LINE, lines[1], "muted", 10.5)
    if gone:
        yield Box(x, y + 8.3, text_width(lines[0]), 0.9, "removed")


def _heading(web: Web, number: int | None, viewpoint: Viewpoint) -> tuple[Span, ...]:
    phis = web.phis
    count = f"{len(phis)} PHI{'s' * (len(phis) != 1)}"
    fed = f"one value, {web.single_value}" if web.single_value else f"{len(web.feeds)} values"
    if number is not None:
        return Span(f"φ{number} ", "phi", True), Span(f"{count}, fed by {fed}", "muted")
    gone = sum(_is_gone(site, viewpoint) for site in phis)
    return Span(f"{gone} of {count} removed ", "removed", True), Span(f"from a web fed by {fed}", "muted")
