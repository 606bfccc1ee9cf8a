"""The chart of live ranges and register pressure."""

from math import inf

from mirviz.draw.picture import Picture, message
from mirviz.draw.ranges.bands import banded
from mirviz.draw.ranges.chart import LiveRangeChart
from mirviz.view.viewpoint import Viewpoint


def live_ranges_picture(viewpoint: Viewpoint) -> Picture:
    chart = LiveRangeChart(viewpoint) if viewpoint.function.blocks else None
    if not (chart and chart.tracks):
        return message("Nothing is live anywhere in this function.")
    return banded(chart, viewpoint) if viewpoint.is_figure and viewpoint.max_width < inf else chart
