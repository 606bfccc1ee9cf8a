"""Enlarge the blocks that a step changed most, for a slide whose graph is too large to read."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from mirviz.draw.cfg.card_shapes import card_shapes
from mirviz.draw.cfg.code_picture import CodePicture
from mirviz.draw.picture import Drawing, Picture
from mirviz.draw.shapes import Box
from mirviz.export.page import Arrangement, Layer
from mirviz.export.scene import Scene
from mirviz.layout import Rect

_GAP = 10.0
#: Another block is added only if the close-up then stays this large.
_LEAST_SCALE = 0.75
_MOST_SCALE = 1.1
_MOST_TRIED = 12


def has_close_ups(scenes: Sequence[Scene], arrangement: Arrangement) -> bool:
    """Return whether the slides can have close-ups, which need a sequence of steps in the CFG view."""
    return (
        not arrangement.has_headings
        and any(scene.items for scene in scenes)
        and all(isinstance(picture, CodePicture) for (picture,) in arrangement.pictures)
    )


def blocks_to_enlarge(scene: Scene, picture: Picture, room: Rect) -> tuple[Scene, list[int]]:
    """Return the scene with the enlarged blocks' events first, and as many of those blocks as fit in `room`."""
    assert isinstance(picture, CodePicture)
    nodes: list[int] = []
    busiest = _busiest(scene, picture)
    for node in busiest:
        if _scale(picture, [*nodes, node], room) >= _LEAST_SCALE:
            nodes.append(node)
    nodes = sorted(nodes or busiest[:1], key=lambda node: picture.boxes[node].y)
    items = sorted(scene.items, key=lambda fact: fact.about is not None and picture.node_of(fact.about) not in nodes)
    return replace(scene, items=tuple(items)), nodes


def close_up(nodes: Sequence[int], whole: Layer, room: Rect) -> Iterator[Layer]:
    """Draw frames around these blocks in the `whole` picture, and the blocks enlarged in `room`."""
    picture = whole.picture
    assert isinstance(picture, CodePicture)
    frames = [Box(*picture.boxes[node], None, "ink", 1.5 / whole.scale, 6) for node in nodes]
    yield whole._replace(picture=Drawing(picture.width, picture.height, [*frames]))

    drawing = Drawing(max(picture.cards[node].width for node in nodes) + 2, 1)
    for node in nodes:
        card = picture.cards[node]
        box = Rect(1, drawing.height, drawing.width - 2, card.height)
        drawing.parts += card_shapes(card, box, box, 1, picture.marks, card.block.number in picture.flow.innermost_loop)
        drawing.height += card.height + _GAP
    scale = _scale(picture, nodes, room)
    yield Layer(drawing, room.x + (room.width - drawing.width * scale) / 2, room.y, scale)


def _busiest(scene: Scene, picture: CodePicture) -> list[int]:
    """Return the nodes with the most events, or the first blocks if there are no events."""
    nodes = (picture.node_of(fact.about) for fact in scene.items if fact.about)
    events = Counter(node for node in nodes if node is not None)
    return [node for node, _ in events.most_common(_MOST_TRIED)] or [node for node in picture.boxes if node >= 0][:2]


def _scale(picture: CodePicture, nodes: Sequence[int], room: Rect) -> float:
    cards = [picture.cards[node] for node in nodes]
    width, height = max(card.width for card in cards) + 2, sum(card.height + _GAP for card in cards)
    return min(room.width / width, room.height / height, _MOST_SCALE)
