"""For a slide whose graph is too large to read: the blocks in which the step did most, at a size that can be read."""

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
    """Only a story of the CFG, step by step, tells where to look."""
    return (
        not arrangement.has_headings
        and any(scene.facts for scene in scenes)
        and all(isinstance(picture, CodePicture) for (picture,) in arrangement.pictures)
    )


def blocks_to_enlarge(scene: Scene, code_picture: Picture, room: Rect) -> tuple[Scene, list[int]]:
    """As many of the busiest as can be read in `room`, or else one; and the scene with their events first."""
    assert isinstance(code_picture, CodePicture)
    nodes: list[int] = []
    busiest = _busiest(scene, code_picture)
    for node in busiest:
        if _scale(code_picture, [*nodes, node], room) >= _LEAST_SCALE:
            nodes.append(node)
    nodes = sorted(nodes or busiest[:1], key=lambda node: code_picture.boxes[node].y)
    facts = sorted(
        scene.facts, key=lambda fact: fact.about is not None and code_picture.node_of(fact.about) not in nodes
    )
    return replace(scene, facts=tuple(facts)), nodes


def close_up(nodes: Sequence[int], whole: Layer, room: Rect) -> Iterator[Layer]:
    """Frames around these blocks of the `whole` picture, and the blocks one under another in `room`."""
    code_picture = whole.picture
    assert isinstance(code_picture, CodePicture)
    frames = [Box(*code_picture.boxes[node], None, "ink", 1.5 / whole.scale, 6) for node in nodes]
    yield whole._replace(picture=Drawing(code_picture.width, code_picture.height, [*frames]))

    drawing = Drawing(max(code_picture.cards[node].width for node in nodes) + 2, 1)
    for node in nodes:
        card = code_picture.cards[node]
        box = Rect(1, drawing.height, drawing.width - 2, card.height)
        drawing.parts += card_shapes(
            card, box, box, 1, code_picture.marks, card.block.number in code_picture.flow.innermost_loop
        )
        drawing.height += card.height + _GAP
    scale = _scale(code_picture, nodes, room)
    yield Layer(drawing, room.x + (room.width - drawing.width * scale) / 2, room.y, scale)


def _busiest(scene: Scene, code_picture: CodePicture) -> list[int]:
    """By their number of events. With none, as in the input, the first blocks."""
    spill_state = (code_picture.node_of(fact.about) for fact in scene.facts if fact.about)
    events = Counter(node for node in spill_state if node is not None)
    return [node for node, _ in events.most_common(_MOST_TRIED)] or [node for node in code_picture.boxes if node >= 0][
        :2
    ]


def _scale(code_picture: CodePicture, nodes: Sequence[int], room: Rect) -> float:
    cards = [code_picture.cards[node] for node in nodes]
    width, height = max(card.width for card in cards) + 2, sum(card.height + _GAP for card in cards)
    return min(room.width / width, room.height / height, _MOST_SCALE)
