"""The chart of live ranges and register pressure."""

from mirviz.draw.picture import Picture, message
from mirviz.draw.ranges.chart import LiveRangeChart
from mirviz.view.viewpoint import Viewpoint


def live_ranges_picture(viewpoint: Viewpoint) -> Picture:
    chart = LiveRangeChart(viewpoint) if viewpoint.function.blocks else None
    return chart if chart and chart.tracks else message("Nothing is live anywhere in this function.")
