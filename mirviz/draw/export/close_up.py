"""For a slide whose graph is too large to read: the blocks in which the step did most, at a size that can be read."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from mirviz.draw.cfg.card_shapes import card_shapes
from mirviz.draw.cfg.sheet import Sheet
from mirviz.draw.export.page import Arrangement, Layer
from mirviz.draw.export.scene import Scene
from mirviz.draw.picture import Drawing, Picture
from mirviz.draw.shapes import Box
from mirviz.layout import Rect

_GAP = 10.0
#: Another block is added only if the close-up then stays this large.
_LEAST_SCALE = 0.75
_MOST_SCALE = 1.1
_MOST_TRIED = 12


def has_close_ups(scenes: Sequence[Scene], arrangement: Arrangement) -> bool:
    """Only a story of the CFG, step by step, tells where to look."""
    return (
        not arrangement.has_headings
        and any(scene.facts for scene in scenes)
        and all(isinstance(picture, Sheet) for (picture,) in arrangement.pictures)
    )


def blocks_to_enlarge(scene: Scene, sheet: Picture, room: Rect) -> tuple[Scene, list[int]]:
    """As many of the busiest as can be read in `room`, or else one; and the scene with their events first."""
    assert isinstance(sheet, Sheet)
    nodes: list[int] = []
    busiest = _busiest(scene, sheet)
    for node in busiest:
        if _scale(sheet, [*nodes, node], room) >= _LEAST_SCALE:
            nodes.append(node)
    nodes = sorted(nodes or busiest[:1], key=lambda node: sheet.boxes[node].y)
    facts = sorted(scene.facts, key=lambda fact: fact.about is not None and sheet.node_of(fact.about) not in nodes)
    return replace(scene, facts=tuple(facts)), nodes


def close_up(nodes: Sequence[int], whole: Layer, room: Rect) -> Iterator[Layer]:
    """Frames around these blocks of the `whole` picture, and the blocks one under another in `room`."""
    sheet = whole.picture
    assert isinstance(sheet, Sheet)
    frames = [Box(*sheet.boxes[node], None, "ink", 1.5 / whole.scale, 6) for node in nodes]
    yield whole._replace(picture=Drawing(sheet.width, sheet.height, [*frames]))

    drawing = Drawing(max(sheet.cards[node].width for node in nodes) + 2, 1)
    for node in nodes:
        card = sheet.cards[node]
        box = Rect(1, drawing.height, drawing.width - 2, card.height)
        drawing.parts += card_shapes(card, box, box, 1, sheet.marks, card.block.number in sheet.flow.innermost_loop)
        drawing.height += card.height + _GAP
    scale = _scale(sheet, nodes, room)
    yield Layer(drawing, room.x + (room.width - drawing.width * scale) / 2, room.y, scale)


def _busiest(scene: Scene, sheet: Sheet) -> list[int]:
    """By their number of events. With none, as in the input, the first blocks."""
    homes = (sheet.node_of(fact.about) for fact in scene.facts if fact.about)
    events = Counter(node for node in homes if node is not None)
    return [node for node, _ in events.most_common(_MOST_TRIED)] or [node for node in sheet.boxes if node >= 0][:2]


def _scale(sheet: Sheet, nodes: Sequence[int], room: Rect) -> float:
    cards = [sheet.cards[node] for node in nodes]
    width, height = max(card.width for card in cards) + 2, sum(card.height + _GAP for card in cards)
    return min(room.width / width, room.height / height, _MOST_SCALE)
