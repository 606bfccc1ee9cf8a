"""The requests and background jobs behind the What if panel. No Qt."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from mirviz.analysis.counts import count
from mirviz.analysis.pressure import pressure
from mirviz.draw.interference.graph import Interferences, interferences
from mirviz.errors import MirvizError
from mirviz.mir import Function
from mirviz.passes import with_allocator
from mirviz.passes.edit import Refusal
from mirviz.project.opening import Request
from mirviz.project.project import Project
from mirviz.sources import Options
from mirviz.timeline.allocators import BUILT_IN_ALLOCATORS
from mirviz.timeline.sizes import size_of
from mirviz.view.viewpoint import Viewpoint
from mirviz.wording import counted

#: The editor gives the whole text to the reader after every pause.
MOST_EDITED_BYTES = 1 << 20


def with_settings(options: Options, **changes: Any) -> Options:
    return replace(options, settings=replace(options.settings, **changes))


def interferences_of(function: Function) -> Interferences:
    try:
        return interferences(function)
    except Refusal as refusal:
        raise MirvizError(f"There is too much to draw: {refusal}") from None


def mir_at(project: Project, request: Request, step: str) -> bytes:
    assert request.function
    data = project.source(request.options).mir_of(request.function, step).encode()
    if len(data) > MOST_EDITED_BYTES:
        raise MirvizError(
            "its MIR is over 1 MB, too large to edit here; 'mirviz run' writes it out", request.input.name
        )
    return data


def register_rich_requests(request: Request, passes: Sequence[str] | None) -> tuple[Request, Request]:
    """Return two requests that run `hoist` and an allocator: without and with a register-rich target."""
    allocator = next((name for name in passes or () if name in BUILT_IN_ALLOCATORS), BUILT_IN_ALLOCATORS[0])
    passes = with_allocator(passes if passes and "hoist" in passes else ("hoist",), allocator)
    options = replace(request.options, passes=passes)
    poor = with_settings(options, register_rich=False, rich_threshold=max(options.settings.rich_threshold, 64))
    rich = with_settings(options, register_rich=True)
    return replace(request, options=poor, step="hoist"), replace(request, options=rich, step="hoist")


def hoisting_figures(viewpoint: Viewpoint) -> str:
    """Summarize what `hoist` gained and cost over the whole run."""
    steps = viewpoint.steps
    index = next((index for index, step in enumerate(steps) if step.name == "hoist" and not step.stopped), None)
    if index is None:
        return "hoist has not run"
    function = steps[index].function
    saved = size_of(steps[index - 1].function).instructions - size_of(function).instructions
    parts = [f"{function.target.name}: {counted(saved, 'instruction')} saved"]
    if general := next(iter(pressure(function).values()), None):
        parts.append(f"peak pressure {general.highest}" + (f" of {general.available}" if general.available else ""))
    if allocation := steps[-1].allocation:
        parts.append(f"after {steps[-1].name}, {count(allocation).totals.text_with_cost}")
    return " · ".join(parts)
