"""A small map of a function that shows where an excerpt lies: its CFG if that is legible, or else a strip of blocks."""

from collections.abc import Mapping, Set

from mirviz.analysis.flow import flow
from mirviz.draw.cfg.visible_graph import visible_graph
from mirviz.draw.picture import Drawing, LegendKey
from mirviz.draw.shapes import Box, arrowhead, centred, label, polyline, text_width
from mirviz.layout import order, place
from mirviz.view.markup import Markup
from mirviz.view.viewpoint import Viewpoint

MAP_WIDTH = 130.0
_NODE, _SIZE = (20.0, 14.0), 10.0
_MOST_NODES = 60
_STRIP = 22.0
_SHOWN = LegendKey("on the map: shown here", "ink", "box")


def block_map(viewpoint: Viewpoint, shown: Set[int], flags: Mapping[int, str], height: float) -> Drawing:
    """Draw the map. The `shown` blocks are outlined, and those with `flags` have that colour."""
    is_small = len(viewpoint.function.blocks) <= _MOST_NODES
    return (is_small and _graph(viewpoint, shown, flags, height)) or _strip(viewpoint, shown, flags, height)


def _graph(viewpoint: Viewpoint, shown: Set[int], flags: Mapping[int, str], height: float) -> Drawing | None:
    """Draw the CFG with its gaps squeezed to fit, or return None if its nodes would then touch."""
    function, graph = viewpoint.function, visible_graph(viewpoint.function, Markup()).graph
    layout = place(order(graph), dict.fromkeys(graph.nodes, (2 * _NODE[0], 2 * _NODE[1])))
    across, down = min(MAP_WIDTH / layout.width, 0.8), min(height / layout.height, 0.8)
    if across < 0.32 or down < 0.28:
        return None
    drawing, loops = (
        Drawing(layout.width * across, layout.height * down, keys=[_SHOWN] * bool(shown)),
        flow(function).innermost_loop,
    )
    width, tall = max(_NODE[0], 2 * _NODE[0] * across), max(_NODE[1], 2 * _NODE[1] * down)
    for number in range(len(graph.edges)):
        points = [(x * across, y * down) for x, y in layout.route(number).points]
        tip = (points[-1][0], points[-1][1] - tall / 2 + _NODE[1] * down)
        drawing.parts += polyline(points, "faint", radius=3), arrowhead((tip[0], tip[1] - 1), tip, "faint", 4)
    for node, box in layout.boxes.items():
        x, y, block = (box.x + box.width / 2) * across, (box.y + box.height / 2) * down, function.by_id[node]
        fill = f"{flags[node]}/30" if node in flags else "loop/13" if block.number in loops else "card"
        outline = ("ink", 1.6) if node in shown else ("border", 1.0)
        drawing.parts.append(Box(x - width / 2, y - tall / 2, width, tall, fill, *outline, 3))
        name = block.name if text_width(block.name, _SIZE) < width else str(block.number)
        drawing.parts.append(centred(x, y, name, "ink", _SIZE, node in shown))
    return drawing


def _strip(viewpoint: Viewpoint, shown: Set[int], flags: Mapping[int, str], height: float) -> Drawing:
    blocks, top = viewpoint.function.blocks, 20.0
    drawing, pitch = Drawing(MAP_WIDTH, height), (height - top - 8) / len(blocks)
    drawing.parts += label(0, 0, "blocks, in order", "muted", 11), Box(1, top, _STRIP, pitch * len(blocks), "header")
    for at, block in enumerate(blocks):
        if block.id in flags:
            drawing.parts.append(Box(1, top + at * pitch, _STRIP, max(pitch - 1, 1), f"{flags[block.id]}/60"))
    drawing.parts.append(Box(1, top, _STRIP, pitch * len(blocks), None, "border"))
    named = [(top + (at + 0.5) * pitch, block.name) for at, block in enumerate(blocks) if block.id in shown]
    y = top - 8
    for number, (middle, name) in enumerate(named):
        y = min(max(middle, y + 14), height + 6 - 14 * (len(named) - number))
        drawing.parts.append(polyline(((1, middle), (_STRIP + 6, middle), (_STRIP + 24, y)), "ink"))
        drawing.parts.append(label(_STRIP + 27, y - 8, name, "ink", 11, True))
    return drawing
