"""Turn an ordering and the sizes of its boxes into coordinates and orthogonal routes: x first, then tracks, then y."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from mirviz.layout.geometry import BORDER, LABEL_HEIGHT, LABEL_WIDTH, Layout, Point, Rect, Route, Sizes
from mirviz.layout.graph import Floats, Ints
from mirviz.layout.ordering import Ordering
from mirviz.layout.ports import slide_pins
from mirviz.layout.tracks import assign_tracks

_TRACK_PITCH = 8.0
#: Kept clear of tracks, for the labels below a rank and the arrowheads above one.
_CHANNEL_MARGIN = 18.0
#: Each repaint asks again for the routes in view.
_ROUTES_KEPT = 4096


def place(ordering: Ordering, sizes: Sizes) -> Layout:
    """Lay out the boxes, given the width and height of each."""
    pins, top, bottom, count = ordering.pins, ordering.top, ordering.bottom, len(ordering.nodes)
    widths, heights = np.zeros((2, len(top)))
    widths[:count], heights[:count] = np.reshape([sizes[node] for node in ordering.nodes], (-1, 2)).T
    middles = ordering.columns.centres(widths[:count])
    middles += BORDER - np.floor(np.min(middles - widths / 2, initial=np.inf))
    x = slide_pins(pins, middles, widths)

    tracks, jogs = assign_tracks(pins, x, lambda channel: middles[(top < channel) & (bottom >= channel)])
    channel = pins.channel[pins.net]
    counts, rank_heights = np.zeros((2, bottom.max(initial=-1) + 2))
    np.maximum.at(counts, channel, tracks + 1)
    np.maximum.at(rank_heights, top, np.ceil(heights))
    used = np.maximum(counts - 1, 0) * _TRACK_PITCH
    # Every channel has room for two tracks, so that ranks seldom move when an edge starts or ceases to bend.
    channels = 2 * _CHANNEL_MARGIN + np.maximum(used, _TRACK_PITCH)
    channels[[0, -1]] = np.where(counts[[0, -1]] > 0, channels[[0, -1]], BORDER)
    rank_y = np.cumsum(channels + rank_heights) - rank_heights
    y = rank_y[top]
    track_y = (rank_y - (channels + used) / 2)[channel] + np.maximum(tracks, 0) * _TRACK_PITCH
    side_y = y[pins.vertex] + np.where(pins.comes_down, heights[pins.vertex], 0)

    trunks = np.flatnonzero(pins.vertex[ordering.edge_pins[:, :2]].max(axis=1) >= count)
    parts = np.vstack([ordering.parts, np.stack([trunks, trunks], axis=1)])
    routes = _Routes(ordering, parts, x, side_y, track_y, jogs)
    rects = map(Rect, *np.stack([middles - widths / 2, y, widths, heights])[:, :count].tolist())
    return Layout(
        width=float(np.max(middles + widths / 2, initial=0)) + BORDER,
        height=float(rank_y[-1]),
        boxes=dict(zip(ordering.nodes, rects, strict=True)),
        route=lru_cache(_ROUTES_KEPT)(routes.route),
        route_bounds=routes.bounds(),
        bundled=parts[:, 0] != parts[:, 1],
        trunks=(pins.vertex[ordering.edge_pins[trunks, 1]] < count).tolist(),
        distinct_routes=routes.distinct,
    )


@dataclass(frozen=True, eq=False)
class _Routes:
    """The coordinates of each pin. A route is made from them only when it is asked for."""

    ordering: Ordering
    parts: Ints
    x: Floats
    side_y: Floats
    track_y: Floats
    jog_x: Mapping[int, float]

    def route(self, number: int) -> Route:
        pins = self.ordering.pins
        rows = [self.ordering.edge_pins[part].tolist() for part in dict.fromkeys(self.parts[number].tolist())]
        points = []
        for start, end, _ in rows:
            if pins.net[start] == pins.net[end]:
                middle = self._across(start, end)
            else:
                middle = self._across(start, pins.segment.item(start)) + self._across(pins.segment.item(end), end)
            points += [self._port(start), *middle, self._port(end)]
        start, _, label = rows[0]
        x, y = self._port(label)
        return Route(_corners(points), (x + 5, y + 2 if label == start else y - LABEL_HEIGHT - 2))

    def bounds(self) -> Floats:
        pins = self.ordering.pins
        segment = np.where(pins.segment < 0, np.arange(len(self.x)), pins.segment)
        jog = np.full(len(pins.channel), np.nan)
        jog[list(self.jog_x)] = list(self.jog_x.values())
        xs = [self.x, self.x + LABEL_WIDTH + 5, self.x[segment], jog[pins.net]]
        ys = [self.side_y, self.track_y, self.track_y[segment]]
        sides = []
        for extreme in (np.fmin, np.fmax):
            of_pins = np.stack([extreme.reduce(xs), extreme.reduce(ys)], axis=1)
            of_parts = extreme(*of_pins[self.ordering.edge_pins[:, :2].T])
            sides.append(extreme(*of_parts[self.parts.T]))
        return np.hstack(sides)

    def distinct(self, numbers: Ints, top: float, bottom: float) -> Ints:
        """Keep each route that starts between two heights. Of the others, keep one for each line and end."""
        pins = self.ordering.pins
        start, end = self.ordering.edge_pins[self.parts[numbers, 0], :2].T
        is_long = pins.net[start] != pins.net[end]
        ys = [self.side_y[start], self.track_y[start], self.track_y[pins.segment[start]]]
        is_above, is_below = np.max(ys, axis=0) < top, np.min(ys, axis=0) > bottom
        passing = is_long & (is_above | is_below)
        lines = (pins.segment[end] * len(self.x) + end) * 2 + is_above
        firsts = np.unique(lines[passing], return_index=True)[1]
        return np.sort(np.concatenate([numbers[~passing], numbers[passing][firsts]]))

    def _port(self, pin: int) -> Point:
        return self.x.item(pin), self.side_y.item(pin)

    def _across(self, start: int, end: int) -> list[Point]:
        """Return the path from one pin of a net to another, along its track or tracks."""
        first, last = (self.x.item(start), self.track_y.item(start)), (self.x.item(end), self.track_y.item(end))
        if first[1] == last[1]:
            return [first, last]
        jog = self.jog_x[self.ordering.pins.net.item(start)]
        return [first, (jog, first[1]), (jog, last[1]), last]


def _corners(points: list[Point]) -> tuple[Point, ...]:
    """Drop the points at which the line does not turn."""
    kept = points[:1]
    for point in points[1:]:
        if len(kept) > 1 and (kept[-2][0] == kept[-1][0] == point[0] or kept[-2][1] == kept[-1][1] == point[1]):
            kept.pop()
        if point != kept[-1]:
            kept.append(point)
    return tuple(kept)
