"""A finished layout: boxes, and routes that are worked out when asked for. The origin is top left, and y runs down."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mirviz.layout.ordering import Ordering
from mirviz.layout.shape import Edge, Flags, Floats

Point = tuple[float, float]
LABEL_WIDTH = 34.0
LABEL_HEIGHT = 13.0


class Rect(NamedTuple):
    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True)
class Route:
    points: tuple[Point, ...]
    """An orthogonal polyline from the source's bottom side to the target's top side."""
    back: bool
    label: Point
    """The top left corner of a free spot for a label."""


@dataclass(frozen=True)
class Trunk:
    """A polyline that many edges through a hub share."""

    points: tuple[Point, ...]
    arrives: bool
    """Whether it ends on a box, and so takes an arrowhead."""


@dataclass(frozen=True, eq=False)
class Routes(Mapping[Edge, Route]):
    """The route of each edge, in the shape's order. The arrays have one entry a pin."""

    ordering: Ordering
    x: Floats
    side_y: Floats
    track_y: Floats
    jog_x: Mapping[int, float]

    def __len__(self) -> int:
        return len(self.ordering.edges.start)

    def __iter__(self) -> Iterator[Edge]:
        node = self.ordering.nodes.__getitem__
        item, edges = self.ordering.pins.item, self.ordering.edges
        return zip(map(node, item[edges.start].tolist()), map(node, item[edges.end].tolist()), strict=True)

    def __getitem__(self, edge: Edge) -> Route:
        return self.at(self.ordering.edge_number(edge))

    def at(self, number: int) -> Route:
        """The route of the shape's edge with this index."""
        pins, edges = self.ordering.pins, self.ordering.edges
        start, end, label = edges.start.item(number), edges.end.item(number), edges.label.item(number)
        if pins.net[start] == pins.net[end]:
            middle = self._across(start, end)
        else:
            middle = self._across(start, pins.lane.item(start)) + self._across(pins.lane.item(end), end)
        first, last = self._port(start), self._port(end)
        x, y = self._port(label)
        spot = x + 5, y + 2 if label == start else y - LABEL_HEIGHT - 2
        return Route(_corners([first, *middle, last]), last[1] < middle[0][1], spot)

    def bounds(self) -> Floats:
        pins, edges = self.ordering.pins, self.ordering.edges
        lane = np.where(pins.lane < 0, np.arange(len(self.x)), pins.lane)
        low_x, high_x = np.minimum(self.x, self.x[lane]), np.maximum(self.x + LABEL_WIDTH + 5, self.x[lane])
        jog = np.full(len(pins.channel), np.nan)
        jog[list(self.jog_x)] = list(self.jog_x.values())
        low_x, high_x = np.fmin(low_x, jog[pins.net]), np.fmax(high_x, jog[pins.net])
        ys = [self.side_y, self.track_y, self.track_y[lane]]
        low, high = np.stack([low_x, np.min(ys, axis=0)], axis=1), np.stack([high_x, np.max(ys, axis=0)], axis=1)
        return np.hstack([np.minimum(low[edges.start], low[edges.end]), np.maximum(high[edges.start], high[edges.end])])

    def trunks(self) -> Iterator[Trunk]:
        pins = self.ordering.pins
        for nets in self.ordering.hubs:
            joints = []
            for net in nets:
                every = np.flatnonzero(pins.net == net).tolist()
                lane = pins.lane.item(every[0])
                joints.append((self.x.item(lane), self.track_y.item(lane)))
                ports = sorted((pin for pin in every if pin != lane), key=self.x.item)
                for pin in ports:
                    # The outermost ports draw the track; the others only reach it.
                    way = self._across(pin, lane)[: None if pin in (ports[0], ports[-1]) else 1]
                    points = _corners([self._port(pin), *way])
                    yield Trunk(points, False) if pins.comes_down[pin] else Trunk(points[::-1], True)
            yield Trunk((min(joints), max(joints)), False)

    def _port(self, pin: int) -> Point:
        return self.x.item(pin), self.side_y.item(pin)

    def _across(self, start: int, end: int) -> list[Point]:
        """From one pin of a net to another, along its track or tracks."""
        first, last = (self.x.item(start), self.track_y.item(start)), (self.x.item(end), self.track_y.item(end))
        if first[1] == last[1]:
            return [first, last]
        jog = self.jog_x[self.ordering.pins.net.item(start)]
        return [first, (jog, first[1]), (jog, last[1]), last]


@dataclass(frozen=True, eq=False)
class Layout:
    width: float
    height: float
    boxes: Mapping[int, Rect]
    routes: Routes

    @cached_property
    def route_bounds(self) -> Floats:
        """Left, top, right and bottom of each route with its label, in the order of the shape's edges."""
        return self.routes.bounds()

    @property
    def bundled(self) -> Flags:
        """For each edge, whether it goes through a hub. Painting `trunks` paints all of those."""
        return self.routes.ordering.edges.in_hub

    @cached_property
    def trunks(self) -> tuple[Trunk, ...]:
        return tuple(self.routes.trunks())

    @cached_property
    def trunk_bounds(self) -> Floats:
        """Left, top, right and bottom of each trunk."""
        sides = (zip(*trunk.points, strict=True) for trunk in self.trunks)
        return np.array([(min(xs), min(ys), max(xs), max(ys)) for xs, ys in sides]).reshape(-1, 4)


def _corners(points: list[Point]) -> tuple[Point, ...]:
    """Drop the points at which the line does not turn."""
    kept = points[:1]
    for point in points[1:]:
        if len(kept) > 1 and (kept[-2][0] == kept[-1][0] == point[0] or kept[-2][1] == kept[-1][1] == point[1]):
            kept.pop()
        if point != kept[-1]:
            kept.append(point)
    return tuple(kept)
