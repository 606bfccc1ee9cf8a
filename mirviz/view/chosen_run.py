"""The run that a viewpoint shows, and the position in it."""

from bisect import bisect_left, bisect_right
from dataclasses import replace

from mirviz.execute.trace.model import Trace
from mirviz.mir import Function
from mirviz.view.viewpoint import Selection, Viewpoint

#: The traces of other steps are kept, latest first, until they list this many instructions.
_MOST_KEPT_INSTRUCTIONS = 60_000


def run_position(viewpoint: Viewpoint) -> int | None:
    """Return the index of the chosen instruction of the run, or None if the whole run is shown."""
    trace, position = viewpoint.trace, viewpoint.state.run_position
    return position if trace and position is not None and 0 <= position < len(trace.instructions) else None


def at_run_position(viewpoint: Viewpoint, position: int) -> Viewpoint:
    """Return the viewpoint at an instruction of its run, with that instruction selected."""
    assert viewpoint.trace
    at, function = viewpoint.trace.instructions[position].at, viewpoint.function
    selection = Selection(function.by_number[at.block].id, function.site(at).id, step=viewpoint.index)
    return replace(viewpoint.with_state(run_position=position), selection=selection)


def position_of_selection(viewpoint: Viewpoint) -> int | None:
    """Return when the selected instruction last ran, up to the chosen position, or else when it first does."""
    trace, site, position = viewpoint.trace, viewpoint.site, run_position(viewpoint)
    if not trace or not site:
        return None if viewpoint.block else position
    runs = trace.positions.get(site.at, [])
    before = len(runs) if position is None else bisect_right(runs, position)
    return runs[max(before - 1, 0)] if runs else None


def matching_position(old: Trace, old_function: Function, position: int, new: Trace, function: Function) -> int | None:
    """Return the position in another step's run at which the same instruction runs for the same time.

    If that step lacks the instruction, the nearest one before it stands in.
    """
    for index in range(position, -1, -1):
        at = old.instructions[index].at
        site = function.find(old_function.site(at).id)
        runs = new.positions.get(site.at, []) if site else []
        if runs and len(runs) == len(old.positions[at]):
            return runs[bisect_left(old.positions[at], index)]
    return 0 if new.instructions else None


def with_trace(viewpoint: Viewpoint, function: Function, trace: Trace) -> Viewpoint:
    """Return the viewpoint with the run of one step's function added, and with that run's arguments."""
    kept, size, functions = {function: trace}, len(trace.instructions), {step.function for step in viewpoint.steps}
    for other, earlier in viewpoint.traces.items():
        if other is not function and other in functions and earlier.args == trace.args:
            size += len(earlier.instructions)
            kept |= {other: earlier} if size <= _MOST_KEPT_INSTRUCTIONS else {}
    return replace(viewpoint.with_state(run_args=trace.args), traces=kept)
