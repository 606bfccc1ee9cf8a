"""Draw blocks as plain rectangles: on the minimap, and where too many are in view to draw in detail."""

from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mirviz.draw.cfg.arrows import Corners
from mirviz.draw.cfg.card import Card
from mirviz.draw.marks import Marks
from mirviz.draw.shapes import LINE, Box
from mirviz.layout import Rect


class OverviewBlocks:
    def __init__(self, cards: Mapping[int, Card], nodes: list[int], corners: Corners, marks: Marks) -> None:
        self._corners, self._marks = corners, marks
        flags = np.array([marks.flags.get(node, "") for node in nodes], dtype=object)
        # A flag on the whole of a very long block would not say where to look, so its lines have their own.
        self._long = {place: cards[node] for place, node in enumerate(nodes) if cards[node].is_long}
        flags[list(self._long)] = ""
        self._blocks = {colour: corners[flags == colour] for colour in set(marks.flags.values())}

    def shapes(self, area: Rect, across: float, down: float) -> Iterator[Box]:
        """Yield a box for each distinct patch of pixels. `across` and `down` are pixels per unit."""
        flagged = sorted([*self._blocks.items(), *self._lines.items()], key=lambda pair: _z_order(pair[0]))
        layers = [("faint/70", self._corners, 1), *((f"{colour}/75", corners, 3) for colour, corners in flagged)]
        grid = np.array([across, down, across, down])
        start = np.rint(grid * (area.x, area.y, area.x, area.y))
        for colour, corners, least in layers:
            pixels = np.rint(corners[intersecting(corners, area)] * grid) - start
            # Four short numbers make one long one, and those sort quickly.
            patches = np.unique(pixels.clip(-30_000, 30_000).astype(np.int16).view(np.int64))
            for left, top, right, bottom in (patches.view(np.int16).reshape(-1, 4) + start).tolist():
                width, height = max(right - left, least), max(bottom - top, least)
                yield Box(left / across, top / down, width / across, height / down, colour)

    @cached_property
    def _lines(self) -> dict[str, Corners]:
        """The marked lines of long cards, by colour. Removed lines take the left half, and the others the right."""
        found: dict[str, list[tuple[float, ...]]] = {}
        tints, outlines = self._marks.tints, self._marks.outlines
        for place, card in self._long.items():
            left, y, right, _ = self._corners[place].tolist()
            middle = (left + right) / 2
            for (identity, line, position, _, _), top in zip(card.rows, card.tops, strict=False):
                if line is None or identity is None:
                    continue
                if position is None:
                    found.setdefault("removed", []).append((left, y + top, middle, y + top + LINE))
                elif colour := outlines.get(identity) or tints.get(identity):
                    found.setdefault(colour, []).append((middle, y + top, right, y + top + LINE))
        return {colour: np.array(corners) for colour, corners in found.items()}


def _z_order(colour: str) -> tuple[bool, bool, str]:
    """Return a sort key that puts the selection and search matches on top."""
    return colour == "chosen", colour == "found", colour


def intersecting(corners: Corners, area: Rect) -> NDArray[np.bool_]:
    """Return which of the rectangles, given as left, top, right and bottom, intersect the area."""
    left, top, right, bottom = corners.T
    meets: NDArray[np.bool_] = (
        (left <= area.x + area.width) & (right >= area.x) & (top <= area.y + area.height) & (bottom >= area.y)
    )
    return meets
