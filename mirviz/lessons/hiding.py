"""What is left of a page while a solution is hidden.

The solution is cut out of the timeline, so no panel, export or saved workspace can hold it. What can be computed from
the code that remains, such as liveness, is kept out of view by lists of what is allowed: a panel or overlay that is
added later is hidden until it is listed here.
"""

from dataclasses import replace
from typing import NamedTuple

from mirviz.lessons.model import LessonPage
from mirviz.lessons.questions.question import GRAPH_PANEL
from mirviz.project.timelines import FunctionTimeline
from mirviz.timeline.decisions import NO_DECISIONS, Decisions
from mirviz.timeline.step import Step
from mirviz.view.viewpoint import Viewpoint

#: These tell only of the steps that are left.
PLAIN_PANELS = frozenset({"Passes", "Events", "Text diff", "PHI web", "Source"})
_PLAIN_OVERLAYS = frozenset({"changes", "phi-webs", "source"})
#: With a question about allocation, a page may name these as well.
_LIVENESS_PANELS = frozenset({GRAPH_PANEL, "Live ranges"})
_LIVENESS_OVERLAYS = frozenset({"reasons", "reaching-defs", "pressure", "live-sets", "live-ranges"})


class PageView(NamedTuple):
    timeline: FunctionTimeline
    panels: tuple[str, ...]
    #: Whether the student must be kept to this view.
    is_restricted: bool


def page_view(page: LessonPage, shows_solution: bool = False) -> PageView:
    """Return what a student sees of a page. Only a practice question may be given `shows_solution`."""
    question = None if shows_solution else page.question
    if not (question or page.is_guarded):
        return PageView(page.timeline, page.panels, False)
    viewpoint, panels = question.asked if question else page.viewpoint, page.panels
    if question:
        allows_liveness = not question.is_about_analysis
        overlays = _PLAIN_OVERLAYS.union(_LIVENESS_OVERLAYS if allows_liveness else ())
        viewpoint = replace(viewpoint, overlays=viewpoint.overlays & overlays)
        panels = tuple(
            title for title in panels if title in PLAIN_PANELS or (allows_liveness and title in _LIVENESS_PANELS)
        )
    viewpoint = replace(viewpoint, steps=_steps_so_far(viewpoint))
    request, opened = page.request, page.timeline.opened
    if opened.passes is not None and not opened.saved:
        opened = replace(opened, passes=opened.passes[: viewpoint.index])
        request = replace(request, options=replace(request.options, passes=opened.passes))
    return PageView(replace(page.timeline, request=request, opened=opened, viewpoint=viewpoint), panels, True)


def _steps_so_far(viewpoint: Viewpoint) -> tuple[Step, ...]:
    """Return the steps up to the one in view. Only that keeps decisions, and only up to the chosen one."""
    steps = [replace(step, decisions=NO_DECISIONS) for step in viewpoint.steps[: viewpoint.index + 1]]
    if viewpoint.decision is not None:
        step = viewpoint.step
        number, offset = step.decisions.locate(viewpoint.decision)
        *earlier, last = step.decisions.rounds[: number + 1]
        so_far = Decisions([*earlier, replace(last, decisions=last.decisions[: offset + 1])])
        steps[-1] = Step(step.name, viewpoint.function, origin=step.origin, decisions=so_far, notes=viewpoint.notes)
    return tuple(steps)
