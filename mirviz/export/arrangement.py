"""Arrange several pictures in a rectangle, in the columns or rows that keep the smallest of them largest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise, product
from math import inf, sqrt
from statistics import fmean
from typing import NamedTuple

from mirviz.draw.picture import Drawing, Picture
from mirviz.draw.shapes import FONT_SIZE, LINE, Box, Shape, label, text_width
from mirviz.export.figure import SIDE_BY_SIDE, STACKED
from mirviz.export.scene import Scene
from mirviz.layout import Rect

_GAP = 14.0
_HEADING = 24.0
_LEAST_SCALE = 1e-4
Size = tuple[float, float]
Groups = tuple[tuple[int, ...], ...]


class Layer(NamedTuple):
    picture: Picture
    x: float
    y: float
    scale: float = 1.0


@dataclass(frozen=True, eq=False)
class Arrangement:
    """The panes of some scenes. Each pane has one cell and one scale in all, so nothing jumps when a page turns."""

    scenes: Sequence[Scene]
    #: For each scene, the picture of each pane.
    pictures: Sequence[Sequence[Picture]]
    #: The panes in each column, or in each row.
    groups: Groups
    in_columns: bool
    #: For each pane, the room that its pictures take at scale 1.
    sizes: Sequence[Size]
    scales: Sequence[float]
    #: The height of a pane's heading.
    heading: float

    @property
    def scale(self) -> float:
        """The scale of the picture that shrinks most."""
        return min(self.scales, default=1.0)

    @property
    def size(self) -> Size:
        across = sum(map(self._across, self.groups)) + _GAP * max(len(self.groups) - 1, 0)
        along = max(map(self._along, self.groups), default=0)
        return (across, along) if self.in_columns else (along, across)

    def layers(self, number: int, room: Rect) -> Iterator[Layer]:
        """Yield one scene's headings and pictures, spread over `room`."""
        for index, (x, y, width, height) in sorted(self._cells(room)):
            scale, picture = self.scales[index], self.pictures[number][index]
            if self.heading:
                yield _heading(self.scenes[number].panes[index].heading, x, y, width, self.heading / _HEADING)
            spare = (width - self._cell(index)[0], height - self._cell(index)[1])
            yield Layer(picture, x + spare[0] / 2, y + (self.heading or spare[1] / 2), scale)

    def _cell(self, index: int) -> Size:
        (width, height), scale = self.sizes[index], self.scales[index]
        return width * scale, height * scale + self.heading

    def _across(self, group: Sequence[int]) -> float:
        return max(self._cell(index)[not self.in_columns] for index in group)

    def _along(self, group: Sequence[int]) -> float:
        return sum(self._cell(index)[self.in_columns] for index in group) + _GAP * (len(group) - 1)

    def _cells(self, room: Rect) -> Iterator[tuple[int, Rect]]:
        breadth, length = room[2:] if self.in_columns else room[:1:-1]
        start = 0.0
        for group in self.groups:
            across, at = self._across(group) + (breadth - self.size[not self.in_columns]) / len(self.groups), 0.0
            for index in group:
                along = self._cell(index)[self.in_columns] + (length - self._along(group)) / len(group)
                x, y, width, height = (start, at, across, along) if self.in_columns else (at, start, along, across)
                yield index, Rect(room.x + x, room.y + y, width, height)
                at += along + _GAP
            start += across + _GAP


def typical_scale(arrangements: Sequence[Arrangement]) -> float:
    """Return how large the type is: between the least scale, and the mean of the scales by the pictures' areas."""
    scales = [scale for each in arrangements for scale in each.scales]
    areas = [width * height for each in arrangements for width, height in each.sizes]
    return sqrt(min(scales) * fmean(scales, areas)) if areas else 1.0


def arrange(
    scenes: Sequence[Scene],
    pictures: Sequence[Sequence[Picture]],
    room: Size,
    most: float = 1.0,
    halves: str | None = None,
    heading_scale: float = 1.0,
    has_headings: bool = False,
) -> Arrangement:
    """Return the best arrangement. No scale is above `most`, and before and after stand as `halves` says."""
    views = [pane.view for pane in scenes[0].panes]
    sizes = [
        (max(1.0, *(picture.width for picture in own)), max(1.0, *(picture.height for picture in own)))
        for own in zip(*pictures, strict=True)
    ]
    heading = _HEADING * heading_scale * (has_headings or len(views) > 1)
    tried = []
    for grid in _grids(views, halves):
        scales = list(zip(views, _scales(sizes, *grid, room, most, heading), strict=True))
        alike = [min(scale for other, scale in scales if other == view) for view in views]  # in both halves of a view
        tried.append(Arrangement(scenes, pictures, *grid, sizes, alike, heading))
    # With room to spare, the arrangement that is nearest to a screen's shape wins.
    return max(tried, key=lambda each: (round(typical_scale([each]), 2), -max(each.size[0] / 2, each.size[1])))


def _grids(views: Sequence[str], halves: str | None) -> Iterator[tuple[Groups, bool]]:
    """Yield each way to cut the panes, in their order, into columns or rows."""
    indexes = tuple(range(len(views)))
    if len(views) < 2:
        yield (indexes,) * len(views), True
    elif len(set(views)) < len(views):
        pairs = tuple(tuple(group) for _, group in groupby(indexes, views.__getitem__))
        ways = {SIDE_BY_SIDE: [(pairs, False), ((indexes,), False)], STACKED: [(pairs, True), ((indexes,), True)]}
        yield from ways.get(halves or "") or (*ways[SIDE_BY_SIDE], *ways[STACKED])
    else:
        for in_columns, *cuts in product((True, False), repeat=len(views)):
            ends = (0, *(at for at, is_cut in enumerate(cuts, 1) if is_cut), len(views))
            yield tuple(indexes[start:end] for start, end in pairwise(ends)), in_columns


def _scales(
    sizes: Sequence[Size], groups: Groups, in_columns: bool, room: Size, most: float, heading: float
) -> list[float]:
    across, along = int(not in_columns), int(in_columns)
    fixed = (0.0, heading)

    def length_for(group: Sequence[int]) -> float:
        return room[along] - len(group) * (fixed[along] + _GAP) + _GAP

    breadths = [max(sizes[index][across] for index in group) for group in groups]
    limits = [min(most, length_for(group) / sum(sizes[index][along] for index in group)) for group in groups]
    shares = _grow_together(breadths, limits, room[across] - len(groups) * (fixed[across] + _GAP) + _GAP)
    scales: list[float] = []
    for group, breadth, share in zip(groups, breadths, shares, strict=True):
        limits = [min(most, breadth * share / sizes[index][across]) for index in group]
        scales += _grow_together([sizes[index][along] for index in group], limits, length_for(group))
    return scales


def _grow_together(lengths: Sequence[float], limits: Sequence[float], room: float) -> list[float]:
    """Return a scale for each length such that together they fill `room`. All are equal, but for those at a limit."""
    scales, rest = list(limits), sum(lengths)
    for index in sorted(range(len(lengths)), key=limits.__getitem__) if room < inf else ():
        scales[index] = min(limits[index], room / rest)
        room, rest = room - lengths[index] * scales[index], rest - lengths[index]
    return [max(scale, _LEAST_SCALE) for scale in scales]


def _heading(text: str, x: float, y: float, width: float, scale: float) -> Layer:
    width /= scale
    size = min(FONT_SIZE, FONT_SIZE * width / (text_width(text) or 1))
    parts: list[Shape] = [label(0, 1, text, "ink", size, True), Box(0, LINE + 3, width, 0.8, "border")]
    return Layer(Drawing(width, _HEADING, parts), x, y, scale)
