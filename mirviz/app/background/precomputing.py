"""Compute what the window needs of every step, on the thread that receives it and not on the window's."""

from mirviz.analysis.flow import flow
from mirviz.analysis.frame import register_file
from mirviz.app.background.background_thread import drawing_cost
from mirviz.draw.cfg.visible_graph import visible_graph
from mirviz.project.opening import Opened
from mirviz.project.timelines import Investigation
from mirviz.semantics.reserved import reserved
from mirviz.sources.pass_descriptions import descriptions
from mirviz.timeline.sizes import size_of
from mirviz.timeline.step import Step
from mirviz.view.markup import Markup


def precompute(result: Opened | Step | Investigation) -> None:
    if isinstance(result, Investigation):
        for timeline in result.every_timeline():
            precompute(timeline.opened)
            for step in timeline.steps:
                precompute(step)
        return
    function = (result.first if isinstance(result, Opened) else result).function
    if isinstance(result, Opened):  # these load their tables
        descriptions((result.first,))
        reserved(function)
        register_file(function)
    visible_graph(function, Markup())
    size_of(function)
    drawing_cost(function)
    _ = flow(function).innermost_loop
