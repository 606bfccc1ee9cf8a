"""Store the traces of a timeline's steps, and read them back."""

from collections.abc import Iterator, Mapping, Sequence

from mirviz.execute.outcome import Stop
from mirviz.execute.trace.model import ExecutedCount, ExecutedInstruction, Trace, TracedCall, TracedValue
from mirviz.mir import At, Function
from mirviz.project.workspace import schema
from mirviz.project.workspace.archive import require
from mirviz.timeline.step import Step
from mirviz.view.viewpoint import Viewpoint


def saved_traces(viewpoint: Viewpoint) -> Iterator[schema.SavedTrace]:
    """Yield the traces for the viewpoint's arguments. A step that could not be run may run where the file is opened."""
    indexes = {step.function: index for index, step in enumerate(viewpoint.steps)}
    for function, trace in viewpoint.traces.items():
        if function in indexes and trace.was_run and trace.args == viewpoint.state.run_args:
            yield schema.SavedTrace(
                step=indexes[function],
                args=trace.args,
                ending=trace.stop.value,
                reason=trace.reason,
                result=trace.result,
                calls=trace.calls,
                written=dict(trace.written),
                instructions=trace.instructions,
                entries=trace.entries,
                blocks=tuple(trace.blocks.items()),
                edges=tuple(trace.edges.items()),
                counts=dict(trace.counts),
                complete=trace.is_complete,
                notes=trace.notes,
            )


def read_traces(saved: Sequence[schema.SavedTrace], steps: Sequence[Step]) -> Mapping[Function, Trace]:
    require(all(each.step < len(steps) for each in saved), "a run is of a step that it does not have")
    return {steps[each.step].function: _read_trace(each, steps[each.step].function) for each in saved}


def _read_trace(saved: schema.SavedTrace, function: Function) -> Trace:
    places = {site.at for site in function.sites()}
    require(saved.ending in list(Stop), "a run ends in an unknown way")
    require(
        all(at in places and activation < len(saved.entries) for at, activation, _, _ in saved.instructions),
        "a run has an instruction that its step lacks",
    )
    return Trace(
        function.name,
        saved.args,
        Stop(saved.ending),
        saved.reason,
        saved.result,
        tuple(map(TracedCall._make, saved.calls)),
        saved.written,
        tuple(
            ExecutedInstruction(At(*at), activation, tuple(map(TracedValue._make, values)), arm)
            for at, activation, values, arm in saved.instructions
        ),
        tuple(tuple(map(TracedValue._make, values)) for values in saved.entries),
        dict(saved.blocks),
        dict(saved.edges),
        {name: ExecutedCount(*count) for name, count in saved.counts.items()},
        saved.complete,
        saved.notes,
    )
