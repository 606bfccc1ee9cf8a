"""Turn an ordering and the sizes of its boxes into coordinates: columns, then ports, then tracks, then rows."""

from collections.abc import Mapping

import numpy as np

from mirviz.layout.columns import centres
from mirviz.layout.geometry import Layout, Rect, Routes
from mirviz.layout.ordering import Ordering
from mirviz.layout.pins import slide_pins
from mirviz.layout.tracks import assign_tracks

TRACK_PITCH = 8.0
CHANNEL_MARGIN = 18.0
"""Kept clear of tracks, for the labels below a row and the arrowheads above one."""
FREE_TRACKS = 2
"""Every channel has room for this many, so that rows seldom move when an edge starts or ceases to bend."""
BORDER = 8.0


def place(ordering: Ordering, sizes: Mapping[int, tuple[float, float]]) -> Layout:
    """Lay out the boxes, given the width and height of each."""
    pins, top, bottom = ordering.pins, ordering.top, ordering.bottom
    boxes, rows = len(ordering.nodes), int(bottom.max(initial=-1)) + 1
    box_widths, box_heights = np.array([sizes[node] for node in ordering.nodes], dtype=np.float64).reshape(-1, 2).T
    widths, heights = np.zeros((2, len(top)))
    widths[:boxes], heights[:boxes] = box_widths, box_heights

    middles = centres(ordering.columns, box_widths)
    middles += BORDER - np.floor(np.min(middles - widths / 2, initial=np.inf))
    x = slide_pins(pins, middles, widths)

    tracks = assign_tracks(pins, x, lambda channel: middles[(top < channel) & (bottom >= channel)])
    channel = pins.channel[pins.net]
    counts = np.zeros(rows + 1, dtype=np.int64)
    np.maximum.at(counts, channel, tracks.of_pin + 1)
    used = np.maximum(counts - 1, 0) * TRACK_PITCH
    channels = 2 * CHANNEL_MARGIN + np.maximum(used, (FREE_TRACKS - 1) * TRACK_PITCH)
    channels[[0, -1]] = np.where(counts[[0, -1]] > 0, channels[[0, -1]], BORDER)
    row_heights = np.zeros(rows + 1)
    np.maximum.at(row_heights, top, np.ceil(heights))
    row_y = np.cumsum(channels + row_heights) - row_heights
    first_track = row_y - (channels + used) / 2

    y = row_y[top]
    track_y = first_track[channel] + np.maximum(tracks.of_pin, 0) * TRACK_PITCH
    side_y = y[pins.item] + np.where(pins.comes_down, heights[pins.item], 0)

    rects = map(Rect, *np.stack([middles - widths / 2, y, widths, heights])[:, :boxes].tolist())
    return Layout(
        width=float(np.max(middles + widths / 2, initial=0)) + BORDER,
        height=float(row_y[-1]),
        boxes=dict(zip(ordering.nodes, rects, strict=True)),
        routes=Routes(ordering, x, side_y, track_y, tracks.jogs),
    )
