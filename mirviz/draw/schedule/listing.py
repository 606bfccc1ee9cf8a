"""A region as a list, for a page that has no room for its graph.

The instructions stand in their new order, with the dependences in the left margin. The edges of one style from one
instruction share a lane. If the lanes would take too much of the width, or the rows of the height, fewer are shown.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace

from mirviz.draw.picture import Drawing, LegendKey
from mirviz.draw.schedule.region import CRITICAL, DrawnNode, DrawnRegion, drawn_region, edge_style, node_box, node_hit
from mirviz.draw.shapes import FONT_SIZE, LINE, SMALL, Shape, Text, arrow, label, text_width
from mirviz.draw.syntax import wrap
from mirviz.layout import Rect
from mirviz.view.viewpoint import Viewpoint

_EDGE, _PAD, _GAP, _LANE, _PORT = 3.0, 5.0, 3.0, 7.0, 12.0
#: The size of the code, in a column of a paper and elsewhere.
_NARROW_SIZE, _SIZE = 10.0, FONT_SIZE
_WIDEST, _MOST_MARGIN, _FEWEST_ROWS, _LONGEST_KIND = 760.0, 0.38, 4, 4
_LATENCY = LegendKey("at the right, its latency", "muted", "text", "2c")
#: The edges that share a lane: their source and their style.
_Trunk = tuple[int, LegendKey]


def listing_drawing(viewpoint: Viewpoint) -> Drawing:
    width, drawn = min(viewpoint.max_width, _WIDEST), drawn_region(viewpoint)
    assert drawn
    count = len(drawn.nodes)
    while True:
        drawing, margin = _listing(viewpoint, count, width)
        if count <= _FEWEST_ROWS or (margin <= _MOST_MARGIN * width and drawing.height <= viewpoint.max_height):
            return drawing
        count -= max(count // 12, 1)


def _listing(viewpoint: Viewpoint, count: int, width: float) -> tuple[Drawing, float]:
    """Draw at most `count` instructions. Also return the width of the margin."""
    drawn, size = drawn_region(viewpoint, count), _NARROW_SIZE if viewpoint.is_narrow else _SIZE
    assert drawn
    lanes, line = _lanes(drawn), LINE * size / FONT_SIZE
    texts, keys = _edge_labels(drawn, viewpoint.is_narrow)
    inner = _EDGE + _LANE * max(lanes.values(), default=0)
    left = inner + max((text_width(text, SMALL) + 14 for text in texts.values()), default=0)
    place = max(text_width(_position(node), SMALL) for node in drawn.nodes.values()) + 2 * _PAD
    latency = max(text_width(_latency(node), SMALL) for node in drawn.nodes.values()) + _PAD
    columns = int((width - left - _EDGE - place - latency) / text_width("x", size)) - 1
    drawn = drawn_region(replace(viewpoint, wrap=viewpoint.wrap or max(columns, 1)), count)
    assert drawn
    longest = max(text_width(code, size) for node in drawn.nodes.values() for code in node.lines[:-1] or node.lines)
    right = left + place + longest + latency + _PAD

    heading = wrap(drawn.heading, int((width - 2 * _EDGE) / text_width("x", size)))[0]
    drawing = Drawing(keys=[*drawn.keys, *keys, _LATENCY])
    drawing.parts += (Text(_EDGE, 2 + row * line, spans, size) for row, spans in enumerate(heading))
    drawing.width = max(right, *(_EDGE + text_width(spans, size) for spans in heading)) + _EDGE
    drawing.height, boxes = len(heading) * line + 8, {}
    arriving, sources = Counter(target for _, target in drawn.edges), {source for source, _ in drawn.edges}
    for number, node in drawn.nodes.items():
        code = node.lines if node.latency is None else node.lines[:-1]
        height = max(len(code) * line + 5, _PORT * arriving[number] + (9 if number in sources else 4))
        boxes[number] = box = Rect(left, drawing.height, right - left, height)
        top = box.y + (height - len(code) * line) / 2
        beside = top + (line - LINE * SMALL / FONT_SIZE) * 0.74
        drawing.parts += (
            node_box(node, box, viewpoint),
            label(left + _PAD, beside, _position(node), "muted", SMALL),
            *(Text(left + place, top + row * line, spans, size) for row, spans in enumerate(code)),
            label(right - _PAD - text_width(_latency(node), SMALL), beside, _latency(node), "muted", SMALL),
        )
        drawing.targets += [(box, node_hit(node, viewpoint))] if node.site else []
        drawing.height += height + _GAP
    drawing.parts += _edge_shapes(drawn, boxes, {trunk: inner - _LANE * lane for trunk, lane in lanes.items()}, texts)
    return drawing, left


def _position(node: DrawnNode) -> str:
    return str(node.site.at.position) if node.site else ""


def _latency(node: DrawnNode) -> str:
    return "" if node.latency is None else f"{node.latency}c"


def _edge_labels(drawn: DrawnRegion, is_narrow: bool) -> tuple[dict[tuple[int, int], str], list[LegendKey]]:
    """Return each edge's label, and the keys to the kinds that a narrow list abbreviates."""
    words = {word for _, text in drawn.edges.values() for word in text.split() if is_narrow}
    short = {word: word[:3] for word in sorted(words) if len(word) > _LONGEST_KIND}
    texts = {edge: " ".join(short.get(word, word) for word in text.split()) for edge, (_, text) in drawn.edges.items()}
    return texts, [LegendKey(word, "muted", "text", mark) for word, mark in short.items()]


def _lanes(drawn: DrawnRegion) -> dict[_Trunk, int]:
    """Give each trunk the innermost lane that is free along its rows, the shortest trunks first."""
    rows = {number: row for row, number in enumerate(drawn.nodes)}
    ends: dict[_Trunk, list[int]] = {}
    for (source, target), (key, _) in drawn.edges.items():
        # An edge leaves from the lower half of a row, and arrives in the upper half.
        ends.setdefault((source, key), [2 * rows[source] + 1]).append(2 * rows[target])
    spans = {trunk: set(range(min(halves), max(halves) + 1)) for trunk, halves in ends.items()}
    lanes, taken = {}, [set[int]() for _ in spans]
    for trunk in sorted(spans, key=lambda trunk: len(spans[trunk])):
        lanes[trunk] = next(lane for lane, halves in enumerate(taken) if halves.isdisjoint(spans[trunk]))
        taken[lanes[trunk]] |= spans[trunk]
    return lanes


def _edge_shapes(
    drawn: DrawnRegion, boxes: Mapping[int, Rect], lanes: Mapping[_Trunk, float], texts: Mapping[tuple[int, int], str]
) -> Iterator[Shape]:
    arrived, arrows = Counter[int](), []
    # Edges from the inner lanes arrive above the others, so that they do not cross.
    for (source, target), (key, _) in sorted(drawn.edges.items(), key=lambda item: -lanes[item[0][0], item[1][0]]):
        arrived[target] += 1
        x, lane = boxes[target].x, lanes[source, key]
        start, end = boxes[source].y + boxes[source].height - 3, boxes[target].y + _PORT * arrived[target] - 1
        arrows.append((key, ((x, start), (lane, start), (lane, end), (x, end))))
        text, ink = texts[source, target], key.colour if key is CRITICAL else "muted"
        yield label(x - 9 - text_width(text, SMALL), end - 12.3, text, ink, SMALL)
    for key, points in sorted(arrows, key=lambda each: each[0] is CRITICAL):
        colour, thickness, *rest = edge_style(key)
        yield from arrow(points, colour, thickness * 0.8, *rest)
